"""Walking the percept tree a level at a time, for an agent that decides for many beliefs at once."""

from __future__ import annotations

import threading

import numpy as np

from belief import WumpusBelief
from belief.batch import BeliefBatch
from experiments.exact.branching import (
    BEGIN,
    MAX_BRANCHES,
    N_POOLS,
    NODE,
    ROOT,
    TOTALS,
    Walk,
    branch_out_each,
)
from planners.batch import BeliefAgentBatch
from wumpus import Action, Rules
from wumpus.rules import rewards_of
from wumpus.support.jit import Array


def walk_breadth_first(
    agents: BeliefAgentBatch, rules: Rules, walk: Walk, abandoned: threading.Event
) -> Array | None:
    """The walk's totals, or None if it gave up. The team, of one game so far, is shown only percepts."""
    prior, rewards = WumpusBelief(rules), rewards_of(rules)
    truth, rng, totals = BeliefBatch(prior, 1), np.random.default_rng(walk.seed), np.zeros(1, TOTALS)
    nodes, actions, games = ROOT, np.array([BEGIN]), np.arange(1)
    for steps_left in range(rules.max_steps, -1, -1):
        children = np.empty(MAX_BRANCHES * len(nodes), NODE)
        level = nodes, truth.belief_of[games], actions, steps_left == 0
        sampling = walk.merge_threshold, walk.merge_threshold * rng.random(N_POOLS)
        n = branch_out_each(
            truth.components, truth.offsets, prior._model, rewards, *level, *sampling, totals, children
        )
        if not n:
            break
        if totals["visited"] + n > walk.max_nodes or abandoned.is_set():
            return None
        nodes, parents = children[:n], children["parent"][:n]
        truth.branch(games[parents])
        agents.branch(games[parents])
        games = np.arange(n)
        truth.update(games, np.where(actions == BEGIN, Action.NO_OP, actions)[parents], nodes["percept"])
        actions = agents.process(games, nodes["percept"])

        waiting = agents.stopped  # such a game has no more branches
        totals["score"] += nodes["probability"][waiting].sum() * steps_left * rewards.no_op
        nodes, actions, games = nodes[~waiting], actions[~waiting], games[~waiting]
    return totals

"""Walking the percept tree a level at a time, for an agent that decides for many beliefs at once."""

from __future__ import annotations

import threading

import numpy as np

from belief.batch import BeliefBatch
from experiments.exact import branching
from experiments.exact.branching import (
    BEGIN,
    MAX_BRANCHES,
    N_STRATA,
    NODE,
    ROOT,
    TOTALS,
    Level,
    Nodes,
    PerceptTree,
    Totals,
    Walk,
)
from planners.batch import BeliefAgentBatch
from wumpus import Action, Rules

_MOST_COMPONENTS = 400  # of a true belief, in a walk that samples
_MOST_COMPONENTS_OF_A_LEVEL = 3_000_000  # past this, a whole walk gives up


def walk_breadth_first(
    agents: BeliefAgentBatch, rules: Rules, walk: Walk, abandoned: threading.Event
) -> Totals | PerceptTree | None:
    """The totals or the tree, or None if it gave up. The agents, in one game so far, see only percepts."""
    prior, rng = branching.true_prior(rules), np.random.default_rng(walk.seed)
    truth, totals, nodes, games = BeliefBatch(prior, 1), np.zeros(1, TOTALS), ROOT.copy(), np.arange(1)
    tree, numbers = PerceptTree(rules.max_steps), np.array([PerceptTree.ROOT])
    for steps_left in range(rules.max_steps, -1, -1):
        children, nodes["belief"] = np.empty(MAX_BRANCHES * len(nodes), NODE), truth.belief_of[games]
        strata = tree.strata[steps_left] if walk.keeps_tree else walk.threshold * rng.random(N_STRATA)
        level = Level(steps_left == 0, walk.threshold, strata, totals)
        n = branching.branch_out_each(truth.components, truth.offsets, prior.model, nodes, level, children)
        if not n:
            break
        if totals["visited"] + n > walk.max_nodes or abandoned.is_set():
            return None
        if (walk.keeps_tree or not walk.threshold) and len(truth.components) > _MOST_COMPONENTS_OF_A_LEVEL:
            return None
        parents = children["parent"][:n]
        actions, nodes = nodes["action"][parents], children[:n]
        truth.branch(games[parents])
        agents.branch(games[parents])
        games = np.arange(n)
        truth.update(games, np.where(actions == BEGIN, Action.NO_OP, actions), nodes["percept"])
        if walk.threshold and not walk.keeps_tree and truth.resample(_MOST_COMPONENTS, rng):
            totals["sampled"] += 1
        nodes["action"] = agents.process(games, nodes["percept"])
        if walk.keeps_tree:
            tree.nodes += zip(
                numbers[parents].tolist(), nodes["percept"].tolist(), nodes["action"].tolist(), strict=True
            )
            numbers = (len(tree.nodes) - n + games)[~agents.stopped]

        waiting = agents.stopped  # such a game has no more branches
        totals["score"] += _reward_of_waiting(nodes[waiting], rules, steps_left)
        nodes, games = nodes[~waiting], games[~waiting]
    return tree if walk.keeps_tree else totals


def _reward_of_waiting(nodes: Nodes, rules: Rules, steps_left: int) -> float:
    points, steps = rules.mechanics.rewards.no_op, np.full(len(nodes), steps_left)
    if points < 0 and rules.least_score is not None:
        steps = np.minimum(steps, (nodes["score"] - rules.least_score) // -points + 1)
    return float(points * nodes["probability"] @ steps)

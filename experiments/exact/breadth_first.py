"""Walking the percept tree a level at a time, for an agent that decides for many beliefs at once.

Each node of a level is one game of a batch. The agents' batch chooses the actions, from the percepts alone,
and a batch of true beliefs beside it gives the probabilities.
"""

from __future__ import annotations

import threading

import numpy as np

from belief.batch import BeliefBatch
from experiments.exact.percept_tree import (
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
    expand_level,
    true_prior,
)
from planners.batch import BeliefAgentBatch
from wumpus import Action, Rules

_MAX_COMPONENTS = 400  # of a true belief, in a walk that samples
_MAX_COMPONENTS_OF_A_LEVEL = 3_000_000  # past this, a walk that may not sample gives up


def walk_breadth_first(
    agents: BeliefAgentBatch, rules: Rules, walk: Walk, abandoned: threading.Event
) -> Totals | PerceptTree | None:
    """Return a walk's totals or its tree, or None if it gave up. `agents` is a batch of one new game."""
    rng = np.random.default_rng(walk.seed)
    may_sample = walk.threshold > 0 and not walk.keeps_tree
    prior = true_prior(rules)
    truth = BeliefBatch(prior, 1)
    totals = np.zeros(1, TOTALS)
    tree = PerceptTree(rules.max_steps)

    # The level: its nodes, each one's game in the batches, and each one's number in the tree.
    nodes = ROOT.copy()
    games = np.arange(1)
    numbers = np.array([PerceptTree.ROOT])
    for steps_left in range(rules.max_steps, -1, -1):
        strata = tree.strata[steps_left] if walk.keeps_tree else walk.threshold * rng.random(N_STRATA)
        level = Level(steps_left == 0, walk.threshold, strata, totals)
        nodes["belief"] = truth.belief_of[games]
        children = np.empty(MAX_BRANCHES * len(nodes), NODE)
        n_children = expand_level(truth.components, truth.offsets, prior.model, nodes, level, children)
        if n_children == 0:
            break
        if totals["visited"] + n_children > walk.max_nodes or abandoned.is_set():
            return None
        if not may_sample and len(truth.components) > _MAX_COMPONENTS_OF_A_LEVEL:
            return None

        parents = children["parent"][:n_children]
        actions = nodes["action"][parents]
        truth.branch(games[parents])
        agents.branch(games[parents])
        nodes = children[:n_children]
        games = np.arange(n_children)
        truth.update(games, np.where(actions == BEGIN, Action.NO_OP, actions), nodes["percept"])
        if may_sample and truth.resample(_MAX_COMPONENTS, rng):
            totals["sampled"] += 1
        nodes["action"] = agents.process(games, nodes["percept"])

        stopped = nodes["action"] == Action.NO_OP  # an agent that waits from now on has no more branches
        if walk.keeps_tree:
            first_number = len(tree.nodes)
            tree.nodes += zip(
                numbers[parents].tolist(), nodes["percept"].tolist(), nodes["action"].tolist(), strict=True
            )
            numbers = first_number + games[~stopped]
        totals["score"] += _reward_of_waiting(nodes[stopped], rules, steps_left)
        nodes = nodes[~stopped]
        games = games[~stopped]
    return tree if walk.keeps_tree else totals


def _reward_of_waiting(nodes: Nodes, rules: Rules, steps_left: int) -> float:
    """Return what these nodes add to the expected score by playing NO_OP until the game ends."""
    points = rules.rewards.no_op
    steps = np.full(len(nodes), steps_left)
    if points < 0 and rules.least_score is not None:
        steps = np.minimum(steps, (nodes["score"] - rules.least_score) // -points + 1)
    return float(points * nodes["probability"] @ steps)

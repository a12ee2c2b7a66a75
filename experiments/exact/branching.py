"""One step down the percept tree: what an action earns, and which of the branches after it to follow."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief import WumpusBelief
from belief.arrays import Offsets
from belief.bayes_filter import (
    SENSES,
    ending_chance,
    ending_of,
    expected_reward,
    fill_percept_chances,
    reward_before,
)
from belief.factored import Components
from belief.model import BeliefModel
from wumpus import Rules
from wumpus.dynamics import NO_OP
from wumpus.jit.kernels import Array, Record, allocating_kernel
from wumpus.terms import BREEZE, DEATH, GLITTER, GOLD, PERCEPTS

BEGIN = -1  # in place of the action before the first percept
MAX_BRANCHES = 2 * (SENSES + 1)  # every percept of a square, with a bump or a scream and without
N_STRATA = 3

NODE = np.dtype(
    [
        ("parent", np.int64),
        ("percept", np.int64),
        ("belief", np.int64),  # these two only in a breadth-first walk
        ("action", np.int64),
        ("probability", np.float64),  # raised to make up for branches that were dropped
        ("stands_for", np.float64),  # how many nodes of the whole tree
        ("score", np.float64),  # so far
    ]
)
ROOT = np.array([(0, 0, 0, BEGIN, 1.0, 1.0, 0.0)], NODE)
Nodes = Array  # [node] of NODE

TOTALS = np.dtype(
    [(name, np.float64) for name in ("score", "gold", "death", "tree_size", "visited", "sampled")]
)
Totals = Array  # [1] of TOTALS: an array, so that kernels can add to it


class Walk(NamedTuple):
    """One pass over the tree. With a `threshold` of 0 it follows every branch."""

    threshold: float
    seed: int
    max_nodes: float = np.inf  # it gives up beyond this
    keeps_tree: bool = False  # then branches below the threshold are dropped, and the result is the tree


class PerceptTree:
    """The nodes that a walk has visited, each after its parent: that parent, the percept and the action."""

    ROOT = -1

    def __init__(self, max_steps: int) -> None:
        self.nodes: list[tuple[int, int, int]] = []
        # These strata start so low that they never pass a threshold, and so add up all that is dropped.
        self.strata = np.full((max_steps + 1, N_STRATA), -1.0)

    @property
    def coverage(self) -> float:
        return 1 - float((self.strata + 1).sum())


class Level(NamedTuple):
    """What the nodes at one depth of a walk share."""

    is_last: bool
    threshold: float
    strata: Array  # [stratum]: its running sum of probability, from a random offset
    totals: Totals


def true_prior(rules: Rules) -> WumpusBelief:
    """The tree's probabilities are the true ones, whatever is hidden from the agent."""
    return WumpusBelief(rules.replace(hide_size=False))


@allocating_kernel
def branch_out(
    components: Components, model: BeliefModel, node: Record, action: int, level: Level, children: Nodes
) -> int:
    """Add an action's expected reward to the totals, and write the children to follow. Returns their number.

    Children less likely than the threshold are sampled systematically: their probabilities add up, and
    whichever passes the threshold is followed with that probability. So there is no bias. Glitter, breeze and
    the rest are a stratum each, so that the sample has the right share of each.
    """
    n, totals, threshold, chances = 0, level.totals[0], level.threshold, np.empty(len(PERCEPTS))
    fill_percept_chances(components, model, NO_OP if action == BEGIN else action, chances)
    for percept, chance in enumerate(chances):
        if chance == 0 or level.is_last:
            continue
        score = 0.0 if action == BEGIN else node.score + reward_before(components[0], model, action, percept)
        if action != BEGIN and score < model.rules.least_score:
            continue
        probability = kept = node.probability * chance
        if probability < threshold * (1 - 1e-9):
            stratum = 0 if percept & GLITTER else 1 if percept & BREEZE else 2
            level.strata[stratum] += probability
            kept = threshold if level.strata[stratum] >= threshold else 0.0
            level.strata[stratum] -= kept
            totals.sampled += 1
            if percept & GLITTER or components[0].golds_held:
                # A control variate: the probability that is dropped counts as a win. The term has mean 0,
                # whether or not the agent does win, and it cancels most of the noise.
                totals.score += (probability - kept) * model.rules.rewards.gold
                totals.gold += probability - kept
        if kept > 0:
            child = children[n]
            child.percept, child.probability, child.score = percept, kept, score
            child.stands_for = node.stands_for * kept / probability
            n += 1
    if action != BEGIN:
        ending, outcome = node.probability * ending_chance(chances), ending_of(components[0], action)
        totals.score += node.probability * expected_reward(components[0], model, action, chances)
        totals.gold += ending * (outcome == GOLD)
        totals.death += ending * (outcome == DEATH)
        totals.tree_size += node.stands_for
        totals.visited += 1
    return n


@allocating_kernel
def branch_out_each(
    components: Components, offsets: Offsets, model: BeliefModel, nodes: Nodes, level: Level, children: Nodes
) -> int:
    n = 0
    for i, node in enumerate(nodes):
        belief = components[offsets[node.belief] : offsets[node.belief + 1]]
        n_added = branch_out(belief, model, node, node.action, level, children[n:])
        for child in children[n : n + n_added]:
            child.parent = i
        n += n_added
    return n

"""A deterministic agent's tree of percepts, and one step down it.

A node is a history, with the action that the agent takes there. It has a child for each percept that can
follow, with the probability that the exact belief gives it. The expected score is the sum, over the nodes, of
each one's probability times its action's expected reward.

Under slip the tree is too large to walk whole. So a walk has a threshold, and samples the branches that are
less likely than that, in a way that leaves the sum unbiased.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief import WumpusBelief
from belief.bayes_filter import fill_percept_chances
from belief.conditioning import SENSES
from belief.factored import Components, Offsets
from belief.model import BeliefModel
from belief.rewards import ending_chance, ending_of, expected_reward, reward_before
from wumpus import Rules
from wumpus.dynamics import NO_OP
from wumpus.jit.kernels import Array, Record, allocating_kernel, kernel
from wumpus.terms import BREEZE, DEATH, GLITTER, GOLD, PERCEPTS

BEGIN = -1  # in place of the action before the first percept
MAX_BRANCHES = 2 * (SENSES + 1)  # every percept of a square, with a bump or a scream and without

# Branches are sampled in three strata, so that the sample has the right share of each.
GLITTER_STRATUM, BREEZE_STRATUM, OTHER_STRATUM = range(3)
N_STRATA = 3

NODE = np.dtype(
    [
        ("parent", np.int64),
        ("percept", np.int64),
        ("belief", np.int64),  # this and the action are kept only in a breadth-first walk
        ("action", np.int64),
        ("probability", np.float64),  # raised to make up for branches that were dropped
        ("stands_for", np.float64),  # how many nodes of the whole tree
        ("score", np.float64),  # so far
    ]
)
ROOT = np.array([(0, 0, 0, BEGIN, 1.0, 1.0, 0.0)], NODE)
Nodes = Array  # [node] of NODE

TOTALS = np.dtype(
    [
        ("score", np.float64),  # expected
        ("gold", np.float64),  # the probability of that outcome
        ("death", np.float64),
        ("tree_size", np.float64),  # an estimate of the number of nodes in the whole tree
        ("visited", np.float64),  # nodes
        ("sampled", np.float64),  # branches; while it is 0, the totals are exact
    ]
)
Totals = Array  # [1] of TOTALS: an array, so that kernels can add to it


class Walk(NamedTuple):
    """The settings of one pass over the tree. With a `threshold` of 0 it follows every branch."""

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
        """The probability that a game stays among these nodes."""
        return 1 - float((self.strata + 1).sum())


class Level(NamedTuple):
    """What the nodes at one depth of a walk share."""

    is_last: bool
    threshold: float
    strata: Array  # [stratum]: its running sum of probability, from a random offset
    totals: Totals


def true_prior(rules: Rules) -> WumpusBelief:
    """Return the belief that gives the tree its probabilities: the true ones, whatever the agent is told."""
    return WumpusBelief(rules.replace(hide_size=False))


@allocating_kernel
def expand(
    components: Components, model: BeliefModel, node: Record, action: int, level: Level, children: Nodes
) -> int:
    """Add an action's expected reward to the totals, write the children to follow, and return how many."""
    totals = level.totals[0]
    chances = np.empty(len(PERCEPTS))
    fill_percept_chances(components, model, NO_OP if action == BEGIN else action, chances)
    n_children = 0
    for percept, chance in enumerate(chances):
        if chance == 0 or level.is_last:
            continue
        score = 0.0
        if action != BEGIN:
            score = node.score + reward_before(components[0], model, action, percept)
            if score < model.rules.least_score:
                continue
        probability = node.probability * chance
        kept = probability
        if probability < level.threshold * (1 - 1e-9):
            kept = _sample_branch(level, percept, probability)
            totals.sampled += 1
            if percept & GLITTER or components[0].golds_held:
                # A control variate: the probability that is dropped counts as a win. The term has mean 0,
                # whether or not the agent does win, and it cancels most of the noise.
                totals.score += (probability - kept) * model.rules.rewards.gold
                totals.gold += probability - kept
        if kept > 0:
            child = children[n_children]
            child.percept = percept
            child.probability = kept
            child.score = score
            child.stands_for = node.stands_for * kept / probability
            n_children += 1
    if action != BEGIN:
        totals.score += node.probability * expected_reward(components[0], model, action, chances)
        p_ending = node.probability * ending_chance(chances)
        outcome = ending_of(components[0], action)
        if outcome == GOLD:
            totals.gold += p_ending
        elif outcome == DEATH:
            totals.death += p_ending
        totals.tree_size += node.stands_for
        totals.visited += 1
    return n_children


@kernel
def _sample_branch(level: Level, percept: int, probability: float) -> float:
    """Return the probability with which an unlikely branch is followed: the threshold, or 0 to drop it.

    This is systematic sampling: the branches' probabilities add up, and the one that takes the sum past the
    threshold is followed for them all.
    """
    stratum = OTHER_STRATUM
    if percept & GLITTER:
        stratum = GLITTER_STRATUM
    elif percept & BREEZE:
        stratum = BREEZE_STRATUM
    level.strata[stratum] += probability
    if level.strata[stratum] < level.threshold:
        return 0.0
    level.strata[stratum] -= level.threshold
    return level.threshold


@allocating_kernel
def expand_level(
    components: Components, offsets: Offsets, model: BeliefModel, nodes: Nodes, level: Level, children: Nodes
) -> int:
    """Expand all the nodes of a level, and return the number of children. `offsets` delimits the beliefs."""
    n_children = 0
    for parent, node in enumerate(nodes):
        belief = components[offsets[node.belief] : offsets[node.belief + 1]]
        n_added = expand(belief, model, node, node.action, level, children[n_children:])
        for child in children[n_children : n_children + n_added]:
            child.parent = parent
        n_children += n_added
    return n_children

"""A deterministic agent's tree of percepts, and one step down it.

A node is a history, with the action that the agent takes there. It has a child for each percept that can
follow, with the probability that the exact belief gives it. The expected score is the sum, over the nodes, of
each one's probability times its action's expected reward.

Under slip the tree is too large to walk whole. So a walk has a threshold, and samples the branches that are
less likely than that, in a way that leaves the sum unbiased.

`expand_any` asks the belief for those probabilities, and so works under any rules. `expand` does the same in
a kernel, on the factored belief, for the rules of FAST_COVERAGE.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief import BeliefTooLarge, WumpusBelief, mixture
from belief.bayes_filter import fill_percept_chances
from belief.conditioning import SENSES
from belief.distribution import BEFORE_ACTING, Distribution
from belief.factored import Components, Offsets
from belief.model import BeliefModel
from belief.rewards import ending_chance, ending_of, expected_reward, reward_before
from wumpus import Action, Rules
from wumpus.coverage import BASIC_SETTINGS, Coverage
from wumpus.dynamics import NO_OP
from wumpus.jit.kernels import Array, Record, allocating_kernel, kernel
from wumpus.terms import BREEZE, DEATH, GLITTER, GOLD, PERCEPTS

# Under these rules a percept is true, only a move kills, and an agent that waits has no more branches.
FAST_COVERAGE = Coverage("the compiled walk of the percept tree", BASIC_SETTINGS | {"walls"})
# Under these the percepts tell the score so far, and so whether it has fallen below a least score.
LEAST_SCORE_COVERAGE = Coverage(
    "an exact score under a least_score",
    BASIC_SETTINGS | {"walls", "wumpus_moves"},
    limits=mixture.COVERAGE.limits,
)

BEGIN = -1  # in place of the action before the first percept
MAX_BRANCHES = 2 * (SENSES + 1)  # every true percept of a square, with a bump or a scream and without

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
        ("score", np.float64),  # so far; `expand_any` leaves that to the belief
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


class Branch(NamedTuple):
    """A percept that can follow a node."""

    percept: int
    chance: float  # given the node
    is_near_a_win: bool  # the agent holds a gold, or stands on one


def true_prior(rules: Rules) -> WumpusBelief:
    """Return the belief that gives the tree its probabilities: the true ones, whatever the agent is told."""
    if rules.least_score is not None:
        LEAST_SCORE_COVERAGE.check(rules)
    try:
        return WumpusBelief(rules.replace(hide_size=False), approximate=False)
    except BeliefTooLarge:
        if settings := mixture.COVERAGE.uncovered(rules):
            raise ValueError(
                f"under {' and '.join(settings)} a percept tree needs a list of every state, and this "
                "game has too many; give a smaller size, or use plain trials"
            ) from None
        raise


def expand_any(belief: WumpusBelief, node: Record, action: int, level: Level, children: Nodes) -> int:
    """Add an action's expected reward to the totals, write the children to follow, and return how many."""
    rules = belief.rules
    n_children = 0
    if not level.is_last:
        chances = _percept_chances(belief.distribution, action)
        has_gold = belief.has_gold
        true_glitter = 0 if rules.noise_by_sense["glitter"] else GLITTER
        for percept in np.flatnonzero(chances).tolist():
            branch = Branch(percept, chances[percept].item(), has_gold or bool(percept & true_glitter))
            n_children += _follow(branch, node, rules.rewards.gold, level, children[n_children])
    if action != BEGIN:
        totals = level.totals[0]
        endings = belief.ending_probabilities(Action(action))
        totals["score"] += node["probability"] * belief.expected_reward(Action(action))
        totals["gold"] += node["probability"] * endings["gold"]
        totals["death"] += node["probability"] * endings["death"]
        totals["tree_size"] += node["stands_for"]
        totals["visited"] += 1
    return n_children


def _percept_chances(distribution: Distribution, action: int) -> Array:
    """Return the probability of each percept after an action. Before the first percept nothing moves."""
    if action == BEGIN:
        return np.array([distribution.after(BEFORE_ACTING, percept)[1] for percept in range(len(PERCEPTS))])
    return distribution.percept_chances(action)


@allocating_kernel
def expand(
    components: Components, model: BeliefModel, node: Record, action: int, level: Level, children: Nodes
) -> int:
    """Expand a node as `expand_any` does, from the components of its belief."""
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
        branch = Branch(percept, chance, percept & GLITTER != 0 or components[0].golds_held > 0)
        if _follow(branch, node, model.rules.rewards.gold, level, children[n_children]):
            children[n_children].score = score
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
def _follow(branch: Branch, node: Record, gold_reward: int, level: Level, child: Record) -> bool:
    """Return whether the walk follows a branch, which is then written to `child`."""
    totals = level.totals[0]
    probability = node.probability * branch.chance
    kept = probability
    if probability < level.threshold * (1 - 1e-9):
        kept = _sample_branch(level, branch.percept, probability)
        totals.sampled += 1
        if branch.is_near_a_win:
            # A control variate: the probability that is dropped counts as a win. The term has mean 0,
            # whether or not the agent does win, and it cancels most of the noise.
            totals.score += (probability - kept) * gold_reward
            totals.gold += probability - kept
    if kept == 0:
        return False
    child.percept = branch.percept
    child.probability = kept
    child.stands_for = node.stands_for * kept / probability
    return True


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

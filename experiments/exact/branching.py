"""One step down the percept tree: what an action earns, and which of the branches after it to follow."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief.bayes_filter import SENSES, senses_on, update
from belief.model import BeliefModel
from wumpus import Action
from wumpus.rules import Rewards
from wumpus.support.jit import Array, Record, allocating_kernel, kernel, widen
from wumpus.terms import BREEZE, BUMP, CARRIED, GLITTER, PERCEPTS, SCREAM, STENCH

BEGIN = -1  # in place of the action before the first percept
MAX_BRANCHES = SENSES + 2  # every feel of a square, and a bump
N_POOLS = 3

NODE = np.dtype(
    [
        ("parent", np.int64),
        ("percept", np.int64),
        ("probability", np.float64),  # its probability, raised to make up for branches that were dropped
        ("stands_for", np.float64),  # how many nodes of the whole tree
    ]
)
ROOT = np.array([(0, 0, 1.0, 1.0)], NODE)

TOTALS = np.dtype(
    [(name, np.float64) for name in ("score", "gold", "death", "tree_size", "visited", "sampled")]
)


class Walk(NamedTuple):
    """One pass over the tree. With `merge_threshold` 0 it follows every branch."""

    merge_threshold: float
    seed: int
    max_nodes: float = np.inf  # it gives up beyond this


@allocating_kernel
def branch_out(
    components: Array,
    model: BeliefModel,
    rewards: Rewards,
    node: Record,
    action: int,
    last: bool,
    merge_threshold: float,
    pools: Array,
    totals: Record,
    children: Array,
) -> int:
    """Add an action's expected reward to the totals, and write the children to follow. Returns their number.

    A child lighter than `merge_threshold` pours its weight into a pool, which starts at a random level. Whichever
    fills the pool is followed with weight `merge_threshold`. So each child's expected weight is its true one. Glitter,
    breeze and the rest have a pool each, so that the sample has the right share of good and bad news.
    """
    n, going_on, carried = 0, 0.0, components[0].gold_at == CARRIED
    felt = senses_on(components[0], model, widen(components[0].square))
    for percept in range(len(PERCEPTS)):
        if not _may_follow(action, felt, percept):
            continue
        chance = update(components, model, Action.NO_OP.value if action == BEGIN else action, percept)[1]
        going_on += chance
        if chance == 0 or last:
            continue
        probability = kept = node.probability * chance
        if probability < merge_threshold * (1 - 1e-9):
            kind = 0 if percept & GLITTER else 1 if percept & BREEZE else 2
            pools[kind] += probability
            kept = merge_threshold if pools[kind] >= merge_threshold else 0.0
            pools[kind] -= kept
            totals.sampled += 1
            if percept & GLITTER or carried:
                # Most likely a win, so count one for the weight dropped. The term has mean 0, whether
                # or not the agent does win, and it cancels most of the noise.
                totals.score += (probability - kept) * rewards.gold
                totals.gold += probability - kept
        if kept > 0:
            child = children[n]
            child.percept, child.probability, child.stands_for = (
                percept,
                kept,
                node.stands_for * kept / probability,
            )
            n += 1
    if action != BEGIN:
        _reward(components[0], rewards, node, action, going_on, totals)
    return n


@kernel
def _may_follow(action: int, felt: int, percept: int) -> bool:
    """Rules most percepts out, to spare the belief the work."""
    if action == BEGIN:
        return percept <= SENSES
    if action == Action.GO_FORWARD:
        return percept <= SENSES or percept == felt | BUMP
    if action == Action.SHOOT:
        return percept | STENCH | SCREAM == felt | STENCH | SCREAM
    return percept | GLITTER == felt | GLITTER


@kernel
def _reward(
    component: Record, rewards: Rewards, node: Record, action: int, going_on: float, totals: Record
) -> None:
    cost, ending = rewards.step, node.probability * max(1 - going_on, 0.0)
    if action == Action.NO_OP:
        cost = rewards.no_op
    elif action == Action.SHOOT and component.has_arrow:
        cost = rewards.arrow
    totals.score += node.probability * cost
    if action == Action.GO_FORWARD:
        totals.score += ending * (rewards.death - cost)
        totals.death += ending
    elif action == Action.GRAB or (action == Action.CLIMB and component.gold_at == CARRIED):
        totals.score += ending * (rewards.gold - cost)
        totals.gold += ending
    totals.tree_size += node.stands_for
    totals.visited += 1


@allocating_kernel
def branch_out_each(
    components: Array,
    offsets: Array,
    model: BeliefModel,
    rewards: Rewards,
    nodes: Array,
    beliefs: Array,
    actions: Array,
    last: bool,
    merge_threshold: float,
    pools: Array,
    totals: Array,
    children: Array,
) -> int:
    n = 0
    for i, node in enumerate(nodes):
        belief, room = components[offsets[beliefs[i]] : offsets[beliefs[i] + 1]], children[n:]
        born = branch_out(
            belief, model, rewards, node, actions[i], last, merge_threshold, pools, totals[0], room
        )
        for child in room[:born]:
            child.parent = i
        n += born
    return n

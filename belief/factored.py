"""The data of the exact belief: a mixture of factored components.

Given the board and the path that the agent took, the pits, the wumpuses and the golds are independent, and
each kind keeps its prior, confined to what the percepts leave. That distribution of one kind is a factor
(`hazards.Factor`). A component is a product of three factors, with the agent's pose: its square and heading.
Slip hides the path, so the belief is a mixture, or weighted sum, of components; paths that leave the same
knowledge and pose share one. An unknown fp or size, and an arrow that could have found one of several
wumpuses, add components too.

A mixture is an array of records, which is never changed once it is built.
"""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from belief.bitset import Mask, by_value, digest, emptied
from belief.distribution import Fingerprint, with_part
from belief.hazards import Factor
from belief.model import BeliefModel, around
from wumpus.dynamics import GOLDS, PITS, WUMPUSES
from wumpus.jit.kernels import Array, Record, allocating_kernel, inlined_kernel, kernel, widen
from wumpus.jit.records import HASH_MULTIPLIER, equality_ignoring, hash_ignoring
from wumpus.terms import Indices

NONE = -1  # in place of a component's index

Component = Record  # with the fields of `component_dtype`
Components = Array  # [component]: a mixture
Offsets = Array  # [belief], and one more: belief i is components[offsets[i] : offsets[i + 1]]


@cache
def component_dtype(mask: np.dtype[Any]) -> np.dtype[Any]:
    """Return the record type of a component, on a board whose sets of squares have the type `mask`."""
    return np.dtype(
        [
            ("weight", np.float64),  # this component's probability
            ("visited", mask),
            ("pits", mask),  # where a pit may be
            ("breezy", mask),  # the visited squares that have a breeze
            ("layouts", np.float64),  # `hazards.weigh` of the pits' factor, kept to save weighing it again
            ("wumpus", mask),  # where a wumpus may be, other than the `dead` ones
            ("smelly", mask),  # the stenches that several wumpuses must explain; for one, `wumpus` says all
            ("dead", mask),  # where wumpuses were killed. The last of a known number stays in `wumpus`.
            ("gold", mask),  # where a gold may have been at the start: for certain, on a visited square
            ("gold_lying", mask),  # the visited squares where a gold lies now
            ("board", np.int16),  # which of the rules' boards this component assumes
            ("square", np.int16),  # the agent's
            ("start", np.int16),
            ("exit", np.int16),
            ("n_wumpuses", np.int16),  # how many are in `wumpus`, as a `Factor.n`
            ("n_golds", np.int16),  # how many golds have not been seen, as a `Factor.n`
            ("golds_held", np.int16),
            ("heading", np.int8),
            ("start_heading", np.int8),
            ("candidate", np.int8),  # which fp this component assumes
            ("arrows", np.int8),
            ("wumpus_alive", np.bool_),  # whether the wumpuses in `wumpus` are
            # Only a component that `belief.covering` has merged can have forgotten anything.
            ("forgot_start", np.bool_),  # if so, `start` and an `exit` on it are only guesses
            ("n_forgotten_dead", np.int16),  # the killed wumpuses that belong in `dead`, and may be anywhere
        ],
        align=True,
    )


# Every field of a component is part of its knowledge, except its weight and these.
_POSE_FIELDS = ("square", "heading", "start_heading")
_IMPLIED_FIELDS = ("layouts", "exit", "golds_held")  # by the other fields

_equal_knowledge = equality_ignoring(("weight", *_POSE_FIELDS, *_IMPLIED_FIELDS))
_component_hash = hash_ignoring(("weight", "layouts"))


@kernel
def same_knowledge(a: Component, b: Component) -> bool:
    """Whether two components differ at most in their weights, and in the agent's square and heading."""
    return _equal_knowledge(a, b)


# A component's three factors


@inlined_kernel
def pits_of(component: Component, model: BeliefModel) -> Factor:
    """Return what a component knows of the pits."""
    suspects = by_value(component.pits)
    clues = by_value(component.breezy)
    return Factor(suspects, clues, model.rules.counts[PITS], model.rules.chances[PITS])


@inlined_kernel
def wumpuses_of(component: Component, model: BeliefModel) -> Factor:
    """Return what a component knows of the wumpuses, other than those in its field `dead`."""
    suspects = by_value(component.wumpus)
    clues = by_value(component.smelly)
    return Factor(suspects, clues, widen(component.n_wumpuses), model.rules.chances[WUMPUSES])


@inlined_kernel
def golds_of(component: Component, model: BeliefModel) -> Factor:
    """Return what a component knows of the golds that the agent has not seen."""
    suspects = component.gold & ~component.visited
    return Factor(suspects, emptied(suspects), widen(component.n_golds), model.rules.chances[GOLDS])


@kernel
def factor_of(component: Component, model: BeliefModel, kind: int) -> Factor:
    """Return a component's factor for PITS, WUMPUSES or GOLDS."""
    if kind == PITS:
        return pits_of(component, model)
    if kind == WUMPUSES:
        return wumpuses_of(component, model)
    return golds_of(component, model)


@inlined_kernel
def placed_of(component: Component, kind: int) -> Mask:
    """Return the squares on which things of this kind are known to have begun. Its factor leaves them out."""
    if kind == GOLDS:
        return component.gold & component.visited
    if kind == WUMPUSES:
        return by_value(component.dead)
    return emptied(component.pits)


@inlined_kernel
def frontier_of(component: Component, model: BeliefModel) -> Mask:
    """Return the unvisited squares that are beside a visited one."""
    return around(model, component.visited) & ~component.visited & model.inside[component.board]


# Whole mixtures


@kernel
def total_weight(components: Components) -> float:
    """Return the sum of the components' weights."""
    total = 0.0
    for component in components:
        total += component.weight
    return total


def joined(mixtures: list[Components]) -> Components:
    """Concatenate mixtures. It goes by their bytes, because numpy is slow to compare record types."""
    return np.concatenate([components.view(np.uint8) for components in mixtures]).view(mixtures[0].dtype)


@kernel
def fingerprint(components: Components, seed: int) -> Fingerprint:
    """Return a hash that is equal for equal mixtures and seeds, whatever their order and rounding errors."""
    total = 0, 0
    for component in components:
        total = with_part(total, _component_hash(component, seed), component.weight)
    return total


@allocating_kernel
def merge_equal(components: Components) -> int:
    """Gather the distinct components at the front, adding the weights of equal ones. Returns their number."""
    slots = new_slots(len(components))
    n_distinct = 0
    for component in components:
        slot = slot_of(component, components, slots, True)
        if slots[slot] == NONE:
            slots[slot] = n_distinct
            components[n_distinct] = component
            n_distinct += 1
        else:
            components[slots[slot]].weight += component.weight
    return n_distinct


@allocating_kernel
def new_slots(n_entries: int) -> Indices:
    """Return an empty hash table with room for the indices of this many components."""
    n_slots = 8
    while n_slots < 4 * n_entries:
        n_slots *= 2
    slots = np.empty(n_slots, np.int32)
    for slot in range(n_slots):
        slots[slot] = NONE
    return slots


@inlined_kernel
def slot_of(component: Component, components: Components, slots: Indices, by_pose: bool) -> int:
    """Look a component up in a hash table of indices into `components`, by linear probing.

    Returns the slot of an entry with the same knowledge, and if `by_pose` the same square and heading too.
    If there is none, it returns the free slot where this component belongs.
    """
    pose = component.square | component.heading << 32 if by_pose else 0
    slot = pose | component.start << 16 | component.candidate << 40 | component.board << 48
    for mask in component.pits, component.breezy, component.wumpus, component.gold:
        slot = (slot + digest(mask)) * HASH_MULTIPLIER
    slot = (slot ^ slot >> 32) * HASH_MULTIPLIER >> 32  # the high bits depend on all the others
    while True:
        slot &= len(slots) - 1
        if slots[slot] == NONE:
            return slot
        other = components[slots[slot]]
        same_pose = other.square == component.square and other.heading == component.heading
        if (same_pose or not by_pose) and same_knowledge(other, component):
            return slot
        slot += 1

"""The belief's data: a mixture of components, in an array that is never changed once built.

Given the board and the path that the agent took, the pits, the wumpuses and the golds are independent, and
each kind keeps its prior, confined to what the percepts leave. A component is one such product of three
factors, with the agent's place in it. Slip hides the path, so the belief is a mixture of components; paths
that leave the same knowledge share one. An unknown fp or size, and an arrow that could have found one of
several wumpuses, add components too.
"""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from belief.bitset import Mask, by_value, digest, emptied
from belief.hazards import Factor, chance_of_none, weigh
from belief.model import BeliefModel, around
from wumpus.dynamics import GOLDS, PITS, WUMPUSES
from wumpus.jit.kernels import Array, Record, allocating_kernel, inlined_kernel, kernel, widen
from wumpus.terms import Indices

NONE = -1  # in place of a component's index

Component = Record  # with the fields of `component_dtype`
Components = Array  # [component]: a mixture


@cache
def component_dtype(mask: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(
        [
            ("weight", np.float64),  # this component's probability
            ("visited", mask),
            ("pits", mask),  # where a pit may be
            ("breezy", mask),
            ("layouts", np.float64),  # what `weigh` says of those two
            ("wumpus", mask),  # where a wumpus may be, other than the `dead` ones
            ("smelly", mask),  # the stenches that they must explain. A single one is confined by `wumpus`.
            ("dead", mask),  # where wumpuses were killed. The last one of a count stays in `wumpus`.
            ("gold", mask),  # where a gold may have been at the start: for certain, on a visited square
            ("gold_lying", mask),  # the visited squares where one lies now
            ("board", np.int16),  # which of the rules' boards this component assumes
            ("square", np.int16),
            ("start", np.int16),
            ("exit", np.int16),
            ("n_wumpuses", np.int16),  # the `Factor.n` of `wumpus`
            ("n_golds", np.int16),  # the same for the golds not yet seen
            ("golds_held", np.int16),
            ("heading", np.int8),
            ("start_heading", np.int8),
            ("candidate", np.int8),  # which fp this component assumes
            ("arrows", np.int8),
            ("wumpus_alive", np.bool_),  # whether those in `wumpus` are
        ],
        align=True,
    )


def joined(mixtures: list[Array]) -> Array:
    """np.concatenate, less its slow comparison of record types."""
    return np.concatenate([components.view(np.uint8) for components in mixtures]).view(mixtures[0].dtype)


def canonical_bytes(components: Components) -> bytes:
    """The same for equal mixtures, whatever their order and the rounding of their weights."""
    names = [name for name in components.dtype.names or () if name not in ("weight", "layouts")]
    columns = [np.ascontiguousarray(components[name]) for name in names] + [components["weight"].round(10)]
    rows = np.hstack([column.view(np.uint8).reshape(len(components), -1) for column in columns])
    return b"".join(sorted(map(bytes, rows)))


@inlined_kernel
def pits_of(component: Component, model: BeliefModel) -> Factor:
    n, chance = model.rules.counts[PITS], model.rules.chances[PITS]
    return Factor(by_value(component.pits), by_value(component.breezy), n, chance)


@inlined_kernel
def wumpuses_of(component: Component, model: BeliefModel) -> Factor:
    n, chance = widen(component.n_wumpuses), model.rules.chances[WUMPUSES]
    return Factor(by_value(component.wumpus), by_value(component.smelly), n, chance)


@inlined_kernel
def golds_of(component: Component, model: BeliefModel) -> Factor:
    unseen = component.gold & ~component.visited
    return Factor(unseen, emptied(unseen), widen(component.n_golds), model.rules.chances[GOLDS])


@kernel
def factor_of(component: Component, model: BeliefModel, kind: int) -> Factor:
    if kind == PITS:
        return pits_of(component, model)
    return wumpuses_of(component, model) if kind == WUMPUSES else golds_of(component, model)


@inlined_kernel
def placed_of(component: Component, kind: int) -> Mask:
    """Where the things began that its factor leaves out, since their squares are known."""
    found = component.gold & component.visited
    return found if kind == GOLDS else by_value(component.dead) if kind == WUMPUSES else emptied(found)


@inlined_kernel
def frontier_of(component: Component, model: BeliefModel) -> Mask:
    """The new squares beside the visited ones."""
    return around(model, component.visited) & ~component.visited & model.inside[component.board]


# Each of these two takes in that none of its kind is on `squares`, and that one is beside each of `clues`.
# It scales the component's weight by how likely that was.


@kernel
def narrow_pits(component: Component, model: BeliefModel, squares: Mask, clues: Mask) -> None:
    cleared = component.pits & squares
    component.pits &= ~squares
    component.breezy |= clues
    layouts = weigh(model, pits_of(component, model))
    component.weight *= layouts / component.layouts * chance_of_none(model.rules.chances[PITS], cleared)
    component.layouts = layouts


@kernel
def narrow_wumpuses(component: Component, model: BeliefModel, squares: Mask, clues: Mask) -> None:
    before = wumpuses_of(component, model)
    component.wumpus &= ~squares
    component.smelly |= clues
    share = weigh(model, wumpuses_of(component, model)) / weigh(model, before)
    component.weight *= share * chance_of_none(before.chance, before.suspects & squares)


@kernel
def total_weight(components: Components) -> float:
    total = 0.0
    for component in components:
        total += component.weight
    return total


@allocating_kernel
def merge_equal(components: Components) -> int:
    """Gather the distinct components at the front, adding up equal ones. Returns their number."""
    slots, kept = new_slots(len(components)), 0
    for component in components:
        slot = slot_of(component, components, slots, True)
        if slots[slot] == NONE:
            slots[slot] = kept
            components[kept] = component
            kept += 1
        else:
            components[slots[slot]].weight += component.weight
    return kept


@kernel
def same_knowledge(a: Component, b: Component) -> bool:
    """Whether two components know the same and differ at most in where the agent stands.

    The fields left out follow from these.
    """
    return (
        a.visited == b.visited
        and a.breezy == b.breezy
        and a.pits == b.pits
        and a.wumpus == b.wumpus
        and a.gold == b.gold
        and a.gold_lying == b.gold_lying
        and a.smelly == b.smelly
        and a.dead == b.dead
        and a.n_wumpuses == b.n_wumpuses
        and a.n_golds == b.n_golds
        and a.board == b.board
        and a.start == b.start
        and a.candidate == b.candidate
        and a.arrows == b.arrows
        and a.wumpus_alive == b.wumpus_alive
    )


@allocating_kernel
def new_slots(n_entries: int) -> Indices:
    """An empty hash table of indices, with open addressing."""
    n_slots = 8
    while n_slots < 2 * n_entries:
        n_slots *= 2
    slots = np.empty(n_slots, np.int32)
    for slot in range(n_slots):
        slots[slot] = NONE
    return slots


@inlined_kernel
def slot_of(component: Component, components: Components, slots: Indices, by_pose: bool) -> int:
    """The slot that points to a component with the same knowledge, and perhaps pose; or else a free one."""
    pose = component.square | component.heading << 32 if by_pose else 0
    slot = pose | component.start << 16 | component.candidate << 40 | component.board << 48
    for mask in component.pits, component.breezy, component.wumpus, component.gold:
        slot = (slot ^ digest(mask)) * 0x2545F4914F6CDD1D
        slot ^= slot >> 32
    while True:
        slot &= len(slots) - 1
        if slots[slot] == NONE:
            return slot
        other = components[slots[slot]]
        same_pose = other.square == component.square and other.heading == component.heading
        if (same_pose or not by_pose) and same_knowledge(other, component):
            return slot
        slot += 1

"""The belief's data: a mixture of components, in an array that is never changed once built.

Given the path that the agent took, the pits, the wumpus and the gold are independent, and each keeps its
prior, confined to what the percepts leave. A component is one such product with the agent's place in it. Slip
hides the path, so the belief is a mixture of components; paths that leave the same knowledge share one.
"""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from belief.bitset import Mask, count, digest
from belief.hazards import weigh
from belief.model import BeliefModel
from wumpus.support.jit import Array, Record, allocating_kernel, inlined_kernel, kernel
from wumpus.terms import Indices

UNSEEN = -2  # in place of the gold's square

NONE = -1  # in place of a component's index

Component = Record  # with the fields of `component_dtype`
Components = Array  # [component]: a mixture


@cache
def component_dtype(mask: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(
        [
            ("weight", np.float64),  # this component's probability
            ("visited", mask),
            ("breezy", mask),
            ("pits", mask),  # where a pit may be
            ("wumpus", mask),  # where the wumpus may be, alive or dead
            ("gold", mask),  # where the gold may have been at the start
            ("layouts", np.float64),  # what `weigh` says of `pits` and `breezy`
            ("square", np.int16),
            ("start", np.int16),
            ("exit", np.int16),
            ("gold_at", np.int16),  # where it is now: a square, CARRIED or UNSEEN
            ("heading", np.int8),
            ("start_heading", np.int8),
            ("candidate", np.int8),  # which fp this component assumes
            ("arrows", np.int8),
            ("wumpus_alive", np.bool_),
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


# Each of these three takes in one fact, and scales the component's weight by how likely that fact was.


@kernel
def confine_wumpus(component: Component, squares: Mask) -> None:
    component.weight *= count(component.wumpus & squares) / count(component.wumpus)
    component.wumpus &= squares


@kernel
def confine_gold(component: Component, squares: Mask) -> None:
    component.weight *= count(component.gold & squares) / count(component.gold)
    component.gold &= squares


@kernel
def clear_of_pits(component: Component, model: BeliefModel, squares: Mask) -> None:
    """Also takes in any squares that have just been added to `component.breezy`."""
    n_cleared = count(component.pits & squares)
    component.pits &= ~squares
    layouts = weigh(model, component.pits, component.breezy, model.rules.n_pits)
    component.weight *= layouts / component.layouts * (1 - model.rules.pit_chance) ** n_cleared
    component.layouts = layouts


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
        and a.gold_at == b.gold_at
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
    slot = pose | component.start << 16 | component.candidate << 40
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

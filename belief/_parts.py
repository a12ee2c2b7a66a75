"""The belief's data: a mixture of parts, in an array that is never changed once built.

Given the path that the agent took, the pits, the wumpus and the gold are independent, and each is uniform
over what the percepts leave. A part is one such product with the agent's place in it. Slip hides the
path, so the belief is a mixture of parts; paths that leave the same knowledge share one.
"""

from __future__ import annotations

import numpy as np

from belief._masks import count
from wumpus._jit import Array, Record, allocating_kernel, kernel

MAX_PARTS = 2_000_000

PART = np.dtype(
    [
        ("mass", np.float64),  # this part's probability
        ("visited", np.int64),  # this and the next four are masks of squares
        ("breezy", np.int64),
        ("pits", np.int64),  # where a pit may be
        ("wumpus", np.int64),  # where the wumpus may be, alive or dead
        ("gold", np.int64),
        ("n_layouts", np.int64),  # how many pit layouts fit `pits` and `breezy`
        ("square", np.int8),
        ("heading", np.int8),
        ("start", np.int8),
        ("start_heading", np.int8),
        ("candidate", np.int8),  # which fp this part assumes
        ("has_arrow", np.bool_),
        ("wumpus_alive", np.bool_),
    ],
    align=True,
)

_VACANT = -1


@kernel
def n_worlds(part: Record) -> float:
    return float(part.n_layouts) * count(part.wumpus) * count(part.gold)


@kernel
def total_mass(parts: Array) -> float:
    total = 0.0
    for part in parts:
        total += part.mass
    return total


@allocating_kernel
def merge_equal(parts: Array) -> int:
    """Gather the distinct parts at the front, adding up the masses of equal ones. Returns their number."""
    n_slots = 8
    while n_slots < 2 * len(parts):
        n_slots *= 2
    slots = np.empty(n_slots, np.int32)
    for slot in range(n_slots):
        slots[slot] = _VACANT
    kept = 0
    for part in parts:
        slot = _hash(part) & (n_slots - 1)
        while slots[slot] != _VACANT and not _equal(parts[slots[slot]], part):
            slot = (slot + 1) & (n_slots - 1)
        if slots[slot] == _VACANT:
            slots[slot] = kept
            parts[kept] = part
            kept += 1
        else:
            parts[slots[slot]].mass += part.mass
    return kept


@kernel
def _pose(part: Record) -> int:
    return part.square | part.heading << 8 | part.start << 16 | part.candidate << 24


@kernel
def _equal(a: Record, b: Record) -> bool:
    """The fields left out follow from these, or are the same throughout a belief."""
    return (
        a.visited == b.visited
        and a.breezy == b.breezy
        and a.wumpus == b.wumpus
        and a.gold == b.gold
        and _pose(a) == _pose(b)
    )


@kernel
def _hash(part: Record) -> int:
    mixed = 0
    for field in (part.visited, part.breezy, part.wumpus, part.gold, _pose(part)):
        mixed = (mixed ^ field) * 0x2545F4914F6CDD1D
        mixed ^= mixed >> 32
    return mixed

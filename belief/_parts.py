"""The belief's data: a mixture of parts, in an array that is never changed once built.

Given the path that the agent took, the pits, the wumpus and the gold are independent, and each is as it was
dealt, confined to what the percepts leave. A part is one such product with the agent's place in it. Slip
hides the path, so the belief is a mixture of parts; paths that leave the same knowledge share one.
"""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from belief._masks import Mask, count, digest
from belief._model import Model
from belief._pits import weigh
from wumpus._jit import Array, Record, allocating_kernel, kernel

UNSEEN = -2  # in place of the gold's square

_VACANT = -1


@cache
def part_dtype(mask: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(
        [
            ("mass", np.float64),  # this part's probability
            ("visited", mask),
            ("breezy", mask),
            ("pits", mask),  # where a pit may be
            ("wumpus", mask),  # where the wumpus may be, alive or dead
            ("gold", mask),  # where the gold may have been dealt
            ("layouts", np.float64),  # what `weigh` says of `pits` and `breezy`
            ("square", np.int16),
            ("start", np.int16),
            ("gold_at", np.int16),  # where it is now: a square, CARRIED or UNSEEN
            ("heading", np.int8),
            ("start_heading", np.int8),
            ("candidate", np.int8),  # which fp this part assumes
            ("has_arrow", np.bool_),
            ("wumpus_alive", np.bool_),
        ],
        align=True,
    )


def joined(mixtures: list[Array]) -> Array:
    """np.concatenate, less its slow comparison of record types."""
    return np.concatenate([parts.view(np.uint8) for parts in mixtures]).view(mixtures[0].dtype)


# Each of these three takes in one fact, and scales the part's mass by how likely that fact was.


@kernel
def confine_wumpus(part: Record, squares: Mask) -> None:
    part.mass *= count(part.wumpus & squares) / count(part.wumpus)
    part.wumpus &= squares


@kernel
def confine_gold(part: Record, squares: Mask) -> None:
    part.mass *= count(part.gold & squares) / count(part.gold)
    part.gold &= squares


@kernel
def clear_of_pits(part: Record, model: Model, squares: Mask) -> None:
    """Also takes in any squares that have just been added to `part.breezy`."""
    n_cleared = count(part.pits & squares)
    part.pits &= ~squares
    layouts = weigh(model, part.pits, part.breezy, model.n_pits)
    part.mass *= layouts / part.layouts * (1 - model.pit_chance) ** n_cleared
    part.layouts = layouts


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
def same_chart(a: Record, b: Record) -> bool:
    """Whether two parts know the same and differ at most in where the agent stands.

    The fields left out follow from these, or are the same throughout a belief.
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
    )


@kernel
def _equal(a: Record, b: Record) -> bool:
    return a.square == b.square and a.heading == b.heading and same_chart(a, b)


@kernel
def _hash(part: Record) -> int:
    pose = part.square | part.start << 16 | part.heading << 32 | part.candidate << 40
    mixed = 0
    for field in (digest(part.pits), digest(part.breezy), digest(part.wumpus), digest(part.gold), pose):
        mixed = (mixed ^ field) * 0x2545F4914F6CDD1D
        mixed ^= mixed >> 32
    return mixed

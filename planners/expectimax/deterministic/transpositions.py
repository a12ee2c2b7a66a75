"""A transposition table (Russell and Norvig, section 5.2): the values of the knowledge states solved so far.

It is a hash table with open addressing, in plain arrays, so that kernels can use it and the cache can keep
it. On up to 16 squares a whole knowledge state fits in one 64-bit key.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from belief.bitset import digest
from belief.factored import Component
from wumpus.jit.kernels import Array, kernel
from wumpus.jit.structs import Struct

MAX_SQUARES = 16
MAX_SLOTS = 1 << 22  # 67 MB

_EMPTY = 0  # no key is 0, since some square is visited
_MULTIPLIER = 0x2545F4914F6CDD1D  # it spreads the keys over the slots


@dataclass(frozen=True)
class TranspositionTable(Struct):
    """The value of each solved knowledge state, under its `key_of`."""

    keys: Array  # [slot]
    values: Array  # [slot]
    room: Array  # [1]: how many more values may be stored

    def has_overflowed(self) -> bool:
        """Whether a search ran out of room and was cut short, so that its result means nothing."""
        return bool(self.room[0] < 0)


NO_TRANSPOSITIONS = TranspositionTable(np.zeros(0, np.int64), np.zeros(0), np.zeros(1, np.int64))


def new_transpositions(n_squares: int, times: int = 1) -> TranspositionTable:
    """An empty table for a board of so many squares, or `times` as large, which must be a power of two."""
    n_slots = times * min(512 << n_squares, MAX_SLOTS)
    return TranspositionTable(np.zeros(n_slots, np.int64), np.zeros(n_slots), np.array([n_slots * 3 // 4]))


@kernel
def key_of(component: Component, just_arrived: bool) -> int:
    """The key: 16 bits each for the visited squares, the breezes and the wumpus's squares, and the rest."""
    wumpus_squares = digest(component.wumpus) if component.wumpus_alive else 0
    rest = (
        component.square
        | component.heading << 4
        | component.exit << 6
        | component.arrows << 10
        | just_arrived << 11
    )
    return digest(component.visited) | digest(component.breezy) << 16 | wumpus_squares << 32 | rest << 48


@kernel
def slot_of(transpositions: TranspositionTable, key: int) -> int:
    """The slot that holds the key, or the empty one where it would go."""
    last = len(transpositions.keys) - 1
    slot = (key * _MULTIPLIER >> 32) & last
    while transpositions.keys[slot] != key and transpositions.keys[slot] != _EMPTY:
        slot = (slot + 1) & last
    return slot


@kernel
def store(transpositions: TranspositionTable, key: int, value: float) -> None:
    """Store a value if there is room. If there is none, the table has overflowed."""
    transpositions.room[0] -= 1
    if transpositions.room[0] >= 0:
        slot = slot_of(transpositions, key)
        transpositions.keys[slot] = key
        transpositions.values[slot] = value

"""The values of the knowledge states solved so far, on up to 16 squares: a hash table in two arrays."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from belief.bitset import digest
from belief.factored import Component
from wumpus.jit.kernels import Array, kernel
from wumpus.jit.structs import Struct

MAX_SQUARES = 16
MAX_SLOTS = 1 << 22  # 67 MB
EMPTY = 0


@dataclass(frozen=True)
class TranspositionTable(Struct):
    keys: Array  # [slot]
    values: Array  # [slot]
    room: Array  # [1]: how many more may be stored; below 0, a solve was cut short


NO_TRANSPOSITIONS = TranspositionTable(np.zeros(0, np.int64), np.zeros(0), np.zeros(1, np.int64))


def new_transpositions(n_squares: int, times: int = 1) -> TranspositionTable:
    n_slots = times * min(512 << n_squares, MAX_SLOTS)
    return TranspositionTable(np.zeros(n_slots, np.int64), np.zeros(n_slots), np.array([n_slots * 3 // 4]))


@kernel
def key_of(component: Component, just_arrived: bool) -> int:
    wumpus_squares = digest(component.wumpus) if component.wumpus_alive else 0
    pose = (
        component.square
        | component.heading << 4
        | component.exit << 6
        | component.arrows << 10
        | just_arrived << 11
    )
    return digest(component.visited) | digest(component.breezy) << 16 | wumpus_squares << 32 | pose << 48


@kernel
def slot_of(transpositions: TranspositionTable, key: int) -> int:
    """Where the key is, or where it would go."""
    slot = (key * 0x2545F4914F6CDD1D >> 32) & (len(transpositions.keys) - 1)
    while transpositions.keys[slot] != key and transpositions.keys[slot] != EMPTY:
        slot = (slot + 1) & (len(transpositions.keys) - 1)
    return slot


@kernel
def store(transpositions: TranspositionTable, key: int, value: float) -> None:
    transpositions.room[0] -= 1
    if transpositions.room[0] >= 0:
        slot = slot_of(transpositions, key)
        transpositions.keys[slot], transpositions.values[slot] = key, value

"""The values of the charts solved so far, on a board of at most 16 squares: a hash table in two arrays."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief._masks import digest
from wumpus._jit import Array, Record, kernel

MAX_SQUARES = 16
MAX_SLOTS = 1 << 22  # 67 MB
EMPTY = 0


class Memo(NamedTuple):
    keys: Array  # [slot]
    values: Array  # [slot]
    room: Array  # [1]: how many more may be stored; below 0, a solve was cut short


NO_MEMO = Memo(np.zeros(0, np.int64), np.zeros(0), np.zeros(1, np.int64))


def new_memo(n_squares: int) -> Memo:
    n_slots = min(512 << n_squares, MAX_SLOTS)
    return Memo(np.zeros(n_slots, np.int64), np.zeros(n_slots), np.array([n_slots * 3 // 4]))


@kernel
def key_of(part: Record, just_arrived: bool) -> int:
    lairs = digest(part.wumpus) if part.wumpus_alive else 0
    pose = part.square | part.heading << 4 | part.start << 6 | part.has_arrow << 10 | just_arrived << 11
    return digest(part.visited) | digest(part.breezy) << 16 | lairs << 32 | pose << 48


@kernel
def slot_of(memo: Memo, key: int) -> int:
    """Where the key is, or where it would go."""
    slot = (key * 0x2545F4914F6CDD1D >> 40) & (len(memo.keys) - 1)
    while memo.keys[slot] != key and memo.keys[slot] != EMPTY:
        slot = (slot + 1) & (len(memo.keys) - 1)
    return slot


@kernel
def store(memo: Memo, key: int, value: float) -> None:
    memo.room[0] -= 1
    if memo.room[0] >= 0:
        slot = slot_of(memo, key)
        memo.keys[slot], memo.values[slot] = key, value

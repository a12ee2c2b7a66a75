"""Every state of knowledge that an agent told its square can be in, numbered, with the moves between them.

A knowledge state is a set of visited squares with one pit factor (which of its squares are
breezy) and one wumpus factor (where the wumpus may be, and whether the arrow is left). The gold is unseen,
or the game would be over. A state is a knowledge state, a square and a heading; its index in a table is

    rows[visited set, square] + 4 * (pit * n_wumpus_factors + wumpus) + headings[visited set, heading]

Visited sets that are rotations or reflections of each other number their factors alike and share their rows.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from belief.bitset import Masks, count
from wumpus import Heading
from wumpus.jit.kernels import Array, Record, kernel
from wumpus.jit.structs import Struct

MAX_SQUARES = 16

ARMED = 1 << MAX_SQUARES  # set in a wumpus factor's key while the arrow is left
DEAD = 0  # both the key and the number of the factor of a dead wumpus

# Packed, since the cache would not keep an `align` flag, and numba would compile for both kinds.
VISITED_SET = np.dtype(
    [
        ("visited", np.int32),
        ("first_pit_factor", np.int32),
        ("n_pit_factors", np.int32),
        ("first_wumpus_factor", np.int32),
        ("n_wumpus_factors", np.int32),
        ("canonical", np.bool_),  # if not, its rows are those of an image of it
        ("gold_chance", np.float64),  # on each square outside it
    ]
)


@dataclass(frozen=True)
class StateIndex(Struct):
    visited_sets: Array  # [visited set]
    number_of: Array  # [mask of visited squares]
    rows: Array  # [visited set, square]
    headings: Array  # [visited set, heading]: its image, as the rows have it
    pit_keys: Array  # [pit factor]: mask of the breezy squares
    pit_successors: Array  # [pit factor, square, breeze]: the factor after a step there
    pit_chances: Array  # [pit row, square, breeze]: of surviving that step and sensing that
    pit_rows: Array  # [pit factor]: many factors have the same chances, which then fit in a processor's cache
    wumpus_keys: Array  # [wumpus factor]: mask of the live wumpus's squares, plus ARMED
    wumpus_successors: Array  # these three as for pits, with the stench
    wumpus_chances: Array
    wumpus_rows: Array
    adjacent: Array  # [square, heading]
    line_of_fire: Array  # [square, heading]


@kernel
def find_factor(keys: Masks, first: int, n_factors: int, key: int) -> int:
    """The number of the factor with this key among a visited set's, or `n_factors` if it has none."""
    factor = 0
    while factor < n_factors and keys[first + factor] != key:
        factor += 1
    return factor


@kernel
def shot(keys: Masks, visited_set: Record, wumpus: int, line_of_fire: int) -> tuple[float, int]:
    """The chance that the arrow hits, and the wumpus factor if it does not."""
    first = visited_set.first_wumpus_factor
    wumpus_squares = keys[first + wumpus] & ~ARMED
    hit_chance = count(wumpus_squares & line_of_fire) / count(wumpus_squares)
    return hit_chance, find_factor(keys, first, visited_set.n_wumpus_factors, wumpus_squares & ~line_of_fire)


def states_per_set(visited_sets: Array) -> Array:
    """How many states each visited set adds to a table."""
    n_visited = members(visited_sets["visited"], MAX_SQUARES).sum(axis=1)
    return len(Heading) * n_visited * n_knowledge_states(visited_sets) * visited_sets["canonical"]


def members(masks: Masks, n_squares: int) -> Array:
    """[mask, square]: whether the square is in the mask."""
    return masks[:, None] >> np.arange(n_squares) & 1 == 1


def n_knowledge_states(visited_sets: Array) -> Array:
    return visited_sets["n_pit_factors"].astype(np.int64) * visited_sets["n_wumpus_factors"]

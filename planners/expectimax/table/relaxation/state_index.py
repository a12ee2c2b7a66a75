"""Every state of knowledge that an agent told its square can be in, numbered, with the moves between them.

A knowledge state is a set of visited squares with one pit factor (which of its squares are breezy) and one
wumpus factor (where the wumpus may be, and whether the arrow is left). The gold is unseen, or the game would
be over. A state is a knowledge state, a square and a heading. Its index in a table is

    rows[visited set, square] + 4 * (pit * n_wumpus_factors + wumpus) + headings[visited set, heading]

Visited sets that are rotations or reflections of each other number their factors alike. They all share the
rows of one of them, the canonical set.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from belief.bitset import Masks, count
from planners.assumptions import MAX_TABLE_SQUARES
from wumpus import Heading
from wumpus.jit.kernels import Array, Record, kernel
from wumpus.jit.structs import Struct

ARMED = 1 << MAX_TABLE_SQUARES  # set in a wumpus factor's key while the arrow is left
DEAD = 0  # both the key and the number of the factor of a dead wumpus

# Packed, since the cache would not keep an `align` flag, and numba would compile for both kinds.
VISITED_SET = np.dtype(
    [
        ("visited", np.int32),  # the mask of its squares
        ("first_pit_factor", np.int32),
        ("n_pit_factors", np.int32),
        ("first_wumpus_factor", np.int32),
        ("n_wumpus_factors", np.int32),
        ("canonical", np.bool_),
        ("gold_chance", np.float64),  # on each square outside it
    ]
)


@dataclass(frozen=True)
class StateIndex(Struct):
    """The visited sets and their factors, with each factor's successors after a step and their chances.

    Many factors have the same chances. They share a row of them, so that the rows fit a processor's cache.
    """

    visited_sets: Array  # [visited set] of VISITED_SET
    number_of: Array  # [mask of visited squares]: its visited set
    rows: Array  # [visited set, square]: where its states begin in a table
    headings: Array  # [visited set, heading]: the heading's image in the canonical set
    pit_keys: Array  # [pit factor]: mask of the breezy squares
    pit_successors: Array  # [pit factor, square, breeze]: the factor after a step there
    pit_chances: Array  # [pit row, square, breeze]: of surviving that step and sensing that
    pit_rows: Array  # [pit factor]: its pit row
    wumpus_keys: Array  # [wumpus factor]: mask of the live wumpus's squares, plus ARMED
    wumpus_successors: Array  # [wumpus factor, square, stench]: the factor after a step there
    wumpus_chances: Array  # [wumpus row, square, stench]: of surviving that step and sensing that
    wumpus_rows: Array  # [wumpus factor]: its wumpus row
    adjacent: Array  # [square, heading]: the next square that way, or WALL
    line_of_fire: Array  # [square, heading]: mask of the squares that an arrow crosses


@kernel
def find_factor(keys: Masks, first: int, n_factors: int, key: int) -> int:
    """The number of the factor with this key among a visited set's, or `n_factors` if it has none."""
    factor = 0
    while factor < n_factors and keys[first + factor] != key:
        factor += 1
    return factor


@kernel
def shot(keys: Masks, visited_set: Record, wumpus: int, line_of_fire: int) -> tuple[float, int]:
    """The chance that the arrow hits, and the wumpus factor after a miss."""
    first = visited_set.first_wumpus_factor
    wumpus_squares = keys[first + wumpus] & ~ARMED
    p_hit = count(wumpus_squares & line_of_fire) / count(wumpus_squares)
    return p_hit, find_factor(keys, first, visited_set.n_wumpus_factors, wumpus_squares & ~line_of_fire)


def members(masks: Masks, n_squares: int) -> Array:
    """[mask, square]: whether the square is in the mask."""
    return (masks[:, None] >> np.arange(n_squares)) & 1 == 1


def n_knowledge_states(visited_sets: Array) -> Array:
    """[visited set]: its number of pairs of a pit factor and a wumpus factor."""
    return visited_sets["n_pit_factors"].astype(np.int64) * visited_sets["n_wumpus_factors"]


def states_per_square(visited_sets: Array) -> Array:
    """[visited set]: how many states each of its squares adds to a table. Only a canonical set adds any."""
    return np.where(visited_sets["canonical"], len(Heading) * n_knowledge_states(visited_sets), 0)


def states_per_set(visited_sets: Array) -> Array:
    """[visited set]: how many states it adds to a table."""
    n_visited = members(visited_sets["visited"], MAX_TABLE_SQUARES).sum(axis=1)
    return n_visited * states_per_square(visited_sets)

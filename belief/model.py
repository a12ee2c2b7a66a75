"""The rules in the form that the belief's kernels take."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from belief.bitset import MAX_SQUARES, Mask, pack
from wumpus import Heading, Rules
from wumpus.board import WALL, Board, adjacency
from wumpus.rules import PitLaw, board_of, is_classic, pit_law_of, slip_chances
from wumpus.support.jit import Array, inlined_kernel


class BeliefModel(NamedTuple):
    adjacent: Array  # [square, heading]: the next square, or WALL
    only: Array  # [square]: mask of that square alone
    neighbours: Array  # [square]: mask of the squares beside it
    line_of_fire: Array  # [square, heading]: mask of the squares that an arrow crosses
    open_towards: Array  # [heading]: mask of the squares with no wall on that side
    slip_chances: Array  # [fp candidate, slip]
    binomials: Array  # [squares, pits]
    n_pits: int  # or INDEPENDENT
    pit_chance: float  # if INDEPENDENT, and otherwise 0
    width: int
    classic: bool


def belief_model(rules: Rules, fp_candidates: tuple[float, ...]) -> BeliefModel:
    return _belief_model(board_of(rules), pit_law_of(rules), is_classic(rules), fp_candidates)


@lru_cache(maxsize=64)
def _belief_model(board: Board, law: PitLaw, classic: bool, fp_candidates: tuple[float, ...]) -> BeliefModel:
    n_squares = board.n_squares
    if n_squares > MAX_SQUARES:
        raise ValueError(f"a belief covers at most {MAX_SQUARES:,} squares, and {board} has {n_squares:,}")
    adjacent = adjacency(board)
    beside = np.zeros((n_squares, n_squares), np.bool_)
    in_line = np.zeros((n_squares, len(Heading), n_squares), np.bool_)
    for (square, heading), beyond in np.ndenumerate(adjacent):
        if beyond != WALL:
            beside[square, beyond] = True
        while beyond != WALL:
            in_line[square, heading, beyond] = True
            beyond = adjacent[beyond, heading]
    return BeliefModel(
        adjacent=adjacent,
        only=pack(np.eye(n_squares, dtype=np.bool_)),
        neighbours=pack(beside),
        line_of_fire=pack(in_line),
        open_towards=pack(adjacent.T != WALL),
        slip_chances=np.array([slip_chances(fp) for fp in fp_candidates]),
        binomials=_pascals_triangle(n_squares, law.n_pits),
        n_pits=law.n_pits,
        pit_chance=law.chance,
        width=board.width,
        classic=classic,
    )


def _pascals_triangle(n_squares: int, n_pits: int) -> Array:
    binomials = np.zeros((n_squares + 1, max(n_pits, 0) + 1))
    binomials[:, 0] = 1
    for n in range(n_squares):
        binomials[n + 1, 1:] = binomials[n, 1:] + binomials[n, :-1]
    return binomials


@inlined_kernel
def around(model: BeliefModel, squares: Mask) -> Mask:
    """Every square that is beside one of these."""
    north, east = model.open_towards[0], model.open_towards[1]
    vertical = (squares & north) << model.width | (squares >> model.width) & north
    return vertical | (squares & east) << 1 | (squares >> 1) & east

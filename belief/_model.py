"""The rules in the form that the belief's kernels take."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from belief._masks import MAX_SQUARES
from wumpus._board import WALL, Board, adjacency
from wumpus._jit import Array
from wumpus._rules import slip_chances

_BINOMIALS = np.array(
    [[math.comb(n, k) for k in range(MAX_SQUARES + 1)] for n in range(MAX_SQUARES + 1)], np.int64
)


class Model(NamedTuple):
    adjacent: Array  # [square, heading]: the next square, or WALL
    neighbours: Array  # [square]: mask of the squares beside it
    line_of_fire: Array  # [square, heading]: mask of the squares that an arrow crosses
    slip_chances: Array  # [fp candidate, slip]
    binomials: Array  # [n, k]
    n_pits: int


@lru_cache(maxsize=64)
def model_of(board: Board, n_pits: int, fp_candidates: tuple[float, ...]) -> Model:
    if board.n_squares > MAX_SQUARES:
        raise ValueError(f"a belief covers at most {MAX_SQUARES} squares, and {board} has {board.n_squares}")
    adjacent = adjacency(board)
    neighbours = np.zeros(board.n_squares, np.int64)
    line_of_fire = np.zeros_like(adjacent)
    for (square, heading), beyond in np.ndenumerate(adjacent):
        if beyond != WALL:
            neighbours[square] |= np.int64(1) << beyond
        while beyond != WALL:
            line_of_fire[square, heading] |= np.int64(1) << beyond
            beyond = adjacent[beyond, heading]
    slips = np.array([slip_chances(fp) for fp in fp_candidates])
    return Model(adjacent, neighbours, line_of_fire, slips, _BINOMIALS, n_pits)

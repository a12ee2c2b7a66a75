"""The rule tables, with the board as the bit masks that the belief's kernels take."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from belief.bitset import MAX_SQUARES, Mask, pack
from wumpus import Heading, Rules
from wumpus.board import WALL, Board
from wumpus.dynamics import WUMPUSES, RuleTables, adjacency, rule_tables, square_flags
from wumpus.jit.kernels import Array, inlined_kernel
from wumpus.jit.structs import Struct
from wumpus.terms import N_SLIPS

PerSquare = Array  # [square] of floats


@dataclass(frozen=True)
class BeliefModel(Struct):
    rules: RuleTables
    only: Array  # [square]: mask of that square alone
    neighbours: Array  # [square]: mask of the squares beside it
    line_of_fire: Array  # [square, heading]: mask of the squares that an arrow crosses
    open_towards: Array  # [heading]: mask of the squares with no wall on that side
    binomials: Array  # [squares, things]
    width: int
    inside: Array  # [board]: mask of its squares
    clashes: Array | None  # those of the rules. With none, the kernels for them are not even compiled.
    max_successors: int  # the most components that one step makes of one


@lru_cache(maxsize=64)
def belief_model(rules: Rules, fp_candidates: tuple[float, ...]) -> BeliefModel:
    board = rules.bounding_board
    if board.n_squares > MAX_SQUARES:
        raise ValueError(
            f"a belief covers at most {MAX_SQUARES:,} squares, and {board} has {board.n_squares:,}"
        )
    tables = rule_tables(rules, fp_candidates)
    n_kills = 1 if tables.counts[WUMPUSES] == 1 else min(tables.arrow_range, max(board))
    return BeliefModel(
        tables,
        *_masks(board, tables.arrow_range),
        binomials=_pascals_triangle(board.n_squares, max(tables.counts)),
        width=board.width,
        inside=pack(np.array([square_flags(board, each.squares) for each in rules.boards])),
        clashes=tables.clashes if rules.apart else None,
        max_successors=max(N_SLIPS, 2 * n_kills),
    )


@lru_cache(maxsize=16)
def _masks(board: Board, arrow_range: int) -> tuple[Array, Array, Array, Array]:
    adjacent, n_squares = adjacency(board), board.n_squares
    beside = np.zeros((n_squares, n_squares), np.bool_)
    in_line = np.zeros((n_squares, len(Heading), n_squares), np.bool_)
    for (square, heading), beyond in np.ndenumerate(adjacent):
        if beyond != WALL:
            beside[square, beyond] = True
        for _ in range(arrow_range):
            if beyond == WALL:
                break
            in_line[square, heading, beyond] = True
            beyond = adjacent[beyond, heading]
    return pack(np.eye(n_squares, dtype=np.bool_)), pack(beside), pack(in_line), pack(adjacent.T != WALL)


def _pascals_triangle(n_squares: int, most: int) -> Array:
    binomials = np.zeros((n_squares + 1, max(most, 0) + 1))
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

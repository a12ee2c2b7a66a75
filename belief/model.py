"""The rules in the form that the belief's kernels take: the rule tables, and the board as bit masks."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from belief.bitset import Mask, Masks, check_board, pack
from wumpus import Heading, Rules
from wumpus.board import WALL, Board, Wall
from wumpus.dynamics import WUMPUSES, RuleTables, adjacency, rule_tables, square_flags
from wumpus.jit.kernels import Array, inlined_kernel
from wumpus.jit.structs import Struct
from wumpus.terms import N_SLIPS

PerSquare = Array  # [square] of floats

_NORTH = int(Heading.NORTH)
_EAST = int(Heading.EAST)


@dataclass(frozen=True)
class BeliefModel(Struct):
    """All that a kernel needs beside the components. Squares are indices on the rules' bounding board."""

    rules: RuleTables
    only: Masks  # [square]: that square alone
    neighbours: Masks  # [square]: the squares beside it
    line_of_fire: Masks  # [square, heading]: the squares that an arrow crosses
    open_towards: Masks  # [heading]: the squares with no wall on that side
    binomials: Array  # [n, k]: the number of ways to put k things on n squares
    width: int
    inside: Masks  # [one of the rules' boards]: its squares
    clashes: Array | None  # `rules.clashes`, or None if there are none: their kernels are then not compiled
    max_successors: int  # the most components that one step makes of one


@lru_cache(maxsize=64)
def belief_model(rules: Rules, fp_candidates: tuple[float, ...]) -> BeliefModel:
    """Return the model of these rules, with slip chances for each candidate. A huge board is refused."""
    board = rules.bounding_board
    check_board(board)
    tables = rule_tables(rules, fp_candidates)
    # A hit has a case for each square where a wumpus may have died, and going on after it doubles them.
    n_hits = 1 if tables.counts[WUMPUSES] == 1 else min(tables.arrow_range, max(board))
    return BeliefModel(
        tables,
        *_geometry(board, rules.walls, tables.arrow_range),
        binomials=_pascals_triangle(board.n_squares, max(tables.counts)),
        width=board.width,
        inside=pack(np.array([square_flags(board, possible.squares) for possible in rules.boards])),
        clashes=tables.clashes if rules.apart else None,
        max_successors=max(N_SLIPS, 2 * n_hits),
    )


@lru_cache(maxsize=16)
def _geometry(board: Board, walls: tuple[Wall, ...], arrow_range: int) -> tuple[Masks, Masks, Masks, Masks]:
    """Return a model's `only`, `neighbours`, `line_of_fire` and `open_towards`."""
    adjacent = adjacency(board, walls)
    n_squares = board.n_squares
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


def _pascals_triangle(n_squares: int, most_things: int) -> Array:
    """Return n choose k at [n, k], as floats, because it can be far too large for an integer."""
    binomials = np.zeros((n_squares + 1, max(most_things, 0) + 1))
    binomials[:, 0] = 1
    for n in range(n_squares):
        binomials[n + 1, 1:] = binomials[n, 1:] + binomials[n, :-1]
    return binomials


@inlined_kernel
def around(model: BeliefModel, squares: Mask) -> Mask:
    """Return every square that is beside one of these. A step north or east is a shift of the bits."""
    open_north = model.open_towards[_NORTH]
    open_east = model.open_towards[_EAST]
    north_or_south = (squares & open_north) << model.width | (squares >> model.width) & open_north
    return north_or_south | (squares & open_east) << 1 | (squares >> 1) & open_east

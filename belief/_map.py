"""A belief as the textbook draws it."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from belief._masks import unpack
from belief._model import Model
from belief._queries import AGENT, GOLD, PIT, SAFE, WUMPUS
from wumpus._board import Board
from wumpus._jit import Array
from wumpus._pictures.text import text_board


def draw_map(board: Board, marks: Mapping[str, Array]) -> str:
    cells = [[mark for mark, where in marks.items() if where[square]] for square in range(board.n_squares)]
    return text_board(board, {board.square_at(square): cell for square, cell in enumerate(cells)})


def marks_of(parts: Array, model: Model, marginals: Array) -> dict[str, Array]:
    """Where each mark goes. One with no question mark holds in every part."""
    n_squares = len(model.only)
    visited, breezy, lairs = (unpack(parts[name], n_squares) for name in ("visited", "breezy", "wumpus"))
    beside = unpack(model.neighbours, n_squares).astype(np.float32)
    smelly = visited & ((lairs @ beside > 0) | lairs) & (parts["wumpus_alive"][0] or model.classic)
    certain, possible = marginals == 1, (marginals > 0) & (marginals < 1)
    return {
        "A": certain[AGENT],
        "A?": possible[AGENT],
        "V": visited.all(axis=0) & ~certain[AGENT],
        "OK": certain[SAFE],
        "B": breezy.all(axis=0),
        "S": smelly.all(axis=0),
        "G": certain[GOLD],
        "P!": certain[PIT],
        "P?": possible[PIT] & (breezy.any(axis=0) @ beside > 0),
        "W!": certain[WUMPUS],
        "W?": possible[WUMPUS] & (smelly.any(axis=0) @ beside > 0),
    }

"""A belief as the textbook draws it."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from belief.base import AGENT, GOLD, PIT, SAFE, WUMPUS, Marginals
from belief.bitset import unpack
from belief.factored import Components
from belief.model import BeliefModel
from wumpus.board import Board
from wumpus.dynamics import wumpus_smells
from wumpus.jit.kernels import Array
from wumpus.render.text import text_board


def draw_map(board: Board, marks: Mapping[str, Array]) -> str:
    cells = [[mark for mark, where in marks.items() if where[square]] for square in range(board.n_squares)]
    return text_board(board, {board.square_at(square): cell for square, cell in enumerate(cells)})


def marks_of(components: Components, model: BeliefModel, marginals: Marginals) -> dict[str, Array]:
    """Where each mark goes. One with no question mark holds in every component."""
    n_squares = len(model.only)
    visited, breezy, wumpus_squares, dead = (
        unpack(components[name], n_squares) for name in ("visited", "breezy", "wumpus", "dead")
    )
    beside = unpack(model.neighbours, n_squares).astype(np.float32)
    sources = wumpus_squares & wumpus_smells(model.rules, components["wumpus_alive"][0])
    sources |= dead & wumpus_smells(model.rules, False)
    smelly = visited & ((sources @ beside > 0) | sources & model.rules.stench_on_wumpus_square)
    inside = unpack(model.inside[components["board"]], n_squares).any(axis=0)
    certain, possible = marginals == 1, (marginals > 0) & (marginals < 1)
    return {
        "A": certain[AGENT],
        "A?": possible[AGENT],
        "V": visited.all(axis=0) & ~certain[AGENT],
        "OK": certain[SAFE] & inside,
        "B": breezy.all(axis=0),
        "S": smelly.all(axis=0),
        "G": certain[GOLD],
        "P!": certain[PIT],
        "P?": possible[PIT] & (breezy.any(axis=0) @ beside > 0),
        "W!": certain[WUMPUS],
        "W?": possible[WUMPUS] & (smelly.any(axis=0) @ beside > 0),
    }

"""A belief as the textbook draws it."""

from __future__ import annotations

import numpy as np

from belief._masks import unpack
from belief._model import Model
from belief._queries import AGENT, GOLD, PIT, SAFE, WUMPUS
from wumpus._board import Board
from wumpus._jit import Array

_MARKS_ON_A_LINE = 3


def draw_map(parts: Array, model: Model, marginals: Array, board: Board) -> str:
    marks = _marks(parts, model, marginals)
    cells = [[mark for mark, where in marks.items() if where[square]] for square in range(board.n_squares)]
    n_lines = max(1, -(-max(map(len, cells)) // _MARKS_ON_A_LINE))
    texts = [
        [" ".join(cell[line * _MARKS_ON_A_LINE :][:_MARKS_ON_A_LINE]) for cell in cells]
        for line in range(n_lines)
    ]
    width = max(4, *(len(text) for line in texts for text in line))
    fence = "   +" + ("-" * (width + 2) + "+") * board.width
    lines = [fence]
    for y in range(board.height, 0, -1):
        for line in texts:
            row = "".join(f" {text:{width}} |" for text in line[(y - 1) * board.width : y * board.width])
            lines.append(f"{y if line is texts[0] else '':>2} |{row}")
        lines.append(fence)
    lines.append("    " + "".join(f"{x:^{width + 2}} " for x in range(1, board.width + 1)).rstrip())
    return "\n".join(lines)


def _marks(parts: Array, model: Model, marginals: Array) -> dict[str, Array]:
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

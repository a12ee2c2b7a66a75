"""The board's rotations and reflections.

Once its square is visited, where the game began has no bearing on the future. So a visited set is worth what
its image is, and only one of them needs values.
"""

from __future__ import annotations

import numpy as np

from belief.bitset import Masks
from planners.expectimax.table.relaxation.state_index import MAX_SQUARES, members
from wumpus.board import Board
from wumpus.dynamics import adjacency
from wumpus.jit.kernels import Array

IDENTITY = 0


class Symmetries:
    """Eight on a square board, and four on another."""

    def __init__(self, board: Board) -> None:
        grid = np.arange(board.n_squares).reshape(board.height, board.width)
        grids = [grid, grid[::-1], grid[:, ::-1], grid[::-1, ::-1]]
        grids += [each.T for each in grids if board.width == board.height]
        self.squares = np.array([each.ravel() for each in grids])  # [symmetry, square]: its image

        # A step north or east from (1, 1) shows where those headings go, and the others are their opposites.
        adjacent = adjacency(board)
        steps = self.squares[:, adjacent[0, :2], None] == adjacent[self.squares[:, 0], None]
        self.headings = np.hstack([steps.argmax(axis=2), steps.argmax(axis=2) ^ 2])  # [symmetry, heading]

        bits = np.zeros((MAX_SQUARES, len(grids)), np.int64)
        bits[: board.n_squares] = 1 << self.squares.T
        self._low, self._high = members(np.arange(256), 8) @ bits.reshape(2, 8, -1)  # [byte, symmetry]

    def image(self, masks: Masks, symmetries: Array) -> Masks:
        return self._low[masks & 255, symmetries] | self._high[masks >> 8, symmetries]

    def canonical(self, visited: Masks) -> Array:
        """For each visited set, the symmetry that gives its least image, with (1, 1) in it if possible."""
        images = self.image(visited[:, None], np.arange(len(self.squares)))
        return np.where(images & 1, images, images | 1 << MAX_SQUARES).argmin(axis=1)

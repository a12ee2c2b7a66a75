"""The board's geometry. Kernels know a square by its index, counted row by row from (1, 1)."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from wumpus.support.checks import whole_number
from wumpus.support.jit import Array
from wumpus.terms import Heading, Square

MAX_SIDE = 128
WALL = -1
HOME: Square = (1, 1)

Size = int | tuple[int, int]

STRIDES = {Heading.NORTH: (0, 1), Heading.EAST: (1, 0), Heading.SOUTH: (0, -1), Heading.WEST: (-1, 0)}


class Board(NamedTuple):
    width: int
    height: int

    @classmethod
    def of(cls, size: Size) -> Board:
        sides = size if isinstance(size, tuple | list) and len(size) == 2 else (size, size)
        return cls(*(whole_number("each side in size", side, 2, MAX_SIDE) for side in sides))

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"

    @property
    def size(self) -> Size:
        """One spelling for each board, so that size=4 and size=(4, 4) compare equal."""
        return self.width if self.width == self.height else (self.width, self.height)

    @property
    def n_squares(self) -> int:
        return self.width * self.height

    def holds(self, x: int, y: int) -> bool:
        return 1 <= x <= self.width and 1 <= y <= self.height

    def checked(self, name: str, square: Square) -> Square:
        try:
            x, y = square
            return whole_number("x", x, 1, self.width), whole_number("y", y, 1, self.height)
        except (TypeError, ValueError):
            raise ValueError(
                f"{name} must be an (x, y) on the {self} board, counted from (1, 1), not {square!r}"
            ) from None

    def index_of(self, square: Square) -> int:
        x, y = square
        return (y - 1) * self.width + x - 1

    def square_at(self, index: int) -> Square:
        row, column = divmod(int(index), self.width)
        return column + 1, row + 1


@lru_cache(maxsize=64)
def adjacency(board: Board) -> Array:
    """[square, heading]: the next square that way, or WALL."""
    table = np.full((board.n_squares, len(Heading)), WALL, np.int64)
    for index in range(board.n_squares):
        x, y = board.square_at(index)
        for heading, (dx, dy) in STRIDES.items():
            if board.holds(x + dx, y + dy):
                table[index, heading] = board.index_of((x + dx, y + dy))
    return table

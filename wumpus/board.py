"""The board's geometry. Kernels know a square by its index, counted row by row from (1, 1)."""

from __future__ import annotations

from typing import Any, NamedTuple

from wumpus.support.checks import whole_number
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

    def squares_with(self, flags: Any) -> tuple[Square, ...]:
        """Those that an array flags by their indices, sorted."""
        return tuple(sorted(map(self.square_at, flags.nonzero()[0].tolist())))

    @property
    def squares(self) -> list[Square]:
        """In the order of their indices."""
        return [(x, y) for y in range(1, self.height + 1) for x in range(1, self.width + 1)]

    def beside(self, square: Square) -> list[Square | None]:
        """The next square towards each heading, or None at a wall."""
        x, y = square
        return [(x + dx, y + dy) if self.holds(x + dx, y + dy) else None for dx, dy in STRIDES.values()]


def parse_size(text: str) -> Size:
    """4, or 5x3."""
    sides = text.lower().replace("\N{MULTIPLICATION SIGN}", "x").split("x")
    if len(sides) > 2 or not all(side.strip().removeprefix("-").isdecimal() for side in sides):
        raise ValueError(f"expected a size such as 4 or 5x3, not {text[:30]!r}")
    return int(sides[0]) if len(sides) == 1 else (int(sides[0]), int(sides[1]))

"""The board's geometry.

People know a square as (x, y), counted from (1, 1) at the bottom left. Compiled code knows it by its index,
counted from 0 along the bottom row and then row by row upwards. `Board` converts between the two.
"""

from __future__ import annotations

from collections.abc import Container
from typing import Any, NamedTuple

from wumpus.support.checks import whole_number
from wumpus.terms import Heading, Square

MAX_SIDE = 128
WALL = -1  # in place of a square's index
HOME: Square = (1, 1)

Wall = tuple[Square, Square]  # the two neighbours that it parts, the lesser first
Size = int | tuple[int, int]  # the side of a square board, or (width, height)

STRIDES = {Heading.NORTH: (0, 1), Heading.EAST: (1, 0), Heading.SOUTH: (0, -1), Heading.WEST: (-1, 0)}


class Board(NamedTuple):
    """A grid of squares with a wall all round it."""

    width: int
    height: int

    @classmethod
    def of(cls, size: Size) -> Board:
        """Return the board of a size that a user gave, or raise a ValueError."""
        sides = size if isinstance(size, tuple | list) and len(size) == 2 else (size, size)
        return cls(*(whole_number("each side in size", side, 2, MAX_SIDE) for side in sides))

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"

    @property
    def size(self) -> Size:
        """The board's size in its one spelling, so that size=4 and size=(4, 4) compare equal."""
        return self.width if self.width == self.height else (self.width, self.height)

    @property
    def n_squares(self) -> int:
        return self.width * self.height

    @property
    def squares(self) -> list[Square]:
        """All the squares, in the order of their indices."""
        return [(x, y) for y in range(1, self.height + 1) for x in range(1, self.width + 1)]

    def holds(self, x: int, y: int) -> bool:
        """Return whether (x, y) is on the board."""
        return 1 <= x <= self.width and 1 <= y <= self.height

    def checked(self, name: str, square: Square) -> Square:
        """Return a user's square as a tuple of ints, or raise a ValueError that calls it `name`."""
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
        """Return the squares at whose indices an array is not zero, sorted by x and then y."""
        return tuple(sorted(map(self.square_at, flags.nonzero()[0].tolist())))

    def beside(self, square: Square, walls: Container[Wall] = ()) -> list[Square | None]:
        """Return the next square towards each heading, with None at the edge and at any of these walls.

        To follow the geometry of a game, use `Rules.beside`, which has its walls.
        """
        x, y = square
        neighbours: list[Square | None] = []
        for dx, dy in STRIDES.values():
            beyond = x + dx, y + dy
            is_open = self.holds(*beyond) and (min(square, beyond), max(square, beyond)) not in walls
            neighbours.append(beyond if is_open else None)
        return neighbours

    def between(self, x1: int, y1: int, x2: int, y2: int) -> Rectangle:
        """Return the part of the board that lies between two opposite corners, which may be beyond it."""
        columns = range(min(x1, x2), min(max(x1, x2), self.width) + 1)
        rows = range(min(y1, y2), min(max(y1, y2), self.height) + 1)
        return Rectangle(columns, rows)


class Rectangle(NamedTuple):
    """A part of a board. It may be empty."""

    columns: range
    rows: range

    @property
    def n_squares(self) -> int:
        return len(self.columns) * len(self.rows)

    @property
    def squares(self) -> list[Square]:
        """The rectangle's squares, in the order of their indices on the board."""
        return [(x, y) for y in self.rows for x in self.columns]

    def holds(self, x: int, y: int) -> bool:
        """Return whether (x, y) is in the rectangle."""
        return x in self.columns and y in self.rows


def parse_size(text: str) -> Size:
    """Read a size from text such as "4" or "5x3"."""
    sides = text.lower().replace("\N{MULTIPLICATION SIGN}", "x").split("x")
    if len(sides) > 2 or not all(side.strip().removeprefix("-").isdecimal() for side in sides):
        raise ValueError(f"expected a size such as 4 or 5x3, not {text[:30]!r}")
    if len(sides) == 1:
        return int(sides[0])
    return int(sides[0]), int(sides[1])

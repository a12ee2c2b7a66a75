"""Which way a file's rows and coordinates run."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

ORIENTATIONS = {
    "top-down": "the top row is first, and coordinates are row, column from 0",
    "bottom-up": "the bottom row is first, and coordinates are row, column from 0",
    "xy": "coordinates are x, y from 1 at the bottom left",
    "top-down-1": "the top row is first, and coordinates are row, column from 1",
    "bottom-up-1": "the bottom row is first, and coordinates are row, column from 1",
    "xy-0": "coordinates are x, y from 0 at the bottom left",
}


class Orientation(NamedTuple):
    name: str
    row_before_column: bool
    from_top: bool
    origin: int

    def square(self, first: int, second: int, height: int) -> tuple[int, int]:
        """The (x, y) of two coordinates as a file writes them."""
        x, y = (each + 1 - self.origin for each in self.across_first(first, second))
        return x, height + 1 - y if self.from_top else y

    def across_first(self, first: int, second: int) -> tuple[int, int]:
        return (second, first) if self.row_before_column else (first, second)


TOP_DOWN = Orientation("top-down", True, True, 0)
BOTTOM_UP = Orientation("bottom-up", True, False, 0)
XY = Orientation("xy", False, False, 1)
XY_FROM_0 = Orientation("xy-0", False, False, 0)
BY_ROWS = (
    TOP_DOWN,
    BOTTOM_UP,
    Orientation("top-down-1", True, True, 1),
    Orientation("bottom-up-1", True, False, 1),
)
EVERY_ORIENTATION = (*BY_ROWS, XY, XY_FROM_0)


def parse_orientation(name: str | None) -> Orientation | None:
    if name is None:
        return None
    for orientation in EVERY_ORIENTATION:
        if orientation.name == str(name).strip().lower():
            return orientation
    raise ValueError(f"there is no orientation {name!r}; choose from {', '.join(ORIENTATIONS)}")


def ask_for_orientation(
    doubt: ValueError, candidates: Iterable[Orientation], read: Callable[[Orientation], object]
) -> ValueError:
    """The error that offers each candidate under which the file reads. If there is none, why it does not."""
    offers, failures = [], []
    for orientation in dict.fromkeys(candidates):
        try:
            read(orientation)
        except ValueError as error:
            failures.append(error)
        else:
            name = orientation.name
            offers.append(f'--orientation {name} (in Python orientation="{name}") if {ORIENTATIONS[name]}')
    return ValueError(f"{doubt}. Use {'; or '.join(offers)}") if offers else failures[0]

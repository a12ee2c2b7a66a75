"""What a world file holds, and the checks that all its formats share."""

from __future__ import annotations

import re
from typing import NamedTuple

from wumpus.board import HOME, MAX_SIDE, Board, Size
from wumpus.terms import Heading, Square

_NUMBER = re.compile(r"([+-]?[0-9]{1,18})(?:\.0*)?")


class Layout(NamedTuple):
    """The arguments of a World."""

    pits: tuple[Square, ...]
    wumpuses: tuple[Square, ...]
    golds: tuple[Square, ...]
    size: Size
    start: Square
    heading: Heading


class Line(NamedTuple):
    number: int
    text: str  # without its comment

    @property
    def words(self) -> list[str]:
        return re.findall(r"[^\s,;:=()\[\]]+", self.text.lower())

    @property
    def is_blank(self) -> bool:
        """Empty, or a spreadsheet's empty row."""
        return not re.search(r"[^\s,;]", self.text)

    def fault(self, cause: str) -> ValueError:
        return ValueError(f"line {self.number}: {cause}")

    def numbers(self, what: str, *counts: int, after: int = 0) -> list[int]:
        """The whole numbers after the first few words, of which there must be one of these `counts`."""
        words = [
            word for word in self.words[after:] for word in re.split(r"(?<![a-z])x(?![a-z])", word) if word
        ]
        if len(words) not in counts or not all(map(is_number, words)):
            raise self.fault(f"expected {what}, not {self.text[:60]!r}")
        return [int(word.partition(".")[0]) for word in words]


def is_number(word: str) -> bool:
    return _NUMBER.fullmatch(word) is not None


def board_on(line: Line, sides: list[int]) -> Board:
    width, height = sides[0], sides[-1]
    if not (2 <= width <= MAX_SIDE and 2 <= height <= MAX_SIDE):
        raise line.fault(
            f"each side of a board is from 2 to {MAX_SIDE}, and this one is {width:,} x {height:,}"
        )
    return Board(width, height)


class Draft:
    """A layout being read. It remembers the line of each thing, to name it if the thing is wrong."""

    def __init__(self, board: Board) -> None:
        self.board = board
        self.heading = Heading.EAST
        self._pits: dict[Square, Line] = {}
        self._singles: dict[str, tuple[Square, Line]] = {}

    def place(self, thing: str, x: int, y: int, line: Line, counted_from: int = 1) -> None:
        square = x + 1 - counted_from, y + 1 - counted_from
        if not self.board.holds(*square):
            raise line.fault(
                f"the {thing} on ({x}, {y}) is off the {self.board} board, "
                f"whose squares count from {counted_from}"
            )
        if thing == "pit":
            self._pits.setdefault(square, line)
        elif thing in self._singles:
            raise line.fault(f"a second {thing}; the first is on line {self._singles[thing][1].number}")
        else:
            self._singles[thing] = square, line

    def finish(self, last: Line) -> Layout:
        for thing in "wumpus", "gold":
            if thing not in self._singles:
                raise last.fault(f"the world ends here, and has no {thing}")
        start, _ = self._singles.get("start", (HOME, last))
        (wumpus, wumpus_line), (gold, _) = self._singles["wumpus"], self._singles["gold"]
        if start in self._pits:
            raise self._pits[start].fault("a pit cannot be on the start square")
        if start == wumpus:
            raise wumpus_line.fault("the wumpus cannot be on the start square")
        return Layout(tuple(self._pits), (wumpus,), (gold,), self.board.size, start, self.heading)

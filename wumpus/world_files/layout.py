"""What a world file holds, and the numbered lines that it is read from."""

from __future__ import annotations

import re
from typing import NamedTuple

from wumpus.board import MAX_SIDE, Board, Size
from wumpus.terms import Heading, Square

ONE_WORLD = "a file holds one world, so put each in a file of its own"

_NUMBER = re.compile(r"([+-]?[0-9]{1,18})(?:\.0*)?")


class Layout(NamedTuple):
    """The arguments of a World."""

    pits: tuple[Square, ...]
    wumpuses: tuple[Square, ...]
    golds: tuple[Square, ...]
    size: Size
    start: Square
    heading: Heading


class Notice(NamedTuple):
    """A warning that is held back, so that a folder can give one for each kind."""

    kind: str  # completes "12 files have ..."
    text: str


class Reading(NamedTuple):
    layout: Layout
    notices: list[Notice]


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

    @property
    def is_ruled(self) -> bool:
        """Such as +---+---+ or =====."""
        return re.fullmatch(r"\s*([+|]?(---+(?!-)|===+(?!=)))+[+|]?\s*", self.text) is not None

    def fault(self, cause: str) -> ValueError:
        return ValueError(f"line {self.number}: {cause}")

    def numbers(self, what: str, *counts: int, words: list[str] | None = None) -> list[int]:
        """All its words, or these, as whole numbers, of which there must be one of these `counts`."""
        text = " ".join(self.words if words is None else words)
        words = re.sub(r"(?<![a-z])x(?![a-z])", " ", text).split()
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


def some_of(items: list[str]) -> str:
    """A list that is short enough for a message."""
    return ", ".join(items[:5]) + (f" and {len(items) - 5:,} more" if len(items) > 5 else "")

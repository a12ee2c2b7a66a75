"""The text that every format is made of: numbered lines, and the words for what a square can hold.

A file is first cut into lines without comments or typographic marks. Each keeps its number, so that an error
can name it. Grids and lists then share one vocabulary: "P", "pit" and "hole" are all a pit.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from wumpus.board import MAX_SIDE, Board

ONE_WORLD = "a file holds one world, so put each in a file of its own"

_MAX_LISTED = 5  # items in a message
_NUMBER = re.compile(r"([+-]?[0-9]{1,18})(?:\.0*)?")  # a spreadsheet may write 3 as 3.0
_WORD = re.compile(r"[^\s,;:=()\[\]]+")
_BLANK_LINE = re.compile(r"[\s,;]*")
_RULED_LINE = re.compile(r"\s*([+|]?(---+(?!-)|===+(?!=)))+[+|]?\s*")

_COMMENT = re.compile(r"#|//|^\s*(%|:-\s*[a-z]{3})|(?<=\)\.)\s*%")  # ":- dynamic" is Prolog's
_BLOCK_COMMENT = re.compile(r"^[ \t]*/\*.*?(\*/|\Z)", re.DOTALL | re.MULTILINE)
_DASHES = "\N{EN DASH}\N{EM DASH}\N{MINUS SIGN}\N{HYPHEN}"
_QUOTES = "\"'\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}"
_DOS_END_OF_FILE = "\x1a"
_PLAIN_MARKS = str.maketrans(_DASHES, "-" * len(_DASHES), _QUOTES + _DOS_END_OF_FILE)


class Line(NamedTuple):
    """A line of a file, without its comment."""

    number: int
    text: str

    @property
    def words(self) -> list[str]:
        """The words in lower case, without the punctuation between them."""
        return _WORD.findall(self.text.lower())

    @property
    def is_blank(self) -> bool:
        """Whether the line is empty, or is a spreadsheet's empty row such as ",,,"."""
        return _BLANK_LINE.fullmatch(self.text) is not None

    @property
    def is_ruled(self) -> bool:
        """Whether the line is a rule, such as "+---+---+" or "====="."""
        return _RULED_LINE.fullmatch(self.text) is not None

    @property
    def has_content(self) -> bool:
        """Whether the line is neither blank nor ruled."""
        return not (self.is_blank or self.is_ruled)

    def error(self, cause: str) -> ValueError:
        """Return an error that names this line, for the caller to raise."""
        return ValueError(f"line {self.number}: {cause}")

    def numbers(self, expected: str, *counts: int, words: list[str] | None = None) -> list[int]:
        """Return the line's words, or the given `words`, as whole numbers. "4x3" is two of them.

        Unless there are as many as one of `counts`, an error says what was `expected`.
        """
        text = " ".join(self.words if words is None else words)
        words = re.sub(r"(?<![a-z])x(?![a-z])", " ", text).split()
        if len(words) not in counts or not all(map(is_number, words)):
            raise self.error(f"expected {expected}, not {self.text[:60]!r}")
        return [int(word.partition(".")[0]) for word in words]

    def board(self, width: int, height: int) -> Board:
        """Return the board whose sides this line gives, or refuse a side that is out of range."""
        if not (2 <= width <= MAX_SIDE and 2 <= height <= MAX_SIDE):
            raise self.error(
                f"each side of a board is from 2 to {MAX_SIDE}, and this one is {width:,} x {height:,}"
            )
        return Board(width, height)


def split_lines(text: str) -> list[Line]:
    """Return the lines that hold more than a comment, numbered from 1."""
    text = _BLOCK_COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    lines = [Line(number, _plain(line)) for number, line in enumerate(text.split("\n"), 1)]
    return [line for line in lines if line.text]


def _plain(text: str) -> str:
    """Return a line without its comment, quotes and invisible characters, and with plain dashes."""
    text = unicodedata.normalize("NFKC", text)
    text = _COMMENT.split(text, 1)[0].translate(_PLAIN_MARKS)
    if text.isascii():
        return text
    return "".join(char for char in text if unicodedata.category(char) != "Cf")


def with_content(lines: Iterable[Line]) -> list[Line]:
    """Return the lines that are neither blank nor ruled."""
    return [line for line in lines if line.has_content]


def is_number(word: str) -> bool:
    """Whether the word is a whole number."""
    return _NUMBER.fullmatch(word) is not None


def short_list(items: list[str]) -> str:
    """Join the first few items for a message, and count the rest."""
    listed = ", ".join(items[:_MAX_LISTED])
    if len(items) > _MAX_LISTED:
        return f"{listed} and {len(items) - _MAX_LISTED:,} more"
    return listed


# The words for things.

START_OR_STENCH = "S"  # the rest of the file shows which

_THING_OF_LETTER = {"p": "pit", "w": "wumpus", "g": "gold", "a": "start", "b": "breeze", "s": START_OR_STENCH}
_WORDS_FOR_THING = {
    "pit": "pit pits hole",
    "wumpus": "wumpus wumpuses",
    "gold": "gold golds treasure",
    "start": "start agent player hunter entrance",
    "exit": "exit go",
    "breeze": "breeze breezes breezy",
    "stench": "stench stenches smell smelly",
    "glitter": "glitter glimmer",
}
# What other programs' games have, and this one has not.
_WORDS_FOR_UNSUPPORTED = {
    "poison gas": "p_g w_h gas gases poison poisonous whiff",
    "a healing potion": "h_p g_l potion potions healing glow",
    "a wall inside the board": "d wall walls obstacle obstacles block blocks",
    "a bat": "bat bats",
    "a moving wumpus": "moving",
}
_THING_OF_WORD = {word: thing for thing, words in _WORDS_FOR_THING.items() for word in words.split()}
_UNSUPPORTED = {word: thing for thing, words in _WORDS_FOR_UNSUPPORTED.items() for word in words.split()}

LETTER_CELL = re.compile(r"[pwgasb_*-]*")
EMPTY_MARK = re.compile(r"[-_*]|\b(null|none|nil|empty|blank|safe|ok)\b")


def things_in(cell: str) -> list[str] | None:
    """Return the things that a cell such as "pg", "gold stench" or "-" holds, or None for an unknown word."""
    things = []
    for word in cell.split():
        if word in _THING_OF_WORD:
            things.append(_THING_OF_WORD[word])
        elif LETTER_CELL.fullmatch(word):
            things += [_THING_OF_LETTER[letter] for letter in word if letter in _THING_OF_LETTER]
        elif word != "." and not EMPTY_MARK.fullmatch(word):
            return None
    return list(dict.fromkeys(things))


def unsupported_words(text: str) -> list[str]:
    """Return the words in the text that name a thing which this game lacks, such as "bat"."""
    words = text.split() + re.split("[ _]", text)
    return [word for word in dict.fromkeys(words) if word in _UNSUPPORTED]


def refuse_unsupported(texts: Iterable[tuple[Line, str]]) -> None:
    """Refuse texts that name things which this game lacks. The error gives the first line of each kind."""
    complaints: dict[str, str] = {}
    for line, text in texts:
        for word in unsupported_words(text):
            thing = _UNSUPPORTED[word]
            complaint = f"line {line.number}: {word.upper()} means {thing}"
            if word == "p_g":
                complaint += " (for a pit with gold, write PG)"
            complaints.setdefault(thing, complaint)
    if complaints:
        raise ValueError(f"{'; '.join(complaints.values())}. This game has no such thing")

"""The game's symbols, such as P12 for a pit on (1, 2), and the other names that people give them.

A symbol that is not the game's is the user's own, of which nothing is known until they say. So a mistyped or
differently spelled one would quietly have no answer. `meaning` gives each name that speaks of the game its
plain meaning, or refuses it with the symbol to write.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from belief.logic.sentences import plain_name
from wumpus import Heading, Rules
from wumpus.board import Board
from wumpus.terms import Square

# The kinds of symbol that are followed by a square, as in P12.
PIT = "P"
WUMPUS = "W"  # a live one
GOLD = "G"
BREEZE = "B"
STENCH = "S"
SAFE = "OK"
LOCATION = "L"  # the agent is there
WALL = "Wall"  # the square is beyond the outer wall, where the size is hidden

SIZE = "Size"  # followed by a board, as in Size4x5, where the size is hidden
FACING = "Facing"  # followed by a heading, as in FacingEast
HAVE_ARROW = "HaveArrow"
HAVE_GOLD = "HaveGold"
WUMPUS_ALIVE = "WumpusAlive"  # any wumpus is


class Proposition(NamedTuple):
    """What one of the game's symbols says of the present: its kind, and the square, heading or board."""

    kind: str
    square: Square | None = None
    heading: Heading | None = None
    board: Board | None = None


# Names are looked up in small letters, and without underscores.
_WORDS = {
    PIT: "p pit",
    WUMPUS: "w wumpus",
    GOLD: "g gold glitter",
    BREEZE: "b breeze breezy",
    STENCH: "s stench smell smelly",
    SAFE: "ok safe",
    LOCATION: "l at loc location agent",
    WALL: "wall",
}
_KIND_OF_WORD = {word: kind for kind, words in _WORDS.items() for word in words.split()}
_FLUENTS = {
    **dict.fromkeys(("havearrow", "hasarrow"), Proposition(HAVE_ARROW)),
    **dict.fromkeys(("havegold", "hasgold"), Proposition(HAVE_GOLD)),
    "wumpusalive": Proposition(WUMPUS_ALIVE),
    **{f"facing{heading.name.lower()}": Proposition(FACING, heading=heading) for heading in Heading},
}

_DIGIT = r"[\d⁰¹²³⁴-⁹]"
_PERCEPT = re.compile(rf"(?:stench|breeze|glitter|bump|scream)(?:t?{_DIGIT}+)?")
_TIMED_FLUENT = re.compile(rf"(?:{'|'.join(_FLUENTS)})t?{_DIGIT}+")
_LETTERS = "|".join(word for word in _KIND_OF_WORD if len(word) == 1)
_LONG_WORDS = "|".join(word for word in _KIND_OF_WORD if len(word) > 1)
_WORD = rf"(?:({_LETTERS})|(?:has_?|is_?)?({_LONG_WORDS})(?:_?(?:at|in|on))?)"  # as in HasPit, pit_at
_ABOUT_A_SQUARE = re.compile(rf"{_WORD}(?:(\d)(\d)|(\d{{1,9}})_(\d{{1,9}}))", re.IGNORECASE)
# P1 has lost a digit, but Agent1 and L1 are likelier to be a user's own.
_LIKE_A_SQUARE = re.compile(
    rf"(?:{_WORD}_?{_DIGIT}|[PWGBS]|OK|Wall)(?:_?{_DIGIT})+(?:_?(?:t|before)_?\d+)?", re.IGNORECASE
)
_CONNECTIVES = r"(?:v|or|and|not|no|implies|iff|_)*"
_RUN_TOGETHER = re.compile(rf"(?:{_CONNECTIVES}{_WORD}_?\d_?\d+)+{_CONNECTIVES}", re.IGNORECASE)


def symbol(kind: str, square: Square) -> str:
    """Return the symbol of one kind for a square, such as P12, or from 10 on P10_3."""
    x, y = square
    return f"{kind}{x}{y}" if max(x, y) < 10 else f"{kind}{x}_{y}"


def size_symbol(board: Board) -> str:
    """Return the symbol which says that the cave has this size, such as Size4x5."""
    return f"{SIZE}{board}"


def meaning(name: str, rules: Rules) -> Proposition | None:
    """Return what a symbol says in a game, or None if it is the user's own.

    Args:
        name: A symbol from `parser.parse`, such as "P12", "P_1_2", "Pit12" or "HaveArrow".
        rules: The rules as the agent was told them.

    Raises:
        ValueError: The name speaks of the game, but is none of its symbols under these rules.
    """
    plain = plain_name(name)
    word = plain.lower().replace("_", "")
    if word in _FLUENTS:
        return _FLUENTS[word]
    if match := _ABOUT_A_SQUARE.fullmatch(plain):
        return _about_a_square(name, match, rules)
    if re.fullmatch(r"size\d+x\d+", word):
        return _about_the_size(name, word, rules)

    if _PERCEPT.fullmatch(word):
        raise ValueError(
            f"{name} is no symbol, since percepts come in through observe and update; "
            "write B12, S12 or G12 for a breeze, a stench or a glitter on (1, 2)"
        )
    if word == "wumpusdead":
        raise ValueError(f"{name} is no symbol; write ~{WUMPUS_ALIVE}")
    if _TIMED_FLUENT.fullmatch(word):
        raise ValueError(f"{name} has a time, but symbols are about the present; write it without one")
    if _LIKE_A_SQUARE.fullmatch(plain):
        raise _no_square(name, rules)
    if _RUN_TOGETHER.fullmatch(plain):
        raise ValueError(f"{name} is no symbol; set connectives apart, as in ~P12 or P22 | P31")
    return None


def _about_a_square(name: str, match: re.Match[str], rules: Rules) -> Proposition:
    word, *numbers = filter(None, match.groups())
    x, y = map(int, numbers)
    kind = _KIND_OF_WORD[word.lower()]
    # A small letter with a number is as likely to be meant as a user's own symbol.
    if not rules.bounding_board.holds(x, y) or (len(word) == 1 and word.islower()):
        raise _no_square(name, rules)
    if kind == WALL and rules.size is not None:
        raise ValueError(f"these rules tell the size, so there is no symbol {name}")
    return Proposition(kind, (x, y))


def _about_the_size(name: str, word: str, rules: Rules) -> Proposition:
    if rules.size is not None:
        raise ValueError(f"these rules tell the size, so there is no symbol {name}")
    for board in rules.boards:
        if size_symbol(board).lower() == word:
            return Proposition(SIZE, board=board)
    example = size_symbol(next(iter(rules.boards)))
    raise ValueError(f"{name} is not a size that these rules allow, such as {example}")


def _no_square(name: str, rules: Rules) -> ValueError:
    return ValueError(
        f"{name} names no square of the {rules.bounding_board} board; "
        "write a capital P, W, G, B, S, OK or L, and then x and y with no time, as in P12 or P10_3"
    )

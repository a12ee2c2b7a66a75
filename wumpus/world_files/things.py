"""The letters and words for what a square can hold, in grids and in lists alike."""

from __future__ import annotations

import re
from collections.abc import Iterable

from wumpus.world_files.layout import Line

START_OR_STENCH = "S"  # the rest of the file shows which

_LETTERS = {"p": "pit", "w": "wumpus", "g": "gold", "a": "start", "b": "breeze", "s": START_OR_STENCH}
_EMPTY_WORDS = "null none nil empty blank safe ok"
_NAMES = {
    "pit": "pit pits hole",
    "wumpus": "wumpus wumpuses",
    "gold": "gold golds treasure",
    "start": "start agent player hunter entrance",
    "exit": "exit go",
    "breeze": "breeze breezes breezy",
    "stench": "stench stenches smell smelly",
    "glitter": "glitter glimmer",
}
_LACKING_NAMES = {
    "poison gas": "p_g w_h gas gases poison poisonous whiff",
    "a healing potion": "h_p g_l potion potions healing glow",
    "a wall inside the board": "d wall walls obstacle obstacles block blocks",
    "a bat": "bat bats",
    "a moving wumpus": "moving",
}

_WORDS = {word: thing for thing, words in _NAMES.items() for word in words.split()}
_LACKING = {word: thing for thing, words in _LACKING_NAMES.items() for word in words.split()}

LETTER_CELL = re.compile(r"[pwgasb_*-]*")
EMPTY_MARK = re.compile(rf"[-_*]|\b({_EMPTY_WORDS.replace(' ', '|')})\b")


def things_in(cell: str) -> list[str] | None:
    """What "pg", "gold stench" or "-" stands for, or None if any of it is unknown."""
    things = []
    for word in cell.split():
        if word in _WORDS:
            things.append(_WORDS[word])
        elif LETTER_CELL.fullmatch(word):
            things += [_LETTERS[letter] for letter in word if letter in _LETTERS]
        elif word != "." and not EMPTY_MARK.fullmatch(word):
            return None
    return list(dict.fromkeys(things))


def lacking_in(text: str) -> list[str]:
    """The words that name a thing of other programs' games."""
    return [word for word in dict.fromkeys(text.split() + re.split("[ _]", text)) if word in _LACKING]


def refuse_lacking(texts: Iterable[tuple[Line, str]]) -> None:
    """Name each kind of such thing, where it first occurs."""
    found: dict[str, str] = {}
    for line, text in texts:
        for word in lacking_in(text):
            advice = " (for a pit with gold, write PG)" if word == "p_g" else ""
            found.setdefault(
                _LACKING[word], f"line {line.number}: {word.upper()} means {_LACKING[word]}{advice}"
            )
    if found:
        raise ValueError(f"{'; '.join(found.values())}. This game has no such thing")

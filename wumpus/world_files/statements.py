"""Splitting a line of a list, such as "wumpus 4 2", "W42", "42W" or "pit(room(3, 2)).", into its parts."""

from __future__ import annotations

import re
from typing import NamedTuple

from wumpus.world_files.layout import Line, is_number
from wumpus.world_files.things import lacking_in, things_in

# Words that add nothing to a name, as in "pit(room(3, 2))" and "gold at 3 2".
_FILLERS = {"room", "cell", "square", "at", "pos", "position", "location", "x"}

# The names of what is no thing on a square. A line of bare numbers has the name "".
_SETTINGS = {
    **dict.fromkeys(["size", "new", "m", "n", ""], "size"),
    **dict.fromkeys(["width", "columns", "cols"], "width"),
    **dict.fromkeys(["height", "rows"], "height"),
    **dict.fromkeys(["heading", "direction", "facing"], "heading"),
    "pot": "gold count",
    "end": "end",
}


class Statement(NamedTuple):
    line: Line
    name: str
    values: list[str]
    name_is_last: bool = False
    is_packed: bool = False  # one run of digits touches the name, as in "W42"

    @property
    def setting(self) -> str | None:
        return "end" if self.name == "exit" and not self.values else _SETTINGS.get(self.name)

    @property
    def things(self) -> list[str]:
        # E is the entrance in "00E". Before its coordinates it could as well be an exit.
        is_letters = self.name_is_last and re.fullmatch("[epwgbs]+", self.name)
        return things_in(self.name.replace("e", "a") if is_letters else self.name) or []

    @property
    def says_none(self) -> bool:
        return self.values == ["none"]

    @property
    def places_things(self) -> bool:
        return bool(self.things) and not (self.setting or self.says_none)

    @property
    def is_fact(self) -> bool:
        """Written in Prolog."""
        return re.fullmatch(r"\s*\w+\(.*[0-9\])]\s*\)\s*\.\s*", self.line.text) is not None

    @property
    def is_well_formed(self) -> bool:
        """Whether it has a known name and the values for it, unlike the title "Wumpus 2"."""
        if self.is_fact or (self.says_none and self.things):
            return True
        if not self.values or not all(map(is_number, self.values)):
            return False
        has_square = len(self.values[0]) > 1 if self.is_packed else len(self.values) == 2
        return bool(self.setting or (has_square and (self.things or lacking_in(self.name))))

    def numbers(self, what: str, *counts: int) -> list[int]:
        return self.line.numbers(what, *counts, words=self.values)

    def pairs(self) -> list[tuple[int, int]]:
        """Every way to read its values as two numbers. Only packed digits, such as 111, have several."""
        if not (self.is_packed and 2 <= len(self.values[0]) <= 4):
            first, second = self.numbers(f"'{self.name[:30]} x y'", 2)
            return [(first, second)]
        (digits,) = self.values
        if len(digits) == 3:  # nobody pads one number with a zero and not the other
            cuts = [cut for cut, long in ((1, digits[1:]), (2, digits[:2])) if long[0] != "0"]
        else:
            cuts = [len(digits) // 2]
        return [(int(digits[:cut]), int(digits[cut:])) for cut in cuts or [1]]


def split_statements(line: Line) -> list[Statement]:
    """A line holds one statement, or several facts in Prolog."""
    texts = re.split(r"(?<=\)\.)\s*(?=[a-zA-Z])", line.text)
    return [_statement(Line(line.number, text)) for text in texts]


def _statement(line: Line) -> Statement:
    text = line.text.lower().strip().removesuffix(".")
    # "4x4" stays whole, so that the title "Wumpus 4x4" places nothing.
    words = re.findall(r"[0-9]+x[0-9]+|[^\W0-9]+|[^\s,;:=()\[\]a-z_]+", text)
    words = [word for word in words if word not in _FILLERS] or words or [text]
    is_packed = len(words) == 2 and re.search("[a-z][0-9]|[0-9][a-z]", text) is not None
    if not words[0][:1].isdigit():
        return Statement(line, words[0], words[1:], False, is_packed and words[1].isdecimal())
    if words[-1].isidentifier():
        return Statement(line, words[-1], words[:-1], True, is_packed and words[0].isdecimal())
    return Statement(line, "", words)

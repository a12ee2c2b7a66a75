"""Reading a sentence by recursive descent. Nothing is ever evaluated as Python."""

from __future__ import annotations

import re
from typing import NamedTuple

from belief.logic.sentences import AND, FALSE, IFF, IMPLIES, NOT, OR, TRUE, Compound, Sentence

MAX_LENGTH = 1_000_000  # characters
MAX_NESTING = 100

_SPELLINGS = {
    NOT: "~ ! \N{NOT SIGN}",
    AND: "& && \N{LOGICAL AND}",
    OR: "| || \N{LOGICAL OR}",
    IMPLIES: "==> => -> --> \N{RIGHTWARDS DOUBLE ARROW} \N{RIGHTWARDS ARROW}",
    IFF: "<=> <==> <-> \N{LEFT RIGHT DOUBLE ARROW} \N{LEFT RIGHT ARROW}",
}
_CONNECTIVES = {word: connective for connective, words in _SPELLINGS.items() for word in words.split()}
_WORDS = {"not": NOT, "and": AND, "or": OR}
_CONSTANTS = {"True": TRUE, "False": FALSE}
_SYMBOL = re.compile(r"[^\W\d_]\w*(?:(?<=\d),\d+)?")
_TOKEN = re.compile(
    "|".join([_SYMBOL.pattern, *map(re.escape, sorted(_CONNECTIVES, key=len, reverse=True)), r"\S"])
)
_CONTEXT = 40  # characters that an error shows on each side


class _Token(NamedTuple):
    text: str  # empty at the end
    place: int


def parse(text: str) -> Sentence:
    """From tightest to loosest: ~, &, |, ==>, <=>. The last two group to the right."""
    if not isinstance(text, str):
        raise TypeError(f'a sentence is text, such as "B11 <=> (P12 | P21)", not {text!r}')
    if len(text) > MAX_LENGTH:
        raise ValueError(f"a sentence may have {MAX_LENGTH:,} characters, not {len(text):,}")
    parser = _Parser(text)
    sentence = parser.sentence(0)
    if parser.next.text:
        raise parser.error(
            "this ) closes nothing" if parser.next.text == ")" else "expected &, |, ==> or <=>"
        )
    return sentence


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        tokens = [_Token(match[0], match.start()) for match in _TOKEN.finditer(text)]
        self._tokens = [_Token("", len(text.rstrip())), *reversed(tokens)]

    @property
    def next(self) -> _Token:
        return self._tokens[-1]

    def _take(self, wanted: str) -> bool:
        if found := _CONNECTIVES.get(self.next.text, self.next.text) == wanted:
            self._tokens.pop()
        return found

    def sentence(self, depth: int) -> Sentence:
        left = self._implication(depth)
        return Compound(IFF, (left, self.sentence(depth + 1))) if self._take(IFF) else left

    def _implication(self, depth: int) -> Sentence:
        left = self._list(OR, depth)
        return Compound(IMPLIES, (left, self._implication(depth + 1))) if self._take(IMPLIES) else left

    def _list(self, connective: str, depth: int) -> Sentence:
        operands: list[Sentence] = []
        while not operands or self._take(connective):
            operands.append(self._list(AND, depth) if connective == OR else self._operand(depth))
        return operands[0] if len(operands) == 1 else Compound(connective, tuple(operands))

    def _operand(self, depth: int) -> Sentence:
        if depth > MAX_NESTING:
            raise self.error(f"a sentence may nest {MAX_NESTING} levels deep")
        if self._take(NOT):
            return Compound(NOT, (self._operand(depth + 1),))
        opening = self.next
        if self._take("("):
            inner = self.sentence(depth + 1)
            if self._take(")"):
                return inner
            raise self.error(f"expected &, |, ==>, <=> or the ) for the ( in column {opening.place + 1}")
        if not _SYMBOL.fullmatch(self.next.text) or self.next.text in _WORDS:
            raise self.error("expected a symbol, ~ or (")
        name = self._tokens.pop().text
        # P12, P1_2 and the textbook's P1,2 are one symbol.
        return _CONSTANTS.get(name) or re.sub(r"^([A-Za-z]+\d)_(\d)$", r"\1\2", name.replace(",", "_"))

    def error(self, cause: str) -> ValueError:
        word, place = self.next
        if word in _WORDS:
            cause = f"write {_WORDS[word]} for {word!r}"
        start = max(place - _CONTEXT, 0)
        line = "".join(char if char.isprintable() else " " for char in self._text[start : place + _CONTEXT])
        return ValueError(
            f"syntax error in column {place + 1}: {cause}\n    {line}\n    {' ' * (place - start)}^"
        )

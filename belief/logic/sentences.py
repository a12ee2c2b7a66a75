"""The language of propositional logic: sentences as trees, and their text.

A sentence is a symbol, or a connective with its operands. `text_of` writes one out, and `parse` reads one by
recursive descent, so that nothing a user types is ever evaluated as Python.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from wumpus.support.text import printable

NOT, AND, OR, IMPLIES, IFF = "~", "&", "|", "==>", "<=>"

MAX_LENGTH = 1_000_000  # characters
MAX_NESTING = 100

_MAX_LISTED = 4  # symbols in the text of an Exactly
_ERROR_CONTEXT = 40  # characters that a syntax error shows on each side


class Compound(NamedTuple):
    """A connective and its operands. AND and OR take any number."""

    connective: str
    operands: tuple[Sentence, ...]


Symbol = str | int  # a name; or inside a knowledge base, a variable's number
Sentence = Symbol | Compound

TRUE = Compound(AND, ())
FALSE = Compound(OR, ())


class Exactly(NamedTuple):
    """The claim that exactly `n` of the symbols are true.

    As clauses that can take millions, so it is kept whole, and the solver takes it as a constraint.
    """

    n: int
    symbols: tuple[Symbol, ...]


def negation(sentence: Sentence) -> Sentence:
    """Return ~sentence, without a double negation."""
    if isinstance(sentence, Compound) and sentence.connective == NOT:
        return sentence.operands[0]
    return Compound(NOT, (sentence,))


def literal(symbol: Symbol, is_true: bool) -> Sentence:
    """Return the symbol if `is_true`, and otherwise its negation."""
    return symbol if is_true else negation(symbol)


def all_of(*operands: Sentence) -> Sentence:
    """Return the conjunction of the operands, which is TRUE if there are none."""
    return operands[0] if len(operands) == 1 else Compound(AND, operands)


def any_of(*operands: Sentence) -> Sentence:
    """Return the disjunction of the operands, which is FALSE if there are none."""
    return operands[0] if len(operands) == 1 else Compound(OR, operands)


def implies(premise: Sentence, conclusion: Sentence) -> Sentence:
    """Return premise ==> conclusion."""
    return Compound(IMPLIES, (premise, conclusion))


def iff(left: Sentence, right: Sentence) -> Sentence:
    """Return left <=> right."""
    return Compound(IFF, (left, right))


def substituted(sentence: Sentence, replace: Callable[..., Symbol]) -> Sentence:
    """Return the sentence with `replace(symbol)` in place of each symbol."""
    if not isinstance(sentence, Compound):
        return replace(sentence)
    operands = [substituted(operand, replace) for operand in sentence.operands]
    return Compound(sentence.connective, tuple(operands))


def text_of(sentence: Sentence | Exactly, name: Callable[..., str] = str) -> str:
    """Return the sentence as text, with `name(symbol)` for each symbol.

    An operand that joins several others is in brackets, so that no reader needs the precedences.
    """
    if isinstance(sentence, Exactly):
        names = [name(symbol) for symbol in sentence.symbols]
        if len(names) > _MAX_LISTED:
            names = [*names[:2], "...", names[-1]]
        return f"exactly {sentence.n} of {', '.join(names)}"
    if not isinstance(sentence, Compound):
        return name(sentence)
    if not sentence.operands:
        return "True" if sentence == TRUE else "False"

    texts = []
    for operand in sentence.operands:
        text = text_of(operand, name)
        if isinstance(operand, Compound) and len(operand.operands) > 1:
            text = f"({text})"
        texts.append(text)
    if sentence.connective == NOT:
        return NOT + texts[0]
    return f" {sentence.connective} ".join(texts)


# Parsing.

_SPELLINGS = {
    NOT: "~ ! \N{NOT SIGN}",
    AND: "& && \N{LOGICAL AND}",
    OR: "| || \N{LOGICAL OR}",
    IMPLIES: "==> => -> --> \N{RIGHTWARDS DOUBLE ARROW} \N{RIGHTWARDS ARROW}",
    IFF: "<=> <==> <-> \N{LEFT RIGHT DOUBLE ARROW} \N{LEFT RIGHT ARROW}",
}
_CONNECTIVES = {word: connective for connective, words in _SPELLINGS.items() for word in words.split()}
_PYTHON_WORDS = {"not": NOT, "and": AND, "or": OR}  # refused, with the connective to write
_CONSTANTS = {"True": TRUE, "False": FALSE}

_SYMBOL = re.compile(r"[^\W\d_]\w*(?:(?<=\d),\d+)?")  # a name, or the textbook's P1,2
_LONGEST_FIRST = sorted(_CONNECTIVES, key=len, reverse=True)
_TOKEN = re.compile("|".join([_SYMBOL.pattern, *map(re.escape, _LONGEST_FIRST), r"\S"]))


def parse(text: str) -> Sentence:
    """Return the sentence in a text. From tightest to loosest, the connectives are ~, &, |, ==> and <=>.

    Raises:
        TypeError: It is not text.
        ValueError: It is too long, or has a syntax error, whose place the message shows.
    """
    if not isinstance(text, str):
        raise TypeError(f'a sentence is text, such as "B11 <=> (P12 | P21)", not {text!r}')
    if len(text) > MAX_LENGTH:
        raise ValueError(f"a sentence may have {MAX_LENGTH:,} characters, not {len(text):,}")
    return _Parser(text).whole_sentence()


class _Token(NamedTuple):
    text: str  # empty at the end
    position: int


class _Parser:
    """A method for each connective, from the loosest down. ==> and <=> group to the right."""

    def __init__(self, text: str) -> None:
        self._text = text
        tokens = [_Token(match[0], match.start()) for match in _TOKEN.finditer(text)]
        tokens.append(_Token("", len(text.rstrip())))
        self._tokens = iter(tokens)
        self._next = next(self._tokens)

    def whole_sentence(self) -> Sentence:
        sentence = self._biconditional(depth=0)
        if self._next.text == ")":
            raise self._error("this ) closes nothing")
        if self._next.text:
            raise self._error("expected &, |, ==> or <=>")
        return sentence

    def _biconditional(self, depth: int) -> Sentence:
        left = self._implication(depth)
        if self._take(IFF):
            return iff(left, self._biconditional(depth + 1))
        return left

    def _implication(self, depth: int) -> Sentence:
        left = self._disjunction(depth)
        if self._take(IMPLIES):
            return implies(left, self._implication(depth + 1))
        return left

    def _disjunction(self, depth: int) -> Sentence:
        operands = [self._conjunction(depth)]
        while self._take(OR):
            operands.append(self._conjunction(depth))
        return any_of(*operands)

    def _conjunction(self, depth: int) -> Sentence:
        operands = [self._operand(depth)]
        while self._take(AND):
            operands.append(self._operand(depth))
        return all_of(*operands)

    def _operand(self, depth: int) -> Sentence:
        """Read a negation, a sentence in brackets, a constant or a symbol."""
        if depth > MAX_NESTING:
            raise self._error(f"a sentence may nest {MAX_NESTING} levels deep")
        token = self._next
        if self._take(NOT):
            return Compound(NOT, (self._operand(depth + 1),))
        if self._take("("):
            inner = self._biconditional(depth + 1)
            if not self._take(")"):
                raise self._error(
                    f"expected &, |, ==>, <=> or the ) for the ( in column {token.position + 1}"
                )
            return inner
        if not _SYMBOL.fullmatch(token.text) or token.text in _PYTHON_WORDS:
            raise self._error("expected a symbol, ~ or (")
        self._next = next(self._tokens)
        if token.text in _CONSTANTS:
            return _CONSTANTS[token.text]
        # P12, P1_2 and the textbook's P1,2 are one symbol.
        return re.sub(r"^([A-Za-z]+\d)_(\d)$", r"\1\2", token.text.replace(",", "_"))

    def _take(self, wanted: str) -> bool:
        """Move past the next token if it is this bracket or connective, and return whether it was."""
        if _CONNECTIVES.get(self._next.text, self._next.text) != wanted:
            return False
        self._next = next(self._tokens)
        return True

    def _error(self, cause: str) -> ValueError:
        """Return a syntax error that shows the text around the next token, with a caret under it."""
        word, position = self._next
        if word in _PYTHON_WORDS:
            cause = f"write {_PYTHON_WORDS[word]} for {word!r}"
        start = max(position - _ERROR_CONTEXT, 0)
        excerpt = printable(self._text[start : position + _ERROR_CONTEXT], " ")
        caret = " " * (position - start) + "^"
        return ValueError(f"syntax error in column {position + 1}: {cause}\n    {excerpt}\n    {caret}")

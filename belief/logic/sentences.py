"""The language of propositional logic: sentences as trees, and their text.

A sentence is a symbol, a connective with its operands, or a count of true operands. `text_of` writes one out,
in a form that `parser.parse` reads back.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

NOT, AND, OR, IMPLIES, IFF = "~", "&", "|", "==>", "<=>"

_SUBSCRIPTED = re.compile(r"(.*?[^\W\d_])_?(\d+(?:_\d+)*)")


class Compound(NamedTuple):
    """A connective and its operands. AND and OR take any number."""

    connective: str
    operands: tuple[Sentence, ...]


class Exactly(NamedTuple):
    """The claim that exactly `n` of the operands are true.

    As clauses that can take millions, so it is kept whole, and the solver takes it as a constraint.
    """

    n: int
    operands: tuple[Sentence, ...]


Symbol = str | int  # a name; or inside a knowledge base, a variable's number
Sentence = Symbol | Compound | Exactly

TRUE = Compound(AND, ())
FALSE = Compound(OR, ())


def plain_name(name: str) -> str:
    """Return the one spelling by which a symbol is known: P12 for P_1_2, P1_2 and P_12, and x1 for x_1."""
    match = _SUBSCRIPTED.fullmatch(name) if "_" in name else None
    if match is None:
        return name
    stem, subscripts = match.groups()
    if len(subscripts) == len("1_2"):
        subscripts = subscripts.replace("_", "")
    return stem + subscripts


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


def substituted(sentence: Sentence, replace: Callable[..., Sentence]) -> Sentence:
    """Return the sentence with `replace(symbol)` in place of each symbol."""
    if isinstance(sentence, str | int):
        return replace(sentence)
    operands = tuple([substituted(operand, replace) for operand in sentence.operands])
    if isinstance(sentence, Exactly):
        return Exactly(sentence.n, operands)
    return Compound(sentence.connective, operands)


def text_of(sentence: Sentence, name: Callable[..., str] = str) -> str:
    """Return the sentence as text, with `name(symbol)` for each symbol.

    An operand that joins several others is in brackets, so that no reader needs the precedences.
    """
    if isinstance(sentence, str | int):
        return name(sentence)
    if not sentence.operands:
        return "True" if sentence == TRUE else "False"

    texts = []
    for operand in sentence.operands:
        text = text_of(operand, name)
        if isinstance(operand, Exactly) or (isinstance(operand, Compound) and len(operand.operands) > 1):
            text = f"({text})"
        texts.append(text)
    if isinstance(sentence, Exactly):
        return f"exactly {sentence.n} of {', '.join(texts)}"
    if sentence.connective == NOT:
        return NOT + texts[0]
    return f" {sentence.connective} ".join(texts)

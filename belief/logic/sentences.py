"""Sentences as trees, and as text."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

NOT, AND, OR, IMPLIES, IFF = "~", "&", "|", "==>", "<=>"

_MAX_LISTED = 4  # symbols of a count


class Compound(NamedTuple):
    connective: str
    operands: tuple[Sentence, ...]


Symbol = str | int  # a name; or inside a knowledge base, a variable's number
Sentence = Symbol | Compound

TRUE, FALSE = Compound(AND, ()), Compound(OR, ())


class Exactly(NamedTuple):
    """That exactly `n` of these are true. As clauses that can take millions, so the solver has it whole."""

    n: int
    symbols: tuple[Symbol, ...]


def negation(sentence: Sentence) -> Sentence:
    if isinstance(sentence, Compound) and sentence.connective == NOT:
        return sentence.operands[0]
    return Compound(NOT, (sentence,))


def literal(symbol: Symbol, is_true: bool) -> Sentence:
    return symbol if is_true else negation(symbol)


def all_of(*operands: Sentence) -> Sentence:
    return operands[0] if len(operands) == 1 else Compound(AND, operands)


def any_of(*operands: Sentence) -> Sentence:
    return operands[0] if len(operands) == 1 else Compound(OR, operands)


def implies(premise: Sentence, conclusion: Sentence) -> Sentence:
    return Compound(IMPLIES, (premise, conclusion))


def iff(left: Sentence, right: Sentence) -> Sentence:
    return Compound(IFF, (left, right))


def substituted(sentence: Sentence, replace: Callable[..., Symbol]) -> Sentence:
    """With each symbol replaced."""
    if isinstance(sentence, Compound):
        return Compound(
            sentence.connective, tuple([substituted(each, replace) for each in sentence.operands])
        )
    return replace(sentence)


def text_of(sentence: Sentence | Exactly, name: Callable[..., str] = str) -> str:
    """An operand with a connective of its own is in brackets, so that no reader needs the precedences."""
    if isinstance(sentence, Exactly):
        names = list(map(name, sentence.symbols))
        listed = names if len(names) <= _MAX_LISTED else [*names[:2], "...", names[-1]]
        return f"exactly {sentence.n} of {', '.join(listed)}"
    if not isinstance(sentence, Compound):
        return name(sentence)
    if not sentence.operands:
        return str(sentence == TRUE)
    texts = [
        f"({text_of(each, name)})"
        if isinstance(each, Compound) and len(each.operands) > 1
        else text_of(each, name)
        for each in sentence.operands
    ]
    return NOT + texts[0] if sentence.connective == NOT else f" {sentence.connective} ".join(texts)

"""Conjunctive normal form. A literal is a variable's number, negated if it is negative."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from belief.logic.sentences import AND, IFF, IMPLIES, NOT, Compound, Exactly, Sentence

_MAX_DISTRIBUTED = 64  # clauses from one disjunction
_MAX_COMBINATIONS = 5000  # clauses from one count

Clause = tuple[int, ...]
NewVariable = Callable[[], int]


class AtMost(NamedTuple):
    n: int
    literals: Clause


def clauses_of(sentence: Sentence, new_variable: NewVariable) -> list[Clause]:
    """By distributing | over &. Where that would explode, a new variable names a part (Tseitin, 1968)."""
    definitions: list[Clause] = []
    known: dict[tuple[int, bool], list[Clause]] = {}  # <=> needs each side twice

    def convert(part: Any, holds: bool) -> list[Clause]:
        if not isinstance(part, Compound):
            return [(part if holds else -part,)]
        if (id(part), holds) not in known:
            known[id(part), holds] = convert_compound(*part, holds)
        return known[id(part), holds]

    def convert_compound(connective: str, operands: Sequence[Sentence], holds: bool) -> list[Clause]:
        if connective == NOT:
            return convert(operands[0], not holds)
        if connective == IFF:
            left, right = operands
            forwards = distribute([convert(left, False), convert(right, holds)])
            return forwards + distribute([convert(right, not holds), convert(left, True)])
        parts = [
            convert(each, holds != (connective == IMPLIES and i == 0)) for i, each in enumerate(operands)
        ]
        return (
            [clause for part in parts for clause in part]
            if (connective == AND) == holds
            else distribute(parts)
        )

    def distribute(parts: Sequence[list[Clause]]) -> list[Clause]:
        shared = tuple(each for part in parts if len(part) == 1 for each in part[0])
        clauses = [shared]
        for part in (part for part in parts if len(part) != 1):
            if len(clauses) * len(part) > _MAX_DISTRIBUTED:
                name = new_variable()
                definitions.extend((-name, *clause) for clause in part)
                part = [(name,)]
            clauses = [clause + other for clause in clauses for other in part]
        return [tuple(literals) for literals in map(dict.fromkeys, clauses) if not _is_valid(literals)]

    return list(dict.fromkeys(convert(sentence, True) + definitions))


def _is_valid(literals: dict[int, None]) -> bool:
    return any(-each in literals for each in literals)


def limits_of(count: Exactly) -> tuple[AtMost, AtMost]:
    """At most n are true, and at most the rest are false."""
    variables = tuple(map(int, count.symbols))
    return AtMost(count.n, variables), AtMost(len(variables) - count.n, tuple(-each for each in variables))


def limit_clauses(limit: AtMost, top: int) -> list[Clause]:
    """A clause for every n + 1 of them; or if those are too many, a counter with variables above `top`."""
    if math.comb(len(limit.literals), limit.n + 1) <= _MAX_COMBINATIONS:
        return list(combinations([-each for each in limit.literals], limit.n + 1))
    from pysat.card import CardEnc, EncType

    return list(
        map(tuple, CardEnc.atmost(list(limit.literals), limit.n, top, encoding=EncType.kmtotalizer).clauses)
    )


def clause_text(clause: Iterable[int], name: Callable[[int], str]) -> str:
    return " | ".join(NOT * (each < 0) + name(abs(each)) for each in clause) or "False"


def new_solver(clauses: Iterable[Clause], limits: Iterable[AtMost] = ()) -> Any:
    """Glucose 4 with cardinality constraints, from PySAT."""
    from pysat.solvers import Gluecard4  # slow to import

    solver = Gluecard4()
    add_to(solver, clauses, limits)
    return solver


def add_to(solver: Any, clauses: Iterable[Clause], limits: Iterable[AtMost] = ()) -> None:
    for clause in clauses:
        solver.add_clause(clause)
    for limit in limits:
        solver.add_atmost(limit.literals, limit.n)

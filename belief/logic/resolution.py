"""A resolution refutation of unsatisfiable clauses (Russell and Norvig, section 7.5.2)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from belief.logic.cnf import Clause
from belief.logic.unsat_core import NoShortProof

MAX_CLAUSES = 2000
_MAX_CLAUSE_VISITS = 3_000_000
_MAX_BRANCH_DEPTH = 300


@dataclass(eq=False)
class Derivation:
    clause: Clause
    parents: tuple[Derivation, ...] = ()  # none for a clause that was given
    variable: int = 0  # on which they were resolved


def refute(clauses: Sequence[Clause]) -> Derivation:
    """The empty clause. Unit resolution goes first, since it reads best, and DPLL does the rest."""
    if len(clauses) > MAX_CLAUSES:
        raise NoShortProof
    waiting = [Derivation(clause) for clause in clauses]
    while len((unit := min(waiting, key=lambda each: len(each.clause))).clause) == 1:
        (literal,) = unit.clause
        waiting = [
            _resolve(unit, each, literal) if -literal in each.clause else each
            for each in waiting
            if literal not in each.clause
        ]
    return _split_on_cases(waiting, frozenset(), iter(range(_MAX_CLAUSE_VISITS // len(waiting))))


def _resolve(first: Derivation, second: Derivation, literal: int) -> Derivation:
    rest = dict.fromkeys(each for each in first.clause + second.clause if abs(each) != abs(literal))
    return Derivation(tuple(rest), (first, second), abs(literal))


def _split_on_cases(clauses: Sequence[Derivation], true: frozenset[int], budget: Iterator[int]) -> Derivation:
    """A clause that these literals falsify. The tree of DPLL's search is a resolution proof upside down."""
    if next(budget, None) is None or len(true) > _MAX_BRANCH_DEPTH:
        raise NoShortProof
    unsatisfied = [each for each in clauses if true.isdisjoint(each.clause)]
    shortest = min(unsatisfied, key=lambda each: sum(-literal not in true for literal in each.clause))
    literal = next((each for each in shortest.clause if -each not in true), 0)
    if not literal:
        return shortest
    if literal not in (first := _split_on_cases(unsatisfied, true | {-literal}, budget)).clause:
        return first
    if -literal not in (second := _split_on_cases(unsatisfied, true | {literal}, budget)).clause:
        return second
    return _resolve(first, second, literal)

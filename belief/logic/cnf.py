"""Conjunctive normal form (Russell and Norvig, section 7.5.2), and the SAT solver that takes it.

As in the DIMACS format, a variable is a number from 1, a literal is that number or its negative, and a clause
is a tuple of literals. A count such as "exactly one wumpus" becomes two cardinality constraints, `AtMost`.
The solver comes from python-sat, which only this module imports, and only when it is needed.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from itertools import combinations
from typing import Any, NamedTuple

from belief.logic.sentences import AND, IFF, IMPLIES, NOT, Compound, Exactly, Sentence

_MAX_DISTRIBUTED = 64  # clauses from one disjunction
_MAX_SPELLED_OUT = 10_000  # literals in the clauses of one cardinality constraint

Clause = tuple[int, ...]
Solver = Any  # python-sat's Gluecard4


class AtMost(NamedTuple):
    """A cardinality constraint: at most `n` of the literals are true."""

    n: int
    literals: Clause

    def clauses(self) -> list[Clause]:
        """Return the clauses which say of every n + 1 of the literals that one is false."""
        return list(combinations([-literal for literal in self.literals], self.n + 1))


class Cnf(NamedTuple):
    """Clauses and cardinality constraints, all of which hold."""

    clauses: Sequence[Clause] = ()
    constraints: Sequence[AtMost] = ()


def conjunction_of(parts: Iterable[Cnf]) -> Cnf:
    """Return the clauses and the constraints of all the parts together."""
    clauses: list[Clause] = []
    constraints: list[AtMost] = []
    for part in parts:
        clauses += part.clauses
        constraints += part.constraints
    return Cnf(clauses, constraints)


def cnf_of(sentence: Sentence, new_variable: Callable[[], int]) -> Cnf:
    """Return the clauses and constraints of a sentence whose symbols are variables' numbers.

    Negations move inward, and | is distributed over &. Where that would give too many clauses, a
    `new_variable` stands for a part of the sentence (Tseitin, 1968).
    """
    converter = _Converter(new_variable)
    clauses: list[Clause] = []
    if isinstance(sentence, Exactly) and sentence.n <= len(sentence.operands):
        converter.constraints += converter.bounds(sentence)
    else:
        clauses = converter.clauses(sentence, is_true=True)
    return Cnf(list(dict.fromkeys(clauses + converter.definitions)), converter.constraints)


class _Converter:
    """The conversion of one sentence."""

    def __init__(self, new_variable: Callable[[], int]) -> None:
        self.definitions: list[Clause] = []  # of the new variables
        self.constraints: list[AtMost] = []
        self._new_variable = new_variable
        self._converted: dict[tuple[int, bool], list[Clause]] = {}  # since <=> needs each side twice

    def clauses(self, sentence: Sentence, is_true: bool) -> list[Clause]:
        """Return the clauses of the sentence if `is_true`, and otherwise those of its negation."""
        if isinstance(sentence, str | int):
            variable = int(sentence)
            return [(variable if is_true else -variable,)]
        key = id(sentence), is_true
        if key not in self._converted:
            if isinstance(sentence, Exactly):
                self._converted[key] = self._count_clauses(sentence, is_true)
            else:
                self._converted[key] = self._compound_clauses(sentence, is_true)
        return self._converted[key]

    def _compound_clauses(self, sentence: Compound, is_true: bool) -> list[Clause]:
        connective, operands = sentence
        if connective == NOT:
            return self.clauses(operands[0], not is_true)
        if connective == IFF:  # A <=> B is (~A | B) & (~B | A), and its negation is A <=> ~B
            left, right = operands
            forwards = self._distribute([self.clauses(left, False), self.clauses(right, is_true)])
            backwards = self._distribute([self.clauses(right, not is_true), self.clauses(left, True)])
            return forwards + backwards
        if connective == IMPLIES:  # A ==> B is ~A | B
            premise, conclusion = operands
            parts = [self.clauses(premise, not is_true), self.clauses(conclusion, is_true)]
        else:
            parts = [self.clauses(operand, is_true) for operand in operands]

        # By De Morgan's laws, a negation swaps & and |.
        is_conjunction = (connective == AND) == is_true
        if is_conjunction:
            return [clause for part in parts for clause in part]
        return self._distribute(parts)

    def _distribute(self, parts: Sequence[list[Clause]]) -> list[Clause]:
        """Return the clauses of a disjunction, each of whose parts is given as clauses."""
        in_every_clause = [literal for part in parts if len(part) == 1 for literal in part[0]]
        products: list[Clause] = [()]
        for part in parts:
            if len(part) == 1:
                continue
            if len(products) * len(part) > _MAX_DISTRIBUTED:
                variable = self._new_variable()
                self.definitions += [(-variable, *clause) for clause in part]
                in_every_clause.append(variable)
            else:
                products = [product + clause for product in products for clause in part]

        simplified = []
        for product in products:
            literals = dict.fromkeys((*in_every_clause, *product))
            is_tautology = any(-literal in literals for literal in literals)
            if not is_tautology:
                simplified.append(tuple(literals))
        return simplified

    def bounds(self, count: Exactly) -> tuple[AtMost, AtMost]:
        """Return "exactly n" as two constraints: at most n are true, and at most the rest are false."""
        variables: dict[int, None] = {}
        for operand in count.operands:
            if isinstance(operand, int) and operand not in variables:
                variable = operand
            else:  # a constraint counts distinct variables
                variable = self._new_variable()
                if_true = [(-variable, *clause) for clause in self.clauses(operand, True)]
                if_false = [(variable, *clause) for clause in self.clauses(operand, False)]
                self.definitions += if_true + if_false
            variables[variable] = None
        negated = tuple(-variable for variable in variables)
        return AtMost(count.n, tuple(variables)), AtMost(len(variables) - count.n, negated)

    def _count_clauses(self, count: Exactly, is_true: bool) -> list[Clause]:
        bounds = self.bounds(count)
        if is_true:
            return [clause for bound in bounds for clause in self._bound_clauses(bound)]
        return self._distribute([self._bound_clauses(AtMost(n - 1, literals)) for n, literals in bounds])

    def _bound_clauses(self, constraint: AtMost) -> list[Clause]:
        """Return clauses that say what a constraint says, so that it can be a part of a larger sentence.

        One with too many clauses is kept, but loosened until it always holds. A new variable switches it on,
        by making true as many new literals as there is room for.
        """
        n, literals = constraint
        if n < 0:
            return [()]
        if math.comb(len(literals), n + 1) <= _MAX_DISTRIBUTED:
            return constraint.clauses()
        switch = self._new_variable()
        fillers = [self._new_variable() for _ in range(len(literals) - n)]
        self.definitions += [(-switch, filler) for filler in fillers]
        self.constraints.append(AtMost(len(literals), (*literals, *fillers)))
        return [(switch,)]


def only_clauses(cnf: Cnf, n_variables: int) -> tuple[list[Clause], int]:
    """Return the clauses with the constraints spelled out as clauses too, and the number of variables then.

    A constraint whose own clauses are too many becomes a counter, which is built from new variables.
    """
    clauses = list(cnf.clauses)
    for constraint in cnf.constraints:
        n, literals = constraint
        if n + 1 >= len(literals) or math.comb(len(literals), n + 1) * (n + 1) <= _MAX_SPELLED_OUT:
            clauses += constraint.clauses()
        else:
            card = import_pysat("pysat.card")
            counter = card.CardEnc.atmost(list(literals), n, n_variables, encoding=card.EncType.kmtotalizer)
            clauses += map(tuple, counter.clauses)
            n_variables = max(n_variables, counter.nv)
    return clauses, n_variables


def clause_text(clause: Clause, name: Callable[[int], str]) -> str:
    """Return a clause as text, such as "~B11 | P12". The empty clause is "False"."""
    if not clause:
        return "False"
    return " | ".join(name(literal) if literal > 0 else NOT + name(-literal) for literal in clause)


# The solver.


def import_pysat(module: str = "pysat") -> Any:
    """Return a module of python-sat, or raise an ImportError that says how to get it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            "the knowledge base and kba need python-sat: run pip install python-sat. It has no wheel for "
            "Windows on Arm, so there install wumpus-pomdp in an x64 Python, or under WSL"
        ) from error


def new_solver(cnf: Cnf) -> Solver:
    """Return a Glucose 4 solver that holds these clauses and cardinality constraints."""
    solver = import_pysat("pysat.solvers").Gluecard4()
    add_to_solver(solver, cnf)
    return solver


def add_to_solver(solver: Solver, cnf: Cnf) -> None:
    """Give a solver more clauses and cardinality constraints."""
    for clause in cnf.clauses:
        solver.add_clause(clause)
    for constraint in cnf.constraints:
        solver.add_atmost(constraint.literals, constraint.n)

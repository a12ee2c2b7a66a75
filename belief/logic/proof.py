"""Short resolution proofs (Russell and Norvig, section 7.5.2).

A SAT solver says that clauses contradict each other, but not why. A proof that a person can read takes three
steps. `minimal_core` picks the few clauses that the contradiction needs, `refute` resolves those until it
derives the empty clause, and `write_proof` sets the derivation out as numbered steps.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from belief.logic.cnf import AtMost, Clause, clause_text, new_solver

# Beyond any of these limits, a proof would be too long to read.
_MAX_COUNTING_CLAUSES = 5000
_MAX_CORE_CLAUSES = 2000
_MAX_CLAUSE_VISITS = 3_000_000
_MAX_BRANCH_DEPTH = 300

_MAX_COLUMN = 44  # a longer sentence pushes its own reason to the right, and no other


class Step(NamedTuple):
    """One line of a proof.

    Attributes:
        number: Its place in the proof, from 1.
        sentence: What it states.
        reason: Why that holds, such as "told" or "resolve 2 and 4 on B11".
        sources: The numbers of the steps that it follows from: none for a premise, one for a clause of a
            premise, and two for a resolvent.
    """

    number: int
    sentence: str
    reason: str
    sources: tuple[int, ...] = ()

    def __str__(self) -> str:
        return f"{self.number}. {self.sentence}  ({self.reason})"


class Proof(tuple[Step, ...]):
    """A proof by contradiction, as `KnowledgeBase.prove` returns it: a tuple of steps that prints as a table.

    Each step has a `number`, a `sentence`, a `reason`, and as `sources` the numbers of the steps that it
    follows from. The premises come first, and the last sentence is "False".
    """

    def __repr__(self) -> str:
        width = min(max(len(step.sentence) for step in self), _MAX_COLUMN)
        digits = len(str(len(self)))
        return "\n".join(f"{step.number:>{digits}}. {step.sentence:{width}}  {step.reason}" for step in self)


class Premise(NamedTuple):
    """The sentence from which a clause comes, and the reason why it is known."""

    sentence: str
    reason: str


class NoShortProof(ValueError):
    """The sentence is entailed, but its proof is too long to find or to read."""

    def __init__(self) -> None:
        super().__init__("it is entailed, but no resolution proof was found that is short enough to read")


# Step 1: the clauses that the contradiction needs.


def minimal_core(
    query: Sequence[Clause], clauses: Sequence[Clause], constraints: Sequence[AtMost]
) -> dict[Clause, AtMost | None]:
    """Return unsatisfiable clauses of which none can be dropped, preferring those near the negated `query`.

    Each clause is mapped to the cardinality constraint that it comes from, or to None.
    """
    counting = _counting_clauses([*query, *clauses], constraints)
    candidates = list(dict.fromkeys([*query, *clauses, *counting]))
    distances = _distances(query, candidates)

    # Each clause gets a new variable, its selector, and holds only while the solver assumes that.
    last_variable = max((abs(literal) for clause in candidates for literal in clause), default=0)
    clause_of = dict(enumerate(candidates, last_variable + 1))
    distance_of = {selector: distances.get(clause, math.inf) for selector, clause in clause_of.items()}
    solver = new_solver((-selector, *clause) for selector, clause in clause_of.items())

    # Widen a circle around the query until the clauses in it contradict each other.
    nearest_first = sorted(clause_of, key=distance_of.__getitem__)
    for radius in sorted(set(distance_of.values())):
        undecided = [selector for selector in nearest_first if distance_of[selector] <= radius]
        if not solver.solve(undecided):
            break

    def in_solvers_core(selectors: list[int]) -> list[int]:
        core = set(solver.get_core())
        return [selector for selector in selectors if selector in core]

    # Try to do without each clause, the farthest first.
    needed: list[int] = []
    undecided = in_solvers_core(undecided)
    while undecided:
        farthest = undecided.pop()
        if solver.solve(needed + undecided):
            needed.append(farthest)
        else:
            undecided = in_solvers_core(undecided)
    return {clause_of[selector]: counting.get(clause_of[selector]) for selector in sorted(needed)}


def _counting_clauses(clauses: Sequence[Clause], constraints: Sequence[AtMost]) -> dict[Clause, AtMost]:
    """Return enough of the constraints' clauses for the contradiction, each with its constraint.

    A constraint can stand for millions of clauses, so one is added only when a model violates it.
    """
    needed = constraints
    for constraint in constraints:
        others = [other for other in needed if other is not constraint]
        if not new_solver(clauses, others).solve():
            needed = others

    solver = new_solver(clauses)
    found: dict[Clause, AtMost] = {}
    while solver.solve():
        if len(found) >= _MAX_COUNTING_CLAUSES:
            raise NoShortProof
        true_variables = {literal for literal in solver.get_model() if literal > 0}
        for constraint in needed:
            n, literals = constraint
            true_literals = [
                literal for literal in literals if (abs(literal) in true_variables) == (literal > 0)
            ]
            if len(true_literals) > n:
                clause = tuple(-literal for literal in true_literals[: n + 1])
                found[clause] = constraint
                solver.add_clause(clause)
    return found


def _distances(query: Sequence[Clause], clauses: Sequence[Clause]) -> dict[Clause, float]:
    """Return the fewest resolutions that lead from the query to each clause, by breadth-first search."""
    clauses_with = defaultdict(list)
    for clause in clauses:
        for literal in clause:
            clauses_with[literal].append(clause)
    distances = dict.fromkeys(query, 0.0)
    queue = list(query)
    for clause in queue:
        for literal in clause:
            for other in clauses_with.pop(-literal, ()):
                if other not in distances:
                    distances[other] = distances[clause] + 1
                    queue.append(other)
    return distances


# Step 2: resolution.


@dataclass(eq=False)
class Derivation:
    """A clause, and the two that were resolved to give it."""

    clause: Clause
    parents: tuple[Derivation, ...] = ()  # none for a clause that was given
    variable: int = 0  # on which the parents were resolved


def refute(clauses: Sequence[Clause]) -> Derivation:
    """Derive the empty clause. Unit resolution goes first, since it reads best, and DPLL does the rest."""
    if len(clauses) > _MAX_CORE_CLAUSES:
        raise NoShortProof
    remaining = [Derivation(clause) for clause in clauses]
    while True:
        shortest = min(remaining, key=lambda derivation: len(derivation.clause))
        if len(shortest.clause) != 1:
            return _refute_by_cases(remaining)
        remaining = _propagate(shortest, remaining)


def _propagate(unit: Derivation, derivations: Sequence[Derivation]) -> list[Derivation]:
    """Resolve a unit clause with each clause that has its complement, and drop those that it satisfies."""
    (literal,) = unit.clause
    remaining = []
    for derivation in derivations:
        if literal in derivation.clause:
            continue
        if -literal in derivation.clause:
            derivation = _resolve(unit, derivation, literal)
        remaining.append(derivation)
    return remaining


def _resolve(first: Derivation, second: Derivation, literal: int) -> Derivation:
    """Return the resolvent of two clauses, of which one has the literal and the other its complement."""
    variable = abs(literal)
    literals = dict.fromkeys(other for other in first.clause + second.clause if abs(other) != variable)
    return Derivation(tuple(literals), (first, second), variable)


def _refute_by_cases(derivations: Sequence[Derivation]) -> Derivation:
    """Derive the empty clause by DPLL, whose search tree is a resolution proof upside down."""
    nodes_left = _MAX_CLAUSE_VISITS // len(derivations)

    def falsified(derivations: Sequence[Derivation], assumed: frozenset[int]) -> Derivation:
        """Derive a clause that is false under the assumed literals."""
        nonlocal nodes_left
        if nodes_left == 0 or len(assumed) > _MAX_BRANCH_DEPTH:
            raise NoShortProof
        nodes_left -= 1
        unsatisfied = [derivation for derivation in derivations if assumed.isdisjoint(derivation.clause)]

        def open_literals(derivation: Derivation) -> list[int]:
            return [literal for literal in derivation.clause if -literal not in assumed]

        shortest = min(unsatisfied, key=lambda derivation: len(open_literals(derivation)))
        if not open_literals(shortest):
            return shortest
        literal = open_literals(shortest)[0]
        # A case whose clause does not rest on the literal settles both cases.
        if_false = falsified(unsatisfied, assumed | {-literal})
        if literal not in if_false.clause:
            return if_false
        if_true = falsified(unsatisfied, assumed | {literal})
        if -literal not in if_true.clause:
            return if_true
        return _resolve(if_false, if_true, literal)

    return falsified(derivations, frozenset())


# Step 3: the numbered steps.


def write_proof(empty: Derivation, premises: Mapping[Clause, Premise], name: Callable[[int], str]) -> Proof:
    """Return the derivation of the `empty` clause as steps, with `name(variable)` for each variable.

    The premises come first, in their order. A clause that is derived twice is written once.
    """
    steps: list[Step] = []

    def add_step(sentence: str, reason: str, *sources: int) -> int:
        steps.append(Step(len(steps) + 1, sentence, reason, sources))
        return len(steps)

    step_of_premise = {premise: add_step(*premise) for premise in dict.fromkeys(premises.values())}
    step_of_clause: dict[frozenset[int], int] = {}
    stack = [empty]  # a derivation can be deeper than Python's recursion limit
    while stack:
        derived = stack.pop()
        literals = frozenset(derived.clause)
        if literals in step_of_clause:
            continue
        unwritten = [parent for parent in derived.parents if frozenset(parent.clause) not in step_of_clause]
        if unwritten:
            stack += [derived, *reversed(unwritten)]
            continue

        text = clause_text(derived.clause, name)
        if derived.parents:
            first, second = sorted(step_of_clause[frozenset(parent.clause)] for parent in derived.parents)
            reason = f"resolve {first} and {second} on {name(derived.variable)}"
            if not derived.clause:
                reason += ": a contradiction"
            number = add_step(text, reason, first, second)
        else:
            premise = premises[derived.clause]
            number = step_of_premise[premise]
            if text != premise.sentence:
                number = add_step(text, f"a clause of {number}", number)
        step_of_clause[literals] = number
    return Proof(steps)

"""Short resolution proofs (Russell and Norvig, section 7.5.2).

A SAT solver says that clauses contradict each other, but not why. A proof that a person can read takes three
steps. `core.minimal_core` picks the few clauses that the contradiction needs, `refute` resolves those until
it derives the empty clause, and `write_proof` sets the derivation out as numbered steps.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from belief.logic.cnf import Clause, clause_text
from belief.logic.core import Effort, NoShortProof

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


# Resolution.


@dataclass(eq=False)
class Derivation:
    """A clause, and the two that were resolved to give it."""

    clause: Clause
    parents: tuple[Derivation, ...] = ()  # none for a clause that was given
    variable: int = 0  # on which the parents were resolved


def refute(clauses: Sequence[Clause], effort: Effort) -> Derivation:
    """Derive the empty clause. Unit resolution goes first, since it reads best, and DPLL does the rest."""
    remaining = {place: Derivation(clause) for place, clause in enumerate(clauses)}
    places_with = defaultdict(list)
    for place, clause in enumerate(clauses):
        for literal in clause:
            places_with[literal].append(place)

    # A heap, so that the earliest unit clause goes first.
    units = [place for place, clause in enumerate(clauses) if len(clause) == 1]
    while units:
        unit = remaining.get(heapq.heappop(units))
        if unit is None:
            continue
        (literal,) = unit.clause
        for place in places_with[literal]:
            remaining.pop(place, None)  # it is satisfied
        for place in places_with[-literal]:
            if place not in remaining:
                continue
            resolvent = remaining[place] = _resolve(unit, remaining[place], literal)
            effort.spend(len(resolvent.clause))
            if not resolvent.clause:
                return resolvent
            if len(resolvent.clause) == 1:
                heapq.heappush(units, place)
    return _refute_by_cases(list(remaining.values()), effort)


def _resolve(first: Derivation, second: Derivation, literal: int) -> Derivation:
    """Return the resolvent of two clauses, of which one has the literal and the other its complement."""
    variable = abs(literal)
    literals = dict.fromkeys(other for other in first.clause + second.clause if abs(other) != variable)
    return Derivation(tuple(literals), (first, second), variable)


def _refute_by_cases(derivations: Sequence[Derivation], effort: Effort) -> Derivation:
    """Derive the empty clause by DPLL, whose search tree is a resolution proof upside down."""

    def falsified(derivations: Sequence[Derivation], assumed: frozenset[int]) -> Derivation:
        """Derive a clause that is false under the assumed literals."""
        if len(assumed) > _MAX_BRANCH_DEPTH:
            raise NoShortProof
        effort.spend(sum(len(derivation.clause) for derivation in derivations))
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


# The numbered steps.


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

"""A proof as numbered steps."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from belief.logic.cnf import Clause, clause_text
from belief.logic.resolution import Derivation

_MAX_COLUMN = 44  # a longer sentence pushes its own reason to the right, and no other


class Premise(NamedTuple):
    sentence: str
    reason: str


class Step(NamedTuple):
    number: int
    sentence: str
    reason: str
    sources: tuple[int, ...] = ()  # none for a premise, one for a clause of it, and two for a resolvent

    def __str__(self) -> str:
        return f"{self.number}. {self.sentence}  ({self.reason})"


class Proof(tuple[Step, ...]):
    """A proof by contradiction: a tuple of steps that prints as a table.

    Each step has a `number`, a `sentence`, a `reason`, and as `sources` the steps that it follows from.
    """

    def __repr__(self) -> str:
        width = min(max(len(step.sentence) for step in self), _MAX_COLUMN)
        digits = len(str(len(self)))
        return "\n".join(f"{step.number:>{digits}}. {step.sentence:{width}}  {step.reason}" for step in self)


def write_proof(empty: Derivation, premises: Mapping[Clause, Premise], name: Callable[[int], str]) -> Proof:
    """The premises come first, in their order. A clause that is derived twice is written once."""
    steps: list[Step] = []

    def add(sentence: str, reason: str, *sources: int) -> int:
        steps.append(Step(len(steps) + 1, sentence, reason, sources))
        return len(steps)

    stated = {premise: add(*premise) for premise in dict.fromkeys(premises.values())}
    numbers: dict[frozenset[int], int] = {}
    stack = [empty]
    while stack:
        derived = stack.pop()
        key, text = frozenset(derived.clause), clause_text(derived.clause, name)
        if key in numbers:
            continue
        if unwritten := [each for each in derived.parents if frozenset(each.clause) not in numbers]:
            stack += [derived, *reversed(unwritten)]
        elif derived.parents:
            first, second = sorted(numbers[frozenset(each.clause)] for each in derived.parents)
            ending = "" if derived.clause else ": a contradiction"
            numbers[key] = add(
                text, f"resolve {first} and {second} on {name(derived.variable)}{ending}", first, second
            )
        else:
            premise = premises[derived.clause]
            number = stated[premise]
            numbers[key] = number if text == premise.sentence else add(text, f"a clause of {number}", number)
    return Proof(steps)

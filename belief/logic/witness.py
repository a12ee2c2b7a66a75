"""A model of all that is known, which shows without a search that a new sentence is consistent with it.

A SAT solver gives every variable a value at each call, so a call for each sentence that is told takes
quadratic time in all. But a new sentence usually holds in the last model, or does after a few variables are
flipped, as in local search (Russell and Norvig, section 7.6.2). The solver is needed only where that fails.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from belief.logic.cnf import Clause, Cnf

_MAX_LOOKED_AT = 32  # of a literal's occurrences, to judge the harm in making it false


class Witness:
    """A value for each variable, and which requirements those violate.

    A requirement is that at least so many of some literals are true: one, if it is a clause.
    """

    def __init__(self, model: Iterable[int] = ()) -> None:
        self._true_variables = {literal for literal in model if literal > 0}
        self._literals: list[Clause] = []  # [requirement]
        self._surplus: list[int] = []  # [requirement]: how many more literals are true than must be
        self._requirements_with: defaultdict[int, list[int]] = defaultdict(list)  # [literal]
        self._suspects: list[int] = []  # every violated requirement is among these

    def require(self, cnf: Cnf) -> None:
        """Add clauses and constraints, which the present values may violate."""
        for clause in cnf.clauses:
            self._require(1, clause)
        for n, literals in cnf.constraints:
            self._require(len(literals) - n, tuple(-literal for literal in literals))

    def _require(self, n_true: int, literals: Clause) -> None:
        requirement = len(self._literals)
        self._literals.append(literals)
        self._surplus.append(sum(map(self.is_true, literals)) - n_true)
        self._suspects.append(requirement)
        for literal in literals:
            self._requirements_with[literal].append(requirement)

    def is_true(self, literal: int) -> bool:
        """Whether a literal is true under the present values."""
        return (abs(literal) in self._true_variables) == (literal > 0)

    def flip(self, variable: int) -> list[int]:
        """Give a variable its other value, and return the requirements that lose by that and are violated."""
        self._true_variables ^= {variable}
        now_true = variable if variable in self._true_variables else -variable
        for requirement in self._requirements_with[now_true]:
            self._surplus[requirement] += 1
        losers = self._requirements_with[-now_true]
        for requirement in losers:
            self._surplus[requirement] -= 1
        return [requirement for requirement in losers if self._surplus[requirement] < 0]

    def repair(self) -> bool:
        """Try to meet every requirement, flipping no variable twice. Return whether that worked."""
        flipped: set[int] = set()
        while self._suspects:
            requirement = self._suspects.pop()
            if self._surplus[requirement] >= 0:
                continue
            false_literals = [literal for literal in self._literals[requirement] if not self.is_true(literal)]
            choices = [literal for literal in false_literals if abs(literal) not in flipped]
            for literal in sorted(choices, key=self._harm):
                # Flips that nothing speaks against are all made, to save coming back to a long clause.
                if self._surplus[requirement] < 0 or not self._requirements_with[-literal]:
                    flipped.add(abs(literal))
                    self._suspects += self.flip(abs(literal))
            if self._surplus[requirement] < 0:
                self._suspects.append(requirement)
                return False
        return True

    def _harm(self, literal: int) -> tuple[int, int]:
        """Estimate how many requirements making a literal true would violate, and count those it touches."""
        losers = self._requirements_with[-literal]
        return sum(self._surplus[requirement] <= 0 for requirement in losers[:_MAX_LOOKED_AT]), len(losers)

    def adopt(self, model: Iterable[int]) -> None:
        """Take the values in a solver's model of all the requirements."""
        for variable in self._true_variables ^ {literal for literal in model if literal > 0}:
            self.flip(variable)
        self._suspects.clear()

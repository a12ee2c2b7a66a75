"""The few clauses that a contradiction needs: a minimal unsatisfiable core, from which a short proof is made.

Finding one takes many calls of the SAT solver, and any of them may be hard. So all the work towards one proof
is charged to an `Effort`, which gives up after a few seconds' worth.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

from belief.logic.cnf import AtMost, Clause, Cnf, Solver, conjunction_of, new_solver
from belief.logic.witness import Witness

MAX_CORE_CLAUSES = 2000  # beyond this, a proof would be too long to read

_MAX_WORK = 12_000_000  # a unit is to handle one literal, or for the solver to propagate one
_WORK_PER_CONFLICT = 200
_MAX_COUNTING_CLAUSES = 5000


class NoShortProof(ValueError):
    """Any proof of the sentence is too long to find or to read."""

    def __init__(self) -> None:
        super().__init__(
            "no resolution proof was found that is short enough to read; ask() says whether it is entailed"
        )


class Effort:
    """The work that is left for one proof. Each method raises `NoShortProof` when it runs out."""

    def __init__(self) -> None:
        self._left = _MAX_WORK

    def spend(self, work: int) -> None:
        """Charge some work."""
        self._left -= work
        if self._left <= 0:
            raise NoShortProof

    def new_solver(self, cnf: Cnf) -> Solver:
        """Return a solver that holds these clauses and constraints."""
        self.spend(sum(map(len, cnf.clauses)) + sum(len(literals) for _, literals in cnf.constraints))
        return new_solver(cnf)

    def solve(self, solver: Solver, assumptions: Sequence[int] = ()) -> bool:
        """Return whether the solver has a model in which these literals are true."""
        before = _work_of(solver)
        solver.prop_budget(self._left)
        solver.conf_budget(self._left // _WORK_PER_CONFLICT + 1)
        is_satisfiable = solver.solve_limited(assumptions)
        if is_satisfiable is None:
            raise NoShortProof
        self.spend(_work_of(solver) - before + len(assumptions) + solver.nof_vars())
        return is_satisfiable


def _work_of(solver: Solver) -> int:
    statistics = solver.accum_stats()
    return statistics["propagations"] + _WORK_PER_CONFLICT * statistics["conflicts"]


class Core(NamedTuple):
    """Clauses that contradict each other, and of which none can be dropped."""

    clauses: set[Clause]
    counting: dict[AtMost, list[Clause]]  # the clauses among them that come from each constraint

    def share_of(self, cnf: Cnf) -> list[Clause]:
        """Return the clauses of the core that come from these clauses and constraints."""
        share = [clause for clause in cnf.clauses if clause in self.clauses]
        for constraint in cnf.constraints:
            share += self.counting.get(constraint, ())
        return share


def minimal_core(query: Cnf, known: Cnf, effort: Effort) -> Core:
    """Return a core of what is known and the negated `query`, preferring clauses that are near the query."""
    everything = conjunction_of([query, known])
    constraint_of = _counting_clauses(everything, effort)
    candidates = list(dict.fromkeys([*everything.clauses, *constraint_of]))
    core = _minimised(_nearest_contradiction(query.clauses, candidates, effort), effort)
    counting = defaultdict(list)
    for clause in core:
        if clause in constraint_of:
            counting[constraint_of[clause]].append(clause)
    return Core(set(core), counting)


# Step 1: clauses in place of the cardinality constraints.


def _counting_clauses(cnf: Cnf, effort: Effort) -> dict[Clause, AtMost]:
    """Return enough of the constraints' clauses for the contradiction, each with its constraint.

    A constraint can stand for millions of clauses, so one is added only when a model violates it.
    """
    needed = _needed_constraints(cnf, effort)
    found: dict[Clause, AtMost] = {}
    if not needed:
        return found
    solver = effort.new_solver(Cnf(cnf.clauses))
    while effort.solve(solver):
        if len(found) >= _MAX_COUNTING_CLAUSES:
            raise NoShortProof
        model = Witness(solver.get_model())
        for constraint in needed:
            n, literals = constraint
            effort.spend(len(literals))
            true_literals = list(filter(model.is_true, literals))
            if len(true_literals) > n:
                clause = tuple(-literal for literal in true_literals[: n + 1])
                found[clause] = constraint
                solver.add_clause(clause)
    return found


def _needed_constraints(cnf: Cnf, effort: Effort) -> list[AtMost]:
    """Try to do without all the constraints as one block, and where a block cannot go, each of its halves."""
    needed: list[AtMost] = []
    blocks = [cnf.constraints] if cnf.constraints else []
    while blocks:
        block = blocks.pop()
        others = [constraint for other in (needed, *blocks) for constraint in other]
        if not effort.solve(effort.new_solver(Cnf(cnf.clauses, others))):
            continue
        if len(block) == 1:
            needed += block
        else:
            middle = len(block) // 2
            blocks += [block[middle:], block[:middle]]
    return needed


# Step 2: a contradiction near the query.


class _Selection:
    """A solver for any subset of some clauses, which are known by their indices.

    Each clause gets a new variable, its selector, and holds only while the solver assumes that.
    """

    def __init__(self, clauses: Sequence[Clause], effort: Effort) -> None:
        self._effort = effort
        self._first_selector = 1 + max((abs(literal) for clause in clauses for literal in clause), default=0)
        selected = [(-selector, *clause) for selector, clause in enumerate(clauses, self._first_selector)]
        self.solver = effort.new_solver(Cnf(selected))

    def contradiction_in(self, indices: Sequence[int]) -> set[int] | None:
        """Return those of these clauses that the solver refuted together, or None if it found a model."""
        if self._effort.solve(self.solver, [self._first_selector + index for index in indices]):
            return None
        return {selector - self._first_selector for selector in self.solver.get_core()}


def _nearest_contradiction(
    query: Sequence[Clause], clauses: Sequence[Clause], effort: Effort
) -> list[Clause]:
    """Widen a circle around the query until some clauses in it conflict, and return those, nearest first."""
    distances = _distances(query, clauses)
    clauses = sorted(clauses, key=lambda clause: distances.get(clause, math.inf))
    selection = _Selection(clauses, effort)
    n_inside = 0
    while True:
        # The circle grows by a share at least, so that a long chain takes few calls.
        n_inside = min(n_inside + 1 + n_inside // 4, len(clauses))
        radius = distances.get(clauses[n_inside - 1], math.inf)
        while n_inside < len(clauses) and distances.get(clauses[n_inside], math.inf) == radius:
            n_inside += 1
        contradiction = selection.contradiction_in(range(n_inside))
        if contradiction is not None:
            return [clauses[index] for index in sorted(contradiction)]


def _distances(query: Sequence[Clause], clauses: Sequence[Clause]) -> dict[Clause, int]:
    """Return the fewest resolutions that lead from the query to each clause, by breadth-first search."""
    clauses_with = defaultdict(list)
    for clause in clauses:
        for literal in clause:
            clauses_with[literal].append(clause)
    distances = dict.fromkeys(query, 0)
    queue = list(query)
    for clause in queue:
        for literal in clause:
            for other in clauses_with.pop(-literal, ()):
                if other not in distances:
                    distances[other] = distances[clause] + 1
                    queue.append(other)
    return distances


# Step 3: no clause to spare.


def _minimised(nearest_first: Sequence[Clause], effort: Effort) -> list[Clause]:
    """Try to do without each clause of a contradiction, the farthest first, and return those that stay."""
    clauses = _renumbered(nearest_first)  # or the solver would give all the other variables values too
    selection = _Selection(clauses, effort)
    kept = list(range(len(clauses)))
    needed: set[int] = set()
    while len(needed) < len(kept):
        farthest = next(index for index in reversed(kept) if index not in needed)
        others = [index for index in kept if index != farthest]
        contradiction = selection.contradiction_in(others)
        if contradiction is None:
            model = selection.solver.get_model()
            effort.spend(sum(len(clauses[index]) for index in kept))
            rotated = _needed_by_rotation([clauses[index] for index in kept], kept.index(farthest), model)
            needed.update(kept[place] for place in rotated)
        else:
            kept = sorted(contradiction)
        if len(needed) > MAX_CORE_CLAUSES:
            raise NoShortProof
    return [nearest_first[index] for index in kept]


def _renumbered(clauses: Iterable[Clause]) -> list[Clause]:
    """Return the clauses with their variables numbered from 1 without gaps."""
    number_of: defaultdict[int, int] = defaultdict(count(1).__next__)
    return [
        tuple(number_of[literal] if literal > 0 else -number_of[-literal] for literal in clause)
        for clause in clauses
    ]


def _needed_by_rotation(clauses: Sequence[Clause], violated: int, model: Iterable[int]) -> set[int]:
    """Return the indices of clauses that a contradiction needs, given a model of all but the `violated` one.

    A clause is needed if some values violate it alone. Flipping one of its variables satisfies it, and if
    that violates just one other clause, then that one is needed too (Marques-Silva and Lynce, 2011). So one
    call of the solver does for a whole chain.
    """
    values = Witness(model)
    values.require(Cnf(clauses))
    needed = {violated}
    tried: set[int] = set()  # each variable once, to keep this linear
    path = [(0, iter(clauses[violated]))]  # the variable that was flipped to reach a clause, and its literals
    while path:
        reached_by, literals = path[-1]
        variable = next((abs(literal) for literal in literals if abs(literal) not in tried), None)
        if variable is None:
            path.pop()
            if reached_by:
                values.flip(reached_by)
            continue
        tried.add(variable)
        now_violated = values.flip(variable)
        if len(now_violated) == 1:
            needed.add(now_violated[0])
            path.append((variable, iter(clauses[now_violated[0]])))
        else:
            values.flip(variable)
    return needed

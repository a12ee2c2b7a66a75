"""The few clauses that a contradiction needs: a minimal unsatisfiable core."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence

from belief.logic.cnf import AtMost, Clause, new_solver

MAX_COUNTING_CLAUSES = 5000


class NoShortProof(ValueError):
    def __init__(self) -> None:
        super().__init__("it is entailed, but no resolution proof was found that is short enough to read")


def minimal_core(
    query: Sequence[Clause], clauses: Sequence[Clause], limits: Sequence[AtMost]
) -> dict[Clause, AtMost | None]:
    """Each needed clause, with the limit that it comes from, if any. Those near the query are kept."""
    counting = _counting_clauses([*query, *clauses], limits)
    candidates = list(dict.fromkeys([*query, *clauses, *counting]))
    distances = _distances(query, candidates)
    top = max((abs(each) for clause in candidates for each in clause), default=0)
    selectors = range(top + 1, top + 1 + len(candidates))  # a clause holds while its selector is assumed
    solver = new_solver((-selector, *clause) for selector, clause in zip(selectors, candidates, strict=True))
    distance = {
        selector: distances.get(each, math.inf) for selector, each in zip(selectors, candidates, strict=True)
    }

    for radius in sorted(set(distance.values())):
        if not solver.solve(
            kept := sorted((each for each in selectors if distance[each] <= radius), key=distance.__getitem__)
        ):
            break
    needed: list[int] = []
    core = set(solver.get_core())
    while kept := [each for each in kept if each in core]:
        farthest = kept.pop()
        if solver.solve(needed + kept):
            needed.append(farthest)
        else:
            core = set(solver.get_core())
    return {(clause := candidates[each - top - 1]): counting.get(clause) for each in sorted(needed)}


def _counting_clauses(clauses: Sequence[Clause], limits: Sequence[AtMost]) -> dict[Clause, AtMost]:
    """Enough of the limits' clauses for the contradiction. Each is added when a model violates it."""
    for limit in limits:
        others = [each for each in limits if each is not limit]
        limits = limits if new_solver(clauses, others).solve() else others
    solver, found = new_solver(clauses), dict[Clause, AtMost]()
    while solver.solve():
        if len(found) >= MAX_COUNTING_CLAUSES:
            raise NoShortProof
        true = {each for each in solver.get_model() if each > 0}
        for limit in limits:
            holding = [each for each in limit.literals if (abs(each) in true) == (each > 0)]
            if len(holding) > limit.n:
                found[clause := tuple(-each for each in holding[: limit.n + 1])] = limit
                solver.add_clause(clause)
    return found


def _distances(query: Sequence[Clause], clauses: Sequence[Clause]) -> dict[Clause, float]:
    """How many resolutions it takes at least until each clause can join in."""
    with_literal = defaultdict(list)
    for clause in clauses:
        for each in clause:
            with_literal[each].append(clause)
    distances, queue = dict.fromkeys(query, 0.0), list(query)
    for clause in queue:
        for other in (other for each in clause for other in with_literal.pop(-each, ())):
            if other not in distances:
                distances[other] = distances[clause] + 1
                queue.append(other)
    return distances

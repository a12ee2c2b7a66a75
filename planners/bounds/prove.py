"""Sharing the time between the table and the tree."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import partial
from itertools import accumulate, islice, product
from time import monotonic
from typing import Any

import numpy as np

from belief import WumpusBelief
from planners.bounds.ao_star import Node
from planners.bounds.free_moves import free_move_bounds
from planners.bounds.refine import count_visits, lower_visited_set
from planners.bounds.search import Workspace, new_workspace
from planners.bounds.solved import solved_bound
from planners.bounds.table import UNITS_PER_POINT, BoundTable, relaxed_bounds
from planners.expectimax.deterministic.solved_games import is_solvable
from planners.expectimax.table.relaxation.state_index import MAX_SQUARES, members, states_per_set
from planners.expectimax.table.relaxation.table import Table, table_without_values
from planners.expectimax.table.successors import INDEXED_COMPONENT, locate, state_of
from wumpus import Action, Percept, Rules
from wumpus.jit.kernels import Array
from wumpus.rules import checked_rules
from wumpus.support.checks import positive_number
from wumpus.support.parallel import thread_pool, worker_count
from wumpus.support.progress import LoggedProgress, Progress

MAX_TABLE_BYTES = 3_000_000_000
MAX_STEPS = 1000

_ROUNDS_BEFORE_SOLVING = 5  # for a fair bound if the solution is not reached in time
_TABLE_SHARE = 0.6  # of the time
_GAMES = 200_000  # that count the visits
_TASKS = 8  # into which they are split
_SCALES = (0.0, *(0.004 * 2**n for n in range(12)))  # the effort for each visit, round by round
_ROUND_GROWTH = 2.0  # about how much longer each round takes
_MAX_REFINEMENTS = 1_500_000  # the tree's memory grows with them


def upper_bound(
    rules: Rules | None = None,
    seconds: float = 60.0,
    *,
    workers: int | None = None,
    progress: Progress | None = None,
) -> float:
    """A score that no agent's mean can pass under these rules. More `seconds` give a lower one."""
    return min(
        falling_bounds(checked_rules(rules), seconds, worker_count(workers), progress or LoggedProgress())
    )


def falling_bounds(rules: Rules, seconds: float, workers: int, progress: Progress) -> Iterator[float]:
    """Bounds as they are proven. The first, the relaxed value, is finished however long it takes."""
    began, seconds = monotonic(), positive_number("seconds", seconds)

    def used() -> float:
        return (monotonic() - began) / seconds

    def report(task: str) -> None:
        progress(task, round(min(used(), 1) * seconds), round(seconds))

    with thread_pool(workers) as pool, _halt_after(seconds) as halt:
        if (table := _table_for(rules)) is None:
            yield from accumulate(_bounds_without_table(rules, pool, used, report), min)
            return
        proof = _Proof(rules, table, relaxed_bounds(table, rules.max_steps, workers, progress), pool, halt)
        yield proof.bound()
        if rules.fp != 1 or rules.random_start:  # else being told changes nothing
            for _ in proof.lower_table(lambda: used() / _TABLE_SHARE):
                report("Lowering the table")
            for _ in proof.grow_tree(used):
                report("Searching from the start")
                yield proof.bound()


def _bounds_without_table(
    rules: Rules, pool: Executor, used: Callable[[], float], report: Callable[[str], None]
) -> Iterator[float]:
    def has_time(task: str) -> bool:
        report(task)
        return used() < 1

    with_free_moves = free_move_bounds(rules, partial(has_time, "Searching with free moves"))
    yield next(with_free_moves)
    if rules.fp == 1 and rules.start != "anywhere" and is_solvable(rules):
        yield from islice(with_free_moves, _ROUNDS_BEFORE_SOLVING)
        yield from solved_bound(rules, pool, partial(has_time, "Solving the game"))
    yield from with_free_moves


@contextmanager
def _halt_after(seconds: float) -> Iterator[Array]:
    """A flag for the kernels, which cannot read the clock. One search among near ties can take a minute."""
    halt = np.zeros(1, np.bool_)
    timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), halt.fill, [True])
    timer.daemon = True
    timer.start()
    try:
        yield halt
    finally:
        timer.cancel()
        halt.fill(True)


def _table_for(rules: Rules) -> Table | None:
    """None unless these rules have a table, and it has room for an entry for each number of steps."""
    if rules.fp is None or rules.rewards != Rules().rewards:
        return None
    if (table := table_without_values(rules, (rules.fp,))) is None:
        return None
    longest = min(MAX_TABLE_BYTES // (2 * states_per_set(table.states.visited_sets).sum()) - 1, MAX_STEPS)
    return table if rules.max_steps <= longest else None


class _Proof:
    def __init__(self, rules: Rules, table: Table, bounds: BoundTable, pool: Any, halt: Array) -> None:
        self._rules, self._table, self._pool, self._halt = rules, table, pool, halt
        self._bounds = bounds
        self._threads = threading.local()
        prior = WumpusBelief(rules)
        chances = prior.percept_probabilities(Action.NO_OP)
        self._gold_at_once = sum(chances[felt] for felt in chances if felt.glitter) * table.rules.rewards.gold
        self._roots = [self._root(prior.copy(), felt, chances[felt]) for felt in chances if not felt.glitter]

    def _root(self, belief: WumpusBelief, percept: Percept, chance: float) -> Node:
        belief.observe(percept)
        starts = belief.arrays().given_heading().components
        components, heading = np.zeros(len(starts), INDEXED_COMPONENT), int(starts["heading"][0])
        locate(self._table, starts, 0.0, components)
        components["weight"] *= chance
        bounds = self._bounds[[state_of(self._table, each, heading) for each in components], -1]
        relaxed = float(components["weight"] @ bounds) / UNITS_PER_POINT
        return Node(components, heading, self._rules.max_steps, chance, relaxed)

    def bound(self) -> float:
        return self._gold_at_once + sum(root.value for root in self._roots)

    def _each(
        self, task: Callable[[Any, Workspace], None], items: Iterable[Any], used: Callable[[], float]
    ) -> Iterator[None]:
        """Run the task on each item, on all threads, until the time is used up."""

        def run(item: Any) -> None:
            if not hasattr(self._threads, "work"):
                self._threads.work = new_workspace(self._table, self._bounds, self._halt)
            if used() < 1:
                task(item, self._threads.work)

        return self._pool.map(run, items)

    def lower_table(self, used: Callable[[], float]) -> Iterator[None]:
        """Rounds of growing effort. Large visited sets go first, since the others' values rest on theirs.

        Threads read entries that others are lowering. Either value is a bound.
        """
        table, bounds = self._table, self._bounds
        sizes = members(table.states.visited_sets["visited"], MAX_SQUARES).sum(axis=1)
        visited_sets = [
            each for each in np.argsort(-sizes).tolist() if table.states.visited_sets["canonical"][each]
        ]
        visits = np.ones(len(bounds), np.float32)  # the first round takes every state
        games = min(_GAMES, len(bounds)) // _TASKS

        def lower(scale: float, visited_set: int, work: Workspace) -> None:
            lower_visited_set(work, visited_set, visits, scale)

        def simulate(task: tuple[Node, int], work: Workspace) -> None:
            root, seed = task
            for start in root.components:
                count_visits(work, start, root.heading, int(games * start["weight"]), seed, visits)

        for rounds, scale in enumerate(_SCALES):
            before = used()
            yield from self._each(partial(lower, scale), visited_sets, used)
            if used() + _ROUND_GROWTH * (used() - before) * (rounds > 0) > 1:
                break
            visits *= 0.5 * (rounds > 0)
            seeds = range(rounds * _TASKS, (rounds + 1) * _TASKS)
            yield from self._each(simulate, product(self._roots, seeds), used)

    def grow_tree(self, used: Callable[[], float]) -> Iterator[None]:
        scale, refinements = 8.0, 0
        while used() < 1 and refinements < _MAX_REFINEMENTS and scale < 1e15:
            leaves = [leaf for root in self._roots for leaf in root.leaves_to_refine(scale)]
            list(self._each(lambda leaf, work: leaf.refine(work), leaves, used))
            for root in self._roots:
                root.back_up()
            refinements += len(leaves)
            if not leaves:
                scale *= 1.5
            yield

"""The upper bound: which methods suit the rules, and how the time is shared among them."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import partial
from itertools import accumulate, islice
from time import monotonic

import numpy as np

from planners.bounds import solved
from planners.bounds.free_moves import free_move_bounds
from planners.bounds.from_start import first_percepts, grow_trees
from planners.bounds.search import SearchThreads
from planners.bounds.table import lower_table, relaxed_bounds, table_for
from planners.expectimax.deterministic.solved_games import is_solvable
from wumpus import Rules
from wumpus.coverage import BASIC_SETTINGS, Coverage
from wumpus.jit.kernels import Array
from wumpus.rules import checked_rules
from wumpus.support.checks import positive_number
from wumpus.support.progress import LoggedProgress, Progress
from wumpus.support.runtime import thread_pool, worker_count

COVERAGE = Coverage("the upper bound", BASIC_SETTINGS | {"walls", "sensor_noise"})

_TABLE_SHARE = 0.6  # of the time; the search from the start gets the rest
_ROUNDS_BEFORE_SOLVING = 5  # of free moves, for a fair bound if the solution is not reached in time


def upper_bound(
    rules: Rules | None = None,
    seconds: float = 60.0,
    *,
    workers: int | None = None,
    progress: Progress | None = None,
) -> float:
    """Prove a score that no agent's expected score can pass.

    Args:
        rules: The game, by default the standard one. Under `sensor_noise` the bound is that for true senses.
        seconds: The time to spend. More gives a lower bound. The first bound is finished however long it
            takes, and the work ends early once nothing is left to gain.
        workers: How many threads to use. By default, one for each core.
        progress: Called as `progress(task, done, total)`. By default, progress is logged.

    Returns:
        The lowest bound that was proven in that time.

    Raises:
        ValueError: If `seconds` or `workers` is not above 0, the board is too large for a belief, or the
            wumpuses move.
        TypeError: If `rules` is not a `Rules`.
    """
    rules = checked_rules(rules)
    return min(falling_bounds(rules, seconds, worker_count(workers), progress or LoggedProgress()))


def falling_bounds(rules: Rules, seconds: float, workers: int, progress: Progress) -> Iterator[float]:
    """Yield bounds as they are proven, each at most the last. The first is finished however long it takes."""
    COVERAGE.check(rules)
    # An agent with true senses could add the noise itself, so its bound holds for one with noisy senses too.
    rules = rules.replace(sensor_noise=0)
    clock = _Clock(positive_number("seconds", seconds), progress)
    with thread_pool(workers) as pool, _halt_after(seconds) as halt:
        table = table_for(rules)
        if table is None:
            yield from accumulate(_bounds_without_table(rules, pool, clock), min)
            return

        bounds = relaxed_bounds(table, rules.max_steps, workers, progress)
        start = first_percepts(rules, table, bounds)
        yield start.bound()
        if rules.fp == 1 and not rules.random_start:
            return  # the agent knows its square anyway, so that was the optimum

        threads = SearchThreads(pool, table, bounds, halt)
        roots = [root for _, root in start.outcomes]
        for _ in lower_table(threads, roots, lambda: clock.used() / _TABLE_SHARE):
            clock.report("Lowering the table")
        for _ in grow_trees(roots, threads, clock.used):
            clock.report("Searching from the start")
            yield start.bound()


def _bounds_without_table(rules: Rules, pool: Executor, clock: _Clock) -> Iterator[float]:
    """Yield the bounds with free moves, and between them that of the game's solution, if it can be solved."""
    with_free_moves = free_move_bounds(rules, partial(clock.has_time, "Searching with free moves"))
    yield next(with_free_moves)
    if rules.fp == 1 and rules.start != "anywhere" and solved.COVERAGE.covers(rules) and is_solvable(rules):
        yield from islice(with_free_moves, _ROUNDS_BEFORE_SOLVING)
        bound = solved.solved_bound(rules, pool, partial(clock.has_time, "Solving the game"))
        if bound is not None:
            yield bound
    yield from with_free_moves


class _Clock:
    """The time that the user has allowed, from now."""

    def __init__(self, seconds: float, progress: Progress) -> None:
        self._began = monotonic()
        self._seconds = seconds
        self._progress = progress

    def used(self) -> float:
        """Return the share of the time that has gone, which may be above 1."""
        return (monotonic() - self._began) / self._seconds

    def report(self, task: str) -> None:
        self._progress(task, round(min(self.used(), 1) * self._seconds), round(self._seconds))

    def has_time(self, task: str) -> bool:
        """Report the progress of this task, and return whether any time is left."""
        self.report(task)
        return self.used() < 1


@contextmanager
def _halt_after(seconds: float) -> Iterator[Array]:
    """Yield a flag that is set when the time is up, or the block is left.

    Kernels cannot read the clock, and one search among near ties can take a minute.
    """
    halt = np.zeros(1, np.bool_)
    timer = threading.Timer(min(float(seconds), threading.TIMEOUT_MAX), halt.fill, [True])
    timer.daemon = True
    timer.start()
    try:
        yield halt
    finally:
        timer.cancel()
        halt.fill(True)

"""Value iteration over the state index, on all threads, keeping the values at some horizons."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

import numpy as np

from planners.heuristics.relaxation.state_index import StateIndex, n_knowledge_states, states_per_set
from planners.heuristics.relaxation.sweep import StateValues, sweep
from wumpus.dynamics import RuleTables
from wumpus.support.jit import Array, kernel
from wumpus.support.parallel import Progress, thread_pool

SOLVER_VERSION = 1  # part of every cache key: raise it when the state index or the values change

UNITS_PER_POINT = 64  # values lie in 0..1000 and are kept as 16-bit numbers

# The numbers of steps left for which values are kept. Without slip they stop changing while the stored
# horizons are still evenly spaced. With slip the value of the start has all but stopped by the last.
HORIZON_SPACING = 5
STORED_HORIZONS = (*range(HORIZON_SPACING, 61, HORIZON_SPACING), 75, 100, 150, 300)

_SHARES_PER_WORKER = 8


def horizons_needed(max_steps: int) -> int:
    return min(sum(horizon < max_steps for horizon in STORED_HORIZONS) + 1, len(STORED_HORIZONS))


def solve(index: StateIndex, rules: RuleTables, values: Array, workers: int, progress: Progress) -> None:
    """Fill `values`, which is [stored horizon, state]."""
    task, last = f"Solving the table for fp {rules.slip_chances[0, 0]:.4g}", STORED_HORIZONS[len(values) - 1]
    progress(task, 1, last)
    horizon = 0
    for steps, layer in layers(index, rules, workers):
        progress(task, steps, last)
        if steps == STORED_HORIZONS[horizon]:
            _quantise(layer, values[horizon])
            settled = horizon > 0 and np.array_equal(values[horizon], values[horizon - 1])
            if settled or steps == last:
                values[horizon + 1 :] = values[horizon]
                break
            horizon += 1
    progress(task, last, last)


def layers(index: StateIndex, rules: RuleTables, workers: int) -> Iterator[tuple[int, Array]]:
    """The values with 2, 3, 4... steps left. With one step left they are 0: no time to move and grab."""
    sizes = states_per_set(index.visited_sets)
    old, new = np.zeros((2, sizes.sum()), np.float32)
    slips = rules.slip_chances[0].astype(np.float32)
    scratch_shape = (*index.rows.shape[1:], n_knowledge_states(index.visited_sets).max())

    def sweep_share(visited_sets: Array) -> None:
        sweep(index, visited_sets, slips, rules.rewards, old, new, np.empty(scratch_shape, np.float32))

    shares = np.array_split(np.flatnonzero(sizes), _SHARES_PER_WORKER * workers)
    with thread_pool(workers) as pool:
        for steps in count(2):
            list(pool.map(sweep_share, shares))
            yield steps, new
            old, new = new, old


@kernel
def _quantise(layer: StateValues, horizon: Array) -> None:
    for state in range(len(layer)):
        horizon[state] = np.rint(layer[state] * np.float32(UNITS_PER_POINT))

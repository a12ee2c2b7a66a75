"""Value iteration over the state index, on all threads, keeping the values at some horizons."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

import numpy as np

from planners.expectimax.table.relaxation.state_index import StateIndex, n_knowledge_states, states_per_set
from planners.expectimax.table.relaxation.sweep import StateValues, sweep
from wumpus.dynamics import RuleTables, way_of
from wumpus.jit.kernels import Array, kernel
from wumpus.support.parallel import thread_pool
from wumpus.support.progress import Progress
from wumpus.terms import N_SLIPS

SOLVER_VERSION = 2  # part of every cache key: raise it when the state index or the values change

UNITS_PER_POINT = 64  # values lie in 0..1000 and are kept as 16-bit numbers

# The numbers of steps left for which values are kept. By the last, the start's value has all but settled.
# Under slip a value is an estimate anyway, so the table is read between a few. Without slip it is the truth,
# and settles while the stored horizons are still evenly spaced.
HORIZON_SPACING = 5
HORIZONS_WITH_SLIP = (5, 12, 25, 50, 100, 300)
HORIZONS_WITHOUT_SLIP = (*range(HORIZON_SPACING, 61, HORIZON_SPACING), 75, 100, 150, 300)

_SHARES_PER_WORKER = 8


def stored_horizons(max_steps: int, fp_candidates: tuple[float, ...]) -> tuple[int, ...]:
    horizons = HORIZONS_WITHOUT_SLIP if 1 in fp_candidates else HORIZONS_WITH_SLIP
    return horizons[: sum(horizon < max_steps for horizon in horizons) + 1]


def solve(
    index: StateIndex, rules: RuleTables, horizons: tuple[int, ...], workers: int, progress: Progress
) -> Array:
    """[state, stored horizon]: its value."""
    task, last = f"Solving the table for fp {rules.slip_chances[0, 0]:.4g}", horizons[-1]
    values = np.zeros((states_per_set(index.visited_sets).sum(), len(horizons)), np.uint16)
    progress(task, 1, last)
    for steps, layer in layers(index, rules, workers):
        progress(task, steps, last)
        if steps in horizons and (not _store(layer, values, horizons.index(steps)) or steps == last):
            break
    progress(task, last, last)
    return values


def layers(index: StateIndex, rules: RuleTables, workers: int) -> Iterator[tuple[int, Array]]:
    """The values with 2, 3, 4... steps left. With one step left they are 0: no time to move and grab."""
    sizes = states_per_set(index.visited_sets)
    old, new = np.zeros((2, sizes.sum()), np.float32)
    way_chances = np.zeros((4, 4), np.float32)
    for heading, slip in np.ndindex(4, N_SLIPS):
        way_chances[way_of(heading, slip), heading] = rules.slip_chances[0, slip]
    scratch_shape = len(index.adjacent), n_knowledge_states(index.visited_sets).max(), 4

    def sweep_share(visited_sets: Array) -> None:
        sweep(index, visited_sets, way_chances, rules.rewards, old, new, np.empty(scratch_shape, np.float32))

    shares = np.array_split(np.flatnonzero(sizes), _SHARES_PER_WORKER * workers)
    with thread_pool(workers) as pool:
        for steps in count(2):
            list(pool.map(sweep_share, shares))
            yield steps, new
            old, new = new, old


@kernel
def _store(layer: StateValues, values: Array, horizon: int) -> bool:
    """Round a layer into this stored horizon and all later ones. Returns whether any value has changed."""
    changed = horizon == 0
    for state in range(len(layer)):
        units = np.uint16(np.rint(layer[state] * np.float32(UNITS_PER_POINT)))
        changed |= units != values[state, horizon]
        for later in range(horizon, values.shape[1]):
            values[state, later] = units
    return changed

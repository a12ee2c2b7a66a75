"""Value iteration over the atlas, on all threads, keeping the values at a ladder of step counts."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

import numpy as np

from planners._table.atlas import Atlas, n_charts, region_sizes
from planners._table.sweep import sweep
from wumpus._jit import Array, kernel
from wumpus._rules import Rewards, slip_chances
from wumpus._work import Progress, thread_pool

SOLVER_VERSION = 1  # part of every cache key: raise it when the atlas or the values change

UNITS_PER_POINT = 64  # values lie in 0..1000 and are kept as 16-bit numbers

# The numbers of steps left for which values are kept. Without slip they stop changing while the rungs are
# still evenly spaced. With slip the value of the start has all but stopped by the last.
RUNG_SPACING = 5
LADDER = (*range(RUNG_SPACING, 61, RUNG_SPACING), 75, 100, 150, 300)

_SHARES_PER_WORKER = 8


def rungs_needed(max_steps: int) -> int:
    return min(sum(rung < max_steps for rung in LADDER) + 1, len(LADDER))


def solve(atlas: Atlas, fp: float, rewards: Rewards, values: Array, workers: int, progress: Progress) -> None:
    """Fill `values`, which is [rung, state]."""
    task, last = f"Solving the table for fp {fp:.4g}", LADDER[len(values) - 1]
    progress(task, 1, last)
    rung = 0
    for steps, layer in layers(atlas, fp, rewards, workers):
        progress(task, steps, last)
        if steps == LADDER[rung]:
            _quantise(layer, values[rung])
            settled = rung > 0 and np.array_equal(values[rung], values[rung - 1])
            if settled or steps == last:
                values[rung + 1 :] = values[rung]
                break
            rung += 1
    progress(task, last, last)


def layers(atlas: Atlas, fp: float, rewards: Rewards, workers: int) -> Iterator[tuple[int, Array]]:
    """The values with 2, 3, 4... steps left. With one step left they are 0: no time to move and grab."""
    sizes = region_sizes(atlas.regions)
    old, new = np.zeros((2, sizes.sum()), np.float32)
    slips = np.array(slip_chances(fp), np.float32)
    scratch_shape = (*atlas.rows.shape[1:], n_charts(atlas.regions).max())

    def sweep_share(regions: Array) -> None:
        sweep(atlas, regions, slips, rewards, old, new, np.empty(scratch_shape, np.float32))

    shares = np.array_split(np.flatnonzero(sizes), _SHARES_PER_WORKER * workers)
    with thread_pool(workers) as pool:
        for steps in count(2):
            list(pool.map(sweep_share, shares))
            yield steps, new
            old, new = new, old


@kernel
def _quantise(layer: Array, rung: Array) -> None:
    for state in range(len(layer)):
        rung[state] = np.rint(layer[state] * np.float32(UNITS_PER_POINT))

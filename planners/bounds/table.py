"""The table of upper bounds. `bounds[state, t]` bounds the score to come from a step in the state's heading,
with t steps left, for an agent that knows the state's knowledge state and square now and is told no more."""

from __future__ import annotations

from itertools import islice

import numpy as np

from planners.expectimax.table.relaxation.solve import layers
from planners.expectimax.table.relaxation.state_index import states_per_set
from planners.expectimax.table.relaxation.table import Table
from wumpus.jit.kernels import Array, kernel
from wumpus.support.progress import Progress

UNITS_PER_POINT = 32  # values lie in -1000..1000 and are kept as 16-bit numbers, always rounded up

# Chances are 32-bit floats, and so are the relaxed sweeps. With values within 1,000 points of 0,
# that errs by under half of this for each step. It is added at each step.
SLACK = 0.002

BoundTable = Array  # [state, steps left], in UNITS_PER_POINT
ByHorizon = Array  # [steps left]

_LAYERS_AT_A_TIME = 10  # writing one alone would pass over the whole table


def relaxed_bounds(table: Table, max_steps: int, workers: int, progress: Progress) -> Array:
    """Valid upper bounds to begin with: the best of all actions, for an agent told its square throughout."""
    n_states = states_per_set(table.states.visited_sets).sum()
    bounds = np.zeros((n_states, max_steps + 1), np.int16)
    buffer = np.empty((_LAYERS_AT_A_TIME, n_states), np.int16)
    sweeps = layers(table.states, table.rules, workers)
    for first in range(2, max_steps + 1, _LAYERS_AT_A_TIME):
        n = min(_LAYERS_AT_A_TIME, max_steps + 1 - first)
        for steps, layer in islice(sweeps, n):
            _round_up(layer, SLACK * steps, buffer[steps - first])
            progress("Solving the told-position table", steps, max_steps)
        _transpose(buffer[:n], bounds, first)
    return bounds


@kernel
def _round_up(values: Array, slack: float, units: Array) -> None:
    for i, value in enumerate(values):
        units[i] = np.ceil((value + slack) * UNITS_PER_POINT)


@kernel
def _transpose(buffer: Array, bounds: BoundTable, first: int) -> None:
    for state in range(len(bounds)):
        for i in range(len(buffer)):
            bounds[state, first + i] = buffer[i, state]

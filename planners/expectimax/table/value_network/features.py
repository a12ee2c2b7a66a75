"""What the value network sees of a belief on the 4x4 board: maps of its marginals, and a few summaries.

`add_component` adds each component to the belief's sums, and `describe` turns those into the features. The
board is turned so that the agent faces north, since where the game began no longer matters to its future.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from planners.expectimax.table.relaxation.state_index import StateIndex, members
from planners.expectimax.table.relaxation.table import Table
from wumpus.board import WALL
from wumpus.jit.kernels import Array, Record, inlined_kernel, kernel
from wumpus.jit.structs import Struct
from wumpus.jit.vectors import aligned, load, square_roots, store, total

SIDE = 4
N_SQUARES = SIDE * SIDE
HORIZON = 50  # the most steps left that the network has been fitted on

# Where each feature lies. First four maps, with a probability for each square.
AGENT, VISITED, PIT, WUMPUS = range(0, 4 * N_SQUARES, N_SQUARES)
# Then, for each heading, the square on that side of the agent. These keep what the maps lose: which hazards
# go with which square of the agent's.
DEADLY = 64
NEW = 68
# Then means and standard deviations over the components.
RELAXED = 72
RELAXED_SPREAD = 73
NEAR_ZERO = 74  # how near the relaxed value is to that of stopping
SLIP = 75  # 1 - fp
SLIP_SPREAD = 76
# Then summaries.
ROOT_OF_SLIP = 77
STEPS = 78
INVERSE_STEPS = 79
ARMED = 80
CERTAINTY = 81  # about the agent's square
VISITED_DOUBT = 82  # about which squares it has visited
SAFE_AND_NEW = 83  # how many such squares there are
N_FEATURES = 84

Features = Array  # [feature], or [example, feature]

_N_RISKS = NEW - PIT  # the features from PIT on that are chances of a hazard
_NEAR_ZERO_BELOW = 20.0  # points
_POINTS = 500.0  # brings values near 1


def _reordering(squares: Array, headings: Array) -> Array:
    """The order of the features once the squares and the headings are in these orders."""
    maps = [start + squares.ravel() for start in (AGENT, VISITED, PIT, WUMPUS)]
    return np.concatenate([*maps, DEADLY + headings, NEW + headings, np.arange(RELAXED, N_FEATURES)])


_GRID = np.arange(N_SQUARES).reshape(SIDE, SIDE)
_HEADINGS = np.arange(4)
_FACING_NORTH = np.array(  # [heading, feature]
    [_reordering(np.rot90(_GRID, -heading), (_HEADINGS + heading) % 4) for heading in range(4)], np.uint8
)
MIRRORED = _reordering(np.fliplr(_GRID), -_HEADINGS % 4)  # [feature]: east and west exchanged


@dataclass(frozen=True)
class Maps(Struct):
    """The maps of single components, made once from the state index.

    A hazard reads 1 on a square that touches no visited one, since the state index has no step there.
    """

    visited: Array  # [visited set, square]
    pits: Array  # [pit row, square]
    wumpuses: Array  # [wumpus row, square]


def maps_of(index: StateIndex) -> Maps:
    def hazard(survival_chances: Array) -> Array:
        return (1 - survival_chances[..., 0] - survival_chances[..., 1]).clip(min=0)

    visited = members(index.visited_sets["visited"], len(index.adjacent)).astype(np.float32)
    return Maps(*map(aligned, (visited, hazard(index.pit_chances), hazard(index.wumpus_chances))))


@inlined_kernel
def add_component(table: Table, maps: Maps, component: Record, relaxed: float, sums: Features) -> None:
    """Add an indexed component's features, times its weight, to the `sums` of its belief."""
    index = table.states
    visited_set = index.visited_sets[component.visited_set]
    weight = np.float32(component.weight)
    visited = maps.visited[component.visited_set]
    pits = maps.pits[index.pit_rows[np.uint32(visited_set.first_pit_factor + component.pit)]]
    wumpuses = maps.wumpuses[index.wumpus_rows[np.uint32(visited_set.first_wumpus_factor + component.wumpus)]]

    sums[AGENT + component.square] += weight
    for start, chances in (VISITED, visited), (PIT, pits), (WUMPUS, wumpuses):
        store(sums, start, load(sums, start, N_SQUARES) + weight * load(chances, 0, N_SQUARES))
    neighbours = index.adjacent[component.square]
    for heading in range(4):
        share = weight * np.float32(neighbours[heading] != WALL)  # an `if` would often be mispredicted
        beside = neighbours[heading] % N_SQUARES
        sums[DEADLY + heading] += share * (pits[beside] + wumpuses[beside])
        sums[NEW + heading] += share - share * visited[beside]

    slip = 1 - table.rules.slip_chances[component.candidate, 0]
    sums[RELAXED] += weight * relaxed
    sums[RELAXED_SPREAD] += weight * relaxed * relaxed
    sums[NEAR_ZERO] += weight * max(1 - relaxed / _NEAR_ZERO_BELOW, 0.0)
    sums[SLIP] += weight * slip
    sums[SLIP_SPREAD] += weight * slip * slip


@kernel
def describe(
    sums: Features, weight: float, heading: int, steps: int, armed: bool, features: Features
) -> None:
    """Fill in a belief's `features` from its `sums` and its total `weight`. This overwrites the sums."""
    for i in range(N_FEATURES):
        sums[i] *= np.float32(1 / weight)

    agent = load(sums, AGENT, N_SQUARES)
    new = 1.0 - load(sums, VISITED, N_SQUARES)
    deadly = load(sums, PIT, N_SQUARES) + load(sums, WUMPUS, N_SQUARES)
    sums[CERTAINTY] = total(agent * agent)
    sums[VISITED_DOUBT] = total(new * (1.0 - new))
    sums[SAFE_AND_NEW] = total(new * max(1.0 - 8.0 * deadly, 0.0)) / 4
    store(sums, PIT, square_roots(load(sums, PIT, _N_RISKS)))  # small risks matter

    sums[RELAXED_SPREAD] = 2 * _standard_deviation(sums[RELAXED], sums[RELAXED_SPREAD]) / _POINTS
    sums[RELAXED] /= _POINTS
    sums[SLIP_SPREAD] = 4 * _standard_deviation(sums[SLIP], sums[SLIP_SPREAD])
    sums[ROOT_OF_SLIP] = np.sqrt(sums[SLIP])
    sums[STEPS] = 2 * min(steps / HORIZON, 1.0)
    sums[INVERSE_STEPS] = 4 / (steps + 2)
    sums[ARMED] = armed

    for i in range(N_FEATURES):
        features[i] = sums[_FACING_NORTH[heading, i]]


@kernel
def _standard_deviation(mean: float, mean_square: float) -> float:
    return np.sqrt(max(mean_square - mean * mean, 0.0))

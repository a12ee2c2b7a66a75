"""The value of a belief where the search stops: its relaxed value, less the estimated shortfall.

The relaxed value is that of an agent that is told its square, so under slip it is too high. The value network
estimates by how much. All the branches of one macro-action are valued together: `look_up` reads the table,
and `evaluate_leaves` then subtracts the shortfall.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from planners.expectimax.table.relaxation.table import Table
from planners.expectimax.table.successors import (
    IndexedComponents,
    interpolation_for,
    is_armed,
    relaxed_value,
    state_of,
)
from planners.expectimax.table.value_network.features import (
    AGENT,
    N_FEATURES,
    N_SQUARES,
    Maps,
    add_component,
    describe,
)
from planners.expectimax.table.value_network.network import ACTIVITY, shortfall
from planners.macro_actions import N_BRANCHES, largest
from wumpus.jit.kernels import Array, Record, inlined_kernel, kernel, widen
from wumpus.jit.structs import Struct
from wumpus.jit.vectors import padded


@dataclass(frozen=True)
class ValueNetwork(Struct):
    """The fitted network. On boards that it was not fitted for there is none, and two markdowns stand in."""

    network: Array  # one NETWORK, or empty
    maps: Maps
    markdown: float  # points taken off every leaf
    doubt_markdown: float  # further points, times the chance that the agent is not on its likeliest square
    least_weight: float = 0.0  # a branch less likely than this, from the root, gets the markdowns anyway


_ROOM_FOR_FEATURES = 16 * math.ceil(N_FEATURES / 16)  # whole cache lines, for the vectors' sake

# What a search remembers of each macro-action. Every value is times its probability from the root.
_EXPANSION_FIELDS = [
    ("sums", np.float32, (N_BRANCHES, _ROOM_FOR_FEATURES)),  # of the features of the branch's components
    ("activity", ACTIVITY),
    ("n_children", np.int64),
    ("reward", np.float64),
    ("weight", np.float64, (N_BRANCHES,)),
    ("relaxed", np.float64, (N_BRANCHES,)),
    ("leaf", np.float64, (N_BRANCHES,)),
    ("example", np.int64, (N_BRANCHES,)),  # one of the branch's components
]
EXPANSION = padded(np.dtype(_EXPANSION_FIELDS))
Expansion = Record


@kernel
def look_up(
    table: Table, components: IndexedComponents, heading: int, steps: int, expansion: Expansion
) -> float:
    """Note each branch's weight and relaxed value in the `expansion`. Returns the sum of those values."""
    for branch in range(N_BRANCHES):
        expansion.weight[branch] = 0
        expansion.relaxed[branch] = 0
    interpolation = interpolation_for(table.horizons, steps)
    for component in components:
        component.state = state_of(table, component, heading)
    # A short loop of its own lets the processor wait for many of the table's entries at once.
    for component in components:
        component.relaxed = relaxed_value(table, component.candidate, component.state, interpolation)
    total = 0.0
    for i, component in enumerate(components):
        expansion.weight[component.branch] += component.weight
        expansion.relaxed[component.branch] += component.weight * component.relaxed
        expansion.example[component.branch] = i
        total += component.weight * component.relaxed
    return total


@kernel
def evaluate_leaves(
    table: Table,
    value_network: ValueNetwork,
    components: IndexedComponents,
    heading: int,
    steps: int,
    expansion: Expansion,
) -> None:
    """After `look_up`, note each branch's value as a leaf. It is below 0 where stopping would be better."""
    # Add up the features of each branch that is worth anything. The markdowns need only the agent's map.
    for branch in range(N_BRANCHES):
        if expansion.relaxed[branch] > 0:
            for i in range(N_FEATURES):
                expansion.sums[branch, i] = 0
    for component in components:
        if expansion.relaxed[component.branch] > 0:
            sums = expansion.sums[component.branch]
            if _uses_network(value_network, expansion, widen(component.branch)):
                add_component(table, value_network.maps, component, component.relaxed, sums)
            else:
                sums[AGENT + component.square] += component.weight

    for branch in range(N_BRANCHES):
        weight = expansion.weight[branch]
        sums = expansion.sums[branch]
        if expansion.relaxed[branch] <= 0:
            points_lost = 0.0
        elif _uses_network(value_network, expansion, branch):
            armed = is_armed(table, components[expansion.example[branch]])
            describe(sums, weight, heading, steps, armed, expansion.activity.features)
            points_lost = shortfall(value_network.network[0], expansion.activity)
        else:
            likeliest_square = largest(sums[AGENT : AGENT + N_SQUARES])
            doubt = 1 - sums[AGENT + likeliest_square] / weight
            points_lost = value_network.markdown + value_network.doubt_markdown * doubt
        expansion.leaf[branch] = expansion.relaxed[branch] - max(points_lost, 0.0) * weight


@inlined_kernel
def _uses_network(value_network: ValueNetwork, expansion: Expansion, branch: int) -> bool:
    return len(value_network.network) > 0 and expansion.weight[branch] >= value_network.least_weight

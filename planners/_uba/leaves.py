"""What a belief is worth where the search stops: the table's value, less what that owes to being told."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from planners._critic.features import AGENT, N_FEATURES, N_SQUARES, Maps, add_spot, describe
from planners._critic.network import ACTIVITY, shortfall
from planners._moves import N_BRANCHES, largest
from planners._table.load import Table
from planners._uba.spots import blend_for, is_armed, told_value
from wumpus._jit import Array, Record, kernel


class Critic(NamedTuple):
    """The fitted network. On boards that it was not fitted for there is none, and two markdowns stand in."""

    network: Array  # [0], or empty
    maps: Maps
    markdown: float  # points taken off every leaf
    doubt_markdown: float  # further points, times the chance that the agent is not on its likeliest square


# What a search remembers of each move.
NOTES = np.dtype(
    [
        ("n_children", np.int64),
        ("reward", np.float64),
        ("mass", np.float64, (N_BRANCHES,)),
        ("told", np.float64, (N_BRANCHES,)),
        ("leaf", np.float64, (N_BRANCHES,)),
        ("example", np.int64, (N_BRANCHES,)),  # one of the branch's spots
        ("sums", np.float32, (N_BRANCHES, N_FEATURES)),
        ("activity", ACTIVITY),
    ]
)


@kernel
def look_up(table: Table, spots: Array, heading: int, steps: int, notes: Record) -> float:
    """Note each branch's mass and told-position value, and give the sum of those values.

    A loop of its own lets the processor wait for many of the table's entries at once.
    """
    for branch in range(N_BRANCHES):
        notes.mass[branch] = notes.told[branch] = 0
    blend, total = blend_for(table.rungs, steps), 0.0
    for spot in spots:
        spot.told = told_value(table, spot, heading, blend)
    for i, spot in enumerate(spots):
        notes.mass[spot.branch] += spot.mass
        notes.told[spot.branch] += spot.mass * spot.told
        notes.example[spot.branch] = i
        total += spot.mass * spot.told
    return total


@kernel
def appraise(table: Table, critic: Critic, spots: Array, heading: int, steps: int, notes: Record) -> None:
    """After `look_up`, note each branch's value as a leaf. It is below 0 where stopping would be better."""
    for branch in range(N_BRANCHES):
        if notes.told[branch] > 0:
            for i in range(N_FEATURES):
                notes.sums[branch, i] = 0
    for spot in spots:
        if notes.told[spot.branch] > 0:
            if len(critic.network):
                add_spot(table, critic.maps, spot, spot.told, notes.sums[spot.branch])
            else:
                notes.sums[spot.branch, AGENT + spot.square] += spot.mass

    for branch in range(N_BRANCHES):
        mass, sums, lost = notes.mass[branch], notes.sums[branch], 0.0
        if notes.told[branch] > 0 and len(critic.network):
            armed = is_armed(table, spots[notes.example[branch]])
            describe(sums, mass, heading, steps, armed, notes.activity.features)
            lost = shortfall(critic.network[0], notes.activity)
        elif notes.told[branch] > 0:
            doubt = 1 - sums[AGENT + largest(sums[AGENT : AGENT + N_SQUARES])] / mass
            lost = critic.markdown + critic.doubt_markdown * doubt
        notes.leaf[branch] = notes.told[branch] - max(lost, 0.0) * mass

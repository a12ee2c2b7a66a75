"""A belief as the search sees it: an array of spots, each a part of the mixture placed in the atlas."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief._masks import has
from planners._moves import EVENT
from planners._pooling import pooled
from planners._table.atlas import ARMED, DEAD, find_factor, shot
from planners._table.load import Table
from planners._table.solve import UNITS_PER_POINT
from wumpus._board import WALL
from wumpus._jit import Array, Record, kernel, widen
from wumpus._terms import BREEZE, SLIP_TURNS, STENCH

SPOT = np.dtype(
    [
        ("mass", np.float64),  # probability from the root of the search
        ("told", np.float32),  # its value in the table, once looked up
        ("region", np.uint16),
        ("pit", np.uint16),
        ("wumpus", np.uint8),
        ("square", np.uint8),
        ("candidate", np.uint8),
        ("branch", np.uint8),  # the percept that leads here
    ],
    align=True,
)

MAX_CHILDREN = 12  # of one spot: three slips, and four ways for a square to feel


class Blend(NamedTuple):
    """How to read the table between two rungs."""

    lower: int
    upper: int
    lower_weight: float
    upper_weight: float


@kernel
def blend_for(rungs: Array, steps: int) -> Blend:
    upper = 0
    while upper < len(rungs) - 1 and rungs[upper] < steps:
        upper += 1
    below = rungs[upper - 1] if upper else 1  # with one step left every value is 0, so that rung is not kept
    share = min(max((steps - below) / (rungs[upper] - below), 0.0), 1.0)
    return Blend(
        max(upper - 1, 0), upper, (1 - share) / UNITS_PER_POINT * (upper > 0), share / UNITS_PER_POINT
    )


@kernel
def state_of(table: Table, spot: Record, heading: int) -> int:
    chart = spot.pit * table.atlas.regions[spot.region].n_wumpus_factors + spot.wumpus
    return table.atlas.rows[spot.region, spot.square, heading] + chart


@kernel
def told_value(table: Table, spot: Record, heading: int, blend: Blend) -> float:
    state = state_of(table, spot, heading)
    return (
        blend.lower_weight * table.values[spot.candidate, blend.lower, state]
        + blend.upper_weight * table.values[spot.candidate, blend.upper, state]
    )


@kernel
def locate(table: Table, parts: Array, grain: float, spots: Array) -> int:
    """Place a belief in the atlas, as at most 1 / grain spots. Returns their number.

    Parts lighter than `grain` pool their mass, and whichever fills the pool stands in for them all.
    """
    atlas = table.atlas
    n, pool = 0, 0.0
    for part in parts:
        mass, pool = pooled(part.mass, pool, grain)
        if mass > 0:
            spot = spots[n]
            spot.mass, spot.square, spot.candidate, spot.branch = mass, part.square, part.candidate, 0
            spot.region = atlas.region_of[part.visited]
            region = atlas.regions[spot.region]
            wumpus_key = (part.wumpus | ARMED * part.has_arrow) if part.wumpus_alive else DEAD
            spot.pit = find_factor(atlas.pit_keys, region.first_pit_factor, part.breezy)
            spot.wumpus = find_factor(atlas.wumpus_keys, region.first_wumpus_factor, wumpus_key)
            n += 1
    if n:
        spots[n - 1].mass += pool
    return n


@kernel
def gather(children: Array, branch: int, grain: float, spots: Array) -> int:
    """Collect the children on one branch, pooling the light ones as `locate` does."""
    n, pool = 0, 0.0
    for child in children:
        if child.branch == branch:
            mass, pool = pooled(child.mass, pool, grain)
            if mass > 0:
                spots[n] = child
                spots[n].mass = mass
                n += 1
    if n:
        spots[n - 1].mass += pool
    return n


@kernel
def go_forward(table: Table, spots: Array, heading: int, steps: int, children: Array) -> tuple[int, float]:
    """Fill in the spots where the game goes on. Returns their number and the reward, gold included."""
    atlas, rewards = table.atlas, table.rewards
    prize = rewards.gold if steps > 1 else 0  # the grab takes a step too
    n, reward = 0, 0.0
    for spot in spots:
        region = atlas.regions[spot.region]
        for slip in range(len(SLIP_TURNS)):
            mass = spot.mass * table.slip_chances[spot.candidate, slip]
            if mass == 0:
                continue
            target = atlas.adjacent[spot.square, (heading + SLIP_TURNS[slip]) % 4]
            square, bump = (widen(spot.square), EVENT) if target == WALL else (target, 0)
            gold_chance = 0.0 if has(region.visited, square) else region.gold_chance
            beyond = atlas.region_of[region.visited | 1 << square]
            survival = 0.0
            for breeze in range(2):
                pit = atlas.pit_branches[region.first_pit_factor + spot.pit, square, breeze]
                for stench in range(2):
                    wumpus = atlas.wumpus_branches[region.first_wumpus_factor + spot.wumpus, square, stench]
                    chance = pit.chance * wumpus.chance
                    if chance > 0:
                        survival += chance
                        child = children[n]
                        child.mass = mass * chance * (1 - gold_chance)
                        child.region, child.pit, child.wumpus = beyond, pit.factor, wumpus.factor
                        child.square, child.candidate = square, spot.candidate
                        child.branch = STENCH * stench | BREEZE * breeze | bump
                        n += 1
            reward += mass * (
                survival * (rewards.step + gold_chance * prize) + (1 - survival) * rewards.death
            )
    return n, reward


@kernel
def fire(table: Table, spots: Array, heading: int, children: Array) -> tuple[int, float]:
    """As `go_forward`, for the arrow. A miss leaves the stench as it was, so only the scream tells."""
    atlas = table.atlas
    n, reward = 0, 0.0
    for spot in spots:
        line = atlas.line_of_fire[spot.square, heading]
        hit_chance, missed = shot(atlas.wumpus_keys, atlas.regions[spot.region], spot.wumpus, line)
        reward += spot.mass * table.rewards.arrow
        for chance, wumpus, branch in (hit_chance, DEAD, EVENT), (1 - hit_chance, missed, 0):
            if chance > 0:
                children[n] = spot
                children[n].mass, children[n].wumpus, children[n].branch = spot.mass * chance, wumpus, branch
                n += 1
    return n, reward


@kernel
def is_armed(table: Table, spot: Record) -> bool:
    first = table.atlas.regions[spot.region].first_wumpus_factor
    return table.atlas.wumpus_keys[first + spot.wumpus] & ARMED != 0


@kernel
def smells(table: Table, part: Record) -> bool:
    smelly = False
    for beside in table.atlas.adjacent[part.square]:
        smelly |= beside != WALL and has(part.wumpus, beside)
    return smelly and part.wumpus_alive

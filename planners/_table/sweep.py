"""One sweep of value iteration: from the values with t steps left, those with t + 1.

The innermost loops run over the charts of one region. They share its geometry and lie side by side in
memory, so the compiler turns those of moves and turns into vector instructions. New squares and shots
read scattered entries: there, unsigned indices spare numba's test for negative ones.
"""

from __future__ import annotations

import numpy as np

from belief._masks import has
from planners._table.atlas import ARMED, DEAD, Atlas, shot
from wumpus._board import WALL
from wumpus._jit import Array, kernel
from wumpus._rules import Rewards
from wumpus._terms import LEFT_TURN, RIGHT_TURN, SLIP_TURNS


@kernel
def sweep(
    atlas: Atlas,
    regions: Array,
    slip_chances: Array,
    rewards: Rewards,
    old: Array,
    new: Array,
    arrivals: Array,
) -> None:
    """Fill in `new` for these regions. `arrivals` is scratch space of [square, heading, chart]."""
    for region in regions:
        visited = atlas.regions[region].visited
        for square, around in enumerate(atlas.adjacent):
            if has(visited, square):
                _revisit(atlas, region, square, rewards, old, arrivals[square])
            elif _touches(around, visited):
                _explore(atlas, region, square, rewards, old, arrivals[square])
        for square in range(len(atlas.adjacent)):
            if has(visited, square):
                for heading in range(4):
                    _move_or_turn(atlas, region, square, heading, slip_chances, arrivals, new)
                    _shoot_if_better(atlas, region, square, heading, rewards, old, new)


@kernel
def _touches(around: Array, visited: int) -> bool:
    touching = False
    for neighbour in around:
        touching |= neighbour != WALL and has(visited, neighbour)
    return touching


@kernel
def _revisit(atlas: Atlas, region: int, square: int, rewards: Rewards, old: Array, arrivals: Array) -> None:
    """The value of a step, be it a move, a bump or a turn, that ends on a visited square."""
    here = atlas.regions[region]
    for heading in range(4):
        values, arrival = old[atlas.rows[region, square, heading] :], arrivals[heading]
        for chart in range(here.n_pit_factors * here.n_wumpus_factors):
            arrival[chart] = values[chart] + np.float32(rewards.step)


@kernel
def _explore(atlas: Atlas, region: int, square: int, rewards: Rewards, old: Array, arrivals: Array) -> None:
    """The value of a step onto a new square: death, the gold, or one of four larger charts."""
    here = atlas.regions[region]
    beyond = atlas.region_of[here.visited | 1 << square]
    stride = np.uint32(atlas.regions[beyond].n_wumpus_factors)
    rows = atlas.rows[beyond, square]
    no_gold = np.float32(1 - here.gold_chance)
    gain = np.float32(rewards.step + here.gold_chance * rewards.gold - rewards.death)
    n_pit_factors, n_wumpus_factors = np.uint64(here.n_pit_factors), np.uint64(here.n_wumpus_factors)
    for wumpus in range(n_wumpus_factors):
        fresh, smelly = atlas.wumpus_branches[np.uint64(here.first_wumpus_factor) + wumpus, square]
        p_fresh, if_fresh = fresh.chance, old[fresh.factor :]
        p_smelly, if_smelly = smelly.chance, old[smelly.factor :]
        for pit in range(n_pit_factors):
            calm, breezy = atlas.pit_branches[np.uint64(here.first_pit_factor) + pit, square]
            p_calm, to_calm = calm.chance, calm.factor * stride
            p_breezy, to_breezy = breezy.chance, breezy.factor * stride
            now = np.float32(rewards.death) + (p_calm + p_breezy) * (p_fresh + p_smelly) * gain
            for heading in range(4):
                calm_row, breezy_row = rows[heading] + to_calm, rows[heading] + to_breezy
                if_calm = p_fresh * if_fresh[calm_row] + p_smelly * if_smelly[calm_row]
                if_breezy = p_fresh * if_fresh[breezy_row] + p_smelly * if_smelly[breezy_row]
                later = p_calm * if_calm + p_breezy * if_breezy
                arrivals[heading, pit * n_wumpus_factors + wumpus] = now + no_gold * later


@kernel
def _destination(atlas: Atlas, square: int, heading: int, slip: int) -> int:
    target = atlas.adjacent[square, (heading + SLIP_TURNS[slip]) % 4]
    return square if target == WALL else target


@kernel
def _move_or_turn(
    atlas: Atlas, region: int, square: int, heading: int, slip_chances: Array, arrivals: Array, new: Array
) -> None:
    """The best of going forward, turning either way, and stopping, which is worth 0."""
    here = atlas.regions[region]
    values = new[atlas.rows[region, square, heading] :]
    p_ahead, p_left, p_right = slip_chances
    ahead = arrivals[_destination(atlas, square, heading, 0), heading]
    left = arrivals[_destination(atlas, square, heading, 1), heading]
    right = arrivals[_destination(atlas, square, heading, 2), heading]
    turn_left = arrivals[square, (heading + LEFT_TURN) % 4]
    turn_right = arrivals[square, (heading + RIGHT_TURN) % 4]
    for chart in range(here.n_pit_factors * here.n_wumpus_factors):
        forward = p_ahead * ahead[chart] + p_left * left[chart] + p_right * right[chart]
        values[chart] = max(max(forward, np.float32(0)), max(turn_left[chart], turn_right[chart]))


@kernel
def _shoot_if_better(
    atlas: Atlas, region: int, square: int, heading: int, rewards: Rewards, old: Array, new: Array
) -> None:
    here = atlas.regions[region]
    line = atlas.line_of_fire[square, heading]
    for wumpus in range(here.n_wumpus_factors):
        key = atlas.wumpus_keys[here.first_wumpus_factor + wumpus]
        if key & ARMED and key & line:
            hit_chance, missed = shot(atlas.wumpus_keys, here, wumpus, line)
            first, stride = np.uint64(atlas.rows[region, square, heading]), np.uint64(here.n_wumpus_factors)
            if_hit, if_missed, values = old[DEAD:], old[missed:], new[wumpus:]
            for pit in range(np.uint64(here.n_pit_factors)):
                row = first + pit * stride
                value = rewards.arrow + hit_chance * if_hit[row] + (1 - hit_chance) * if_missed[row]
                values[row] = max(values[row], np.float32(value))

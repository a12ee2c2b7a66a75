"""One sweep of value iteration: from the values with t steps left, those with t + 1.

The innermost loops run over the knowledge states of one visited set, which share its geometry. The four
headings of each lie side by side in memory, and are worked on as one vector.
"""

from __future__ import annotations

import numpy as np

from belief.bitset import has
from planners.expectimax.table.relaxation.state_index import ARMED, DEAD, StateIndex, shot
from wumpus.board import WALL
from wumpus.dynamics import destination
from wumpus.jit.kernels import Array, kernel
from wumpus.jit.vectors import load, permuted, store
from wumpus.mechanics import Rewards
from wumpus.terms import LEFT_TURN, RIGHT_TURN

StateValues = Array  # [state]
ArrivalValues = Array  # [square, knowledge state, heading]: the value of a step that ends there

_AFTER_TURNING = (np.arange(4, dtype=np.int32) + np.array([[LEFT_TURN], [RIGHT_TURN]], np.int32)) % 4


@kernel
def sweep(
    index: StateIndex,
    visited_sets: Array,
    way_chances: Array,
    rewards: Rewards,
    old: StateValues,
    new: StateValues,
    arrivals: ArrivalValues,
) -> None:
    """Fill in `new` for these visited sets. `way_chances[way, heading]` says where a move goes."""
    for visited_set in visited_sets:
        visited = index.visited_sets[visited_set].visited
        for square, around in enumerate(index.adjacent):
            if has(visited, square):
                _revisit(index, visited_set, square, rewards, old, arrivals[square])
            elif _touches(around, visited):
                _explore(index, visited_set, square, rewards, old, arrivals[square])
        for square in range(len(index.adjacent)):
            if has(visited, square):
                _move_or_turn(index, visited_set, square, way_chances, arrivals, new)
                _shoot_if_better(index, visited_set, square, rewards, old, new)


@kernel
def _touches(around: Array, visited: int) -> bool:
    touching = False
    for neighbour in around:
        touching |= neighbour != WALL and has(visited, neighbour)
    return touching


@kernel
def _revisit(
    index: StateIndex, visited_set: int, square: int, rewards: Rewards, old: StateValues, arrivals: Array
) -> None:
    """The value of a step, be it a move, a bump or a turn, that ends on a visited square."""
    here, row = index.visited_sets[visited_set], index.rows[visited_set, square]
    for at in range(0, 4 * here.n_pit_factors * here.n_wumpus_factors, 4):
        store(arrivals, at, load(old, row + at, 4) + rewards.step)


@kernel
def _explore(
    index: StateIndex, visited_set: int, square: int, rewards: Rewards, old: StateValues, arrivals: Array
) -> None:
    """The value of a step onto a new square: death, the gold, or one of four larger knowledge states."""
    here = index.visited_sets[visited_set]
    beyond = index.number_of[here.visited | 1 << square]
    row, stride = index.rows[beyond, square], 4 * index.visited_sets[beyond].n_wumpus_factors
    headings = load(index.headings, 4 * beyond, 4)
    no_gold, death = np.float32(1 - here.gold_chance), np.float32(rewards.death)
    gain = np.float32(rewards.step + here.gold_chance * rewards.gold - rewards.death)
    for pit in range(here.n_pit_factors):
        factor = here.first_pit_factor + pit
        p_calm, p_breezy = index.pit_chances[index.pit_rows[factor], square]
        calm, breezy = index.pit_successors[factor, square]
        if_calm, if_breezy = row + stride * calm, row + stride * breezy
        for wumpus in range(here.n_wumpus_factors):
            factor = here.first_wumpus_factor + wumpus
            p_fresh, p_smelly = index.wumpus_chances[index.wumpus_rows[factor], square]
            fresh, smelly = index.wumpus_successors[factor, square]
            if_fresh, if_smelly = 4 * fresh, 4 * smelly
            later = p_fresh * (
                p_calm * load(old, if_calm + if_fresh, 4) + p_breezy * load(old, if_breezy + if_fresh, 4)
            ) + p_smelly * (
                p_calm * load(old, if_calm + if_smelly, 4) + p_breezy * load(old, if_breezy + if_smelly, 4)
            )
            now = death + (p_calm + p_breezy) * (p_fresh + p_smelly) * gain
            store(
                arrivals,
                4 * (pit * here.n_wumpus_factors + wumpus),
                now + no_gold * permuted(later, headings),
            )


@kernel
def _move_or_turn(
    index: StateIndex,
    visited_set: int,
    square: int,
    way_chances: Array,
    arrivals: ArrivalValues,
    new: StateValues,
) -> None:
    """The best of going forward, turning either way, and stopping, which is worth 0."""
    here, row = index.visited_sets[visited_set], index.rows[visited_set, square]
    left, right = load(_AFTER_TURNING, 0, 4), load(_AFTER_TURNING, 4, 4)
    p_north, north = load(way_chances, 0, 4), arrivals[destination(index.adjacent, square, 0, 0)[0]]
    p_east, east = load(way_chances, 4, 4), arrivals[destination(index.adjacent, square, 1, 0)[0]]
    p_south, south = load(way_chances, 8, 4), arrivals[destination(index.adjacent, square, 2, 0)[0]]
    p_west, west = load(way_chances, 12, 4), arrivals[destination(index.adjacent, square, 3, 0)[0]]
    staying = arrivals[square]
    for at in range(0, 4 * here.n_pit_factors * here.n_wumpus_factors, 4):
        forward = p_north * load(north, at, 4) + p_south * load(south, at, 4)
        forward += p_east * load(east, at, 4) + p_west * load(west, at, 4)
        turned = max(permuted(load(staying, at, 4), left), permuted(load(staying, at, 4), right))
        store(new, row + at, max(max(forward, turned), 0.0))


@kernel
def _shoot_if_better(
    index: StateIndex, visited_set: int, square: int, rewards: Rewards, old: StateValues, new: StateValues
) -> None:
    """Unsigned indices spare numba's test for negative ones."""
    here = index.visited_sets[visited_set]
    row = index.rows[visited_set, square]
    stride, arrow = np.uint64(4 * here.n_wumpus_factors), np.float32(rewards.arrow)
    for wumpus in range(here.n_wumpus_factors):
        key = index.wumpus_keys[here.first_wumpus_factor + wumpus]
        for heading in range(4):
            line = index.line_of_fire[square, heading]
            if key & ARMED and key & line:
                chance, missed = shot(index.wumpus_keys, here, wumpus, line)
                p_hit, p_miss, at = np.float32(chance), np.float32(1 - chance), np.uint64(row + heading)
                if_hit, if_missed, before = np.uint64(4 * DEAD), np.uint64(4 * missed), np.uint64(4 * wumpus)
                for _ in range(here.n_pit_factors):
                    value = arrow + p_hit * old[at + if_hit] + p_miss * old[at + if_missed]
                    new[at + before] = max(new[at + before], value)
                    at += stride

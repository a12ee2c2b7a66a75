"""One sweep of value iteration: from the values with t steps left, those with t + 1.

The innermost loops run over the knowledge states of one visited set. They share its geometry and lie side by
side in memory, so the compiler turns those of moves and turns into vector instructions. New squares and shots
read scattered entries: there, unsigned indices spare numba's test for negative ones.
"""

from __future__ import annotations

import numpy as np

from belief.bitset import has
from planners.heuristics.relaxation.state_index import ARMED, DEAD, StateIndex, shot
from wumpus.board import WALL
from wumpus.dynamics import destination
from wumpus.presets import Rewards
from wumpus.support.jit import Array, kernel
from wumpus.terms import LEFT_TURN, RIGHT_TURN

StateValues = Array  # [state]
ArrivalValues = Array  # [square, heading, knowledge state], or its row for one square


@kernel
def sweep(
    index: StateIndex,
    visited_sets: Array,
    slip_chances: Array,
    rewards: Rewards,
    old: StateValues,
    new: StateValues,
    arrivals: ArrivalValues,
) -> None:
    """Fill in `new` for these visited sets. `arrivals` is scratch space."""
    for visited_set in visited_sets:
        visited = index.visited_sets[visited_set].visited
        for square, around in enumerate(index.adjacent):
            if has(visited, square):
                _revisit(index, visited_set, square, rewards, old, arrivals[square])
            elif _touches(around, visited):
                _explore(index, visited_set, square, rewards, old, arrivals[square])
        for square in range(len(index.adjacent)):
            if has(visited, square):
                for heading in range(4):
                    _move_or_turn(index, visited_set, square, heading, slip_chances, arrivals, new)
                    _shoot_if_better(index, visited_set, square, heading, rewards, old, new)


@kernel
def _touches(around: Array, visited: int) -> bool:
    touching = False
    for neighbour in around:
        touching |= neighbour != WALL and has(visited, neighbour)
    return touching


@kernel
def _revisit(
    index: StateIndex,
    visited_set: int,
    square: int,
    rewards: Rewards,
    old: StateValues,
    arrivals: ArrivalValues,
) -> None:
    """The value of a step, be it a move, a bump or a turn, that ends on a visited square."""
    here = index.visited_sets[visited_set]
    for heading in range(4):
        values, arrival = old[index.rows[visited_set, square, heading] :], arrivals[heading]
        for knowledge in range(here.n_pit_factors * here.n_wumpus_factors):
            arrival[knowledge] = values[knowledge] + np.float32(rewards.step)


@kernel
def _explore(
    index: StateIndex,
    visited_set: int,
    square: int,
    rewards: Rewards,
    old: StateValues,
    arrivals: ArrivalValues,
) -> None:
    """The value of a step onto a new square: death, the gold, or one of four larger knowledge states."""
    here = index.visited_sets[visited_set]
    beyond = index.number_of[here.visited | 1 << square]
    stride = np.uint32(index.visited_sets[beyond].n_wumpus_factors)
    rows = index.rows[beyond, square]
    no_gold = np.float32(1 - here.gold_chance)
    gain = np.float32(rewards.step + here.gold_chance * rewards.gold - rewards.death)
    n_pit_factors, n_wumpus_factors = np.uint64(here.n_pit_factors), np.uint64(here.n_wumpus_factors)
    for wumpus in range(n_wumpus_factors):
        fresh, smelly = index.wumpus_branches[np.uint64(here.first_wumpus_factor) + wumpus, square]
        p_fresh, if_fresh = fresh.chance, old[fresh.factor :]
        p_smelly, if_smelly = smelly.chance, old[smelly.factor :]
        for pit in range(n_pit_factors):
            calm, breezy = index.pit_branches[np.uint64(here.first_pit_factor) + pit, square]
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
def _move_or_turn(
    index: StateIndex,
    visited_set: int,
    square: int,
    heading: int,
    slip_chances: Array,
    arrivals: ArrivalValues,
    new: StateValues,
) -> None:
    """The best of going forward, turning either way, and stopping, which is worth 0."""
    here = index.visited_sets[visited_set]
    values = new[index.rows[visited_set, square, heading] :]
    p_ahead, p_left, p_right = slip_chances
    ahead = arrivals[destination(index.adjacent, square, heading, 0)[0], heading]
    left = arrivals[destination(index.adjacent, square, heading, 1)[0], heading]
    right = arrivals[destination(index.adjacent, square, heading, 2)[0], heading]
    turn_left = arrivals[square, (heading + LEFT_TURN) % 4]
    turn_right = arrivals[square, (heading + RIGHT_TURN) % 4]
    for knowledge in range(here.n_pit_factors * here.n_wumpus_factors):
        forward = p_ahead * ahead[knowledge] + p_left * left[knowledge] + p_right * right[knowledge]
        values[knowledge] = max(max(forward, np.float32(0)), max(turn_left[knowledge], turn_right[knowledge]))


@kernel
def _shoot_if_better(
    index: StateIndex,
    visited_set: int,
    square: int,
    heading: int,
    rewards: Rewards,
    old: StateValues,
    new: StateValues,
) -> None:
    here = index.visited_sets[visited_set]
    line = index.line_of_fire[square, heading]
    for wumpus in range(here.n_wumpus_factors):
        key = index.wumpus_keys[here.first_wumpus_factor + wumpus]
        if key & ARMED and key & line:
            hit_chance, missed = shot(index.wumpus_keys, here, wumpus, line)
            first, stride = (
                np.uint64(index.rows[visited_set, square, heading]),
                np.uint64(here.n_wumpus_factors),
            )
            if_hit, if_missed, values = old[DEAD:], old[missed:], new[wumpus:]
            for pit in range(np.uint64(here.n_pit_factors)):
                row = first + pit * stride
                value = rewards.arrow + hit_chance * if_hit[row] + (1 - hit_chance) * if_missed[row]
                values[row] = max(values[row], np.float32(value))

"""Value iteration over the state index: from the values with t steps left, those with t + 1.

`solve` keeps the values at a few stored horizons. `layers` shares each sweep out among threads, by visited
set. Within a visited set, `_sweep` first finds the value of arriving on each square, and then the best action
on each. The innermost loops run over the set's knowledge states, which share its geometry. The four headings
of each lie side by side in memory, and are worked on as one vector.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

import numpy as np

from belief.bitset import has
from planners.expectimax.table.relaxation.state_index import (
    ARMED,
    DEAD,
    StateIndex,
    n_knowledge_states,
    shot,
    states_per_set,
)
from wumpus.board import WALL
from wumpus.dynamics import RuleTables, destination, way_of
from wumpus.jit.kernels import Array, kernel
from wumpus.jit.vectors import load, permuted, store
from wumpus.rules import Rewards
from wumpus.support.progress import Progress
from wumpus.support.runtime import thread_pool
from wumpus.terms import LEFT_TURN, N_SLIPS, RIGHT_TURN

SOLVER_VERSION = 3  # part of every cache key: raise it when the state index or the values change

UNITS_PER_POINT = 64  # values lie in 0..MAX_TABLE_GOLD and are kept as 16-bit numbers

# The numbers of steps left for which values are kept. By the last, the start's value has all but settled.
# Under slip a value is an estimate anyway, so the table is read between a few. Without slip it is the truth,
# and settles while the stored horizons are still evenly spaced.
HORIZON_SPACING = 5
HORIZONS_WITH_SLIP = (5, 12, 25, 50, 100, 300)
HORIZONS_WITHOUT_SLIP = (*range(HORIZON_SPACING, 61, HORIZON_SPACING), 75, 100, 150, 300)

_SHARES_PER_WORKER = 8

# [left or right, heading]: the heading after that turn
_AFTER_TURNING = (np.arange(4, dtype=np.int32) + np.array([[LEFT_TURN], [RIGHT_TURN]], np.int32)) % 4

StateValues = Array  # [state]
ArrivalValues = Array  # [square, knowledge state, heading]: the value of a step that ends there


def stored_horizons(max_steps: int, fp_candidates: tuple[float, ...]) -> tuple[int, ...]:
    """The horizons that a table keeps: up to the first that covers the step limit."""
    horizons = HORIZONS_WITHOUT_SLIP if 1 in fp_candidates else HORIZONS_WITH_SLIP
    n_shorter = sum(horizon < max_steps for horizon in horizons)
    return horizons[: n_shorter + 1]


def solve(
    index: StateIndex, rules: RuleTables, horizons: tuple[int, ...], workers: int, progress: Progress
) -> Array:
    """[state, stored horizon]: its relaxed value, in UNITS_PER_POINT."""
    task = f"Solving the table for fp {rules.slip_chances[0, 0]:.4g}"
    last = horizons[-1]
    values = np.zeros((states_per_set(index.visited_sets).sum(), len(horizons)), np.uint16)
    progress(task, 1, last)
    for steps, layer in layers(index, rules, workers):
        progress(task, steps, last)
        if steps in horizons:
            has_changed = _store(layer, values, horizons.index(steps))
            if steps == last or not has_changed:
                break
    progress(task, last, last)
    return values


def layers(index: StateIndex, rules: RuleTables, workers: int) -> Iterator[tuple[int, StateValues]]:
    """Yield (steps left, values) for 2, 3, 4... steps. With one step all are 0: no time to move and grab.

    The arrays are used again, so read each before asking for the next.
    """
    sizes = states_per_set(index.visited_sets)
    old, new = np.zeros((2, sizes.sum()), np.float32)
    way_chances = np.zeros((4, 4), np.float32)
    for heading, slip in np.ndindex(4, N_SLIPS):
        way_chances[way_of(heading, slip), heading] = rules.slip_chances[0, slip]
    arrivals_shape = len(index.adjacent), n_knowledge_states(index.visited_sets).max(), 4

    def sweep_share(visited_sets: Array) -> None:
        arrivals = np.empty(arrivals_shape, np.float32)
        _sweep(index, visited_sets, way_chances, rules.rewards, old, new, arrivals)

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


@kernel
def _sweep(
    index: StateIndex,
    visited_sets: Array,
    way_chances: Array,
    rewards: Rewards,
    old: StateValues,
    new: StateValues,
    arrivals: ArrivalValues,
) -> None:
    """Fill in `new` for these visited sets. `way_chances[way, heading]` is the chance of moving that way."""
    for visited_set in visited_sets:
        visited = index.visited_sets[visited_set].visited
        for square, neighbours in enumerate(index.adjacent):
            if has(visited, square):
                _arrive_on_visited(index, visited_set, square, rewards, old, arrivals[square])
            elif _any_visited(neighbours, visited):
                _arrive_on_new(index, visited_set, square, rewards, old, arrivals[square])
        for square in range(len(index.adjacent)):
            if has(visited, square):
                _move_or_turn(index, visited_set, square, way_chances, arrivals, new)
                _shoot_if_better(index, visited_set, square, rewards, old, new)


@kernel
def _any_visited(neighbours: Array, visited: int) -> bool:
    found = False
    for neighbour in neighbours:
        found |= neighbour != WALL and has(visited, neighbour)
    return found


@kernel
def _arrive_on_visited(
    index: StateIndex, visited_set: int, square: int, rewards: Rewards, old: StateValues, arrivals: Array
) -> None:
    """Fill in the value of a step, be it a move, a bump or a turn, that ends on a visited square."""
    here = index.visited_sets[visited_set]
    row = index.rows[visited_set, square]
    for at in range(0, 4 * here.n_pit_factors * here.n_wumpus_factors, 4):
        store(arrivals, at, load(old, row + at, 4) + rewards.step)


@kernel
def _arrive_on_new(
    index: StateIndex, visited_set: int, square: int, rewards: Rewards, old: StateValues, arrivals: Array
) -> None:
    """Fill in the value of a step onto a new square: death, the gold, or one of four knowledge states."""
    here = index.visited_sets[visited_set]
    visited_after = index.number_of[here.visited | 1 << square]
    row = index.rows[visited_after, square]
    stride = 4 * index.visited_sets[visited_after].n_wumpus_factors  # from one pit factor to the next
    headings = load(index.headings, 4 * visited_after, 4)
    p_no_gold = np.float32(1 - here.gold_chance)
    death = np.float32(rewards.death)
    gain_by_surviving = np.float32(rewards.step + here.gold_chance * rewards.gold - rewards.death)

    for pit in range(here.n_pit_factors):
        pit_factor = here.first_pit_factor + pit
        p_calm, p_breezy = index.pit_chances[index.pit_rows[pit_factor], square]
        after_calm, after_breeze = index.pit_successors[pit_factor, square]
        calm, breezy = row + stride * after_calm, row + stride * after_breeze
        for wumpus in range(here.n_wumpus_factors):
            wumpus_factor = here.first_wumpus_factor + wumpus
            p_fresh, p_smelly = index.wumpus_chances[index.wumpus_rows[wumpus_factor], square]
            after_fresh, after_stench = index.wumpus_successors[wumpus_factor, square]
            fresh, smelly = 4 * after_fresh, 4 * after_stench

            if_fresh = p_calm * load(old, calm + fresh, 4) + p_breezy * load(old, breezy + fresh, 4)
            if_smelly = p_calm * load(old, calm + smelly, 4) + p_breezy * load(old, breezy + smelly, 4)
            later = p_fresh * if_fresh + p_smelly * if_smelly
            now = death + (p_calm + p_breezy) * (p_fresh + p_smelly) * gain_by_surviving
            at = 4 * (pit * here.n_wumpus_factors + wumpus)
            store(arrivals, at, now + p_no_gold * permuted(later, headings))


@kernel
def _move_or_turn(
    index: StateIndex,
    visited_set: int,
    square: int,
    way_chances: Array,
    arrivals: ArrivalValues,
    new: StateValues,
) -> None:
    """Fill in the best of going forward, turning either way, and stopping, which is worth 0."""
    here = index.visited_sets[visited_set]
    row = index.rows[visited_set, square]
    left, right = load(_AFTER_TURNING, 0, 4), load(_AFTER_TURNING, 4, 4)
    # For each way: each heading's chance of going that way, and the values of arriving where it leads.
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
    """Raise each state's value to that of a shot, where one can hit.

    The indices are unsigned, which spares numba's test for negative ones.
    """
    here = index.visited_sets[visited_set]
    row = index.rows[visited_set, square]
    stride = np.uint64(4 * here.n_wumpus_factors)  # from one pit factor to the next
    arrow = np.float32(rewards.arrow)
    for wumpus in range(here.n_wumpus_factors):
        key = index.wumpus_keys[here.first_wumpus_factor + wumpus]
        for heading in range(4):
            line = index.line_of_fire[square, heading]
            if key & ARMED and key & line:
                chance, after_miss = shot(index.wumpus_keys, here, wumpus, line)
                p_hit, p_miss = np.float32(chance), np.float32(1 - chance)
                hit, missed = np.uint64(4 * DEAD), np.uint64(4 * after_miss)
                before = np.uint64(4 * wumpus)
                at = np.uint64(row + heading)
                for _ in range(here.n_pit_factors):
                    value = arrow + p_hit * old[at + hit] + p_miss * old[at + missed]
                    new[at + before] = max(new[at + before], value)
                    at += stride

"""Expectimax with ceilings at the leaves. It drops nothing, so what it finds is a bound too.

It works on a whole span of steps left at once, since they share one tree. As in uba's search, a value is
not divided by its node's probability. `effort` is a budget, which a node shares among its branches.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief._parts import total_mass
from planners._bound.ceilings import SLACK, UNITS_PER_POINT
from planners._moves import EVENT, N_BRANCHES, N_MOVES, SHOT, TURNS_NEEDED
from planners._table.load import Table
from planners._uba.spots import MAX_CHILDREN, SPOT, fire, go_forward, is_armed, state_of
from wumpus._jit import Array, Record, inlined_kernel, kernel, widen

MAX_SPOTS = 2048  # a larger belief is a leaf
_LEVELS = 48
_DECAY = 0.8  # of the effort at each move, so that even a branch with no rivals ends
_NEAR_TIE = 0.25  # points; a move that leads by less is not worth a search

_VACANT = -1


class Workspace(NamedTuple):
    spots: Array  # [level, spot]
    children: Array  # [level, child]
    hopes: Array  # [level, move, steps left]
    values: Array  # [level, steps left]
    found: Array  # [level, steps left]: what a search makes of one move
    slots: Array  # a hash table, for merging
    halt: Array  # [0], shared by all threads: once set, every move not yet searched keeps its hope


def new_workspace(max_steps: int, halt: Array) -> Workspace:
    return Workspace(
        np.empty((_LEVELS, MAX_CHILDREN * MAX_SPOTS), SPOT),
        np.empty((_LEVELS, MAX_CHILDREN * MAX_SPOTS), SPOT),
        np.empty((_LEVELS, N_MOVES, max_steps + 1)),
        np.empty((_LEVELS, max_steps + 1)),
        np.empty((_LEVELS, max_steps + 1)),
        np.empty(4 * MAX_CHILDREN * MAX_SPOTS, np.int32),
        halt,
    )


@kernel
def bound(
    table: Table,
    ceilings: Array,
    work: Workspace,
    level: int,
    n: int,
    heading: int,
    low: int,
    high: int,
    effort: float,
    only: int,
) -> None:
    """Bound the belief in this level's first `n` spots for `low <= steps left < high`, into `work.values`.

    With `only` a step ahead is allowed, and is searched whatever it is worth.
    """
    spots, hopes, values = work.spots[level, :n], work.hopes[level], work.values[level]
    found, mass = work.found[level], total_mass(spots)
    _fill(values, low, high, -np.inf if only else 0.0)
    n_moves = 1 if only else N_MOVES if is_armed(table, spots[0]) else SHOT
    for move in range(n_moves):
        if only:
            _fill(hopes[move], low, high, np.inf)
        elif move < SHOT:
            _step_hope(table, ceilings, spots, heading, move, low, high, hopes[move])
        else:
            _shot_hope(table, ceilings, work, level, n, heading, move, low, high)

    searched = 0
    while effort >= 1 and n <= MAX_SPOTS and level + 2 < _LEVELS and not work.halt[0]:
        move, first, end = _most_hopeful(hopes[:n_moves], values, searched, low, high, _NEAR_TIE * mass)
        if first >= end:
            break
        searched |= 1 << move
        cost, faced = TURNS_NEEDED[move % 4] + 1, (heading + move) % 4
        first = max(first, cost + 1)  # with no step to spare after it, a move earns nothing
        n_children, reward = expand(table, spots, faced, move, work.children[level])
        _fill(found, first, end, reward)
        for branch in range(N_BRANCHES * (first < end)):
            kept = merge_branch(work.children[level, :n_children], branch, work.spots[level + 1], work.slots)
            if kept:
                share = _DECAY * effort * total_mass(work.spots[level + 1, :kept]) / mass
                bound(
                    table, ceilings, work, level + 1, kept, faced, first - cost, end - cost, share, widen(0)
                )
                _add(work.values[level + 1], cost, first, end, found)
        for t in range(first, end):
            hopes[move, t] = min(hopes[move, t], found[t])
        _raise_to(hopes[move], low, high, values)
    for move in range(n_moves):
        _raise_to(hopes[move], low, high, values)


@kernel
def expand(table: Table, spots: Array, faced: int, move: int, children: Array) -> tuple[int, float]:
    """A move's children, and a bound on its reward, given time to grab any gold that it finds."""
    if move < SHOT:
        n, reward = go_forward(table, spots, faced, widen(2), children)
    else:
        n, reward = fire(table, spots, faced, children)
    return n, reward + total_mass(spots) * (TURNS_NEEDED[move % 4] * table.rewards.step + SLACK)


@kernel
def _step_hope(
    table: Table, ceilings: Array, spots: Array, heading: int, move: int, low: int, high: int, hope: Array
) -> None:
    """The spots must agree on this step, and are told apart after it."""
    turns = TURNS_NEEDED[move]
    _fill(hope, low, high, total_mass(spots) * turns * table.rewards.step)
    first = max(low, turns)
    for spot in spots:
        row, weight = ceilings[state_of(table, spot, (heading + move) % 4)], spot.mass / UNITS_PER_POINT
        for t in range(np.uint64(first), np.uint64(max(high, first))):  # unsigned, so that it vectorises
            hope[t] += weight * row[t - np.uint64(turns)]


@kernel
def _shot_hope(
    table: Table,
    ceilings: Array,
    work: Workspace,
    level: int,
    n: int,
    heading: int,
    move: int,
    low: int,
    high: int,
) -> None:
    """The table has no shots. After one, the spots that hear the same must agree on a step."""
    hope, best, each = work.hopes[level, move], work.values[level + 1], work.found[level + 1]
    cost, faced, first = (
        TURNS_NEEDED[move % 4] + 1,
        (heading + move) % 4,
        max(low, TURNS_NEEDED[move % 4] + 1),
    )
    n_children, reward = expand(table, work.spots[level, :n], faced, move, work.children[level])
    _fill(hope, low, high, reward)
    for branch in EVENT, 0:
        kept = _copy_branch(work.children[level, :n_children], branch, work.spots[level + 1])
        if not kept and branch == EVENT:
            return  # a sure miss is worse than waiting
        _fill(best, first - cost, high - cost, 0.0)
        for step in range(SHOT * (kept > 0)):
            _step_hope(
                table, ceilings, work.spots[level + 1, :kept], faced, step, first - cost, high - cost, each
            )
            _raise_to(each, first - cost, high - cost, best)
        _add(best, cost, first, high, hope)


@kernel
def _most_hopeful(
    hopes: Array, values: Array, searched: int, low: int, high: int, tie: float
) -> tuple[int, int, int]:
    """The move that stands furthest above the values so far, and the span of steps where it does."""
    chosen, lead = 0, 0.0
    for move, hope in enumerate(hopes):
        if not searched >> move & 1:
            excess = 0.0
            for t in range(low, high):
                excess += max(hope[t] - values[t] - tie, 0.0)
            if excess > lead:
                chosen, lead = move, excess
    first, end = high, low
    for t in range(low, high if lead else low):
        if hopes[chosen, t] > values[t] + tie:
            first, end = min(first, t), t + 1
    return chosen, first, end


@kernel
def merge_branch(children: Array, branch: int, spots: Array, slots: Array) -> int:
    """Collect the children on one branch, adding up the masses of equal ones."""
    n = _copy_branch(children, branch, spots)
    if n < 4:
        return n
    n_slots, kept = 8, 0
    while n_slots < 2 * n:
        n_slots *= 2
    for slot in range(n_slots):
        slots[slot] = _VACANT
    for spot in spots[:n]:
        slot = _key(spot) * 0x2545F4914F6CDD1D >> 40 & (n_slots - 1)
        while slots[slot] != _VACANT and _key(spots[slots[slot]]) != _key(spot):
            slot = (slot + 1) & (n_slots - 1)
        if slots[slot] == _VACANT:
            slots[slot], spots[kept] = kept, spot
            kept += 1
        else:
            spots[slots[slot]].mass += spot.mass
    return kept


@kernel
def _key(spot: Record) -> int:
    return widen(spot.region) << 32 | widen(spot.pit) << 16 | widen(spot.wumpus) << 8 | widen(spot.square)


@kernel
def _copy_branch(children: Array, branch: int, spots: Array) -> int:
    n = 0
    for child in children:
        if child.branch == branch and child.mass > 0:
            spots[n] = child
            n += 1
    return n


@inlined_kernel
def _fill(row: Array, low: int, high: int, value: float) -> None:
    span = row[low : max(high, low)]
    for t in range(len(span)):
        span[t] = value


@inlined_kernel
def _add(source: Array, delay: int, low: int, high: int, target: Array) -> None:
    later, span = source[low - delay :], target[low : max(high, low)]
    for t in range(len(span)):
        span[t] += later[t]


@inlined_kernel
def _raise_to(source: Array, low: int, high: int, target: Array) -> None:
    floor, span = source[low:], target[low : max(high, low)]
    for t in range(len(span)):
        span[t] = max(span[t], floor[t])

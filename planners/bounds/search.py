"""Expectimax with upper bounds at the leaves. It drops nothing, so what it finds is a bound too.

It works on a whole span of steps left at once, since they share one tree. As in uba's search, a value is
not divided by its node's probability. `effort` is a budget, which a node shares among its branches.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief.factored import total_weight
from planners.bounds.table import SLACK, UNITS_PER_POINT, BoundTable, ByHorizon
from planners.expectimax.successors import (
    INDEXED_COMPONENT,
    MAX_CHILDREN,
    IndexedComponent,
    IndexedComponents,
    is_armed,
    state_of,
    successors,
)
from planners.heuristics.relaxation.table import Table
from planners.macro_actions import EVENT, N_BRANCHES, N_MACROS, SHOT, TURNS_NEEDED
from wumpus.support.jit import Array, inlined_kernel, kernel, widen

MAX_COMPONENTS = 2048  # a larger belief is a leaf
_LEVELS = 48
_DECAY = 0.8  # of the effort at each move, so that even a branch with no rivals ends
_NEAR_TIE = 0.25  # points; a move that leads by less is not worth a search

_VACANT = -1


class Workspace(NamedTuple):
    components: Array  # [level, component]
    children: Array  # [level, child]
    upper_bounds: Array  # [level, move, steps left]
    values: Array  # [level, steps left]
    found: Array  # [level, steps left]: what a search makes of one move
    slots: Array  # a hash table, for merging
    halt: Array  # [0], shared by all threads: once set, every move not yet searched keeps its upper bound


def new_workspace(max_steps: int, halt: Array) -> Workspace:
    return Workspace(
        np.empty((_LEVELS, MAX_CHILDREN * MAX_COMPONENTS), INDEXED_COMPONENT),
        np.empty((_LEVELS, MAX_CHILDREN * MAX_COMPONENTS), INDEXED_COMPONENT),
        np.empty((_LEVELS, N_MACROS, max_steps + 1)),
        np.empty((_LEVELS, max_steps + 1)),
        np.empty((_LEVELS, max_steps + 1)),
        np.empty(4 * MAX_CHILDREN * MAX_COMPONENTS, np.int32),
        halt,
    )


@kernel
def bound(
    table: Table,
    bounds: BoundTable,
    work: Workspace,
    level: int,
    n: int,
    heading: int,
    low: int,
    high: int,
    effort: float,
    only: int,
) -> None:
    """Bound the belief in this level's first `n` components for `low <= steps left < high`, into `work.values`.

    With `only` a step ahead is allowed, and is searched whatever it is worth.
    """
    components, upper_bounds, values = (
        work.components[level, :n],
        work.upper_bounds[level],
        work.values[level],
    )
    found, weight = work.found[level], total_weight(components)
    _fill(values, low, high, -np.inf if only else 0.0)
    n_macros = 1 if only else N_MACROS if is_armed(table, components[0]) else SHOT
    for macro in range(n_macros):
        if only:
            _fill(upper_bounds[macro], low, high, np.inf)
        elif macro < SHOT:
            _bound_step(table, bounds, components, heading, macro, low, high, upper_bounds[macro])
        else:
            _bound_shot(table, bounds, work, level, n, heading, macro, low, high)

    searched = 0
    while effort >= 1 and n <= MAX_COMPONENTS and level + 2 < _LEVELS and not work.halt[0]:
        macro, first, end = _most_promising(
            upper_bounds[:n_macros], values, searched, low, high, _NEAR_TIE * weight
        )
        if first >= end:
            break
        searched |= 1 << macro
        cost, faced = TURNS_NEEDED[macro % 4] + 1, (heading + macro) % 4
        first = max(first, cost + 1)  # with no step to spare after it, a move earns nothing
        n_children, reward = expand(table, components, faced, macro, work.children[level])
        _fill(found, first, end, reward)
        for branch in range(N_BRANCHES * (first < end)):
            kept = merge_branch(
                work.children[level, :n_children], branch, work.components[level + 1], work.slots
            )
            if kept:
                share = _DECAY * effort * total_weight(work.components[level + 1, :kept]) / weight
                bound(table, bounds, work, level + 1, kept, faced, first - cost, end - cost, share, widen(0))
                _add(work.values[level + 1], cost, first, end, found)
        for t in range(first, end):
            upper_bounds[macro, t] = min(upper_bounds[macro, t], found[t])
        _raise_to(upper_bounds[macro], low, high, values)
    for macro in range(n_macros):
        _raise_to(upper_bounds[macro], low, high, values)


@kernel
def expand(
    table: Table, components: IndexedComponents, faced: int, macro: int, children: IndexedComponents
) -> tuple[int, float]:
    """A move's children, and a bound on its reward, given time to grab any gold that it finds."""
    n, reward = successors(table, components, macro >= SHOT, faced, widen(2), children)
    return n, reward + total_weight(components) * (TURNS_NEEDED[macro % 4] * table.rules.rewards.step + SLACK)


@kernel
def _bound_step(
    table: Table,
    bounds: BoundTable,
    components: IndexedComponents,
    heading: int,
    macro: int,
    low: int,
    high: int,
    upper_bound: ByHorizon,
) -> None:
    """The components must agree on this step, and are told apart after it."""
    turns = TURNS_NEEDED[macro]
    _fill(upper_bound, low, high, total_weight(components) * turns * table.rules.rewards.step)
    first = max(low, turns)
    for component in components:
        row, scale = (
            bounds[state_of(table, component, (heading + macro) % 4)],
            component.weight / UNITS_PER_POINT,
        )
        for t in range(np.uint64(first), np.uint64(max(high, first))):  # unsigned, so that it vectorises
            upper_bound[t] += scale * row[t - np.uint64(turns)]


@kernel
def _bound_shot(
    table: Table,
    bounds: BoundTable,
    work: Workspace,
    level: int,
    n: int,
    heading: int,
    macro: int,
    low: int,
    high: int,
) -> None:
    """The table has no shots. After one, the components that hear the same must agree on a step."""
    upper_bound, best, each = work.upper_bounds[level, macro], work.values[level + 1], work.found[level + 1]
    cost, faced, first = (
        TURNS_NEEDED[macro % 4] + 1,
        (heading + macro) % 4,
        max(low, TURNS_NEEDED[macro % 4] + 1),
    )
    n_children, reward = expand(table, work.components[level, :n], faced, macro, work.children[level])
    _fill(upper_bound, low, high, reward)
    for branch in EVENT, 0:
        kept = _copy_branch(work.children[level, :n_children], branch, work.components[level + 1])
        if not kept and branch == EVENT:
            return  # a sure miss is worse than waiting
        _fill(best, first - cost, high - cost, 0.0)
        for step in range(SHOT * (kept > 0)):
            _bound_step(
                table, bounds, work.components[level + 1, :kept], faced, step, first - cost, high - cost, each
            )
            _raise_to(each, first - cost, high - cost, best)
        _add(best, cost, first, high, upper_bound)


@kernel
def _most_promising(
    upper_bounds: Array, values: ByHorizon, searched: int, low: int, high: int, tie: float
) -> tuple[int, int, int]:
    """The move that stands furthest above the values so far, and the span of steps where it does."""
    chosen, lead = 0, 0.0
    for macro, upper_bound in enumerate(upper_bounds):
        if not searched >> macro & 1:
            excess = 0.0
            for t in range(low, high):
                excess += max(upper_bound[t] - values[t] - tie, 0.0)
            if excess > lead:
                chosen, lead = macro, excess
    first, end = high, low
    for t in range(low, high if lead else low):
        if upper_bounds[chosen, t] > values[t] + tie:
            first, end = min(first, t), t + 1
    return chosen, first, end


@kernel
def merge_branch(
    children: IndexedComponents, branch: int, components: IndexedComponents, slots: Array
) -> int:
    """Collect the children on one branch, adding up the weights of equal ones."""
    n = _copy_branch(children, branch, components)
    if n < 4:
        return n
    n_slots, kept = 8, 0
    while n_slots < 2 * n:
        n_slots *= 2
    for slot in range(n_slots):
        slots[slot] = _VACANT
    for component in components[:n]:
        slot = _key(component) * 0x2545F4914F6CDD1D >> 40 & (n_slots - 1)
        while slots[slot] != _VACANT and _key(components[slots[slot]]) != _key(component):
            slot = (slot + 1) & (n_slots - 1)
        if slots[slot] == _VACANT:
            slots[slot], components[kept] = kept, component
            kept += 1
        else:
            components[slots[slot]].weight += component.weight
    return kept


@kernel
def _key(component: IndexedComponent) -> int:
    return (
        widen(component.visited_set) << 32
        | widen(component.pit) << 16
        | widen(component.wumpus) << 8
        | widen(component.square)
    )


@kernel
def _copy_branch(children: IndexedComponents, branch: int, components: IndexedComponents) -> int:
    n = 0
    for child in children:
        if child.branch == branch and child.weight > 0:
            components[n] = child
            n += 1
    return n


@inlined_kernel
def _fill(row: ByHorizon, low: int, high: int, value: float) -> None:
    span = row[low : max(high, low)]
    for t in range(len(span)):
        span[t] = value


@inlined_kernel
def _add(source: ByHorizon, delay: int, low: int, high: int, target: ByHorizon) -> None:
    later, span = source[low - delay :], target[low : max(high, low)]
    for t in range(len(span)):
        span[t] += later[t]


@inlined_kernel
def _raise_to(source: ByHorizon, low: int, high: int, target: ByHorizon) -> None:
    floor, span = source[low:], target[low : max(high, low)]
    for t in range(len(span)):
        span[t] = max(span[t], floor[t])

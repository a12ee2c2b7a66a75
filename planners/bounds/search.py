"""Expectimax with upper bounds at the leaves. It drops nothing, so what it finds is a bound too.

It works on a whole span of steps left at once, since they share one tree. As in uba's search, a value is
not divided by its node's probability. `effort` is a budget, which a node shares among its branches.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from belief.factored import total_weight
from planners.bounds.table import SLACK, UNITS_PER_POINT, BoundTable, ByHorizon
from planners.expectimax.table.relaxation.table import Table
from planners.expectimax.table.successors import (
    INDEXED_COMPONENT,
    MAX_CHILDREN,
    IndexedComponent,
    IndexedComponents,
    is_armed,
    state_of,
    successors,
)
from planners.macro_actions import EVENT, N_BRANCHES, N_MACROS, SHOT, TURNS_NEEDED
from wumpus.jit.kernels import Array, inlined_kernel, kernel, widen
from wumpus.jit.structs import Struct

MAX_COMPONENTS = 2048  # a larger belief is a leaf
_LEVELS = 48
_DECAY = 0.8  # of the effort at each level, so that even a branch with no rivals ends
_NEAR_TIE = 0.25  # points; a macro-action that leads by less is not worth a search

_VACANT = -1


@dataclass(frozen=True)
class Workspace(Struct):
    """The tables, and one thread's memory."""

    table: Table
    bounds: BoundTable
    components: Array  # [level, component]
    children: Array  # [level, child]
    upper_bounds: Array  # [level, macro-action, steps left]
    values: Array  # [level, steps left]
    found: Array  # [level, steps left]: what a search makes of one macro-action
    slots: Array  # a hash table, for merging
    halt: Array  # [0], shared by all threads: once set, whatever is not yet searched keeps its upper bound


class Span(NamedTuple):
    """The first `n` components on a level of the workspace, for `low <= steps left < high`."""

    level: int
    n: int
    heading: int
    low: int
    high: int


def new_workspace(table: Table, bounds: BoundTable, halt: Array) -> Workspace:
    n_children, n_horizons = MAX_CHILDREN * MAX_COMPONENTS, bounds.shape[1]
    components, children = np.empty((2, _LEVELS, n_children), INDEXED_COMPONENT)
    upper_bounds, (values, found) = (
        np.empty((_LEVELS, N_MACROS, n_horizons)),
        np.empty((2, _LEVELS, n_horizons)),
    )
    slots = np.empty(4 * n_children, np.int32)
    return Workspace(table, bounds, components, children, upper_bounds, values, found, slots, halt)


@kernel
def bound(work: Workspace, span: Span, effort: float, only_ahead: int) -> None:
    """Write an upper bound for each number of steps left into `work.values`.

    With `only_ahead`, the one macro-action is a step ahead, and it is searched whatever it is worth.
    """
    level, n, heading, low, high = span
    components, upper_bounds = work.components[level, :n], work.upper_bounds[level]
    values, found, weight = work.values[level], work.found[level], total_weight(components)
    _fill(values, low, high, -np.inf if only_ahead else 0.0)
    n_macros = 1 if only_ahead else N_MACROS if is_armed(work.table, components[0]) else SHOT
    for macro in range(n_macros):
        if only_ahead:
            _fill(upper_bounds[macro], low, high, np.inf)
        elif macro < SHOT:
            _bound_step(work, span, macro, upper_bounds[macro])
        else:
            _bound_shot(work, span, macro, upper_bounds[macro])

    searched = 0
    while effort >= 1 and n <= MAX_COMPONENTS and level + 2 < _LEVELS and not work.halt[0]:
        macro, first, end = _most_promising(
            upper_bounds[:n_macros], values, searched, span, _NEAR_TIE * weight
        )
        if first >= end:
            break
        searched |= 1 << macro
        cost, faced = TURNS_NEEDED[macro % 4] + 1, (heading + macro) % 4
        first = max(first, cost + 1)  # with no step to spare after it, it earns nothing
        children, below = work.children[level], work.components[level + 1]
        n_children, reward = expand(work.table, components, faced, macro, children)
        _fill(found, first, end, reward)
        for branch in range(N_BRANCHES * (first < end)):
            kept = merge_branch(children[:n_children], branch, below, work.slots)
            if kept:
                share = _DECAY * effort * total_weight(below[:kept]) / weight
                bound(work, Span(level + 1, kept, faced, first - cost, end - cost), share, widen(0))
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
    """A macro-action's children, and a bound on its reward, given time to grab any gold that it finds."""
    n, reward = successors(table, components, macro >= SHOT, faced, widen(2), children)
    return n, reward + total_weight(components) * (TURNS_NEEDED[macro % 4] * table.rules.rewards.step + SLACK)


@inlined_kernel
def _bound_step(work: Workspace, span: Span, macro: int, upper_bound: ByHorizon) -> None:
    """The components must agree on this step, and are told apart after it."""
    components, turns = work.components[span.level, : span.n], TURNS_NEEDED[macro]
    _fill(upper_bound, span.low, span.high, total_weight(components) * turns * work.table.rules.rewards.step)
    first = max(span.low, turns)
    for component in components:
        row = work.bounds[state_of(work.table, component, (span.heading + macro) % 4)]
        scale = component.weight / UNITS_PER_POINT
        for t in range(np.uint64(first), np.uint64(max(span.high, first))):  # unsigned, so that it vectorises
            upper_bound[t] += scale * row[t - np.uint64(turns)]


@kernel
def _bound_shot(work: Workspace, span: Span, macro: int, upper_bound: ByHorizon) -> None:
    """The table has no shots. After one, the components that hear the same must agree on a step."""
    level, n, heading, low, high = span
    best, each = work.values[level + 1], work.found[level + 1]
    cost, faced = TURNS_NEEDED[macro % 4] + 1, (heading + macro) % 4
    first = max(low, cost)
    n_children, reward = expand(work.table, work.components[level, :n], faced, macro, work.children[level])
    _fill(upper_bound, low, high, reward)
    for branch in EVENT, 0:
        kept = _copy_branch(work.children[level, :n_children], branch, work.components[level + 1])
        if not kept and branch == EVENT:
            return  # a sure miss is worse than waiting
        after = Span(level + 1, kept, faced, first - cost, high - cost)
        _fill(best, after.low, after.high, 0.0)
        for step in range(SHOT * (kept > 0)):
            _bound_step(work, after, step, each)
            _raise_to(each, after.low, after.high, best)
        _add(best, cost, first, high, upper_bound)


@kernel
def _most_promising(
    upper_bounds: Array, values: ByHorizon, searched: int, span: Span, tie: float
) -> tuple[int, int, int]:
    """The macro-action that stands furthest above the values so far, and the steps left where it does."""
    low, high = span.low, span.high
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

"""Expectimax with upper bounds at the leaves. It drops nothing, so what it finds is a bound too.

At a leaf the components of a belief must agree on one more step, and are told apart after it: the table of
bounds has the value of that. Searching a macro-action delays the telling by one more step, which lowers its
bound. Only a macro-action whose bound stands above those that have been searched is worth searching.

It works on a whole span of steps left at once, since they share one tree. As in uba's search, a value is not
divided by its node's probability. `effort` is a budget, which a node shares among its branches.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from belief.factored import total_weight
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

UNITS_PER_POINT = 32  # values lie in -1000..1000 and are kept as 16-bit numbers, always rounded up

# Points added at each step, so that rounding cannot take a bound below the optimum. The chances and the
# relaxed values are 32-bit floats, which err by under half of this a step on values within 1,000 points of 0.
SLACK = 0.002

MAX_COMPONENTS = 2048  # a larger belief is a leaf
_LEVELS = 48
_DECAY = 0.8  # of the effort at each level, so that even a branch with no rivals ends
_NEAR_TIE = 0.25  # points; a macro-action that leads by less is not worth a search

_VACANT = -1  # a slot of the hash table
_HASH_MULTIPLIER = 0x2545F4914F6CDD1D

BoundTable = Array  # [state, steps left], in UNITS_PER_POINT; `planners.bounds.table` fills it
ByHorizon = Array  # [steps left]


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
    halt: Array  # [1], shared by all threads: once set, whatever is not yet searched keeps its upper bound


class Span(NamedTuple):
    """The first `n` components on a level of the workspace, for `low <= steps left < high`."""

    level: int
    n: int
    heading: int
    low: int
    high: int


class SearchThreads:
    """A pool of threads, each with a workspace of its own on the same tables."""

    def __init__(self, pool: Executor, table: Table, bounds: BoundTable, halt: Array) -> None:
        self.table = table
        self.bounds = bounds
        self._pool = pool
        self._halt = halt
        self._this_thread = threading.local()

    def map(
        self, task: Callable[[Any, Workspace], None], items: Iterable[Any], time_used: Callable[[], float]
    ) -> Iterator[None]:
        """Run the task on each item, and yield as each is done. Once `time_used` reaches 1, skip the rest."""

        def run(item: Any) -> None:
            if not hasattr(self._this_thread, "work"):
                self._this_thread.work = self._new_workspace()
            if time_used() < 1:
                task(item, self._this_thread.work)

        return self._pool.map(run, items)

    def _new_workspace(self) -> Workspace:
        n_children = MAX_CHILDREN * MAX_COMPONENTS
        n_horizons = self.bounds.shape[1]
        return Workspace(
            table=self.table,
            bounds=self.bounds,
            components=np.empty((_LEVELS, n_children), INDEXED_COMPONENT),
            children=np.empty((_LEVELS, n_children), INDEXED_COMPONENT),
            upper_bounds=np.empty((_LEVELS, N_MACROS, n_horizons)),
            values=np.empty((_LEVELS, n_horizons)),
            found=np.empty((_LEVELS, n_horizons)),
            slots=np.empty(4 * n_children, np.int32),
            halt=self._halt,
        )


@kernel
def bound_belief(work: Workspace, span: Span, effort: float, only_ahead: int) -> None:
    """Write the belief's upper bound for each number of steps left into `work.values[span.level]`.

    With `only_ahead`, the one macro-action is a step ahead, and it is searched whatever it is worth.
    """
    level, n, heading, low, high = span
    components = work.components[level, :n]
    upper_bounds = work.upper_bounds[level]
    values = work.values[level]
    found = work.found[level]
    weight = total_weight(components)

    # Bound each macro-action by the table. `values` holds the best of stopping and those searched so far.
    if only_ahead:
        n_macros = 1
        _fill(values, low, high, -np.inf)
        _fill(upper_bounds[0], low, high, np.inf)
    else:
        n_macros = n_macros_of(work.table, components[0])
        _fill(values, low, high, 0.0)
        for macro in range(SHOT):
            _bound_step(work, span, macro, upper_bounds[macro])
        for macro in range(SHOT, n_macros):
            _bound_shot(work, span, macro, upper_bounds[macro])

    # Search the macro-actions whose bounds stand above those values, the most promising first.
    searched = 0  # a bit for each macro-action
    tie = _NEAR_TIE * weight
    while effort >= 1 and n <= MAX_COMPONENTS and level + 2 < _LEVELS and not work.halt[0]:
        macro, first, end = _most_promising(upper_bounds[:n_macros], values, searched, span, tie)
        if first >= end:
            break
        searched |= 1 << macro
        n_steps = TURNS_NEEDED[macro % 4] + 1
        faced = (heading + macro) % 4
        first = max(first, n_steps + 1)  # with no step to spare after it, it earns nothing
        if first < end:
            children = work.children[level]
            below = work.components[level + 1]
            n_children, reward = expand(work.table, components, faced, macro, children)
            _fill(found, first, end, reward)
            for branch in range(N_BRANCHES):
                n_below = merge_branch(children[:n_children], branch, below, work.slots)
                if n_below:
                    share = _DECAY * effort * total_weight(below[:n_below]) / weight
                    after = Span(level + 1, n_below, faced, first - n_steps, end - n_steps)
                    bound_belief(work, after, share, widen(0))
                    _add_delayed(work.values[level + 1], n_steps, first, end, found)
            for t in range(first, end):
                upper_bounds[macro, t] = min(upper_bounds[macro, t], found[t])
        _raise_to(upper_bounds[macro], low, high, values)

    # A macro-action that was not searched keeps its bound.
    for macro in range(n_macros):
        _raise_to(upper_bounds[macro], low, high, values)


@inlined_kernel
def n_macros_of(table: Table, component: IndexedComponent) -> int:
    """Return how many macro-actions there are: the four steps, and the four shots while one could kill."""
    return N_MACROS if is_armed(table, component) else SHOT


@kernel
def expand(
    table: Table, components: IndexedComponents, faced: int, macro: int, children: IndexedComponents
) -> tuple[int, float]:
    """Write a macro-action's children. Return their number, and a bound on its reward.

    The reward assumes that there is time to grab any gold that it finds.
    """
    n, reward = successors(table, components, macro >= SHOT, faced, widen(2), children)
    return n, reward + total_weight(components) * (TURNS_NEEDED[macro % 4] * table.rules.rewards.step + SLACK)


@inlined_kernel
def _bound_step(work: Workspace, span: Span, macro: int, upper_bound: ByHorizon) -> None:
    """Bound a step by the table: the components must agree on this step, and are told apart after it."""
    components = work.components[span.level, : span.n]
    turns = TURNS_NEEDED[macro]
    _fill(upper_bound, span.low, span.high, total_weight(components) * turns * work.table.rules.rewards.step)
    first = max(span.low, turns)
    for component in components:
        row = work.bounds[state_of(work.table, component, (span.heading + macro) % 4)]
        scale = component.weight / UNITS_PER_POINT
        for t in range(np.uint64(first), np.uint64(max(span.high, first))):  # unsigned, so that it vectorises
            upper_bound[t] += scale * row[t - np.uint64(turns)]


@kernel
def _bound_shot(work: Workspace, span: Span, macro: int, upper_bound: ByHorizon) -> None:
    """Bound a shot, which the table lacks: the components that hear the same must agree on the next step."""
    level, n, heading, low, high = span
    best_step = work.values[level + 1]
    this_step = work.found[level + 1]
    n_steps = TURNS_NEEDED[macro % 4] + 1
    faced = (heading + macro) % 4
    first = max(low, n_steps)
    n_children, reward = expand(work.table, work.components[level, :n], faced, macro, work.children[level])
    _fill(upper_bound, low, high, reward)
    for branch in EVENT, 0:  # a scream, and silence
        n_below = _copy_branch(work.children[level, :n_children], branch, work.components[level + 1])
        if not n_below and branch == EVENT:
            return  # a sure miss is worse than waiting
        if n_below:
            after = Span(level + 1, n_below, faced, first - n_steps, high - n_steps)
            _fill(best_step, after.low, after.high, 0.0)
            for step in range(SHOT):
                _bound_step(work, after, step, this_step)
                _raise_to(this_step, after.low, after.high, best_step)
            _add_delayed(best_step, n_steps, first, high, upper_bound)


@kernel
def _most_promising(
    upper_bounds: Array, values: ByHorizon, searched: int, span: Span, tie: float
) -> tuple[int, int, int]:
    """Return the unsearched macro-action whose bound stands furthest above the values, and where it does.

    That is for `first <= steps left < end`, which is empty if none leads by more than `tie`.
    """
    low, high = span.low, span.high
    chosen = 0
    largest_lead = 0.0
    for macro, upper_bound in enumerate(upper_bounds):
        if not searched >> macro & 1:
            lead = 0.0
            for t in range(low, high):
                lead += max(upper_bound[t] - values[t] - tie, 0.0)
            if lead > largest_lead:
                chosen = macro
                largest_lead = lead
    first, end = high, low
    if largest_lead:
        for t in range(low, high):
            if upper_bounds[chosen, t] > values[t] + tie:
                first, end = min(first, t), t + 1
    return chosen, first, end


@kernel
def merge_branch(
    children: IndexedComponents, branch: int, components: IndexedComponents, slots: Array
) -> int:
    """Collect the children on one branch, adding up the weights of equal ones. Return their number."""
    n = _copy_branch(children, branch, components)
    if n < 4:
        return n  # too few to be worth merging

    # A hash table with open addressing, at most half full.
    n_slots = 8
    while n_slots < 2 * n:
        n_slots *= 2
    for slot in range(n_slots):
        slots[slot] = _VACANT
    n_distinct = 0
    for component in components[:n]:
        slot = (_key(component) * _HASH_MULTIPLIER >> 40) & (n_slots - 1)
        while slots[slot] != _VACANT and _key(components[slots[slot]]) != _key(component):
            slot = (slot + 1) & (n_slots - 1)
        if slots[slot] == _VACANT:
            slots[slot] = n_distinct
            components[n_distinct] = component
            n_distinct += 1
        else:
            components[slots[slot]].weight += component.weight
    return n_distinct


@kernel
def _key(component: IndexedComponent) -> int:
    """Return a number that is the same for two components only if they differ in nothing but weight."""
    return (
        widen(component.visited_set) << 32
        | widen(component.pit) << 16
        | widen(component.wumpus) << 8
        | widen(component.square)
    )


@kernel
def _copy_branch(children: IndexedComponents, branch: int, components: IndexedComponents) -> int:
    """Copy the children on one branch into `components`, and return their number."""
    n = 0
    for child in children:
        if child.branch == branch and child.weight > 0:
            components[n] = child
            n += 1
    return n


# These three work on `low <= t < high`. They loop over slices from 0, so that the loops vectorise.


@inlined_kernel
def _fill(row: ByHorizon, low: int, high: int, value: float) -> None:
    """Set `row[t]` to the value."""
    span = row[low : max(high, low)]
    for t in range(len(span)):
        span[t] = value


@inlined_kernel
def _add_delayed(source: ByHorizon, delay: int, low: int, high: int, target: ByHorizon) -> None:
    """Add `source[t - delay]` to `target[t]`."""
    later = source[low - delay :]
    span = target[low : max(high, low)]
    for t in range(len(span)):
        span[t] += later[t]


@inlined_kernel
def _raise_to(source: ByHorizon, low: int, high: int, target: ByHorizon) -> None:
    """Raise `target[t]` to `source[t]`, where that is higher."""
    floor = source[low:]
    span = target[low : max(high, low)]
    for t in range(len(span)):
        span[t] = max(span[t], floor[t])

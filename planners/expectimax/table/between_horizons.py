"""Optimal play without slip.

The table is then the truth, but only at its stored horizons. Between them this searches every action down to
the next one, at most four steps away, in place of interpolating.
"""

from __future__ import annotations

from planners.expectimax.table.relaxation.solve import HORIZON_SPACING
from planners.expectimax.table.relaxation.table import Table
from planners.expectimax.table.search import Node, Stack
from planners.expectimax.table.successors import (
    IndexedComponent,
    interpolation_for,
    is_armed,
    relaxed_value,
    state_of,
    successors,
)
from planners.macro_actions import N_MACROS, SHOT, STOP, TURNS_NEEDED
from wumpus.jit.kernels import kernel, widen
from wumpus.terms import LEFT_TURN, RIGHT_TURN

LEVELS_NEEDED = HORIZON_SPACING + 1


@kernel
def best_exact_macro(table: Table, stack: Stack, root: Node, macros: int, best: float) -> tuple[float, int]:
    """As `search.best_macro`, for a root of one component."""
    components, children, chosen = stack.components[0, :1], stack.children[0, 0], STOP
    for macro in range(N_MACROS):
        turns, faced = TURNS_NEEDED[macro % 4], (root.heading + macro) % 4
        if macros >> macro & 1 and turns < root.steps and (macro < SHOT or is_armed(table, components[0])):
            n, value = successors(table, components, macro >= SHOT, faced, root.steps - turns, children)
            value += turns * table.rules.rewards.step
            for child in children[:n]:
                value += _exact_value(table, stack, widen(1), child, faced, root.steps - turns - 1)
            if value > best:
                best, chosen = value, macro
    return best, chosen


@kernel
def _exact_value(
    table: Table, stack: Stack, level: int, component: IndexedComponent, heading: int, steps: int
) -> float:
    """A component's value times its weight."""
    if _table_suffices(table, component, heading, steps):
        return component.weight * relaxed_value(
            table, component, heading, interpolation_for(table.horizons, steps)
        )
    alone, children, best = stack.components[level, :1], stack.children[level, 0], 0.0
    alone[0] = component
    for turn in LEFT_TURN, RIGHT_TURN:
        turned = _exact_value(table, stack, level + 1, component, (heading + turn) % 4, steps - 1)
        best = max(best, component.weight * table.rules.rewards.step + turned)
    for shoots in range(1 + is_armed(table, component)):
        n, value = successors(table, alone, shoots == 1, heading, steps, children)
        for child in children[:n]:
            value += _exact_value(table, stack, level + 1, child, heading, steps - 1)
        best = max(best, value)
    return best


@kernel
def _table_suffices(table: Table, component: IndexedComponent, heading: int, steps: int) -> bool:
    """At a stored horizon, or between two that agree, since an extra step never hurts."""
    if steps <= 1 or steps % HORIZON_SPACING == 0:
        return True
    lower, upper, _, _ = interpolation_for(table.horizons, steps)
    values, state = table.values[component.candidate], state_of(table, component, heading)
    return values[state, upper] == (values[state, lower] if upper else 0)

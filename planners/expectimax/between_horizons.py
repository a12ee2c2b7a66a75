"""Optimal play without slip.

The table is then the truth, but only on its stored horizons. Between them this plays out every action down to the
next stored horizon, at most four steps away, in place of interpolating.
"""

from __future__ import annotations

from planners.expectimax.search import Stack
from planners.expectimax.successors import (
    fire,
    go_forward,
    interpolation_for,
    is_armed,
    relaxed_value,
    state_of,
)
from planners.heuristics.relaxation.solve import HORIZON_SPACING
from planners.heuristics.relaxation.table import Table
from planners.macro_actions import N_MACROS, SHOT, STOP, TURNS_NEEDED
from wumpus.support.jit import Record, kernel, widen
from wumpus.terms import LEFT_TURN, RIGHT_TURN

LEVELS_NEEDED = HORIZON_SPACING + 1


@kernel
def best_exact_macro(
    table: Table, stack: Stack, heading: int, steps: int, macros: int, best: float
) -> tuple[float, int]:
    """As `search`, for the one component at the root."""
    root, children = stack.components[0, :1], stack.children[0, 0]
    best_macro = STOP
    for macro in range(N_MACROS):
        turns, faced = TURNS_NEEDED[macro % 4], (heading + macro) % 4
        if not macros >> macro & 1 or turns >= steps or (macro >= SHOT and not is_armed(table, root[0])):
            continue
        if macro < SHOT:
            n, value = go_forward(table, root, faced, steps - turns, children)
        else:
            n, value = fire(table, root, faced, children)
        value += turns * table.rewards.step
        for child in children[:n]:
            value += _exact_value(table, stack, widen(1), child, faced, steps - turns - 1)
        if value > best:
            best, best_macro = value, macro
    return best, best_macro


@kernel
def _exact_value(
    table: Table, stack: Stack, level: int, component: Record, heading: int, steps: int
) -> float:
    """A component's value times its weight."""
    if _table_suffices(table, component, heading, steps):
        return component.weight * relaxed_value(
            table, component, heading, interpolation_for(table.horizons, steps)
        )
    alone, children = stack.components[level, :1], stack.children[level, 0]
    alone[0] = component
    best = 0.0
    for turn in LEFT_TURN, RIGHT_TURN:
        turned = _exact_value(table, stack, level + 1, component, (heading + turn) % 4, steps - 1)
        best = max(best, component.weight * table.rewards.step + turned)
    for shooting in range(1 + is_armed(table, component)):
        if shooting:
            n, value = fire(table, alone, heading, children)
        else:
            n, value = go_forward(table, alone, heading, steps, children)
        for child in children[:n]:
            value += _exact_value(table, stack, level + 1, child, heading, steps - 1)
        best = max(best, value)
    return best


@kernel
def _table_suffices(table: Table, component: Record, heading: int, steps: int) -> bool:
    """On a stored horizon, or between two that agree: an extra step never hurts, so all values between them do too."""
    if steps <= 1 or steps % HORIZON_SPACING == 0:
        return True
    interpolation = interpolation_for(table.horizons, steps)
    values, state = table.values[component.candidate], state_of(table, component, heading)
    return values[interpolation.upper, state] == (
        values[interpolation.lower, state] if interpolation.upper else 0
    )

"""Optimal play without slip.

The table then holds the true values, but only for some numbers of steps left, its stored horizons. Between
two of them this module does not interpolate: it tries every action down to the next stored horizon, which is
at most four steps away.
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

LEVELS_NEEDED = HORIZON_SPACING + 1  # of the stack


@kernel
def best_exact_macro(table: Table, stack: Stack, root: Node) -> tuple[float, int]:
    """The exact value of a root of one component, and its best macro-action, which may be STOP."""
    components = stack.components[0, :1]
    children = stack.children[0, 0]
    best, chosen = 0.0, STOP
    for macro in range(N_MACROS):
        turns = TURNS_NEEDED[macro % 4]
        if turns < root.steps and (macro < SHOT or is_armed(table, components[0])):
            faced = (root.heading + macro) % 4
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
    """A component's optimal value, times its weight."""
    if _table_suffices(table, component, heading, steps):
        interpolation = interpolation_for(table.horizons, steps)
        state = state_of(table, component, heading)
        return component.weight * relaxed_value(table, component.candidate, state, interpolation)

    best = 0.0  # of stopping
    for turn in LEFT_TURN, RIGHT_TURN:
        turned = _exact_value(table, stack, level + 1, component, (heading + turn) % 4, steps - 1)
        best = max(best, component.weight * table.rules.rewards.step + turned)

    belief = stack.components[level, :1]
    belief[0] = component
    children = stack.children[level, 0]
    for shoots in False, True:
        if shoots and not is_armed(table, component):
            continue
        n, value = successors(table, belief, shoots, heading, steps, children)
        for child in children[:n]:
            value += _exact_value(table, stack, level + 1, child, heading, steps - 1)
        best = max(best, value)
    return best


@kernel
def _table_suffices(table: Table, component: IndexedComponent, heading: int, steps: int) -> bool:
    """Whether `steps` is a stored horizon, or lies between two that agree, as an extra step never hurts."""
    if steps <= 1 or steps % HORIZON_SPACING == 0:
        return True
    lower, upper, _, _ = interpolation_for(table.horizons, steps)
    values = table.values[component.candidate, state_of(table, component, heading)]
    if upper == 0:  # below it is the horizon of one step, where every value is 0
        return values[upper] == 0
    return values[upper] == values[lower]

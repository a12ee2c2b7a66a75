"""Optimal play without slip.

The table is then the truth, but only on its rungs. Between them this plays out every action down to the
next rung, at most four steps away, in place of interpolating.
"""

from __future__ import annotations

from planners._moves import N_MOVES, SHOT, STOP, TURNS_NEEDED
from planners._table.load import Table
from planners._table.solve import RUNG_SPACING
from planners._uba.search import Stack
from planners._uba.spots import blend_for, fire, go_forward, is_armed, state_of, told_value
from wumpus._jit import Record, kernel, widen
from wumpus._terms import LEFT_TURN, RIGHT_TURN

LEVELS_NEEDED = RUNG_SPACING + 1


@kernel
def best_exact_move(
    table: Table, stack: Stack, heading: int, steps: int, moves: int, best: float
) -> tuple[float, int]:
    """As `search`, for the one spot at the root."""
    root, children = stack.spots[0, :1], stack.children[0, 0]
    best_move = STOP
    for move in range(N_MOVES):
        turns, faced = TURNS_NEEDED[move % 4], (heading + move) % 4
        if not moves >> move & 1 or turns >= steps or (move >= SHOT and not is_armed(table, root[0])):
            continue
        if move < SHOT:
            n, value = go_forward(table, root, faced, steps - turns, children)
        else:
            n, value = fire(table, root, faced, children)
        value += turns * table.rewards.step
        for child in children[:n]:
            value += _exact_value(table, stack, widen(1), child, faced, steps - turns - 1)
        if value > best:
            best, best_move = value, move
    return best, best_move


@kernel
def _exact_value(table: Table, stack: Stack, level: int, spot: Record, heading: int, steps: int) -> float:
    """A spot's value times its mass."""
    if _table_suffices(table, spot, heading, steps):
        return spot.mass * told_value(table, spot, heading, blend_for(table.rungs, steps))
    alone, children = stack.spots[level, :1], stack.children[level, 0]
    alone[0] = spot
    best = 0.0
    for turn in LEFT_TURN, RIGHT_TURN:
        turned = _exact_value(table, stack, level + 1, spot, (heading + turn) % 4, steps - 1)
        best = max(best, spot.mass * table.rewards.step + turned)
    for shooting in range(1 + is_armed(table, spot)):
        if shooting:
            n, value = fire(table, alone, heading, children)
        else:
            n, value = go_forward(table, alone, heading, steps, children)
        for child in children[:n]:
            value += _exact_value(table, stack, level + 1, child, heading, steps - 1)
        best = max(best, value)
    return best


@kernel
def _table_suffices(table: Table, spot: Record, heading: int, steps: int) -> bool:
    """On a rung, or between two that agree: an extra step never hurts, so all values between them do too."""
    if steps <= 1 or steps % RUNG_SPACING == 0:
        return True
    blend = blend_for(table.rungs, steps)
    values, state = table.values[spot.candidate], state_of(table, spot, heading)
    return values[blend.upper, state] == (values[blend.lower, state] if blend.upper else 0)

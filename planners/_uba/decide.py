"""From a belief to an action. One game or a whole batch, every decision is made by `decide`."""

from __future__ import annotations

import numpy as np

from planners._moves import SHOT, UNDECIDED, carry_out
from planners._table.load import Table
from planners._uba.exact import best_exact_move
from planners._uba.leaves import Critic
from planners._uba.search import ALL_MOVES, Settings, Stack, search, sensible_moves
from planners._uba.spots import locate, smells
from wumpus import Action
from wumpus._jit import Array, kernel, widen
from wumpus._terms import STENCH

ANY = -1


@kernel
def evaluate(
    table: Table, critic: Critic, settings: Settings, stack: Stack, parts: Array, steps: int, first: int
) -> tuple[float, int]:
    """The value of a belief in which the gold is unseen, and the move that earns it.

    `first` is ANY, or else GO_FORWARD or SHOOT to learn what that action is worth, however bad.
    """
    root, heading = widen(0), widen(parts[0].heading)
    n = locate(table, parts, settings.grain, stack.spots[root])
    moves = ALL_MOVES if first == ANY else 1 << (SHOT if first == Action.SHOOT else 0)
    floor = 0.0 if first == ANY else -np.inf
    if len(parts) == 1 and table.slip_chances[parts[0].candidate, 0] == 1:
        return best_exact_move(table, stack, heading, steps, moves, floor)
    if first == ANY:
        moves = sensible_moves(STENCH * smells(table, parts[0]))
    return search(table, critic, settings, stack, root, n, heading, steps, moves, floor)


@kernel
def decide(
    table: Table, critic: Critic, settings: Settings, stack: Stack, parts: Array, steps: int, intent: int
) -> tuple[int, int]:
    """The next action, and the intent to pass back in with the next belief.

    Turning and waiting reveal nothing and leave less time. Searching again after them would only
    confirm the intent, so it is kept.
    """
    if parts[0].gold_at == parts[0].square:
        return Action.GRAB.value, UNDECIDED
    move = (
        evaluate(table, critic, settings, stack, parts, steps, widen(ANY))[1]
        if intent == UNDECIDED
        else intent
    )
    return carry_out(move)


@kernel
def decide_many(
    table: Table,
    critic: Critic,
    settings: Settings,
    stack: Stack,
    parts: Array,
    bounds: Array,
    steps: int,
    minds: Array,
) -> None:
    for i, mind in enumerate(minds):
        belief = parts[bounds[i] : bounds[i + 1]]
        mind.action, mind.intent = decide(table, critic, settings, stack, belief, steps, mind.intent)

"""From a belief to an action. One game or a whole batch, every decision is made by `decide`."""

from __future__ import annotations

import numpy as np

from belief._masks import has
from planners._table.load import Table
from planners._uba.exact import best_exact_move
from planners._uba.search import ALL_MOVES, SHOT, STOP, Settings, Stack, search
from planners._uba.spots import locate
from wumpus import Action
from wumpus._jit import Array, kernel, widen
from wumpus._terms import LEFT_TURN, RIGHT_TURN

ANY = -1

# An agent's intent is the move that it is partway through, STOP, or else:
UNDECIDED = -2


@kernel
def evaluate(
    table: Table, settings: Settings, stack: Stack, parts: Array, steps: int, first: int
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
    return search(table, settings, stack, root, n, heading, steps, moves, floor)


@kernel
def decide(
    table: Table, settings: Settings, stack: Stack, parts: Array, steps: int, intent: int
) -> tuple[int, int]:
    """The next action, and the intent to pass back in with the next belief.

    Turning and waiting reveal nothing and leave less time. Searching again after them would only
    confirm the intent, so it is kept.
    """
    if has(parts[0].gold, parts[0].square):
        return Action.GRAB.value, UNDECIDED
    move = evaluate(table, settings, stack, parts, steps, widen(ANY))[1] if intent == UNDECIDED else intent
    if move == STOP:
        return Action.NO_OP.value, STOP
    if move % 4 == 0:
        return (Action.SHOOT.value if move == SHOT else Action.GO_FORWARD.value), UNDECIDED
    if move % 4 == LEFT_TURN:
        return Action.TURN_LEFT.value, move - LEFT_TURN
    return Action.TURN_RIGHT.value, move - RIGHT_TURN


@kernel
def decide_many(
    table: Table,
    settings: Settings,
    stack: Stack,
    parts: Array,
    bounds: Array,
    steps: int,
    intents: Array,
    actions: Array,
) -> None:
    for i, intent in enumerate(intents):
        actions[i], intents[i] = decide(
            table, settings, stack, parts[bounds[i] : bounds[i + 1]], steps, intent
        )

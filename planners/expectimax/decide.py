"""From a belief to an action. One game or a whole batch, every decision is made by `decide`."""

from __future__ import annotations

import numpy as np

from planners.expectimax.between_horizons import best_exact_macro
from planners.expectimax.leaves import ValueNetwork
from planners.expectimax.search import ALL_MACROS, Settings, Stack, search, sensible_macros
from planners.expectimax.successors import locate, smells
from planners.heuristics.relaxation.table import Table
from planners.macro_actions import SHOT, UNDECIDED, next_action_of
from wumpus import Action
from wumpus.support.jit import Array, kernel, widen
from wumpus.terms import STENCH

ANY = -1


@kernel
def evaluate(
    table: Table,
    value_network: ValueNetwork,
    settings: Settings,
    stack: Stack,
    components: Array,
    steps: int,
    first: int,
) -> tuple[float, int]:
    """The value of a belief in which the gold is unseen, and the move that earns it.

    `first` is ANY, or else GO_FORWARD or SHOOT to learn what that action is worth, however bad.
    """
    root, heading = widen(0), widen(components[0].heading)
    n = locate(table, components, settings.merge_threshold, stack.components[root])
    macros = ALL_MACROS if first == ANY else 1 << (SHOT if first == Action.SHOOT else 0)
    floor = 0.0 if first == ANY else -np.inf
    if len(components) == 1 and table.slip_chances[components[0].candidate, 0] == 1:
        return best_exact_macro(table, stack, heading, steps, macros, floor)
    if first == ANY:
        macros = sensible_macros(STENCH * smells(table, components[0]))
    return search(table, value_network, settings, stack, root, n, heading, steps, macros, floor)


@kernel
def decide(
    table: Table,
    value_network: ValueNetwork,
    settings: Settings,
    stack: Stack,
    components: Array,
    steps: int,
    pending_macro: int,
) -> tuple[int, int]:
    """The next action, and the intent to pass back in with the next belief.

    Turning and waiting reveal nothing and leave less time. Searching again after them would only
    confirm the intent, so it is kept.
    """
    if components[0].gold_at == components[0].square:
        return Action.GRAB.value, UNDECIDED
    macro = (
        evaluate(table, value_network, settings, stack, components, steps, widen(ANY))[1]
        if pending_macro == UNDECIDED
        else pending_macro
    )
    return next_action_of(macro)


@kernel
def decide_many(
    table: Table,
    value_network: ValueNetwork,
    settings: Settings,
    stack: Stack,
    components: Array,
    offsets: Array,
    steps: int,
    memories: Array,
) -> None:
    for i, memory in enumerate(memories):
        belief = components[offsets[i] : offsets[i + 1]]
        memory.action, memory.pending_macro = decide(
            table, value_network, settings, stack, belief, steps, memory.pending_macro
        )

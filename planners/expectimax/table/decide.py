"""From a belief to an action. One game or a whole batch, every decision is made by `decide`."""

from __future__ import annotations

import numpy as np

from belief.arrays import Offsets
from belief.bayes_filter import senses_on
from belief.factored import Components
from belief.model import BeliefModel
from belief.queries import is_on_gold
from planners.batch import Memories
from planners.expectimax.table.between_horizons import best_exact_macro
from planners.expectimax.table.search import (
    ALL_MACROS,
    Node,
    TableSearch,
    best_macro,
    sensible_macros,
)
from planners.expectimax.table.successors import locate
from planners.macro_actions import SHOT, STOP, UNDECIDED, next_action_of
from wumpus import Action
from wumpus.jit.kernels import kernel, widen

ANY = -1


@kernel
def evaluate(
    search: TableSearch, model: BeliefModel, components: Components, steps: int, first: int
) -> tuple[float, int]:
    """The value of a belief in which the gold is unseen, and the macro-action that earns it.

    `first` is ANY, or else GO_FORWARD or SHOOT to learn what that action is worth, however bad.
    """
    table, stack, component = search.table, search.stack, components[0]
    n = locate(table, components, search.settings.merge_threshold, stack.components[0])
    if n == 0:
        return 0.0, STOP
    root = Node(widen(0), n, widen(component.heading), steps)
    macros = ALL_MACROS if first == ANY else 1 << (SHOT if first == Action.SHOOT else 0)
    floor = 0.0 if first == ANY else -np.inf
    if len(components) == 1 and table.rules.slip_chances[component.candidate, 0] == 1:
        return best_exact_macro(table, stack, root, macros, floor)
    if first == ANY:
        macros = sensible_macros(senses_on(component, model, widen(component.square)))
    return best_macro(search, root, macros, floor)


@kernel
def decide(
    search: TableSearch,
    model: BeliefModel,
    components: Components,
    offsets: Offsets,
    steps: int,
    memories: Memories,
) -> None:
    """Turning and waiting reveal nothing, so a macro-action is finished without another search."""
    for i, memory in enumerate(memories):
        belief, macro = components[offsets[i] : offsets[i + 1]], memory.pending_macro
        if is_on_gold(belief):
            memory.action, memory.pending_macro = Action.GRAB.value, UNDECIDED
            continue
        if macro == UNDECIDED:
            _, macro = evaluate(search, model, belief, steps, widen(ANY))
        memory.action, memory.pending_macro = next_action_of(macro)

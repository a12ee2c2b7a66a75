"""Bayes' rule on a mixture of components."""

from __future__ import annotations

import numpy as np

from belief.bitset import has
from belief.factored import UNSEEN, clear_of_pits, confine_gold, confine_wumpus, merge_equal, total_weight
from belief.model import BeliefModel
from wumpus import Action
from wumpus.board import WALL
from wumpus.support.jit import Array, Record, allocating_kernel, kernel, widen
from wumpus.terms import BREEZE, BUMP, CARRIED, GLITTER, LEFT_TURN, RIGHT_TURN, SCREAM, SLIP_TURNS, STENCH

SENSES = STENCH | BREEZE | GLITTER  # the part of a percept that belongs to a square, not to an action


@allocating_kernel
def update(components: Array, model: BeliefModel, action: int, percept: int) -> tuple[Array, float]:
    """The belief after an action that did not end the game, and the probability of the percept.

    An impossible percept gives no components and probability 0.
    """
    if action == Action.GO_FORWARD:
        after = np.empty(len(SLIP_TURNS) * len(components), components.dtype)
        kept = merge_equal(after[: _move(components, model, percept, after)])
    else:
        after = np.empty(len(components), components.dtype)
        kept = _stay(components, model, action, percept, after)
    likelihood = total_weight(after[:kept])
    posterior = np.empty(kept, components.dtype)
    for i in range(kept):
        posterior[i] = after[i]
        posterior[i].weight /= likelihood
    return posterior, likelihood


@allocating_kernel
def fill_percept_chances(components: Array, model: BeliefModel, action: int, chances: Array) -> None:
    for percept in range(len(chances)):
        chances[percept] = update(components, model, action, percept)[1]


@kernel
def _move(components: Array, model: BeliefModel, percept: int, after: Array) -> int:
    """Follow each component through each slip, keeping those that survive and would sense `percept`."""
    if percept & SCREAM:
        return 0
    kept = 0
    for component in components:
        for slip, turn in enumerate(SLIP_TURNS):
            chance = model.slip_chances[component.candidate, slip]
            target = model.adjacent[component.square, (component.heading + turn) % 4]
            if chance == 0 or (target == WALL) != (percept & BUMP != 0):
                continue
            square = widen(component.square) if target == WALL else target
            known = has(component.visited, square)
            if known and senses_on(component, model, square) != percept & SENSES:
                continue
            after[kept] = component
            moved = after[kept]
            moved.square = square
            moved.weight *= chance
            if not known:
                enter(moved, model, square, percept)
            if moved.weight > 0:
                kept += 1
    return kept


@kernel
def enter(component: Record, model: BeliefModel, square: int, percept: int) -> None:
    """Put the agent on a new square, and narrow the component to the worlds where it lives and senses this."""
    here = model.only[square]
    component.square = square
    component.visited |= here
    if component.gold_at == UNSEEN:
        confine_gold(component, here if percept & GLITTER else ~here)
        component.gold_at = square if percept & GLITTER else UNSEEN
    elif percept & GLITTER:
        component.weight = 0
    observe_stench(component, model, square, percept & STENCH != 0)
    if component.weight > 0:
        observe_breeze(component, model, square, percept & BREEZE != 0)


@kernel
def observe_stench(component: Record, model: BeliefModel, square: int, stench: bool) -> None:
    here = model.only[square]
    near = model.neighbours[square] | here
    if component.wumpus_alive:
        confine_wumpus(component, near & ~here if stench else ~near)
    elif model.classic:
        confine_wumpus(component, near if stench else ~near)
    elif stench:
        component.weight = 0


@kernel
def observe_breeze(component: Record, model: BeliefModel, square: int, breeze: bool) -> None:
    cleared = model.only[square]
    if breeze:
        component.breezy |= cleared
    else:
        cleared |= model.neighbours[square]
    clear_of_pits(component, model, cleared)


@kernel
def _stay(components: Array, model: BeliefModel, action: int, percept: int, after: Array) -> int:
    """Apply an action that leaves the agent on its square, keeping the components that would sense `percept`."""
    kept = 0
    for component in components:
        after[kept] = component
        acted = after[kept]
        event = 0
        if action == Action.TURN_LEFT:
            acted.heading = (component.heading + LEFT_TURN) % 4
        elif action == Action.TURN_RIGHT:
            acted.heading = (component.heading + RIGHT_TURN) % 4
        elif action == Action.GRAB and component.gold_at == component.square:
            if not model.classic:
                continue  # that would have won
            acted.gold_at = CARRIED
        elif action == Action.SHOOT and component.has_arrow:
            event = percept & SCREAM
            observe_shot(acted, model, event != 0)
        elif action == Action.RELEASE and component.gold_at == CARRIED:
            acted.gold_at = component.square
        elif action == Action.CLIMB and component.square == component.start:
            continue  # that would have ended the game
        if acted.weight > 0 and senses_on(acted, model, widen(component.square)) | event == percept:
            kept += 1
    return kept


@kernel
def observe_shot(component: Record, model: BeliefModel, hit: bool) -> None:
    missed = ~model.line_of_fire[component.square, component.heading]
    confine_wumpus(component, ~missed if hit else missed)
    component.wumpus_alive, component.has_arrow = not hit, False


@kernel
def senses_on(component: Record, model: BeliefModel, square: int) -> int:
    """What a visited square feels like. All the worlds of a component agree on that."""
    smelly = component.wumpus_alive or model.classic
    stench = (
        STENCH if smelly and bool(component.wumpus & (model.neighbours[square] | model.only[square])) else 0
    )
    breeze = BREEZE if has(component.breezy, square) else 0
    glitter = GLITTER if component.gold_at == square else 0
    return stench | breeze | glitter


@allocating_kernel
def update_many(
    components: Array, offsets: Array, model: BeliefModel, parents: Array, actions: Array, percepts: Array
) -> tuple[Array, Array]:
    """Extend many histories at once. Belief `i` is `components[offsets[i] : offsets[i + 1]]`, before and after."""
    children = np.empty(2 * len(components), components.dtype)
    child_offsets = np.empty(len(parents) + 1, np.int64)
    child_offsets[0] = end = 0
    for i, parent in enumerate(parents):
        child, _ = update(components[offsets[parent] : offsets[parent + 1]], model, actions[i], percepts[i])
        if end + len(child) > len(children):
            roomier = np.empty(2 * (end + len(child)), components.dtype)
            _copy(children[:end], roomier)
            children = roomier
        _copy(child, children[end:])
        child_offsets[i + 1] = end = end + len(child)
    return children[:end], child_offsets


@kernel
def _copy(source: Array, target: Array) -> None:
    for i, component in enumerate(source):
        target[i] = component

"""Bayes' rule on a mixture of parts."""

from __future__ import annotations

import numpy as np

from belief._masks import has
from belief._model import Model
from belief._parts import UNSEEN, clear_of_pits, confine_gold, confine_wumpus, merge_equal, total_mass
from wumpus import Action
from wumpus._board import WALL
from wumpus._jit import Array, Record, allocating_kernel, kernel, widen
from wumpus._terms import BREEZE, BUMP, CARRIED, GLITTER, LEFT_TURN, RIGHT_TURN, SCREAM, SLIP_TURNS, STENCH

SENSES = STENCH | BREEZE | GLITTER  # the part of a percept that belongs to a square, not to an action


@allocating_kernel
def update(parts: Array, model: Model, action: int, percept: int) -> tuple[Array, float]:
    """The belief after an action that did not end the game, and the probability of the percept.

    An impossible percept gives no parts and probability 0.
    """
    if action == Action.GO_FORWARD:
        after = np.empty(len(SLIP_TURNS) * len(parts), parts.dtype)
        kept = merge_equal(after[: _move(parts, model, percept, after)])
    else:
        after = np.empty(len(parts), parts.dtype)
        kept = _stay(parts, model, action, percept, after)
    likelihood = total_mass(after[:kept])
    posterior = np.empty(kept, parts.dtype)
    for i in range(kept):
        posterior[i] = after[i]
        posterior[i].mass /= likelihood
    return posterior, likelihood


@allocating_kernel
def fill_percept_chances(parts: Array, model: Model, action: int, chances: Array) -> None:
    for percept in range(len(chances)):
        chances[percept] = update(parts, model, action, percept)[1]


@kernel
def _move(parts: Array, model: Model, percept: int, after: Array) -> int:
    """Follow each part through each slip, keeping those that survive and would sense `percept`."""
    if percept & SCREAM:
        return 0
    kept = 0
    for part in parts:
        for slip, turn in enumerate(SLIP_TURNS):
            chance = model.slip_chances[part.candidate, slip]
            target = model.adjacent[part.square, (part.heading + turn) % 4]
            if chance == 0 or (target == WALL) != (percept & BUMP != 0):
                continue
            square = widen(part.square) if target == WALL else target
            known = has(part.visited, square)
            if known and senses_on(part, model, square) != percept & SENSES:
                continue
            after[kept] = part
            moved = after[kept]
            moved.square = square
            moved.mass *= chance
            if not known:
                enter(moved, model, square, percept)
            if moved.mass > 0:
                kept += 1
    return kept


@kernel
def enter(part: Record, model: Model, square: int, percept: int) -> None:
    """Put the agent on a new square, and narrow the part to the worlds where it lives and senses this."""
    here = model.only[square]
    part.square = square
    part.visited |= here
    if part.gold_at == UNSEEN:
        confine_gold(part, here if percept & GLITTER else ~here)
        part.gold_at = square if percept & GLITTER else UNSEEN
    elif percept & GLITTER:
        part.mass = 0
    meet_wumpus(part, model, square, percept & STENCH != 0)
    if part.mass > 0:
        meet_pits(part, model, square, percept & BREEZE != 0)


@kernel
def meet_wumpus(part: Record, model: Model, square: int, stench: bool) -> None:
    here = model.only[square]
    near = model.neighbours[square] | here
    if part.wumpus_alive:
        confine_wumpus(part, near & ~here if stench else ~near)
    elif model.classic:
        confine_wumpus(part, near if stench else ~near)
    elif stench:
        part.mass = 0


@kernel
def meet_pits(part: Record, model: Model, square: int, breeze: bool) -> None:
    cleared = model.only[square]
    if breeze:
        part.breezy |= cleared
    else:
        cleared |= model.neighbours[square]
    clear_of_pits(part, model, cleared)


@kernel
def _stay(parts: Array, model: Model, action: int, percept: int, after: Array) -> int:
    """Apply an action that leaves the agent on its square, keeping the parts that would sense `percept`."""
    kept = 0
    for part in parts:
        after[kept] = part
        acted = after[kept]
        event = 0
        if action == Action.TURN_LEFT:
            acted.heading = (part.heading + LEFT_TURN) % 4
        elif action == Action.TURN_RIGHT:
            acted.heading = (part.heading + RIGHT_TURN) % 4
        elif action == Action.GRAB and part.gold_at == part.square:
            if not model.classic:
                continue  # that would have won
            acted.gold_at = CARRIED
        elif action == Action.SHOOT and part.has_arrow:
            event = percept & SCREAM
            shoot(acted, model, event != 0)
        elif action == Action.RELEASE and part.gold_at == CARRIED:
            acted.gold_at = part.square
        elif action == Action.CLIMB and part.square == part.start:
            continue  # that would have ended the game
        if acted.mass > 0 and senses_on(acted, model, widen(part.square)) | event == percept:
            kept += 1
    return kept


@kernel
def shoot(part: Record, model: Model, hit: bool) -> None:
    missed = ~model.line_of_fire[part.square, part.heading]
    confine_wumpus(part, ~missed if hit else missed)
    part.wumpus_alive, part.has_arrow = not hit, False


@kernel
def senses_on(part: Record, model: Model, square: int) -> int:
    """What a visited square feels like. All the worlds of a part agree on that."""
    smelly = part.wumpus_alive or model.classic
    stench = STENCH if smelly and bool(part.wumpus & (model.neighbours[square] | model.only[square])) else 0
    breeze = BREEZE if has(part.breezy, square) else 0
    glitter = GLITTER if part.gold_at == square else 0
    return stench | breeze | glitter


@allocating_kernel
def update_many(
    parts: Array, bounds: Array, model: Model, parents: Array, actions: Array, percepts: Array
) -> tuple[Array, Array]:
    """Extend many histories at once. Belief `i` is `parts[bounds[i] : bounds[i + 1]]`, before and after."""
    children = np.empty(2 * len(parts), parts.dtype)
    child_bounds = np.empty(len(parents) + 1, np.int64)
    child_bounds[0] = end = 0
    for i, parent in enumerate(parents):
        child, _ = update(parts[bounds[parent] : bounds[parent + 1]], model, actions[i], percepts[i])
        if end + len(child) > len(children):
            roomier = np.empty(2 * (end + len(child)), parts.dtype)
            _copy(children[:end], roomier)
            children = roomier
        _copy(child, children[end:])
        child_bounds[i + 1] = end = end + len(child)
    return children[:end], child_bounds


@kernel
def _copy(source: Array, target: Array) -> None:
    for i, part in enumerate(source):
        target[i] = part

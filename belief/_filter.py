"""Bayes' rule on a mixture of parts."""

from __future__ import annotations

from itertools import product

import numpy as np

from belief._masks import count, has, only
from belief._model import Model
from belief._parts import MAX_PARTS, PART, merge_equal, n_worlds, total_mass
from belief._pits import count_layouts
from wumpus import Action, Heading
from wumpus._board import WALL
from wumpus._jit import Array, Record, allocating_kernel, kernel
from wumpus._terms import BREEZE, BUMP, GLITTER, LEFT_TURN, RIGHT_TURN, SCREAM, SLIP_TURNS, STENCH

SENSES = STENCH | BREEZE | GLITTER  # the part of a percept that belongs to a square, not to an action

_TOO_LARGE = f"the exact belief would need more than {MAX_PARTS:,} parts; use a smaller board or fewer steps"


def prior(model: Model, random_start: bool) -> Array:
    """The belief before the first percept: a part for each start, fp, and percept that could come first."""
    n_squares = len(model.neighbours)
    places = (range(n_squares), list(Heading)) if random_start else ([0], [Heading.EAST])
    cases = product(*places, range(len(model.slip_chances)), range(SENSES + 1))
    starts, headings, candidates, percepts = np.array(list(cases), np.int64).T.copy()
    parts = np.zeros(len(starts), PART)
    parts["start"] = parts["square"] = starts
    parts["start_heading"] = parts["heading"] = headings
    parts["candidate"] = candidates
    parts["gold"] = everywhere = np.bitwise_or.reduce(model.neighbours)
    parts["pits"] = parts["wumpus"] = everywhere & ~(1 << starts)
    parts["n_layouts"] = model.binomials[n_squares - 1, model.n_pits]
    parts["mass"] = parts["has_arrow"] = parts["wumpus_alive"] = 1
    _enter_starts(parts, model, starts, percepts)
    parts = parts[parts["mass"] > 0]
    parts["mass"] /= parts["mass"].sum()
    return parts


@kernel
def _enter_starts(parts: Array, model: Model, starts: Array, percepts: Array) -> None:
    for i, part in enumerate(parts):
        _enter(part, model, starts[i], percepts[i])


@allocating_kernel
def update(parts: Array, model: Model, action: int, percept: int) -> tuple[Array, float]:
    """The belief after an action that did not end the game, and the probability of the percept.

    An impossible percept gives no parts and probability 0.
    """
    if action == Action.GO_FORWARD:
        after = np.empty(len(SLIP_TURNS) * len(parts), PART)
        kept = merge_equal(after[: _move(parts, model, percept, after)])
    else:
        after = np.empty(len(parts), PART)
        kept = _stay(parts, model, action, percept, after)
    if kept > MAX_PARTS:
        raise ValueError(_TOO_LARGE)
    likelihood = total_mass(after[:kept])
    posterior = np.empty(kept, PART)
    for i in range(kept):
        posterior[i] = after[i]
        posterior[i].mass /= likelihood
    return posterior, likelihood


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
            square = part.square if target == WALL else target
            known = has(part.visited, square)
            if known and senses_on(part, model, square) != percept & SENSES:
                continue
            after[kept] = part
            moved = after[kept]
            moved.square = square
            moved.mass *= chance
            if not known:
                _enter(moved, model, square, percept)
            if moved.mass > 0:
                kept += 1
    return kept


@kernel
def _enter(part: Record, model: Model, square: int, percept: int) -> None:
    """Narrow a part to the worlds in which a new square is survivable and gives this percept."""
    worlds_before = n_worlds(part)
    here, around = only(square), model.neighbours[square]
    part.visited |= here
    part.gold &= here if percept & GLITTER else ~here

    if part.wumpus_alive:
        part.wumpus &= around if percept & STENCH else ~(around | here)
    elif percept & STENCH:
        part.wumpus = 0

    part.pits &= ~here if percept & BREEZE else ~(around | here)
    if percept & BREEZE:
        part.breezy |= here
    if part.gold and part.wumpus:
        part.n_layouts = count_layouts(model, part.pits, part.breezy)
    part.mass *= n_worlds(part) / worlds_before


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
        elif action == Action.GRAB and has(part.gold, part.square):
            continue  # that would have won
        elif action == Action.SHOOT and part.has_arrow:
            event = percept & SCREAM
            _shoot(acted, model, event != 0)
        if acted.mass > 0 and senses_on(acted, model, part.square) | event == percept:
            kept += 1
    return kept


@kernel
def _shoot(part: Record, model: Model, hit: bool) -> None:
    line = model.line_of_fire[part.square, part.heading]
    remaining = part.wumpus & (line if hit else ~line)
    part.mass *= count(remaining) / count(part.wumpus)
    part.wumpus, part.wumpus_alive, part.has_arrow = remaining, not hit, False


@kernel
def senses_on(part: Record, model: Model, square: int) -> int:
    """What a visited square feels like. All the worlds of a part agree on that."""
    stench = STENCH if part.wumpus_alive and part.wumpus & model.neighbours[square] else 0
    breeze = BREEZE if has(part.breezy, square) else 0
    glitter = GLITTER if has(part.gold, square) else 0
    return stench | breeze | glitter


@allocating_kernel
def update_many(
    parts: Array, bounds: Array, model: Model, parents: Array, actions: Array, percepts: Array
) -> tuple[Array, Array]:
    """Extend many histories at once. Belief `i` is `parts[bounds[i] : bounds[i + 1]]`, before and after."""
    children = np.empty(2 * len(parts), PART)
    child_bounds = np.empty(len(parents) + 1, np.int64)
    child_bounds[0] = end = 0
    for i, parent in enumerate(parents):
        child, _ = update(parts[bounds[parent] : bounds[parent + 1]], model, actions[i], percepts[i])
        if end + len(child) > len(children):
            roomier = np.empty(2 * (end + len(child)), PART)
            _copy(children[:end], roomier)
            children = roomier
        _copy(child, children[end:])
        child_bounds[i + 1] = end = end + len(child)
    return children[:end], child_bounds


@kernel
def _copy(source: Array, target: Array) -> None:
    for i, part in enumerate(source):
        target[i] = part

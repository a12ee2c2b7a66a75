"""Shortest walks for an agent that cannot slip, with every turn counted."""

from __future__ import annotations

import numpy as np

from belief._masks import Mask, emptied, has
from belief._model import Model
from belief._pits import fill_pit_chances
from wumpus import Action
from wumpus._board import WALL
from wumpus._jit import Array, Record, kernel, widen
from wumpus._terms import LEFT_TURN, RIGHT_TURN

FAR = 10**9
NO_ACTION = -1

WALK = np.dtype(
    [
        ("square", np.int16),  # where it ends
        ("heading", np.int8),
        ("opening", np.int8),  # its first action, or NO_ACTION
        ("steps", np.int16),
        ("arrives", np.bool_),  # whether its last step enters a target
    ],
    align=True,
)


@kernel
def survey(
    model: Model, part: Record, walkable: Mask, targets: Mask, slack: int, seen: Array, walks: Array
) -> int:
    """List the walks to each square and heading, shortest first, up to `slack` steps past the nearest target.

    No walk goes on beyond a target. `seen` is all False, before and after. Returns the number of walks.
    """
    origin = walks[0]
    origin.square, origin.heading = part.square, part.heading
    origin.opening, origin.steps, origin.arrives = NO_ACTION, 0, False
    seen[part.square, part.heading] = True
    n_walks, n_done, longest = 1, 0, FAR
    while n_done < n_walks and walks[n_done].steps < longest:
        walk = walks[n_done]
        n_done += 1
        for action in Action.GO_FORWARD.value, Action.TURN_LEFT.value, Action.TURN_RIGHT.value:
            square, heading = _after(model, walk, action)
            if square == WALL or seen[square, heading]:
                continue
            arrives = action == Action.GO_FORWARD and has(targets, square)
            if action == Action.GO_FORWARD and (
                has(targets, widen(walk.square)) or not (arrives or has(walkable, square))
            ):
                continue
            seen[square, heading], longer = True, walks[n_walks]
            longer.square, longer.heading, longer.steps, longer.arrives = (
                square,
                heading,
                walk.steps + 1,
                arrives,
            )
            longer.opening = action if walk.steps == 0 else walk.opening
            longest = min(longest, longer.steps + slack) if arrives else longest
            n_walks += 1
    for walk in walks[:n_walks]:
        seen[walk.square, walk.heading] = False
    return n_walks


@kernel
def _after(model: Model, walk: Record, action: int) -> tuple[int, int]:
    if action == Action.GO_FORWARD:
        return model.adjacent[walk.square, walk.heading], widen(walk.heading)
    return widen(walk.square), (walk.heading + (LEFT_TURN if action == Action.TURN_LEFT else RIGHT_TURN)) % 4


@kernel
def steps_home(part: Record, model: Model, safe: Mask, seen: Array, walks: Array) -> int:
    """The length of the shortest walk to the start over safe squares, or FAR."""
    if part.square == part.start:
        return 0
    n = survey(model, part, safe, model.only[part.start], widen(0), seen, walks)
    for walk in walks[:n]:
        if walk.arrives:
            return walk.steps
    return FAR


@kernel
def next_action(part: Record, model: Model, goal: int, seen: Array, walks: Array) -> tuple[int, bool]:
    """The way to enter a new square, or to shoot from a visited one, and whether this action does so."""
    n = survey(model, part, part.visited, ~part.visited, widen(FAR), seen, walks)
    for walk in walks[:n]:
        if 4 * walk.square + walk.heading == goal:
            if walk.steps == 0:
                return Action.SHOOT.value, True
            return widen(walk.opening), walk.arrives and walk.steps == 1
    return Action.TURN_LEFT.value, True  # the goal was set on a chart that has since been given up


@kernel
def safe_squares(part: Record, model: Model, chances: Array) -> Mask:
    """Those that surely hold neither a pit nor a live wumpus. `chances` is room for a number a square."""
    unsafe = part.wumpus if part.wumpus_alive else emptied(part.wumpus)
    if model.pit_chance > 0:
        return ~(unsafe | part.pits)
    fill_pit_chances(model, part.pits, part.breezy, chances)  # the count of pits may clear a suspect
    for square, chance in enumerate(chances):
        if chance > 0:
            unsafe |= model.only[square]
    return ~unsafe

"""Shortest paths by breadth-first search (Russell and Norvig, section 3.4), for an agent that cannot slip.

The states are poses, a square and a heading, so every turn counts as a step. A path remembers only where it
ends, its length and its first action: the agent plans again after each action.
"""

from __future__ import annotations

import numpy as np

from belief.bitset import Mask, by_value, emptied, has
from belief.factored import Component, pits_of
from belief.hazards import fill_chances
from belief.model import BeliefModel, PerSquare, around
from wumpus.board import WALL
from wumpus.dynamics import GO_FORWARD, PITS, TURN_LEFT, TURN_RIGHT, heading_after
from wumpus.jit.kernels import Array, Record, kernel, widen

FAR = 10**9  # steps: further than any path
NO_ACTION = -1

PATH = np.dtype(
    [
        ("square", np.int16),  # where it ends
        ("heading", np.int8),
        ("first_action", np.int8),  # NO_ACTION for the empty path
        ("steps", np.int16),
        ("arrives", np.bool_),  # whether its last step enters a target
    ],
    align=True,
)

Path = Record
Paths = Array  # [path] of PATH
PoseFlags = Array  # [square, heading]


@kernel
def list_paths(
    model: BeliefModel,
    component: Component,
    walkable: Mask,
    targets: Mask,
    slack: int,
    seen: PoseFlags,
    paths: Paths,
) -> int:
    """Fill `paths` with a path to each pose, shortest first, up to `slack` steps past the nearest target.

    A path crosses only `walkable` squares, and never goes on beyond a target. `seen` is working memory, which
    is all False before and after. Returns the number of paths.
    """
    adjacent = model.rules.adjacent_on[component.board]
    origin = paths[0]
    origin.square, origin.heading = component.square, component.heading
    origin.first_action = NO_ACTION
    origin.steps = 0
    origin.arrives = False
    seen[component.square, component.heading] = True

    n_paths, n_expanded = 1, 0
    longest = FAR
    while n_expanded < n_paths and paths[n_expanded].steps < longest:
        path = paths[n_expanded]
        n_expanded += 1
        for action in GO_FORWARD, TURN_LEFT, TURN_RIGHT:
            square, heading = widen(path.square), heading_after(path.heading, action)
            arrives = False
            if action == GO_FORWARD:
                square = adjacent[path.square, path.heading]
                if square == WALL or has(targets, widen(path.square)):
                    continue
                arrives = has(targets, square)
                if not arrives and not has(walkable, square):
                    continue
            if seen[square, heading]:
                continue
            seen[square, heading] = True

            longer = paths[n_paths]
            n_paths += 1
            longer.square, longer.heading = square, heading
            longer.first_action = action if path.steps == 0 else path.first_action
            longer.steps = path.steps + 1
            longer.arrives = arrives
            if arrives:
                longest = min(longest, longer.steps + slack)

    for path in paths[:n_paths]:
        seen[path.square, path.heading] = False
    return n_paths


@kernel
def distance(model: BeliefModel, square: int, other: int) -> int:
    """The fewest moves between two squares, round the walls but through any hazard; FAR if walled off."""
    reached = by_value(model.only[square])
    n_moves = 0
    while not has(reached, other):
        ring = around(model, reached) & ~reached
        if not ring:
            return FAR
        reached |= ring
        n_moves += 1
    return n_moves


@kernel
def diameter(model: BeliefModel) -> int:
    """The greatest `distance` between two squares that are not walled off from each other."""
    longest = 0
    for square in range(len(model.only)):
        reached = by_value(model.only[square])
        n_moves = 0
        while around(model, reached) & ~reached:
            reached |= around(model, reached)
            n_moves += 1
        longest = max(longest, n_moves)
    return longest


@kernel
def safe_squares(component: Component, model: BeliefModel, chances: PerSquare) -> Mask:
    """The squares that surely hold neither a pit nor a live wumpus. `chances` is working memory."""
    unsafe = component.wumpus if component.wumpus_alive else emptied(component.wumpus)
    if model.rules.chances[PITS] > 0:  # the pits are independent, so any suspect may hold one
        return ~(unsafe | component.pits)
    fill_chances(model, pits_of(component, model), chances)  # their count may clear a suspect
    for square, chance in enumerate(chances):
        if chance > 0:
            unsafe |= model.only[square]
    return ~unsafe

"""Shortest paths by breadth-first search, for an agent that cannot slip. Every turn counts as a step."""

from __future__ import annotations

import numpy as np

from belief.bitset import Mask, emptied, has
from belief.factored import Component, pits_of
from belief.hazards import fill_chances
from belief.model import BeliefModel, PerSquare
from wumpus import Action
from wumpus.board import WALL
from wumpus.dynamics import PITS, Adjacency, heading_after
from wumpus.jit.kernels import Array, Record, kernel, widen

FAR = 10**9
NO_ACTION = -1

PATH = np.dtype(
    [
        ("square", np.int16),  # where it ends
        ("heading", np.int8),
        ("first_action", np.int8),  # its first action, or NO_ACTION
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
    """List the paths to each square and heading, shortest first, up to `slack` steps past the nearest target.

    No path goes on beyond a target. `seen` is all False, before and after. Returns the number of paths.
    """
    origin, adjacent = paths[0], model.rules.adjacent_on[component.board]
    origin.square, origin.heading = component.square, component.heading
    origin.first_action, origin.steps, origin.arrives = NO_ACTION, 0, False
    seen[component.square, component.heading] = True
    n_paths, n_done, longest = 1, 0, FAR
    while n_done < n_paths and paths[n_done].steps < longest:
        path = paths[n_done]
        n_done += 1
        for action in Action.GO_FORWARD.value, Action.TURN_LEFT.value, Action.TURN_RIGHT.value:
            square, heading = _after(adjacent, path, action)
            if square == WALL or seen[square, heading]:
                continue
            arrives = action == Action.GO_FORWARD and has(targets, square)
            if action == Action.GO_FORWARD and (
                has(targets, widen(path.square)) or not (arrives or has(walkable, square))
            ):
                continue
            seen[square, heading], longer = True, paths[n_paths]
            longer.square, longer.heading, longer.steps, longer.arrives = (
                square,
                heading,
                path.steps + 1,
                arrives,
            )
            longer.first_action = action if path.steps == 0 else path.first_action
            longest = min(longest, longer.steps + slack) if arrives else longest
            n_paths += 1
    for path in paths[:n_paths]:
        seen[path.square, path.heading] = False
    return n_paths


@kernel
def _after(adjacent: Adjacency, path: Path, action: int) -> tuple[int, int]:
    if action == Action.GO_FORWARD:
        return adjacent[path.square, path.heading], widen(path.heading)
    return widen(path.square), heading_after(path.heading, action)


@kernel
def way_home(
    component: Component, model: BeliefModel, safe: Mask, seen: PoseFlags, paths: Paths
) -> tuple[int, int]:
    """The length of the shortest path to the exit over safe squares, or FAR; and the action to begin with."""
    if component.square == component.exit:
        return 0, Action.CLIMB.value
    n = list_paths(model, component, safe, model.only[component.exit], widen(0), seen, paths)
    for path in paths[:n]:
        if path.arrives:
            return widen(path.steps), widen(path.first_action)
    return FAR, NO_ACTION


@kernel
def next_action(
    component: Component, model: BeliefModel, goal: int, seen: PoseFlags, paths: Paths
) -> tuple[int, bool]:
    """The way to enter a new square, or to shoot from a visited one, and whether this action does so."""
    n = list_paths(model, component, component.visited, ~component.visited, widen(FAR), seen, paths)
    for path in paths[:n]:
        if 4 * path.square + path.heading == goal:
            if path.steps == 0:
                return Action.SHOOT.value, True
            return widen(path.first_action), path.arrives and path.steps == 1
    return Action.TURN_LEFT.value, True  # the goal was set on a knowledge state that has since been given up


@kernel
def safe_squares(component: Component, model: BeliefModel, chances: PerSquare) -> Mask:
    """Those that surely hold neither a pit nor a live wumpus. `chances` is room for a number a square."""
    unsafe = component.wumpus if component.wumpus_alive else emptied(component.wumpus)
    if model.rules.chances[PITS] > 0:
        return ~(unsafe | component.pits)
    fill_chances(model, pits_of(component, model), chances)  # the count of pits may clear a suspect
    for square, chance in enumerate(chances):
        if chance > 0:
            unsafe |= model.only[square]
    return ~unsafe

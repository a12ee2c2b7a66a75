"""Route finding on the map as it is known now. Nothing here imagines a future percept."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief._masks import count, has
from belief._model import Model
from belief._queries import safety
from planners._moves import N_MOVES, SHOT, TURNS_NEEDED
from wumpus._board import WALL
from wumpus._jit import Array, Record, allocating_kernel, kernel
from wumpus._terms import LEFT_TURN, RIGHT_TURN, SLIP_TURNS

_NEGLIGIBLE = 0.002  # parts lighter than this count only for the risk of the first step


class Errand(NamedTuple):
    """What a route is for, in points."""

    gold: float  # for finding the gold on a new square
    new_square: float  # for surviving a new square that has none
    kill: float  # for a shot at a wumpus that has been smelt, times the chance of a hit
    death: float
    patience: float  # the share of a prize that is left after one more step


@allocating_kernel
def move_values(parts: Array, model: Model, errand: Errand, steps: int) -> Array:
    """For each move, the worth of the best route that begins with it, averaged over the belief."""
    n_squares = len(model.adjacent)
    values, entries = np.zeros(N_MOVES), np.empty(n_squares)
    routes, spare = np.empty((n_squares, 4)), np.empty((n_squares, 4))
    for part in parts:
        for square in range(n_squares):
            routes[square, 0] = routes[square, 1] = routes[square, 2] = routes[square, 3] = 0
        _value_new_squares(part, model, errand, entries)
        if part.mass >= _NEGLIGIBLE:
            for _ in range(steps - 2):
                change = _lengthen_routes(part, model, errand, entries, routes, spare)
                routes, spare = spare, routes
                if change < 1:
                    break
        for turns in range(4):
            if TURNS_NEEDED[turns] + 2 <= steps:
                faced, weight = (part.heading + turns) % 4, part.mass * errand.patience ** TURNS_NEEDED[turns]
                values[turns] += weight * _step(part, model, errand, entries, routes, part.square, faced)
                values[SHOT + turns] += weight * _shot(part, model, errand, part.square, faced)
    return values


@kernel
def _value_new_squares(part: Record, model: Model, errand: Errand, entries: Array) -> None:
    gold_chance = 1 / count(part.gold)
    prize = gold_chance * errand.gold + (1 - gold_chance) * errand.new_square
    for square, around in enumerate(model.neighbours):
        if bool(around & part.visited) and not has(part.visited, square):
            safe = safety(part, model, square)
            entries[square] = safe * prize + (1 - safe) * errand.death


@kernel
def _lengthen_routes(
    part: Record, model: Model, errand: Errand, entries: Array, routes: Array, longer: Array
) -> float:
    """Allow the routes from each visited square and heading one more step. Returns the largest gain."""
    change = 0.0
    for square in range(len(entries)):
        if has(part.visited, square):
            for heading in range(4):
                turn = max(
                    routes[square, (heading + LEFT_TURN) % 4], routes[square, (heading + RIGHT_TURN) % 4]
                )
                step = _step(part, model, errand, entries, routes, square, heading)
                best = max(step, errand.patience * turn, _shot(part, model, errand, square, heading))
                change = max(change, best - routes[square, heading])
                longer[square, heading] = best
    return change


@kernel
def _step(
    part: Record, model: Model, errand: Errand, entries: Array, routes: Array, square: int, heading: int
) -> float:
    value = 0.0
    for slip in range(len(SLIP_TURNS)):
        target = model.adjacent[square, (heading + SLIP_TURNS[slip]) % 4]
        target = square if target == WALL else target
        arrival = errand.patience * routes[target, heading] if has(part.visited, target) else entries[target]
        value += model.slip_chances[part.candidate, slip] * arrival
    return value


@kernel
def _shot(part: Record, model: Model, errand: Errand, square: int, heading: int) -> float:
    if not (errand.kill and part.has_arrow and bool(part.wumpus & model.neighbours[square])):
        return 0.0
    return errand.kill * count(part.wumpus & model.line_of_fire[square, heading]) / count(part.wumpus)

"""Route finding on the map as it is known now. Nothing here imagines a future percept."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief.bitset import count, has
from belief.model import BeliefModel
from belief.queries import safety
from planners.macro_actions import N_MACROS, SHOT, TURNS_NEEDED
from wumpus.board import WALL
from wumpus.support.jit import Array, Record, allocating_kernel, kernel
from wumpus.terms import LEFT_TURN, RIGHT_TURN, SLIP_TURNS

_NEGLIGIBLE = 0.002  # components lighter than this count only for the risk of the first step


class RoutePrices(NamedTuple):
    """What a route is for, in points."""

    gold: float  # for finding the gold on a new square
    new_square: float  # for surviving a new square that has none
    kill: float  # for a shot at a wumpus that has been smelt, times the chance of a hit
    death: float
    discount: float  # the share of a prize that is left after one more step


@allocating_kernel
def macro_values(components: Array, model: BeliefModel, prices: RoutePrices, steps: int) -> Array:
    """For each move, the worth of the best route that begins with it, averaged over the belief."""
    n_squares = len(model.rules.adjacent)
    values, entries = np.zeros(N_MACROS), np.empty(n_squares)
    routes, spare = np.empty((n_squares, 4)), np.empty((n_squares, 4))
    for component in components:
        for square in range(n_squares):
            routes[square, 0] = routes[square, 1] = routes[square, 2] = routes[square, 3] = 0
        _value_new_squares(component, model, prices, entries)
        if component.weight >= _NEGLIGIBLE:
            for _ in range(steps - 2):
                change = _lengthen_routes(component, model, prices, entries, routes, spare)
                routes, spare = spare, routes
                if change < 1:
                    break
        for turns in range(4):
            if TURNS_NEEDED[turns] + 2 <= steps:
                faced, scale = (
                    (component.heading + turns) % 4,
                    component.weight * prices.discount ** TURNS_NEEDED[turns],
                )
                values[turns] += scale * _step(
                    component, model, prices, entries, routes, component.square, faced
                )
                values[SHOT + turns] += scale * _shot(component, model, prices, component.square, faced)
    return values


@kernel
def _value_new_squares(component: Record, model: BeliefModel, prices: RoutePrices, entries: Array) -> None:
    gold_chance = 1 / count(component.gold)
    prize = gold_chance * prices.gold + (1 - gold_chance) * prices.new_square
    for square, around in enumerate(model.neighbours):
        if bool(around & component.visited) and not has(component.visited, square):
            safe = safety(component, model, square)
            entries[square] = safe * prize + (1 - safe) * prices.death


@kernel
def _lengthen_routes(
    component: Record, model: BeliefModel, prices: RoutePrices, entries: Array, routes: Array, longer: Array
) -> float:
    """Allow the routes from each visited square and heading one more step. Returns the largest gain."""
    change = 0.0
    for square in range(len(entries)):
        if has(component.visited, square):
            for heading in range(4):
                turn = max(
                    routes[square, (heading + LEFT_TURN) % 4], routes[square, (heading + RIGHT_TURN) % 4]
                )
                step = _step(component, model, prices, entries, routes, square, heading)
                best = max(step, prices.discount * turn, _shot(component, model, prices, square, heading))
                change = max(change, best - routes[square, heading])
                longer[square, heading] = best
    return change


@kernel
def _step(
    component: Record,
    model: BeliefModel,
    prices: RoutePrices,
    entries: Array,
    routes: Array,
    square: int,
    heading: int,
) -> float:
    value = 0.0
    for slip in range(len(SLIP_TURNS)):
        target = model.rules.adjacent[square, (heading + SLIP_TURNS[slip]) % 4]
        target = square if target == WALL else target
        arrival = (
            prices.discount * routes[target, heading] if has(component.visited, target) else entries[target]
        )
        value += model.rules.slip_chances[component.candidate, slip] * arrival
    return value


@kernel
def _shot(component: Record, model: BeliefModel, prices: RoutePrices, square: int, heading: int) -> float:
    if not (prices.kill and component.has_arrow and bool(component.wumpus & model.neighbours[square])):
        return 0.0
    return (
        prices.kill * count(component.wumpus & model.line_of_fire[square, heading]) / count(component.wumpus)
    )

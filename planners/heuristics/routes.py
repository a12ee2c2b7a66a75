"""Route finding for the model-based agent, on the map as it is known now. No future percept is considered."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief.bitset import by_value, count, emptied, has
from belief.factored import Component, Components
from belief.model import BeliefModel, PerSquare
from belief.queries import safety
from planners.heuristics.value_iteration import (
    GridMDP,
    PoseValues,
    Prices,
    bump_surcharge,
    fill,
    forward_value,
    grid_mdp,
    sweep,
)
from planners.macro_actions import N_MACROS, SHOT, TURNS_NEEDED, MacroValues
from wumpus.support.jit import allocating_kernel, kernel, widen

_NEGLIGIBLE = 0.002  # lighter components count only for the risk of the first step


class RoutePrices(NamedTuple):
    """What a route is for, in points."""

    gold: float  # for finding the gold on a new square
    new_square: float  # for surviving a new square that has none
    kill: float  # for a shot at a wumpus that has been smelt, times the chance of a hit
    death: float
    discount: float


@allocating_kernel
def macro_values(components: Components, model: BeliefModel, prices: RoutePrices, steps: int) -> MacroValues:
    """For each macro-action, the value of the best route that begins with it, averaged over the belief."""
    n_squares, everywhere = len(model.only), ~emptied(model.only[0])
    values, entries, visited = np.zeros(N_MACROS), np.empty(n_squares), np.empty(n_squares)
    routes, longer, shots = np.zeros((n_squares, 4)), np.zeros((n_squares, 4)), np.zeros((n_squares, 4))
    move_prices = Prices(0.0, bump_surcharge(model.rules), 0.0, prices.discount)
    for component in components:
        has_routes = component.weight >= _NEGLIGIBLE
        for square in range(n_squares):
            visited[square] = has(component.visited, square)
        squares = component.visited & (everywhere if has_routes else by_value(model.only[component.square]))
        mdp = grid_mdp(component, model, squares, everywhere, visited, move_prices)
        _price_endings(component, model, prices, mdp, entries, shots)
        fill(routes, 0.0)
        for _ in range(steps - 2 if has_routes else 0):
            change = sweep(mdp, shots, routes, longer, False)
            routes, longer = longer, routes
            if change < 1:
                break
        for turns in range(4):
            if TURNS_NEEDED[turns] + 2 <= steps:
                faced, scale = (
                    (component.heading + turns) % 4,
                    component.weight * prices.discount ** TURNS_NEEDED[turns],
                )
                values[turns] += scale * forward_value(mdp, routes, widen(component.square), faced)
                values[SHOT + turns] += scale * shots[component.square, faced]
    return values


@kernel
def _price_endings(
    component: Component,
    model: BeliefModel,
    prices: RoutePrices,
    mdp: GridMDP,
    entries: PerSquare,
    shots: PoseValues,
) -> None:
    """A route ends with a step onto a new square, or with a shot."""
    gold_chance = 1 / count(component.gold)
    prize = gold_chance * prices.gold + (1 - gold_chance) * prices.new_square
    for square in range(len(entries)):
        entries[square] = np.nan
    for square in mdp.squares:
        may_shoot = prices.kill and component.has_arrow and bool(component.wumpus & model.neighbours[square])
        for way, move in enumerate(mdp.moves[square]):
            hits = count(component.wumpus & model.line_of_fire[square, way])
            shots[square, way] = prices.kill * hits / count(component.wumpus) if may_shoot else 0.0
            if not move.going_on:
                if np.isnan(entries[move.destination]):
                    safe = safety(component, model, move.destination)
                    entries[move.destination] = safe * prize + (1 - safe) * prices.death
                move.final_reward = entries[move.destination]

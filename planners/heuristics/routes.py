"""Route finding for the model-based agent, on the map as it is known now. No future percept is considered."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from belief.bitset import by_value, emptied, has
from belief.factored import NONE, Component, Components, slot_of, wumpuses_of
from belief.hazards import chance_among
from belief.model import BeliefModel
from belief.queries import gold_chance, safety
from planners.heuristics.value_iteration import (
    PoseValues,
    Prices,
    bump_surcharge,
    fill,
    forward_value,
    grid_mdp,
    sweep,
)
from planners.macro_actions import N_MACROS, SHOT, TURNS_NEEDED, MacroValues
from planners.merging import merge_light
from wumpus.dynamics import destination, way_of
from wumpus.jit.kernels import Array, allocating_kernel, inlined_kernel, kernel, widen
from wumpus.jit.structs import Struct
from wumpus.terms import N_SLIPS, Indices, Slip

_NEGLIGIBLE = 0.002  # lighter components count only for the risk of the first step
_MERGE_THRESHOLD = 0.0002
_BYTES_OF_ROUTES = 16_000_000


class RoutePrices(NamedTuple):
    """What a route is for, in points."""

    gold: float  # for finding the gold on a new square
    new_square: float  # for surviving a new square that has none
    kill: float  # for a shot at a wumpus that has been smelt, times the chance of a hit
    death: float
    discount: float


@dataclass(frozen=True)
class RouteFinder(Struct):
    """Remembers the maps that it has solved, since many beliefs hold the same one. For one thread."""

    model: BeliefModel
    prices: RoutePrices
    slots: Indices  # a hash table of maps
    n_maps: Array  # [1]
    maps: Components
    horizons: Array  # [map, 2]: the fewest and the most steps for which its solution holds
    forward: Array  # [map, square, heading]: the value of the best route that begins with a step


def route_finder(model: BeliefModel, component: np.dtype[Any], prices: RoutePrices) -> RouteFinder:
    n_squares = len(model.only)
    room = 1 << (_BYTES_OF_ROUTES // (32 * n_squares)).bit_length()
    return RouteFinder(
        model,
        prices,
        np.full(2 * room, NONE, np.int32),
        np.zeros(1, np.int64),
        np.empty(room, component),
        np.empty((room, 2), np.int64),
        np.empty((room, n_squares, 4)),
    )


@allocating_kernel
def macro_values(
    finder: RouteFinder, components: Components, offsets: Indices, chosen: Indices, horizons: Indices
) -> MacroValues:
    """[chosen belief, macro-action]: the value of the best route that begins with it."""
    values, by_way, forward = np.zeros((len(chosen), N_MACROS)), np.empty(4), np.empty(4)
    for i, belief in enumerate(chosen):
        steps, horizon, carried = horizons[belief], _rounded_down(horizons[belief]), 0.0
        for component in components[offsets[belief] : offsets[belief + 1]]:
            weight, carried = merge_light(component.weight, carried, _MERGE_THRESHOLD)
            if not weight:
                continue
            if weight >= _NEGLIGIBLE:
                found = _solved_map(finder, component, horizon)
                for heading in range(4):
                    forward[heading] = finder.forward[found, component.square, heading]
            else:
                _fill_first_steps(finder, component, by_way, forward)
            for turns in range(4):
                if TURNS_NEEDED[turns] + 2 <= steps:
                    faced, scale = (component.heading + turns) % 4, weight
                    for _ in range(TURNS_NEEDED[turns]):
                        scale *= finder.prices.discount
                    values[i, turns] += scale * forward[faced]
                    values[i, SHOT + turns] += scale * _shot_value(
                        finder, component, widen(component.square), faced
                    )
    return values


@kernel
def _rounded_down(steps: int) -> int:
    """To 4, 6, 8, 12, 16, 24... steps, so that a map need not be solved again at every step."""
    scale = 1
    while steps >= 4 * scale:
        scale *= 2
    return steps - steps % scale


@allocating_kernel
def _solved_map(finder: RouteFinder, component: Component, steps: int) -> int:
    """Where the finder keeps the routes on this component's map."""
    if finder.n_maps[0] == len(finder.maps):
        for slot in range(len(finder.slots)):
            finder.slots[slot] = NONE
        finder.n_maps[0] = 0
    slot = slot_of(component, finder.maps, finder.slots, False)
    found = widen(finder.slots[slot])
    if found == NONE:
        finder.slots[slot] = found = finder.n_maps[0]
        finder.maps[found] = component
        finder.n_maps[0] += 1
    elif finder.horizons[found, 0] <= steps <= finder.horizons[found, 1]:
        return found
    needed = _solve(finder, component, steps, finder.forward[found])
    finder.horizons[found, 0] = needed
    finder.horizons[found, 1] = steps if needed == steps else finder.model.rules.max_steps
    return found


@allocating_kernel
def _solve(finder: RouteFinder, component: Component, steps: int, forward: PoseValues) -> int:
    """Lengthen the routes a step at a time, until that gains less than a point. Returns the steps used."""
    model, n_squares = finder.model, len(forward)
    visited, entries, scratch = np.empty(n_squares), np.empty(n_squares), np.empty((3, n_squares, 4))
    for square in range(n_squares):
        visited[square], entries[square] = has(component.visited, square), np.nan
    prices = Prices(0.0, 0.0, min(bump_surcharge(model.rules), 0.0), 0.0, finder.prices.discount)
    mdp = grid_mdp(component, model, by_value(component.visited), ~emptied(model.only[0]), visited, prices)
    shots, routes, longer = scratch[0], scratch[1], scratch[2]
    # A route ends with a step onto a new square, or with a shot.
    for square in mdp.squares:
        for way, move in enumerate(mdp.moves[square]):
            shots[square, way] = _shot_value(finder, component, square, way)
            if not move.going_on:
                if np.isnan(entries[move.destination]):
                    entries[move.destination] = _entry_value(finder, component, move.destination)
                move.final_reward = entries[move.destination]
    fill(routes, 0.0)
    fill(longer, 0.0)
    used, change = 2, np.inf
    while used < steps and change >= 1:
        change = sweep(mdp, shots, routes, longer, False)
        routes, longer, used = longer, routes, used + 1
    for square in mdp.squares:
        for heading in range(4):
            forward[square, heading] = forward_value(mdp, routes, square, heading)
    return used


@kernel
def _fill_first_steps(finder: RouteFinder, component: Component, by_way: Array, by_heading: Array) -> None:
    """The value of one step, with no route after it."""
    rules = finder.model.rules
    for way in range(4):
        square, bump = destination(
            finder.model.rules.adjacent_on[component.board], widen(component.square), way, Slip.AHEAD.value
        )
        if has(component.visited, square):
            by_way[way] = min(bump_surcharge(rules), 0.0) if bump else 0.0
        else:
            by_way[way] = _entry_value(finder, component, square)
    for heading in range(4):
        by_heading[heading] = 0.0
        for slip in range(N_SLIPS):
            by_heading[heading] += (
                rules.slip_chances[component.candidate, slip] * by_way[way_of(heading, slip)]
            )


@kernel
def _entry_value(finder: RouteFinder, component: Component, square: int) -> float:
    prices, glitter = finder.prices, gold_chance(component, finder.model)
    safe = safety(component, finder.model, square)
    return safe * (glitter * prices.gold + (1 - glitter) * prices.new_square) + (1 - safe) * prices.death


@inlined_kernel
def _shot_value(finder: RouteFinder, component: Component, square: int, heading: int) -> float:
    model = finder.model
    if finder.prices.kill and component.arrows and bool(component.wumpus & model.neighbours[square]):
        line = model.line_of_fire[square, heading]
        return finder.prices.kill * chance_among(model, wumpuses_of(component, model), line)
    return 0.0

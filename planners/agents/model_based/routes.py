"""Route finding for the model-based agent, on the map as it is known now. No future percept is considered.

A route crosses visited squares, and ends with a step onto a new square or with a shot. Value iteration finds
the best route from every pose on one component's map. A macro-action's value is then the mean over the
belief's components. Many beliefs hold the same map, so a `RouteFinder` remembers the maps that it has solved.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from belief.bitset import by_value, emptied, first, has, without_first
from belief.factored import NONE, Component, Components, frontier_of, slot_of, wumpuses_of
from belief.hazards import chance_among
from belief.model import BeliefModel, PerSquare, around
from belief.queries import gold_chance, safety
from planners.heuristics.value_iteration import (
    GridMDP,
    PoseValues,
    Prices,
    bump_surcharge,
    forward_values,
    grid_mdp,
    set_values_on,
    sweep,
)
from planners.macro_actions import N_MACROS, SHOT, TURNS_NEEDED, MacroValues
from planners.merging import merge_light
from wumpus.board import WALL
from wumpus.jit.kernels import Array, allocating_kernel, inlined_kernel, kernel, widen
from wumpus.jit.structs import Struct
from wumpus.terms import N_SLIPS, SLIP_TURNS, Indices

_LEAST_WEIGHT = 0.002  # a lighter component counts only for its first step
_MERGE_THRESHOLD = 0.0002  # components lighter than this are merged
_BYTES_OF_ROUTES = 8_000_000


class RoutePrices(NamedTuple):
    """What a route is for, in points."""

    gold: float  # for finding the gold on a new square
    new_square: float  # for surviving a new square that has none
    kill: float  # for a shot at a wumpus that has been smelt, times the chance of a hit
    death: float
    discount: float


@dataclass(frozen=True)
class RouteFinder(Struct):
    """The maps solved so far at some prices, for one thread. When it is full it forgets them all."""

    model: BeliefModel
    prices: RoutePrices
    slots: Indices  # a hash table of maps
    n_maps: Array  # [1]
    maps: Components
    horizons: Array  # [map, 2]: the fewest and the most steps for which its solution holds
    forward: Array  # [map, square, heading]: the value of the best route that begins with a step
    first_steps: Array  # [heading]: working memory


def route_finder(model: BeliefModel, component: np.dtype[Any], prices: RoutePrices) -> RouteFinder:
    """An empty finder, for components of this type."""
    n_squares = len(model.only)
    bytes_per_map = 32 * n_squares
    room = 1 << (_BYTES_OF_ROUTES // bytes_per_map).bit_length()  # the hash table needs a power of two
    return RouteFinder(
        model,
        prices,
        slots=np.full(2 * room, NONE, np.int32),
        n_maps=np.zeros(1, np.int64),
        maps=np.empty(room, component),
        horizons=np.empty((room, 2), np.int64),
        forward=np.empty((room, n_squares, 4)),
        first_steps=np.empty(4),
    )


@kernel
def fill_macro_values(finder: RouteFinder, components: Components, steps: int, values: MacroValues) -> None:
    """Fill in for each macro-action the value of the best route of at most `steps` that begins with it."""
    for macro in range(N_MACROS):
        values[macro] = 0.0
    if not _has_target(finder, components):
        return
    rounded_steps = _rounded_down(steps)
    carried = 0.0
    for component in components:
        weight, carried = merge_light(component.weight, carried, _MERGE_THRESHOLD)
        if weight == 0:
            continue
        square = widen(component.square)
        if weight >= _LEAST_WEIGHT:
            forward = finder.forward[_solved_map(finder, component, rounded_steps), square]
        else:
            forward = finder.first_steps
            _fill_first_steps(finder, component, forward)
        may_shoot = _may_shoot(finder, component, square)
        for macro in range(SHOT):
            faced = (component.heading + macro) % 4
            values[macro] += weight * forward[faced]
            if may_shoot:
                values[SHOT + macro] += weight * _shot_value(finder, component, square, faced)

    for macro in range(N_MACROS):
        turns = TURNS_NEEDED[macro % 4]
        has_time = turns + 2 <= steps  # to step and grab
        values[macro] *= finder.prices.discount**turns if has_time else 0.0


@kernel
def _has_target(finder: RouteFinder, components: Components) -> bool:
    """Whether any route can be worth anything. If only a kill is priced, that takes a stench."""
    prices = finder.prices
    if prices.gold or prices.new_square or not prices.kill:
        return True
    for component in components:  # noqa: SIM110, since numba has no generators
        if component.wumpus & around(finder.model, component.visited):
            return True
    return False


@kernel
def _rounded_down(steps: int) -> int:
    """Round down to 4, 6, 8, 12, 16, 24... steps, so that a map need not be solved again at every step."""
    unit = 1
    while steps >= 4 * unit:
        unit *= 2
    return steps - steps % unit


@kernel
def _solved_map(finder: RouteFinder, component: Component, steps: int) -> int:
    """The index of this component's map in the finder. A map not yet solved for `steps` is solved now."""
    if finder.n_maps[0] == len(finder.maps):
        for slot in range(len(finder.slots)):
            finder.slots[slot] = NONE
        finder.n_maps[0] = 0

    slot = slot_of(component, finder.maps, finder.slots, False)
    index = widen(finder.slots[slot])
    if index == NONE:
        index = finder.n_maps[0]
        finder.n_maps[0] += 1
        finder.slots[slot] = index
        finder.maps[index] = component
    elif finder.horizons[index, 0] <= steps <= finder.horizons[index, 1]:
        return index

    used = _solve(finder, component, steps, finder.forward[index])
    finder.horizons[index, 0] = used
    finder.horizons[index, 1] = steps if used == steps else finder.model.rules.max_steps
    return index


@allocating_kernel
def _solve(finder: RouteFinder, component: Component, steps: int, forward: PoseValues) -> int:
    """Fill in `forward`, lengthening the routes until a step gains under a point. Returns the steps used."""
    model = finder.model
    n_squares = len(forward)
    p_going_on = np.empty(n_squares)  # a route goes on only from a visited square
    for square in range(n_squares):
        p_going_on[square] = has(component.visited, square)
    prices = Prices(0.0, 0.0, min(bump_surcharge(model.rules), 0.0), 0.0, finder.prices.discount)
    visited = by_value(component.visited)
    slip_chances = model.rules.slip_chances[component.candidate]
    mdp = grid_mdp(component, model, visited, ~emptied(visited), p_going_on, slip_chances, prices)
    scratch = np.zeros((3, n_squares, 4))
    _price_ends(finder, component, mdp, p_going_on, scratch[0])
    return _lengthen_routes(mdp, steps, scratch, forward)


@kernel
def _price_ends(
    finder: RouteFinder, component: Component, mdp: GridMDP, entry_values: PerSquare, shots: PoseValues
) -> None:
    """Price the ends of routes: the `shots`, and the moves onto new squares. `entry_values` is scratch."""
    frontier = frontier_of(component, finder.model)
    while frontier:
        square, frontier = first(frontier), without_first(frontier)
        entry_values[square] = _entry_value(finder, component, square)
    for square in mdp.squares:
        may_shoot = _may_shoot(finder, component, square)
        for way, move in enumerate(mdp.moves[square]):
            if may_shoot:
                shots[square, way] = _shot_value(finder, component, square, way)
            if not move.p_going_on:
                move.reward = entry_values[move.destination]


@kernel
def _lengthen_routes(mdp: GridMDP, steps: int, scratch: Array, forward: PoseValues) -> int:
    """Value iteration from the shots in `scratch[0]`, and zeros in the rest of it. Returns the steps used."""
    shots, routes, longer = scratch[0], scratch[1], scratch[2]
    used = 2  # the first step, and the grab
    change = np.inf
    while used < steps and change >= 1:
        change = sweep(mdp, shots, routes, longer, False)
        routes, longer = longer, routes
        used += 1
    for square in mdp.squares:
        set_values_on(forward, square, forward_values(mdp, routes, square))
    return used


@kernel
def _fill_first_steps(finder: RouteFinder, component: Component, forward: Array) -> None:
    """Fill in `forward[heading]` with the value of one step and no more."""
    rules = finder.model.rules
    for heading in range(4):
        forward[heading] = 0.0
    for way, square in enumerate(rules.adjacent_on[component.board, component.square]):
        if square == WALL:
            value = min(bump_surcharge(rules), 0.0)
        elif has(component.visited, widen(square)):
            continue
        else:
            value = _entry_value(finder, component, widen(square))
        for slip in range(N_SLIPS):
            forward[(way - SLIP_TURNS[slip]) % 4] += rules.slip_chances[component.candidate, slip] * value


@kernel
def _entry_value(finder: RouteFinder, component: Component, square: int) -> float:
    """The expected price of entering a new square."""
    prices = finder.prices
    p_gold = gold_chance(component, finder.model)
    p_safe = safety(component, finder.model, square)
    return p_safe * (p_gold * prices.gold + (1 - p_gold) * prices.new_square) + (1 - p_safe) * prices.death


@inlined_kernel
def _may_shoot(finder: RouteFinder, component: Component, square: int) -> bool:
    """Whether a kill is priced, the agent has an arrow, and a wumpus may be beside this square."""
    is_armed = finder.prices.kill != 0 and component.arrows != 0
    return is_armed and bool(component.wumpus & finder.model.neighbours[square])


@kernel
def _shot_value(finder: RouteFinder, component: Component, square: int, heading: int) -> float:
    """The expected price of a shot from this pose."""
    model = finder.model
    line = model.line_of_fire[square, heading]
    return finder.prices.kill * chance_among(model, wumpuses_of(component, model), line)

"""Leaf heuristic: the expected score from exploring further, compared with leaving now."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from belief.bayes_filter import N_ARRIVALS
from belief.bitset import count, first, has, without_first
from belief.factored import (
    Component,
    Components,
    component_dtype,
    frontier_of,
    golds_of,
    pits_of,
    total_weight,
)
from belief.hazards import fill_chances
from belief.model import BeliefModel
from belief.queries import gold_chance, wumpus_chance
from planners.assumptions import must_climb
from wumpus.board import WALL
from wumpus.support.jit import Array, kernel
from wumpus.support.structs import Struct

_SURE = 1e-9
_FADED = 0.01  # a square less likely than this to be reached leads nowhere


class HeuristicParameters(NamedTuple):
    """Chosen with benchmarks/tune_frontier.py."""

    overlap: float = 0.5  # how far two ways into a square count as independent chances
    armed_threat: float = 0.3  # what is left of the wumpus as an obstacle while the agent has its arrow
    steps_per_square: float = 2.2  # without slip
    slip_delay: float = 0.7  # how much slower exploring is if every move slips
    slip_price: float = 600.0  # points for each new square, times the chances of a slip and of a hazard
    exposure: float = 0.3  # the share of slips that go towards any one neighbour
    least_time_price: float = 2.0  # the least price of time, so that putting a risk off is never free


_REACH = np.dtype([("reach", np.float64), ("queued", np.bool_), ("queue", np.int64)], align=True)


@dataclass(frozen=True)
class LeafHeuristic(Struct):
    parameters: HeuristicParameters
    dangers: Array  # [square]
    reach_table: Array  # [square]
    arrivals: Components  # room for `fill_arrivals`


def new_heuristic(model: BeliefModel, parameters: HeuristicParameters) -> LeafHeuristic:
    n_squares, arrivals = len(model.only), np.empty(N_ARRIVALS, component_dtype(model.only.dtype))
    return LeafHeuristic(parameters, np.empty(n_squares), np.empty(n_squares, _REACH), arrivals)


@kernel
def exploration_value(
    heuristic: LeafHeuristic, component: Component, model: BeliefModel, steps: int
) -> float:
    """The points to be had by exploring for at most this many steps, over leaving now."""
    n_unvisited = count(golds_of(component, model).suspects)
    if n_unvisited == 0 or steps < 2:
        return 0.0
    parameters, fp = heuristic.parameters, model.rules.slip_chances[component.candidate, 0]
    density = _fill_dangers(heuristic, component, model) / n_unvisited
    pace = parameters.steps_per_square * (1 + parameters.slip_delay * (1 - fp))
    exposure = 0.0  # the risk of slipping into danger on the way off this square
    for beside in model.rules.adjacent_on[component.board][component.square]:
        exposure += 0.0 if beside == WALL else parameters.exposure * (1 - fp) * heuristic.dangers[beside]
    n_squares = min(_expected_reach(heuristic, component, model), (steps - 1) / pace)
    price = pace * -model.rules.rewards.move + parameters.slip_price * (1 - fp) * density
    found = n_squares * gold_chance(component, model)
    spared = found / 2 if component.n_golds == 1 else 0.0  # finding the last gold ends the search
    gain = found * model.rules.rewards.gold - price * n_squares * (1 - spared)
    # An agent that must climb out runs that risk anyway, to get home.
    return max(
        (1 - exposure) * gain + (0.0 if must_climb(model.rules) else exposure * model.rules.rewards.death),
        0.0,
    )


@kernel
def price_of_time(heuristic: LeafHeuristic, components: Components, model: BeliefModel, steps: int) -> float:
    """The points of exploration value that each step uses up, which is much where the step limit presses."""
    price = 0.0
    for component in components:
        price += (
            component.weight
            * (
                exploration_value(heuristic, component, model, steps + 2)
                - exploration_value(heuristic, component, model, steps - 2)
            )
            / 4
        )
    return max(price / total_weight(components), heuristic.parameters.least_time_price)


@kernel
def _fill_dangers(heuristic: LeafHeuristic, component: Component, model: BeliefModel) -> float:
    """How likely each square is to make its neighbours dead ends. Returns the sum."""
    dangers, total = heuristic.dangers, 0.0
    fill_chances(model, pits_of(component, model), dangers)
    threat = heuristic.parameters.armed_threat if component.arrows else 1.0
    for square in range(len(dangers)):
        dangers[square] += (1 - dangers[square]) * threat * wumpus_chance(component, model, square)
        total += dangers[square]
    return total


@kernel
def _expected_reach(heuristic: LeafHeuristic, component: Component, model: BeliefModel) -> float:
    """How many new squares safe steps will reach: breadth first, weighted by the chance of no percept."""
    dangers, reach_table, adjacent = (
        heuristic.dangers,
        heuristic.reach_table,
        model.rules.adjacent_on[component.board],
    )
    for entry in reach_table:
        entry.reach, entry.queued = 0.0, False
    frontier, n_queued = frontier_of(component, model), 0
    while frontier:
        square, frontier = first(frontier), without_first(frontier)
        if dangers[square] < _SURE or (
            component.arrows and has(component.wumpus, square) and not has(component.pits, square)
        ):
            reach_table[square].reach, reach_table[square].queued, reach_table[n_queued].queue = (
                1.0,
                True,
                square,
            )
            n_queued += 1

    total, n_done = 0.0, 0
    while n_done < n_queued:
        square = reach_table[n_done].queue
        n_done += 1
        onward = reach_table[square].reach * (1 - dangers[square])
        total += onward
        dangers[square] = 0  # whoever comes by way of it knows it to be clear
        for beside in adjacent[square]:
            onward *= 1.0 if beside == WALL else 1 - dangers[beside]
        for beside in adjacent[square]:
            if onward > _FADED and beside != WALL and not has(component.visited, beside):
                entry, chance = reach_table[beside], onward / (1 - dangers[beside])
                better, worse = max(entry.reach, chance), min(entry.reach, chance)
                entry.reach = better + heuristic.parameters.overlap * worse * (1 - better)
                if not entry.queued:
                    entry.queued, reach_table[n_queued].queue = True, beside
                    n_queued += 1
    return total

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
    pits_of,
)
from belief.hazards import fill_chances
from belief.model import BeliefModel
from belief.queries import gold_chance, wumpus_chance
from planners.assumptions import must_climb
from wumpus.board import WALL
from wumpus.jit.kernels import Array, kernel
from wumpus.jit.structs import Struct

_SURE = 1e-9
_TURNING = 0.35  # the share of steps that are turns
_FADED = 0.01  # a square less likely than this to be reached leads nowhere


class HeuristicParameters(NamedTuple):
    """Chosen with `benchmarks/all_games.py --tuning`."""

    overlap: float = 0.5  # how far two ways into a square count as independent chances
    armed_threat: float = 0.3  # what is left of the wumpus as an obstacle while the agent has its arrow
    steps_per_square: float = 2.2  # without slip
    slip_delay: float = 0.7  # how much slower exploring is if every move slips
    slip_risk: float = 0.6  # of a death for each new square, times the chances of a slip and of a hazard
    exposure: float = 0.5  # the share of slips that go towards any one neighbour
    gamble_survival: float = 0.7  # of a risk that is taken when no safe square is left
    gamble_squares: float = 4.0  # that it opens
    least_time_price: float = 2.0  # in thousandths of a gold, so that putting a risk off is never free
    time_price_near_limit: float = 3.0  # the same
    doubt_markdown: float = (
        0.55  # the share of the heuristic that slip takes from an agent that is quite lost
    )
    contrast: float = 0.25  # the share of the differences between safe squares' values that is believed
    early_shot: float = 0.08  # of a gold: what an arrow is worth keeping for, while there are safe squares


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


class Prospects(NamedTuple):
    """What lies ahead of an agent that goes on exploring."""

    reach: float  # the new squares that safe steps will reach
    pace: float  # the steps for each
    glitter: float  # the chance of a gold on each
    bounty: float  # the points for kills on each
    price: float  # the points that each costs, in steps and in the risk of slips
    ends_with_a_gold: bool
    exposure: float  # the risk of slipping into danger on the way off this square
    at_stake: float  # the points that this would lose
    survival: float  # the chance of surviving a risk, once no safe square is left
    luck: float  # and then of finding a gold before the next risk


@kernel
def prospects_of(heuristic: LeafHeuristic, component: Component, model: BeliefModel) -> Prospects:
    rules, rewards, parameters = model.rules, model.rules.rewards, heuristic.parameters
    n_unvisited = max(count(model.inside[component.board] & ~component.visited), 1)
    slip, (danger, n_wumpuses) = (
        1 - rules.slip_chances[component.candidate, 0],
        _fill_dangers(heuristic, component, model),
    )
    pace = parameters.steps_per_square * (1 + parameters.slip_delay * slip)
    exposure = 0.0
    for beside in rules.adjacent_on[component.board][component.square]:
        exposure += 0.0 if beside == WALL else parameters.exposure * slip * heuristic.dangers[beside]
    at_stake = float(rewards.gold * component.golds_held * rules.wins_by_climbing - rewards.death)
    walking = -pace * (rewards.move + _TURNING * (rewards.turn - rewards.move))
    reach, glitter = _expected_reach(heuristic, component, model), gold_chance(component, model)
    beyond = max(n_unvisited - reach, 0.0)
    luck = (
        glitter
        * min(parameters.gamble_squares, beyond)
        / max(1 - reach * glitter * (component.n_golds == 1), glitter, 1e-9)
    )
    return Prospects(
        reach,
        pace,
        glitter,
        max(rewards.kill, 0) * min(n_wumpuses, component.arrows) / n_unvisited,
        walking + parameters.slip_risk * slip * at_stake * danger / n_unvisited,
        component.n_golds == 1,
        exposure,
        0.0 if must_climb(rules) else at_stake,  # it runs that risk anyway, to get home
        parameters.gamble_survival,
        min(luck, 0.5),
    )


@kernel
def exploration_value(prospects: Prospects, steps: float, gold: float, death: float) -> float:
    """The points to be had by exploring for at most this many steps.

    Those, and the points for a gold and for a death, are counted over leaving now.
    """
    n_squares = min(prospects.reach, max(steps - 1, 0) / prospects.pace)
    found = n_squares * prospects.glitter
    spared = found / 2 * prospects.ends_with_a_gold
    gain = found * gold + n_squares * (prospects.bounty - prospects.price * (1 - spared))
    if steps > 2 * prospects.pace * (prospects.reach + 2):  # there is time for risks, one after another
        survival, luck = prospects.survival, prospects.luck
        gambling = (survival * luck * gold + (1 - survival) * death) / (1 - survival * (1 - luck))
        gain += max(gambling, 0.0) * max(1 - found * prospects.ends_with_a_gold, 0.0)
    return max((1 - prospects.exposure) * gain - prospects.exposure * prospects.at_stake, 0.0)


@kernel
def steps_to_explore(component: Component, model: BeliefModel, steps_left: int) -> float:
    """An agent that must climb out has to walk back, which takes longer under slip."""
    if not must_climb(model.rules):
        return steps_left - 1.0
    (y, x), (home_y, home_x) = divmod(component.square, model.width), divmod(component.exit, model.width)
    way_home = (abs(x - home_x) + abs(y - home_y) + 4) * (
        3 - 2 * model.rules.slip_chances[component.candidate, 0]
    )
    return (steps_left - way_home) / 2


@kernel
def price_of_time(
    heuristic: LeafHeuristic, component: Component, model: BeliefModel, steps_left: int
) -> float:
    """The points of exploration value that each step uses up, which is much where the step limit presses."""
    prospects, gold = prospects_of(heuristic, component, model), float(model.rules.rewards.gold)
    more = exploration_value(prospects, steps_to_explore(component, model, steps_left + 2), gold, -np.inf)
    return (
        more - exploration_value(prospects, steps_to_explore(component, model, steps_left - 2), gold, -np.inf)
    ) / 4


@kernel
def slipperiness(component: Component, model: BeliefModel) -> float:
    """From 0 without slip to 1 at an fp of 0.8 or less."""
    return min(5 * (1 - model.rules.slip_chances[component.candidate, 0]), 1.0)


@kernel
def _fill_dangers(heuristic: LeafHeuristic, component: Component, model: BeliefModel) -> tuple[float, float]:
    """How likely each square is to make its neighbours dead ends. Returns the sum, and that for wumpuses."""
    dangers, total, n_wumpuses = heuristic.dangers, 0.0, 0.0
    fill_chances(model, pits_of(component, model), dangers)
    threat = heuristic.parameters.armed_threat if component.arrows else 1.0
    for square in range(len(dangers)):
        wumpus = wumpus_chance(component, model, square)
        dangers[square] += (1 - dangers[square]) * threat * wumpus
        total, n_wumpuses = total + dangers[square], n_wumpuses + wumpus
    return total, n_wumpuses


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

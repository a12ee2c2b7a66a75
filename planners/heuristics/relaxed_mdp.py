"""Relaxed MDP values: what each pose is worth, within one component, to an agent told its square.

Using them at the leaves of a search is the QMDP approximation (Littman, Cassandra and Kaelbling, 1995).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief.bayes_filter import fill_arrivals
from belief.bitset import Mask, by_value, count, emptied, first, without_first
from belief.factored import Component, frontier_of
from belief.model import BeliefModel, around
from belief.queries import fill_safeties, gold_chance
from planners.heuristics.frontier import LeafHeuristic, exploration_value
from planners.heuristics.value_iteration import GridMDP, PoseValues, Prices, fill, grid_mdp, sweep
from wumpus.dynamics import CLIMB, has_collected, may_leave, reward
from wumpus.support.jit import allocating_kernel, kernel, widen
from wumpus.terms import BREEZE, GOLD, STENCH

_TOLERANCE = 0.05  # points
_MAX_SWEEPS = 400


class Objective(NamedTuple):
    """What the agent is after, and what things cost it."""

    prices: Prices
    grab: float  # of a gold
    climb: float  # that fails
    leave: float  # with no gold to be paid
    waiting: float  # for doing nothing until the game ends
    horizon: int  # the steps that may go into exploring; with none, the agent only leaves


@allocating_kernel
def solve_relaxed_mdp(
    component: Component,
    model: BeliefModel,
    heuristic: LeafHeuristic,
    objective: Objective,
    values: PoseValues,
) -> None:
    """Fill in the value of standing on a visited square, or of stepping onto a new one."""
    rules, prices, held = model.rules, objective.prices, widen(component.golds_held)
    safeties, walkable = np.empty(len(model.only)), _walkable(component, model)
    fill_safeties(component, model, safeties)
    mdp = grid_mdp(component, model, walkable, walkable, safeties, prices)
    exploring, lying = component.n_golds != 0 and objective.horizon >= 2, by_value(component.gold_lying)
    _fill_leaving(component, model, mdp, objective, held, values)

    with_gold = np.empty_like(values)  # the values just after one more gold is grabbed
    is_last = component.n_golds >= 0 and component.n_golds + count(lying) == 1
    if is_last and has_collected(rules, 0, int(component.wumpus_alive)):
        fill(with_gold, 0.0)
    elif exploring or bool(lying):
        _fill_leaving(component, model, mdp, objective, held + 1, with_gold)
    while lying:
        square, lying = first(lying), without_first(lying)
        for heading in range(4):
            values[square, heading] = max(
                values[square, heading], objective.grab + with_gold[square, heading]
            )
        _solve(mdp, values)

    frontier = frontier_of(component, model)
    while frontier:
        square, frontier = first(frontier), without_first(frontier)
        safe = safeties[square]
        glitter = gold_chance(component, model) if exploring and safe > 0 else 0.0
        gain = (
            _exploration_value_beyond(component, model, heuristic, square, objective.horizon - 2)
            if glitter
            else 0.0
        )
        for heading in range(4):
            alive = (1 - glitter) * (values[square, heading] + gain)
            if glitter:
                alive += glitter * (
                    objective.grab + with_gold[square, heading] + gain * (component.n_golds != 1)
                )
            values[square, heading] = safe * alive + (1 - safe) * (prices.death - prices.step)
        safeties[square] = 1.0  # the square's value has its risk in it now
    if exploring:
        _solve(
            grid_mdp(component, model, by_value(component.visited), ~emptied(walkable), safeties, prices),
            values,
        )


@kernel
def _fill_leaving(
    component: Component,
    model: BeliefModel,
    mdp: GridMDP,
    objective: Objective,
    held: int,
    values: PoseValues,
) -> None:
    """The values of exploring no more, with so many golds in hand."""
    fill(values, objective.waiting)
    if model.rules.may_climb and may_leave(model.rules, held > 0):
        fill(values[component.exit :][:1], max(leaving_reward(model, objective, held), objective.waiting))
        _solve(mdp, values)


@kernel
def leaving_reward(model: BeliefModel, objective: Objective, held: int) -> float:
    if held and model.rules.wins_by_climbing:
        return float(reward(model.rules, CLIMB, False, 0, GOLD, held))
    return objective.leave


@kernel
def _walkable(component: Component, model: BeliefModel) -> Mask:
    """The visited squares and those beside them; or all, if those hold no way home."""
    near = component.visited | frontier_of(component, model)
    reached = by_value(model.only[component.square])
    while around(model, reached) & near & ~reached:
        reached |= around(model, reached) & near
    return reached | ~reached if (model.only[component.exit] | component.gold_lying) & ~reached else reached


@kernel
def _solve(mdp: GridMDP, values: PoseValues) -> None:
    """In place, from below, sweeping in each direction by turns."""
    for n in range(_MAX_SWEEPS):
        if sweep(mdp, values, values, values, n % 2 == 1) < _TOLERANCE:
            return


@kernel
def _exploration_value_beyond(
    component: Component, model: BeliefModel, heuristic: LeafHeuristic, square: int, steps: int
) -> float:
    """The leaf heuristic's mean over the percepts on a new square, given that the agent survives it."""
    fill_arrivals(component, model, square, heuristic.arrivals)
    total = survival = 0.0
    for percept in 0, BREEZE, STENCH, STENCH | BREEZE:
        arrival = heuristic.arrivals[percept]
        if arrival.weight > 0:
            total += arrival.weight * exploration_value(heuristic, arrival, model, steps)
            survival += arrival.weight
    return total / survival if survival else 0.0

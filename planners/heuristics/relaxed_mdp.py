"""Relaxed MDP values: what each pose is worth, within one component, to an agent told its square.

Using them at the leaves of a search is the QMDP approximation (Littman, Cassandra and Kaelbling, 1995).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief.bayes_filter import fill_arrivals
from belief.bitset import Mask, by_value, count, emptied, first, has, without_first
from belief.factored import UNSEEN, Component
from belief.model import BeliefModel, around
from belief.queries import fill_safeties
from planners.heuristics.frontier import LeafHeuristic, exploration_value
from planners.heuristics.value_iteration import GridMDP, PoseValues, Prices, fill, grid_mdp, sweep
from wumpus.support.jit import allocating_kernel, kernel, widen
from wumpus.terms import BREEZE, CARRIED, STENCH

_TOLERANCE = 0.05  # points
_MAX_SWEEPS = 400


class Objective(NamedTuple):
    """What the agent is after, and what things cost it."""

    prices: Prices
    gold: float
    grab: float
    climb: float  # that fails
    leave: float  # with no gold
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
    prices, must_climb, gold_at = objective.prices, model.rules.wins_by_climbing, component.gold_at
    safeties, walkable = np.empty(len(model.only)), _walkable(component, model)
    fill_safeties(component, model, safeties)
    mdp, with_gold = grid_mdp(component, model, walkable, walkable, safeties, prices), np.empty_like(values)
    fill(values, objective.waiting)
    fill(with_gold, objective.waiting if must_climb else objective.gold)
    exploring = gold_at == UNSEEN and objective.horizon >= 2
    if must_climb:
        fill(values[component.exit :][:1], objective.gold if gold_at == CARRIED else objective.leave)
        _solve(mdp, values)
    if must_climb and (exploring or gold_at >= 0):
        fill(with_gold[component.exit :][:1], objective.gold)
        _solve(mdp, with_gold)
    grab = objective.grab if must_climb else 0.0
    if gold_at >= 0:
        for heading in range(4):
            values[gold_at, heading] = max(values[gold_at, heading], grab + with_gold[gold_at, heading])
        _solve(mdp, values)

    frontier = around(model, component.visited) & ~component.visited
    while frontier:
        square, frontier = first(frontier), without_first(frontier)
        safe, glitter, gain = safeties[square], 0.0, 0.0
        if exploring and safe > 0:
            glitter = 1 / count(component.gold)
            gain = _exploration_value_beyond(component, model, heuristic, square, objective.horizon - 2)
        for heading in range(4):
            alive = glitter * (grab + with_gold[square, heading]) + (1 - glitter) * (
                values[square, heading] + gain
            )
            values[square, heading] = safe * alive + (1 - safe) * (prices.death - prices.step)
        safeties[square] = 1.0  # the square's value has its risk in it now
    if exploring:
        _solve(
            grid_mdp(component, model, by_value(component.visited), ~emptied(walkable), safeties, prices),
            values,
        )


@kernel
def _walkable(component: Component, model: BeliefModel) -> Mask:
    """The visited squares and those beside them; or all, if those hold no way home."""
    near = component.visited | around(model, component.visited)
    reached = by_value(model.only[component.square])
    while around(model, reached) & near & ~reached:
        reached |= around(model, reached) & near
    goal = widen(component.exit if component.gold_at < 0 else component.gold_at)
    return reached if has(reached, widen(component.exit)) and has(reached, goal) else reached | ~reached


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

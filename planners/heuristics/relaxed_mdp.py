"""A knowledge state's field: the value of each square and heading to an agent that is told its square as it goes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief.bayes_filter import observe_breeze, observe_stench
from belief.bitset import Mask, by_value, count, first, has, without_first
from belief.factored import UNSEEN
from belief.model import BeliefModel, around
from belief.queries import fill_safeties
from planners.heuristics.frontier import LeafHeuristic, exploration_value
from wumpus.board import WALL
from wumpus.support.jit import Array, Record, allocating_kernel, kernel, widen
from wumpus.terms import CARRIED, LEFT_TURN, RIGHT_TURN, SLIP_TURNS

_SETTLED = 0.05  # points
_MAX_SWEEPS = 400


class Objective(NamedTuple):
    """What the agent is after, and what things cost it."""

    step: float
    death: float
    gold: float
    waiting: float  # for doing nothing until the game ends
    horizon: int  # the steps that may go into exploring; with none, the agent only leaves


class Ground(NamedTuple):
    squares: Array  # those that may be walked on
    landings: (
        Array  # [square, way]: where a step ends; it stays put at a wall, or if it would leave the ground
    )
    survival: Array  # [square, way]
    slip_chances: Array  # [slip]


@allocating_kernel
def solve_relaxed_mdp(
    component: Record, model: BeliefModel, heuristic: LeafHeuristic, objective: Objective, values: Array
) -> None:
    """[square, heading]: the value of standing on a visited square, or of stepping onto a new one."""
    safeties = np.empty(len(model.only))
    fill_safeties(component, model, safeties)
    ground = _ground_of(component, model, _walkable(component, model), safeties)
    with_gold = np.empty_like(values)
    _fill(values, objective.waiting)
    _fill(with_gold, objective.waiting if model.classic else objective.gold)
    exploring = component.gold_at == UNSEEN and objective.horizon >= 2
    if model.classic:
        _fill(
            values[component.start :][:1], objective.gold if component.gold_at == CARRIED else objective.step
        )
        _settle(ground, objective, values)
    if model.classic and (exploring or component.gold_at >= 0):
        _fill(with_gold[component.start :][:1], objective.gold)
        _settle(ground, objective, with_gold)
    grab = objective.step if model.classic else 0.0
    if component.gold_at >= 0:
        for heading in range(4):
            values[component.gold_at, heading] = max(
                values[component.gold_at, heading], grab + with_gold[component.gold_at, heading]
            )
        _settle(ground, objective, values)

    frontier = around(model, component.visited) & ~component.visited
    while frontier:
        square, frontier = first(frontier), without_first(frontier)
        safe, glitter, gain = safeties[square], 0.0, 0.0
        if exploring and safe > 0:
            glitter, gain = (
                1 / count(component.gold),
                _exploration_value_beyond(component, model, heuristic, objective, square),
            )
        for heading in range(4):
            alive = glitter * (grab + with_gold[square, heading]) + (1 - glitter) * (
                values[square, heading] + gain
            )
            values[square, heading] = safe * alive + (1 - safe) * (objective.death - objective.step)
    if exploring:
        _settle(_explored_ground(component, model), objective, values)


@kernel
def _fill(values: Array, value: float) -> None:
    for row in values:
        row[0] = row[1] = row[2] = row[3] = value


@kernel
def _walkable(component: Record, model: BeliefModel) -> Mask:
    """The visited squares and those beside them; or all, if those hold no way home."""
    near = component.visited | around(model, component.visited)
    reached = by_value(model.only[component.square])
    while around(model, reached) & near & ~reached:
        reached |= around(model, reached) & near
    goal = widen(component.start if component.gold_at < 0 else component.gold_at)
    return reached if has(reached, widen(component.start)) and has(reached, goal) else reached | ~reached


@allocating_kernel
def _ground_of(component: Record, model: BeliefModel, walkable: Mask, safeties: Array) -> Ground:
    n_squares, n = len(model.only), 0
    squares, landings, survival = (
        np.empty(n_squares, np.int64),
        np.empty((n_squares, 4), np.int64),
        np.empty((n_squares, 4)),
    )
    for square in range(n_squares):
        if has(walkable, square):
            squares[n] = square
            n += 1
            for way, target in enumerate(model.rules.adjacent[square]):
                landings[square, way] = target if target != WALL and has(walkable, target) else square
                survival[square, way] = 1.0 if target == WALL else safeties[target]
    return Ground(squares[:n], landings, survival, model.rules.slip_chances[component.candidate])


@allocating_kernel
def _explored_ground(component: Record, model: BeliefModel) -> Ground:
    """The visited squares. A step off them ends the plan, at a value that has its risk in it already."""
    ground = _ground_of(component, model, by_value(component.visited), np.empty(len(model.only)))
    for square in ground.squares:
        for way, target in enumerate(model.rules.adjacent[square]):
            ground.landings[square, way], ground.survival[square, way] = (
                square if target == WALL else target,
                1.0,
            )
    return ground


@kernel
def _settle(ground: Ground, objective: Objective, values: Array) -> None:
    """Value iteration in place, from below, sweeping to and fro."""
    squares = ground.squares
    for sweep in range(_MAX_SWEEPS):
        change = 0.0
        for i in range(len(squares)):
            square = squares[-1 - i if sweep % 2 else i]
            values = values[square]
            for heading in range(4):
                turned = objective.step + max(
                    values[(heading + LEFT_TURN) % 4], values[(heading + RIGHT_TURN) % 4]
                )
                best = max(turned, _forward(ground, objective, values, square, heading))
                change = max(change, best - values[heading])
                values[heading] = max(values[heading], best)
        if change < _SETTLED:
            return


@kernel
def _forward(ground: Ground, objective: Objective, values: Array, square: int, heading: int) -> float:
    value = 0.0
    for slip in range(len(SLIP_TURNS)):
        way = (heading + SLIP_TURNS[slip]) % 4
        safe, onward = (
            ground.survival[square, way],
            objective.step + values[ground.landings[square, way], heading],
        )
        value += ground.slip_chances[slip] * (safe * onward + (1 - safe) * objective.death)
    return value


@kernel
def _exploration_value_beyond(
    component: Record, model: BeliefModel, heuristic: LeafHeuristic, objective: Objective, square: int
) -> float:
    """The mean leaf heuristic over what a new square may feel like, given that the agent survives it."""
    total = survival = 0.0
    for feeling in range(4 if component.wumpus_alive else 2):
        heuristic.imagined[0] = component
        child = heuristic.imagined[0]
        child.weight, child.square = 1.0, square
        child.visited |= model.only[square]
        child.gold &= ~model.only[square]
        if component.wumpus_alive:
            observe_stench(child, model, square, feeling >= 2)
        if child.weight > 0:
            observe_breeze(child, model, square, feeling % 2 == 1)
        if child.weight > 0:
            total += child.weight * exploration_value(heuristic, child, model, objective.horizon - 2)
            survival += child.weight
    return total / survival if survival else 0.0

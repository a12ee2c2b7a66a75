"""Relaxed MDP values: what each pose is worth, within one component, to an agent told its square.

It can leave, shoot, or step onto a new square, where the leaf heuristic values what follows. With few steps
left there is a level of values for each number of them. With many, one level stands for all.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from belief.bayes_filter import fill_arrivals, observe_shot, observe_stench
from belief.bitset import Mask, by_value, count, emptied, first, has, without_first
from belief.factored import Component, Components, frontier_of, total_weight
from belief.model import BeliefModel, PerSquare, around
from belief.queries import fill_safeties, gold_chance
from planners.heuristics.frontier import (
    LeafHeuristic,
    exploration_value,
    prospects_of,
    slipperiness,
    steps_to_explore,
)
from planners.heuristics.shortest_paths import safe_squares
from planners.heuristics.value_iteration import GridMDP, Prices, grid_mdp, sweep
from wumpus.board import WALL
from wumpus.dynamics import CLIMB, has_collected, may_leave, reward
from wumpus.jit.kernels import Array, allocating_kernel, kernel, widen
from wumpus.jit.structs import Struct
from wumpus.terms import GOLD

Values = Array  # [level, square, heading]

_TOLERANCE = 5e-5  # of a gold
_MAX_SWEEPS = 400


@dataclass(frozen=True)
class Relaxation(Struct):
    """With room to work in, for one thread."""

    model: BeliefModel
    heuristic: LeafHeuristic
    with_gold: Values  # of leaving, just after one more gold is grabbed
    after_shot: Values
    golds: Array  # [level]: the points for one more gold, over leaving
    deaths: Array  # [level]: those for a death
    cases: Components  # of a shot


class Objective(NamedTuple):
    """What the agent is after, and what things cost it."""

    prices: Prices
    steps: int  # left
    top: int  # the level that has so many left: `steps`, or 0 if there is only one level
    exploring: float  # the share of the leaf heuristic that counts. At 0 the agent only leaves.


@allocating_kernel
def solve_relaxed_mdp(
    relaxation: Relaxation, component: Component, objective: Objective, values: Values, shooting: Values
) -> None:
    """Fill in the value of standing on a visited square, or of stepping onto a new one.

    `shooting` gets the value of a shot from each pose that faces a suspect, less the step that it takes.
    """
    model = relaxation.model
    mdp = solve_without_shots(relaxation, component, objective, values)
    if not (objective.exploring and may_shoot(component, model)):
        return
    places = around(model, component.wumpus) & component.visited
    while places:
        square, places = first(places), without_first(places)
        for heading in range(4):
            if faces_suspect(component, model, square, heading):
                _fill_shooting(relaxation, component, objective, square, heading, shooting)
                for level in range(min(objective.top, 1), objective.top + 1):
                    shot = shot_price(model, objective) + shooting[max(level - 1, 0), square, heading]
                    values[level, square, heading] = max(values[level, square, heading], shot)
    _iterate(model, mdp, objective, values)


@allocating_kernel
def solve_without_shots(
    relaxation: Relaxation, component: Component, objective: Objective, values: Values
) -> GridMDP:
    """Returns the moves among the visited squares."""
    model, safeties = relaxation.model, np.empty(len(relaxation.model.only))
    fill_safeties(component, model, safeties)
    _fill_leaving(relaxation, component, objective, safeties, values)
    frontier, visited = frontier_of(component, model), by_value(component.visited)
    death, certain = objective.prices.death - objective.prices.step, emptied(visited)
    while frontier:
        square, frontier = first(frontier), without_first(frontier)
        safe, safeties[square] = safeties[square], 1.0  # the square's value is to have its risk in it
        if objective.exploring and safe:
            _add_exploring(relaxation, component, objective, square, values)
        if safe == 1:
            certain |= model.only[square]
        for level in range(objective.top + 1 if safe < 1 else 0):
            for heading in range(4):
                values[level, square, heading] = safe * values[level, square, heading] + (1 - safe) * death
    mdp = grid_mdp(component, model, visited, ~emptied(visited), safeties, objective.prices)
    if objective.exploring:
        _level_safe_squares(relaxation, component, objective, certain, values)
        _iterate(model, mdp, objective, values)
    return mdp


@kernel
def _level_safe_squares(
    relaxation: Relaxation, component: Component, objective: Objective, squares: Mask, values: Values
) -> None:
    """Draw their values towards their mean, so that the route decides their order and not the heuristic.

    Under slip they are not equally safe to reach and leave, and keep their own values.
    """
    pull = (1 - relaxation.heuristic.parameters.contrast) * (1 - slipperiness(component, relaxation.model))
    for level in range(min(objective.top, 1), objective.top + 1 if squares else 0):
        mean, rest = 0.0, by_value(squares)
        while rest:
            square, rest = first(rest), without_first(rest)
            for heading in range(4):
                mean += values[level, square, heading] / (4 * count(squares))
        rest = by_value(squares)
        while rest:
            square, rest = first(rest), without_first(rest)
            for heading in range(4):
                values[level, square, heading] += pull * (mean - values[level, square, heading])


@allocating_kernel
def _fill_leaving(
    relaxation: Relaxation, component: Component, objective: Objective, safeties: PerSquare, values: Values
) -> None:
    """The values of exploring no more: as it is, and `with_gold`."""
    model, held, lying = relaxation.model, widen(component.golds_held), by_value(component.gold_lying)
    walkable, with_gold = _walkable(component, model), relaxation.with_gold
    mdp = grid_mdp(component, model, walkable, walkable, safeties, objective.prices)
    _fill_way_out(model, mdp, objective, widen(component.exit), held, False, values)
    if objective.exploring or bool(lying):
        is_last = component.n_golds >= 0 and component.n_golds + count(lying) == 1
        has_won = is_last and has_collected(model.rules, 0, int(component.wumpus_alive))
        _fill_way_out(model, mdp, objective, widen(component.exit), held + 1, has_won, with_gold)
    while lying:
        square, lying = first(lying), without_first(lying)
        for level in range(min(objective.top, 1), objective.top + 1):
            for heading in range(4):
                grabbing = _grab(model) + with_gold[max(level - 1, 0), square, heading]
                values[level, square, heading] = max(values[level, square, heading], grabbing)
        _iterate(model, mdp, objective, values)


@kernel
def _fill_way_out(
    model: BeliefModel,
    mdp: GridMDP,
    objective: Objective,
    exit: int,
    held: int,
    has_won: bool,
    values: Values,
) -> None:
    """Wait for the end, or climb out with so many golds in hand."""
    leaves = model.rules.may_climb and may_leave(model.rules, held > 0) and not has_won
    for level in range(objective.top + 1):
        waiting = 0.0 if has_won else float(_steps_on(objective, level) * model.rules.rewards.no_op)
        climbing = max(waiting, leaving_reward(model, held))
        for square in mdp.squares:
            value = climbing if leaves and square == exit and _steps_on(objective, level) else waiting
            for heading in range(4):
                values[level, square, heading] = value
    if leaves:
        _iterate(model, mdp, objective, values)


@kernel
def _walkable(component: Component, model: BeliefModel) -> Mask:
    """The visited squares and those beside them; or all, if those hold no way home."""
    near = component.visited | frontier_of(component, model)
    reached = by_value(model.only[component.square])
    while around(model, reached) & near & ~reached:
        reached |= around(model, reached) & near
    is_cut_off = model.rules.may_climb and not has(reached, widen(component.exit))
    return by_value(model.inside[component.board]) if is_cut_off or component.gold_lying & ~reached else near


@kernel
def _iterate(model: BeliefModel, mdp: GridMDP, objective: Objective, values: Values) -> None:
    """Value iteration in place, from the values of stopping: level by level, or until one level settles."""
    for n in range(objective.top or _MAX_SWEEPS):
        new = values[min(n + 1, objective.top)]
        change = sweep(mdp, new, values[min(n, objective.top)], new, n % 2 == 1)
        if not objective.top and change < _TOLERANCE * model.rules.rewards.gold:
            return


@kernel
def _add_exploring(
    relaxation: Relaxation, component: Component, objective: Objective, square: int, values: Values
) -> None:
    """To a new square's values, for an agent that survives it: its gold, and the leaf heuristic beyond."""
    model, arrivals = relaxation.model, relaxation.heuristic.arrivals
    glitter, golds, deaths = gold_chance(component, model), relaxation.golds, relaxation.deaths
    fill_arrivals(component, model, square, arrivals)
    going_on = (
        objective.exploring * (1 - glitter * (component.n_golds == 1)) / max(total_weight(arrivals), 1e-300)
    )
    levels = range(min(objective.top, 1), objective.top + 1)
    for level in levels:
        for heading in range(4):
            grabbing = _grab(model) + relaxation.with_gold[max(level - 1, 0), square, heading]
            golds[level] = max(grabbing - values[level, square, heading], 0.0)
            deaths[level] = objective.prices.death - values[level, square, heading]
            values[level, square, heading] += glitter * golds[level]
    for arrival in arrivals:
        if arrival.weight > 0:
            prospects = prospects_of(relaxation.heuristic, arrival, model)
            for level in levels:
                steps = steps_to_explore(arrival, model, _steps_on(objective, level))
                gain = (
                    going_on
                    * arrival.weight
                    * exploration_value(prospects, steps, golds[level], deaths[level])
                )
                for heading in range(4):
                    values[level, square, heading] += gain


@allocating_kernel
def _fill_shooting(
    relaxation: Relaxation,
    component: Component,
    objective: Objective,
    square: int,
    heading: int,
    shooting: Values,
) -> None:
    """The mean over its results. After a kill, a stench may still tell of another wumpus.

    The leaf heuristic does not see that waiting may show where the wumpus is, so early shots are marked down.
    """
    model, cases, after = relaxation.model, relaxation.cases[1:], relaxation.cases[0]
    has_choice = bool(
        frontier_of(component, model) & safe_squares(component, model, relaxation.heuristic.dangers)
    )
    markdown = has_choice * (1 - slipperiness(component, model)) * relaxation.heuristic.parameters.early_shot
    for level in range(objective.top + 1):
        shooting[level, square, heading] = -markdown * model.rules.rewards.gold
    for hit in range(2):
        cases[0] = component
        cases[0].weight, cases[0].square, cases[0].heading = 1.0, square, heading
        bounty = hit * (model.rules.rewards.kill - model.rules.rewards.arrow)
        for case in cases[: observe_shot(cases, model, hit == 1)]:
            for stench in range(2 if case.dead else 1):
                relaxation.cases[0] = case
                if case.dead:
                    observe_stench(after, model, square, stench == 1)
                if after.weight > 0:
                    solve_without_shots(relaxation, after, objective, relaxation.after_shot)
                    for level in range(objective.top + 1):
                        onward = relaxation.after_shot[level, square, heading]
                        shooting[level, square, heading] += after.weight * (bounty + onward)


@kernel
def may_shoot(component: Component, model: BeliefModel) -> bool:
    """Only a wumpus that has been smelt is worth an arrow."""
    return (
        component.arrows > 0
        and component.wumpus_alive
        and bool(component.wumpus & frontier_of(component, model))
    )


@kernel
def faces_suspect(component: Component, model: BeliefModel, square: int, heading: int) -> bool:
    ahead = model.rules.adjacent_on[component.board, square, heading]
    return ahead != WALL and has(component.wumpus, ahead)


@kernel
def shot_price(model: BeliefModel, objective: Objective) -> float:
    """Of a miss, which takes as long as a move."""
    return model.rules.rewards.arrow + objective.prices.step - model.rules.rewards.move


@kernel
def leaving_reward(model: BeliefModel, held: int) -> float:
    return float(reward(model.rules, CLIMB, False, 0, GOLD, held * model.rules.wins_by_climbing))


@kernel
def _grab(model: BeliefModel) -> float:
    return float(model.rules.rewards.grab if model.rules.wins_by_climbing else model.rules.rewards.gold)


@kernel
def _steps_on(objective: Objective, level: int) -> int:
    return objective.steps - objective.top + level

"""Relaxed MDP values: what each pose is worth, within one component, to an agent that is told its square.

The values are built up in three stages, and value iteration spreads each over the map:

1. leaving: fetch any gold that lies about, and climb out or wait;
2. exploring: step onto a new square, with its risk, its chance of a gold, and the leaf heuristic beyond;
3. shooting at a square beside a stench, after which stages 1 and 2 are solved again for each result.

With few steps left there is a *level* of values for each number of them. With many, level 0 stands for all.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from belief.bitset import Mask, by_value, count, emptied, first, has, without_first
from belief.conditioning import fill_arrivals, observe_shot, observe_stench
from belief.factored import NONE, Component, Components, frontier_of, total_weight
from belief.model import BeliefModel, PerSquare, around
from belief.queries import fill_safeties, gold_chance
from planners.heuristics.frontier import (
    LeafHeuristic,
    exploration_value,
    new_heuristic,
    prospects_of,
    slipperiness,
)
from planners.heuristics.leaving import fill_leaving_now, rough_steps_to_explore
from planners.heuristics.shortest_paths import safe_squares
from planners.heuristics.value_iteration import GridMDP, Prices, grid_mdp, sweep
from wumpus.board import WALL
from wumpus.dynamics import has_collected, may_leave
from wumpus.jit.kernels import Array, allocating_kernel, kernel, widen
from wumpus.jit.structs import Struct

Values = Array  # [level, square, heading]

_TOLERANCE = 5e-5  # as a share of a gold
_MAX_SWEEPS = 400


@dataclass(frozen=True)
class Relaxation(Struct):
    """The rules, and one thread's working memory."""

    model: BeliefModel
    heuristic: LeafHeuristic
    with_gold: Values  # of leaving, just after one more gold is grabbed
    after_shot: Values  # after one result of a shot
    gold_gains: Array  # [level]: the points for a gold on a new square, over leaving without it
    death_gains: Array  # [level]: the points for a death there, over leaving
    cases: Components  # one component to solve, and then room for the results of a shot


def new_relaxation(model: BeliefModel, n_levels: int) -> Relaxation:
    heuristic = new_heuristic(model)
    shape = n_levels, len(model.only), 4
    return Relaxation(
        model,
        heuristic,
        with_gold=np.zeros(shape),
        after_shot=np.zeros(shape),
        gold_gains=np.zeros(n_levels),
        death_gains=np.zeros(n_levels),
        cases=np.empty(2 + model.max_successors, heuristic.arrivals.dtype),
    )


class Objective(NamedTuple):
    """What the agent is after, and what things cost it."""

    prices: Prices
    steps: int  # left
    top_level: int  # the level that has so many left: `steps`, or 0 if there is only one level
    exploring: float  # the share of the leaf heuristic that counts. At 0 the agent only leaves.


@allocating_kernel
def solve_relaxed_mdp(
    relaxation: Relaxation, component: Component, objective: Objective, values: Values, shooting: Values
) -> None:
    """Fill in the `values` of standing on a visited square, or of having stepped onto a new one.

    For each pose that faces a suspect, `shooting` gets the value just after a shot from it.
    """
    model = relaxation.model
    mdp = solve_without_shots(relaxation, component, objective, values)
    if not (objective.exploring and may_shoot(component, model)):
        return
    stenches = around(model, component.wumpus) & component.visited
    while stenches:
        square, stenches = first(stenches), without_first(stenches)
        for heading in range(4):
            if faces_suspect(component, model, square, heading):
                _fill_shooting(relaxation, component, objective, square, heading, shooting)
                for level in _levels_with_time(objective):
                    shot = shot_price(model, objective) + shooting[max(level - 1, 0), square, heading]
                    values[level, square, heading] = max(values[level, square, heading], shot)
    _iterate(model, mdp, objective, values)


@allocating_kernel
def solve_without_shots(
    relaxation: Relaxation, component: Component, objective: Objective, values: Values
) -> GridMDP:
    """Fill in the `values` of leaving and exploring. Returns the MDP of the moves from visited squares."""
    model = relaxation.model
    safeties = np.empty(len(model.only))
    fill_safeties(component, model, safeties)
    _fill_leaving(relaxation, component, objective, safeties, values)

    death = objective.prices.death - objective.prices.step  # the MDP adds the step
    visited = by_value(component.visited)
    safe_frontier = emptied(visited)
    frontier = frontier_of(component, model)
    while frontier:
        square, frontier = first(frontier), without_first(frontier)
        p_safe = safeties[square]
        safeties[square] = 1.0  # its risk goes into its value, so the MDP must not count it again
        if objective.exploring and p_safe:
            _add_exploring(relaxation, component, objective, square, values)
        if p_safe == 1:
            safe_frontier |= model.only[square]
        elif p_safe < 1:
            for level in range(objective.top_level + 1):
                for heading in range(4):
                    surviving = values[level, square, heading]
                    values[level, square, heading] = p_safe * surviving + (1 - p_safe) * death

    mdp = grid_mdp(component, model, visited, ~emptied(visited), safeties, objective.prices)
    if objective.exploring:
        if safe_frontier:
            _even_out(relaxation, component, objective, safe_frontier, values)
        _iterate(model, mdp, objective, values)
    return mdp


@kernel
def _iterate(model: BeliefModel, mdp: GridMDP, objective: Objective, values: Values) -> None:
    """Value iteration in place, from the values of stopping: level by level, or until level 0 settles."""
    top = objective.top_level
    for n in range(top if top else _MAX_SWEEPS):
        old, new = values[min(n, top)], values[min(n + 1, top)]
        change = sweep(mdp, new, old, new, n % 2 == 1)
        if not top and change < _TOLERANCE * model.rules.rewards.gold:
            return


@kernel
def _levels_with_time(objective: Objective) -> range:
    """The levels on which the agent has a step left."""
    return range(min(objective.top_level, 1), objective.top_level + 1)


@kernel
def _steps_on(objective: Objective, level: int) -> int:
    """The steps left on a level."""
    return objective.steps - objective.top_level + level


# Leaving


@allocating_kernel
def _fill_leaving(
    relaxation: Relaxation, component: Component, objective: Objective, safeties: PerSquare, values: Values
) -> None:
    """Fill in the `values` of exploring no more, and `relaxation.with_gold` where it will be needed."""
    model = relaxation.model
    with_gold = relaxation.with_gold
    exit = widen(component.exit)
    held = widen(component.golds_held)
    lying = by_value(component.gold_lying)
    walkable = _walkable(component, model)
    mdp = grid_mdp(component, model, walkable, walkable, safeties, objective.prices)

    _fill_way_out(model, mdp, objective, exit, held, False, values)
    if objective.exploring or bool(lying):
        is_last = component.n_golds >= 0 and component.n_golds + count(lying) == 1
        has_won = is_last and has_collected(model.rules, 0, int(component.wumpus_alive))
        _fill_way_out(model, mdp, objective, exit, held + 1, has_won, with_gold)
    while lying:
        square, lying = first(lying), without_first(lying)
        for level in _levels_with_time(objective):
            for heading in range(4):
                grabbing = _grab_reward(model) + with_gold[max(level - 1, 0), square, heading]
                values[level, square, heading] = max(values[level, square, heading], grabbing)
        _iterate(model, mdp, objective, values)


@kernel
def _fill_way_out(
    model: BeliefModel,
    mdp: GridMDP,
    objective: Objective,
    exit: int,
    golds_held: int,
    has_won: bool,
    values: Values,
) -> None:
    """Fill in the `values` of waiting for the end, or of walking to the exit and climbing out."""
    can_leave = model.rules.may_climb and may_leave(model.rules, golds_held > 0) and not has_won
    open_exit = exit if can_leave else NONE
    for level in range(objective.top_level + 1):
        steps_left = 0 if has_won else _steps_on(objective, level)
        fill_leaving_now(model, mdp.squares, open_exit, golds_held, steps_left, values[level])
    if can_leave:
        _iterate(model, mdp, objective, values)


@kernel
def _walkable(component: Component, model: BeliefModel) -> Mask:
    """The visited squares and those beside them; or the whole board, if they miss the exit or a gold."""
    near = component.visited | frontier_of(component, model)
    reached = by_value(model.only[component.square])
    while around(model, reached) & near & ~reached:
        reached |= around(model, reached) & near
    misses_exit = model.rules.may_climb and not has(reached, widen(component.exit))
    if misses_exit or bool(component.gold_lying & ~reached):
        return by_value(model.inside[component.board])
    return near


@kernel
def _grab_reward(model: BeliefModel) -> float:
    return float(model.rules.rewards.grab if model.rules.wins_by_climbing else model.rules.rewards.gold)


# Exploring


@kernel
def _add_exploring(
    relaxation: Relaxation, component: Component, objective: Objective, square: int, values: Values
) -> None:
    """Add to a new square's values, for an agent that survives it, its gold and the leaf heuristic beyond."""
    model = relaxation.model
    gold_gains, death_gains = relaxation.gold_gains, relaxation.death_gains
    p_gold = gold_chance(component, model)
    for level in _levels_with_time(objective):
        for heading in range(4):
            leaving = values[level, square, heading]
            grabbing = _grab_reward(model) + relaxation.with_gold[max(level - 1, 0), square, heading]
            gold_gains[level] = max(grabbing - leaving, 0.0)  # the last heading's stands for all, below
            death_gains[level] = objective.prices.death - leaving
            values[level, square, heading] += p_gold * gold_gains[level]

    arrivals = relaxation.heuristic.arrivals
    fill_arrivals(component, model, square, arrivals)
    p_going_on = 1 - p_gold if component.n_golds == 1 else 1.0
    scale = objective.exploring * p_going_on / max(total_weight(arrivals), 1e-300)
    for arrival in arrivals:
        if arrival.weight > 0:
            prospects = prospects_of(relaxation.heuristic, arrival, model)
            for level in _levels_with_time(objective):
                steps = rough_steps_to_explore(arrival, model, _steps_on(objective, level))
                gain = exploration_value(prospects, steps, gold_gains[level], death_gains[level])
                for heading in range(4):
                    values[level, square, heading] += scale * arrival.weight * gain


@kernel
def _even_out(
    relaxation: Relaxation, component: Component, objective: Objective, squares: Mask, values: Values
) -> None:
    """Draw the values of safe new squares towards their mean, so that the route decides their order.

    The heuristic's errors between them are larger than the cost of a few steps. Under slip they are not
    equally safe to reach and leave, and keep their own values.
    """
    pull = (1 - relaxation.heuristic.parameters.contrast) * (1 - slipperiness(component, relaxation.model))
    for level in _levels_with_time(objective):
        mean = 0.0
        rest = by_value(squares)
        while rest:
            square, rest = first(rest), without_first(rest)
            for heading in range(4):
                mean += values[level, square, heading] / (4 * count(squares))
        rest = by_value(squares)
        while rest:
            square, rest = first(rest), without_first(rest)
            for heading in range(4):
                values[level, square, heading] += pull * (mean - values[level, square, heading])


# Shooting


@allocating_kernel
def _fill_shooting(
    relaxation: Relaxation,
    component: Component,
    objective: Objective,
    square: int,
    heading: int,
    shooting: Values,
) -> None:
    """Fill in the value just after a shot from this pose, as the mean over its results.

    The leaf heuristic does not see that exploring may show where the wumpus is, so a shot is marked down
    while there are safe squares to explore.
    """
    model = relaxation.model
    rewards = model.rules.rewards
    markdown = 0.0
    if frontier_of(component, model) & safe_squares(component, model, relaxation.heuristic.dangers):
        markdown = (1 - slipperiness(component, model)) * relaxation.heuristic.parameters.early_shot
    for level in range(objective.top_level + 1):
        shooting[level, square, heading] = -markdown * rewards.gold

    after, cases = relaxation.cases[0], relaxation.cases[1:]
    for hit in False, True:
        cases[0] = component
        cases[0].weight = 1.0
        cases[0].square, cases[0].heading = square, heading
        n_cases = observe_shot(cases, model, hit)
        gain_over_miss = rewards.kill - rewards.arrow if hit else 0
        for case in cases[:n_cases]:
            n_percepts = 2 if case.dead else 1  # after a kill, a stench may still tell of another wumpus
            for stench in range(n_percepts):
                relaxation.cases[0] = case
                if case.dead:
                    observe_stench(after, model, square, stench == 1)
                if after.weight > 0:
                    solve_without_shots(relaxation, after, objective, relaxation.after_shot)
                    for level in range(objective.top_level + 1):
                        onward = relaxation.after_shot[level, square, heading]
                        shooting[level, square, heading] += after.weight * (gain_over_miss + onward)


@kernel
def may_shoot(component: Component, model: BeliefModel) -> bool:
    """Whether the agent has an arrow, and has smelt a live wumpus. No other shot is worth an arrow."""
    was_smelt = bool(component.wumpus & frontier_of(component, model))
    return component.arrows > 0 and component.wumpus_alive and was_smelt


@kernel
def faces_suspect(component: Component, model: BeliefModel, square: int, heading: int) -> bool:
    """Whether a wumpus may be on the next square ahead."""
    ahead = model.rules.adjacent_on[component.board, square, heading]
    return ahead != WALL and has(component.wumpus, ahead)


@kernel
def shot_price(model: BeliefModel, objective: Objective) -> float:
    """The reward of a miss, less the price of time that the objective adds to a move."""
    return model.rules.rewards.arrow + objective.prices.step - model.rules.rewards.move

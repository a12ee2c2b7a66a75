"""Relaxed MDP values: what each pose is worth, within one component, to an agent that is told its square.

The values are built up in three stages, and value iteration spreads each over the map:

1. leaving: fetch any gold that lies about, and climb out or wait;
2. exploring: step onto a new square, with its risk, its chance of a gold, and the leaf heuristic beyond,
   less the risk of slipping off it if it has a breeze or a stench;
3. shooting at a square beside a stench, after which stages 1 and 2 are solved again for each result.

With few steps left there is a *level* of values for each number of them. With many, level 0 stands for all.
The real agent is not told its square, and so makes wrong moves. While it explores they count as more slip.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from belief.bitset import Mask, by_value, count, emptied, first, has, without_first
from belief.conditioning import observe_shot, observe_stench
from belief.factored import NONE, Component, Components, component_dtype, frontier_of
from belief.model import BeliefModel, PerSquare, around
from planners.assumptions import must_climb
from planners.heuristics.frontier import (
    NEGLIGIBLE,
    LeafHeuristic,
    Prospects,
    after_one_square,
    chances_beside,
    chances_on_entering,
    expected_reach,
    exploration_value,
    has_ample_steps,
    least_risk,
    new_heuristic,
    prospects_of,
    squares_in_time,
    warning_chance,
)
from planners.heuristics.leaving import fill_leaving_now, rough_steps_to_explore
from planners.heuristics.shortest_paths import safe_squares
from planners.heuristics.value_iteration import GridMDP, Prices, grid_mdp, set_values_on, sweep, values_on
from wumpus.board import WALL
from wumpus.dynamics import PITS, WUMPUSES, has_collected, may_leave
from wumpus.jit.kernels import Array, allocating_kernel, kernel, widen
from wumpus.jit.structs import Struct

Values = Array  # [level, square, heading]

_TOLERANCE = 5e-5  # as a share of a gold
_MAX_SWEEPS = 400
_RANDOM_SLIP = 2 / 3  # a move then goes each of its three ways alike, so more slip would be no worse
_STEPS_BACK = 3  # from a square just entered: two turns and a move
_NOT_WON: Any = np.False_  # for Python's own False, a literal, numba would compile a kernel once more


@dataclass(frozen=True)
class Relaxation(Struct):
    """The rules, and one thread's working memory."""

    model: BeliefModel
    heuristic: LeafHeuristic
    slip_chances: Array  # [fp candidate, slip], with the extra slip of an agent that explores
    with_gold: Values  # of leaving, just after one more gold is grabbed
    after_shot: Values  # after one result of a shot
    survivor: Components  # one component, given that a risky square holds no hazard
    cases: Components  # one component to solve, and then room for the results of a shot


def new_relaxation(model: BeliefModel, n_levels: int) -> Relaxation:
    """A relaxation with fresh working memory for so many levels."""
    heuristic = new_heuristic(model)
    component = component_dtype(model.only.dtype)
    shape = n_levels, len(model.only), 4
    p_slip = 1 - model.rules.slip_chances[:, 0]
    p_slip = np.maximum(p_slip, np.minimum(heuristic.tuning.extra_slip * p_slip, _RANDOM_SLIP))
    return Relaxation(
        model,
        heuristic,
        slip_chances=np.column_stack([1 - p_slip, p_slip / 2, p_slip / 2]),
        with_gold=np.zeros(shape),
        after_shot=np.zeros(shape),
        survivor=np.empty(1, component),
        cases=np.empty(2 + model.max_successors, component),
    )


class Objective(NamedTuple):
    """What the agent is after, and what things cost it."""

    prices: Prices
    steps: int  # left
    shot_steps: int  # how many of them a shot takes
    top_level: int  # the level that has so many left: `steps`, or 0 if there is only one level
    explores: bool  # or else it only leaves


@allocating_kernel
def solve_without_shots(
    relaxation: Relaxation, component: Component, objective: Objective, values: Values
) -> GridMDP:
    """Fill in the `values` of standing on a visited square, or of having stepped onto a new one.

    It leaves the component's hazards in the heuristic. Returns the MDP of the moves from visited squares.
    """
    model = relaxation.model
    heuristic = relaxation.heuristic
    prospects = prospects_of(heuristic, component, model)
    frontier = frontier_of(component, model)
    safeties = np.empty(len(model.only))
    safe = emptied(frontier)  # of the frontier
    for square in range(len(safeties)):
        safeties[square] = (1 - heuristic.hazards[PITS, square]) * (1 - heuristic.hazards[WUMPUSES, square])
        if safeties[square] == 1:
            safe |= model.only[square] & frontier
    _fill_leaving(relaxation, component, objective, safeties, values)
    if objective.explores and bool(safe):
        _add_exploring(relaxation, component, objective, prospects, safeties, safe, values)
    elif objective.explores:
        _add_risk_taking(relaxation, component, objective, safeties, values)

    # A new square's risk goes into its value, so the MDP must not count it again.
    death = objective.prices.death - objective.prices.step  # the MDP adds the step
    while frontier:
        square, frontier = first(frontier), without_first(frontier)
        p_safe, safeties[square] = safeties[square], 1.0
        if p_safe < 1:
            for level in range(objective.top_level + 1):
                surviving = values_on(values[level], square)
                set_values_on(values[level], square, p_safe * surviving + (1 - p_safe) * death)

    visited = by_value(component.visited)
    mdp = _moves(relaxation, component, objective, visited, ~emptied(visited), safeties)
    if objective.explores:
        _iterate(model, mdp, objective, values)
    return mdp


@allocating_kernel
def _moves(
    relaxation: Relaxation,
    component: Component,
    objective: Objective,
    squares: Mask,
    reachable: Mask,
    safeties: PerSquare,
) -> GridMDP:
    """The `grid_mdp` at the objective's prices, with the extra slip if the agent explores."""
    model = relaxation.model
    slips = relaxation.slip_chances if objective.explores else model.rules.slip_chances
    return grid_mdp(
        component, model, squares, reachable, safeties, slips[component.candidate], objective.prices
    )


@kernel
def _cannot_slip(component: Component, model: BeliefModel) -> bool:
    return model.rules.slip_chances[component.candidate, 0] == 1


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
    mdp = _moves(relaxation, component, objective, walkable, walkable, safeties)

    _fill_way_out(model, mdp, objective, exit, held, _NOT_WON, values)
    if objective.explores or bool(lying):
        is_last = component.n_golds >= 0 and component.n_golds + count(lying) == 1
        has_won = is_last and has_collected(model.rules, 0, int(component.wumpus_alive))
        _fill_way_out(model, mdp, objective, exit, held + 1, has_won, with_gold)
    while lying:
        square, lying = first(lying), without_first(lying)
        for level in _levels_with_time(objective):
            grabbing = _grab_reward(model) + values_on(with_gold[max(level - 1, 0)], square)
            set_values_on(values[level], square, max(values_on(values[level], square), grabbing))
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
    relaxation: Relaxation,
    component: Component,
    objective: Objective,
    prospects: Prospects,
    safeties: PerSquare,
    safe: Mask,
    values: Values,
) -> None:
    """Add what each square of the frontier leads to, while some of them are `safe`."""
    model = relaxation.model
    n_reachable = expected_reach(relaxation.heuristic, component, model)
    may_lose_gold = objective.top_level > 0 and (component.golds_held > 0 or bool(component.gold_lying))
    if _cannot_slip(component, model) and must_climb(model.rules) and not may_lose_gold:  # by being late
        _share_way_home(relaxation, objective, safe, 1 - 1 / max(n_reachable, 1.0), values)
    frontier = frontier_of(component, model)
    while frontier:
        square, frontier = first(frontier), without_first(frontier)
        if safeties[square] > 0:
            n_beyond = n_reachable - 1 if has(safe, square) else n_reachable
            _add_square(
                relaxation, component, objective, prospects, square, prospects.p_gold, n_beyond, values
            )


@kernel
def _share_way_home(
    relaxation: Relaxation, objective: Objective, safe: Mask, share: float, values: Values
) -> None:
    """Draw the `values` of leaving from the `safe` new squares towards their mean, by this share.

    The agent will visit them all and go home only once, so the nearest to home has no claim to come first.
    """
    for level in _levels_with_time(objective):
        mean = 0.0
        rest = by_value(safe)
        while rest:
            square, rest = first(rest), without_first(rest)
            for heading in range(4):
                mean += values[level, square, heading] / (4 * count(safe))
        rest = by_value(safe)
        while rest:
            square, rest = first(rest), without_first(rest)
            for heading in range(4):
                shift = share * (mean - values[level, square, heading])
                values[level, square, heading] += shift
                relaxation.with_gold[max(level - 1, 0), square, heading] += shift


@allocating_kernel
def _add_risk_taking(
    relaxation: Relaxation, component: Component, objective: Objective, safeties: PerSquare, values: Values
) -> None:
    """Add what each square of the frontier leads to, when none is safe. It may correct their `safeties`.

    To survive one makes the others likelier to be deadly, so each gets prospects of its own.
    """
    model = relaxation.model
    heuristic = relaxation.heuristic
    frontier = frontier_of(component, model)
    while frontier:
        square, frontier = first(frontier), without_first(frontier)
        if safeties[square] == 0:
            continue
        relaxation.survivor[0] = component
        survivor = relaxation.survivor[0]
        survivor.pits &= ~model.only[square]
        survivor.wumpus &= ~model.only[square]
        prospects = prospects_of(heuristic, survivor, model)
        chances = safeties[square], prospects.p_gold
        if _cannot_slip(component, model):  # there are then few components, so exact ones are affordable
            chances = chances_on_entering(model.clashes, model, component, square, chances)
        safeties[square], p_gold = chances
        n_beyond = expected_reach(heuristic, survivor, model) - 1
        _add_square(relaxation, component, objective, prospects, square, p_gold, n_beyond, values)
    prospects_of(heuristic, component, model)  # to put back the component's own hazards


@kernel
def _add_square(
    relaxation: Relaxation,
    component: Component,
    objective: Objective,
    prospects: Prospects,
    square: int,
    p_gold: float,
    n_beyond: float,
    values: Values,
) -> None:
    """Add to a new square's values, for an agent that survives it, its gold and the leaf heuristic beyond.

    Safe steps reach `n_beyond` squares after this one. The heuristic must hold the dangers and the reach.
    """
    model = relaxation.model
    neighbours = model.rules.adjacent_on[component.board, square]
    dangers = chances_beside(relaxation.heuristic.dangers, neighbours)
    p_warning = warning_chance(dangers)
    risk = least_risk(dangers, neighbours, 1 - relaxation.slip_chances[component.candidate, 0])
    if must_climb(model.rules) and risk > 0:
        _allow_staying(model, component, objective, square, p_warning, risk, values)
        _allow_staying(model, component, objective, square, p_warning, risk, relaxation.with_gold)

    top = objective.top_level
    leaving = values[top, square, 0]
    gold = max(_grab_reward(model) + relaxation.with_gold[max(top - 1, 0), square, 0] - leaving, 0.0)
    if model.rules.wins_by_climbing:  # exploring may find a safe way to an exit that has yet to be visited
        gold = max(gold, relaxation.heuristic.reach[component.exit] * model.rules.rewards.gold)
    death = objective.prices.death - leaving
    steps = rough_steps_to_explore(component, model, square, objective.steps)
    beyond = exploration_value(after_one_square(prospects), max(n_beyond, 0.0), steps, gold, death)
    p_going_on = 1.0
    if prospects.is_last_gold:
        p_going_on = 1 - p_gold
        beyond /= max(1 - prospects.p_gold, NEGLIGIBLE)  # it is likelier on each other square, if not here

    # After a breeze or a stench the agent gives up what lies beyond, or runs the risk of moving off. One that
    # must climb out runs that risk anyway, and `leaving` has counted it.
    at_stake = 0.0 if must_climb(model.rules) else -death
    share = 0.5 if must_climb(model.rules) else 1.0  # of each step left that may go into exploring

    # On the lower levels, what lies beyond shrinks with the squares that there is time for.
    n_squares = max(n_beyond, 1.0)
    per_square = beyond / max(squares_in_time(prospects, n_squares, steps), NEGLIGIBLE)
    for level in _levels_with_time(objective):
        gain = per_square * squares_in_time(prospects, n_squares, steps - share * (top - level))
        gain -= min(p_warning * gain, risk * (gain + at_stake))
        empty_handed = values_on(values[level], square)
        grabbing = _grab_reward(model) + values_on(relaxation.with_gold[max(level - 1, 0)], square)
        gains = p_gold * max(grabbing - empty_handed, 0.0) + p_going_on * gain
        set_values_on(values[level], square, empty_handed + gains)


@kernel
def _allow_staying(
    model: BeliefModel,
    component: Component,
    objective: Objective,
    square: int,
    p_warning: float,
    risk: float,
    values: Values,
) -> None:
    """Raise the `values` of leaving from a new square, where it is best to leave only if it has no warning.

    Value iteration has counted the `risk` of moving off the square, whatever is sensed there. But all of it
    comes with a breeze or a stench, and the agent may then wait for the end of the game.
    """
    prices = objective.prices
    for way, beside in enumerate(model.rules.adjacent_on[component.board, square]):
        if beside == WALL or not has(component.visited, widen(beside)):
            continue
        for level in range(min(objective.top_level, _STEPS_BACK), objective.top_level + 1):
            waiting = _steps_on(objective, level) * model.rules.rewards.no_op
            going = 2 * prices.turn + prices.step + values[max(level - _STEPS_BACK, 0), beside, way]
            if p_warning * (going - waiting) < risk * (going - prices.death):
                value = p_warning * waiting + (1 - p_warning) * going
                set_values_on(values[level], square, max(values_on(values[level], square), value))


# Shooting


@allocating_kernel
def add_shots(
    relaxation: Relaxation,
    component: Component,
    objective: Objective,
    mdp: GridMDP,
    values: Values,
    shooting: Values,
) -> None:
    """Raise the `values` of `solve_without_shots` where it pays to walk to a stench and shoot.

    For each pose that faces a suspect, `shooting` gets the value just after a shot from it.
    """
    model = relaxation.model
    stenches = around(model, component.wumpus) & component.visited
    while stenches:
        square, stenches = first(stenches), without_first(stenches)
        for heading in range(4):
            if faces_suspect(component, model, square, heading):
                _fill_shooting(relaxation, component, objective, square, heading, shooting)
                for level in _levels_with_time(objective):
                    after = shooting[max(level - objective.shot_steps, 0), square, heading]
                    shot = shot_price(model, objective) + after
                    values[level, square, heading] = max(values[level, square, heading], shot)
    _iterate(model, mdp, objective, values)


@allocating_kernel
def _fill_shooting(
    relaxation: Relaxation,
    component: Component,
    objective: Objective,
    square: int,
    heading: int,
    shooting: Values,
) -> None:
    """Fill in the value just after a shot from this pose, as the mean over its results."""
    model = relaxation.model
    rewards = model.rules.rewards
    for level in range(objective.top_level + 1):
        shooting[level, square, heading] = 0.0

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
def may_shoot(relaxation: Relaxation, component: Component, steps: int) -> bool:
    """Whether a shot is worth trying: the agent has an arrow, and has smelt a live wumpus.

    With ample steps and no slip it explores the safe squares first, which may show where the wumpus is,
    unless a kill pays.
    """
    model = relaxation.model
    frontier = frontier_of(component, model)
    if not (component.arrows > 0 and component.wumpus_alive and bool(component.wumpus & frontier)):
        return False
    if model.rules.rewards.kill > 0 or not (_cannot_slip(component, model) and has_ample_steps(model, steps)):
        return True
    return not frontier & safe_squares(component, model, relaxation.heuristic.dangers)


@kernel
def faces_suspect(component: Component, model: BeliefModel, square: int, heading: int) -> bool:
    """Whether a wumpus may be on the next square ahead."""
    ahead = model.rules.adjacent_on[component.board, square, heading]
    return ahead != WALL and has(component.wumpus, ahead)


@kernel
def shot_price(model: BeliefModel, objective: Objective) -> float:
    """The reward of a miss, less the price of time that the objective adds to a move."""
    return model.rules.rewards.arrow + objective.prices.step - model.rules.rewards.move

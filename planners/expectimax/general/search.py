"""Expectimax under any rules.

Each of the likeliest knowledge states gets its relaxed MDP values. The search follows the agent's doubt
about its pose through the next macro-actions, and reads those values at its end, at a new square or after a
shot. That is the QMDP approximation (Littman, Cassandra and Kaelbling, 1995). Values are not normalised: a
node's value is its expected score times its probability.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from belief.bayes_filter import senses_on
from belief.bitset import has
from belief.factored import Components, same_knowledge, total_weight
from belief.model import BeliefModel
from belief.queries import safety
from planners.expectimax.general.relaxed_mdp import (
    Objective,
    Relaxation,
    faces_suspect,
    leaving_reward,
    may_shoot,
    shot_price,
    solve_relaxed_mdp,
    solve_without_shots,
)
from planners.heuristics.frontier import LeafHeuristic
from planners.macro_actions import CLIMB, SHOT, STOP, TURNS_NEEDED, largest
from planners.merging import merge_light
from wumpus.dynamics import arrows_after_shot, destination, may_leave
from wumpus.jit.kernels import Array, allocating_kernel, kernel, widen
from wumpus.jit.structs import Struct
from wumpus.terms import BUMP, GLITTER, N_SLIPS

_LEAST_LEVELS = 64
_FEWEST_COMPONENTS, _MOST_COMPONENTS = 8, 48
_VALUES_KEPT = 1_000_000  # between those, by the size of the board

_N_PERCEPTS = 2 * BUMP
_CUT = 0.03  # a branch less likely than this is a leaf at any depth
_ROUNDING = 1e-7

_POSE = np.dtype(
    [("weight", np.float64), *((name, np.int64) for name in ("state", "square", "heading", "percept"))]
)
Poses = Array  # [pose] of _POSE


@dataclass(frozen=True)
class MixtureSearch(Struct):
    """For one thread."""

    relaxation: Relaxation
    depth: int  # in macro-actions that can have more than one outcome
    states: Components  # [knowledge state]. Light components are merged until they fit.
    values: Array  # [knowledge state] of Values
    shooting: Array  # the same, just after a shot
    fewest_steps: (
        Array  # [square, heading]: in which a walk with one outcome has brought the first pose there
    )
    hidden_risks: Array  # [macro-action]: what merging hides of the very next step's risk, in points


def new_mixture_search(model: BeliefModel, heuristic: LeafHeuristic, depth: int) -> MixtureSearch:
    n_squares, dtype = len(model.only), heuristic.arrivals.dtype
    n_levels = 1 + min(
        max(_LEAST_LEVELS, 3 * (model.width + n_squares // model.width)), model.rules.max_steps
    )
    shape = n_levels, n_squares, 4
    n_states = 1 + int(np.clip(_VALUES_KEPT // np.prod(shape), _FEWEST_COMPONENTS, _MOST_COMPONENTS))
    relaxation = Relaxation(
        model,
        heuristic,
        np.zeros(shape),
        np.zeros(shape),
        np.zeros(n_levels),
        np.zeros(n_levels),
        np.empty(2 + model.max_successors, dtype),
    )
    values, shooting = np.zeros((2, n_states, *shape))
    fewest_steps = np.empty((n_squares, 4), np.int64)
    return MixtureSearch(
        relaxation, depth, np.empty(n_states, dtype), values, shooting, fewest_steps, np.zeros(CLIMB + 1)
    )


@allocating_kernel
def merged_components(components: Components, most: int) -> Array:
    threshold = 1 / (most - 1) if len(components) > most else 0.0
    chosen, n, carried = np.empty(most + 1, components.dtype), 0, 0.0
    for component in components:
        weight, carried = merge_light(component.weight, carried, threshold)
        if weight > 0:
            chosen[n] = component
            chosen[n].weight = weight
            n += 1
    chosen[n - 1].weight += carried
    return chosen[:n]


@allocating_kernel
def mixture_value(search: MixtureSearch, components: Components, objective: Objective) -> tuple[float, int]:
    """The expected score to come, and the best macro-action, CLIMB or STOP."""
    relaxation, model, states = search.relaxation, search.relaxation.model, search.states
    merged = merged_components(components, len(states) - 1)
    poses, n, is_armed = np.empty(len(merged), _POSE), 0, False
    for i, component in enumerate(merged):
        state = 0
        while state < n and not same_knowledge(states[state], component):
            state += 1
        states[state], n, pose = component, max(n, state + 1), poses[i]
        pose.weight, pose.state = component.weight, state
        pose.square, pose.heading = component.square, component.heading
        is_armed |= objective.exploring > 0 and may_shoot(component, model)

    for state in range(n):
        if is_armed and len(merged) > 1:  # for a shot that this state makes useless, and another does not
            relaxation.cases[0] = states[state]
            relaxation.cases[0].arrows = arrows_after_shot(widen(states[state].arrows))
            solve_without_shots(relaxation, relaxation.cases[0], objective, search.shooting[state])
        solve_relaxed_mdp(relaxation, states[state], objective, search.values[state], search.shooting[state])

    at_stake = _leaves(search, poses, objective.top) - objective.prices.death
    for macro in range(SHOT):
        search.hidden_risks[macro] = at_stake * (
            _risk(components, model, macro) - _risk(merged, model, macro)
        )
    for steps in search.fewest_steps:
        steps[0] = steps[1] = steps[2] = steps[3] = objective.steps + 1
    search.fewest_steps[poses[0].square, poses[0].heading] = 0
    return _search(search, objective, poses, widen(0), n > 0, search.depth)


@kernel
def _risk(components: Components, model: BeliefModel, turns: int) -> float:
    risk = 0.0
    for component in components:
        for slip in range(N_SLIPS):
            adjacent, faced = model.rules.adjacent_on[component.board], (component.heading + turns) % 4
            square, _ = destination(adjacent, widen(component.square), faced, slip)
            if not has(component.visited, square):
                chance = model.rules.slip_chances[component.candidate, slip]
                risk += component.weight * chance * (1 - safety(component, model, square))
    return risk


@kernel
def _leaves(search: MixtureSearch, poses: Poses, level: int) -> float:
    total = 0.0
    for pose in poses:
        total += pose.weight * search.values[pose.state, level, pose.square, pose.heading]
    return total


@allocating_kernel
def _search(
    search: MixtureSearch,
    objective: Objective,
    poses: Poses,
    used: int,
    is_certain: bool,
    depth: int,
) -> tuple[float, int]:
    """After `used` steps, which `is_certain` if they had only one outcome. Such a walk takes no depth.

    Looking deeper may only lower an upper bound, so the macro-actions are searched best bound first.
    """
    rules = search.relaxation.model.rules
    best, best_macro = total_weight(poses) * (objective.steps - used) * rules.rewards.no_op, STOP
    children, siblings = np.empty(N_SLIPS * len(poses), _POSE), np.empty(N_SLIPS * len(poses), _POSE)
    upper_bounds = np.empty(CLIMB + 1)
    for macro in range(CLIMB + 1):
        upper_bounds[macro] = _try_macro(search, objective, poses, used, macro, children)[0]
        upper_bounds[macro] -= search.hidden_risks[macro] * (used == 0)
    is_first = True
    while True:
        macro = largest(upper_bounds)
        value, upper_bounds[macro] = upper_bounds[macro], -np.inf
        if value <= best + _ROUNDING:
            return best, best_macro
        if SHOT <= macro < CLIMB and not is_first:
            continue  # it is not searched, so it must not gain from the others' having been
        _, n_children = _try_macro(search, objective, poses, used, macro, children)
        is_first, after = False, used + _length(macro)
        walks = is_certain and macro < SHOT and _is_walk(search, poses, children[:n_children])
        if walks and after >= search.fewest_steps[children[0].square, children[0].heading]:
            continue
        if walks:
            search.fewest_steps[children[0].square, children[0].heading] = after
        for percept in range(_N_PERCEPTS if (walks or depth > 1) and after < objective.steps else 0):
            n = 0
            for child in children[:n_children]:
                if child.percept == percept:
                    siblings[n] = child
                    n += 1
            if value > best and not percept & GLITTER and total_weight(siblings[:n]) >= _CUT:
                deeper, _ = _search(search, objective, siblings[:n], after, walks, depth - (not walks))
                value -= max(_leaves(search, siblings[:n], max(objective.top - after, 0)) - deeper, 0.0)
        if value > best:
            best, best_macro = value, macro


@kernel
def _length(macro: int) -> int:
    return 1 if macro == CLIMB else TURNS_NEEDED[macro % 4] + 1


@kernel
def _is_walk(search: MixtureSearch, poses: Poses, children: Poses) -> bool:
    """Whether a step goes to one visited square for each pose, and reveals nothing."""
    is_walk = len(children) == len(poses)
    for child in children:
        fp = search.relaxation.model.rules.slip_chances[search.states[child.state].candidate, 0]
        is_walk &= fp == 1 and child.percept == children[0].percept
    return is_walk


@kernel
def _try_macro(
    search: MixtureSearch,
    objective: Objective,
    poses: Poses,
    used: int,
    macro: int,
    children: Poses,
) -> tuple[float, int]:
    """A macro-action's relaxed value, or -inf if it is pointless; and the number of `children`.

    Those are its outcomes on visited squares.
    """
    model, prices, after = search.relaxation.model, objective.prices, used + _length(macro)
    value, n, has_point, level = 0.0, 0, False, max(objective.top - after, 0)
    for pose in poses[: len(poses) * (after <= objective.steps)]:
        state, faced = search.states[pose.state], (pose.heading + macro) % 4
        values = search.values[pose.state, level]
        value += pose.weight * (after - used - 1) * prices.turn
        if macro == CLIMB:  # away from the exit this costs a step, and tells the agent where it is not
            if pose.square == state.exit and may_leave(model.rules, state.golds_held > 0):
                value += pose.weight * leaving_reward(model, widen(state.golds_held))
                has_point = model.rules.may_climb
            else:
                failing = prices.step + model.rules.rewards.climb - model.rules.rewards.move
                value += pose.weight * (failing + values[pose.square, faced])
                children[n] = pose
                children[n].percept = 0
                n += 1
        elif macro >= SHOT:
            value += pose.weight * (
                shot_price(model, objective) + search.shooting[pose.state, level, pose.square, faced]
            )
            has_point |= (
                objective.exploring > 0
                and may_shoot(state, model)
                and faces_suspect(state, model, pose.square, faced)
            )
        else:
            for slip in range(N_SLIPS):
                weight = pose.weight * model.rules.slip_chances[state.candidate, slip]
                square, bump = destination(model.rules.adjacent_on[state.board], pose.square, faced, slip)
                value += weight * ((prices.bump if bump else prices.step) + values[square, faced])
                has_point |= weight > 0 and not bump  # a certain bump would only put the choice off
                if weight > 0 and has(state.visited, square):
                    child = children[n]
                    child.weight, child.state, child.square, child.heading = weight, pose.state, square, faced
                    child.percept = senses_on(state, model, square) | bump
                    n += 1
    return value if has_point else -np.inf, n

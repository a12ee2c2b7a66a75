"""Expectimax under any rules.

Each of the likeliest knowledge states gets its relaxed MDP values. The search follows the agent's doubt
about its pose through the next macro-actions, and reads those values at its end, at a new square or after a
shot. That is the QMDP approximation (Littman, Cassandra and Kaelbling, 1995). Values are not normalised: a
node's value is its expected score times its probability.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from belief.bitset import has
from belief.conditioning import senses_on
from belief.factored import Components, same_knowledge, total_weight
from belief.model import BeliefModel
from belief.queries import safety
from planners.expectimax.general.relaxed_mdp import (
    Objective,
    Relaxation,
    faces_suspect,
    may_shoot,
    new_relaxation,
    shot_price,
    solve_relaxed_mdp,
    solve_without_shots,
)
from planners.heuristics.leaving import climbing_reward
from planners.macro_actions import CLIMB, SHOT, STOP, TURNS_NEEDED, largest
from planners.merging import thinned_to
from wumpus.dynamics import arrows_after_shot, destination, may_leave
from wumpus.jit.kernels import Array, allocating_kernel, kernel, widen
from wumpus.jit.structs import Struct
from wumpus.terms import BUMP, GLITTER, N_SLIPS

_LEAST_LEVELS = 64  # with up to this many steps left, on any board, each number of them has its own values

# A belief is thinned to as many components as have room in _VALUES_KEPT, within these limits.
_FEWEST_COMPONENTS, _MOST_COMPONENTS = 8, 48
_VALUES_KEPT = 1_000_000

_N_PERCEPTS = 2 * BUMP  # those with no scream
_CUT = 0.03  # a branch less likely than this is a leaf at any depth
_ROUNDING = 1e-7

_POSE = np.dtype(
    [
        ("weight", np.float64),  # probability from the root of the search
        ("state", np.int64),  # which of the search's knowledge states
        ("square", np.int64),
        ("heading", np.int64),
        ("percept", np.int64),  # that leads here
    ]
)
Poses = Array  # [pose] of _POSE: a belief in the search


@dataclass(frozen=True)
class MixtureSearch(Struct):
    """All that the search's kernels take, for one thread."""

    relaxation: Relaxation
    depth: int  # in macro-actions that can have more than one outcome
    states: Components  # [knowledge state]
    values: Array  # [knowledge state, level, square, heading]: the relaxed MDP values
    shooting: Array  # [knowledge state, level, square, heading]: the values just after a shot from there
    fewest_steps: Array  # [square, heading]: the shortest certain walk that has taken the first pose there
    hidden_risks: Array  # [macro-action]: what merging hides of the very next step's risk, in points


def new_mixture_search(model: BeliefModel, depth: int) -> MixtureSearch:
    n_squares = len(model.only)
    steps_across = model.width + n_squares // model.width
    n_levels = 1 + min(max(_LEAST_LEVELS, 3 * steps_across), model.rules.max_steps)
    shape = n_levels, n_squares, 4
    n_states = 1 + int(np.clip(_VALUES_KEPT // np.prod(shape), _FEWEST_COMPONENTS, _MOST_COMPONENTS))
    relaxation = new_relaxation(model, n_levels)
    return MixtureSearch(
        relaxation,
        depth,
        states=np.empty(n_states, relaxation.cases.dtype),
        values=np.zeros((n_states, *shape)),
        shooting=np.zeros((n_states, *shape)),
        fewest_steps=np.empty((n_squares, 4), np.int64),
        hidden_risks=np.zeros(CLIMB + 1),
    )


@allocating_kernel
def mixture_value(search: MixtureSearch, components: Components, objective: Objective) -> tuple[float, int]:
    """A belief's expected score to come, and the best macro-action, CLIMB or STOP."""
    relaxation = search.relaxation
    model = relaxation.model
    states = search.states
    merged = thinned_to(components, len(states) - 1)

    # Split each component into a knowledge state, which it may share with others, and a pose.
    poses = np.empty(len(merged), _POSE)
    n_states = 0
    any_may_shoot = False
    for i, component in enumerate(merged):
        state = 0
        while state < n_states and not same_knowledge(states[state], component):
            state += 1
        states[state] = component
        n_states = max(n_states, state + 1)
        pose = poses[i]
        pose.weight = component.weight
        pose.state = state
        pose.square, pose.heading = component.square, component.heading
        any_may_shoot |= objective.exploring > 0 and may_shoot(component, model)

    for state in range(n_states):
        if any_may_shoot and len(merged) > 1:  # a shot that serves another pose may only waste the arrow here
            relaxation.cases[0] = states[state]
            relaxation.cases[0].arrows = arrows_after_shot(widen(states[state].arrows))
            solve_without_shots(relaxation, relaxation.cases[0], objective, search.shooting[state])
        solve_relaxed_mdp(relaxation, states[state], objective, search.values[state], search.shooting[state])

    at_stake = _leaf_value(search, poses, objective.top_level) - objective.prices.death
    for macro in range(SHOT):
        hidden = _p_death(components, model, macro) - _p_death(merged, model, macro)
        search.hidden_risks[macro] = at_stake * hidden

    for square in range(len(search.fewest_steps)):
        for heading in range(4):
            search.fewest_steps[square, heading] = objective.steps + 1
    search.fewest_steps[poses[0].square, poses[0].heading] = 0
    is_certain = n_states > 0  # True, but a literal would make numba compile a second `_search`
    return _search(search, objective, poses, widen(0), is_certain, search.depth)


@allocating_kernel
def _search(
    search: MixtureSearch,
    objective: Objective,
    poses: Poses,
    used: int,
    is_certain: bool,
    depth: int,
) -> tuple[float, int]:
    """The value of the belief `poses`, reached after `used` steps, and its best macro-action.

    `is_certain` says that those steps could have had no other outcome. Such a walk takes no depth. Looking
    deeper may only lower an upper bound, so the macro-actions are searched best bound first.
    """
    children = np.empty(N_SLIPS * len(poses), _POSE)
    branch = np.empty(N_SLIPS * len(poses), _POSE)
    upper_bounds = np.empty(CLIMB + 1)
    for macro in range(CLIMB + 1):
        upper_bounds[macro] = _try_macro(search, objective, poses, used, macro, children)[0]
        if used == 0:
            upper_bounds[macro] -= search.hidden_risks[macro]

    best = total_weight(poses) * (objective.steps - used) * search.relaxation.model.rules.rewards.no_op
    best_macro = STOP
    is_first = True
    while True:
        macro = largest(upper_bounds)
        value = upper_bounds[macro]
        upper_bounds[macro] = -np.inf
        if value <= best + _ROUNDING:
            return best, best_macro
        if SHOT <= macro < CLIMB and not is_first:
            continue  # a shot is not searched, so it must not win only because the others were
        is_first = False

        _, n_children = _try_macro(search, objective, poses, used, macro, children)
        used_after = used + _length(macro)
        stays_certain = is_certain and macro < SHOT and _has_one_outcome(search, poses, children[:n_children])
        if stays_certain:
            if used_after >= search.fewest_steps[children[0].square, children[0].heading]:
                continue
            search.fewest_steps[children[0].square, children[0].heading] = used_after

        depth_after = depth if stays_certain else depth - 1
        if depth_after > 0 and used_after < objective.steps:
            level = max(objective.top_level - used_after, 0)
            for percept in range(_N_PERCEPTS):
                n = 0
                for child in children[:n_children]:
                    if child.percept == percept:
                        branch[n] = child
                        n += 1
                if value > best and not percept & GLITTER and total_weight(branch[:n]) >= _CUT:
                    deeper, _ = _search(search, objective, branch[:n], used_after, stays_certain, depth_after)
                    value -= max(_leaf_value(search, branch[:n], level) - deeper, 0.0)
        if value > best:
            best, best_macro = value, macro


@kernel
def _try_macro(
    search: MixtureSearch,
    objective: Objective,
    poses: Poses,
    used: int,
    macro: int,
    children: Poses,
) -> tuple[float, int]:
    """Fill in `children` with a macro-action's outcomes on visited squares, where the search can go on.

    Returns its value by the relaxed MDP values, or -inf if it is pointless; and the number of children.
    """
    model = search.relaxation.model
    rules = model.rules
    prices = objective.prices
    length = _length(macro)
    if used + length > objective.steps:
        return -np.inf, 0
    level = max(objective.top_level - used - length, 0)

    value = 0.0
    n = 0
    is_useful = False
    for pose in poses:
        state = search.states[pose.state]
        values = search.values[pose.state, level]
        faced = (pose.heading + macro) % 4
        value += pose.weight * (length - 1) * prices.turn
        if macro < SHOT:
            for slip in range(N_SLIPS):
                weight = pose.weight * rules.slip_chances[state.candidate, slip]
                square, bump = destination(rules.adjacent_on[state.board], pose.square, faced, slip)
                value += weight * ((prices.bump if bump else prices.step) + values[square, faced])
                is_useful |= weight > 0 and not bump  # a certain bump would only put the choice off
                if weight > 0 and has(state.visited, square):
                    child = children[n]
                    child.weight = weight
                    child.state = pose.state
                    child.square, child.heading = square, faced
                    child.percept = senses_on(state, model, square) | bump
                    n += 1
        elif macro < CLIMB:
            after_shot = search.shooting[pose.state, level, pose.square, faced]
            value += pose.weight * (shot_price(model, objective) + after_shot)
            if objective.exploring > 0 and may_shoot(state, model):
                is_useful |= faces_suspect(state, model, pose.square, faced)
        elif pose.square == state.exit and may_leave(rules, state.golds_held > 0):
            value += pose.weight * climbing_reward(model, widen(state.golds_held))
            is_useful = rules.may_climb
        else:  # a CLIMB that fails costs a step, and tells the agent where it is not
            failing = prices.step + rules.rewards.climb - rules.rewards.move
            value += pose.weight * (failing + values[pose.square, faced])
            children[n] = pose
            children[n].percept = 0
            n += 1
    if not is_useful:
        value = -np.inf
    return value, n


@kernel
def _length(macro: int) -> int:
    """The number of steps that a macro-action takes."""
    return 1 if macro == CLIMB else TURNS_NEEDED[macro % 4] + 1


@kernel
def _has_one_outcome(search: MixtureSearch, poses: Poses, children: Poses) -> bool:
    """Whether a step takes each pose to one visited square, and reveals nothing."""
    if len(children) != len(poses):
        return False
    for child in children:
        fp = search.relaxation.model.rules.slip_chances[search.states[child.state].candidate, 0]
        if fp < 1 or child.percept != children[0].percept:
            return False
    return True


@kernel
def _leaf_value(search: MixtureSearch, poses: Poses, level: int) -> float:
    """The sum of the poses' relaxed MDP values, times their weights."""
    total = 0.0
    for pose in poses:
        total += pose.weight * search.values[pose.state, level, pose.square, pose.heading]
    return total


@kernel
def _p_death(components: Components, model: BeliefModel, macro: int) -> float:
    """The probability that a macro-action's step is fatal."""
    p_death = 0.0
    for component in components:
        adjacent = model.rules.adjacent_on[component.board]
        faced = (component.heading + macro) % 4
        for slip in range(N_SLIPS):
            square, _ = destination(adjacent, widen(component.square), faced, slip)
            if not has(component.visited, square):
                chance = model.rules.slip_chances[component.candidate, slip]
                p_death += component.weight * chance * (1 - safety(component, model, square))
    return p_death

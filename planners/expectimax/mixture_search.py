"""Expectimax for an agent that can slip or does not know its square.

It is the general search. Each of the likeliest knowledge states gets its relaxed MDP values. It follows the
agent's doubt about its pose through the next macro-actions, and reads those values at its end or at a new
square. Values are not normalised: a node's value is its expected score times its probability.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief.bayes_filter import observe_shot, senses_on
from belief.bitset import has
from belief.factored import Components, same_knowledge, total_weight
from belief.model import BeliefModel
from planners.heuristics.frontier import LeafHeuristic
from planners.heuristics.relaxed_mdp import Objective, leaving_reward, solve_relaxed_mdp
from planners.macro_actions import CLIMB, STOP, TURNS_NEEDED, largest
from planners.merging import merge_light
from wumpus.dynamics import destination, may_leave
from wumpus.support.jit import Array, allocating_kernel, kernel, widen
from wumpus.terms import BUMP, GLITTER, N_SLIPS

_N_PERCEPTS = 2 * BUMP
_CUT = 0.03  # a branch less likely than this is a leaf at any depth

_MACROS = (CLIMB, 0, 1, 2, 3)

_POSE = np.dtype(
    [("weight", np.float64), *((name, np.int64) for name in ("state", "square", "heading", "percept"))]
)
Poses = Array  # [pose] of _POSE


class KnowledgeStates(NamedTuple):
    states: Array  # [knowledge state]: a component
    values: Array  # [knowledge state, square, heading]


@allocating_kernel
def merged_components(components: Components, merge_threshold: float) -> Array:
    """At most 1 / merge_threshold components."""
    chosen, n, carried = np.empty(int(1 / merge_threshold) + 2, components.dtype), 0, 0.0
    for component in components:
        weight, carried = merge_light(component.weight, carried, merge_threshold)
        if weight > 0:
            chosen[n] = component
            chosen[n].weight = weight
            n += 1
    chosen[n - 1].weight += carried
    return chosen[:n]


@allocating_kernel
def after_shot(components: Components, model: BeliefModel, turns: int, hit: bool) -> Array:
    """The components in which a shot, after these clockwise quarter turns, hits or misses."""
    after, n = np.empty(model.max_successors * len(components), components.dtype), 0
    for component in components:
        after[n] = component
        after[n].heading = (component.heading + turns) % 4
        for case in range(n, n + observe_shot(after[n:], model, hit)):
            after[n] = after[case]
            n += after[n].weight > 0
    return after[:n]


@allocating_kernel
def mixture_value(
    components: Components, model: BeliefModel, heuristic: LeafHeuristic, objective: Objective, depth: int
) -> tuple[float, int]:
    """The expected score to come, and the best step, CLIMB or STOP."""
    states, poses, n = np.empty(len(components), components.dtype), np.empty(len(components), _POSE), 0
    for i, component in enumerate(components):
        state = 0
        while state < n and not same_knowledge(states[state], component):
            state += 1
        states[state], n = component, max(n, state + 1)
        pose = poses[i]
        pose.weight, pose.state, pose.square, pose.heading = (
            component.weight,
            state,
            component.square,
            component.heading,
        )
    values = np.empty((n, len(model.only), 4))
    for state in range(n):
        solve_relaxed_mdp(states[state], model, heuristic, objective, values[state])
    return _search(KnowledgeStates(states, values), model, objective, poses, depth)


@allocating_kernel
def _search(
    knowledge: KnowledgeStates, model: BeliefModel, objective: Objective, poses: Poses, depth: int
) -> tuple[float, int]:
    """Looking deeper may only lower an upper bound, so the macro-actions are searched best bound first."""
    best, best_macro = total_weight(poses) * objective.waiting, STOP
    children, siblings = (
        np.empty(N_SLIPS * len(poses), _POSE),
        np.empty(N_SLIPS * len(poses), _POSE),
    )
    upper_bounds = np.empty(len(_MACROS))
    for i, macro in enumerate(_MACROS):
        upper_bounds[i], _ = _try_macro(knowledge, model, objective, poses, macro, children)
    while True:
        i = largest(upper_bounds)
        value, upper_bounds[i] = upper_bounds[i], -np.inf
        if value <= best:
            return best, best_macro
        _, n_children = _try_macro(knowledge, model, objective, poses, _MACROS[i], children)
        for percept in range(_N_PERCEPTS if depth > 1 else 0):
            n, leaf = 0, 0.0
            for child in children[:n_children]:
                if child.percept == percept:
                    siblings[n] = child
                    n, leaf = (
                        n + 1,
                        leaf + child.weight * knowledge.values[child.state, child.square, child.heading],
                    )
            if value > best and not percept & GLITTER and total_weight(siblings[:n]) >= _CUT:
                value -= max(leaf - _search(knowledge, model, objective, siblings[:n], depth - 1)[0], 0.0)
        if value > best:
            best, best_macro = value, _MACROS[i]


@kernel
def _try_macro(
    knowledge: KnowledgeStates,
    model: BeliefModel,
    objective: Objective,
    poses: Poses,
    macro: int,
    children: Poses,
) -> tuple[float, int]:
    """A macro-action's relaxed value, and the number of `children`: the outcomes on visited squares."""
    if macro == CLIMB:
        return _try_climbing(knowledge, model, objective, poses, children)
    value, n, goes_anywhere = 0.0, 0, False
    for pose in poses:
        state, faced = knowledge.states[pose.state], (pose.heading + macro) % 4
        value += pose.weight * (TURNS_NEEDED[macro] * objective.prices.turn + objective.prices.step)
        for slip in range(N_SLIPS):
            weight = pose.weight * model.rules.slip_chances[state.candidate, slip]
            square, bump = destination(model.rules.adjacent_on[state.board], pose.square, faced, slip)
            if bump:
                value += weight * (objective.prices.bump - objective.prices.step)
            value += weight * knowledge.values[pose.state, square, faced]
            goes_anywhere |= weight > 0 and not bump
            if weight > 0 and has(state.visited, square):
                child = children[n]
                child.weight, child.state, child.square, child.heading = weight, pose.state, square, faced
                child.percept = senses_on(state, model, square) | bump
                n += 1
    return value if goes_anywhere else -np.inf, n  # a certain bump would only put the choice off


@kernel
def _try_climbing(
    knowledge: KnowledgeStates, model: BeliefModel, objective: Objective, poses: Poses, children: Poses
) -> tuple[float, int]:
    """Away from the exit this costs a step, and tells the agent where it is not."""
    value, n = 0.0, 0
    for pose in poses:
        state = knowledge.states[pose.state]
        if pose.square == state.exit and may_leave(model.rules, state.golds_held > 0):
            value += pose.weight * leaving_reward(model, objective, widen(state.golds_held))
        else:
            value += pose.weight * (objective.climb + knowledge.values[pose.state, pose.square, pose.heading])
            children[n] = pose
            children[n].percept = 0
            n += 1
    return value if model.rules.may_climb and n < len(poses) else -np.inf, n

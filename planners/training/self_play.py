"""Examples for the value network, by TD(lambda) (Sutton, 1988). Percepts are drawn from beliefs."""

from __future__ import annotations

import numpy as np

from belief.bayes_filter import senses_on, update_many
from belief.factored import Components
from belief.model import BeliefModel
from planners.expectimax.table.leaves import Expansion, evaluate_leaves, look_up
from planners.expectimax.table.search import ALL_MACROS, Node, TableSearch, expand_macros
from planners.expectimax.table.successors import locate
from planners.expectimax.table.value_network.features import Features
from planners.macro_actions import EVENT, N_BRANCHES, N_MACROS, SHOT, TURNS_NEEDED, largest
from planners.merging import merge_light
from wumpus import Action
from wumpus.jit.kernels import Array, allocating_kernel, kernel, widen
from wumpus.support.random_streams import draw, uniform
from wumpus.terms import BUMP, N_SLIPS, SCREAM, STENCH

_TRACE = 0.8  # the lambda of TD(lambda)
_TEMPERATURE = 6.0  # points; it makes the agent try the macro-actions that it nearly chose
_EPSILON = 0.04  # the chance of a random one, so that the value network learns what is bad too
_FLOOR = -40.0  # one that is worse than stopping needs no exact value
_MERGE_THRESHOLD = 0.001  # exact beliefs after a random start would take most of the time

STEP = np.dtype(
    [
        ("relaxed", np.float64),
        ("leaf", np.float64),  # what the value network made of this belief
        ("value", np.float64),  # of its best macro-action
        ("carry", np.float64),  # how much a surprise at the next step says about this one
    ]
)


@allocating_kernel
def play(
    search: TableSearch,
    model: BeliefModel,
    start: Components,
    steps: int,
    seed: int,
    features: Features,
    shortfalls: Array,
) -> int:
    """Play on from the belief `start`, and write an example for each macro-action. Returns their number."""
    table, value_network, settings, stack = search.table, search.value_network, search.settings, search.stack
    path, expansion, upper_bounds, root = (
        np.empty(steps, STEP),
        stack.expansions[0, 0],
        stack.upper_bounds[0],
        widen(0),
    )
    components, length = start, 0
    while steps > 1:
        heading, here, stream = widen(components[0].heading), path[length], draw(seed, length)
        n = locate(table, components, settings.merge_threshold, stack.components[root])
        here.relaxed = look_up(table, stack.components[root, :n], heading, steps, expansion)
        if here.relaxed == 0:
            break
        evaluate_leaves(table, value_network, stack.components[root, :n], heading, steps, expansion)
        here.leaf, here.carry = expansion.leaf[0], 0.0
        for i in range(features.shape[1]):
            features[length, i] = expansion.activity.features[i]
        length += 1

        expand_macros(search, Node(root, n, heading, steps), widen(ALL_MACROS), -np.inf)
        here.value, chosen = (
            max(upper_bounds[largest(upper_bounds)], _FLOOR),
            _draw_macro(upper_bounds, stream),
        )
        upper_bound = upper_bounds[chosen]
        branch, going_on = _draw_branch(stack.expansions[0, chosen], uniform(stream, N_MACROS + 1))
        if going_on == 0 or upper_bound < 3 * _FLOOR or uniform(stream, N_MACROS + 2) > np.sqrt(going_on):
            break
        here.carry = _TRACE * np.sqrt(going_on) * (upper_bound > here.value - _TEMPERATURE / 2)
        components = _thinned(_follow(components, model, chosen, branch))
        steps -= TURNS_NEEDED[chosen % 4] + 1
    _work_back(path[:length], shortfalls)
    return length


@kernel
def _draw_macro(upper_bounds: Array, stream: int) -> int:
    temperature, chosen, best_score = (
        _TEMPERATURE * (20 if uniform(stream, len(upper_bounds)) < _EPSILON else 1),
        0,
        -np.inf,
    )
    for macro, upper_bound in enumerate(upper_bounds):
        score = (
            upper_bound
            - temperature * np.log(-np.log(uniform(stream, macro)))
            - 2 * temperature * (macro >= SHOT)
        )
        if score > best_score:
            chosen, best_score = macro, score
    return chosen


@kernel
def _draw_branch(expansion: Expansion, u: float) -> tuple[int, float]:
    """One of the branches with a relaxed value above 0, and their total chance."""
    total, drawn = 0.0, 0
    for branch in range(N_BRANCHES):
        total += expansion.weight[branch] * (expansion.relaxed[branch] > 0)
    u *= total
    for branch in range(N_BRANCHES):
        if expansion.relaxed[branch] > 0 and u >= 0:
            drawn, u = branch, u - expansion.weight[branch]
    return drawn, total


@allocating_kernel
def _follow(components: Components, model: BeliefModel, macro: int, branch: int) -> Array:
    if macro < SHOT:
        action, percept = Action.GO_FORWARD.value, branch & ~EVENT | BUMP * (branch >= EVENT)
    else:
        felt = senses_on(components[0], model, widen(components[0].square))
        action, percept = Action.SHOOT.value, felt & ~STENCH | SCREAM if branch >= EVENT else felt
    turned = components.copy()
    for component in turned:
        component.heading = (component.heading + macro) % 4
    steps, after = np.array([(0, action, percept)]), np.empty(N_SLIPS * len(turned), turned.dtype)
    return after[: update_many(turned, np.array([0, len(turned)]), model, steps, after, np.empty(1))[1]]


@allocating_kernel
def _thinned(components: Components) -> Array:
    n, carried = 0, 0.0
    for component in components:
        component.weight, carried = merge_light(component.weight, carried, _MERGE_THRESHOLD)
        if component.weight > 0:
            components[n] = component
            n += 1
    components[n - 1].weight += carried
    return components[:n]


@kernel
def _work_back(path: Array, shortfalls: Array) -> None:
    """A belief's target is its best macro-action's value, corrected by the network's later errors."""
    surprise = 0.0
    for i in range(len(path) - 1, -1, -1):
        step = path[i]
        target = step.value + step.carry * surprise
        shortfalls[i] = step.relaxed - target
        surprise = (target if step.value > 0 else 0.0) - max(step.leaf, 0.0)

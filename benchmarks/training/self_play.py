"""Examples for the value network, by TD(lambda) (Sutton, 1988).

A game here has no hidden world. The planner looks one macro-action ahead of a belief, picks one with some
noise, and a percept is drawn from the belief itself. Each belief on the way is an example. Its target is the
value that the look-ahead found, corrected by the errors that the network turned out to make further on.
"""

from __future__ import annotations

import numpy as np

from belief.bayes_filter import update_many
from belief.conditioning import senses_on
from belief.factored import Components
from belief.model import BeliefModel
from planners.expectimax.table.leaves import Expansion, evaluate_leaves, look_up
from planners.expectimax.table.search import ALL_MACROS, Node, TableSearch, expand_macros
from planners.expectimax.table.successors import locate
from planners.expectimax.table.value_network.features import Features
from planners.macro_actions import EVENT, N_BRANCHES, N_MACROS, SHOT, TURNS_NEEDED, largest
from planners.merging import thin
from wumpus.dynamics import GO_FORWARD, SHOOT
from wumpus.jit.kernels import Array, allocating_kernel, kernel, widen
from wumpus.support.random_streams import draw, uniform
from wumpus.terms import BUMP, N_SLIPS, SCREAM, STENCH

_LAMBDA = 0.8
_TEMPERATURE = 6.0  # points; it makes the agent try the macro-actions that it nearly chose
_EPSILON = 0.04  # the chance of a much higher temperature, so that the network learns what is bad too
_FLOOR = -40.0  # points; a belief that is this much worse than stopping needs no exact value
_MERGE_THRESHOLD = 0.001  # exact beliefs after a random start would take most of the time

# What is kept of each belief in a game.
_STEP = np.dtype(
    [
        ("relaxed", np.float64),  # its value in the table
        ("leaf", np.float64),  # its value by the table and the network
        ("value", np.float64),  # that of its best macro-action
        ("trace", np.float64),  # the share of the error at the next belief that counts for this one
    ]
)


@allocating_kernel
def play_game(
    search: TableSearch,
    model: BeliefModel,
    start: Components,
    steps: int,
    seed: int,
    features: Features,
    shortfalls: Array,
) -> int:
    """Play on from the belief `start`, and write an example for each belief met. Return their number."""
    table = search.table
    stack = search.stack
    root = widen(0)
    expansion = stack.expansions[0, 0]
    macro_values = stack.upper_bounds[0]
    path = np.empty(steps, _STEP)
    length = 0
    components = start
    while steps > 1:
        # Value the belief as a leaf, which also gives its features.
        step = path[length]
        heading = widen(components[0].heading)
        n = locate(table, components, search.settings.merge_threshold, stack.components[root])
        step.relaxed = look_up(table, stack.components[root, :n], heading, steps, expansion)
        if step.relaxed == 0:
            break
        evaluate_leaves(table, search.value_network, stack.components[root, :n], heading, steps, expansion)
        step.leaf = expansion.leaf[0]
        step.trace = 0.0
        for i in range(features.shape[1]):
            features[length, i] = expansion.activity.features[i]
        stream = draw(seed, length)
        length += 1

        # Look one macro-action ahead, and draw a macro-action and a percept.
        expand_macros(search, Node(root, n, heading, steps), widen(ALL_MACROS), -np.inf)
        step.value = max(macro_values[largest(macro_values)], _FLOOR)
        macro = _draw_macro(macro_values, stream)
        branch, p_going_on = _draw_branch(stack.expansions[0, macro], uniform(stream, N_MACROS + 1))
        if p_going_on == 0 or macro_values[macro] < 3 * _FLOOR:
            break
        # Later errors must count with that probability. Its square root is applied here, and in the trace.
        if uniform(stream, N_MACROS + 2) > np.sqrt(p_going_on):
            break
        if macro_values[macro] > step.value - _TEMPERATURE / 2:  # a worse choice says nothing of the best
            step.trace = _LAMBDA * np.sqrt(p_going_on)

        components = _belief_after(components, model, macro, branch)
        components = components[: thin(components, _MERGE_THRESHOLD, components)]
        steps -= TURNS_NEEDED[macro % 4] + 1
    _fill_shortfalls(path[:length], shortfalls)
    return length


@kernel
def _draw_macro(values: Array, stream: int) -> int:
    """Draw a macro-action from a softmax of the values, by Gumbel noise. Shots are drawn less often."""
    temperature = _TEMPERATURE
    if uniform(stream, len(values)) < _EPSILON:
        temperature *= 20
    best_macro = 0
    best_score = -np.inf
    for macro, value in enumerate(values):
        score = value - temperature * np.log(-np.log(uniform(stream, macro)))
        if macro >= SHOT:
            score -= 2 * temperature
        if score > best_score:
            best_macro = macro
            best_score = score
    return best_macro


@kernel
def _draw_branch(expansion: Expansion, u: float) -> tuple[int, float]:
    """Draw one of the branches whose relaxed value is above 0. Return it, and their total probability."""
    total = 0.0
    for branch in range(N_BRANCHES):
        if expansion.relaxed[branch] > 0:
            total += expansion.weight[branch]
    u *= total
    drawn = 0
    for branch in range(N_BRANCHES):
        if expansion.relaxed[branch] > 0 and u >= 0:
            drawn = branch
            u -= expansion.weight[branch]
    return drawn, total


@allocating_kernel
def _belief_after(components: Components, model: BeliefModel, macro: int, branch: int) -> Array:
    """Return the exact belief after a macro-action, and the percept of one of its branches."""
    if macro < SHOT:
        action = GO_FORWARD
        percept = branch & ~EVENT
        if branch & EVENT:
            percept |= BUMP
    else:
        action = SHOOT
        percept = senses_on(components[0], model, widen(components[0].square))
        if branch & EVENT:
            percept = percept & ~STENCH | SCREAM

    turned = components.copy()
    for component in turned:
        component.heading = (component.heading + macro) % 4
    # The update for a batch, of one belief and one step.
    offsets = np.array([0, len(turned)])
    steps = np.array([(0, action, percept)])
    after = np.empty(N_SLIPS * len(turned), turned.dtype)
    new_offsets = update_many(turned, offsets, model, steps, after, np.empty(1))
    return after[: new_offsets[1]]


@kernel
def _fill_shortfalls(path: Array, shortfalls: Array) -> None:
    """Work back along a game. A belief's target is its best macro-action's value, plus the later errors."""
    error = 0.0
    for i in range(len(path) - 1, -1, -1):
        step = path[i]
        target = step.value + step.trace * error
        shortfalls[i] = step.relaxed - target
        # The belief before this one counted on it as a leaf, at which the agent may stop for 0.
        error = (target if step.value > 0 else 0.0) - max(step.leaf, 0.0)

"""The way home: what it is worth to explore no more, and how many steps to keep back for that.

Each planner prices it as finely as it can afford, with constants that were tuned for that planner.

| by                 | the value of leaving              | the steps left to explore    |
|--------------------|-----------------------------------|------------------------------|
| Manhattan distance | `rough_leaving_value` (pomcp)     | `rough_steps_to_explore`     |
| the shortest path  | `leaving_values` (without slip)   | `steps_to_explore`           |
| value iteration    | `fill_leaving_now` (general)      |                              |

`rough_steps_to_explore` serves the leaf heuristic, and `steps_to_explore` serves mra and pomcp.
"""

from __future__ import annotations

import numpy as np

from belief.bitset import Mask, count
from belief.factored import Component, Components
from belief.model import BeliefModel
from planners.assumptions import must_climb
from planners.heuristics.shortest_paths import (
    FAR,
    NO_ACTION,
    PATH,
    Paths,
    PoseFlags,
    list_paths,
    safe_squares,
)
from planners.heuristics.value_iteration import PoseValues
from planners.merging import thinned_to
from wumpus.dynamics import CLIMB, NO_OP, reward
from wumpus.jit.kernels import allocating_kernel, inlined_kernel, kernel, widen
from wumpus.terms import GOLD, Indices

_SLIP_PRICE = 60.0  # steps that a square of the way home is worth, with its risks, if every move slips
_TURNS_AND_CLIMB = 4  # steps that the way home takes besides its moves
_COMPONENTS_ASKED = 6  # for their shortest way home
_SPARE_STEPS = 6  # kept back by an agent that may get lost, on top of twice its way home


# By Manhattan distance


@inlined_kernel
def rough_leaving_value(model: BeliefModel, square: int, exit: int, candidate: int, hazards: Mask) -> float:
    """An estimate of the score of walking to the exit, with the risk of slipping into a hazard nearby."""
    rewards = model.rules.rewards
    p_slip = 1 - model.rules.slip_chances[candidate, 0]
    walking = _distance(model, square, exit) * (1 + _SLIP_PRICE * p_slip) * rewards.move
    return walking + count(hazards & model.neighbours[square]) * p_slip / 3 * rewards.death


@kernel
def rough_steps_to_explore(component: Component, model: BeliefModel, steps_left: int) -> float:
    """How many steps may go into exploring. Each must be walked back if the agent has to climb out."""
    if not must_climb(model.rules):
        return steps_left - 1.0  # the grab takes one
    delay = 3 - 2 * model.rules.slip_chances[component.candidate, 0]  # 1 without slip
    way_back = (_distance(model, widen(component.square), widen(component.exit)) + _TURNS_AND_CLIMB) * delay
    return (steps_left - way_back) / 2


@inlined_kernel
def _distance(model: BeliefModel, square: int, other: int) -> int:
    y, x = divmod(square, model.width)
    other_y, other_x = divmod(other, model.width)
    return abs(x - other_x) + abs(y - other_y)


# By the shortest path over safe squares


@kernel
def way_home(
    component: Component, model: BeliefModel, safe: Mask, seen: PoseFlags, paths: Paths
) -> tuple[int, int]:
    """The length of the shortest `safe` path to the exit, and its first action; or FAR and NO_ACTION."""
    if component.square == component.exit:
        return 0, CLIMB
    n_paths = list_paths(model, component, safe, model.only[component.exit], widen(0), seen, paths)
    for path in paths[:n_paths]:
        if path.arrives:
            return widen(path.steps), widen(path.first_action)
    return FAR, NO_ACTION


@kernel
def leaving_values(model: BeliefModel, steps_home: int, steps_left: int) -> tuple[float, float]:
    """The score of exploring no more, where all steps cost the same: with no gold, and with one underfoot."""
    rewards = model.rules.rewards
    if not model.rules.wins_by_climbing:
        return 0.0, float(rewards.gold)
    waiting = float(steps_left * rewards.no_op)
    climbing = float((steps_home + 1) * rewards.step)
    has_time_to_grab_and_climb = steps_home + 2 <= steps_left
    with_gold = climbing + rewards.gold if has_time_to_grab_and_climb else waiting
    return max(climbing, waiting), with_gold


@kernel
def leaving_action(
    component: Component, model: BeliefModel, safe: Mask, steps_left: int, seen: PoseFlags, paths: Paths
) -> int:
    """The next action that earns `leaving_values`. NO_ACTION if safe steps cannot bring a seen gold out."""
    rewards = model.rules.rewards
    steps_home, action = way_home(component, model, safe, seen, paths)
    if component.gold_lying or (component.golds_held and steps_home >= steps_left):
        return NO_ACTION
    beats_waiting = component.golds_held > 0 or (steps_home + 1) * rewards.step > steps_left * rewards.no_op
    if model.rules.wins_by_climbing and beats_waiting:
        return action
    return NO_OP


def steps_to_explore(components: Components, model: BeliefModel, steps_left: int, may_get_lost: bool) -> int:
    """How many steps may go into exploring, if each must be walked back in time to climb out."""
    kept_back = _longest_way_home(components, model) + 2  # to grab, and to climb
    if may_get_lost:
        kept_back = 2 * kept_back + _SPARE_STEPS
    return max((steps_left - kept_back) // 2, 0)


@allocating_kernel
def _longest_way_home(components: Components, model: BeliefModel) -> int:
    """The most steps that any of the likelier components needs without slip.

    One that knows no safe way counts the board's width and height.
    """
    n_squares = len(model.only)
    seen = np.zeros((n_squares, 4), np.bool_)
    paths = np.empty(4 * n_squares, PATH)
    chances = np.empty(n_squares)
    longest = 0
    for component in thinned_to(components, _COMPONENTS_ASKED):
        steps, _ = way_home(component, model, safe_squares(component, model, chances), seen, paths)
        if steps == FAR:
            steps = model.width + n_squares // model.width
        longest = max(longest, steps)
    return longest


# By value iteration, which spreads these values over the map


@kernel
def fill_leaving_now(
    model: BeliefModel, squares: Indices, exit: int, golds_held: int, steps_left: int, values: PoseValues
) -> None:
    """Fill in the score of going nowhere: waiting for the end, or on the exit climbing out if that is better.

    `exit` is none of the `squares` if the agent may not leave.
    """
    waiting = float(steps_left * model.rules.rewards.no_op)
    for square in squares:
        value = waiting
        if square == exit and steps_left:
            value = max(waiting, climbing_reward(model, golds_held))
        for heading in range(4):
            values[square, heading] = value


@kernel
def climbing_reward(model: BeliefModel, golds_held: int) -> float:
    """The reward of climbing out with so many golds in hand."""
    n_paid = golds_held if model.rules.wins_by_climbing else 0
    return float(reward(model.rules, CLIMB, False, 0, GOLD, n_paid))

"""The way home: what it is worth to explore no more, and how many steps to keep back for that.

Each planner prices it as finely as it can afford.

| by                    | the value of leaving            | the steps left to explore          |
|-----------------------|---------------------------------|------------------------------------|
| the distance          |                                 | `rough_steps_to_explore` (general) |
| the shortest safe way | `leaving_values` (without slip) | `steps_to_explore` (mra)           |
| value iteration       | `fill_leaving_now` (general)    |                                    |
"""

from __future__ import annotations

import numpy as np

from belief.bitset import Mask
from belief.factored import Component, Components
from belief.model import BeliefModel
from planners.assumptions import must_climb
from planners.heuristics.shortest_paths import (
    FAR,
    NO_ACTION,
    PATH,
    Paths,
    PoseFlags,
    distance,
    list_paths,
    safe_squares,
)
from planners.heuristics.value_iteration import PoseValues, for_all_headings, set_values_on
from planners.merging import thinned_to
from wumpus.dynamics import CLIMB, NO_OP, may_leave, reward
from wumpus.jit.kernels import allocating_kernel, inlined_kernel, kernel, widen
from wumpus.terms import GOLD, Indices

_TURNS_AND_CLIMB = 4  # steps that the way home takes besides its moves
_COMPONENTS_ASKED = 6  # for their shortest way home
_SPARE_STEPS = 6  # kept back by an agent that may get lost, on top of twice its way home


# By the distance


@kernel
def rough_steps_to_explore(component: Component, model: BeliefModel, square: int, steps_left: int) -> float:
    """How many steps may go into exploring from a square. To climb out, each must be walked back."""
    if not must_climb(model.rules):
        return steps_left - 1.0  # the grab takes one
    delay = 3 - 2 * model.rules.slip_chances[component.candidate, 0]  # 1 without slip
    way_back = (distance(model, square, widen(component.exit)) + _TURNS_AND_CLIMB) * delay
    return (steps_left - way_back) / 2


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
    without_gold = max(climbing, waiting) if model.rules.may_leave_without_gold else waiting
    return without_gold, with_gold


@kernel
def leaving_action(
    component: Component, model: BeliefModel, safe: Mask, steps_left: int, seen: PoseFlags, paths: Paths
) -> int:
    """The next action that earns `leaving_values`. NO_ACTION if safe steps get no seen gold home."""
    rewards = model.rules.rewards
    steps_home, action = way_home(component, model, safe, seen, paths)
    if steps_home == FAR or component.gold_lying or (component.golds_held and steps_home >= steps_left):
        return NO_ACTION
    beats_waiting = component.golds_held > 0 or (steps_home + 1) * rewards.step > steps_left * rewards.no_op
    can_climb_out = model.rules.wins_by_climbing and may_leave(model.rules, component.golds_held > 0)
    if can_climb_out and beats_waiting:
        return action
    return NO_OP


@allocating_kernel
def steps_to_explore(components: Components, model: BeliefModel, steps_left: int, may_get_lost: bool) -> int:
    """How many steps may go into exploring, if each must be walked back in time to climb out."""
    kept_back = _longest_way_home(components, model) + 2  # to grab, and to climb
    if may_get_lost:
        kept_back = 2 * kept_back + _SPARE_STEPS
    return max((steps_left - kept_back) // 2, 0)


@allocating_kernel
def _longest_way_home(components: Components, model: BeliefModel) -> int:
    """The most steps that any of the likelier components needs without slip.

    One that knows no safe way counts the board's width and height, or its distance if walls make that more.
    """
    n_squares = len(model.only)
    seen = np.zeros((n_squares, 4), np.bool_)
    paths = np.empty(4 * n_squares, PATH)
    chances = np.empty(n_squares)
    longest = 0
    for component in thinned_to(components, _COMPONENTS_ASKED):
        steps, _ = way_home(component, model, safe_squares(component, model, chances), seen, paths)
        if steps == FAR:
            across = model.width + n_squares // model.width
            steps = max(across, distance(model, widen(component.square), widen(component.exit)))
        longest = max(longest, steps)
    return longest


# By value iteration, which spreads these values over the map


@inlined_kernel
def fill_leaving_now(
    model: BeliefModel, squares: Indices, exit: int, golds_held: int, steps_left: int, values: PoseValues
) -> None:
    """Fill in the score of going nowhere: waiting for the end, or on the exit climbing out if that is better.

    `exit` is none of the `squares` if the agent may not leave.
    """
    waiting = float(steps_left * model.rules.rewards.no_op)
    on_exit = max(waiting, climbing_reward(model, golds_held)) if steps_left else waiting
    for square in squares:
        set_values_on(values, square, for_all_headings(on_exit if square == exit else waiting))


@kernel
def climbing_reward(model: BeliefModel, golds_held: int) -> float:
    """The reward of climbing out with so many golds in hand."""
    n_paid = golds_held if model.rules.wins_by_climbing else 0
    return float(reward(model.rules, CLIMB, False, 0, GOLD, n_paid))

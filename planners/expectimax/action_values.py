"""The worth of every action on any belief, even one that the agent's own play would never reach."""

from __future__ import annotations

from collections.abc import Callable

from belief import WumpusBelief
from planners.bellman import look_ahead
from planners.expectimax.decide import ANY
from planners.expectimax.gold_seen import fetch_value
from planners.expectimax.homing import has_seen_gold
from planners.macro_actions import next_action_of
from wumpus import Action
from wumpus.support.jit import Array

Evaluate = Callable[[Array, int, int], tuple[float, int]]  # `decide.evaluate`, with its table bound


def action_values(evaluate: Evaluate, choose: Evaluate, belief: WumpusBelief) -> dict[Action, float]:
    """`choose` is the search that decides. It skips some moves to save time, where `evaluate` does not."""
    if belief.steps_left == 0:
        return dict.fromkeys(belief.rules.actions, 0.0)
    values = {action: _action_value(evaluate, belief, action) for action in belief.rules.actions}
    if belief.last_percept is not None and not has_seen_gold(belief.components):
        # Estimates that differ by a little must not make the agent's own choice look like a mistake.
        choice = Action(next_action_of(choose(belief.components, belief.steps_left, ANY)[1])[0])
        best, wasted = values[choice], {Action.GRAB} | ({Action.SHOOT} if not belief.has_arrow else set())
        step = belief.rules.mechanics.rewards.step
        return {action: min(value, best + step * (action in wasted)) for action, value in values.items()}
    if belief.last_percept is not None:
        # Waiting then reveals nothing, but rounding could put it a hair ahead.
        best_other = max(value for action, value in values.items() if action != Action.NO_OP)
        values[Action.NO_OP] = min(values[Action.NO_OP], max(best_other, 0.0))
    return values


def _action_value(evaluate: Evaluate, belief: WumpusBelief, action: Action) -> float:
    is_move = action == Action.GO_FORWARD or (action == Action.SHOOT and belief.has_arrow)
    if is_move and belief.last_percept is not None and not has_seen_gold(belief.components):
        # Searched from the root as when deciding, so that the action chosen has the highest value.
        return evaluate(belief.components, belief.steps_left, int(action))[0]
    reward, branches = look_ahead(belief, action)
    return reward + sum(chance * _value(evaluate, after) for chance, after in branches)


def _value(evaluate: Evaluate, belief: WumpusBelief) -> float:
    if has_seen_gold(belief.components):
        return fetch_value(belief)
    return evaluate(belief.components, belief.steps_left, ANY)[0]

"""Telling the actions that get somewhere from those that only pass the time."""

from __future__ import annotations

from belief import WumpusBelief
from planners.expectimax.reference import best_and_regret
from wumpus import Action

_PREFERENCE = (
    Action.GRAB,
    Action.CLIMB,
    Action.GO_FORWARD,
    Action.SHOOT,
    Action.TURN_LEFT,
    Action.TURN_RIGHT,
)


def with_progress_first(belief: WumpusBelief, values: dict[Action, float]) -> dict[Action, float]:
    """First comes the best action that does something; or NO_OP, if nothing beats waiting until the end.

    Passing the time ties with it where steps are spare, and an estimate may even put that ahead. So no value
    is left above the first.
    """
    active = {
        action: values[action]
        for action in _PREFERENCE
        if action in values and _does_something(belief, action)
    }
    best = next(action for action in active if not best_and_regret(active, action)[1])
    best = best if active[best] > belief.rules.rewards.no_op * belief.steps_left else Action.NO_OP
    return {action: min(values[action], values[best]) for action in (best, *values)}


def _does_something(belief: WumpusBelief, action: Action) -> bool:
    if action == Action.GRAB:
        return bool(belief.last_percept and belief.last_percept.glitter)
    if action == Action.CLIMB:
        return sum(belief.percept_probabilities(action).values()) < 1 - 1e-9  # it may end the game
    return action != Action.SHOOT or belief.has_arrow

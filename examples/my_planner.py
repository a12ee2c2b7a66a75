"""A template for a planner of your own. Copy this file anywhere, edit it, and run it:

python -m experiments.run --agent my_planner.py --fp 0.8 --trials 100
python -m experiments.run --agent my_planner.py --fp 0.8 --show 0      # one game, board by board
"""

from __future__ import annotations

from collections.abc import Sequence

from belief import Belief
from wumpus import Action

# Grab here, or on one of the four neighbouring squares. In the standard game, grabbing the gold wins.
PLANS: Sequence[Sequence[Action]] = (
    (Action.GRAB,),
    (Action.GO_FORWARD, Action.GRAB),
    (Action.TURN_LEFT, Action.GO_FORWARD, Action.GRAB),
    (Action.TURN_RIGHT, Action.GO_FORWARD, Action.GRAB),
    (Action.TURN_LEFT, Action.TURN_LEFT, Action.GO_FORWARD, Action.GRAB),
)


class MyPlanner:
    # Called at every step with the belief, which is kept up to date for you. Return an Action.
    # Your ideas go here. This one never shoots, and stops when no neighbouring square is worth a step.
    def plan(self, belief: Belief) -> Action:
        values = {actions: plan_value(belief, actions) for actions in PLANS}
        best = max(PLANS, key=values.__getitem__)
        return best[0] if values[best] > 0 else Action.NO_OP


def plan_value(belief: Belief, actions: Sequence[Action]) -> float:
    """The expected score of taking these actions, whatever is sensed on the way."""
    if not actions or not belief.steps_left:
        return 0.0
    action, *rest = actions
    value = belief.expected_reward(action)
    if rest:
        # What these chances lack of 1 is the end of the game, after which nothing is earned.
        for percept, chance in belief.percept_probabilities(action).items():
            value += chance * plan_value(belief.updated(action, percept), rest)
    return value

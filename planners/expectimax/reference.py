"""Expectimax over beliefs, as in the textbook (Russell and Norvig, section 17.5). It takes any `Belief`.

A belief is worth its best action. An action is worth its expected reward, plus the value of the belief after
each percept that can follow, weighted by the percept's probability. The search stops after `depth` actions,
and counts nothing for the rest of the game.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from cachetools import LRUCache

from belief import Belief
from planners.expectimax.base import PerThread
from planners.time_budget import checked_seconds, deepened
from wumpus import Action
from wumpus.support.checks import whole_number

MAX_DEPTH = 100
_BELIEFS_REMEMBERED = 20_000


def successors(belief: Belief, action: Action) -> list[tuple[float, Belief]]:
    """(probability, belief) for each percept after which the game can go on."""
    if belief.steps_left <= 1:
        return []
    return [(chance, after) for _, chance, after in belief.successors(action)]


def backup(belief: Belief, action: Action, value: Callable[[Any], float]) -> float:
    """The Bellman equation: an action's expected reward, plus the expected `value` of the next belief."""
    if not belief.steps_left:
        return 0.0
    reward = belief.expected_reward(action)
    return reward + sum(chance * value(after) for chance, after in successors(belief, action))


class Expectimax:
    """Maximises the expected score of the next `depth` actions: the optimum, once they reach the end.

    With a budget of `seconds` of processor time, it plans as deep as that allows, whatever `depth` is.
    """

    def __init__(self, depth: int = 3, seconds: float | None = None) -> None:
        self.seconds = checked_seconds(seconds)
        self.depth = whole_number("depth", depth, 1, MAX_DEPTH)
        # The values found so far. A `PerThread` frees them while the planner is idle, as many in a run are.
        self._known: PerThread[LRUCache[object, float]] = PerThread(partial(LRUCache, _BELIEFS_REMEMBERED))

    def plan(self, belief: Belief) -> Action:
        """The best action. The values are rounded, so that a tie goes to the first, and not to NO_OP."""
        if self.seconds is None:
            values = self.action_values(belief)
        else:
            most_depth = min(max(belief.steps_left, 1), MAX_DEPTH)
            values = deepened(partial(self.action_values, belief), most_depth, self.seconds)
        return max(values, key=lambda action: round(values[action], 6))

    def action_values(self, belief: Belief, depth: int | None = None) -> dict[Action, float]:
        """Each action's expected score over the next `depth` actions, itself included."""
        depth = min(depth or self.depth, belief.steps_left)
        if depth == 1:
            return {action: belief.expected_reward(action) for action in belief.rules.actions}
        return {
            action: backup(belief, action, lambda after: self.value(after, depth - 1))
            for action in belief.rules.actions
        }

    def value(self, belief: Belief, depth: int) -> float:
        """The best expected score over the next `depth` actions."""
        key = belief.key(), depth  # many orders of actions lead to the same belief
        known = self._known.value
        if key not in known:
            known[key] = max(self.action_values(belief, depth).values())
        return known[key]

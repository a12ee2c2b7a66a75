"""Expectimax over beliefs, as in the textbook (Russell and Norvig, section 17.5). It takes any `Belief`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from cachetools import LRUCache

from belief import Belief
from wumpus import Action
from wumpus.support.checks import whole_number

MAX_DEPTH = 100
_TIE = 0.05  # points; uba's table is rounded
_REMEMBERED = 20_000  # beliefs


def successors(belief: Belief, action: Action) -> list[tuple[float, Belief]]:
    """Each belief in which the game can go on after this action, and its probability."""
    percepts = belief.percept_probabilities(action) if belief.steps_left > 1 else {}
    return [(chance, belief.updated(action, percept)) for percept, chance in percepts.items()]


def backup(belief: Belief, action: Action, value: Callable[[Any], float]) -> float:
    """The Bellman equation: an action's expected reward, plus the expected `value` of the next belief."""
    if not belief.steps_left:
        return 0.0
    return belief.expected_reward(action) + sum(
        chance * value(after) for chance, after in successors(belief, action)
    )


def best_and_regret(values: dict[Action, float], action: Action) -> tuple[Action, float]:
    """The best action, which is this one if it ties, and what this one gives up."""
    best = max(values, key=values.__getitem__)
    return (best, values[best] - values[action]) if values[best] - values[action] > _TIE else (action, 0.0)


class Expectimax:
    """Maximises the expected score of the next `depth` actions: the optimum, once they reach the end."""

    def __init__(self, depth: int = 3) -> None:
        self.depth = whole_number("depth", depth, 1, MAX_DEPTH)
        self._values: LRUCache[object, float] = LRUCache(_REMEMBERED)

    def plan(self, belief: Belief) -> Action:
        values = self.action_values(belief)
        return max(
            values, key=lambda action: round(values[action], 6)
        )  # a tie goes to the first, not to NO_OP

    def action_values(self, belief: Belief, depth: int | None = None) -> dict[Action, float]:
        depth = min(depth or self.depth, belief.steps_left)
        if depth == 1:
            return {action: belief.expected_reward(action) for action in belief.rules.actions}
        return {
            action: backup(belief, action, lambda after: self.value(after, depth - 1))
            for action in belief.rules.actions
        }

    def value(self, belief: Belief, depth: int) -> float:
        key = belief.key(), depth  # many orders of actions lead to the same belief
        if key not in self._values:
            self._values[key] = max(self.action_values(belief, depth).values())
        return self._values[key]

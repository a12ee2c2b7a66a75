"""Judging a decision by uba's action values, on the belief that the agent could have had.

An action's regret is the expected score that it gives up against the best action. Which action is the best
needs care: where steps are spare, passing the time ties with the best move, and an estimate may even put it
ahead. So advice for people names the best action that gets somewhere (`ranked_values`, `verdict`). That takes
every action's value. `quick_verdict` takes the search's own choice for the best, and needs two at most.
"""

from __future__ import annotations

from typing import NamedTuple

from cachetools import LRUCache

from belief import WumpusBelief
from planners.agents.utility import planner_for
from planners.base import default_belief
from planners.expectimax.base import Search
from planners.expectimax.reference import best_and_regret
from wumpus import Action, Rules
from wumpus.support.progress import Progress
from wumpus.support.runtime import worker_count
from wumpus.trial_rules import as_told, check_hidden_size

_MAX_PRIORS = 128
_MAX_HISTORIES = 50_000  # students play the same worlds, and often alike

# The actions that can get somewhere. Where several tie for the best, the first of them is named.
_PREFERENCE = (
    Action.GRAB,
    Action.CLIMB,
    Action.GO_FORWARD,
    Action.SHOOT,
    Action.TURN_LEFT,
    Action.TURN_RIGHT,
)


class Verdict(NamedTuple):
    best_action: Action  # the action that was taken, if it ties with the best
    regret: float
    exact: bool  # whether the regret is exact, and not an estimate


class Judge:
    """Values the actions of any belief, and remembers them by its history. It is for one thread.

    Args:
        progress: Told when a search's tables are loaded or solved, which is at its first use.
        max_searches: For how many different rules a search is kept. Each may hold a large table.
    """

    def __init__(self, progress: Progress, max_searches: int = 2) -> None:
        self.progress = progress
        self._priors: LRUCache[Rules, WumpusBelief] = LRUCache(_MAX_PRIORS)
        self._searches: LRUCache[Rules, Search] = LRUCache(max_searches)
        self._latest: tuple[Rules, Search] | None = None
        self._values: LRUCache[object, dict[Action, float]] = LRUCache(_MAX_HISTORIES)

    def prior(self, rules: Rules, hide_fp: bool = False) -> WumpusBelief:
        """Return a new belief of what an agent is told before a game with these true rules."""
        check_hidden_size(rules)
        return self._prior_of(as_told(rules, hide_fp)).copy()

    def action_values(self, belief: WumpusBelief) -> dict[Action, float]:
        """Return the expected score to come after each action. Do not change the dict."""
        key = belief.rules, belief.history
        if key not in self._values:
            self._values[key] = self._search_for(belief).action_values(belief)
        return self._values[key]

    def ranked_values(self, belief: WumpusBelief) -> dict[Action, float]:
        """Return the action values with the best action that gets somewhere first, and none above it.

        NO_OP comes first only if nothing beats waiting until the end.
        """
        values = self.action_values(belief)
        useful = {
            action: values[action]
            for action in _PREFERENCE
            if action in values and _does_something(belief, action)
        }
        best = next(action for action in useful if best_and_regret(useful, action)[0] == action)
        if useful[best] <= belief.rules.rewards.no_op * belief.steps_left:
            best = Action.NO_OP
        return {action: min(values[action], values[best]) for action in (best, *values)}

    def verdict(self, belief: WumpusBelief, action: Action) -> Verdict:
        """Judge the action against the best one that gets somewhere."""
        best, regret = best_and_regret(self.ranked_values(belief), action)
        return Verdict(best, regret, self.is_exact(belief))

    def quick_verdict(self, belief: WumpusBelief, action: Action) -> Verdict:
        """Judge the action against the search's own choice. Nothing is remembered."""
        search = self._search_for(belief)
        best, regret = search.regret(belief, action)
        return Verdict(best, regret, search.is_exact(belief))

    def is_exact(self, belief: WumpusBelief) -> bool:
        """Whether this belief's action values are the optimum's, and not estimates."""
        return self._search_for(belief).is_exact(belief)

    def _prior_of(self, told: Rules) -> WumpusBelief:
        prior = self._priors.get(told)
        if prior is None:
            prior = self._priors[told] = default_belief(told)
        return prior

    def _search_for(self, belief: WumpusBelief) -> Search:
        if self._latest and self._latest[0] is belief.rules:  # `grade` asks often, and rules hash slowly
            return self._latest[1]
        search = self._searches.get(belief.rules)
        if search is None:
            search = planner_for(self._prior_of(belief.rules), worker_count(None), self.progress)
            self._searches[belief.rules] = search
        self._latest = belief.rules, search
        return search


def _does_something(belief: WumpusBelief, action: Action) -> bool:
    """Whether the action can change more than the score and the clock."""
    if action == Action.GRAB:
        return belief.last_percept is not None and belief.last_percept.glitter
    if action == Action.CLIMB:
        return sum(belief.percept_probabilities(action).values()) < 1 - 1e-9  # it may end the game
    if action == Action.SHOOT:
        return belief.has_arrow
    return True

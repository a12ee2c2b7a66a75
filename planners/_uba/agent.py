"""The utility-based agent."""

from __future__ import annotations

from belief import WumpusBelief
from planners._table.load import check_solvable
from planners._uba.action_values import action_values
from planners._uba.decide import UNDECIDED, decide
from planners._uba.planner import DEFAULT_DEPTH, MAX_DEPTH, Planner, planner_for
from planners._uba.team import UtilityTeam
from wumpus import Action, Percept, Rules
from wumpus._checks import whole_number
from wumpus._rules import checked_rules
from wumpus._work import Progress, no_progress, worker_count


class UtilityAgent:
    """Keeps the exact belief, and at every step takes the action with the best expected score.

    `depth` is how many moves it looks ahead under slip. Without slip it plays the optimum at any depth.
    """

    def __init__(self, rules: Rules | None = None, *, depth: int = DEFAULT_DEPTH) -> None:
        self.rules = checked_rules(rules)
        check_solvable(self.rules)
        self._depth = whole_number("depth", depth, 1, MAX_DEPTH)
        self._prior = WumpusBelief(self.rules)
        self._planner: Planner | None = None
        self.reset()

    def reset(self) -> None:
        self._belief = self._prior.copy()
        self._last_action: Action | None = None
        self._intent = UNDECIDED

    @property
    def belief(self) -> WumpusBelief:
        """A copy of the belief on which the last action was chosen."""
        return self._belief.copy()

    def process(self, percept: Percept) -> Action:
        if self._last_action is None:
            self._belief.observe(percept)
        else:
            self._belief.update(self._last_action, percept)
        belief = self._belief
        action, self._intent = decide(*self._own_planner(), belief._parts, belief.steps_left, self._intent)
        self._last_action = Action(action)
        return self._last_action

    def action_values(self, belief: WumpusBelief | None = None) -> dict[Action, float]:
        """The expected score still to come after each action, for the agent's own belief or any other.

        The values are exact without slip, and hopeful estimates with it. They follow the belief's rules.
        """
        if belief is None:
            return action_values(self._own_planner(), self._belief)
        if not isinstance(belief, WumpusBelief):
            raise TypeError(f"action_values takes a WumpusBelief, not {belief!r}")
        return action_values(planner_for(belief, self._depth, worker_count(None), no_progress), belief)

    def _own_planner(self) -> Planner:
        return self._planner or self._prepare(worker_count(None), no_progress)

    def _prepare(self, workers: int, progress: Progress) -> Planner:
        self._planner = planner_for(self._prior, self._depth, workers, progress)
        return self._planner

    def _team(self, n_games: int) -> UtilityTeam:
        return UtilityTeam(self._own_planner().twin(), self._prior, n_games)

"""The utility-based agent."""

from __future__ import annotations

from functools import partial

import numpy as np

from belief import WumpusBelief
from planners._batch import BeliefTeam
from planners._believer import Believer
from planners._moves import UNDECIDED
from planners._table.load import check_solvable
from planners._uba.action_values import action_values
from planners._uba.decide import decide, decide_many
from planners._uba.planner import DEFAULT_DEPTH, MAX_DEPTH, Planner, planner_for
from wumpus import Action, Rules
from wumpus._checks import whole_number
from wumpus._jit import Array
from wumpus._work import Progress, no_progress, worker_count

_MIND = np.dtype([("action", np.int64), ("intent", np.int64)])


class UtilityAgent(Believer):
    """Keeps the exact belief, and at every step takes the action with the best expected score.

    `depth` is how many moves it looks ahead under slip. Without slip it plays the optimum at any depth.
    """

    def __init__(self, rules: Rules | None, seed: int | None, *, depth: int = DEFAULT_DEPTH) -> None:
        self._set_up(WumpusBelief(rules), depth)

    def _set_up(self, prior: WumpusBelief, depth: int) -> None:
        check_solvable(prior.rules)
        self._depth = whole_number("depth", depth, 1, MAX_DEPTH)
        self._batch_size = 20_000 // 3 ** max(self._depth - DEFAULT_DEPTH, 0)
        self._planner: Planner | None = None
        super().__init__(prior)

    def reset(self) -> None:
        super().reset()
        self._intent = UNDECIDED

    def action_values(self, belief: WumpusBelief | None = None) -> dict[Action, float]:
        """The expected score still to come after each action, for the agent's own belief or any other.

        The values are exact without slip, and estimates with it. They follow the belief's rules.
        """
        if belief is None:
            return action_values(self._own_planner(), self._belief)
        if not isinstance(belief, WumpusBelief):
            raise TypeError(f"action_values takes a WumpusBelief, not {belief!r}")
        return action_values(planner_for(belief, self._depth, worker_count(None), no_progress), belief)

    def _choose(self, belief: WumpusBelief) -> Action:
        action, self._intent = decide(*self._own_planner(), belief._parts, belief.steps_left, self._intent)
        return Action(action)

    def _own_planner(self) -> Planner:
        return self._planner or self._prepare(worker_count(None), no_progress)

    def _prepare(self, workers: int, progress: Progress) -> Planner:
        self._planner = planner_for(self._prior, self._depth, workers, progress)
        return self._planner

    def _team(self, dice_seeds: Array) -> BeliefTeam:
        minds = np.full(len(dice_seeds), UNDECIDED, _MIND)
        return BeliefTeam(self._prior, minds, partial(decide_many, *self._own_planner().twin()))

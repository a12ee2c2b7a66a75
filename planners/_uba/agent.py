"""The utility-based agent."""

from __future__ import annotations

from functools import partial

import numpy as np

from belief import WumpusBelief
from planners._batch import BeliefTeam
from planners._believer import Believer, games_in_a_batch, prior_for_agents
from planners._open.outlook import Guesses
from planners._open.planner import OpenPlanner
from planners._table.load import load_table
from planners._uba.planner import TablePlanner
from wumpus import Action, Rules
from wumpus._checks import whole_number
from wumpus._jit import Array
from wumpus._work import Progress, no_progress, worker_count

DEFAULT_DEPTH = 2
MAX_DEPTH = 8
EFFORTS = ("normal", "high")

# Either can `think` for a batch of beliefs, give a belief's `action_values` and say if that `is_exact`, give
# a `twin` with memory of its own for another thread, and give itself `assuming` one of its fp candidates.
Planner = TablePlanner | OpenPlanner


def planner_for(
    belief: WumpusBelief,
    workers: int,
    progress: Progress,
    depth: int = DEFAULT_DEPTH,
    high_effort: bool = False,
) -> Planner:
    table = load_table(belief.rules, belief._candidates, workers, progress)
    if table:
        return TablePlanner.of(table, belief, depth, high_effort)
    return OpenPlanner(belief, min(depth + 2 * high_effort, MAX_DEPTH), progress, Guesses())


class UtilityAgent(Believer):
    """Keeps a belief, and at every step takes the action with the best expected score.

    `depth` is how far it looks ahead, and `effort="high"` looks further and wider. On small boards without
    slip it plays the optimum whatever they are.
    """

    def __init__(
        self, rules: Rules | None, seed: int | None, *, depth: int = DEFAULT_DEPTH, effort: str = "normal"
    ) -> None:
        self._set_up(prior_for_agents(rules), depth, effort)

    def _set_up(self, prior: WumpusBelief, depth: int, effort: str) -> None:
        if str(effort).strip().lower() not in EFFORTS:
            raise ValueError(f"effort must be {' or '.join(EFFORTS)}, not {effort!r}")
        high_effort = effort.strip().lower() == "high"
        self._search = whole_number("depth", depth, 1, MAX_DEPTH), high_effort
        self._batch_size = max(
            2 * games_in_a_batch(prior) // 3 ** max(depth + high_effort - DEFAULT_DEPTH, 0), 1
        )
        self._planner: Planner | None = None
        super().__init__(prior)

    def action_values(self, belief: WumpusBelief | None = None) -> dict[Action, float]:
        """The expected score still to come after each action, for the agent's own belief or any other.

        They are exact where it plays the optimum and estimates elsewhere, and follow the belief's rules.
        """
        if belief is None:
            return self._own_planner().action_values(self._belief)
        if not isinstance(belief, WumpusBelief):
            raise TypeError(f"action_values takes a WumpusBelief, not {belief!r}")
        return planner_for(belief, worker_count(None), no_progress, *self._search).action_values(belief)

    def _choose(self, belief: WumpusBelief) -> Action:
        if self._last_action is not Action.NO_OP:
            bounds = np.array([0, len(belief._parts)])
            self._think(self._own_planner(), belief._parts, bounds, belief.steps_left, self._mind)
        return Action(self._mind["action"].item())

    def _think(self, planner: Planner, parts: Array, bounds: Array, steps_left: int, minds: Array) -> None:
        planner.think(parts, bounds, steps_left, minds)

    def _own_planner(self) -> Planner:
        return self._planner or self._prepare(worker_count(None), no_progress)

    def _prepare(self, workers: int, progress: Progress) -> Planner:
        self._planner = planner_for(self._prior, workers, progress, *self._search)
        return self._planner

    def _team(self, dice_seeds: Array) -> BeliefTeam:
        think = partial(self._think, self._own_planner().twin())
        return BeliefTeam(self._prior, self._fresh_minds(len(dice_seeds)), think)

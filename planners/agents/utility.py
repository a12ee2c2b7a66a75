"""The utility-based agent."""

from __future__ import annotations

from functools import partial

import numpy as np

from belief import WumpusBelief
from planners.base import Believer, default_belief, games_in_a_batch
from planners.batch import BeliefAgentBatch
from planners.expectimax.frontier_planner import FrontierPlanner
from planners.expectimax.table_planner import TablePlanner
from planners.heuristics.frontier import HeuristicParameters
from planners.heuristics.relaxation.table import load_table
from wumpus import Action, Rules
from wumpus.support.checks import whole_number
from wumpus.support.jit import Array
from wumpus.support.parallel import Progress, no_progress, worker_count

DEFAULT_DEPTH = 2
MAX_DEPTH = 8
EFFORTS = ("normal", "high")

# Either can `think` for a batch of beliefs, give a belief's `action_values` and say if that `is_exact`, give
# a `twin` with memory of its own for another thread, and give itself `assuming` one of its fp candidates.
Planner = TablePlanner | FrontierPlanner


def planner_for(
    belief: WumpusBelief,
    workers: int,
    progress: Progress,
    depth: int = DEFAULT_DEPTH,
    high_effort: bool = False,
) -> Planner:
    table = load_table(belief.rules, belief.fp_candidates, workers, progress)
    if table:
        return TablePlanner.of(table, belief, depth, high_effort)
    return FrontierPlanner(belief, min(depth + 2 * high_effort, MAX_DEPTH), progress, HeuristicParameters())


class UtilityAgent(Believer):
    """Keeps a belief, and at every step takes the action with the best expected score.

    `depth` is how far it looks ahead, and `effort="high"` looks further and wider. On small boards without
    slip it plays the optimum whatever they are.
    """

    def __init__(
        self, rules: Rules | None, seed: int | None, *, depth: int = DEFAULT_DEPTH, effort: str = "normal"
    ) -> None:
        self._set_up(default_belief(rules), depth, effort)

    def _set_up(self, prior: WumpusBelief, depth: int, effort: str) -> None:
        if str(effort).strip().lower() not in EFFORTS:
            raise ValueError(f"effort must be {' or '.join(EFFORTS)}, not {effort!r}")
        high_effort = effort.strip().lower() == "high"
        self._search = whole_number("depth", depth, 1, MAX_DEPTH), high_effort
        self.batch_size = max(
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
            offsets = np.array([0, len(belief.components)])
            self._think(self._own_planner(), belief.components, offsets, belief.steps_left, self._memory)
        return Action(self._memory["action"].item())

    def _think(
        self, planner: Planner, components: Array, offsets: Array, steps_left: int, memories: Array
    ) -> None:
        planner.think(components, offsets, steps_left, memories)

    def _own_planner(self) -> Planner:
        return self._planner or self.prepare(worker_count(None), no_progress)

    def prepare(self, workers: int, progress: Progress) -> Planner:
        self._planner = planner_for(self._prior, workers, progress, *self._search)
        return self._planner

    def new_batch(self, agent_seeds: Array) -> BeliefAgentBatch:
        think = partial(self._think, self._own_planner().twin())
        return BeliefAgentBatch(self._prior, self._fresh_memories(len(agent_seeds)), think)

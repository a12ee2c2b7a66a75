"""The utility-based agent over a batch of games."""

from __future__ import annotations

import numpy as np

from belief import WumpusBelief
from belief._crowd import Crowd
from planners._uba.decide import UNDECIDED, decide_many
from planners._uba.planner import Planner
from planners._uba.search import STOP
from wumpus import Action
from wumpus._jit import Array


class UtilityTeam:
    def __init__(self, planner: Planner, prior: WumpusBelief, n_games: int) -> None:
        self._planner = planner
        self._beliefs = Crowd(prior, n_games)
        self._steps_left = prior.steps_left
        self._actions = np.full(n_games, Action.NO_OP, np.int64)
        self._intents = np.full(n_games, UNDECIDED, np.int64)

    def process(self, games: Array, percepts: Array) -> Array:
        active = self._intents[games] != STOP
        if active.any():
            self._think(games[active], percepts[active])
        self._steps_left -= 1
        return self._actions[games]

    def _think(self, games: Array, percepts: Array) -> None:
        beliefs = self._beliefs
        beliefs.update(games, self._actions[games], percepts)
        belief_of = beliefs.belief_of[games]
        intents, actions = np.empty((2, len(beliefs)), np.int64)
        intents[belief_of] = self._intents[games]
        decide_many(*self._planner, beliefs.parts, beliefs.bounds, self._steps_left, intents, actions)
        self._intents[games], self._actions[games] = intents[belief_of], actions[belief_of]

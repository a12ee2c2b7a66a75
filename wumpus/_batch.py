"""Many games, played in lockstep."""

from __future__ import annotations

import numpy as np

from wumpus import _engine
from wumpus._jit import Array
from wumpus._rules import Rules, board_of
from wumpus._terms import RUNNING


class GameBatch:
    """Game `i` is `Game(World.random(rules, world_seeds[i]), rules, slip_seeds[i])`."""

    def __init__(self, rules: Rules, world_seeds: Array, slip_seeds: Array) -> None:
        self._physics = _engine.physics_of(rules)
        self.games = np.zeros(len(world_seeds), _engine.GAME)
        self._pits = np.zeros((len(world_seeds), board_of(rules).n_squares), np.bool_)
        _engine.deal(self.games, self._pits, world_seeds, rules.pits, rules.random_start)
        self.games["slip_seed"] = slip_seeds
        _engine.begin(self.games, self._pits, self._physics)

    def running(self) -> Array:
        """The indices of the games that have not ended."""
        return np.flatnonzero(self.games["outcome"] == RUNNING)

    def percepts(self, which: Array) -> Array:
        return self.games["percept"][which]

    def step(self, which: Array, actions: Array) -> None:
        _engine.step_each(self.games, self._pits, self._physics, which, actions)

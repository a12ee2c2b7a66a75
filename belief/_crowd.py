"""The beliefs of many games played in lockstep."""

from __future__ import annotations

import numpy as np

from belief._belief import ImpossiblePercept, WumpusBelief
from belief._filter import update_many
from wumpus import Action
from wumpus._jit import Array
from wumpus._terms import PERCEPTS


class Crowd:
    """Games with the same history share a belief, so it is updated, and decided on, only once.

    Belief `i` is `parts[bounds[i] : bounds[i + 1]]`, and `belief_of[game]` is a game's `i`.
    """

    def __init__(self, prior: WumpusBelief, n_games: int) -> None:
        self._model = prior._model
        self.parts = prior._parts
        self.bounds = np.array([0, len(self.parts)])
        self.belief_of = np.zeros(n_games, np.int64)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def update(self, games: Array, actions: Array, percepts: Array) -> None:
        """Move these games on a step, and forget the others. The first percept goes with NO_OP."""
        shape = len(self), len(Action), len(PERCEPTS)
        histories = np.ravel_multi_index((self.belief_of[games], actions, percepts), shape)
        distinct, self.belief_of[games] = np.unique(histories, return_inverse=True)
        steps = np.array(np.unravel_index(distinct, shape), np.int64)
        self.parts, self.bounds = update_many(self.parts, self.bounds, self._model, *steps)
        if not np.diff(self.bounds).all():
            raise ImpossiblePercept("a game's percept fits no world that the agent's rules allow")

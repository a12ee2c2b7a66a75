"""The fast way to play: an agent that takes the percepts of many games at once."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol, runtime_checkable

import numpy as np

from belief import WumpusBelief
from belief._crowd import Crowd
from planners._believer import say_approximate
from wumpus import Action
from wumpus._jit import Array
from wumpus._work import Progress


class Team(Protocol):
    """Plays a batch of games in lockstep, choosing as its agent's `process` would. Used by one thread."""

    def process(self, games: Array, percepts: Array) -> Array:
        """The actions for the games still running, given their indices in the batch and percept codes."""


@runtime_checkable
class PlaysBatches(Protocol):
    _batch_size: int  # games in a batch share decisions, but take memory and are saved only all together

    def _prepare(self, workers: int, progress: Progress) -> object:
        """Do any slow work that comes before the first decision."""

    def _team(self, dice_seeds: Array) -> Team:
        """A team for as many games as there are seeds."""


# (parts, bounds, steps left, minds): choose for each belief of a Crowd, and write that into its mind.
Think = Callable[[Array, Array, int, Array], None]


class BeliefTeam:
    """The team of an agent that decides from its belief, without dice, and never moves after a NO_OP."""

    def __init__(self, prior: WumpusBelief, minds: Array, think: Think) -> None:
        self.minds = minds
        self.beliefs = Crowd(prior, len(minds))
        self.steps_left = prior.steps_left
        self.stopped = np.zeros(len(minds), np.bool_)
        self._think = think

    def process(self, games: Array, percepts: Array) -> Array:
        active = ~self.stopped[games]
        if active.any():
            self._advance(games[active], percepts[active])
        self.steps_left -= 1
        return self.minds["action"][games]

    def branch(self, games: Array) -> None:
        """Go on with a copy of each of these games, numbered afresh."""
        self.minds, self.stopped = self.minds[games], self.stopped[games]
        self.beliefs.branch(games)

    def _advance(self, games: Array, percepts: Array) -> None:
        beliefs = self.beliefs
        beliefs.update(games, self.minds["action"][games], percepts)
        if beliefs.approximate.any():
            say_approximate()
        belief_of = beliefs.belief_of[games]
        minds = np.empty(len(beliefs), self.minds.dtype)
        minds[belief_of] = self.minds[games]
        self._think(beliefs.parts, beliefs.bounds, self.steps_left, minds)
        self.minds[games] = minds[belief_of]
        self.stopped[games] = self.minds["action"][games] == Action.NO_OP

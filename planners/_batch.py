"""The fast way to play: an agent that takes the percepts of many games at once."""

from __future__ import annotations

from typing import Protocol, runtime_checkable

from wumpus._jit import Array
from wumpus._work import Progress


class Team(Protocol):
    """Plays a batch of games in lockstep, choosing as its agent's `process` would. Used by one thread."""

    def process(self, games: Array, percepts: Array) -> Array:
        """The actions for the games still running, given their indices in the batch and percept codes."""


@runtime_checkable
class PlaysBatches(Protocol):
    def _prepare(self, workers: int, progress: Progress) -> object:
        """Do any slow work that comes before the first decision."""

    def _team(self, n_games: int) -> Team: ...

"""The fast way to play: an agent that takes the percepts of many games at once."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol, runtime_checkable

import numpy as np

from belief import WumpusBelief
from belief.batch import BeliefBatch
from planners.base import say_approximate
from wumpus import Action
from wumpus.support.jit import Array
from wumpus.support.parallel import Progress


class AgentBatch(Protocol):
    """Plays a batch of games in lockstep, choosing as its agent's `process` would. Used by one thread."""

    def process(self, games: Array, percepts: Array) -> Array:
        """The actions for the games still running, given their indices in the batch and percept codes."""


@runtime_checkable
class PlaysBatches(Protocol):
    batch_size: int  # games in a batch share decisions, but take memory and are saved only all together

    def prepare(self, workers: int, progress: Progress) -> object:
        """Do any slow work that comes before the first decision."""

    def new_batch(self, agent_seeds: Array) -> AgentBatch:
        """A team for as many games as there are seeds."""


# (components, bounds, steps left, minds): choose for each belief of a Crowd, and write that into its mind.
Think = Callable[[Array, Array, int, Array], None]


class BeliefAgentBatch:
    """The team of an agent that decides from its belief, without random numbers, and never moves after a NO_OP."""

    def __init__(self, prior: WumpusBelief, memories: Array, think: Think) -> None:
        self.memories = memories
        self.beliefs = BeliefBatch(prior, len(memories))
        self.steps_left = prior.steps_left
        self.stopped = np.zeros(len(memories), np.bool_)
        self._think = think

    def process(self, games: Array, percepts: Array) -> Array:
        active = ~self.stopped[games]
        if active.any():
            self._advance(games[active], percepts[active])
        self.steps_left -= 1
        return self.memories["action"][games]

    def branch(self, games: Array) -> None:
        """Go on with a copy of each of these games, numbered afresh."""
        self.memories, self.stopped = self.memories[games], self.stopped[games]
        self.beliefs.branch(games)

    def _advance(self, games: Array, percepts: Array) -> None:
        beliefs = self.beliefs
        beliefs.update(games, self.memories["action"][games], percepts)
        if beliefs.approximate.any():
            say_approximate()
        belief_of = beliefs.belief_of[games]
        memories = np.empty(len(beliefs), self.memories.dtype)
        memories[belief_of] = self.memories[games]
        self._think(beliefs.components, beliefs.offsets, self.steps_left, memories)
        self.memories[games] = memories[belief_of]
        self.stopped[games] = self.memories["action"][games] == Action.NO_OP

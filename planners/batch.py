"""The fast way to play: many games in lockstep, with each distinct history decided once."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import Any, Protocol, TypeVar, runtime_checkable

import numpy as np

from belief import Belief, WumpusBelief
from belief.arrays import BeliefArrays
from belief.batch import BeliefBatch
from planners.base import BeliefAgent, exact_belief, warn_approximate
from planners.expectimax.table.relaxation import table
from planners.macro_actions import UNDECIDED
from wumpus import Action
from wumpus.jit.kernels import Array, Record
from wumpus.support.progress import Progress
from wumpus.terms import ActionCodes, Indices, PerceptCodes, Seeds

NO_GOAL = -1

# What a planner remembers of a game besides the belief, with the first values.
MEMORY_FIELDS = {
    "action": int(Action.NO_OP),  # the last one; NO_OP is what a belief takes with the first percept
    "pending_macro": UNDECIDED,
    "goal": NO_GOAL,  # where a path of many steps ends: 4 * square + heading
    "leaving": False,  # done with exploring, for good
    "progress": 0.0,  # the most that it has achieved
    "idle": 0,  # steps since then
}

_BYTES_IN_A_BATCH = 20_000_000

Memory = Record  # with the MEMORY_FIELDS
Memories = Array  # [game or belief] of Memory

Self = TypeVar("Self", bound="BatchPlanner")


def fresh_memories(n: int, fields: Mapping[str, Any] = MEMORY_FIELDS) -> Memories:
    return np.array([tuple(fields.values())], [(name, type(value)) for name, value in fields.items()]).repeat(
        n
    )


class AgentBatch(Protocol):
    """An agent in each game of a batch, which chooses as `process` would. For one thread."""

    def process(self, games: Indices, percepts: PerceptCodes) -> ActionCodes:
        """The actions for the games still running."""


@runtime_checkable
class PlaysBatches(Protocol):
    batch_size: int  # games in a batch share decisions, but take memory and are saved only all together

    def prepare(self, workers: int, progress: Progress) -> None:
        """Do any slow work that comes before the first decision."""

    def new_batch(self, agent_seeds: Seeds) -> AgentBatch:
        """For as many games as there are seeds."""


class BatchPlanner:
    """A deterministic planner that decides for many beliefs at once, and never moves again after a NO_OP.

    It remembers its plan from step to step, so call `reset` before each game.
    """

    memory_fields: Mapping[str, Any] = MEMORY_FIELDS
    relative_batch_size = 1.0

    def plan_batch(self, beliefs: BeliefArrays, memories: Memories) -> None:
        """Write an action into each belief's memory."""
        raise NotImplementedError

    def prepare(self, workers: int, progress: Progress) -> None:
        """Do any slow work that comes before the first decision."""

    def twin(self: Self) -> Self:
        """The same planner for another thread."""
        return copy.copy(self)

    def reset(self) -> None:
        self.memory, self._stopped = fresh_memories(1, self.memory_fields), False

    def plan(self, belief: Belief) -> Action:
        if not self._stopped:
            self.plan_batch(exact_belief(belief).arrays(), self.memory)
        action = Action(self.memory["action"].item())
        self._stopped = action is Action.NO_OP
        return action


class BatchBeliefAgent(BeliefAgent):
    """A `BeliefAgent` with a `BatchPlanner`, which can also play in lockstep."""

    planner: BatchPlanner
    prior: WumpusBelief

    def __init__(self, prior: WumpusBelief, planner: BatchPlanner) -> None:
        super().__init__(prior.rules, planner, prior)
        self.batch_size = max(int(beliefs_in_a_batch(prior) * planner.relative_batch_size), 1)

    def prepare(self, workers: int, progress: Progress) -> None:
        self.planner.prepare(workers, progress)

    def new_batch(self, agent_seeds: Seeds) -> BeliefAgentBatch:
        return BeliefAgentBatch(self.prior, self.planner.twin(), len(agent_seeds))


def beliefs_in_a_batch(prior: WumpusBelief) -> int:
    if not prior.rules.random_start:
        if table.supports(prior.rules, prior.fp_candidates):
            return 10_000
        if prior.fp_candidates == (1,):
            return 2500
    return min(max(_BYTES_IN_A_BATCH // (prior.max_parts * prior.components.itemsize), 1), 500)


class BeliefAgentBatch:
    def __init__(self, prior: WumpusBelief, planner: BatchPlanner, n_games: int) -> None:
        self.memories = fresh_memories(n_games, planner.memory_fields)
        self.stopped = np.zeros(n_games, np.bool_)
        self.steps_left = prior.steps_left
        self._beliefs, self._planner = BeliefBatch(prior, n_games), planner

    def process(self, games: Indices, percepts: PerceptCodes) -> ActionCodes:
        active = ~self.stopped[games]
        if active.any():
            self._advance(games[active], percepts[active])
        self.steps_left -= 1
        return self.memories["action"][games]

    def branch(self, games: Indices) -> None:
        """Go on with a copy of each of these games, numbered afresh."""
        self.memories, self.stopped = self.memories[games], self.stopped[games]
        self._beliefs.branch(games)

    def _advance(self, games: Indices, percepts: PerceptCodes) -> None:
        beliefs = self._beliefs
        beliefs.update(games, self.memories["action"][games], percepts)
        if beliefs.approximate.any():
            warn_approximate()
        belief_of = beliefs.belief_of[games]
        memories = np.empty(len(beliefs), self.memories.dtype)
        memories[belief_of] = self.memories[games]
        self._planner.plan_batch(beliefs.arrays(self.steps_left), memories)
        self.memories[games] = memories[belief_of]
        self.stopped[games] = self.memories["action"][games] == Action.NO_OP

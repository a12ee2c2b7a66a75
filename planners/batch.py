"""The fast way to play: many games in lockstep, with each distinct history decided once.

Games that have had the same percepts hold the same belief, and a deterministic planner gives them the same
action. So a `BatchPlanner` decides for an array of distinct beliefs at once. What it must remember of a game
from step to step, such as a turn that it has begun, is a record called the game's memory. One game alone is a
batch of one, so `process` and lockstep play run the same code.

Two histories that have parted never meet again. So a batch can be split by belief at any step, and its parts
played one after the other or on different cores, and still no history is decided twice.
"""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

import numpy as np

from belief import Belief, WumpusBelief
from belief.arrays import BeliefArrays
from belief.batch import BeliefBatch, Flags
from planners.assumptions import fits_a_table
from planners.base import BeliefAgent, exact_belief, warn_approximate
from planners.macro_actions import UNDECIDED
from wumpus import Action
from wumpus.jit.kernels import Array, Record
from wumpus.support.progress import Progress
from wumpus.terms import ActionCodes, Indices, PerceptCodes, Seeds

NO_GOAL = -1

# The fields of a memory, each with its value at the start of a game.
MEMORY_FIELDS = {
    "action": int(Action.NO_OP),  # the last one; NO_OP is what a belief takes with the first percept
    "pending_macro": UNDECIDED,  # what remains of the macro-action under way
    "goal": NO_GOAL,  # where a path of many steps ends: 4 * square + heading
    "leaving": False,  # whether the agent has stopped exploring for good
    "progress": 0.0,  # the most squares and golds that it has expected to have found
    "idle": 0,  # the steps since `progress` last rose
}

Memory = Record  # with the MEMORY_FIELDS
Memories = Array  # [game or belief] of Memory

_BYTES_IN_A_BATCH = 20_000_000  # of beliefs that may each fill their budget
_CROWDED_BYTES = 2_000_000  # of beliefs: more would not stay in the processor's cache from step to step


def fresh_memories(n: int, fields: Mapping[str, Any] = MEMORY_FIELDS) -> Memories:
    """Return `n` records that have these fields, at these values."""
    dtype = [(name, type(value)) for name, value in fields.items()]
    return np.array([tuple(fields.values())], dtype).repeat(n)


class AgentBatch(Protocol):
    """An agent in each game of a batch, which chooses as its `process` would. For one thread."""

    no_op_is_final: bool  # if so, a game in which it has played NO_OP must not be given to it again

    def process(self, games: Indices, percepts: PerceptCodes) -> ActionCodes:
        """Return an action for each of the games that are still running, given its percept."""

    def is_crowded(self) -> bool:
        """Whether it has grown so large that it should be split."""

    def split(self, games: Indices) -> tuple[Flags, AgentBatch] | None:
        """Hand about half of the work on these running games to a new batch, for this or another thread.

        Returns which of the games go, and their batch, in which they keep their numbers; or None if the work
        cannot be divided.
        """


@runtime_checkable
class PlaysBatches(Protocol):
    """An agent that can also play many games in lockstep."""

    batch_size: int  # games for each core: they share decisions, but are saved only all together

    def prepare(self, workers: int, progress: Progress) -> None:
        """Do any slow work that comes before the first decision."""

    def new_batch(self, agent_seeds: Seeds) -> AgentBatch:
        """Return the agents for as many new games as there are seeds."""


class BatchPlanner:
    """A deterministic planner that decides for many beliefs at once, and never moves again after a NO_OP.

    A subclass writes `plan_batch`. Several threads may call that at once, so it keeps all that it remembers
    of a game in that game's memory. `plan` has one memory of its own, so call `reset` before each game.
    """

    memory_fields: Mapping[str, Any] = MEMORY_FIELDS
    relative_batch_size = 1.0  # lower for a planner whose decisions are slow or whose beliefs are large

    def plan_batch(self, beliefs: BeliefArrays, memories: Memories) -> None:
        """Write an action into each belief's memory."""
        raise NotImplementedError

    def prepare(self, workers: int, progress: Progress) -> None:
        """Do any slow work that comes before the first decision."""

    def reset(self) -> None:
        """Forget the game that `plan` was playing."""
        self.memory = fresh_memories(1, self.memory_fields)
        self.has_stopped = False

    def plan(self, belief: Belief) -> Action:
        """Return the next action of a single game."""
        if not self.has_stopped:
            self.plan_batch(exact_belief(belief).arrays(), self.memory)
        action = Action(self.memory["action"].item())
        self.has_stopped = action is Action.NO_OP
        return action


class BatchBeliefAgent(BeliefAgent):
    """A `BeliefAgent` with a `BatchPlanner`, which can therefore play in lockstep too."""

    planner: BatchPlanner
    prior: WumpusBelief

    def __init__(self, prior: WumpusBelief, planner: BatchPlanner) -> None:
        super().__init__(prior.rules, planner, prior)
        self.batch_size = max(int(beliefs_in_a_batch(prior) * planner.relative_batch_size), 1)
        if _has_quick_decisions(prior):
            self.batch_size *= 3  # it splits as it grows, and is still saved every few seconds

    def prepare(self, workers: int, progress: Progress) -> None:
        self.planner.prepare(workers, progress)

    def new_batch(self, agent_seeds: Seeds) -> BeliefAgentBatch:
        return BeliefAgentBatch(self.prior, self.planner, len(agent_seeds))


def beliefs_in_a_batch(prior: WumpusBelief) -> int:
    """Return how many games from this prior to play at once: fewer, the larger their beliefs may grow."""
    if _has_quick_decisions(prior):
        return 10_000
    if prior.fp_candidates == (1,) and not prior.rules.random_start:
        return 2500
    largest_belief = prior.max_parts * prior.components.itemsize
    return min(max(_BYTES_IN_A_BATCH // largest_belief, 1), 500)


def _has_quick_decisions(prior: WumpusBelief) -> bool:
    return fits_a_table(prior.rules, prior.fp_candidates) and not prior.rules.random_start


class BeliefAgentBatch:
    """The beliefs and memories of a `BatchBeliefAgent` in many games, all at the same step."""

    no_op_is_final = True

    def __init__(self, prior: WumpusBelief, planner: BatchPlanner, n_games: int) -> None:
        self.memories = fresh_memories(n_games, planner.memory_fields)
        self.belief_exact = np.full(n_games, prior.is_exact)  # [game]: whether its belief has stayed so
        self.steps_left = prior.steps_left
        self._beliefs = BeliefBatch(prior, n_games)
        self._planner = planner

    def process(self, games: Indices, percepts: PerceptCodes) -> ActionCodes:
        """Return an action for each of the games that are still running, given its percept."""
        beliefs = self._beliefs
        beliefs.update(games, self.memories["action"][games], percepts)
        belief_of = beliefs.belief_of[games]
        if beliefs.approximate.any():
            self.belief_exact[games] = ~beliefs.approximate[belief_of]
            warn_approximate()

        # Games that share a belief have the same history, and so the same memory.
        example = np.empty(len(beliefs), np.int64)  # [belief]: one of its games
        example[belief_of] = games
        memories = self.memories.take(example)  # `take` and `put` copy records far faster than indexing does
        self._planner.plan_batch(beliefs.arrays(self.steps_left), memories)
        self.memories.put(games, memories.take(belief_of))
        self.steps_left -= 1
        return memories["action"][belief_of]

    def is_crowded(self) -> bool:
        """Whether its beliefs have grown so large that it should be split."""
        return self._beliefs.components.nbytes > _CROWDED_BYTES

    def split(self, games: Indices) -> tuple[Flags, BeliefAgentBatch] | None:
        """Hand half of the beliefs to a new batch, which shares the arrays that have a row for each game."""
        if len(self._beliefs) < 2:
            return None
        other = copy.copy(self)
        moved, other._beliefs = self._beliefs.split(games)
        return moved, other

    def branch(self, games: Indices) -> None:
        """Go on with a copy of each of these games, numbered afresh."""
        self.memories = self.memories[games]
        self.belief_exact = self.belief_exact[games]
        self._beliefs.branch(games)

"""Playing a chunk of trials all at once, for a built-in agent that can.

All the games take their first step together, then their second, and so on. Each step is then one call into
compiled code for the agent and one for the simulator, and games with the same percepts so far share a
decision. The results are those that `sequential` gives.

A chunk begins as one group of games for each agent. A group is split in two when its beliefs crowd the
processor's cache, or when a core has nothing to do. No result depends on where it is split.
"""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from experiments.runner.job import Job
from experiments.runner.results import LETTERS, NO_OP_LETTER, Results
from experiments.runner.seeds import AGENT, SLIPS, WORLD, TrialSeeds, trial_seeds
from planners.batch import AgentBatch, PlaysBatches
from wumpus import Rules
from wumpus.batch import GameBatch
from wumpus.jit.kernels import Array
from wumpus.simulator import GAME
from wumpus.support.progress import Progress
from wumpus.support.runtime import thread_pool
from wumpus.terms import OUTCOMES, RUNNING, ActionCodes, Indices
from wumpus.trial_rules import as_told

_MAX_CELLS = 20_000_000  # bytes of actions, or of pits, for each core
_LONG_STEP_SECONDS = 0.001  # a shorter one is mostly Python, which a second thread would not speed up

_LETTER_CODES = np.frombuffer(LETTERS.encode(), np.uint8)

BatchAgents = dict[Rules, PlaysBatches]  # the agent for each of a job's boards
RowsByBoard = dict[Rules, Indices]  # the rows of a chunk whose games have these rules


def batch_agents(job: Job) -> BatchAgents:
    """The agents that play a job in lockstep; empty if it must be played one game at a time."""
    if job.timing:  # games in a batch share their decisions, which would then have no time of their own
        return {}
    return _agents_with_batches(job)


def prepare_agents(job: Job, workers: int, progress: Progress) -> None:
    """Build the tables of a job's agent, so that it finds them in the cache when it plays game by game."""
    _prepare(_agents_with_batches(job), workers, progress)


def batch_size(agents: BatchAgents) -> int:
    """The most games that a chunk may hold for each core that plays it."""
    return min(
        min(agent.batch_size, _MAX_CELLS // max(rules.max_steps, rules.board.n_squares))
        for rules, agent in agents.items()
    )


def _agents_with_batches(job: Job) -> BatchAgents:
    if not job.built_in:  # a user's subclass may have a `process` of its own, which batches would bypass
        return {}
    by_told_rules = {told: job.new_agent(told) for told in job.told_rules}
    agents = {rules: by_told_rules[as_told(rules)] for rules in job.all_rules}
    return {rules: agent for rules, agent in agents.items() if isinstance(agent, PlaysBatches)}


def _prepare(agents: BatchAgents, workers: int, progress: Progress) -> None:
    for agent in dict.fromkeys(agents.values()):
        agent.prepare(workers, progress)


class LockstepExecutor:
    """Plays each chunk in lockstep."""

    def __init__(self, job: Job, agents: BatchAgents, workers: int, progress: Progress) -> None:
        self._job = job
        self._agents = agents
        self._chunks: set[_Chunk] = set()  # those in play
        _prepare(agents, workers, progress)

    def play(self, trials: range, workers: int = 1) -> Results:
        """Play these trials on this many cores, and return their results."""
        chunk = _Chunk(self._job, self._agents, trials, workers)
        self._chunks.add(chunk)
        try:
            return chunk.play()
        finally:
            chunk.is_abandoned = True  # after an error in one group, the others are still in play
            self._chunks.discard(chunk)

    def n_ended(self) -> int:
        """How many trials have ended in the chunks that are still in play."""
        return sum(games.n_ended() for chunk in list(self._chunks) for games in chunk.games)

    def close(self) -> None:
        """Stop the chunks that are in play at their next step."""
        for chunk in list(self._chunks):
            chunk.is_abandoned = True


class _Games:
    """The games of a chunk that one agent plays: on several boards, if it is not told which.

    They are numbered from 0, board by board, and `rows` has each one's place in the chunk.
    """

    def __init__(self, job: Job, trials: range, rows_by_board: RowsByBoard, seeds: TrialSeeds) -> None:
        self.rows = np.concatenate(list(rows_by_board.values()))
        self._boards = []
        for rules, rows in rows_by_board.items():
            worlds = seeds[WORLD, rows]
            if job.records_worlds or job.reference_seed is not None:
                worlds = [job.chosen_world(trials[row]) for row in rows]
            self._boards.append(GameBatch(rules, worlds, seeds[SLIPS, rows]))

        # One array holds the records of all the boards' games.
        self._firsts = np.cumsum([0, *map(len, rows_by_board.values())])
        self.records = np.concatenate([board.games for board in self._boards], dtype=GAME)
        for board, records in zip(self._boards, np.split(self.records, self._firsts[1:-1]), strict=True):
            board.games = records
        self._letters = np.zeros((len(self.rows), job.rules.max_steps), np.uint8)  # [game, step]

    def play_step(self, step: int, games: Indices, actions: ActionCodes, no_op_is_final: bool) -> Indices:
        """Play an action in each of these games, which are in order. Returns those that go on."""
        self._letters[games, step] = _LETTER_CODES[actions]
        ends = np.searchsorted(games, self._firsts).tolist()
        for i, (start, end) in enumerate(pairwise(ends)):
            if start < end:
                self._boards[i].step(games[start:end] - self._firsts[i], actions[start:end], no_op_is_final)
        return games[self.records["outcome"][games] == RUNNING]

    def n_ended(self) -> int:
        return int(np.count_nonzero(self.records["outcome"] != RUNNING))

    def histories(self) -> Array:
        """[game]: the letters of its actions, as bytes."""
        return self._letters.view(f"S{self._letters.shape[1]}").ravel()


@dataclass(eq=False)
class _Group:
    """Games that step together, on one thread."""

    games: _Games
    agents: AgentBatch
    running: Indices
    step: int = 0


class _Chunk:
    """Consecutive trials, whose groups are played on a pool of threads."""

    def __init__(self, job: Job, agents: BatchAgents, trials: range, workers: int) -> None:
        self._trials = trials
        self._workers = workers
        self._unfinished: set[_Group] = set()
        self._waiting: list[_Group] = []  # the newest is played first, so that few wait at once
        self._futures: deque[Future[None]] = deque()
        self.is_abandoned = False

        self.games: list[_Games] = []
        self._memories: list[Any] = []
        self._belief_exact = []
        seeds = trial_seeds(job.seed, trials)
        for agent, rows_by_board in _rows_by_agent(job, agents, trials).items():
            games = _Games(job, trials, rows_by_board, seeds)
            batch = agent.new_batch(seeds[AGENT, games.rows])
            running = np.flatnonzero(games.records["outcome"] == RUNNING)
            self.games.append(games)
            self._waiting.append(_Group(games, batch, running))
            # Only these are kept of a batch, so that its beliefs are freed when its games are over.
            self._memories.append(getattr(batch, "memories", None))
            self._belief_exact.append(getattr(batch, "belief_exact", np.full(len(games.rows), None)))

    def play(self) -> Results:
        """Play all the trials, and return their results."""
        self._unfinished.update(self._waiting)
        with thread_pool(self._workers) as pool:
            self._futures += [pool.submit(self._play_newest, pool) for _ in self.games]
            while self._futures:
                self._futures.popleft().result()
        return self._results()

    def _play_newest(self, pool: Executor) -> None:
        """Play a waiting group to its end, and leave the groups that split off from it to the pool."""
        group = self._waiting.pop()
        while len(group.running) and not self.is_abandoned:
            began = time.perf_counter()
            actions = group.agents.process(group.running, group.games.records["percept"][group.running])
            group.running = group.games.play_step(
                group.step, group.running, actions, group.agents.no_op_is_final
            )
            group.step += 1
            was_long = time.perf_counter() - began > _LONG_STEP_SECONDS
            if group.agents.is_crowded() or (was_long and len(self._unfinished) < self._workers):
                self._split(group, pool)
        self._unfinished.remove(group)

    def _split(self, group: _Group, pool: Executor) -> None:
        if halves := group.agents.split(group.running):
            moved, agents = halves
            other = _Group(group.games, agents, group.running[moved], group.step)
            group.running = group.running[~moved]
            self._unfinished.add(other)
            self._waiting.append(other)
            self._futures.append(pool.submit(self._play_newest, pool))

    def _results(self) -> Results:
        n_trials = len(self._trials)
        order = np.concatenate([games.rows for games in self.games]).argsort()

        def column(parts: Iterable[Array]) -> list[Any]:
            return np.concatenate(list(parts))[order].tolist()

        def recorded(name: str) -> list[Any]:
            return column(games.records[name] for games in self.games)

        def remembered(name: str) -> list[float]:
            if self._memories[0] is None or name not in self._memories[0].dtype.names:
                return [math.nan] * n_trials
            return column(memories[name] for memories in self._memories)

        histories = column(games.histories() for games in self.games)
        columns = {
            "score": recorded("score"),
            "steps": recorded("steps"),
            "outcome": [OUTCOMES[outcome] for outcome in recorded("outcome")],
            "actions": [history.decode().rstrip(NO_OP_LETTER) for history in histories],
            "error": [""] * n_trials,
            "notes": [""] * n_trials,
            "ms_per_decision": [math.nan] * n_trials,
            "fp_estimate": remembered("fp_estimate"),
            "estimate_step": remembered("estimate_step"),
            "belief_exact": column(self._belief_exact),
        }
        return Results(self._trials.start, columns)


def _rows_by_agent(job: Job, agents: BatchAgents, trials: range) -> dict[PlaysBatches, RowsByBoard]:
    """The rows of a chunk that each agent plays, by the rules of their board."""
    if len(agents) == 1:
        return {agent: {rules: np.arange(len(trials))} for rules, agent in agents.items()}
    rows_by_board: dict[Rules, list[int]] = {}
    for row, trial in enumerate(trials):
        rows_by_board.setdefault(job.rules_of(trial), []).append(row)
    by_agent: dict[PlaysBatches, RowsByBoard] = {}
    for rules, rows in rows_by_board.items():
        by_agent.setdefault(agents[rules], {})[rules] = np.array(rows)
    return by_agent

"""Executors, which play a job's chunks of trials on one machine."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from experiments.runner.job import Job
from experiments.runner.language_model import LanguageModelExecutor, uses_language_model
from experiments.runner.lockstep import Agents, Lockstep
from experiments.runner.results import Results
from experiments.runner.sequential import SequentialRunner
from experiments.runner.worker import Worker
from planners.batch import PlaysBatches
from wumpus.dealing import as_told
from wumpus.support.progress import Progress


def batch_agents(job: Job) -> Agents:
    """None under timing, since games in a batch share their decisions."""
    return {} if job.timing else _agents_with_batches(job)


def prepare_agents(job: Job, workers: int, progress: Progress) -> None:
    """Build any tables, so that the agents that play one game at a time find them in the cache."""
    for agent in dict.fromkeys(_agents_with_batches(job).values()):
        agent.prepare(workers, progress)


def _agents_with_batches(job: Job) -> Agents:
    """Only a name counts: a user's subclass may have a `process` of its own, which batches would bypass."""
    new_agent = cache(job.new_agent)  # one for all the boards that it is not told apart
    agents = {rules: new_agent(as_told(rules)) for rules in job.all_rules if isinstance(job.source, str)}
    return {rules: agent for rules, agent in agents.items() if isinstance(agent, PlaysBatches)}


class LockstepExecutor:
    """Plays each chunk as one batch, on the thread that calls it."""

    def __init__(self, job: Job, agents: Agents, workers: int, progress: Progress) -> None:
        self._job, self._agents = job, agents
        self._batches: dict[int, Lockstep] = {}
        for agent in dict.fromkeys(agents.values()):
            agent.prepare(workers, progress)

    def play(self, trials: range) -> Results:
        batch = self._batches[trials.start] = Lockstep(self._job, self._agents, trials)
        try:
            return batch.play()
        finally:
            self._batches.pop(trials.start, None)

    def n_ended(self) -> int:
        """Trials that have ended in chunks that have not."""
        return sum(batch.n_ended for batch in list(self._batches.values()))

    def close(self) -> None:
        for batch in list(self._batches.values()):
            batch.abandoned = True


class ProcessExecutor:
    """Plays a user's agent in worker processes, one for each thread that calls it."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._all: list[Worker] = []
        self._idle: list[Worker] = []
        self._lock = threading.Lock()
        self._closed = False

    def play(self, trials: range) -> Results:
        worker = self._borrow()
        played = []
        for trial in trials:
            played.append(worker.play(trial))
            if played[-1].error:  # end the chunk here, so that the failure is reported at once
                break
        self._idle.append(worker)
        return Results.of(trials.start, played)

    def perform(self, task: Callable[[SequentialRunner], Any]) -> Any:
        worker = self._borrow()
        result = worker.perform(task)
        self._idle.append(worker)
        return result

    def _borrow(self) -> Worker:
        with self._lock:
            if self._closed:
                raise InterruptedError("the run was stopped")
            with suppress(IndexError):
                return self._idle.pop()
            self._all.append(Worker(self._job))
            return self._all[-1]

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for worker in self._all:
            worker.close()


Executor = LockstepExecutor | LanguageModelExecutor | ProcessExecutor


def open_executor(job: Job, workers: int, progress: Progress) -> Executor:
    if uses_language_model(job):
        return LanguageModelExecutor(job)
    if job.timing:
        prepare_agents(job, workers, progress)
    agents = batch_agents(job)
    return LockstepExecutor(job, agents, workers, progress) if agents else ProcessExecutor(job)

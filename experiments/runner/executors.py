"""Executors, which play a job's chunks of trials on one machine.

Each has `play(trials)`, which many threads may call at once, and `close()`, which stops them all. There are
three: for a built-in agent that plays in `lockstep`, for one that waits on a `language_model`, and here one
for every other agent, which plays in worker processes.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

from experiments.runner.job import Job
from experiments.runner.language_model import LanguageModelExecutor, uses_language_model
from experiments.runner.lockstep import LockstepExecutor, batch_agents, prepare_agents
from experiments.runner.results import Results
from experiments.runner.sequential import SequentialRunner
from experiments.runner.worker import Worker
from wumpus.support.progress import Progress


class ProcessExecutor:
    """Plays an agent in worker processes, one for each thread that calls it."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._workers: list[Worker] = []
        self._idle: list[Worker] = []
        self._lock = threading.Lock()
        self._is_closed = False

    def play(self, trials: range) -> Results:
        """Play these trials, up to and including the first that fails, so that a failure is seen at once."""
        worker = self._borrow_worker()
        played = []
        for number in trials:
            trial = worker.play(number)
            played.append(trial)
            if trial.failure:
                break
        results = Results.of(trials.start, played, worker.take_opened_files())
        self._idle.append(worker)
        return results

    def perform(self, task: Callable[[SequentialRunner], Any]) -> Any:
        """Call a function with the agent's runner in a worker process, and return what it returns."""
        worker = self._borrow_worker()
        result = worker.perform(task)
        self._idle.append(worker)
        return result

    def close(self) -> None:
        """Kill the worker processes."""
        with self._lock:
            self._is_closed = True
        for worker in self._workers:
            worker.close()

    def _borrow_worker(self) -> Worker:
        with self._lock:
            if self._is_closed:
                raise InterruptedError("the run was stopped")
            if self._idle:
                return self._idle.pop()
            worker = Worker(self._job)
            self._workers.append(worker)
            return worker


Executor = LockstepExecutor | LanguageModelExecutor | ProcessExecutor


def open_executor(job: Job, workers: int, progress: Progress) -> Executor:
    """The executor that suits a job's agent. Any tables that it needs are built first, on `workers` cores."""
    if uses_language_model(job):
        return LanguageModelExecutor(job)
    if agents := batch_agents(job):
        return LockstepExecutor(job, agents, workers, progress)
    if job.timing:
        prepare_agents(job, workers, progress)
    return ProcessExecutor(job)

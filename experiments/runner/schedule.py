"""Cutting a job into chunks of trials, keeping the workers busy, and handing the results back in order.

A trial's result does not depend on its chunk, so the chunks are sized for speed alone. Lockstep chunks are
as few and as even as they can be, and on one machine all the cores play the same one. Other chunks start at
one trial, and grow or shrink until each takes about half a second, which is about what a killed run loses.
"""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, wait
from contextlib import closing
from functools import partial

from experiments.runner.cluster import Cluster
from experiments.runner.executors import open_executor
from experiments.runner.failures import FailurePolicy, ends_the_run, error_for
from experiments.runner.job import Job
from experiments.runner.language_model import uses_language_model
from experiments.runner.lockstep import LockstepExecutor, batch_agents, batch_size
from experiments.runner.results import Results
from experiments.runner.sequential import SequentialRunner
from wumpus.support.progress import Progress
from wumpus.support.runtime import thread_pool

_REPORT_EVERY_SECONDS = 0.2
_CHUNK_SECONDS = 0.5
_MAX_SEQUENTIAL_CHUNK = 2000

Chunks = Generator[Results, None, None]


def play(
    job: Job,
    workers: int,
    progress: Progress,
    cluster: Cluster | None = None,
    policy: FailurePolicy | None = None,
) -> Iterator[Results]:
    """Yield the results of a job's trials, in order. With a `policy` that has seen some, only the rest."""
    policy = policy or FailurePolicy(job)
    trials = range(policy.next_trial, job.trials)
    if trials and not policy.forfeit:
        if cluster:
            chunks = _play_on_cluster(job, trials, cluster, progress)
        else:
            chunks = _play_on_threads(job, trials, workers, progress)
        with closing(chunks):
            for results in chunks:
                if results.failures:  # a chunk ends at its first failure
                    *finished, failed = results.rows()
                    if ends_the_run(job, failed):
                        if finished:
                            yield Results.of(results.first, finished, results.opened_files)
                        raise error_for(job, results.trials[-1], failed)
                policy.review(results)
                yield results
                if policy.forfeit:
                    break
    yield from policy.forfeited_chunks()
    progress(_task_name(job), job.trials, job.trials)


def play_here(job: Job, progress: Progress) -> Iterator[Results]:
    """Yield the results of a job's trials, played on the caller's thread.

    There a debugger can follow the agent, and the agent can share the caller's objects.
    """
    runner = SequentialRunner(job, owns_process=False)
    task = _task_name(job)
    for first in range(0, job.trials, _MAX_SEQUENTIAL_CHUNK):
        played = []
        for number in range(first, min(first + _MAX_SEQUENTIAL_CHUNK, job.trials)):
            progress(task, number, job.trials)
            trial = runner.play(number)
            if ends_the_run(job, trial):
                raise error_for(job, number, trial) from runner.cause
            played.append(trial)
        yield Results.of(first, played)
    progress(task, job.trials, job.trials)


def _task_name(job: Job) -> str:
    return f"Playing {job.name} at fp {job.rules.fp:.4g}"


def _play_on_threads(job: Job, trials: range, workers: int, progress: Progress) -> Chunks:
    if uses_language_model(job):
        workers = job.options["concurrency"]
    batch_limit = _batch_limit(job)
    with closing(open_executor(job, workers, progress)) as executor:
        play_chunk: Callable[[range], Results] = executor.play
        n_at_once = workers
        if isinstance(executor, LockstepExecutor) and batch_limit:
            play_chunk = partial(executor.play, workers=workers)
            n_at_once = 1
            batch_limit *= workers

        def report(n_delivered: int) -> None:
            n_ended = executor.n_ended() if isinstance(executor, LockstepExecutor) else 0
            progress(_task_name(job), n_delivered + n_ended, job.trials)

        with thread_pool(n_at_once) as pool:

            def submit(chunk: range) -> Future[Results]:
                return pool.submit(play_chunk, chunk)

            yield from _in_order(submit, trials, n_at_once, batch_limit, report)


def _play_on_cluster(job: Job, trials: range, cluster: Cluster, progress: Progress) -> Chunks:
    if uses_language_model(job):
        raise ValueError(
            f"{job.name} plays on this machine, under one set of limits; "
            "use --set concurrency=N, not a scheduler"
        )

    def report(n_delivered: int) -> None:
        cluster.check_alive()
        progress(_task_name(job), n_delivered, job.trials)

    batch_limit = _batch_limit(job)
    with cluster.playing(job) as submit:
        yield from _in_order(submit, trials, cluster.n_threads(), batch_limit, report)


def _batch_limit(job: Job) -> int | None:
    """The most trials in a chunk, for a job whose chunks have one length; None if they adapt to its speed."""
    if uses_language_model(job):
        return 1
    if agents := batch_agents(job):
        return batch_size(agents)
    return None


def _in_order(
    submit: Callable[[range], Future[Results]],
    trials: range,
    workers: int,
    batch_limit: int | None,
    report: Callable[[int], None],
) -> Chunks:
    """Keep two chunks submitted for each worker, and yield their results in the order of the trials.

    While it waits, it calls `report` with the number of the first trial that it has not yet yielded.
    """
    length = 1
    if batch_limit:
        rounds = math.ceil(len(trials) / (workers * batch_limit))
        length = math.ceil(len(trials) / (workers * rounds))
    unsubmitted = trials
    submitted: deque[tuple[range, Future[Results]]] = deque()
    last_delivery = time.monotonic()
    try:
        while unsubmitted or submitted:
            while unsubmitted and len(submitted) < 2 * workers:
                chunk = unsubmitted[:length]
                unsubmitted = unsubmitted[length:]
                submitted.append((chunk, submit(chunk)))

            chunk, future = submitted[0]
            report(chunk.start)
            if not wait([future], _REPORT_EVERY_SECONDS).done:
                continue
            submitted.popleft()
            results = future.result()
            yield results

            unplayed = chunk[len(results.trials) :]  # if it ended early, at a failure
            if unplayed:
                submitted.appendleft((unplayed, submit(unplayed)))
            if not batch_limit:
                was_quick = time.monotonic() - last_delivery < _CHUNK_SECONDS / workers
                if was_quick and not unplayed:
                    length = min(length + 1 + length // 4, _MAX_SEQUENTIAL_CHUNK)
                else:
                    length = max(length // 2, 1)
                last_delivery = time.monotonic()
    finally:
        for _, future in submitted:
            future.cancel()

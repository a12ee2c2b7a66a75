"""Cutting a job into chunks, keeping the workers busy, and handing the results back in order."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

from experiments.runner.cluster import Cluster
from experiments.runner.executors import LockstepExecutor, batch_agents, open_executor
from experiments.runner.failures import FailurePolicy, ends_the_run, error_for
from experiments.runner.job import Job
from experiments.runner.language_model import uses_language_model
from experiments.runner.lockstep import batch_size
from experiments.runner.results import Results
from experiments.runner.sequential import SequentialRunner
from wumpus.support.parallel import thread_pool
from wumpus.support.progress import Progress

_REPORT_EVERY_SECONDS = 0.2
_CHUNK_SECONDS = 0.5  # about what is lost of a slow agent's work when a run is killed
_MAX_SEQUENTIAL_CHUNK = 2000

Chunks = Generator[Results, None, None]


def play(
    job: Job,
    workers: int,
    progress: Progress,
    cluster: Cluster | None = None,
    policy: FailurePolicy | None = None,
) -> Iterator[Results]:
    """The results of a job's trials, in order. With a `policy` that has seen some, only the rest."""
    policy = policy or FailurePolicy(job)
    task = _task(job)
    if policy.next_trial < job.trials and not policy.forfeit:
        with closing(_dispatch(job, policy.next_trial, workers, cluster, progress)) as chunks:
            for results in chunks:
                if ends_the_run(job, results.columns["error"][-1]):
                    *finished, failed = results.rows()
                    if finished:
                        yield Results.of(results.first, finished)
                    raise error_for(job, results.trials[-1], failed)
                policy.review(results)
                yield results
                if policy.forfeit:
                    break
    yield from policy.forfeits()
    progress(task, job.trials, job.trials)


def play_here(job: Job, progress: Progress) -> Iterator[Results]:
    """As `play`, in this thread, where a debugger can follow and the agent can share the caller's objects."""
    runner = SequentialRunner(job, owns_process=False)
    for first in range(0, job.trials, _MAX_SEQUENTIAL_CHUNK):
        played = []
        for number in range(first, min(first + _MAX_SEQUENTIAL_CHUNK, job.trials)):
            progress(_task(job), number, job.trials)
            played.append(runner.play(number))
            if ends_the_run(job, played[-1].error):
                raise error_for(job, number, played[-1]) from runner.cause
        yield Results.of(first, played)
    progress(_task(job), job.trials, job.trials)


def _task(job: Job) -> str:
    return f"Playing {job.name} at fp {job.rules.fp:.4g}"


def _dispatch(job: Job, first: int, workers: int, cluster: Cluster | None, progress: Progress) -> Chunks:
    agents = batch_agents(job)
    longest = batch_size(agents) if agents else None
    if uses_language_model(job):
        if cluster:
            raise ValueError(
                "lba plays on this machine, under one set of limits; use --set concurrency=N, not a scheduler"
            )
        workers, longest = job.options["concurrency"], 1

    def report(delivered: int) -> None:
        ended = executor.n_ended() if isinstance(executor, LockstepExecutor) else 0
        progress(_task(job), delivered + ended, job.trials)

    with ExitStack() as stack:
        if cluster:
            stack.callback(cluster.end_job)
            executor, workers, submit = None, cluster.n_threads(), partial(cluster.submit, job)
        else:
            executor = stack.enter_context(closing(open_executor(job, workers, progress)))
            pool: Any = stack.enter_context(thread_pool(workers))
            submit = partial(pool.submit, executor.play)
        yield from _in_order(submit, range(first, job.trials), workers, longest, report)


def _in_order(
    submit: Callable[[range], Future[Results]],
    trials: range,
    workers: int,
    longest_batch: int | None,
    report: Callable[[int], None],
) -> Chunks:
    """Batches are as few and as even as they can be. Other chunks grow or shrink towards _CHUNK_SECONDS."""
    length = 1
    if longest_batch:
        rounds = -(-len(trials) // (workers * longest_batch))
        length = -(-len(trials) // (workers * rounds))
    started: deque[tuple[range, Future[Results]]] = deque()
    waiting, last_delivery = trials, time.monotonic()
    try:
        while waiting or started:
            while waiting and len(started) < 2 * workers:
                chunk, waiting = waiting[:length], waiting[length:]
                started.append((chunk, submit(chunk)))
            chunk, future = started[0]
            report(chunk.start)
            if not wait([future], _REPORT_EVERY_SECONDS).done:
                continue
            results = started.popleft()[1].result()
            yield results
            if rest := chunk[len(results.trials) :]:  # it ended early, at a failure
                started.appendleft((rest, submit(rest)))
            if not longest_batch:
                quick = time.monotonic() - last_delivery < _CHUNK_SECONDS / workers and not rest
                length = (
                    min(length + 1 + length // 4, _MAX_SEQUENTIAL_CHUNK) if quick else max(length // 2, 1)
                )
                last_delivery = time.monotonic()
    finally:
        for _, future in started:
            future.cancel()

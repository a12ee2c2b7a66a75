"""Cutting a job into stretches, keeping the workers fed, and handing the results back in order."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, closing
from functools import partial

from experiments._run.bench import batch_agents, open_bench
from experiments._run.cluster import Cluster
from experiments._run.failures import Referee, ends_the_run, error_for
from experiments._run.job import Job
from experiments._run.lockstep import batch_size
from experiments._run.results import Results
from experiments._run.solo import Solo
from experiments._run.talk import talks
from wumpus._work import Progress, thread_pool

_REPORT_EVERY_SECONDS = 0.2
_STRETCH_SECONDS = 0.5  # about what is lost of a slow agent's work when a run is killed
_MAX_SOLO_STRETCH = 2000

Stretches = Generator[Results, None, None]


def play(
    job: Job, workers: int, progress: Progress, cluster: Cluster | None = None, referee: Referee | None = None
) -> Iterator[Results]:
    """The results of a job's trials, in order. With a `referee` that has seen some, only the rest."""
    referee = referee or Referee(job)
    task = _task(job)
    if referee.next_trial < job.trials and not referee.forfeit:
        with closing(_dispatch(job, referee.next_trial, workers, cluster, progress)) as stretches:
            for results in stretches:
                if ends_the_run(job, results.columns["error"][-1]):
                    *finished, failed = results.rows()
                    if finished:
                        yield Results.of(results.first, finished)
                    raise error_for(job, results.trials[-1], failed)
                referee.review(results)
                yield results
                if referee.forfeit:
                    break
    yield from referee.forfeits()
    progress(task, job.trials, job.trials)


def play_here(job: Job, progress: Progress) -> Iterator[Results]:
    """As `play`, in this thread, where a debugger can follow and the agent can share the caller's objects."""
    solo = Solo(job, owns_process=False)
    for first in range(0, job.trials, _MAX_SOLO_STRETCH):
        played = []
        for number in range(first, min(first + _MAX_SOLO_STRETCH, job.trials)):
            progress(_task(job), number, job.trials)
            played.append(solo.play(number))
            if ends_the_run(job, played[-1].error):
                raise error_for(job, number, played[-1]) from solo.cause
        yield Results.of(first, played)
    progress(_task(job), job.trials, job.trials)


def _task(job: Job) -> str:
    return f"Playing {job.name} at fp {job.rules.fp:.4g}"


def _dispatch(job: Job, first: int, workers: int, cluster: Cluster | None, progress: Progress) -> Stretches:
    agents = batch_agents(job)
    longest = batch_size(agents) if agents else None
    if talks(job):
        if cluster:
            raise ValueError(
                "lba plays on this machine, under one set of limits; use --set concurrency=N, not a scheduler"
            )
        workers, longest = job.options["concurrency"], 1
    trials = range(first, job.trials)

    def report(delivered: int) -> None:
        progress(_task(job), delivered + (0 if cluster else bench.n_ended()), job.trials)

    with ExitStack() as stack:
        if cluster:
            stack.callback(cluster.end_job)
            yield from _in_order(partial(cluster.submit, job), trials, cluster.n_threads(), longest, report)
        else:
            bench = stack.enter_context(closing(open_bench(job, workers, progress)))
            pool = stack.enter_context(thread_pool(workers))
            yield from _in_order(
                lambda stretch: pool.submit(bench.play, stretch), trials, workers, longest, report
            )


def _in_order(
    submit: Callable[[range], Future[Results]],
    trials: range,
    workers: int,
    longest_batch: int | None,
    report: Callable[[int], None],
) -> Stretches:
    """Batches are as few and as even as they can be. Other stretches grow or shrink to take a moment each."""
    length = 1
    if longest_batch:
        rounds = -(-len(trials) // (workers * longest_batch))
        length = -(-len(trials) // (workers * rounds))
    started: deque[tuple[range, Future[Results]]] = deque()
    waiting, last_delivery = trials, time.monotonic()
    try:
        while waiting or started:
            while waiting and len(started) < 2 * workers:
                stretch, waiting = waiting[:length], waiting[length:]
                started.append((stretch, submit(stretch)))
            stretch, future = started[0]
            report(stretch.start)
            if not wait([future], _REPORT_EVERY_SECONDS).done:
                continue
            results = started.popleft()[1].result()
            yield results
            if rest := stretch[len(results.trials) :]:  # it ended early, at a failure
                started.appendleft((rest, submit(rest)))
            if not longest_batch:
                quick = time.monotonic() - last_delivery < _STRETCH_SECONDS / workers and not rest
                length = min(length + 1 + length // 4, _MAX_SOLO_STRETCH) if quick else max(length // 2, 1)
                last_delivery = time.monotonic()
    finally:
        for _, future in started:
            future.cancel()

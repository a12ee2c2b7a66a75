"""From walks over the percept tree to an expected score and its standard error.

A pilot walk estimates the tree's size. A small tree is then walked whole, and the score is exact. Of a large
one, several independent samples are walked, and their spread gives the standard error.
"""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from experiments.exact.breadth_first import walk_breadth_first
from experiments.exact.depth_first import walk_depth_first
from experiments.exact.percept_tree import FAST_COVERAGE, Totals, Walk, true_prior
from experiments.runner.executors import ProcessExecutor
from experiments.runner.job import AgentSource, Job, sources_of
from experiments.runner.lockstep import batch_agents
from experiments.runner.seeds import checked_seed
from experiments.runner.sequential import SequentialRunner
from planners.batch import BeliefAgentBatch
from wumpus import Rules
from wumpus.rules import checked_rules
from wumpus.support.checks import MAX_SEED
from wumpus.support.progress import LoggedProgress, Progress
from wumpus.support.runtime import thread_pool, worker_count

DEFAULT_PATHS = 64_000
MIN_WALKS = 32  # independent ones, whose spread gives the standard error

_MAX_PATHS_IN_A_WALK = 10_000  # a walk holds a belief for each
_PILOT_PATHS = 300  # of a first walk, which estimates the size of the tree
_NODES_FOR_A_PATH = 10  # walking this many nodes of the whole tree costs about as much as one sampled path
_MAX_WHOLE_TREE = 3_000_000


class Expectation(NamedTuple):
    """An expected score. `se` is 0 if the whole tree was walked, and `nodes` counts the decisions visited."""

    mean: float
    se: float
    gold_rate: float
    death_rate: float
    nodes: int


def expected_score(
    agent: AgentSource,
    rules: Rules | None = None,
    paths: int = DEFAULT_PATHS,
    seed: int | None = None,
    *,
    workers: int | None = None,
    hide_fp: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Expectation:
    """Compute a deterministic agent's expected score, over its tree of percepts.

    It is exact if the tree is small. Otherwise its unlikely branches are sampled, without bias.

    Args:
        agent: A built-in agent's name, or your own agent in any form that `run_trials` takes.
        rules: The game. By default it is the standard one.
        paths: How much work a large tree gets, as a number of trials that would cost about the same.
        seed: Decides which branches are sampled. By default it is a fresh one.
        workers: The number of cores to use. By default a class or a function plays in this process, and any
            other agent on all cores.
        hide_fp: Keep fp from the agent.
        progress: Called with a task, how much of it is done, and out of how much.
        **options: The agent's options, such as `depth=3`.

    Returns:
        A named tuple of `mean`, its standard error `se`, `gold_rate`, `death_rate`, and `nodes`, the number
        of decisions that were visited.

    Raises:
        ValueError: If the agent is not deterministic, or the exact belief does not cover the rules.
        AgentError: If the agent fails.
    """
    source, *others = sources_of(agent)
    if others:
        raise ValueError(f"expected_score takes one agent, and {agent} holds {1 + len(others)}")
    has_cores = worker_count(workers) > 1
    job = Job(
        source, checked_rules(rules), paths, checked_seed(seed), options, hide_fp, may_use_cores=has_cores
    )
    progress = progress or LoggedProgress()
    if callable(agent) and workers in (None, 1):
        return expectation_of(job, None, progress)
    return expectation_of(job, worker_count(workers), progress)


def check_deterministic(job: Job) -> None:
    """Raise a ValueError if a job is known to have no single percept tree."""
    if job.built_in and (not job.built_in.is_deterministic or job.options.get("seconds")):
        raise ValueError(f"{job.name} is not deterministic, so it has no one percept tree; use plain trials")
    if job.rules.size is None and not job.rules.hide_size:
        raise ValueError("an exact score does not cover a size that is drawn and then told; give a size")
    true_prior(job.rules)  # which refuses what it does not cover


def expectation_of(job: Job, workers: int | None, progress: Progress) -> Expectation:
    """Return the expected score of a job's agent. With `workers` None, it plays in this thread."""
    check_deterministic(job)
    n_walks = max(MIN_WALKS, math.ceil(job.trials / _MAX_PATHS_IN_A_WALK))
    pilot_seed, *seeds = np.random.default_rng(job.seed).integers(MAX_SEED, size=n_walks + 1).tolist()
    affordable = min(max(job.trials, DEFAULT_PATHS) * _NODES_FOR_A_PATH, _MAX_WHOLE_TREE)
    task = f"Walking the tree of {job.name} at fp {job.rules.fp:.4g}"
    with walker(job, workers, progress) as take_walks:
        progress(task, 0, n_walks)
        (pilot,) = take_walks([Walk(1 / _PILOT_PATHS, pilot_seed)])
        if pilot["tree_size"] < affordable / 2:
            (whole,) = take_walks([Walk(0.0, 0, affordable)])
            if whole is not None:
                return _combined([whole])
        threshold = min(n_walks / job.trials, 1.0)
        samples = []
        for totals in take_walks([Walk(threshold, seed) for seed in seeds]):
            samples.append(totals)
            progress(task, len(samples), n_walks)
    return _combined(samples)


@contextmanager
def walker(
    job: Job, workers: int | None, progress: Progress
) -> Iterator[Callable[[list[Walk]], Iterator[Any]]]:
    """Provide a function that takes walks of the agent's tree, and yields their results in order."""
    if workers is None:
        runner = SequentialRunner(job, owns_process=False)
        if runner.start_failure:
            raise ValueError(f"{job.name} {runner.start_failure.error}") from runner.cause
        yield partial(map, partial(walk_depth_first, runner=runner))
    elif FAST_COVERAGE.covers(job.rules) and (agent := batch_agents(job).get(job.all_rules[0])):
        agent.prepare(workers, progress)
        abandoned = threading.Event()

        def take(walk: Walk) -> Any:
            agents = agent.new_batch(np.zeros(1, np.int64))
            assert isinstance(agents, BeliefAgentBatch)
            return walk_breadth_first(agents, job.rules, walk, abandoned)

        try:
            with thread_pool(workers) as pool:
                yield partial(pool.map, take)
        finally:
            abandoned.set()
    else:
        with closing(ProcessExecutor(job)) as executor, thread_pool(workers) as pool:
            yield partial(pool.map, lambda walk: executor.perform(partial(walk_depth_first, walk)))


def _combined(walks: Sequence[Totals]) -> Expectation:
    """Return the mean of independent walks, with its standard error."""
    totals = np.concatenate(walks)
    se = 0.0
    if totals["sampled"].any():
        se = float(totals["score"].std(ddof=1) / np.sqrt(len(totals)))
    return Expectation(
        mean=float(totals["score"].mean()),
        se=se,
        gold_rate=float(totals["gold"].mean().clip(0, 1)),
        death_rate=float(totals["death"].mean().clip(0, 1)),
        nodes=int(totals["visited"].sum()),
    )

"""From walks over the percept tree to an expected score and its standard error."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from experiments.exact.branching import Totals, Walk, true_prior
from experiments.exact.breadth_first import walk_breadth_first
from experiments.exact.depth_first import walk_depth_first
from experiments.runner.executors import ProcessExecutor, batch_agents
from experiments.runner.job import AgentSource, Job, sources_of
from experiments.runner.seeds import checked_seed
from experiments.runner.sequential import SequentialRunner
from planners.batch import BeliefAgentBatch
from planners.registry import DETERMINISTIC
from wumpus import Rules
from wumpus.rules import checked_rules
from wumpus.support.checks import MAX_SEED
from wumpus.support.parallel import thread_pool, worker_count
from wumpus.support.progress import LoggedProgress, Progress

DEFAULT_PATHS = 64_000
MIN_WALKS = 32  # independent ones, whose spread gives the standard error

_MAX_PATHS_IN_A_WALK = 10_000  # a walk holds a belief for each
_PILOT_PATHS = 300  # of a first walk, which estimates the size of the tree
_NODES_FOR_A_PATH = 10  # a whole walk of this many costs about what sampling would
_MAX_WHOLE_TREE = 3_000_000


class Expectation(NamedTuple):
    """`se` is 0 if the whole tree was walked. `nodes` counts the decisions that were visited."""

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
    """A deterministic agent's expected score, over its tree of percepts.

    It is exact if the tree is small. Otherwise its unlikely branches are sampled without bias, for about the
    work of `paths` trials. The other arguments are as for `run_trials`.
    """
    source, *others = sources_of(agent)
    if others:
        raise ValueError(f"expected_score takes one agent, and {agent} holds {1 + len(others)}")
    job = Job(source, checked_rules(rules), paths, checked_seed(seed), options, hide_fp)
    here = callable(agent) and workers in (None, 1)
    return expectation_of(job, None if here else worker_count(workers), progress or LoggedProgress())


def check_deterministic(job: Job) -> None:
    if isinstance(job.source, str) and job.source not in DETERMINISTIC:
        raise ValueError(f"{job.name} is not deterministic, so it has no one percept tree; use plain trials")
    if job.rules.size is None and not job.rules.hide_size:
        raise ValueError("an exact score does not cover a size that is drawn and then told; give a size")
    true_prior(job.rules)  # which refuses what it does not cover


def expectation_of(job: Job, workers: int | None, progress: Progress) -> Expectation:
    """With no `workers`, the agent plays in this thread."""
    check_deterministic(job)
    n_walks = max(MIN_WALKS, -(-job.trials // _MAX_PATHS_IN_A_WALK))
    pilot_seed, *seeds = np.random.default_rng(job.seed).integers(MAX_SEED, size=n_walks + 1).tolist()
    affordable = min(max(job.trials, DEFAULT_PATHS) * _NODES_FOR_A_PATH, _MAX_WHOLE_TREE)
    task = f"Walking the tree of {job.name} at fp {job.rules.fp:.4g}"
    with walker(job, workers, progress) as take:
        progress(task, 0, n_walks)
        (pilot,) = take([Walk(1 / _PILOT_PATHS, pilot_seed)])
        if pilot["tree_size"] < affordable / 2:
            (whole,) = take([Walk(0.0, 0, affordable)])
            if whole is not None:
                return _combined([whole])
        totals = []
        for each in take([Walk(min(n_walks / job.trials, 1.0), seed) for seed in seeds]):
            totals.append(each)
            progress(task, len(totals), n_walks)
    return _combined(totals)


@contextmanager
def walker(
    job: Job, workers: int | None, progress: Progress
) -> Iterator[Callable[[list[Walk]], Iterator[Any]]]:
    """A function that takes walks, and yields their results in order."""
    if workers is None:
        runner = SequentialRunner(job, owns_process=False)
        if runner.start_failure:
            raise ValueError(f"{job.name} {runner.start_failure.error}") from runner.cause
        yield partial(map, partial(walk_depth_first, runner=runner))
    elif agent := batch_agents(job).get(job.all_rules[0]):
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
    totals = np.concatenate(walks)
    se = totals["score"].std(ddof=1) / np.sqrt(len(totals)) if totals["sampled"].any() else 0.0
    gold_rate, death_rate = (float(totals[name].mean().clip(0, 1)) for name in ("gold", "death"))
    return Expectation(
        float(totals["score"].mean()), float(se), gold_rate, death_rate, int(totals["visited"].sum())
    )

"""Trials as a pandas table."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

import pandas as pd

from experiments.results.columns import COLUMNS, job_columns, trial_columns
from experiments.runner.cluster import Cluster
from experiments.runner.job import DEFAULT_TRIALS, AgentSource, Job, sources_of
from experiments.runner.language_model import with_one_model
from experiments.runner.results import Results
from experiments.runner.schedule import play, play_here
from experiments.runner.seeds import checked_seed
from experiments.runner.worlds import Worlds, given_worlds
from wumpus import Rules
from wumpus.rules import checked_rules
from wumpus.support.parallel import worker_count
from wumpus.support.progress import LoggedProgress, Progress


def run_trials(
    agent: AgentSource,
    rules: Rules | None = None,
    trials: int | None = None,
    seed: int | None = None,
    *,
    workers: int | None = None,
    worlds: Worlds | None = None,
    hide_fp: bool = False,
    keep_going: bool = False,
    time_limit: float | None = None,
    memory_limit: float | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Play trials and return a table with a row for each.

    Args:
        agent: Anything that --agent takes, such as "uba" or "my_agent.py:MyAgent"; or a class or function
            that takes the rules and returns an Agent, or a planner with `plan(belief)`.
        rules: The standard game at fp 1 if not given.
        trials: How many to play: 1,000 if not given, or one for each of the `worlds`.
        seed: Decides every world and slip, so runs with the same seed can be compared row by row.
            If not given, a fresh one is drawn and recorded in the table.
        workers: How many cores to use; the results do not depend on it. The default is all of them, except
            that a class or function plays in this process unless you ask for more than one.
        worlds: Play these in turn, each on its own board, in place of random ones: a World, a world file,
            a folder of them, or a list of any of those.
        hide_fp: Give the agent the rules with fp=None.
        keep_going: Record an agent's failure as that trial's outcome, and raise no AgentError.
        time_limit: The seconds that an agent in a worker process has for each trial.
        memory_limit: The megabytes that it may take there: with `keep_going`, 4,000 if not given.
        scheduler: The address of a Dask scheduler to play on.
        progress: Called now and then with (task, done, total).
        **options: Passed on to the agent.
    """
    rules, seed, n_workers = checked_rules(rules), checked_seed(seed), worker_count(workers)
    progress = progress or LoggedProgress()
    given = () if worlds is None else given_worlds(worlds)
    trials = (len(given) or DEFAULT_TRIALS) if trials is None else trials
    job = partial(Job, keep_going=keep_going, time_limit=time_limit, memory_limit=memory_limit, worlds=given)
    jobs = with_one_model([job(each, rules, trials, seed, options, hide_fp) for each in sources_of(agent)])
    needs_workers = workers not in (None, 1) or (time_limit, memory_limit, scheduler) != (None, None, None)
    if callable(agent) and not needs_workers:
        return table_of(jobs[0], play_here(jobs[0], progress))
    with ExitStack() as stack:
        cluster = stack.enter_context(closing(Cluster(scheduler))) if scheduler else None
        tables = [table_of(each, play(each, n_workers, progress, cluster)) for each in jobs]
    return pd.concat(tables, ignore_index=True) if len(tables) > 1 else tables[0]


def table_of(job: Job, chunks: Iterable[Results]) -> pd.DataFrame:
    """Joined a column at a time, so that a large table is never in memory twice."""
    pieces: dict[str, list[pd.Series]] = {}
    for results in chunks:
        for name, values in trial_columns(job, results).items():
            pieces.setdefault(name, []).append(pd.Series(values, dtype=COLUMNS[name]))
    columns = {name: pd.concat(pieces.pop(name), ignore_index=True).array for name in list(pieces)}
    for name, value in job_columns(job).items():
        if name not in columns:
            columns[name] = pd.Series([value], dtype=COLUMNS[name]).array.repeat(job.trials)
    return pd.DataFrame({name: columns[name] for name in COLUMNS}, copy=False)

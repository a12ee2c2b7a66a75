"""A sweep from Python."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import pandas as pd

from experiments.analysis.configuration import Configuration, labels_of
from experiments.results.journal import Journal, journal_path, sole_writer
from experiments.results.outputs import check_result_path
from experiments.results.resume import journal_finished_run, play_with_journal, seed_to_resume
from experiments.results.write import write_results
from experiments.runner.cluster import Cluster
from experiments.runner.job import AgentSource, Job, all_sources, n_trials
from experiments.runner.language_model import with_one_model
from experiments.runner.schedule import play
from experiments.runner.seeds import checked_seed
from experiments.runner.worlds import Worlds, given_worlds
from experiments.sweeps import Sweep, grid
from experiments.trials import table_of
from wumpus import Rules
from wumpus.rules import checked_rules
from wumpus.support.parallel import worker_count
from wumpus.support.progress import LoggedProgress, Progress


def run_sweep(
    agents: AgentSource | Sequence[AgentSource],
    sweep: Sweep | None = None,
    rules: Rules | None = None,
    trials: int | None = None,
    seed: int | None = None,
    *,
    options: Mapping[str, Any] | None = None,
    timing: bool = False,
    tries: int = 1,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    workers: int | None = None,
    worlds: Worlds | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **limits: Any,
) -> pd.DataFrame:
    """Play every configuration of a grid with one seed. The table is as from `run_trials`, with a `label`.

    Args:
        agents: One agent as for `run_trials`, or a list. A class or a function plays in worker processes.
        sweep: The values of each key, such as {"uba.depth": [1, 2], "rule.fp": [1, 0.8]}.
        rules: What the swept rules begin from.
        trials: For each configuration.
        seed: A fresh one if not given, or under `resume` that of the earlier run.
        options: Those that are not swept, with keys as in `sweep`.
        timing: Fill in the column `ms_per_decision`.
        tries: Play each world this many times with one agent.
        out: A .csv or .parquet file for the results. Finished trials are saved beside it as they come.
        resume: Finish the run that was writing `out`.
        workers: As for `run_trials`, like `worlds`, `scheduler` and `progress`.
        **limits: `hide_fp`, `keep_going`, `time_limit` and `memory_limit`, as for `run_trials`.
    """
    base, path = checked_rules(rules), None if out is None else Path(out).expanduser()
    if path:
        check_result_path(path)
    elif resume:
        raise ValueError("resume needs the file of the earlier run, as out=")
    seed = checked_seed(seed_to_resume(path) if path and resume and seed is None else seed)
    given = () if worlds is None else given_worlds(worlds)

    def rules_with(swept: dict[str, Any]) -> Rules:
        return (Rules.named(swept.pop("game"), fp=base.fp) if "game" in swept else base).replace(**swept)

    sources = all_sources(agents if isinstance(agents, list | tuple) else [agents])
    shared = {"worlds": given, "tries": tries, "timing": timing, **limits}
    jobs = [
        Job(source, its_rules, n_trials(trials, given, tries), seed, its_options, **shared)
        for source, its_options, its_rules in grid(
            sources, list((options or {}).items()), sweep or {}, rules_with
        )
    ]
    jobs, how = with_one_model(jobs, resume=resume), (worker_count(workers), progress or LoggedProgress())
    with ExitStack() as stack:
        cluster = stack.enter_context(closing(Cluster(scheduler))) if scheduler else None
        tables = (
            _saved(jobs, path, resume, *how, cluster)
            if path
            else [table_of(job, play(job, *how, cluster)) for job in jobs]
        )
    labels = labels_of([Configuration.of_job(job) for job in jobs])
    return pd.concat(
        [table.assign(label=label) for table, label in zip(tables, labels, strict=True)], ignore_index=True
    )


def _saved(
    jobs: Sequence[Job], out: Path, resume: bool, workers: int, progress: Progress, cluster: Cluster | None
) -> list[pd.DataFrame]:
    with sole_writer(out), closing(Journal(journal_path(out), jobs, resume)) as journal:
        if resume and out.exists() and not journal.path.exists():
            journal_finished_run(out, jobs, journal)
        tables = [
            table_of(job, play_with_journal(i, job, journal, workers, cluster, progress))
            for i, job in enumerate(jobs)
        ]
        write_results(out, ((job, journal.chunks(i)) for i, job in enumerate(jobs)))
        journal.discard()
    return tables

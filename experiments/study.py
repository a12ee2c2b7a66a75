"""A study: some agents, each under some rules, all on the worlds of one seed.

Every run is a `Study`, whether it comes from `run_trials`, from `run_sweep` or from a command. It turns what
the user asked for into jobs, and holds what those share while they play: the cores or the cluster, a
language model, and the journal from which the run can be resumed. A command needs no pandas, which is slow to
import, so it is imported only where a table is made or read.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import cached_property, partial
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any

from experiments.analysis.configuration import Configuration, labels_of
from experiments.results.columns import COLUMNS, job_columns, trial_columns
from experiments.results.journal import Journal, journal_path, saved_seed, sole_writer
from experiments.results.outputs import RESULTS, check_output
from experiments.results.write import write_results
from experiments.runner.cluster import Cluster
from experiments.runner.grid import Options, RulesWith, Sweep, grid
from experiments.runner.job import AgentSource, Job, all_sources, n_trials
from experiments.runner.language_model import uses_language_model, with_one_model
from experiments.runner.results import TRIAL_COLUMNS, Results
from experiments.runner.schedule import play, play_here
from experiments.runner.seeds import checked_seed
from experiments.runner.worker import Worker
from experiments.runner.worlds import GivenWorld, Worlds, given_worlds
from experiments.submissions.user_agent import UserAgent
from wumpus import Rules
from wumpus.rules import checked_rules
from wumpus.support.progress import LoggedProgress, Progress
from wumpus.support.runtime import worker_count

if TYPE_CHECKING:
    import pandas as pd


def run_trials(
    agent: AgentSource,
    rules: Rules | None = None,
    trials: int | None = None,
    seed: int | None = None,
    *,
    workers: int | None = None,
    worlds: Worlds | None = None,
    known_worlds: bool = False,
    tries: int = 1,
    timing: bool = False,
    hide_fp: bool = False,
    keep_going: bool = False,
    time_limit: float | None = None,
    memory_limit: float | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Play trials of one agent.

    Args:
        agent: Anything that --agent takes, such as "uba" or "my_agent.py:MyAgent"; or a class or function
            that takes the rules and returns an Agent, or a planner with `plan(belief)`.
        rules: The standard game at fp 1 if not given.
        trials: How many worlds to play: 1,000 if not given, or each of the `worlds` once.
        seed: Decides every world and slip, so runs with the same seed can be compared row by row.
            If not given, a fresh one is drawn and recorded in the table.
        workers: How many cores to use; the results do not depend on it. The default is all of them, except
            that a class or function plays in this process unless you ask for more than one.
        worlds: Play these in turn, each on its own board, in place of random ones: a World, a world file,
            a folder of them, or a list of any of those.
        known_worlds: Tell the agent the list of `worlds`, though not which one it is in. A planner has it
            for its prior, and a class or function with a parameter `known_worlds` is given it.
        tries: Play each world this many times in a row with one agent. Each try is a row.
        timing: Fill in the column `ms_per_decision`.
        hide_fp: Give the agent the rules with fp=None.
        keep_going: Record an agent's failure as that trial's outcome, and raise no AgentError.
        time_limit: The seconds that an agent in a worker process has for each trial.
        memory_limit: The megabytes that it may take there: with `keep_going`, 4,000 if not given.
        scheduler: The address of a Dask scheduler to play on.
        progress: Called now and then with (task, done, total).
        **options: Passed on to the agent.

    Returns:
        A table with a row for each trial, in the columns of a result file.

    Raises:
        ValueError: If an argument or an option has a bad value, or the agent cannot be built.
        TypeError: If the agent, the rules or the worlds are not of a type that is listed above.
        AgentError: If the agent fails in a trial, unless `keep_going`.
        ModelUnavailable: If a language model's service fails, or its limits are reached.
        ConnectionError: If the Dask cluster goes away.
    """
    study = Study(
        [agent],
        checked_rules(rules),
        trials,
        seed,
        options=list(options.items()),
        worlds=() if worlds is None else given_worlds(worlds),
        known_worlds=known_worlds,
        workers=workers,
        scheduler=scheduler,
        progress=progress,
        tries=tries,
        timing=timing,
        hide_fp=hide_fp,
        keep_going=keep_going,
        time_limit=time_limit,
        memory_limit=memory_limit,
    )
    needs_workers = workers not in (None, 1) or time_limit or memory_limit or scheduler
    if callable(agent) and not needs_workers:
        job = study.only_job()
        return _table_of(job, play_here(job, study.progress))
    with study:
        return _joined(study.tables())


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
    known_worlds: bool = False,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **limits: Any,
) -> pd.DataFrame:
    """Play every configuration of a grid, all with one seed.

    Args:
        agents: One agent as for `run_trials`, or a list. A class or a function plays in worker processes.
        sweep: The values of each key, such as {"uba.depth": [1, 2], "rule.fp": [1, 0.8]}.
        rules: What the swept rules begin from; the standard game at fp 1 if not given.
        trials: How many worlds each configuration plays: 1,000 if not given, or each of the `worlds` once.
        seed: A fresh one if not given, or under `resume` that of the earlier run.
        options: The options that are not swept, with keys as in `sweep`.
        timing: Fill in the column `ms_per_decision`.
        tries: Play each world this many times in a row with one agent.
        out: A .csv or .parquet file for the results. Finished trials are saved beside it as they come.
        resume: Finish the run that was writing `out`.
        workers: How many cores to use; all of them if not given.
        worlds: Play these in turn, in place of random ones: a World, a file, a folder, or a list of those.
        known_worlds: Tell the agents the list of `worlds`, though not which one they are in.
        scheduler: The address of a Dask scheduler to play on.
        progress: Called now and then with (task, done, total).
        **limits: `hide_fp`, `keep_going`, `time_limit` and `memory_limit`, as for `run_trials`.

    Returns:
        The table of `run_trials` for all the configurations, with a column `label` that tells them apart.

    Raises:
        ValueError: If an argument or an option has a bad value, an agent cannot be built, `out` cannot be
            written, or the run to resume had other settings, code or data files.
        TypeError: If an agent, the rules or the worlds are not of a type that is listed above.
        AgentError: If an agent fails in a trial, unless `keep_going`.
        ModelUnavailable: If a language model's service fails, or its limits are reached.
        ConnectionError: If the Dask cluster goes away.
    """
    if resume and out is None:
        raise ValueError("resume needs the file of the earlier run, as out=")
    study = Study(
        agents if isinstance(agents, list | tuple) else [agents],
        checked_rules(rules),
        trials,
        seed,
        sweep=sweep,
        options=list((options or {}).items()),
        worlds=() if worlds is None else given_worlds(worlds),
        known_worlds=known_worlds,
        workers=workers,
        scheduler=scheduler,
        progress=progress,
        tries=tries,
        timing=timing,
        **limits,
    )
    with study:
        if out is None:
            tables = study.tables()
        else:
            path = Path(out).expanduser()
            check_output(path, RESULTS, study.input_files())
            study.save_to(path, resume)
            tables = study.tables()
            study.write_results()
    labels = labels_of([Configuration.of_job(job) for job in study.jobs])
    return _joined([table.assign(label=label) for table, label in zip(tables, labels, strict=True)])


class Study:
    """The jobs of a run, and the means to play them. Creating one checks them all, and plays nothing.

    Play within a `with` block, which closes the cluster and the journal:

        with Study(["mra", "uba"], Rules(), trials=100) as study:
            study.save_to(Path("results.csv"))
            for index, job in enumerate(study.jobs):
                for results in study.play(index):
                    ...
            study.write_results()

    Args:
        agents: Names, files, commands, folders, classes or functions.
        rules: What the swept rules begin from, or a function from the swept settings to the rules.
        trials: How many worlds each job plays: 1,000 if not given, or each of the `worlds` once.
        seed: If not given, the one that a resumed run or `reference_seed` implies, or else a fresh one.
        sweep: The values of each swept option and setting.
        options: The keys and values of the options that are not swept.
        worlds: Played in turn, in place of random ones.
        workers: How many cores to use; all of them if not given.
        scheduler: The address of a Dask scheduler to play on.
        progress: Called now and then with (task, done, total).
        **settings: Further fields of every `Job`, such as `tries` and `keep_going`.

    Attributes:
        jobs: One for each configuration. They may be replaced until the journal is first used.
    """

    def __init__(
        self,
        agents: Iterable[object],
        rules: Rules | RulesWith,
        trials: int | None = None,
        seed: int | None = None,
        *,
        sweep: Sweep | None = None,
        options: Options = (),
        worlds: tuple[GivenWorld, ...] = (),
        workers: int | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
        **settings: Any,
    ) -> None:
        self.workers = worker_count(workers)
        self.progress = progress or LoggedProgress()
        self._scheduler = scheduler
        self._has_users_seed = seed is not None
        self._resources = ExitStack()
        self._out: Path | None = None
        self._resume = False
        self._had_finished = False  # the run that is resumed had already written its results
        self._is_writing = False  # all is played, and `write_results` has been called

        if seed is None and settings.get("reference_seed") is not None:
            seed = settings["reference_seed"] % 2**32  # so that -r alone fixes the slips too
        seed = checked_seed(seed)
        n_games = n_trials(trials, worlds, settings.get("tries", 1))
        rules_with = partial(_with_settings, rules) if isinstance(rules, Rules) else rules
        has_cores = self.workers > 1 and not scheduler
        self.jobs = [
            Job(
                source,
                its_rules,
                n_games,
                seed,
                its_options,
                worlds=worlds,
                may_use_cores=has_cores,
                **settings,
            )
            for source, its_options, its_rules in grid(all_sources(agents), options, sweep or {}, rules_with)
        ]

    def only_job(self) -> Job:
        """The job, for a command that takes one agent."""
        if len(self.jobs) > 1:
            raise ValueError(f"this takes one agent, and --agent stands for {len(self.jobs)}")
        return self.jobs[0]

    def input_files(self) -> list[Path]:
        """The files that the jobs are known to read, which no output may replace."""
        return list(dict.fromkeys(path for job in self.jobs for path in job.input_files()))

    def default_seed(self, seed: int | None) -> None:
        """Play with this seed, if there is one and the user gave none."""
        if seed is not None and not self._has_users_seed:
            self.jobs = [job.with_seed(checked_seed(seed)) for job in self.jobs]

    # Playing

    def play(self, index: int) -> Iterator[Results]:
        """Yield the results of the job with this index, in order. After `save_to`, each chunk is saved."""
        if self._out:
            return self.journal.play(index, self.workers, self.cluster, self.progress)
        self._share_model()
        return play(self.jobs[index], self.workers, self.progress, self.cluster)

    def tables(self) -> list[pd.DataFrame]:
        """Play every job, and return a table of the trials of each."""
        tables = []
        for index in range(len(self.jobs)):
            chunks = self.play(index)
            tables.append(_table_of(self.jobs[index], chunks))
        return tables

    def check_loading(self) -> None:
        """Build each user's agent once, so that a typo in the last does not wait for the others' trials."""
        if self._out:
            self.journal  # noqa: B018  (opening it tells whether the run has finished)
        at_one_fp = [job for job in self.jobs if job.rules.fp == self.jobs[0].rules.fp]
        if len(at_one_fp) == 1 or self._had_finished or self._scheduler:
            return
        for job in at_one_fp:
            if isinstance(job.source, UserAgent) and not job.keep_going:
                with closing(Worker(job)) as worker:
                    failed = worker.start_failure()
                if failed:
                    raise ValueError(f"{job.name} {failed.error}; --keep-going would record that and go on")

    @cached_property
    def cluster(self) -> Cluster | None:
        """The connection to the Dask scheduler, if there is one, which is made at first use."""
        if not self._scheduler:
            return None
        return self._resources.enter_context(closing(Cluster(self._scheduler)))

    def _share_model(self) -> None:
        """Give the jobs one language model, with one set of limits, unless they have it."""
        if any(uses_language_model(job) and job.model is None for job in self.jobs):
            self.jobs = with_one_model(self.jobs, resume=self._resume)

    # Saving

    def save_to(self, out: Path, resume: bool = False) -> None:
        """Lock a result file, and journal the trials beside it. With `resume`, go on from the earlier run."""
        self._resources.enter_context(sole_writer(out))
        self._out = out
        self._resume = resume
        if resume and not self._has_users_seed:
            self.default_seed(_seed_to_resume(out))

    @cached_property
    def journal(self) -> Journal:
        """The journal for the file of `save_to`. Its first use opens it, and refuses another run's."""
        assert self._out
        self._share_model()
        journal = Journal(journal_path(self._out), self.jobs, self._resume)
        self._resources.callback(journal.close)
        journal.forget_failed_starts()
        if self._resume and self._out.exists() and not journal.path.exists():
            journal.take_finished_run(self._out, _finished_tables(self._out))
            self._had_finished = True
        return journal

    def write_results(self) -> None:
        """Write the result file, once all jobs are played. The journal stays until the `with` block ends."""
        assert self._out
        journal = self.journal
        self._is_writing = True
        if not self._had_finished:
            write_results(self._out, ((job, journal.chunks(index)) for index, job in enumerate(self.jobs)))

    def __enter__(self) -> Study:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, _: TracebackType | None) -> None:
        with self._resources:
            if self._is_writing and error is None:
                self.journal.discard()
            elif self._is_writing and isinstance(error, OSError):
                advice = f"They are in {self.journal.path}; add --resume"
                raise OSError(f"cannot write the results: {error}. {advice}") from error
            elif kind is ConnectionError and self._out and not self.journal.is_empty():
                advice = f"The finished trials are in {self.journal.path}; add --resume to go on"
                raise ConnectionError(f"{error}. {advice}") from error


def _with_settings(rules: Rules, swept: dict[str, Any]) -> Rules:
    """The rules with one value of each swept setting. A swept game keeps only their fp."""
    settings = dict(swept)
    if "game" in settings:
        rules = Rules.named(settings.pop("game"), fp=rules.fp)
    return rules.replace(**settings) if settings else rules


# Tables


def _table_of(job: Job, chunks: Iterable[Results]) -> pd.DataFrame:
    """A job's results as a table. It is joined a column at a time, so it is never in memory twice."""
    import pandas as pd

    pieces: dict[str, list[pd.Series]] = {}
    for results in chunks:
        for name, values in trial_columns(job, results).items():
            pieces.setdefault(name, []).append(pd.Series(values, dtype=COLUMNS[name]))
    columns = {name: pd.concat(pieces.pop(name), ignore_index=True).array for name in list(pieces)}
    for name, value in job_columns(job).items():
        if name not in columns:
            columns[name] = pd.Series([value], dtype=COLUMNS[name]).array.repeat(job.trials)
    return pd.DataFrame({name: columns[name] for name in COLUMNS}, copy=False)


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    import pandas as pd

    return tables[0] if len(tables) == 1 else pd.concat(tables, ignore_index=True)


def _seed_to_resume(out: Path) -> int | None:
    """The seed of the earlier run that was writing this file, if there was one."""
    if journal_path(out).exists():
        return saved_seed(journal_path(out))
    if out.exists():
        return int(_load_finished_run(out)["seed"].iloc[0])
    return None


def _finished_tables(out: Path) -> list[pd.DataFrame]:
    """The rows of each configuration in a result file."""
    from experiments.analysis.groups import by_configuration

    return [group.rows for group in by_configuration(_load_finished_run(out))]


def _load_finished_run(out: Path) -> pd.DataFrame:
    from experiments.results.load import load

    table = load(out)
    if missing := [name for name in ("seed", *TRIAL_COLUMNS) if name not in table]:
        raise ValueError(f"cannot resume from {out}: it has no column {', '.join(missing)}")
    return table

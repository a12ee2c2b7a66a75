"""The run command."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from experiments.analysis.configuration import Configuration, labels_of
from experiments.analysis.summary import Tally
from experiments.cli.display import leaderboard, summary_table
from experiments.cli.exact import check_exact_flags, exact_report
from experiments.cli.interrupts import on_interrupt_say
from experiments.cli.jobs import agent_specs, jobs_from
from experiments.cli.models import resumable_from_the_start, seed_to_replay, with_transcript
from experiments.cli.outputs import RESULTS, check_outputs, new_result_path, write_outputs
from experiments.cli.progress import progress_on_stderr
from experiments.cli.show import show
from experiments.results.journal import Journal, journal_path, sole_writer
from experiments.results.resume import (
    journal_finished_run,
    latest_unfinished,
    play_with_journal,
    seed_to_resume,
)
from experiments.runner.cluster import Cluster
from experiments.runner.job import Job
from experiments.runner.language_model import uses_language_model
from experiments.runner.seeds import checked_seed
from experiments.runner.worker import Worker
from experiments.submissions.agent_loading import UserAgent
from planners.cache import cap_in_bytes
from wumpus.support.parallel import worker_count
from wumpus.support.progress import Progress, waiting


def run(args: argparse.Namespace) -> None:
    args.theseus_file = args.theseus_file or (Path("wumpus_out.txt") if args.transcript else None)
    workers = worker_count(args.workers)
    cap_in_bytes()  # a bad WUMPUS_CACHE_MB is bad input too
    if args.exact:
        check_exact_flags(args)
        with progress_on_stderr() as progress:
            report = exact_report(jobs_from(args, checked_seed(args.seed)), args, progress)
        return print(report)
    out = args.out or (latest_unfinished(RESULTS) if args.resume else new_result_path())
    with progress_on_stderr() as progress, ExitStack() as stack:
        jobs = jobs_from(args, checked_seed(args.seed))
        if args.show is None or any(map(uses_language_model, jobs)):
            check_outputs(args, out)
            stack.enter_context(sole_writer(out))
        seed = _seed(args, out)
        jobs = jobs if seed is None else [replace(job, seed=seed) for job in jobs]
        jobs = with_transcript(jobs, args, out)
        if args.show is not None:
            return show(jobs, args, progress)
        journal = stack.enter_context(closing(Journal(journal_path(out), jobs, args.resume)))
        if finished := args.resume and out.exists() and not journal.path.exists():
            journal_finished_run(out, jobs, journal)
        cluster = stack.enter_context(closing(Cluster(args.scheduler))) if args.scheduler else None
        each_at_one_fp = [job for job in jobs if job.rules.fp == jobs[0].rules.fp]
        if len(each_at_one_fp) > 1 and not (args.keep_going or cluster or finished):
            _try_loading(each_at_one_fp)
        if args.reference_seed is not None:
            print(
                "-r replays the reference's worlds, which are biased. Use --seed to measure.", file=sys.stderr
            )

        with resumable_from_the_start(jobs, journal):
            tallies = [
                _run_job(index, job, journal, workers, cluster, progress) for index, job in enumerate(jobs)
            ]
        with waiting("Writing the results"):
            write_outputs(args, None if finished else out, jobs, journal)
        journal.discard()

    configurations = [Configuration.of_job(job) for job in jobs]
    summaries = list(map(Tally.summary, tallies, labels_of(configurations), journal.seconds))
    games = list(dict.fromkeys(each.describe_game() for each in configurations))
    print(f"The game: {games[0]}" + ", and the others of the sweep" * (len(games) > 1), file=sys.stderr)
    if args.json:
        print(json.dumps([summary.as_json() for summary in summaries], indent=2))
    elif any(Path(spec).expanduser().is_dir() for spec in agent_specs(args.agent)):
        print(leaderboard(summaries))
    else:
        print(summary_table(summaries))
    sys.stdout.flush()
    print(f"Results are in {out}", file=sys.stderr)
    if args.plot:
        _plot(args, out)


def _plot(args: argparse.Namespace, out: Path) -> None:
    from experiments import load  # pandas and matplotlib are slow to import
    from experiments.cli.plot import write_plot

    x = args.sweep[0][0] if args.sweep and not args.timing else None
    write_plot(load(out), args.plot, "time" if args.timing else "means", x)
    print(f"The plot is in {args.plot}", file=sys.stderr)


def _seed(args: argparse.Namespace, out: Path) -> int | None:
    """The seed that follows from the other flags, if --seed is not given."""
    if args.seed is not None:
        return None
    seed = seed_to_resume(out) if args.resume else None
    seed = seed_to_replay(args) if seed is None else seed
    if seed is None and args.reference_seed is not None:
        seed = args.reference_seed % 2**32  # so that -r alone fixes the slips too
    return None if seed is None else checked_seed(seed)


def _try_loading(jobs: Sequence[Job]) -> None:
    """A typo in the last agent's file should not wait for all the others to play."""
    for job in jobs:
        if isinstance(job.source, UserAgent):
            with closing(Worker(job)) as worker:
                if failed := worker.start_failure():
                    raise ValueError(f"{job.name} {failed.error}; --keep-going would record that and go on")


def _run_job(
    index: int, job: Job, journal: Journal, workers: int, cluster: Cluster | None, progress: Progress
) -> Tally:
    tally = Tally(job)
    for results in play_with_journal(index, job, journal, workers, cluster, progress):
        on_interrupt_say(f"The finished trials are in {journal.path}; add --resume to go on.")
        tally.add(results)
    return tally

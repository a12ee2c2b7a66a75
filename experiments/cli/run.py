"""The run command."""

from __future__ import annotations

import argparse
import json
import secrets
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from experiments.cli.display import leaderboard, summary_table
from experiments.cli.exact import check_exact_flags, exact_report
from experiments.cli.interrupts import on_interrupt_say
from experiments.cli.jobs import agent_specs, jobs_from
from experiments.cli.models import connected, resumable_from_the_start, seed_to_replay
from experiments.cli.progress import progress_on_stderr
from experiments.cli.readers import in_32_bits
from experiments.cli.resume import latest_unfinished, seed_to_resume, take_up_finished
from experiments.cli.show import show
from experiments.configuration import Configuration, labels_of
from experiments.io.journal import Journal, journal_path, sole_writer
from experiments.io.write import check_result_path, check_writable, write_results
from experiments.io.write_theseus import write_output, write_score_list
from experiments.runner.agent_loading import UserAgent
from experiments.runner.cluster import Cluster
from experiments.runner.failures import FailurePolicy
from experiments.runner.job import Job
from experiments.runner.language_model import uses_language_model
from experiments.runner.schedule import play
from experiments.runner.seeds import checked_seed
from experiments.runner.worker import Worker
from experiments.statistics import Tally
from planners.cache import cap_in_bytes
from wumpus.support.parallel import Progress, worker_count

_RESULTS = Path("results")


def run(args: argparse.Namespace) -> None:
    args.theseus_file = args.theseus_file or (Path("wumpus_out.txt") if args.transcript else None)
    workers = worker_count(args.workers)
    cap_in_bytes()  # a bad WUMPUS_CACHE_MB is bad input too
    if args.exact:
        check_exact_flags(args)
        with progress_on_stderr() as progress:
            report = exact_report(jobs_from(args, checked_seed(args.seed)), args, progress)
        return print(report)
    out = args.out or (latest_unfinished(_RESULTS) if args.resume else _new_result_path())
    with progress_on_stderr() as progress, ExitStack() as stack:
        jobs = jobs_from(args, checked_seed(args.seed))
        if args.show is None or any(map(uses_language_model, jobs)):
            _check_outputs(args, out)
            stack.enter_context(sole_writer(out))
        seed = _seed(args, out)
        jobs = jobs if seed is None else [replace(job, seed=seed) for job in jobs]
        jobs = connected(jobs, args, out)
        if args.show is not None:
            return show(jobs, args, progress)
        journal = stack.enter_context(closing(Journal(journal_path(out), jobs, args.resume)))
        if finished := args.resume and out.exists() and not journal.path.exists():
            take_up_finished(out, jobs, journal)
        cluster = stack.enter_context(closing(Cluster(args.scheduler))) if args.scheduler else None
        if len(jobs) > len(args.fp) and not (args.keep_going or cluster):
            _try_loading(jobs[:: len(args.fp)])
        if args.reference_seed is not None:
            print(
                "-r replays the reference's worlds, which are biased. Use --seed to measure.", file=sys.stderr
            )

        with resumable_from_the_start(jobs, journal):
            tallies = [
                _run_job(index, job, journal, workers, cluster, progress) for index, job in enumerate(jobs)
            ]
        _write_outputs(args, None if finished else out, jobs, journal)
        journal.discard()

    configurations = [Configuration.of_job(job) for job in jobs]
    summaries = list(map(Tally.summary, tallies, labels_of(configurations), journal.seconds))
    print(f"The game: {configurations[0].describe_game()}", file=sys.stderr)
    if args.json:
        print(json.dumps([summary.as_json() for summary in summaries], indent=2))
    elif any(Path(spec).expanduser().is_dir() for spec in agent_specs(args.agent)):
        print(leaderboard(summaries))
    else:
        print(summary_table(summaries))
    sys.stdout.flush()
    print(f"Results are in {out}", file=sys.stderr)


def _seed(args: argparse.Namespace, out: Path) -> int | None:
    """The seed that follows from the other flags, if --seed is not given."""
    if args.seed is not None:
        return None
    seed = seed_to_resume(out) if args.resume else None
    seed = seed_to_replay(args) if seed is None else seed
    if seed is None and args.reference_seed is not None:
        seed = in_32_bits(args.reference_seed, signed=False)  # so that -r alone fixes the slips too
    return None if seed is None else checked_seed(seed)


def _new_result_path() -> Path:
    return _RESULTS / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{secrets.token_hex(2)}.csv"


def _check_outputs(args: argparse.Namespace, out: Path) -> None:
    extras = [path for path in (args.scores, args.theseus_file) if path]
    if len({path.resolve() for path in (out, *extras)}) <= len(extras):
        raise ValueError("--out, --scores and -f must name different files")
    for path in extras:
        check_writable(path)
    if not args.out:
        try:
            _RESULTS.mkdir(exist_ok=True)
        except OSError as error:
            raise ValueError(
                f"cannot make the folder {_RESULTS}: {error.strerror}; name a file with --out"
            ) from error
    check_result_path(out)


def _try_loading(jobs: Sequence[Job]) -> None:
    """A typo in the last agent's file should not wait for all the others to play."""
    for job in jobs:
        if isinstance(job.source, UserAgent):
            with closing(Worker(job)) as worker:
                if error := worker.start_error():
                    raise ValueError(f"{job.name} {error}; --keep-going would record that and go on")


def _run_job(
    index: int, job: Job, journal: Journal, workers: int, cluster: Cluster | None, progress: Progress
) -> Tally:
    tally, policy = Tally(job), FailurePolicy(job)
    for results in journal.chunks(index):
        tally.add(results)
        policy.review(results)
    saved_at = time.perf_counter()
    for results in play(job, workers, progress, cluster, policy):
        previous, saved_at = saved_at, time.perf_counter()
        try:
            journal.append(index, results, saved_at - previous)
        except OSError as error:
            raise OSError(f"cannot write {journal.path}: {error.strerror}") from error
        on_interrupt_say(f"The finished trials are in {journal.path}; add --resume to go on.")
        tally.add(results)
    return tally


def _write_outputs(args: argparse.Namespace, out: Path | None, jobs: Sequence[Job], journal: Journal) -> None:
    try:
        if out:
            write_results(out, ((job, journal.chunks(index)) for index, job in enumerate(jobs)))
        if args.scores:
            write_score_list(args.scores, jobs, journal.chunks)
        if args.theseus_file:
            write_output(args.theseus_file, jobs, journal.chunks, args.transcript)
    except OSError as error:
        raise OSError(
            f"cannot write the results: {error}. They are in {journal.path}; add --resume"
        ) from error

"""The run command."""

from __future__ import annotations

import argparse
import json
import secrets
import sys
import time
from pathlib import Path

from experiments._cli.display import summary_table
from experiments._cli.progress import progress_on_stderr
from experiments._job import Job, new_job
from experiments._play import play
from experiments._seeds import checked_seed
from experiments._summary import Summary, Tally
from experiments._write import WriteRows, result_file
from planners._table.cache import cap_in_bytes
from wumpus import Rules
from wumpus._work import Progress, worker_count


def run(args: argparse.Namespace) -> None:
    seed, workers = checked_seed(args.seed), worker_count(args.workers)
    cap_in_bytes()  # a bad WUMPUS_CACHE_MB is bad input too
    with progress_on_stderr() as progress:
        all_rules = [Rules(fp=fp, max_steps=args.max_steps) for fp in args.fp]
        jobs = [
            new_job(args.agent, dict(args.options), rules, args.hide_fp, args.trials, seed)
            for rules in all_rules
        ]
        path = args.out.expanduser() if args.out else _new_result_path()
        try:
            if not args.out:
                path.parent.mkdir(exist_ok=True)
            with result_file(path) as write_rows:
                summaries = [_run_job(job, workers, write_rows, progress) for job in jobs]
        except OSError as error:
            cause = (
                f"there is no folder {path.parent}"
                if isinstance(error, FileNotFoundError)
                else error.strerror
            )
            raise OSError(f"cannot write {path}: {cause or error}; choose another file with --out") from error

    if args.json:
        print(json.dumps([summary._asdict() for summary in summaries], indent=2), flush=True)
    else:
        print(summary_table(summaries), flush=True)
    print(f"Results are in {path}", file=sys.stderr)


def _run_job(job: Job, workers: int, write_rows: WriteRows, progress: Progress) -> Summary:
    began, tally = time.perf_counter(), Tally()
    for results in play(job, workers, progress):
        tally.add(results)
        write_rows(job, results)
    return tally.summary(job, time.perf_counter() - began)


def _new_result_path() -> Path:
    return Path("results") / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{secrets.token_hex(2)}.csv"

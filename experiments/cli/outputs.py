"""The files that commands write: checked before the work begins, and written after it."""

from __future__ import annotations

import argparse
import secrets
import time
from collections.abc import Sequence
from pathlib import Path

from experiments.results.journal import Journal
from experiments.results.outputs import PICTURE_SUFFIXES, check_output, check_result_path, check_writable
from experiments.results.write import write_results
from experiments.results.write_theseus import write_output, write_score_list
from experiments.runner.job import Job

RESULTS = Path("results")


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ValueError(
            f"cannot make the folder {path}: {error.strerror}; name another place with --out"
        ) from error


def new_result_path() -> Path:
    return RESULTS / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{secrets.token_hex(2)}.csv"


def check_outputs(args: argparse.Namespace, out: Path) -> None:
    extras = [path for path in (args.scores, args.theseus_file) if path]
    if len({path.resolve() for path in (out, *extras)}) <= len(extras):
        raise ValueError("--out, --scores and -f must name different files")
    for path in extras:
        check_writable(path)
    if not args.out:
        make_folder(RESULTS)
    check_result_path(out)
    if args.plot:
        check_output(args.plot, *PICTURE_SUFFIXES)


def write_outputs(args: argparse.Namespace, out: Path | None, jobs: Sequence[Job], journal: Journal) -> None:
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

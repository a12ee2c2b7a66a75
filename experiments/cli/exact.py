"""`run --exact`: expected scores over the percept tree, in place of trials."""

from __future__ import annotations

import argparse
import json
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from experiments.analysis.configuration import Configuration, labels_of
from experiments.analysis.summary import Summary
from experiments.cli.display import grid
from experiments.exact.score import DEFAULT_PATHS, check_deterministic, expectation_of
from experiments.runner.job import Job
from wumpus.support.parallel import worker_count
from wumpus.support.progress import Progress

_FOR_TRIALS_ONLY = {
    "out": "--out",
    "scores": "--scores",
    "theseus_file": "-f",
    "world": "--world",
    "reference_seed": "-r",
    "show": "--show",
    "resume": "--resume",
    "scheduler": "--scheduler",
    "keep_going": "--keep-going",
    "time_limit": "--time-limit",
    "memory_limit": "--memory-limit",
    "plot": "--plot",
    "timing": "--timing",
}


def check_exact_flags(args: argparse.Namespace) -> None:
    if args.tries != 1:
        raise ValueError("--exact plays no trials, so it does not go with --tries")
    for name, flag in _FOR_TRIALS_ONLY.items():
        if getattr(args, name) is not None and getattr(args, name) is not False:
            raise ValueError(f"--exact plays no trials and only prints, so it does not go with {flag}")


def exact_report(jobs: Sequence[Job], args: argparse.Namespace, progress: Progress) -> str:
    for job in jobs:
        check_deterministic(job)
    rows = []
    for job, label in zip(jobs, labels_of([Configuration.of_job(job) for job in jobs]), strict=True):
        began = time.perf_counter()
        paths = args.trials or DEFAULT_PATHS
        found = expectation_of(replace(job, trials=paths), worker_count(args.workers), progress)
        # The keys of a plain run, of which those about single trials stay empty.
        row: dict[str, Any] = {name: None for name in Summary._fields if name not in Summary._field_defaults}
        row |= {"agent": job.name, "label": label, "fp": job.rules.fp, "seed": job.seed, **found._asdict()}
        rows.append(row | {"seconds": round(time.perf_counter() - began, 3)})
    return json.dumps(rows, indent=2) if args.json else grid([_cells(row) for row in rows])


def _cells(row: dict[str, Any]) -> dict[str, str]:
    return {
        "agent": row["label"],
        "fp": f"{row['fp']:.4g}",
        "mean": f"{row['mean']:.{2 if row['se'] else 3}f}",
        "se": f"{row['se']:.2f}" if row["se"] else "0 (exact)",
        "gold rate": f"{row['gold_rate']:.2%}",
        "death rate": f"{row['death_rate']:.2%}",
        "decisions": f"{row['nodes']:,}",
        "time": f"{row['seconds']:.2f} s",
        "seed": f"{row['seed']}",
    }

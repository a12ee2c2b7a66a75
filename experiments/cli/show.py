"""`run --show`: one trial, played here and printed board by board."""

from __future__ import annotations

import argparse
import json
import math
import traceback
from collections.abc import Sequence
from dataclasses import replace

from experiments.analysis.configuration import Configuration, labels_of
from experiments.decisions.replay import Recording
from experiments.results.theseus_boards import narrate
from experiments.runner.executors import prepare_agents
from experiments.runner.failures import error_for
from experiments.runner.job import MAX_TRIALS, Job
from experiments.runner.results import MODEL_FAULTS, actions_in
from experiments.runner.sequential import SequentialRunner
from wumpus.support.checks import whole_number
from wumpus.support.parallel import worker_count
from wumpus.support.progress import Progress


def show(jobs: Sequence[Job], args: argparse.Namespace, progress: Progress) -> None:
    number = whole_number("--show", args.show, 0, MAX_TRIALS - 1)
    if (
        args.out
        or args.plot
        or args.scores
        or args.theseus_file
        or args.json
        or args.resume
        or args.scheduler
    ):
        raise ValueError("--show only prints; it goes with no output file, --json, --resume or --scheduler")
    for job, label in zip(jobs, labels_of([Configuration.of_job(job) for job in jobs]), strict=True):
        prepare_agents(job, worker_count(args.workers), progress)
        print(f"Trial {number} of {label} at fp {job.rules.fp:.4g}, seed {job.seed}", flush=True)
        runner = SequentialRunner(replace(job, time_limit=None), owns_process=True)
        trial = runner.play(number)
        if not (runner.start_failure or trial.error.startswith(MODEL_FAULTS)):
            recording = Recording(job.game(number), actions_in(trial.actions, trial.steps))
            print(*narrate(recording, job.name), sep="", flush=True)
        if trial.error:
            if not trial.error.startswith(MODEL_FAULTS):
                traceback.print_exception(runner.cause)
            raise error_for(job, number, trial)
        if trial.notes:
            print(f"Its notes: {json.dumps(json.loads(trial.notes), indent=2)}")
        if not math.isnan(trial.fp_estimate):
            print(f"Its estimate of fp: {trial.fp_estimate:.4g}")

"""The dataset command."""

from __future__ import annotations

import argparse

from experiments.cli.jobs import single_job, worlds_from
from experiments.cli.progress import progress_on_stderr
from experiments.decisions.datasets import decision_rows, write_dataset
from experiments.results.outputs import check_result_path
from experiments.runner.job import n_trials
from experiments.runner.language_model import with_one_model
from experiments.runner.schedule import play
from experiments.runner.seeds import checked_seed
from experiments.runner.worlds import check_possible
from planners.assumptions import check_searchable
from wumpus.support.parallel import worker_count
from wumpus.support.progress import no_progress


def dataset(args: argparse.Namespace) -> None:
    check_result_path(args.out, ".jsonl")
    worlds = worlds_from(args)
    (job,) = with_one_model(
        [single_job(args, n_trials(args.trials, worlds), checked_seed(args.seed), worlds)]
    )
    check_searchable(job.rules)
    for given in worlds:
        check_possible(given, job.rules)
    with progress_on_stderr() as progress:
        played = play(job, worker_count(args.workers), no_progress)
        write_dataset(args.out, decision_rows(job, played, progress), job.rules)
    print(f"The decisions of {job.trials:,} trials with seed {job.seed} are in {args.out}")

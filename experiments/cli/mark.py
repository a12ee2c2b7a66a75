"""The mark command."""

from __future__ import annotations

import argparse
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from experiments.analysis.configuration import Configuration
from experiments.cli.display import grid
from experiments.cli.interrupts import on_interrupt_say
from experiments.cli.jobs import rules_from, worlds_from
from experiments.cli.outputs import make_folder
from experiments.cli.progress import progress_on_stderr
from experiments.decisions.mistakes import MistakeFinder
from experiments.marking.course import BUILT_IN, Course, seed_of_course
from experiments.marking.gradebook import figures_of, gradebook, world_scores, write_gradebook
from experiments.marking.student_page import Feedback
from experiments.report.templates import write_page
from experiments.results.journal import sole_writer
from experiments.results.write import write_results
from experiments.runner.cluster import Cluster
from experiments.runner.job import Job, n_trials
from experiments.runner.seeds import checked_seed
from experiments.submissions.students import find_submissions
from wumpus.support.checks import MAX_SEED, whole_number
from wumpus.support.parallel import worker_count
from wumpus.support.progress import waiting

_NO_SANDBOX = "This is no sandbox: the submissions run with your rights."
_MAX_PROBLEM = 200  # characters in the terminal


def mark(args: argparse.Namespace) -> None:
    out, workers = args.out, worker_count(args.workers)
    submissions, helpers = find_submissions(args.submissions, [out, *filter(None, [args.world])])
    job, graded = _job_from(args), whole_number("--graded", args.graded, 0, MAX_SEED)
    make_folder(out / "pages")
    if helpers:
        print(f"These are the course's modules, and no students: {', '.join(helpers)}", file=sys.stderr)
    print(_NO_SANDBOX, file=sys.stderr)
    with progress_on_stderr() as progress, sole_writer(out / "gradebook.csv"), ExitStack() as stack:
        cluster = stack.enter_context(closing(Cluster(args.scheduler))) if args.scheduler else None
        course = Course(job, out, args.resume, workers, cluster)
        on_interrupt_say(f"The finished trials are in {out}; add --resume to go on.")
        everyone = list(course.play_built_in(progress).values())
        built_in = {each.job.name: each.trials() for each in everyone}
        yardstick = world_scores(built_in[BUILT_IN[0]], job.tries)
        feedback = Feedback(built_in, job.tries, graded, MistakeFinder(progress))

        rows, scores, pages = [], [], list[dict[str, Any]]()
        for submission, played in zip(
            submissions, course.play_students(submissions, helpers, args.entry), strict=True
        ):
            trials = played.trials()
            files = {"file": played.job.source.location, "page": f"pages/{submission.file_name}.html"}  # type: ignore[union-attr]
            rows.append({"student": submission.student} | figures_of(trials, job.tries, yardstick) | files)
            scores.append(world_scores(trials, job.tries))
            pages.append(feedback.of(job, trials))
            everyone.append(played)
            progress("Marking students", len(rows), len(submissions))

        table = gradebook(rows, np.array(scores))
        shared = {
            "game": Configuration.of_job(job).without("worlds").describe_game().replace(" drawn", ""),
            "job": job,
            "n_ranked": table["played"].sum(),
        }
        with waiting("Writing the results"):
            write_gradebook(table, out / "gradebook.csv")
            for row, page in zip(table.to_dict("records"), pages, strict=True):
                write_page(out / row["page"], "student.html", row=row, **page, **shared)
            write_results(out / "results.csv", ((each.job, each.chunks()) for each in everyone))
    _print(table, job, out)


def _job_from(args: argparse.Namespace) -> Job:
    worlds, seed = (
        worlds_from(args),
        seed_of_course(args.out) if args.resume and args.seed is None else args.seed,
    )
    trials, rules = n_trials(args.trials, worlds, args.tries), rules_from(args, args.fp, worlds)
    shared = {name: getattr(args, name) for name in ("hide_fp", "time_limit", "memory_limit", "tries")}
    return Job(BUILT_IN[0], rules, trials, checked_seed(seed), keep_going=True, worlds=worlds, **shared)


def _print(table: pd.DataFrame, job: Job, out: Path) -> None:
    lines = [
        {
            "rank": str(row.rank),
            "student": row.student,
            "mean": f"{row.mean:.1f}",
            "se": "-" if pd.isna(row.se) else f"{row.se:.1f}",
            "gap to uba": f"{row.gap_to_uba:+.1f}",
            "could be": f"{row.best_rank} to {row.worst_rank}",
            "errors": f"{row.errors:,}",
        }
        for row in table[table["played"]].sort_values("rank", kind="stable").itertuples()
    ]
    problems = [f"{row.student}: {row.problem[:_MAX_PROBLEM]}" for row in table.itertuples() if row.problem]
    print(
        *[grid(lines), ""] if lines else [],
        *problems,
        f"{job.trials:,} trials each, seed {job.seed}",
        sep="\n",
    )
    print(
        f"The gradebook is {out / 'gradebook.csv'}, and the students' pages are in {out / 'pages'}",
        file=sys.stderr,
    )

"""Marking a class: playing every student on the same worlds, and writing the gradebook and their pages.

The built-in agents play first, since each student is measured against them. Every agent has a journal of its
own, so a resumed marking plays only the students who are new, or whose work has changed.
"""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from experiments.analysis.configuration import Configuration
from experiments.decisions.mistakes import MistakeFinder
from experiments.marking.gradebook import figures_of, gradebook, world_scores, write_gradebook
from experiments.marking.student_page import Feedback
from experiments.report.templates import write_page
from experiments.results.journal import Journal, saved_chunks, saved_seed, sole_writer
from experiments.results.write import write_results
from experiments.runner.failures import not_started
from experiments.runner.job import Job
from experiments.runner.results import Trial
from experiments.study import Study
from experiments.submissions.folders import ClassFolder, Submission, agent_of
from experiments.submissions.source import bytes_digest
from experiments.submissions.user_agent import UserAgent
from wumpus.support.progress import Progress, no_progress, waiting
from wumpus.support.runtime import thread_pool

YARDSTICK = "uba"
BUILT_IN = (YARDSTICK, "mra", "sra", "random")


class Played(NamedTuple):
    """An agent that has played all its trials, which are in its journal and not in memory."""

    job: Job
    journal: Path
    file: str = ""  # of the submission, which held the agent

    def trials(self) -> list[Trial]:
        return [trial for results in saved_chunks(self.journal) for trial in results.rows()]


def mark_class(
    study: Study, folder: ClassFolder, out: Path, *, entry: str, graded: int, resume: bool
) -> pd.DataFrame:
    """Mark every submission, write the results into the folder `out`, and return the gradebook.

    Args:
        study: That of the BUILT_IN agents. The students get its rules, worlds, seed and limits.
        folder: The submissions.
        out: It must exist, with a subfolder `pages`.
        entry: What the teacher gave as --entry, or nothing.
        graded: How many of each student's games to search for mistakes.
        resume: Go on from the journals in `out`.
    """
    with sole_writer(out / "gradebook.csv"):
        course = _Course(study, out / "journals", resume)
        job = study.jobs[0]
        everyone = course.play_built_in()
        built_in = {played.job.name: played.trials() for played in everyone}
        yardstick = world_scores(built_in[YARDSTICK], job.tries)
        feedback = Feedback(built_in, built_in[YARDSTICK], job, graded, MistakeFinder(study.progress))

        rows: list[dict[str, Any]] = []
        scores = []
        pages = []
        for submission, played in zip(folder.submissions, course.play_students(folder, entry), strict=True):
            trials = played.trials()
            figures = figures_of(trials, job.tries, yardstick)
            page = f"pages/{submission.file_name}.html"
            rows.append({"student": submission.student, **figures, "file": played.file, "page": page})
            scores.append(world_scores(trials, job.tries))
            pages.append(feedback.on(trials))
            everyone.append(played)
            study.progress("Marking students", len(rows), len(folder.submissions))

        table = gradebook(rows, np.array(scores))
        with waiting("Writing the results"):
            write_gradebook(table, out / "gradebook.csv")
            _write_pages(table, pages, job, out)
            write_results(
                out / "results.csv", ((agent.job, saved_chunks(agent.journal)) for agent in everyone)
            )
    return table


def _write_pages(table: pd.DataFrame, pages: list[dict[str, Any]], job: Job, out: Path) -> None:
    game = Configuration.of_job(job).without("worlds").describe_game().replace(" drawn", "")
    n_ranked = table["played"].sum()
    for row, page in zip(table.to_dict("records"), pages, strict=True):
        write_page(out / row["page"], "student.html", row=row, game=game, job=job, n_ranked=n_ranked, **page)


class _Course:
    """Plays each agent through its own journal, in the folder `journals`."""

    def __init__(self, study: Study, journals: Path, resume: bool) -> None:
        self._study = study
        self._cluster = study.cluster
        self._built_in_journals = journals / "built-in"
        self._student_journals = journals / "students"
        if journals.exists() and not resume:
            earlier = journals.with_suffix(".old")
            shutil.rmtree(earlier, ignore_errors=True)
            journals.rename(earlier)
        self._built_in_journals.mkdir(parents=True, exist_ok=True)
        self._student_journals.mkdir(exist_ok=True)
        first_journal = self._built_in_journals / f"{YARDSTICK}.jsonl"
        if first_journal.exists():
            study.default_seed(saved_seed(first_journal))

    def play_built_in(self) -> list[Played]:
        """Play the study's own agents. Their journals refuse a resume with other settings."""
        everyone = []
        for job in self._study.jobs:
            journal = Journal(self._built_in_journals / f"{job.name}.jsonl", [job], resume=True)
            self._finish(journal, self._study.workers, self._study.progress)
            everyone.append(Played(job, journal.path))
        return everyone

    def play_students(self, folder: ClassFolder, entry: str) -> Iterator[Played]:
        """Play the students, and yield them in order.

        Each core takes a student of its own, which starts the fewest processes. A cluster shares each one.
        """
        at_once = 1 if self._cluster else min(self._study.workers, len(folder.submissions))
        workers = self._study.workers // at_once

        def play_student(submission: Submission) -> Played:
            forfeit = None
            try:
                agent = agent_of(submission, folder.helpers, entry)
            except ValueError as error:
                forfeit = not_started(str(error))
                agent = UserAgent(
                    submission.student, "", digest=bytes_digest([ascii(forfeit.error).encode()])
                )
            job = self._study.jobs[0].with_user_agent(agent)
            journal = _student_journal(self._student_journals / f"{submission.file_name}.jsonl", job)
            self._finish(journal, workers, no_progress, forfeit)
            without_files = replace(agent, source=None, files=())  # a class's would not all fit in memory
            return Played(job.with_user_agent(without_files), journal.path, agent.location)

        with thread_pool(at_once) as pool:
            yield from pool.map(play_student, folder.submissions)

    def _finish(
        self, journal: Journal, workers: int, progress: Progress, forfeit: Trial | None = None
    ) -> None:
        """Play the trials that a journal still lacks, and close it."""
        with closing(journal):
            for _ in journal.play(0, workers, self._cluster, progress, forfeit):
                pass


def _student_journal(path: Path, job: Job) -> Journal:
    """A student's journal so far; or a new one, if they have handed in again."""
    try:
        return Journal(path, [job], resume=True)
    except ValueError:
        path.unlink()
        return Journal(path, [job], resume=False)

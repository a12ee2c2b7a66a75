"""Marking a class: playing every student on the same worlds, and writing the gradebook and their pages.

The built-in agents play first, since each student is measured against them. Every agent has a journal of its
own, so a resumed marking plays only the students who are new, whose work has changed, or whom
something on this machine may have held back. `earlier` keeps whatever a marking replaces.
"""

from __future__ import annotations

import os
import shutil
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from experiments.analysis.configuration import Configuration
from experiments.analysis.statistics import Estimate, mean_with_interval
from experiments.decisions.mistakes import MistakeFinder
from experiments.isolation.access import Access
from experiments.marking.earlier import Earlier, read_gradebook, with_teachers_columns
from experiments.marking.gradebook import figures_of, gradebook, world_scores, write_gradebook
from experiments.marking.student_page import Feedback
from experiments.report.templates import write_page
from experiments.results.csv_table import read_string
from experiments.results.journal import Journal, saved_chunks, saved_digest, saved_seed, sole_writer
from experiments.results.outputs import STUDENT_PAGE, is_of_kind
from experiments.results.write import write_results
from experiments.runner.failures import not_started
from experiments.runner.job import Job
from experiments.runner.results import Failure, Trial
from experiments.study import Study
from experiments.submissions.downloads import Submission
from experiments.submissions.folders import ClassFolder
from experiments.submissions.program import PROGRAM_PREFIX, command_in
from experiments.submissions.source import bytes_digest
from experiments.submissions.user_agent import UserAgent
from planners.assumptions import SEARCH_COVERAGE
from wumpus import Rules
from wumpus.support.progress import Progress, no_progress, waiting
from wumpus.support.runtime import thread_pool

YARDSTICK = "uba"
BUILT_IN = (YARDSTICK, "mra", "sra", "random")

# Errors that the teacher may have mended by now, by installing a package or with --readable.
_MENDABLE_ERRORS = ("raised ImportError", "raised ModuleNotFoundError", "raised PermissionError")


class Played(NamedTuple):
    """An agent that has played all its trials, which are in its journal and not in memory."""

    job: Job
    journal: Path
    file: str | None = ""  # of the submission, which held the agent; None if that was not looked at

    def trials(self) -> list[Trial]:
        return [trial for results in saved_chunks(self.journal) for trial in results.rows()]


class Marking(NamedTuple):
    """A marked class.

    Attributes:
        gradebook: A row for each student, without the columns that the teacher has added to its file.
        built_in: Each built-in agent's mean score and its interval, by the agent's name.
        errors: For each row of the gradebook, how many trials ended with each error.
        job: The trials that everyone played.
        game: Their rules, in words.
    """

    gradebook: pd.DataFrame
    built_in: dict[str, Estimate]
    errors: list[Counter[str]]
    job: Job
    game: str


def built_in_for(rules: Rules, known_worlds: bool) -> list[str]:
    """The BUILT_IN agents that can play this game. mra takes neither known worlds nor all rules."""
    mra_can_play = SEARCH_COVERAGE.covers(rules) and not known_worlds
    return [name for name in BUILT_IN if name != "mra" or mra_can_play]


def mark_class(
    study: Study,
    folder: ClassFolder,
    out: Path,
    *,
    graded: int,
    resume: bool,
    access: Access,
    names: Mapping[str, str],
    only: Collection[str] = (),
) -> Marking:
    """Mark every submission, and write the results into the folder `out`.

    Args:
        study: That of the BUILT_IN agents. The students get its rules, worlds, seed and limits.
        folder: The submissions.
        out: It must exist, with a subfolder `pages`.
        graded: How many of each student's games to search for mistakes.
        resume: Go on from the journals in `out`.
        access: What the submissions must not read, and what else they may.
        names: What a roster calls the students, for their pages. Canvas's download has only "adamsann".
        only: Under `resume`, the names of the students to play anew. The others then keep their marks.

    Raises:
        ValueError: If the journals are of other settings, or `only` or --entry names what is not there.
        OSError: If this machine fails a student, who is then not marked down for it.
    """
    chosen = _submissions_named(only, folder)
    if not study.cluster:
        _check_entry(folder.entry)
    with sole_writer(out / "gradebook.csv"):
        earlier = Earlier(out)
        old_files = {row.get("page"): row.get("file", "") for row in read_gradebook(out / "gradebook.csv")}
        if not resume:
            earlier.copy(out / "gradebook.csv")
            earlier.take(out / "journals")
        course = _Course(study, out / "journals", earlier, access)
        job = study.jobs[0]
        everyone = course.play_built_in()
        built_in = {played.job.name: played.trials() for played in everyone}
        yardstick = world_scores(built_in[YARDSTICK], job.tries)
        feedback = Feedback(built_in, built_in[YARDSTICK], job, graded, MistakeFinder(study.progress))

        rows: list[dict[str, Any]] = []
        scores = []
        pages = []
        errors = []
        students = course.play_students(folder, chosen)
        for submission, played in zip(folder.submissions, students, strict=True):
            trials = played.trials()
            figures = figures_of(trials, job.tries, yardstick)
            page = f"pages/{submission.file_name}.html"
            file = read_string(old_files.get(page, "")) if played.file is None else played.file
            rows.append({"student": submission.student, **figures, "file": file, "page": page})
            if folder.system:
                rows[-1]["id"] = submission.id
            scores.append(world_scores(trials, job.tries))
            pages.append(feedback.on(trials))
            errors.append(Counter(trial.error for trial in trials if trial.error))
            everyone.append(played)
            study.progress("Marking students", len(rows), len(folder.submissions))

        means = {name: mean_with_interval(world_scores(own, job.tries)) for name, own in built_in.items()}
        game = Configuration.of_job(job).without("worlds").describe_game().replace(" drawn", "")
        marking = Marking(gradebook(rows, np.array(scores)), means, errors, job, game)
        with waiting("Writing the results"):
            _replace_gradebook(marking.gradebook, out, earlier)
            _write_pages(marking, pages, names, out)
            write_results(
                out / "results.csv", ((agent.job, saved_chunks(agent.journal)) for agent in everyone)
            )
    return marking


def _submissions_named(names: Collection[str], folder: ClassFolder) -> list[Submission]:
    """The submissions of the students with these names, in any case. An id or a page's name will do too."""
    chosen = []
    for name in names:
        found = [
            own
            for own in folder.submissions
            if name.casefold() in map(str.casefold, filter(None, [own.student, own.id, own.file_name]))
        ]
        if not found:
            raise ValueError(f"the class has no student {name}; give a name as the gradebook has it")
        chosen += found
    return chosen


def _check_entry(entry: str) -> None:
    """Refuse a command whose program this machine lacks, for which every student would be marked down."""
    if not entry.startswith(PROGRAM_PREFIX):
        return
    program = command_in(entry)[0]
    # Windows also seeks a bare name, such as agent.exe, in the working folder.
    is_students = not Path(program).is_absolute() and (os.name == "nt" or os.sep in program)
    if not is_students and not shutil.which(program):
        raise ValueError(f"there is no program {program} to run; if students hand it in, write ./{program}")


def _replace_gradebook(table: pd.DataFrame, out: Path, earlier: Earlier) -> None:
    """Write the gradebook. The old one is read only now, since the teacher may have edited it meanwhile."""
    path = out / "gradebook.csv"
    earlier.copy(path)
    write_gradebook(with_teachers_columns(table, read_gradebook(path), earlier.folder / path.name), path)
    earlier.take(out / "upload.csv")  # which holds the old marks


def _write_pages(marking: Marking, pages: list[dict[str, Any]], names: Mapping[str, str], out: Path) -> None:
    """Write each student's page, and delete those of students who are no longer in the class."""
    table = marking.gradebook
    for path in set(out.glob("pages/*.html")) - {out / page for page in table["page"]}:
        if path.is_file() and is_of_kind(path, STUDENT_PAGE):
            path.unlink()
    shared = {"game": marking.game, "job": marking.job, "n_ranked": table["played"].sum()}
    for row, page in zip(table.to_dict("records"), pages, strict=True):
        name = names.get(row["student"], row["student"])
        write_page(out / row["page"], "student.html", row=row, name_on_page=name, **shared, **page)


class _Course:
    """Plays each agent through its own journal, in the folder `journals`."""

    def __init__(self, study: Study, journals: Path, earlier: Earlier, access: Access) -> None:
        self._study = study
        self._cluster = study.cluster
        self._earlier = earlier
        self._access = access
        self._built_in_journals = journals / "built-in"
        self._student_journals = journals / "students"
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

    def play_students(self, folder: ClassFolder, chosen: list[Submission]) -> Iterator[Played]:
        """Play the students, and yield them in order. If some are `chosen`, only those are played anew.

        Each core takes a student of its own, which starts the fewest processes. A cluster shares each one.
        """
        at_once = 1 if self._cluster else min(self._study.workers, len(chosen or folder.submissions))
        workers = self._study.workers // at_once

        def play_student(submission: Submission) -> Played:
            path = self._student_journals / f"{submission.file_name}.jsonl"
            try:
                if submission in chosen:
                    self._earlier.take(path)
                elif chosen and (played := self._as_marked(submission, path)):
                    return played
                return self._play_student(submission, folder, path, workers)
            except OSError as error:
                cause = f"{error.filename}: {error.strerror}" if error.filename else error
                raise OSError(
                    f"cannot mark {submission.student}: {cause}. Nobody is marked down for that; "
                    "mend it, and add --resume"
                ) from error

        with thread_pool(at_once) as pool:
            yield from pool.map(play_student, folder.submissions)

    def _play_student(self, submission: Submission, folder: ClassFolder, path: Path, workers: int) -> Played:
        forfeit = None
        try:
            agent = replace(folder.agent_of(submission), access=self._access)
        except ValueError as error:
            forfeit = not_started(str(error))
            agent = UserAgent(submission.student, "", digest=bytes_digest([ascii(forfeit.error).encode()]))
        job = self._study.jobs[0].with_user_agent(agent)
        self._finish(self._student_journal(path, job), workers, no_progress, forfeit)
        without_files = replace(agent, source=None, files=())  # a class's would not all fit in memory
        return Played(job.with_user_agent(without_files), path, agent.location)

    def _as_marked(self, submission: Submission, path: Path) -> Played | None:
        """A student's trials as they stand, whatever has been handed in since; None if any are missing."""
        with suppress(FileNotFoundError, ValueError):
            agent = UserAgent(submission.student, "", digest=saved_digest(path))
            played = Played(self._study.jobs[0].with_user_agent(agent), path, file=None)
            if len(played.trials()) == played.job.trials:
                return played
        return None

    def _student_journal(self, path: Path, job: Job) -> Journal:
        """A student's journal so far; or a new one, if they have handed in again or deserve another run."""
        with suppress(ValueError):
            journal = Journal(path, [job], resume=True)
            trials = [trial for results in journal.chunks(0) for trial in results.rows()]
            has_agent = isinstance(job.source, UserAgent) and job.source.files
            if not (has_agent and any(map(_may_be_mended, trials))):
                return journal
            journal.close()
        self._earlier.take(path)
        return Journal(path, [job], resume=False)

    def _finish(
        self, journal: Journal, workers: int, progress: Progress, forfeit: Trial | None = None
    ) -> None:
        """Play the trials that a journal still lacks, and close it."""
        with closing(journal):
            for _ in journal.play(0, workers, self._cluster, progress, forfeit):
                pass


def _may_be_mended(trial: Trial) -> bool:
    """Whether a trial's failure may have been this machine's, and so need not come again."""
    return trial.failure is Failure.NO_START or trial.error.startswith(_MENDABLE_ERRORS)

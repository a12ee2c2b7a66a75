"""Playing a whole class on the same worlds, with a journal for each student."""

from __future__ import annotations

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from experiments.results.journal import Journal, saved_seed
from experiments.results.resume import play_with_journal
from experiments.runner.cluster import Cluster
from experiments.runner.job import Job
from experiments.runner.results import NO_START, Results, Trial
from experiments.submissions.agent_code import bytes_digest
from experiments.submissions.agent_loading import UserAgent
from experiments.submissions.students import Submission, agent_of
from wumpus.support.parallel import thread_pool
from wumpus.support.progress import Progress, no_progress

BUILT_IN = ("uba", "mra", "sra", "random")  # the first is the yardstick


class Played(NamedTuple):
    job: Job
    journal_path: Path

    def chunks(self) -> Iterator[Results]:
        with closing(Journal(self.journal_path, [self.job], resume=True)) as journal:
            yield from journal.chunks(0)

    def trials(self) -> list[Trial]:
        return [trial for results in self.chunks() for trial in results.rows()]


def seed_of_course(out: Path) -> int | None:
    """That of the marking which was begun in this folder, if any was."""
    path = _journal_path(out, "built-in", BUILT_IN[0])
    return saved_seed(path) if path.exists() else None


class Course:
    """`job` has the rules, the worlds and the limits. Its agent is replaced by each of the others in turn."""

    def __init__(self, job: Job, out: Path, resume: bool, workers: int, cluster: Cluster | None) -> None:
        self._job, self._out, self._workers, self._cluster = job, out, workers, cluster
        journals, earlier = out / "journals", out / "journals.old"
        if not resume and journals.exists():
            shutil.rmtree(earlier, ignore_errors=True)
            journals.rename(earlier)
        for kind in "built-in", "students":
            (journals / kind).mkdir(parents=True, exist_ok=True)

    def play_built_in(self, progress: Progress) -> dict[str, Played]:
        """Their journals hold the settings, so here a resume with other settings is refused."""
        jobs = {name: replace(self._job, source=name, options={}) for name in BUILT_IN}
        return {
            name: self._play(job, _journal_path(self._out, "built-in", name), self._workers, progress)
            for name, job in jobs.items()
        }

    def play_students(
        self, submissions: Sequence[Submission], helpers: Mapping[str, bytes], entry: str
    ) -> Iterator[Played]:
        """In order. Each core takes a student, which starts fewer processes. A cluster shares each one."""
        at_once = 1 if self._cluster else min(self._workers, len(submissions))

        def play(submission: Submission) -> Played:
            path, problem = _journal_path(self._out, "students", submission.file_name), ""
            try:
                agent = agent_of(submission, helpers, entry)
            except ValueError as error:
                problem = f"{NO_START}: {error}"
                agent = UserAgent(submission.student, "", "", digest=bytes_digest([ascii(problem).encode()]))
            job = self._job.with_user_agent(agent)
            _discard_unless_resumable(path, job)
            self._play(job, path, self._workers // at_once, no_progress, problem)
            return Played(job.with_user_agent(replace(agent, source=None, files=())), path)  # free the files

        with thread_pool(at_once) as pool:
            yield from pool.map(play, submissions)

    def _play(self, job: Job, path: Path, workers: int, progress: Progress, forfeit: str = "") -> Played:
        with closing(Journal(path, [job], resume=True)) as journal:
            for _ in play_with_journal(0, job, journal, workers, self._cluster, progress, forfeit):
                pass
        return Played(job, path)


def _discard_unless_resumable(path: Path, job: Job) -> None:
    """A student who has handed in again is played again."""
    try:
        Journal(path, [job], resume=True).close()
    except ValueError:
        path.unlink()


def _journal_path(out: Path, kind: str, name: str) -> Path:
    return out / "journals" / kind / f"{name}.jsonl"

"""The journal of a run: its finished trials, saved as they come, so that the run can be resumed.

It is JSON Lines. The first line holds each job's settings. Each later one holds a chunk of one job's trials,
and the digests of the data files that the agent has newly read. Lines are only ever appended, so a killed run
leaves nothing worse than an incomplete last line.

A resumed run must give the rows of an unbroken one. So it is refused if a setting, a world, the agent's code
or one of its data files has changed.
"""

from __future__ import annotations

import json
import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from filelock import FileLock, Timeout

from experiments.results.columns import WORLDS_DIGEST, digest_of, job_columns
from experiments.results.migrations import (
    FILE_DIGEST,
    failures_in,
    old_file_digests,
    upgraded_chunk,
    upgraded_settings,
)
from experiments.runner.cluster import Cluster
from experiments.runner.data_files import DataFiles, Digests
from experiments.runner.failures import FailurePolicy
from experiments.runner.job import Job
from experiments.runner.results import TRIAL_COLUMNS, Failure, Results, Trial
from experiments.runner.schedule import play
from experiments.runner.worker import Worker
from experiments.runner.worlds import world_text
from experiments.submissions.user_agent import UserAgent
from wumpus.support.checks import check_version
from wumpus.support.progress import Progress

if TYPE_CHECKING:
    import pandas as pd

JOURNAL_VERSION = 2
SUFFIX = ".partial"

# These settings may change between a run and its resumption, or are compared in a way of their own.
_NOT_COMPARED = ("version", "format_version", "agent_digest", FILE_DIGEST)

Settings = dict[str, Any]

_log = logging.getLogger("experiments")


def journal_path(out: Path) -> Path:
    """Where the run that writes this result file keeps its journal."""
    return out.with_name(out.name + SUFFIX)


def latest_unfinished(folder: Path) -> Path:
    """The result file of the run whose journal in this folder was written last."""
    journals = list(folder.glob(f"*{SUFFIX}"))
    if not journals:
        raise ValueError(f"there is no unfinished run in {folder}/; name the run's file with --out")
    return max(journals, key=lambda path: path.stat().st_mtime).with_suffix("")


@contextmanager
def sole_writer(out: Path) -> Iterator[None]:
    """Keep other runs off this result file and its journal. The lock ends with the process at the latest."""
    out = out.resolve()
    lock = FileLock(out.with_name(f".{out.name}.lock"), timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise ValueError(
            f"another run is writing {out}; wait for it, or name another file with --out"
        ) from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows removes it on release, and not before
            Path(lock.lock_file).unlink()
        lock.release()


class Journal:
    """The journal of some jobs. Its file appears with the first finished trials, or at `create`.

    Args:
        path: The file.
        jobs: What the run plays. The methods take a job by its index here.
        resume: Go on from the file, if there is one. A ValueError says if it is that of another run.

    Attributes:
        seconds: How long each job's saved trials took to play.
    """

    def __init__(self, path: Path, jobs: Sequence[Job], resume: bool) -> None:
        self.path = path
        self.seconds = [0.0] * len(jobs)
        self._jobs = list(jobs)
        self._data_files = [DataFiles(job, outputs=[path, path.with_suffix("")]) for job in jobs]
        self._offsets: list[list[int]] = [[] for _ in jobs]  # where each job's lines begin
        self._latest: dict[int, Results] = {}  # the last chunk, often the only one, need not be read back
        self._file: BinaryIO | None = None
        if resume and path.exists():
            self._resume()

    def play(
        self,
        index: int,
        workers: int,
        cluster: Cluster | None,
        progress: Progress,
        forfeit: Trial | None = None,
    ) -> Iterator[Results]:
        """Yield all of a job's results: those that are saved, and then the rest, each saved as it is played.

        With `forfeit`, the rest are not played, and each has that result.
        """
        job = self._jobs[index]
        policy = FailurePolicy(job)
        for results in self.chunks(index):
            policy.review(results)
            yield results
        policy.forfeit = policy.forfeit or forfeit

        data_files = self._data_files[index]
        data_files.begin_play()
        began = time.perf_counter()
        for results in play(job, workers, progress, cluster, policy):
            ended = time.perf_counter()
            self._append(index, results, ended - began, data_files.update(results.opened_files))
            began = ended
            yield results

    def chunks(self, index: int) -> Iterator[Results]:
        """Yield a job's saved results, in order."""
        for offset in list(self._offsets[index]):
            if offset in self._latest:
                yield self._latest[offset]
                continue
            assert self._file
            self._file.seek(offset)
            yield _results_in(json.loads(self._file.readline()))

    def take_finished_run(self, out: Path, tables: Sequence[pd.DataFrame]) -> None:
        """Take in the rows of a run that did finish, a table for each job, provided that it is this run."""
        saved = [_settings_in(rows, self._jobs) for rows in tables]
        _refuse_another_run(out, saved, self._jobs)
        opened_by_agent: dict[str, dict[str, bool]] = {}
        for job, data_files in zip(self._jobs, self._data_files, strict=True):
            if job.name not in opened_by_agent:  # each loading takes a new process
                opened_by_agent[job.name] = _files_opened_in_loading(job)
            if edited := data_files.first_newer_than(out, opened_by_agent[job.name]):
                raise ValueError(
                    f"cannot resume from {out}: {edited}, which {job.name} reads, has been edited since "
                    "those results were written; run without --resume"
                )
        for index, rows in enumerate(tables):
            rows = rows.sort_values("trial").astype({"estimate_step": float})
            columns = {name: rows[name].tolist() for name in TRIAL_COLUMNS}
            columns["belief_exact"] = rows["belief_exact"].to_numpy(object, na_value=None).tolist()
            self._append(index, Results(0, columns, failures_in(columns["error"], 0)), 0.0, None)

    def forget_failed_starts(self) -> None:
        """Have each job whose agent could not start play again, since the cause may have gone."""
        for index in range(len(self._jobs)):
            if any(Failure.NO_START in results.failures.values() for results in self.chunks(index)):
                self._offsets[index] = []

    def is_empty(self) -> bool:
        """Whether it holds no trials."""
        return not any(self._offsets)

    def create(self) -> None:
        """Begin the file, unless it is open. An earlier run's journal is put aside."""
        if self._file:
            return
        if self.path.exists():
            older = self.path.replace(_unused_old_name(self.path))
            _log.warning(
                "An earlier run was never finished. Without --resume, its trials are put aside in %s.", older
            )
        self._file = self.path.open("w+b")
        self._write({"journal_version": JOURNAL_VERSION, "jobs": [_settings_of(job) for job in self._jobs]})

    def close(self) -> None:
        """Close the file, and keep it."""
        if self._file:
            with suppress(OSError):  # a full disk has been reported already
                self._file.close()

    def discard(self) -> None:
        """Close the file and delete it."""
        self.close()
        self.path.unlink(missing_ok=True)

    def _append(self, index: int, results: Results, seconds: float, new_files: Digests | None) -> None:
        self.create()
        entry = {
            "job": index,
            "first": results.first,
            "seconds": seconds,
            "columns": results.columns,
            "failures": {number: kind.value for number, kind in results.failures.items()},
            "files": new_files,
        }
        offset = self._write(entry)
        self._offsets[index].append(offset)
        self._latest = {offset: results}
        self.seconds[index] += seconds

    def _write(self, entry: dict[str, Any]) -> int:
        """Append a line, and return where it begins."""
        assert self._file
        try:
            offset = self._file.seek(0, 2)
            self._file.write(json.dumps(entry, separators=(",", ":")).encode() + b"\n")
            self._file.flush()
        except OSError as error:  # which names no file
            raise OSError(f"cannot write {self.path}: {error.strerror}") from error
        return offset

    def _resume(self) -> None:
        """Find the saved chunks and check the agents' data files. Only then is a damaged end cut off."""
        _refuse_another_run(self.path, _saved_settings(self.path), self._jobs)
        recording_files = set()  # the jobs whose lines have digests, as those of version 1 do not
        with self.path.open("rb") as file:
            end = len(file.readline())
            for entry, length in _sound_entries(file, len(self._jobs)):
                index = entry["job"]
                if entry["first"] == 0:  # it may have begun again, after `forget_failed_starts`
                    self._offsets[index] = []
                self._offsets[index].append(end)
                self.seconds[index] += entry["seconds"]
                end += length
                if entry.get("files") is not None:
                    self._data_files[index].digests |= entry["files"]
                    recording_files.add(index)

        for index, job in enumerate(self._jobs):
            if index in recording_files:
                if edited := self._data_files[index].first_changed(self.path):
                    raise ValueError(
                        f"cannot resume from {self.path}: {edited}, which {job.name} reads, has been edited "
                        "since; undo the edit, or run without --resume"
                    )
            elif self._offsets[index] and not (job.built_in or _is_self_contained(job)):
                _warn_unchecked(self.path, f"the data files of {job.name}")
        self._file = self.path.open("r+b")
        self._file.truncate(end)


def _unused_old_name(path: Path) -> Path:
    """The first of FILE.old, FILE.old2, FILE.old3 and so on that names nothing yet."""
    names = (path.with_name(f"{path.name}.old{number if number > 1 else ''}") for number in count(1))
    return next(name for name in names if not name.exists())


# Reading a journal


def saved_seed(path: Path) -> int:
    """The seed of the run that a journal belongs to."""
    return _saved_settings(path)[0]["seed"]


def saved_digest(path: Path) -> str:
    """The digest of the code of the agent in a journal of one job."""
    return _saved_settings(path)[0].get("agent_digest", "")


def saved_chunks(path: Path) -> Iterator[Results]:
    """Yield the results in a closed journal of one job."""
    with path.open("rb") as file:
        file.readline()
        for line in file:
            yield _results_in(json.loads(line))


def _saved_settings(path: Path) -> list[Settings]:
    try:
        with path.open("rb") as file:
            header = json.loads(file.readline())
        version = int(header["journal_version"])
        if version <= JOURNAL_VERSION:
            int(header["jobs"][0]["seed"])
    except (ValueError, LookupError, TypeError) as error:
        raise ValueError(f"cannot resume from {path}: it is damaged; run without --resume") from error
    check_version(str(path), version, JOURNAL_VERSION)
    return header["jobs"]


def _sound_entries(file: BinaryIO, n_jobs: int) -> Iterator[tuple[dict[str, Any], int]]:
    """Yield each chunk's entry and its length in bytes, up to the first that is damaged or out of order."""
    next_trials = dict.fromkeys(range(n_jobs), 0)
    for line in file:
        try:
            entry = json.loads(line)
            results = _results_in(entry)
            is_sound = (
                line.endswith(b"\n")
                and results.first in (0, next_trials[entry["job"]])
                and results.columns.keys() == set(TRIAL_COLUMNS)
                and entry["seconds"] >= 0
            )
        except (ValueError, LookupError, TypeError):
            is_sound = False
        if not is_sound:
            return
        next_trials[entry["job"]] = results.trials.stop
        yield entry, len(line)


def _results_in(entry: dict[str, Any]) -> Results:
    columns = upgraded_chunk(entry["columns"])
    if "failures" in entry:
        failures = {int(number): Failure(kind) for number, kind in entry["failures"].items()}
    else:
        failures = failures_in(columns["error"], entry["first"])
    return Results(entry["first"], columns, failures)


# Whether it is the same run


def _settings_of(job: Job) -> Settings:
    """All that decides a job's rows. Its worlds and their order do, but not what their files are called."""
    worlds_played = job.worlds[: job.trials // job.tries]
    return job_columns(job) | {
        WORLDS_DIGEST: digest_of(world_text(given.world) for given in worlds_played),
        "timing": job.timing,
        "trials": job.trials,
        "time_limit": job.time_limit,
        "memory_limit": job.memory_limit,
    }


def _settings_in(rows: pd.DataFrame, jobs: Sequence[Job]) -> Settings:
    """The settings that one job's rows in a result file show. The limits are not among them."""
    first = rows.head(1).astype(object)
    cells = first.where(first.notna(), None).to_dict("records")[0]
    by_trial = {"world", "world_file", "more_known_worlds"}
    if any(job.worlds or job.rules.size is None for job in jobs):
        by_trial.add("size")
    settings = {name: cells.get(name) for name in job_columns(jobs[0]) if name not in by_trial}
    settings["trials"] = len(rows)
    settings["timing"] = bool(rows["ms_per_decision"].notna().any())
    # Under several tries the rows spell out random worlds too, which the seed already stands for.
    if jobs[0].worlds or jobs[0].tries == 1:
        settings[WORLDS_DIGEST] = digest_of(rows.sort_values("trial").get("world", []))
    return settings


def _refuse_another_run(path: Path, saved: Sequence[Settings], jobs: Sequence[Job]) -> None:
    """Raise a ValueError unless each job has the saved settings and code, as far as they were saved."""
    refusal = f"cannot resume from {path}: it was made with other settings"
    if len(saved) != len(jobs):
        raise ValueError(f"{refusal} ({len(saved)} configurations, not {len(jobs)})")
    for settings, job in zip(saved, jobs, strict=True):
        now = _settings_of(job)
        built_in = job.name if job.built_in else ""  # a student's agent may be called uba too
        for name, value in upgraded_settings(settings, built_in).items():
            if name not in _NOT_COMPARED and value != now.get(name):
                raise ValueError(f"{refusal} ({name} was {value}, not {now.get(name)})")
        if isinstance(job.source, UserAgent) and _is_edited(job.source, settings, path):
            raise ValueError(
                f"cannot resume from {path}: {job.name}, or a module that it imports from its folder, "
                "has been edited since; undo the edit, or run without --resume"
            )


def _is_edited(agent: UserAgent, saved: Settings, path: Path) -> bool:
    """Whether an agent's code differs from what was saved. Older files saved less of it, or nothing."""
    if saved.get("agent_digest"):
        return saved["agent_digest"] not in (agent.digest, agent.former_digest)
    if saved.get(FILE_DIGEST):
        _warn_unchecked(path, f"the code of the modules that {agent.name} imports")
        return saved[FILE_DIGEST] not in old_file_digests(agent.source or b"")
    _warn_unchecked(path, f"the code of {agent.name}")
    return False


def _is_self_contained(job: Job) -> bool:
    """Whether the agent is a submission or a policy, whose digest covers all the files that it comes with."""
    return isinstance(job.source, UserAgent) and (bool(job.source.files) or job.source.is_policy)


def _warn_unchecked(path: Path, what: str) -> None:
    _log.warning("%s does not record %s, so an edit goes unnoticed.", path, what)


def _files_opened_in_loading(job: Job) -> dict[str, bool]:
    """The files that a user's Python agent opens while it is built, and for each whether it writes to it."""
    if job.built_in or (
        isinstance(job.source, UserAgent) and (job.source.is_program or job.source.is_policy)
    ):
        return {}
    with closing(Worker(job)) as worker:
        worker.start_failure()
        return worker.take_opened_files()

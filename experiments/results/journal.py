"""The journal of a run: its finished trials, saved as they come, so that it can be resumed.

It is JSON Lines. The first line holds the settings, and each later one a chunk of one job's trials. Lines
are only ever appended, so a killed run can leave nothing worse than an incomplete last line.
"""

from __future__ import annotations

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from experiments.results.same_run import refuse_other_settings, settings_of
from experiments.runner.job import Job
from experiments.runner.results import Results, Trial

JOURNAL_VERSION = 1
SUFFIX = ".partial"

_log = logging.getLogger("experiments")


def journal_path(out: Path) -> Path:
    return out.with_name(out.name + SUFFIX)


@contextmanager
def sole_writer(out: Path) -> Iterator[None]:
    """Keep other runs off this result file and its journal. The lock ends with the process."""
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


def saved_seed(path: Path) -> int:
    return _saved_settings(path)[0]["seed"]


class Journal:
    """Opening one writes nothing. The file appears with the first finished trials, or at `create`."""

    def __init__(self, path: Path, jobs: Sequence[Job], resume: bool) -> None:
        self.path = path
        self._settings = [settings_of(job) for job in jobs]
        self._offsets: list[list[int]] = [[] for _ in jobs]  # where each job's lines begin
        self._file: Any = None
        self.seconds = [0.0] * len(jobs)
        if resume and path.exists():
            refuse_other_settings(path, _saved_settings(path), jobs)
            self._file = path.open("r+b")
            self._index()

    def _index(self) -> None:
        """Find the chunks, and truncate the file at the first that is damaged or out of order."""
        next_trials = [0] * len(self._offsets)
        end = len(self._file.readline())
        with suppress(ValueError, LookupError, TypeError):
            while (line := self._file.readline()).endswith(b"\n"):
                entry = json.loads(line)
                job, results = entry["job"], _results_in(entry)
                if results.first != next_trials[job] or set(results.columns) != set(Trial._fields):
                    break
                self._offsets[job].append(end)
                self.seconds[job] += entry["seconds"]
                next_trials[job], end = results.trials.stop, end + len(line)
        self._file.truncate(end)

    def append(self, job: int, results: Results, seconds: float) -> None:
        self.create()
        self._offsets[job].append(self._file.seek(0, 2))
        self.seconds[job] += seconds
        self._write({"job": job, "first": results.first, "seconds": seconds, "columns": results.columns})

    def create(self) -> None:
        if self._file is not None:
            return
        if self.path.exists():
            names = (self.path.with_name(f"{self.path.name}.old{n if n > 1 else ''}") for n in count(1))
            older = self.path.replace(next(name for name in names if not name.exists()))
            _log.warning(
                "An earlier run was never finished. Without --resume, its trials are put aside in %s.", older
            )
        self._file = self.path.open("w+b")
        self._write({"journal_version": JOURNAL_VERSION, "jobs": self._settings})

    def _write(self, entry: dict[str, Any]) -> None:
        self._file.write(json.dumps(entry, separators=(",", ":")).encode() + b"\n")
        self._file.flush()

    def is_empty(self) -> bool:
        return not any(self._offsets)

    def chunks(self, job: int) -> Iterator[Results]:
        for offset in list(self._offsets[job]):
            self._file.seek(offset)
            yield _results_in(json.loads(self._file.readline()))

    def close(self) -> None:
        if self._file is not None:
            with suppress(OSError):  # a full disk has been reported already
                self._file.close()

    def discard(self) -> None:
        self.close()
        self.path.unlink(missing_ok=True)


def _results_in(entry: dict[str, Any]) -> Results:
    columns = entry["columns"]
    later = {
        name: [Trial._field_defaults[name]] * len(columns["score"]) for name in ("notes", "ms_per_decision")
    }
    return Results(entry["first"], later | columns)  # older result formats had neither


def _saved_settings(path: Path) -> list[dict[str, Any]]:
    try:
        with path.open("rb") as file:
            header = json.loads(file.readline())
        version, jobs = header["journal_version"], header["jobs"]
        int(jobs[0]["seed"])
    except (ValueError, LookupError, TypeError) as error:
        raise ValueError(f"cannot resume from {path}: it is damaged; run without --resume") from error
    if version != JOURNAL_VERSION:
        raise ValueError(f"cannot resume from {path}: it was made by a newer wumpus-pomdp")
    return jobs

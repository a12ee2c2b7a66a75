"""The data files that a user's agent reads, so that a resumed run never mixes two versions of an agent.

They are found in two ways. A worker process notes the files that Python opens or imports: see
`opened_files`. What a compiled library or another program opens cannot be seen, so a file also counts if an
option, the command or the code names it. No other file counts, however near the agent it lies.

A journal records a digest of each. It records None for a file that the agent writes itself, such as a log,
which may change freely.
"""

from __future__ import annotations

import os
import sysconfig
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

import xxhash

from experiments.isolation.working_copy import SUBMISSION_PREFIX
from experiments.runner.job import Job
from experiments.submissions.user_agent import UserAgent
from wumpus.jit.cache import LAYERS

Digests = dict[str, str | None]  # by a file's path, which is relative to the agent's folder if it lies there

_NO_DATA = "no data"  # missing or empty: an empty file is at most a signal, such as one to pause
_CHANGED_IN_PLAY = "changed in play"  # the agent read some earlier version, which no file will match
_BLOCK_BYTES = 1 << 20

# No file in these folders is the agent's data: they are the system's, Python's and our own.
_OTHERS_FOLDERS = tuple(
    f"{folder}{os.sep}"
    for folder in (
        *("/etc", "/proc", "/sys"),
        *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib")),
        *(Path(__file__).parents[2] / layer for layer in LAYERS),
    )
)
_PACKAGE_FOLDERS = {"site-packages", "dist-packages", "__pycache__"}
_CACHE_SUFFIXES = (".nbi", ".nbc")  # numba's


def _may_be_data(path: str) -> bool:
    """Whether a file that a worker opened can be the agent's own."""
    file = Path(path)
    is_installed = path.startswith(_OTHERS_FOLDERS) or not _PACKAGE_FOLDERS.isdisjoint(file.parts)
    is_cache = file.suffix in _CACHE_SUFFIXES or file.match("*wumpus-*.table*")
    is_submitted = SUBMISSION_PREFIX in path  # the submission's own digest covers it
    return not (is_installed or is_cache or is_submitted)


class DataFiles:
    """The record of one job's data files.

    Args:
        job: The job whose agent reads them.
        outputs: The run's own files, which never count. Nor does the code that the agent's digest covers.

    Attributes:
        digests: What has been recorded so far, in this run and the one that it resumes.
    """

    def __init__(self, job: Job, outputs: Collection[Path]) -> None:
        self.digests: Digests = {}
        self._job = job
        self._agent = job.source if isinstance(job.source, UserAgent) else None
        self._folder = self._agent.folder if self._agent else Path.cwd()
        self._ignored = {self._key(path) for path in outputs}
        if self._agent:
            self._ignored |= {self._key(path) for path in self._agent.digested_files}
        self._play_began = time.time()
        self._only_named: set[str] | None = None  # those that no worker has been seen to open

    def begin_play(self) -> None:
        """Note that the agent is about to be loaded, and so may read or write its files from now on."""
        self._play_began = time.time()

    def update(self, opened: Mapping[str, bool]) -> Digests:
        """Take in the files that the agent opened during a chunk. Returns what is new in the record."""
        if self._job.built_in:
            return {}
        before = dict(self.digests)
        if self._only_named is None:
            self._only_named = self._named()

        for key, is_written in self._data_among(opened).items():
            self._only_named.discard(key)
            if is_written:
                self.digests[key] = None
            elif key not in self.digests:
                self.digests[key] = _CHANGED_IN_PLAY if self._changed_in_play(key) else self._digest(key)

        for key in self._only_named:
            if self._changed_in_play(key):  # which is the only sign that a program or a library writes it
                self.digests[key] = None
            elif key not in self.digests:
                self.digests[key] = self._digest(key)
        return {key: digest for key, digest in self.digests.items() if before.get(key, "") != digest}

    def first_changed(self, journal: Path) -> Path | None:
        """A file that has been edited, removed or added since this journal recorded them, if there is one."""
        for key, digest in self.digests.items():
            if digest is not None and digest != self._digest(key):
                return self._folder / key
        for key in sorted(self._named() - self.digests.keys()):
            # One that appeared while the agent played is its output. Moving a file sets only its ctime.
            status = (self._folder / key).stat()
            if status.st_size and max(status.st_mtime, status.st_ctime) >= journal.stat().st_mtime:
                return self._folder / key
        return None

    def first_newer_than(self, results: Path, opened: Mapping[str, bool]) -> Path | None:
        """A file that was edited after these results were written, if any was. Results record no digests.

        `opened` has the files that the agent opens while it is built.
        """
        is_written = self._data_among(opened)
        for key in sorted(self._named() | is_written.keys()):
            if not is_written.get(key) and self._modified_between(key, results.stat().st_mtime, time.time()):
                return self._folder / key
        return None

    def _data_among(self, opened: Mapping[str, bool]) -> dict[str, bool]:
        """The opened files that count, by their keys."""
        by_key = {self._key(Path(path)): written for path, written in opened.items() if _may_be_data(path)}
        return {key: written for key, written in by_key.items() if key not in self._ignored}

    def _named(self) -> set[str]:
        """The files that the agent's options, command or code name."""
        if self._job.built_in:  # results record the contents of any file that decides its play
            return set()
        files = list(self._job.option_files)
        if self._agent:
            files += self._agent.named_files(self._job.options)
        return {self._key(path) for path in files} - self._ignored

    def _key(self, path: Path) -> str:
        """A path as the journal records it. Links are not followed, so one that is redirected is noticed."""
        absolute = Path(os.path.abspath(path))  # noqa: PTH100
        if absolute.is_relative_to(self._folder):
            return absolute.relative_to(self._folder).as_posix()
        return str(absolute)

    def _changed_in_play(self, key: str) -> bool:
        return self._modified_between(key, self._play_began, time.time())

    def _modified_between(self, key: str, start: float, end: float) -> bool:
        path = self._folder / key
        try:
            return _has_data(path) and start <= path.stat().st_mtime <= end
        except OSError:  # the agent has just removed it, or tried a name that no file can have
            return False

    def _digest(self, key: str) -> str:
        path = self._folder / key
        digest = xxhash.xxh3_64()  # a network's weights may be gigabytes
        with suppress(OSError):
            if _has_data(path):
                with path.open("rb") as file:
                    while block := file.read(_BLOCK_BYTES):
                        digest.update(block)
                return digest.hexdigest()
        return _NO_DATA


def _has_data(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0

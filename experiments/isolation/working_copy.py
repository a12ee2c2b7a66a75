"""The temporary copy of a submission's files in which it plays, and resetting that copy for each world.

The run writes the copy, and the worker process that plays in it keeps a `Snapshot`. Most agents write
nothing, so a reset only looks at each file's size and date, and puts back what has changed.
"""

from __future__ import annotations

import errno
import os
import shutil
import stat
import tempfile
from contextlib import suppress
from importlib.util import cache_from_source
from pathlib import Path
from typing import NamedTuple

SUBMISSION_PREFIX = "wumpus-submission-"  # of the copy's name
TEMPORARY_FOLDER = ".tmp"  # in the copy, in place of the system's
BUILD_FOLDER = ".wumpus-build"  # in the copy, for what is compiled

Files = tuple[tuple[str, bytes], ...]  # relative paths, with "/", and their contents

# A reset spares compiled code, and the folder that multiprocessing makes once for each process.
_SPARED_PREFIXES = (BUILD_FOLDER, "__pycache__", "pymp-")

# What systems say to a name that they cannot have, or that a file and a folder share.
_BAD_NAME = {
    errno.EEXIST,
    errno.EILSEQ,
    errno.EINVAL,
    errno.EISDIR,
    errno.ENAMETOOLONG,
    errno.ENOENT,
    errno.ENOTDIR,
}
_LONG_AGO = 1_000_000_000  # seconds since 1970
_PROBE_BYTES = 100_000


class MachineFault(OSError):
    """The machine that plays an agent has failed it. That stops the run, and is charged to nobody."""


class WorkingCopy:
    """A new temporary folder with a submission's files. A MachineFault says why it cannot be written.

    Attributes:
        folder: Its path.
        left_out: The files whose names this system cannot have, such as "notes?.txt" on Windows.
    """

    def __init__(self, files: Files) -> None:
        # Windows names its temporary folder in short, as RUNNER~1, and a worker must know it by one name.
        self.folder = Path(tempfile.mkdtemp(prefix=SUBMISSION_PREFIX)).resolve()
        self.left_out: list[str] = []
        try:
            (self.folder / TEMPORARY_FOLDER).mkdir()
            for name, content in files:
                self._add(name, content)
        except OSError as error:
            self.remove()
            raise _fault(self.folder, error) from error

    def check_machine(self, runs_programs: bool) -> None:
        """Raise a MachineFault if the copy's disk is full, or forbids programs. An agent would fail there."""
        try:
            with tempfile.NamedTemporaryFile(dir=self.folder.parent, buffering=0) as probe:
                for _ in range(2):  # the write that fills a disk is only cut short
                    probe.write(bytes(_PROBE_BYTES))
                Path(probe.name).chmod(0o700)
                if runs_programs and not os.access(probe.name, os.X_OK):
                    raise OSError(errno.EACCES, "no program may run from there")
        except OSError as error:
            raise _fault(self.folder, error) from error

    def remove(self) -> None:
        """Delete the copy."""
        shutil.rmtree(self.folder, ignore_errors=True)

    def _add(self, name: str, content: bytes) -> None:
        path = self.folder / name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            path.chmod(0o700)  # any of them may be the program to run
        except OSError as error:
            if error.errno not in _BAD_NAME:
                raise
            self.left_out.append(name)


def _fault(folder: Path, error: OSError) -> MachineFault:
    return MachineFault(
        f"{folder.parent} cannot hold a copy: {error.strerror} (TMPDIR can name another folder)"
    )


class _Entry(NamedTuple):
    """A file or a folder, as a snapshot holds it."""

    content: bytes | frozenset[str]  # for a folder, the names in it
    mode: int
    date: int  # long ago and its own, so that any writing or copying shows, however coarse the clock


class Snapshot:
    """The files in a folder as they are now, to which `restore` takes the folder back."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._entries: dict[str, _Entry] = {}  # by path, each folder before what it holds
        self._record(folder)
        self._stamps = {path: self._backdate(path) for path in self._entries}

    def restore(self) -> None:
        """Undo every change to the folder, or raise a MachineFault."""
        changed = []
        try:
            for path, stamp in self._stamps.items():
                if _stamp(path) != stamp:
                    changed.append(path)
                    _put_back(Path(path), self._entries[path])
            for path in changed:  # only now, since putting a file back changes its folder's date
                self._stamps[path] = self._backdate(path)
        except OSError as error:
            raise _fault(self._folder, error) from error

    def _record(self, path: Path) -> None:
        mode = path.lstat().st_mode
        date = _LONG_AGO + 2 * len(self._entries)
        if stat.S_ISREG(mode):
            with suppress(PermissionError):  # on Windows, the agent may have locked it
                self._entries[str(path)] = _Entry(path.read_bytes(), mode, date)
        elif stat.S_ISDIR(mode):
            names = sorted(child.name for child in path.iterdir())
            self._entries[str(path)] = _Entry(frozenset(names), mode, date)
            for name in names:
                if not name.startswith(_SPARED_PREFIXES):
                    self._record(path / name)

    def _backdate(self, path: str) -> tuple[int, ...] | None:
        """Give a file or folder the date of its entry, and return its stamp."""
        date = self._entries[path].date
        os.utime(path, (date, date))
        return _stamp(path)


def _stamp(path: str) -> tuple[int, ...] | None:
    """What changes when a file is written or replaced, or a folder gains or loses a name."""
    try:
        status = os.lstat(path)
    except FileNotFoundError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_mode, status.st_ino


def _put_back(path: Path, entry: _Entry) -> None:
    if os.path.lexists(path):
        if stat.S_IFMT(path.lstat().st_mode) == stat.S_IFMT(entry.mode):
            path.chmod(0o700)
        else:
            _delete(path)
    if isinstance(entry.content, bytes):
        path.write_bytes(entry.content)  # in place, since the agent may hold it open
    else:
        path.mkdir(exist_ok=True)
        for child in list(path.iterdir()):
            if child.name not in entry.content and not child.name.startswith(_SPARED_PREFIXES):
                _delete(child)
    path.chmod(stat.S_IMODE(entry.mode))


def _delete(path: Path) -> None:
    """Delete a file or a folder. Windows deletes no file that is open, such as a log, so that is emptied."""
    if path.is_dir() and not path.is_symlink():
        path.chmod(0o700)
        for child in list(path.iterdir()):
            _delete(child)
        with suppress(OSError):
            path.rmdir()
        return
    try:
        path.unlink()
    except PermissionError:
        with suppress(OSError):
            path.write_bytes(b"")
    if path.suffix == ".py":  # or its bytecode could pass for that of the next file of this name
        Path(cache_from_source(str(path))).unlink(missing_ok=True)

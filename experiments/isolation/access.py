"""What a submission may read and write, and holding a process to that.

It may write in its own copy. It may read that, and the installed software: the system's folders, Python's,
and the programs on the PATH. All else is closed, so a classmate's work is out of reach wherever it lies.

On Linux the kernel enforces this with Landlock, which needs no privileges and also holds the programs that
the process starts. Elsewhere an audit hook checks the files that Python opens, and nothing more.
docs/teacher/fair-marks.md says what each does not stop.
"""

from __future__ import annotations

import errno
import importlib
import os
import shutil
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_SYSTEM_FOLDERS = (
    *("/bin", "/etc", "/lib", "/lib32", "/lib64", "/opt", "/proc", "/sbin", "/sys", "/usr"),
    *("/gnu/store", "/nix/store", "/run/systemd/resolve", "/snap"),
    *("/Library", "/System", "/var/db/timezone"),  # macOS's
)
_SOFTWARE_VARIABLES = ("CLASSPATH", "JAVA_HOME", "LD_LIBRARY_PATH", "SYSTEMROOT")

# multiprocessing keeps its locks in /dev/shm.
_DEVICES = (os.devnull, "/dev/fd", "/dev/full", "/dev/random", "/dev/shm", "/dev/urandom", "/dev/zero")


@dataclass(frozen=True)
class Access:
    """What a marking adds to the rule for reading. The paths are absolute, and have no links in them.

    Where one path lies within another, the inner one decides. So a class in /opt stays closed, and a virtual
    environment in the class's folder stays open.

    Attributes:
        hidden: What is closed even if it lies among the installed software.
        readable: What the teacher has opened to every submission.
    """

    hidden: tuple[Path, ...] = ()
    readable: tuple[Path, ...] = ()


def has_landlock() -> bool:
    """Return whether this system's kernel offers Landlock."""
    if sys.platform != "linux":
        return False
    import landlockpy

    try:
        return landlockpy.supported()
    except OSError:  # a container's filter of system calls may refuse even the question
        return False


def isolation_notice(on_cluster: bool) -> str:
    """Return one line that tells the teacher what keeps the submissions apart."""
    if on_cluster:
        return "Isolation: Landlock on the cluster's machines that have it, and an audit hook on the others."
    if has_landlock():
        return "Isolation: Landlock. A submission writes only in its own copy, and reads no other's work."
    return (
        "Isolation: an audit hook, for lack of Landlock. It holds Python code, but not Java, C++ or programs."
    )


def confine(copy: Path, access: Access, needed: Collection[Path]) -> None:
    """Hold this thread, and all that it starts, to a submission's rights. That cannot be undone.

    Args:
        copy: The submission's own folder.
        access: What the marking hides and opens.
        needed: Further files and folders that playing it has to read.
    """
    hidden = _real([*access.hidden, copy.parent, _home()]) - set(access.readable)
    readable = _without(hidden, _real([*_installed_software(), *needed, *access.readable]))
    writable = [copy, *_without(hidden, _real(_DEVICES))]
    # To import a module, Python must list its folder, even one that also holds something hidden.
    listable = _real([*sys.path, *access.readable]) - hidden
    listable |= _real(path.parent for path in needed if path.suffix == ".py")
    if has_landlock():
        _enforce_landlock(listable, readable, writable)
    else:
        sys.addaudithook(_AuditHook(listable, readable, writable).check)
    importlib.invalidate_caches()  # or an import would find a module that can no longer be read


def _installed_software() -> Iterator[str | Path]:
    yield from _SYSTEM_FOLDERS
    yield from (sys.prefix, sys.base_prefix, *sys.path)
    for variable in _SOFTWARE_VARIABLES:
        yield from filter(None, os.environ.get(variable, "").split(os.pathsep))
    for folder in os.get_exec_path():
        yield installation_of(Path(folder))
    for compiler in filter(None, map(shutil.which, ("g++", "java", "javac"))):  # each may be a link
        yield installation_of(Path(compiler).resolve().parent)


def installation_of(folder: Path) -> Path:
    """Return all that belongs with a folder of programs: PREFIX for PREFIX/bin, else the folder itself."""
    prefix = folder.parent
    holds_users_files = prefix == _home() / ".local" or _home().is_relative_to(prefix)
    return prefix if folder.name == "bin" and not holds_users_files else folder


def _home() -> Path:
    return Path(os.path.expanduser("~"))  # noqa: PTH111  (Path.home raises for a user who has none)


def _real(paths: Iterable[str | Path]) -> set[Path]:
    return {Path(os.path.realpath(path)) for path in paths}


def _without(hidden: Collection[Path], paths: Iterable[Path]) -> list[Path]:
    """Return these paths, with a folder that holds something hidden replaced by the rest of what it holds.

    Landlock can only open a folder with all that is in it.
    """
    kept = []
    for path in paths:
        if path in hidden:
            continue
        if not any(inner.is_relative_to(path) for inner in hidden):
            kept.append(path)
            continue
        with suppress(OSError):
            kept += _without(hidden, [child for child in path.iterdir() if not child.is_symlink()])
    return kept


def _enforce_landlock(listable: Iterable[Path], readable: Iterable[Path], writable: Iterable[Path]) -> None:
    from landlockpy import AccessFS, AccessNet, Ruleset, Scope

    reading = AccessFS.READ_FILE | AccessFS.READ_DIR | AccessFS.EXECUTE
    for_files = AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.EXECUTE | AccessFS.TRUNCATE
    with Ruleset(handled_net=AccessNet.NONE, scoped=Scope.SIGNAL) as ruleset:
        for paths, rights in (
            (listable, AccessFS.READ_DIR),
            (readable, reading),
            (writable, ruleset.handled_fs),
        ):
            for path in paths:
                with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                    ruleset.allow_path(path, rights if path.is_dir() else rights & for_files)
        ruleset.restrict()


# For each of Python's audit events, the positions of the arguments that it reads, and of those it changes.
_PATH_ARGUMENTS: dict[str, tuple[tuple[int, ...], tuple[int, ...]]] = {
    "open": ((0,), ()),  # or changes, as its flags say
    "os.listdir": ((0,), ()),
    "os.scandir": ((0,), ()),
    "os.chmod": ((), (0,)),
    "os.chown": ((), (0,)),
    "os.link": ((), (0, 1)),
    "os.mkdir": ((), (0,)),
    "os.remove": ((), (0,)),
    "os.rename": ((), (0, 1)),
    "os.rmdir": ((), (0,)),
    "os.symlink": ((), (1,)),
    "os.truncate": ((), (0,)),
    "os.utime": ((), (0,)),
    "shutil.rmtree": ((), (0,)),
    "sqlite3.connect": ((), (0,)),
    "_winapi.CopyFile2": ((0,), (1,)),  # shutil.copy2 on Windows, since Python 3.12
}
_WRITING_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_TRUNC


class _AuditHook:
    """Raises a PermissionError, as Landlock would, when Python is about to touch a file that is closed."""

    def __init__(self, listable: Iterable[Path], readable: Iterable[Path], writable: Iterable[Path]) -> None:
        self._listable = set(map(_comparable, listable))
        self._writable = tuple(map(_comparable, writable))
        self._readable = tuple(map(_comparable, readable)) + self._writable

    def check(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _PATH_ARGUMENTS:
            return
        read, changed = _PATH_ARGUMENTS[event]
        if event == "open" and arguments[2] & _WRITING_FLAGS:
            changed = read
        if event == "os.mkdir" and os.path.isdir(arguments[0]):  # noqa: PTH112
            return  # it fails as it always does, which `exist_ok` relies on
        is_listing = event == "os.listdir" and isinstance(arguments[0], str)
        if is_listing and _comparable(arguments[0]) in self._listable:
            return
        for positions, allowed in (read, self._readable), (changed, self._writable):
            for position in positions:
                path = arguments[position]
                is_descriptor = isinstance(path, int)
                if not is_descriptor and not _comparable(path or os.curdir).startswith(allowed):
                    raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)


def _comparable(path: Any) -> str:
    """Return a path as a text that begins with the text of every folder that holds it."""
    return os.path.normcase(os.path.realpath(os.fsdecode(path))).rstrip(os.sep) + os.sep

"""Keeping the kernels' machine code between runs.

numba's cache looks only at the file that a function is in. But a kernel's machine code also holds its callees
and the constants that it names, wherever they come from. So here an entry is stamped with a digest of its
module and of all our modules that this imports, directly or not.
"""

from __future__ import annotations

import ast
import hashlib
import os
import re
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from wumpus.support.files import check_writable

LAYERS = ("wumpus", "belief", "planners", "experiments")

_ROOT = Path(__file__).parents[2]
_IMPORT_STATEMENT = re.compile(r"^ *(?:from [\w.]+ )?import (?:\([^)]*|.*)", re.MULTILINE)
_config_lock = threading.Lock()
_earlier_cache_dirs: list[str] = []  # values of NUMBA_CACHE_DIR that can now only be read


class KernelCache(FunctionCache):
    """numba's cache, made to notice edits in other files and to survive a damaged file or a full disk."""

    def __init__(self, function: Callable[..., Any]) -> None:
        source = Path(function.__code__.co_filename)
        stamp = _digest_with_imports(source)
        with _numba_cache_dir(_writable_cache_dir(source.parent)):
            super().__init__(function)
        self._cache_file._source_stamp = stamp
        if _earlier_cache_dirs:
            with suppress(OSError):
                _copy_stored_code(function, Path(self.cache_path))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Return the stored machine code for these argument types, or None if there is none that loads."""
        # numba's own would first import its whole compiler, and scipy with it, which takes half a second.
        rtsys.initialize(target_context)
        try:
            return self._load_overload(sig, target_context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        """Store machine code if that can be done. A run never fails for the sake of its cache."""
        with suppress(Exception):
            super().save_overload(sig, data)

    def holds(self, sig: Any, target_context: Any) -> bool:
        """Return whether machine code for these argument types is stored, without loading it."""
        with suppress(Exception):
            return self._index_key(sig, target_context.codegen()) in self._cache_file._load_index()
        return False


# Where the machine code is kept.


def cache_kernels_in(folder: Path) -> None:
    """Keep the machine code of the kernels that are first used from now on in this folder.

    It is for a process that may no longer write where that code is stored. It can still read it from there.
    """
    _earlier_cache_dirs[:] = numba.config.CACHE_DIR, "", _users_cache_dir()  # in numba's order
    os.environ["NUMBA_CACHE_DIR"] = str(folder)
    numba.config.reload_config()
    _writable_cache_dir.cache_clear()


def kernel_folders() -> list[Path]:
    """Return the folders that hold our kernels' source, or may hold their machine code."""
    return [*(_ROOT / layer for layer in LAYERS), Path(numba.config.CACHE_DIR), Path(_users_cache_dir())]


def _copy_stored_code(function: Callable[..., Any], target: Path) -> None:
    """Copy a kernel's files to its new folder, from the first of the earlier places that has any."""
    source = Path(function.__code__.co_filename)
    for cache_dir in _earlier_cache_dirs:
        place = Path(cache_dir, target.name) if cache_dir else source.parent / "__pycache__"
        if files := list(place.glob(f"{source.stem}.{function.__qualname__}-*.nb?")):
            for file in files:
                shutil.copyfile(file, target / file.name)
            return


@cache
def _writable_cache_dir(folder: Path) -> str:
    """Return the NUMBA_CACHE_DIR for the kernels in a folder, which is "" to keep them beside their source.

    The choice is the one that numba would make. But numba tries each place with `tempfile`, which on Windows
    spins for ever in a folder that cannot be written.
    """
    chosen = numba.config.CACHE_DIR
    if chosen and _can_write_in(Path(chosen)):
        return chosen
    if _can_write_in(folder / "__pycache__"):
        return ""
    if _can_write_in(Path(_users_cache_dir())):
        return _users_cache_dir()
    raise OSError(f"there is no writable folder for the kernels of {folder}")


def _users_cache_dir() -> str:
    from platformdirs import user_cache_dir

    return user_cache_dir("numba", appauthor=False)


def _can_write_in(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        check_writable(folder / "kernel")
    except (OSError, ValueError):
        return False
    return True


@contextmanager
def _numba_cache_dir(folder: str) -> Iterator[None]:
    with _config_lock:
        before = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = folder
        try:
            yield
        finally:
            numba.config.CACHE_DIR = before


# What the machine code depends on.


@cache
def _digest_with_imports(source: Path) -> str:
    """Return a digest of a source file and of all our files that it imports, directly or not."""
    reached = {source}
    unread = [source]
    while unread:
        new = imported_files(unread.pop()) - reached
        reached |= new
        unread += new
    return hashlib.sha256(b"".join(sorted(map(_digest, reached)))).hexdigest()


@cache
def _digest(source: Path) -> bytes:
    return hashlib.sha256(source.read_bytes()).digest()


@cache
def imported_files(source: Path) -> frozenset[Path]:
    """Return the files of our modules that a source file imports.

    Parsing every file would slow each start, so this takes the words of its import statements: "wumpus.terms"
    and "GOLD" for `from wumpus.terms import GOLD`.
    """
    statements = _IMPORT_STATEMENT.findall(source.read_text(encoding="utf-8"))
    names = set(re.findall(r"[\w.]+", " ".join(statements)))
    files = set()
    for module in names:
        if module.startswith(LAYERS):
            members = _members_of(module)
            files.add(_file_of(module))
            files.update(_file_of(members[name]) for name in members.keys() & names)
    return frozenset(file for file in files if file is not None)


@cache
def _file_of(module: str) -> Path | None:
    """Return the source file of one of our modules, or None if there is no such module."""
    for ending in ".py", "/__init__.py":
        file = _ROOT / (module.replace(".", "/") + ending)
        if file.is_file():
            return file
    return None


@cache
def _members_of(module: str) -> dict[str, str]:
    """Return the module behind each name of a package: its submodules, and the lazy exports in its stub."""
    file = _file_of(module)
    if file is None or file.name != "__init__.py":
        return {}
    members = {path.stem: f"{module}.{path.stem}" for path in file.parent.iterdir()}
    stub = file.with_suffix(".pyi")
    if stub.is_file():
        for statement in ast.parse(stub.read_bytes()).body:
            if isinstance(statement, ast.ImportFrom) and statement.module:
                members |= {export.name: f"{module}.{statement.module}" for export in statement.names}
    return members

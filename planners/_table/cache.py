"""A folder of arrays that took time to build. Nothing depends on it: any fault only means building again."""

from __future__ import annotations

import hashlib
import logging
import os
import re
import time
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import platformdirs

from wumpus._files import DRAFT_SUFFIX, atomic_write
from wumpus._jit import Array

DEFAULT_CAP_MB = 2000

_ABANDONED_AFTER_SECONDS = 600
# The folder may be one that the user keeps other things in, so only names like these are ever deleted.
_OUR_NAMES = re.compile(rf"\.?wumpus-[0-9a-f]{{24}}\.npz(\.\w+\{DRAFT_SUFFIX})?")

_log = logging.getLogger("planners")

Arrays = dict[str, Array]


def cache_folder() -> Path:
    chosen = os.environ.get("WUMPUS_CACHE_DIR")
    return (
        Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("wumpus-pomdp", appauthor=False)
    )


def cap_in_bytes() -> int:
    text = os.environ.get("WUMPUS_CACHE_MB", "").strip() or str(DEFAULT_CAP_MB)
    if not text.isdecimal():
        raise ValueError(f"WUMPUS_CACHE_MB must be a whole number of megabytes, not {text!r}")
    return int(text) * 1_000_000


def cached(key: str, names: Iterable[str], build: Callable[[], Arrays]) -> Arrays:
    """The arrays stored under `key`, or else those that `build` gives, which are stored for next time."""
    cap = cap_in_bytes()
    path = cache_folder() / f"wumpus-{hashlib.sha256(key.encode()).hexdigest()[:24]}.npz"
    arrays = _read(path, key, names)
    if arrays is None:
        arrays = build()
        try:
            _write(path, key, arrays, cap)
        except OSError as error:
            _log.warning(
                "Tables cannot be kept in %s (%s), so each run builds them anew. Set WUMPUS_CACHE_DIR to "
                "another folder.",
                path.parent,
                error.strerror or error,
            )
    return arrays


def _read(path: Path, key: str, names: Iterable[str]) -> Arrays | None:
    try:
        with zipfile.ZipFile(path) as archive:
            if _read_array(archive, "key") != key:
                raise ValueError("it holds another table")
            arrays = {name: _read_array(archive, name) for name in names}
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return None
    except Exception as error:  # damage can surface as almost any error from zipfile or numpy
        _log.warning("The cached table %s is damaged (%s), so it is built anew.", path, error)
        return None
    with suppress(OSError):
        os.utime(path)  # eviction goes by last use
    return arrays


def _read_array(archive: zipfile.ZipFile, name: str) -> Array:
    with archive.open(f"{name}.npy") as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # zipfile tests its checksum only on reaching the end
            raise ValueError("an array is longer than its header says")
    return array


def _write(path: Path, key: str, arrays: Arrays, cap: int) -> None:
    size = sum(array.nbytes + 1000 for array in arrays.values())
    if size > cap:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    _evict(path.parent, cap - size)
    with atomic_write(path, durable=False) as file:
        np.savez(file, key=key, **arrays)  # type: ignore[arg-type]
    _evict(path.parent, cap)  # another run may have written meanwhile


def _evict(folder: Path, room: int) -> None:
    """Delete what killed runs left behind, and the entries used longest ago until the rest fit in `room`."""
    entries = []
    for path in folder.iterdir():
        if not _OUR_NAMES.fullmatch(path.name):
            continue
        with suppress(OSError):  # another run may be evicting too
            status = path.stat()
            if path.suffix != DRAFT_SUFFIX:
                entries.append((status.st_mtime, status.st_size, path))
            elif time.time() - status.st_mtime > _ABANDONED_AFTER_SECONDS:
                path.unlink()
    for _, size, path in sorted(entries, reverse=True):
        room -= size
        if room < 0:
            with suppress(OSError):
                path.unlink()

"""A folder of arrays that took time to build. Nothing depends on it: any fault only means building again.

An entry is one file: its arrays in .npy format, one after another, and then a checksum of them and of its
key. The folder has a cap on its size, and the entries used longest ago make room for new ones. `cached` is
the way in, and `RecentArrays` keeps the last few entries in memory as well.
"""

from __future__ import annotations

import hashlib
import logging
import os
import re
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from io import BufferedReader
from pathlib import Path

import numpy as np
import platformdirs
import xxhash
from cachetools import LRUCache

from wumpus.jit.kernels import Array
from wumpus.jit.vectors import aligned_empty
from wumpus.support.files import DRAFT_SUFFIX, atomic_write

DEFAULT_CAP_MB = 2000

_LAYOUT = 2  # part of every name, so an entry of another layout is never read, and is evicted in time
_HEADER_BYTES = 1000  # more than an array's header takes
_ABANDONED_AFTER_SECONDS = 600  # by when a draft is that of a run that was killed
# The folder may be one that the user keeps other things in, so only names like these are ever deleted.
_OUR_NAMES = re.compile(rf"\.?wumpus-[0-9a-f]{{24}}\.table(\.\w+\{DRAFT_SUFFIX})?")

_log = logging.getLogger("planners")

Arrays = dict[str, Array]


def cache_folder() -> Path:
    """Return the folder that WUMPUS_CACHE_DIR names, or else one in the user's cache folder."""
    chosen = os.environ.get("WUMPUS_CACHE_DIR")
    if chosen:
        return Path(chosen).expanduser()
    return platformdirs.user_cache_path("wumpus-pomdp", appauthor=False)


def cap_in_bytes() -> int:
    """Return the most that the folder may hold, by WUMPUS_CACHE_MB. A bad value raises a ValueError."""
    text = os.environ.get("WUMPUS_CACHE_MB", "").strip() or str(DEFAULT_CAP_MB)
    if not text.isdecimal():
        raise ValueError(f"WUMPUS_CACHE_MB must be a whole number of megabytes, not {text!r}")
    return int(text) * 1_000_000


def cached(key: str, names: Sequence[str], build: Callable[[], Arrays]) -> Arrays:
    """Return the arrays stored under `key`. If there are none, `build` them and store them for next time.

    `names` are the keys of what `build` returns, in its order.
    """
    cap = cap_in_bytes()
    digest = hashlib.sha256(f"{_LAYOUT} {key}".encode()).hexdigest()
    path = cache_folder() / f"wumpus-{digest[:24]}.table"
    arrays = _read(path, key, names)
    if arrays is None:
        arrays = build()
        try:
            _write(path, key, arrays, cap)
        except OSError as error:
            _warn_once(path.parent, error.strerror or "no room left")
    return arrays


class RecentArrays:
    """The entries used last, in memory. Unlike `lru_cache`, it drops an old one before it loads a new one."""

    def __init__(self, n_entries: int) -> None:
        self._entries: LRUCache[str, Arrays] = LRUCache(n_entries)
        self._lock = threading.Lock()

    def get(self, key: str, load: Callable[[], Arrays]) -> Arrays:
        """Return the entry with this key, which `load` fetches if it is not in memory."""
        with self._lock:
            if key not in self._entries:
                if len(self._entries) == self._entries.maxsize:
                    self._entries.popitem()
                self._entries[key] = load()
            return self._entries[key]


@cache
def _warn_once(folder: Path, cause: str) -> None:
    advice = "Set WUMPUS_CACHE_DIR to another folder."
    _log.warning("Tables cannot be kept in %s (%s), so each run builds them anew. %s", folder, cause, advice)


def _read(path: Path, key: str, names: Sequence[str]) -> Arrays | None:
    """Return the entry in this file, or None if it is missing or damaged."""
    try:
        with path.open("rb") as file:
            arrays = {name: _read_array(file) for name in names}
            checksum = _checksum(key, arrays)
            if file.read(len(checksum) + 1) != checksum:  # one byte more, to see that the file ends there
                raise ValueError("its checksum is wrong")
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return None
    except Exception:  # a damaged header can surface as almost any error from numpy's parser
        _log.warning("The cached table %s is damaged, so it is built anew.", path)
        return None
    with suppress(OSError):
        os.utime(path)  # eviction goes by last use
    return arrays


def _read_array(file: BufferedReader) -> Array:
    """Return the next array in a file. Unlike numpy's reader, this aligns it for the kernels' vectors."""
    np.lib.format.read_magic(file)
    shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    array = aligned_empty(shape, dtype)  # which refuses a dtype of objects
    file.readinto(array.reshape(-1).view(np.uint8).data)
    return array


def _checksum(key: str, arrays: Arrays) -> bytes:
    checksum = xxhash.xxh3_64(key.encode())  # zlib's CRC would take a tenth of the time of a standard run
    for name, array in arrays.items():
        checksum.update(f"{name} {array.dtype.descr} {array.shape}".encode())
        checksum.update(np.ascontiguousarray(array).data)
    return checksum.digest()


def _write(path: Path, key: str, arrays: Arrays, cap: int) -> None:
    """Store an entry, unless it alone would pass the cap."""
    size = sum(array.nbytes + _HEADER_BYTES for array in arrays.values())
    if size > cap:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    _evict(path.parent, cap - size)
    with atomic_write(path, durable=False) as file:
        for array in arrays.values():
            np.lib.format.write_array(file, np.ascontiguousarray(array), allow_pickle=False)
        file.write(_checksum(key, arrays))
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

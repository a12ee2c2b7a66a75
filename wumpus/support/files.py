"""Files: writing one so that it is either whole or untouched, and reading one as text."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

DRAFT_SUFFIX = ".draft"

_open_drafts: set[Path] = set()

# Beautiful Soup would print that it "could not decode" an empty file.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


@contextmanager
def atomic_write(path: Path, durable: bool = True) -> Iterator[BinaryIO]:
    """Write to a draft beside `path`, which takes its place only if the block ends well.

    A `durable` file is on the disk before it replaces the old one, so a power cut cannot lose both.
    """
    target = path.resolve()  # write through a link, not over it
    draft = _draft_for(target)
    _open_drafts.add(draft)
    try:
        with draft.open("xb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):  # the error of a full disk names no file
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        with suppress(OSError):
            draft.unlink()
        _open_drafts.discard(draft)


def check_writable(path: Path) -> None:
    """Raise a ValueError now, with the cause, if `atomic_write` would fail to make this file later."""
    if path.is_dir():
        raise ValueError(f"cannot write {path}: it is a folder")
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        raise ValueError(f"cannot write {path}: it is read-only, or no ordinary file")
    if not path.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {path.parent}")
    draft = _draft_for(path.resolve())
    try:
        draft.open("xb").close()
    except OSError as error:
        raise ValueError(f"cannot write {path}: {error.strerror}") from error
    draft.unlink()


def _draft_for(path: Path) -> Path:
    """Return a fresh name beside `path`.

    `tempfile` is not used, since on Windows it tries for ever in a folder that cannot be written.
    """
    return path.with_name(f".{path.name[:50]}.{os.urandom(4).hex()}{DRAFT_SUFFIX}")


def discard_drafts() -> None:
    """Remove every unfinished file, for a process that is about to exit without unwinding."""
    for draft in list(_open_drafts):
        with suppress(OSError):
            draft.unlink()


def check_size(path: Path, max_bytes: int) -> None:
    """Refuse a file of more than `max_bytes`, before any of it is read."""
    if path.stat().st_size > max_bytes:
        raise ValueError(f"{path} is over {max_bytes:,} bytes, the limit for such a file")


def decode_text(data: bytes) -> str:
    """Decode by the byte order mark if there is one, else as UTF-8, else as Windows-1252."""
    from bs4.dammit import UnicodeDammit  # most runs read no text

    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def read_text(path: Path) -> str:
    """Return a file's text, with "\\n" for every line ending."""
    return decode_text(path.read_bytes()).replace("\r\n", "\n").replace("\r", "\n")

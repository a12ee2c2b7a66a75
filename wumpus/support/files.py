"""Files: writing one so that it is either whole or untouched, and reading one as text."""

from __future__ import annotations

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

DRAFT_SUFFIX = ".draft"

_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "cp1252"]

_open_drafts: set[Path] = set()


@contextmanager
def atomic_write(path: Path, durable: bool = True) -> Iterator[BinaryIO]:
    """Write to a draft beside `path`, which takes its place only if the block ends well.

    A `durable` file is on the disk before it replaces the old one, so a power cut cannot lose both.
    """
    path = path.resolve()  # write through a link, not over it
    draft = path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}{DRAFT_SUFFIX}")
    _open_drafts.add(draft)
    try:
        with draft.open("xb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()
        _open_drafts.discard(draft)


def discard_drafts() -> None:
    """Remove every unfinished file, for a process that is about to exit without unwinding."""
    for draft in list(_open_drafts):
        with suppress(OSError):
            draft.unlink()


def decode_text(data: bytes) -> str:
    """From UTF-8, UTF-16 or Windows-1252."""
    from charset_normalizer import from_bytes  # most runs read no text

    # The threshold is raised because a grid is all punctuation, which the default takes for noise.
    match = from_bytes(data, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False).best()
    if match is None:
        raise ValueError("it is not a text file in UTF-8, UTF-16 or Windows-1252")
    return str(match)


def read_text(path: Path) -> str:
    """A file's text, with "\\n" for every line ending."""
    return decode_text(path.read_bytes()).replace("\r\n", "\n").replace("\r", "\n")

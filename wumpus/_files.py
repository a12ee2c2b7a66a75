"""Files: writing one so that it is either whole or untouched, and telling how one is encoded."""

from __future__ import annotations

import codecs
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

DRAFT_SUFFIX = ".draft"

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


def encoding_of(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(2)
        if start in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            return "utf-16"
        if b"\0" in start:
            return "utf-16-be" if start[0] == 0 else "utf-16-le"
        file.seek(0)
        decoder = codecs.getincrementaldecoder("utf-8")()
        try:
            while block := file.read(1 << 20):
                decoder.decode(block)
        except UnicodeDecodeError:
            return "cp1252"
    return "utf-8-sig"

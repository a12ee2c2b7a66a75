"""Checking a file that is to be written, before the work that it would hold."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

from wumpus.support.extras import import_extra

PICTURE_SUFFIXES = (".pdf", ".svg", ".png")


def check_writable(path: Path) -> None:
    """Raise now what writing this file would raise after the run."""
    if path.is_dir():
        raise ValueError(f"cannot write {path}: it is a folder")
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        raise ValueError(f"cannot write {path}: it is read-only, or no ordinary file")
    try:
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        cause = error.strerror if path.parent.is_dir() else f"there is no folder {path.parent}"
        raise ValueError(f"cannot write {path}: {cause}") from error


def check_output(path: Path, *suffixes: str) -> None:
    """Insisting on the suffix keeps a typing mistake from overwriting some other file."""
    check_writable(path)
    if path.suffix.lower() not in suffixes:
        raise ValueError(f"cannot write {path}: its name must end in {' or '.join(suffixes)}")


def check_result_path(path: Path, other_suffix: str = ".csv") -> None:
    check_output(path, other_suffix, ".parquet")
    if path.suffix.lower() == ".parquet":
        import_extra("pyarrow", "parquet")

"""A submission's files, from a folder, a lone file or a zip archive.

They are read into memory, within limits, and never unpacked in place. A lone file is a submission of one
file, and an archive counts as a folder of its name.
"""

from __future__ import annotations

import io
import os
import re
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath

MAX_BYTES = 100_000_000  # of one submission, unpacked
MAX_FILES = 5000
MAX_NESTING = 3  # archives within archives

_CLUTTER = re.compile(r"\..*|__MACOSX|__pycache__|node_modules|site-packages|venv|Thumbs\.db|desktop\.ini")
_OTHER_ARCHIVES = (".rar", ".7z", ".tar", ".gz", ".tgz", ".bz2", ".xz")


def is_clutter(name: str) -> bool:
    """Whether a file or folder of this name is what systems and tools leave among a student's files."""
    return _CLUTTER.fullmatch(name) is not None


def files_of(path: Path) -> dict[str, bytes]:
    """A submission's files by their relative paths. A ValueError says why it cannot be read."""
    reader = _Reader()
    try:
        if path.is_dir():
            reader.add_folder(path)
        else:
            reader.add_file(path, path.name)
    except OSError as error:
        raise ValueError(f"it cannot be read: {error.strerror}") from None
    if reader.files and all(name.lower().endswith(_OTHER_ARCHIVES) for name in reader.files):
        raise ValueError(f"{min(reader.files)} is no zip archive, and only those are unpacked")
    return reader.files


class _Reader:
    """Gathers one submission's files, and counts them against the limits before it reads them."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self._n_bytes = 0
        self._n_files = 0

    def add_folder(self, top: Path) -> None:
        real_top = top.resolve()
        for folder, subfolders, names in os.walk(top):
            subfolders[:] = sorted(name for name in subfolders if not is_clutter(name))
            for name in sorted(names):
                path = Path(folder, name)
                # A link could lead to another student's work.
                if not is_clutter(name) and path.resolve().is_relative_to(real_top):
                    self.add_file(path, path.relative_to(top).as_posix())

    def add_file(self, path: Path, name: str) -> None:
        if path.is_file():
            self._add(name, path.stat().st_size, path.read_bytes, depth=0)

    def _add(self, name: str, size: int, read: Callable[[], bytes], depth: int) -> None:
        """Add a file, or the files in it if it is an archive. It lies within `depth` archives itself."""
        self._n_bytes += size
        self._n_files += 1
        if self._n_bytes > MAX_BYTES or self._n_files > MAX_FILES:
            raise ValueError(
                f"it is too large: the limits are {MAX_BYTES // 10**6} MB unpacked, and {MAX_FILES:,} files"
            )
        if not name.lower().endswith(".zip"):
            self.files[name] = read()
            return
        if depth == MAX_NESTING:
            raise ValueError(f"{name} is past the limit of {MAX_NESTING} archives within each other")
        try:
            self._add_archive(name, zipfile.ZipFile(io.BytesIO(read())), depth + 1)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError) as error:
            cause = "it has a password" if "password" in str(error) else error
            raise ValueError(f"the archive {name} cannot be unpacked: {cause}") from None

    def _add_archive(self, name: str, archive: zipfile.ZipFile, depth: int) -> None:
        folder = name[: -len(".zip")]
        for member in archive.infolist():
            inner = PurePosixPath(member.filename.replace("\\", "/"))
            has_drive = re.match("[A-Za-z]:", str(inner))
            if inner.is_absolute() or has_drive or ".." in inner.parts:
                raise ValueError(
                    f"the archive {name} has a path that leads outside its folder: {str(inner)[:80]}"
                )
            is_folder = member.filename.endswith(("/", "\\"))
            if not is_folder and not any(map(is_clutter, inner.parts)):
                self._add(f"{folder}/{inner}", member.file_size, partial(_unpack, archive, member), depth)


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """A member's contents, of no more than the size that it claims."""
    # Other methods can expand without bound in one read.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile("it uses an unusual compression; zip it with the default one")
    with archive.open(member) as file:
        return file.read(member.file_size)

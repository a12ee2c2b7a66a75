"""The files in a folder or an archive: first listed, and then read into memory within limits.

Nothing is unpacked in place. A `Listing` knows each file's size and how to read it, so a whole class can be
listed at once, and read one submission at a time. Within a submission, an archive counts as a folder of its
name.
"""

from __future__ import annotations

import io
import os
import re
import tarfile
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import BinaryIO, NamedTuple, NoReturn

MAX_BYTES = 100_000_000  # of one submission, unpacked
MAX_FILES = 5000
MAX_NESTING = 3  # archives within archives

ARCHIVE_SUFFIX = re.compile(r"\.(zip|tgz|tar(\.(gz|bz2|xz))?)$", re.IGNORECASE)

_CLUTTER = re.compile(r"\..*|__MACOSX|__pycache__|node_modules|site-packages|venv|Thumbs\.db|desktop\.ini")
_OTHER_ARCHIVES = (".rar", ".7z", ".gz", ".bz2", ".xz")
_UTF8_NAME = 0x800  # the flag of a zip archive's member

# A generator's worlds are many small files, whose names differ only in a number.
_NUMBERED_FILE = re.compile(r"\d+\.txt$")
_MIN_GENERATED_WORLDS = 100
_MAX_WORLD_BYTES = 1000


class Stored(NamedTuple):
    """A file that has not been read yet."""

    size: int
    read: Callable[[], bytes]
    levels_up: int = 0  # for a link, how many folders its target lies above it


# By relative paths, with "/". A path that ends in "/" is a folder, so that an empty one is not lost.
Listing = dict[str, Stored]

_FOLDER = Stored(0, bytes)


def is_clutter(name: str) -> bool:
    """Whether a file or folder of this name is what systems and tools leave among a student's files."""
    return _CLUTTER.fullmatch(name) is not None


# Listing


def list_files(path: Path, ignored: Collection[Path] = ()) -> Listing:
    """The files in a folder or an archive, but for clutter and the `ignored` entries of the folder."""
    if path.is_file() and ARCHIVE_SUFFIX.search(path.name):
        return _list_archive(path.name, path)
    if not path.is_dir():
        raise ValueError(f"{path} is no folder, and no zip or tar archive")
    left_out = {other.resolve() for other in ignored}
    listing: Listing = {}
    for entry in path.iterdir():
        if is_clutter(entry.name) or entry.resolve() in left_out:
            continue
        if entry.is_dir():
            listing |= _list_folder(entry)
        elif entry.is_file():
            listing[entry.name] = Stored(entry.stat().st_size, entry.read_bytes)
    return listing


def _list_folder(top: Path) -> Listing:
    """The files under a folder, by paths that begin with its name."""
    listing = {}
    for folder, subfolders, names in os.walk(top, onerror=_raise):
        subfolders[:] = [name for name in subfolders if not is_clutter(name)]
        prefix = Path(folder).relative_to(top.parent).as_posix()
        listing[f"{prefix}/"] = _FOLDER
        files = {}
        for name in names:
            path = Path(folder, name)
            if not is_clutter(name) and path.is_file():
                files[f"{prefix}/{name}"] = Stored(path.stat().st_size, path.read_bytes, _levels_up(path))
        listing |= _without_generated_worlds(files)
    return listing


def _raise(error: OSError) -> NoReturn:
    raise error


def _levels_up(path: Path) -> int:
    if not path.is_symlink():
        return 0
    target = path.resolve()
    folder = path.parent.resolve()
    return sum(not target.is_relative_to(above) for above in (folder, *folder.parents))


def _list_archive(name: str, source: Path | BinaryIO) -> Listing:
    """The files in an archive. Messages call it `name`."""
    try:
        members = list(_zip_members(source) if name.lower().endswith(".zip") else _tar_members(source))
    except Exception as error:  # each format and compression has errors of its own
        raise ValueError(_cannot_unpack(name, error)) from None
    # Damage within a class's download is no fault of the student whose file it has hit.
    fault = OSError if isinstance(source, Path) else ValueError
    listing = {}
    for member, stored in members:
        inner = PurePosixPath(member.replace("\\", "/"))
        has_drive = re.match("[A-Za-z]:", str(inner))
        if inner.is_absolute() or has_drive or ".." in inner.parts:
            raise ValueError(
                f"the archive {name} has a path that leads outside its folder: {str(inner)[:80]}"
            )
        if not inner.parts or any(map(is_clutter, inner.parts)):
            continue
        if member.endswith(("/", "\\")):
            listing[f"{inner}/"] = _FOLDER
        else:
            listing[str(inner)] = stored._replace(read=partial(_read_member, name, stored, fault))
    return _without_generated_worlds(listing)


def _read_member(archive_name: str, member: Stored, fault: type[Exception]) -> bytes:
    try:
        return member.read()
    except Exception as error:
        raise fault(_cannot_unpack(archive_name, error)) from None


def _cannot_unpack(archive_name: str, error: Exception) -> str:
    cause = "it has a password" if "password" in str(error) else str(error).partition(":\n")[0]
    return f"the archive {archive_name} cannot be unpacked: {cause or 'it is cut short'}"


def _zip_members(source: Path | BinaryIO) -> Iterator[tuple[str, Stored]]:
    archive = zipfile.ZipFile(source)  # open for as long as a listing refers to it
    for member in archive.infolist():
        name = member.filename
        if not member.flag_bits & _UTF8_NAME:
            with suppress(UnicodeError):  # macOS writes UTF-8, and does not say so
                name = name.encode("cp437").decode()
        yield unicodedata.normalize("NFC", name), Stored(member.file_size, partial(_unzip, archive, member))


def _unzip(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """A member's contents, of no more than the size that it claims."""
    # Other methods can expand without bound in one read.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile("it uses an unusual compression; zip it with the default one")
    with archive.open(member) as file:
        return file.read(member.file_size)


def _tar_members(source: Path | BinaryIO) -> Iterator[tuple[str, Stored]]:
    """A tar archive has no index, so its files are read as they come. Links and devices are left out."""
    n_bytes = 0
    with tarfile.open(source) if isinstance(source, Path) else tarfile.open(fileobj=source) as archive:
        for member in archive:
            n_bytes += tarfile.BLOCKSIZE + member.size
            if n_bytes > MAX_BYTES:
                raise _too_large()
            if member.isdir():
                yield f"{member.name}/", _FOLDER
            elif member.isfile() and (file := archive.extractfile(member)):
                yield member.name, Stored(member.size, partial(bytes, file.read()))


def _without_generated_worlds(listing: Listing) -> Listing:
    """Leave out the worlds that a student generated, of which a repository may hold thousands."""
    series = {
        name: _NUMBERED_FILE.sub("", name)
        for name, stored in listing.items()
        if stored.size <= _MAX_WORLD_BYTES and _NUMBERED_FILE.search(name)
    }
    lengths = Counter(series.values())
    worlds = {name for name, prefix in series.items() if lengths[prefix] >= _MIN_GENERATED_WORLDS}
    return {name: stored for name, stored in listing.items() if name not in worlds}


def entries_of(listing: Listing) -> dict[str, Stored | Listing]:
    """The files and folders at the top of a listing, in the order of their names."""
    files: dict[str, Stored | Listing] = {}
    folders: dict[str, Listing] = {}
    for path, stored in listing.items():
        name, slash, rest = path.partition("/")
        if not slash:
            files[name] = stored
            continue
        folder = folders.setdefault(name, {})
        if rest:
            folder[rest] = stored
    return dict(sorted([*files.items(), *folders.items()], key=lambda entry: entry[0]))


# Reading


def read_files(listing: Listing) -> dict[str, bytes]:
    """A submission's files by their relative paths.

    Raises:
        ValueError: The submission is too large, or has an archive that cannot be unpacked.
        OSError: A file cannot be read from the disk, which is no fault of the student's.
    """
    reader = _Reader()
    reader.add(listing, "", depth=0)
    if reader.files and all(name.lower().endswith(_OTHER_ARCHIVES) for name in reader.files):
        raise ValueError(f"{min(reader.files)} is no zip or tar archive, and only those are unpacked")
    return reader.files


def without_wrapping_folders(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """The files as seen from the first folder that holds more than another folder."""
    while all("/" in name for name in files) and len({name.partition("/")[0] for name in files}) == 1:
        files = {name.partition("/")[2]: content for name, content in files.items()}
    return dict(files)


class _Reader:
    """Gathers one submission's files, and counts them against the limits before it reads them."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self._n_bytes = 0
        self._n_files = 0

    def add(self, listing: Listing, prefix: str, depth: int) -> None:
        """Add the files of a listing that lies within `depth` archives, and those in its own archives."""
        for path, stored in sorted(listing.items(), key=lambda file: file[0]):
            leads_outside = stored.levels_up > path.count("/")  # perhaps to another student's work
            if path.endswith("/") or leads_outside:
                continue
            self._n_bytes += stored.size
            self._n_files += 1
            if self._n_bytes > MAX_BYTES or self._n_files > MAX_FILES:
                raise _too_large()
            name = prefix + path
            if not ARCHIVE_SUFFIX.search(name):
                self.files[name] = stored.read()
                continue
            if depth == MAX_NESTING:
                raise ValueError(f"{name} is past the limit of {MAX_NESTING} archives within each other")
            folder = ARCHIVE_SUFFIX.sub("", name).rstrip("./") or "_"
            self.add(_list_archive(name, io.BytesIO(stored.read())), f"{folder}/", depth + 1)


def _too_large() -> ValueError:
    return ValueError(
        f"it is too large: the limits are {MAX_BYTES // 10**6} MB unpacked, and {MAX_FILES:,} files"
    )

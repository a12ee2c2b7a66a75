"""The students in a folder, and each one's agent."""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from experiments.submissions.agent_code import (
    COURSE_METHODS,
    bytes_digest,
    defines,
    imports_in,
    is_course_helper,
)
from experiments.submissions.agent_loading import MAX_SOURCE_BYTES, PROGRAM_PREFIX, UserAgent
from experiments.submissions.archives import files_of, is_clutter
from experiments.submissions.entry import entry_file

MAX_STUDENTS = 5000

_NOTES = re.compile(r"readme(\..*)?", re.IGNORECASE)
_MAX_FILE_NAME = 80


class Submission(NamedTuple):
    student: str
    path: Path
    file_name: str  # for the student's own output: unique, and safe on any system


def find_submissions(
    folder: Path, others: Collection[Path] = ()
) -> tuple[list[Submission], dict[str, bytes]]:
    """Every entry is a student's, but for the `others` and the course's helper modules, which come second."""
    if not folder.is_dir():
        advice = "; unpack it first, so that each student has an entry" * folder.is_file()
        raise ValueError(f"{folder} is no folder of submissions{advice}")
    not_students = {each.resolve() for each in others}
    entries = [
        each
        for each in sorted(folder.iterdir())
        if not is_clutter(each.name) and not _NOTES.fullmatch(each.name)
    ]
    entries = [each for each in entries if each.resolve() not in not_students]
    if not 0 < len(entries) <= MAX_STUDENTS:
        raise ValueError(
            f"a class has from 1 to {MAX_STUDENTS:,} submissions, and {folder} has {len(entries):,}"
        )
    helpers = _helpers_among(entries)
    entries = [each for each in entries if each.name not in helpers]
    if not entries:
        raise ValueError(f"{folder} has only the course's helper modules")
    names = [each.name if each.is_dir() else each.stem for each in entries]
    counts = Counter(names)
    names = [name if counts[name] == 1 else each.name for name, each in zip(names, entries, strict=True)]
    names = ["".join(char if char.isprintable() else "?" for char in name) for name in names]
    return list(map(Submission, names, entries, _file_names(names))), helpers


def _helpers_among(entries: list[Path]) -> dict[str, bytes]:
    """Those that a simulator comes with, and modules with no agent that a student's file imports."""
    paths = [each for each in entries if each.suffix == ".py" and each.is_file()]
    sources = {each.name: each.read_bytes() for each in paths if each.stat().st_size <= MAX_SOURCE_BYTES}
    imported = {f"{name}.py" for source in sources.values() for name in imports_in(source)}
    imported -= {f"{name}.py" for name in sys.stdlib_module_names}
    return {
        name: source
        for name, source in sources.items()
        if is_course_helper(name, source)
        or (name in imported and not defines(source, *COURSE_METHODS, "process", "plan"))
    }


def _file_names(students: list[str]) -> list[str]:
    taken: dict[str, str] = {}  # some systems ignore case
    for student in students:
        stem = (
            re.sub(r"[^\w.-]+", "_", student).encode()[:_MAX_FILE_NAME].decode(errors="ignore").strip(".")
            or "_"
        )
        names = (f"{stem}-{n}" if n > 1 else stem for n in range(1, len(students) + 2))
        name = next(each for each in names if each.lower() not in taken)
        taken[name.lower()] = name
    return list(taken.values())


def agent_of(submission: Submission, helpers: Mapping[str, bytes], entry: str = "") -> UserAgent:
    """`entry` is as for --entry. Raises a ValueError if there is nothing to play."""
    files = files_of(submission.path)
    if submission.path.stem in sys.stdlib_module_names and submission.path.name in files:
        files = {f"_{submission.path.name}": files[submission.path.name]}  # or it would import itself
    if entry.startswith(PROGRAM_PREFIX):
        if not files:
            raise ValueError("it is empty")
        files, location, attribute = _without_wrapping_folders(files), entry, ""
    else:
        wanted, _, attribute = entry.rpartition(":") if not entry.lower().endswith(".py") else (entry, "", "")
        location = entry_file(files, wanted)
        beside = {str(PurePosixPath(location).with_name(name)): source for name, source in helpers.items()}
        own_names = {PurePosixPath(name).name for name in files}
        files |= {
            name: source for name, source in beside.items() if PurePosixPath(name).name not in own_names
        }
    digest = bytes_digest(
        [entry.encode(), *(part for name in sorted(files) for part in (ascii(name).encode(), files[name]))]
    )
    return UserAgent(
        submission.student, location, attribute, files.get(location), digest, tuple(files.items())
    )


def _without_wrapping_folders(files: dict[str, bytes]) -> dict[str, bytes]:
    """A command runs in the first folder that holds more than another folder."""
    while all("/" in name for name in files) and len({name.partition("/")[0] for name in files}) == 1:
        files = {name.partition("/")[2]: content for name, content in files.items()}
    return files

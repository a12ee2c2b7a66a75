"""A folder of students' submissions, and the agent in each.

Every entry of the folder is one student's, except for clutter and the modules that the students share.
`wumpus mark` plays every submission from a copy of its files, and `--agent FOLDER` plays the lone Python
files in place. If it is not clear which file holds the agent, the error says why: nothing is guessed.
"""

from __future__ import annotations

import re
import sys
import warnings
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from experiments.submissions.archives import files_of, is_clutter
from experiments.submissions.program import PROGRAM_PREFIX
from experiments.submissions.protocols import (
    defines_agent,
    defines_percept_function,
    is_course_helper,
    is_usual_file,
)
from experiments.submissions.source import MAX_SOURCE_BYTES, bytes_digest, imported_modules, imported_packages
from experiments.submissions.user_agent import UserAgent, agent_in_file
from wumpus.support.text import printable

MAX_STUDENTS = 5000

_README = re.compile(r"readme(\..*)?", re.IGNORECASE)
_MAX_FILE_NAME_BYTES = 80
_MAX_LISTED = 6  # files in a message


class Submission(NamedTuple):
    """One entry of a class's folder."""

    student: str
    path: Path
    file_name: str  # for the student's own output: unique, and safe on any system


class ClassFolder(NamedTuple):
    """A class's submissions, and the shared modules that lie among them, by their file names."""

    submissions: list[Submission]
    helpers: dict[str, bytes]


def read_class(folder: Path, ignored: Collection[Path] = ()) -> ClassFolder:
    """The submissions in a folder. The `ignored` entries are no student's: the worlds, for one."""
    if folder.is_file():
        raise ValueError(
            f"{folder} is no folder of submissions; unpack it first, so that each student has an entry"
        )
    if not folder.is_dir():
        raise ValueError(f"{folder} is no folder of submissions")
    entries, helpers = _read_folder(folder, ignored)
    if helpers and not entries:
        raise ValueError(f"{folder} has only the course's helper modules")
    if not 0 < len(entries) <= MAX_STUDENTS:
        raise ValueError(
            f"a class has from 1 to {MAX_STUDENTS:,} submissions, and {folder} has {len(entries):,}"
        )
    students = _student_names(entries)
    return ClassFolder(list(map(Submission, students, entries, _file_names(students))), helpers)


def agents_in_folder(folder: Path) -> list[UserAgent]:
    """The agents of `--agent FOLDER`: its Python files, but for helpers and names that start with _."""
    entries, helpers = _read_folder(folder)
    entries = [entry for entry in entries if not entry.name.startswith("_")]
    agents = [agent_in_file(entry.name, entry) for entry in entries if entry.suffix.lower() == ".py"]
    nested = [entry.name for entry in entries if entry.suffix.lower() == ".zip" or any(entry.glob("**/*.py"))]
    advice = "; wumpus mark plays subfolders and archives too" if nested else ""
    if not agents:
        raise ValueError(f"the folder {folder} has no .py files to play{advice}")
    if nested:
        warnings.warn(
            f"{len(nested):,} entries of {folder} are not played, such as {nested[0]}{advice}", stacklevel=2
        )
    for name, source in helpers.items():
        if defines_percept_function(source) and not name.startswith("_"):
            warnings.warn(f"{folder / name} is not played, since another file imports it", stacklevel=2)
    return agents


def _read_folder(folder: Path, ignored: Collection[Path] = ()) -> tuple[list[Path], dict[str, bytes]]:
    """A folder's entries that are students', in the order of their names, and its helper modules."""
    not_students = {path.resolve() for path in ignored}
    entries = [
        entry
        for entry in sorted(folder.iterdir())
        if not (is_clutter(entry.name) or _README.fullmatch(entry.name) or entry.resolve() in not_students)
    ]
    helpers = _helpers_among(entries)
    return [entry for entry in entries if entry.name not in helpers], helpers


def _helpers_among(entries: list[Path]) -> dict[str, bytes]:
    """The modules that a simulator comes with, and those with no agent that a student's file imports."""
    sources = {
        entry.name: entry.read_bytes()
        for entry in entries
        if entry.suffix == ".py" and entry.is_file() and entry.stat().st_size <= MAX_SOURCE_BYTES
    }
    imported = set().union(*map(imported_packages, sources.values())) - sys.stdlib_module_names
    helpers = {}
    for name, source in sources.items():
        is_imported = name.removesuffix(".py") in imported
        if is_course_helper(name, source) or (is_imported and not defines_agent(source)):
            helpers[name] = source
    return helpers


def _student_names(entries: list[Path]) -> list[str]:
    """Each entry's name, without its suffix unless two would then be the same."""
    stems = [entry.name if entry.is_dir() else entry.stem for entry in entries]
    counts = Counter(stems)
    return [
        printable(stem if counts[stem] == 1 else entry.name)
        for stem, entry in zip(stems, entries, strict=True)
    ]


def _file_names(students: list[str]) -> list[str]:
    """A name for each student's files, different from the others even on a system that ignores case."""
    names = []
    taken = set()
    for student in students:
        encoded = re.sub(r"[^\w.-]+", "_", student).encode()[:_MAX_FILE_NAME_BYTES]
        stem = encoded.decode(errors="ignore").strip(".") or "_"
        name = stem
        number = 1
        while name.lower() in taken:
            number += 1
            name = f"{stem}-{number}"
        taken.add(name.lower())
        names.append(name)
    return names


# The agent in one submission


def agent_of(submission: Submission, helpers: Mapping[str, bytes], entry: str = "") -> UserAgent:
    """A submission's agent, with all its files. A ValueError says why there is nothing to play.

    Args:
        submission: Whose agent.
        helpers: The class's shared modules. The agent gets a copy of each that it lacks.
        entry: The teacher's --entry: the end of a file's path, a class's name, FILE:Name, or exec:COMMAND.
    """
    files = files_of(submission.path)
    lone_file = submission.path.name
    if lone_file in files and submission.path.stem in sys.stdlib_module_names:
        files = {f"_{lone_file}": files[lone_file]}  # or a random.py would import itself

    if entry.startswith(PROGRAM_PREFIX):
        if not files:
            raise ValueError("it is empty")
        files = _without_wrapping_folders(files)
        location, attribute = entry, ""
    else:
        if entry.lower().endswith(".py"):
            wanted, attribute = entry, ""
        else:
            wanted, _, attribute = entry.rpartition(":")
        location = _entry_file(files, wanted)
        own_names = set(map(_base_name, files))
        for name, helper in helpers.items():
            if name not in own_names:
                files[str(PurePosixPath(location).with_name(name))] = helper

    digested = [entry.encode()]
    for name in sorted(files):
        digested += [ascii(name).encode(), files[name]]
    source = files.get(location)
    return UserAgent(
        submission.student, location, attribute, source, bytes_digest(digested), tuple(files.items())
    )


def _without_wrapping_folders(files: dict[str, bytes]) -> dict[str, bytes]:
    """The files as seen from the first folder that holds more than another folder, where a command runs."""
    while all("/" in name for name in files) and len({name.partition("/")[0] for name in files}) == 1:
        files = {name.partition("/")[2]: content for name, content in files.items()}
    return files


def _entry_file(files: Mapping[str, bytes], wanted: str) -> str:
    """The path of the file that holds the agent. `wanted` is the end of that path, if --entry gives it."""
    sources = {name: content for name, content in files.items() if name.lower().endswith(".py")}
    if wanted:
        found = [name for name in sources if f"/{name}".lower().endswith(f"/{wanted}".lower())]
        if not found and len(files) == 1:  # a lone file goes by its student's name
            found = list(sources)
        missing = wanted
    else:
        found = _likeliest_files(sources)
        missing = "agent in its Python files" if sources else "Python file"

    if not found:
        contents = f"it holds {_listed(list(files))}" if files else "it is empty"
        raise ValueError(f"it has no {missing}; {contents}")
    if len({sources[name] for name in found}) > 1:  # identical copies count once
        raise ValueError(
            f"it is ambiguous: there are agents in {_listed(found)}; remove all but one, or use --entry"
        )
    return min(found, key=len)


def _likeliest_files(sources: Mapping[str, bytes]) -> list[str]:
    """The files with the best claim to hold the agent."""
    own = {name: source for name, source in sources.items() if not is_course_helper(_base_name(name), source)}
    candidates = (
        [name for name, source in own.items() if is_usual_file(_base_name(name), source)]
        or [name for name, source in own.items() if defines_agent(source)]
        or [name for name, source in own.items() if defines_percept_function(source)]
        or list(own)
    )
    # A file that another candidate imports is that one's helper.
    helpers = set()
    for importer in candidates:
        imported = {part for dotted in imported_modules(own[importer]) for part in dotted.split(".")}
        helpers |= {name for name in candidates if name != importer and PurePosixPath(name).stem in imported}
    return [name for name in candidates if name not in helpers] or candidates


def _base_name(path: str) -> str:
    return PurePosixPath(path).name


def _listed(names: list[str]) -> str:
    text = ", ".join(names[:_MAX_LISTED])
    if len(names) > _MAX_LISTED:
        text += f" and {len(names) - _MAX_LISTED:,} more"
    return text

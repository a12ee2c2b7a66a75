"""A class's submissions, in a folder or a download, and the agent in each.

What no course system has named is one student's for each entry, except for clutter and the modules that the
students share. `wumpus mark` plays every submission from a copy of its files, and `--agent FOLDER` plays the
lone Python files in place.
"""

from __future__ import annotations

import re
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from experiments.isolation.working_copy import MachineFault
from experiments.submissions.archives import (
    ARCHIVE_SUFFIX,
    Stored,
    entries_of,
    is_clutter,
    list_files,
    read_files,
    without_wrapping_folders,
)
from experiments.submissions.compiled import check_compiler
from experiments.submissions.downloads import Entries, Submission, read_download
from experiments.submissions.entry_file import EntryFile, entry_file, holds_agent
from experiments.submissions.notebooks import SCRIPT_SUFFIX, files_in_notebook
from experiments.submissions.program import PROGRAM_PREFIX
from experiments.submissions.protocols import defines_agent, defines_percept_function, is_course_helper
from experiments.submissions.shells import COMPILED_LANGUAGES, PYTHON, language_of
from experiments.submissions.source import MAX_SOURCE_BYTES, bytes_digest, imported_packages
from experiments.submissions.user_agent import UserAgent, agent_in_file
from wumpus.support.text import printable

MAX_STUDENTS = 5000

_README = re.compile(r"readme(\..*)?", re.IGNORECASE)
_MAX_FILE_NAME_BYTES = 80


@dataclass(frozen=True)
class ClassFolder:
    """A class's submissions, and what decides the agent in each.

    Attributes:
        system: The course system that they were downloaded from; empty if there is none.
        submissions: In the order of the students' names.
        helpers: The shared modules that lie among them, by their file names.
        starter: The files that the students were given, by their paths.
        entry: The teacher's --entry: the end of a file's path, a class's name, FILE:Name, or exec:COMMAND.
    """

    system: str
    submissions: list[Submission]
    helpers: dict[str, bytes]
    starter: dict[str, bytes]
    entry: str

    def agent_of(self, submission: Submission) -> UserAgent:
        """A submission's agent, with all its files. A ValueError says why there is nothing to play."""
        if self.entry.startswith(PROGRAM_PREFIX):
            files = without_wrapping_folders(read_files(submission.files))
            if not files:
                raise ValueError("it is empty")
            location, attribute = self.entry, ""
        else:
            files, (location, _) = self._files_and_entry(submission)
            attribute = self._wanted_file_and_name()[1] if language_of(location) == PYTHON else ""
            files |= self._lacking(files, location)

        digested = [self.entry.encode()]
        if self.starter:  # which may change the choice among the same files
            digested.append(ascii(location).encode())
        for name in sorted(files):
            digested += [ascii(name).encode(), files[name]]
        source = files.get(location)
        return UserAgent(
            submission.student, location, attribute, source, bytes_digest(digested), tuple(files.items())
        )

    def survey(self, checks_compilers: bool) -> dict[str, list[str]]:
        """Return what the teacher should know about each student's files, before anything is played.

        Raises:
            MachineFault: `checks_compilers` is set, and this machine lacks one that a student needs.
        """
        remarks = {}
        first_to_need: dict[str, str] = {}
        for submission in self.submissions:
            remarks[submission.student] = list(submission.remarks)
            if self.entry.startswith(PROGRAM_PREFIX):
                continue
            try:
                chosen = self._files_and_entry(submission)[1]
            except ValueError:
                continue  # the marking will record it
            remarks[submission.student] += chosen.remarks
            first_to_need.setdefault(language_of(chosen.path), submission.student)
        for language, student in first_to_need.items():
            if checks_compilers and language in COMPILED_LANGUAGES:
                try:
                    check_compiler(language)
                except MachineFault as error:
                    raise MachineFault(f"nobody was marked, since {student} cannot be: {error}") from None
        return remarks

    def _wanted_file_and_name(self) -> tuple[str, str]:
        wanted, _, name = self.entry.rpartition(":")
        if language_of(self.entry) or self.entry.endswith(".ipynb"):
            wanted, name = self.entry, ""
        return re.sub(r"\.ipynb$", SCRIPT_SUFFIX, wanted), name

    def _files_and_entry(self, submission: Submission) -> tuple[dict[str, bytes], EntryFile]:
        files, damage = _with_notebooks_as_scripts(read_files(submission.files))
        try:
            return files, entry_file(files, self.starter, self._wanted_file_and_name()[0])
        except ValueError as error:
            raise ValueError("; ".join([*damage, str(error)])) from None

    def _lacking(self, files: Mapping[str, bytes], location: str) -> dict[str, bytes]:
        """The shared files that a submission lacks, by their paths beside its agent.

        They are the class's helper modules, and what lies beside the handout's agent in the same language.
        """
        language = language_of(location)
        given = [path for path in self.starter if language_of(path) == language]
        given_agents = [path for path in given if holds_agent(path, self.starter[path])]
        shared = dict(self.helpers) if language == PYTHON else {}
        if given:
            beside = PurePosixPath(min(given_agents or given, key=len)).parent
            for path in self.starter.keys() - given_agents:
                if PurePosixPath(path).is_relative_to(beside):
                    shared.setdefault(str(PurePosixPath(path).relative_to(beside)), self.starter[path])
        folder = PurePosixPath(location).parent
        own_names = {PurePosixPath(path).name for path in files}
        paths = {name: str(folder / name) for name in sorted(shared) if name not in own_names}
        return {path: shared[name] for name, path in paths.items() if path not in files}


def _with_notebooks_as_scripts(files: dict[str, bytes]) -> tuple[dict[str, bytes], list[str]]:
    """The files with the Python files that their notebooks make, and why any notebook makes none."""
    damage = []
    for name, content in files.items():
        if name.lower().endswith(".ipynb"):
            try:
                files = files_in_notebook(name, content) | files
            except ValueError as error:
                damage.append(str(error))
    return files, damage


def read_class(
    path: Path, ignored: Collection[Path] = (), *, starter: Path | None = None, entry: str = ""
) -> ClassFolder:
    """The submissions in a folder or an archive. The `ignored` entries are no student's."""
    name = ARCHIVE_SUFFIX.sub("", path.resolve().name)
    system, named, entries = read_download(list_files(path, ignored), name)
    if not system and path.is_file() and len(entries) == 1:
        [folder] = entries.values()
        if isinstance(folder, dict) and len(entries_of(folder)) > 1:  # the class's own folder was zipped
            entries = entries_of(folder)

    helpers = _helpers_among(entries)
    unnamed = _a_student_for_each(entries, helpers)
    if system:
        remark = f"it is not named as {system} names a submission"
        unnamed = [submission._replace(remarks=(remark,)) for submission in unnamed]
        submissions = sorted(named + unnamed, key=lambda submission: (submission.student, submission.id))
    else:
        submissions = unnamed
    if helpers and not submissions:
        raise ValueError(f"{path} has only the course's helper modules")
    if not 0 < len(submissions) <= MAX_STUDENTS:
        raise ValueError(
            f"a class has from 1 to {MAX_STUDENTS:,} submissions, and {path} has {len(submissions):,}"
        )
    return ClassFolder(system, _told_apart(submissions), helpers, _read_starter(starter), entry)


def _read_starter(path: Path | None) -> dict[str, bytes]:
    if path is None:
        return {}
    try:
        is_lone_file = path.is_file() and not ARCHIVE_SUFFIX.search(path.name)
        listing = (
            {path.name: Stored(path.stat().st_size, path.read_bytes)} if is_lone_file else list_files(path)
        )
        files = _with_notebooks_as_scripts(read_files(listing))[0]
    except ValueError as error:
        raise ValueError(f"cannot use the starter {path}: {error}") from None
    if not any(map(language_of, files)):
        raise ValueError(f"the starter {path} has no Python, Java or C++ file")
    return files


def agents_in_folder(folder: Path) -> list[UserAgent]:
    """The agents of `--agent FOLDER`: its Python files, but for helpers and names that start with _."""
    paths = [path for path in sorted(folder.iterdir()) if not is_clutter(path.name)]
    modules = [path for path in paths if path.suffix.lower() == ".py" and path.is_file()]
    helpers = _helpers_among({path.name: Stored(path.stat().st_size, path.read_bytes) for path in modules})
    paths = [path for path in paths if not (path.name.startswith("_") or path.name in helpers)]
    agents = [agent_in_file(path.name, path) for path in paths if path in modules and _is_students(path.name)]
    nested = [path.name for path in paths if ARCHIVE_SUFFIX.search(path.name) or any(path.glob("**/*.py"))]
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


def _is_students(name: str) -> bool:
    return not _README.fullmatch(name)


def _helpers_among(entries: Entries) -> dict[str, bytes]:
    """The modules that a simulator comes with, and those with no agent that a student's file imports."""
    sources = {
        name: entry.read()
        for name, entry in entries.items()
        if name.endswith(".py") and isinstance(entry, Stored) and entry.size <= MAX_SOURCE_BYTES
    }
    imported = set().union(*map(imported_packages, sources.values())) - sys.stdlib_module_names
    helpers = {}
    for name, source in sources.items():
        is_imported = name.removesuffix(".py") in imported
        if is_course_helper(name, source) or (is_imported and not defines_agent(source)):
            helpers[name] = source
    return helpers


def _a_student_for_each(entries: Entries, helpers: Collection[str]) -> list[Submission]:
    """Each entry as a submission, named without its suffix unless two would then be the same."""
    stems = {}
    for name, entry in entries.items():
        if name in helpers or not _is_students(name):
            continue
        if isinstance(entry, dict):
            stems[name] = name
        else:
            stems[name] = (
                ARCHIVE_SUFFIX.sub("", name) if ARCHIVE_SUFFIX.search(name) else PurePosixPath(name).stem
            )
    counts = Counter(stems.values())

    submissions = []
    for name, stem in stems.items():
        entry = entries[name]
        if isinstance(entry, dict):
            files = entry
        elif stem in sys.stdlib_module_names and name.endswith(".py"):
            files = {f"_{name}": entry}  # or a random.py would import itself
        else:
            files = {name: entry}
        submissions.append(Submission(stem if counts[stem] == 1 else name, files))
    return submissions


def _told_apart(submissions: list[Submission]) -> list[Submission]:
    """Give namesakes their ids, and everyone a file name that is unique even where case is ignored.

    A file name always has the id, so it stays the same when a namesake hands in later.
    """
    counts = Counter(printable(submission.student) for submission in submissions)
    students: set[str] = set()
    file_names: set[str] = set()
    named = []
    for submission in submissions:
        student = printable(submission.student)
        key = printable(submission.id or submission.email)
        stem = student if key in ("", student) else f"{student}_{key}"
        if counts[student] > 1 and key:
            student = f"{student} ({key})"
        encoded = re.sub(r"[^\w.-]+", "_", stem).encode()[:_MAX_FILE_NAME_BYTES]
        file_name = _numbered(encoded.decode(errors="ignore").strip(".") or "_", file_names, str.lower)
        named.append(submission._replace(student=_numbered(student, students, str), file_name=file_name))
    return named


def _numbered(stem: str, taken: set[str], folded: Callable[[str], str]) -> str:
    """Take the first of stem, stem-2, stem-3 and so on whose `folded` form is not yet taken."""
    name = stem
    number = 1
    while folded(name) in taken:
        number += 1
        name = f"{stem}-{number}"
    taken.add(folded(name))
    return name

"""Whose files are whose, in a download from a course system.

Each system writes the student into the names of the files or folders. It has a reader here, which takes the
entries that it recognises out of the download, and returns a submission for each student: the latest
attempt, with each file under the name that the student gave it.
"""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

from experiments.submissions.archives import ARCHIVE_SUFFIX, MAX_BYTES, Listing, Stored, entries_of
from wumpus.support.files import decode_text

Entries = dict[str, Stored | Listing]


class Submission(NamedTuple):
    """What one student handed in."""

    student: str
    files: Listing
    id: str = ""  # in the course system
    email: str = ""
    remarks: tuple[str, ...] = ()  # for the teacher
    file_name: str = ""  # for the student's own output: unique in the class, and safe on any system


class Download(NamedTuple):
    """The submissions that a course system named, and the entries that it did not."""

    system: str  # empty if there is none
    submissions: list[Submission]
    others: Entries


def read_download(listing: Listing, name: str) -> Download:
    """Recognise the course system of the files in a folder of this name, also within lone subfolders."""
    entries = entries_of(listing)
    for system, read in _READERS.items():
        others = dict(entries)
        if submissions := read(others, name):
            return Download(system, submissions, others)
    if len(entries) == 1:
        [(inner_name, inner)] = entries.items()
        if isinstance(inner, dict) and (download := read_download(inner, inner_name)).system:
            return download
    return Download("", [], entries)


def _take_matching(entries: Entries, pattern: re.Pattern[str]) -> list[tuple[re.Match[str], Any]]:
    """Remove the entries whose names fit a pattern, and return each with its match."""
    matches = filter(None, map(pattern.fullmatch, list(entries)))
    return [(match, entries.pop(match.string)) for match in matches]


def _files_of(name: str, entry: Stored | Listing) -> Listing:
    """An entry as a listing, under this name. It is a folder where someone has unpacked an archive."""
    name = name.strip(".") or "_"
    if isinstance(entry, Stored):
        return {name: entry}
    return {f"{name}/{path}": stored for path, stored in entry.items()}


def _text_of(name: str, stored: Stored) -> str:
    if stored.size > MAX_BYTES:
        raise ValueError(f"{name} is over {MAX_BYTES:,} bytes, the limit for such a file")
    return decode_text(stored.read())


# Canvas

# Under anonymous grading the name is missing, and the id is "anon_" and a code.
_CANVAS_FILE = re.compile(
    r"(?:(?P<name>[\w-]*?)_)??(?P<late>LATE_|late_)?(?P<id>\d+|anon_[a-zA-Z\d]+)_"
    r"(?:(?P<file_id>\d+)_(?P<file>.+)|(?P<page>(?:text|link)\.html))"
)
_HANDED_IN_AGAIN = re.compile(r"-\d+(?=(\.tar)?\.\w+$)")  # MyAI-1.py, hw-1.tar.gz, hw.tar-1.gz
_CODE_SUFFIX = re.compile(r"\.(py|ipynb|java|cpp|cc|cxx|hpp|hh|h)$", re.IGNORECASE)


def _canvas(entries: Entries, _: str) -> list[Submission]:
    attempts = defaultdict(list)
    for match, entry in _take_matching(entries, _CANVAS_FILE):
        attempts[match["name"] or match["id"], match["id"]].append((match, entry))
    # Anyone may put numbers in a name, as in ada_2026_10_agent.py.
    ids = {student_id for _, student_id in attempts}
    if len(ids) < len(attempts) or len(attempts) < len(entries):
        return []
    return [_canvas_submission(name, student_id, found) for (name, student_id), found in attempts.items()]


def _canvas_submission(name: str, student_id: str, found: list[tuple[re.Match[str], Any]]) -> Submission:
    files: Listing = {}
    remarks = []
    for match, entry in sorted(found, key=lambda pair: int(pair[0]["file_id"] or 0)):
        given = match["file"] or match["page"]
        own = _HANDED_IN_AGAIN.sub("", given)
        if not (_CODE_SUFFIX.search(own) or ARCHIVE_SUFFIX.search(own)):
            files |= _files_of(given, entry)  # the number in weights-1.txt may be the student's own
        elif own in files:
            remarks.append(f"it has several versions of {own}, and the latest counts")
        files |= _files_of(own, entry)
    if any(match["late"] for match, _ in found):
        remarks.append("it was handed in late")
    return Submission(name, files, student_id, remarks=tuple(dict.fromkeys(remarks)))


# Blackboard

_BLACKBOARD_FILE = re.compile(
    r"(?P<owner>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))"
)
_RECEIPT_NAME = re.compile(r"^[^:\n]+: *(?P<name>.+?) +\((?P<id>[^()\n]+)\)\s*$", re.MULTILINE)
_RECEIPT_FILE = re.compile(r"Original filename: *([^/\\\r\n]+?)\s*\n\s*Filename: *([^\r\n]+)")


def _blackboard(entries: Entries, _: str) -> list[Submission]:
    attempts: dict[str, dict[str, list[tuple[re.Match[str], Any]]]] = defaultdict(lambda: defaultdict(list))
    for match, entry in _take_matching(entries, _BLACKBOARD_FILE):
        attempts[match["owner"]][match["time"]].append((match, entry))
    # An owner is the assignment's title and a username, and either may have underscores.
    title = os.path.commonprefix(list(attempts)).rpartition("_")[0]  # noqa: RUF071  (they are no paths)

    submissions = []
    for owner, by_time in attempts.items():
        latest = max(by_time)
        receipts = [
            _text_of(match.string, entry)
            for time in sorted(by_time, reverse=True)
            for match, entry in by_time[time]
            if not match["file"] and isinstance(entry, Stored)
        ]
        text = "\n".join(receipts)
        own_names = {stored_as: own for own, stored_as in _RECEIPT_FILE.findall(text)}
        files: Listing = {}
        for match, entry in by_time[latest]:
            if match["file"]:
                files |= _files_of(own_names.get(match.string) or match["file"], entry)

        name = username = owner.removeprefix(f"{title}_")
        if (line := _RECEIPT_NAME.search(text)) and owner.endswith(f"_{line['id']}"):
            name, username = line["name"], line["id"]
        remarks = []
        if len(by_time) > 1:
            remarks.append(f"of its {len(by_time)} attempts the latest counts, from {latest[:10]}")
        submissions.append(Submission(name, files, username, remarks=tuple(remarks)))
    return submissions


# Moodle

# A folder; or without "Download submissions in folders", a file whose own name follows.
_MOODLE_ENTRY = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?")


def _moodle(entries: Entries, _: str) -> list[Submission]:
    students: dict[tuple[str, str], Listing] = defaultdict(dict)
    for match, entry in _take_matching(entries, _MOODLE_ENTRY):
        is_own_folder = isinstance(entry, dict) and not match["file"]
        students[match["name"], match["id"]] |= (
            entry if is_own_folder else _files_of(match["file"] or "", entry)
        )
    return [Submission(name, files, student_id) for (name, student_id), files in students.items()]


# Gradescope

_METADATA = "submission_metadata.yml"


def _gradescope(entries: Entries, _: str) -> list[Submission]:
    """Each member of a team gets the team's files. A submission that names nobody is left in the entries."""
    metadata = entries.pop(_METADATA, None)
    if not isinstance(metadata, Stored):
        return []
    latest: dict[str, Submission] = {}
    for key, people in _submitters_in(_text_of(_METADATA, metadata)):
        entry = entries.pop(key, {})
        files = entry if isinstance(entry, dict) else {key: entry}
        for person in people:
            remarks = []
            if len(people) > 1:
                remarks.append(f"it is the work of a team: {', '.join(other.student for other in people)}")
            identity = person.email or f"{person.id} {person.student}"
            if identity in latest:
                remarks.append(f"of its several attempts the latest counts, {key}")
            latest[identity] = person._replace(files=files, remarks=tuple(remarks))
    return list(latest.values())


def _submitters_in(text: str) -> list[tuple[str, list[Submission]]]:
    """The name of each submission's folder and who handed it in, with no files yet, from first to last."""
    import yaml  # every run imports this module, and few need it

    def person(fields: dict[str, str]) -> Submission:
        name, sid, email = (fields.get(field, "").strip() for field in (":name", ":sid", ":email"))
        return Submission(name or email or sid, {}, sid, email)

    try:
        # This loader builds only strings, so an id keeps its leading zeros.
        records = yaml.load(text, yaml.BaseLoader)
        # Gradescope numbers submissions as they come in.
        keys = sorted(records, key=lambda key: (len(key), key))
        return [
            (key, [person(fields) for fields in records[key][":submitters"]])
            for key in keys
            if records[key].get(":submitters")
        ]
    except (yaml.YAMLError, AttributeError, TypeError) as error:
        cause = " ".join(str(error).split())[:200]
        raise ValueError(f"{_METADATA} is not as Gradescope writes it: {cause}") from None


# GitHub Classroom


def _github_classroom(entries: Entries, name: str) -> list[Submission]:
    """`gh classroom clone` makes the folder ASSIGNMENT-submissions, with a clone ASSIGNMENT-USER for each."""
    if not name.endswith("-submissions"):
        return []
    prefix = name.removesuffix("submissions")
    submissions = []
    for clone, files in list(entries.items()):
        if isinstance(files, dict) and clone.startswith(prefix) and clone != name:
            del entries[clone]
            username = clone.removeprefix(prefix)
            submissions.append(Submission(username, files, username))
    return submissions


_READERS: dict[str, Callable[[Entries, str], list[Submission]]] = {
    "Gradescope": _gradescope,
    "Moodle": _moodle,
    "Blackboard": _blackboard,
    "GitHub Classroom": _github_classroom,
    "Canvas": _canvas,
}

"""From mean scores to points, and from points to the file that a course system takes back.

That file is the system's own export of its gradebook, the roster, with one column filled in. So it is read as
rows of text and written back in the same form. A student is found in it by the system's id, else by email,
else by name, and only where that leaves no doubt: points in the wrong row are worse than none.
"""

from __future__ import annotations

import codecs
import csv
import io
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from experiments.results.csv_table import escape_formula
from experiments.submissions.downloads import Submission
from wumpus.support.files import atomic_write, check_size, decode_text

MAX_ROSTER_BYTES = 50_000_000
NEW_COLUMN = "Wumpus"

# Columns, by their titles' letters in lower case. An id means something only in its own system's column:
# Moodle's participant 7001 is not the student whose ID number is 7001.
_SCHOOL_IDS = ("sid", "sisuserid", "studentid", "idnumber")
_ID_COLUMNS = {
    "Canvas": ("id",),
    "Blackboard": ("username",),
    "Moodle": ("identifier",),
    "Gradescope": _SCHOOL_IDS,
    "GitHub Classroom": ("githubusername",),
}
_LOGIN_COLUMNS = ("email", "emailaddress", "sisloginid", "username", "githubusername", "identifier")
_NAME_COLUMNS = ("student", "name", "fullname", "studentname")
_LAST_NAME_COLUMNS = ("lastname", "surname")
_KNOWN_COLUMNS = {"id", *_SCHOOL_IDS, *_LOGIN_COLUMNS, *_NAME_COLUMNS, *_LAST_NAME_COLUMNS}

_PARTICIPANT = re.compile(r"\D+(\d+)")  # the first cell of a row in Moodle's worksheet, in any language
_NO_GRADE = re.compile(r"\s*(-?|Needs Grading.*|In Progress.*)\s*")
_NUMBER = re.compile(r"[+-]?[\d.,]*%?")


class Scale(NamedTuple):
    """Points for a mean score: linear between the given pairs, and level beyond the first and the last."""

    scores: list[float]
    points: list[float]

    def points_for(self, mean: float) -> float:
        return round(float(np.interp(mean, self.scores, self.points)), 2)


def read_scale(text: str) -> Scale:
    """The scale that --points gives, as in -1000:0,0:5,250:10."""
    try:
        pairs = sorted(
            (float(score), float(points)) for score, points in (p.split(":") for p in text.split(","))
        )
    except ValueError:
        pairs = []
    if len(pairs) < 2 or not np.isfinite(pairs).all():
        raise ValueError(
            f"--points needs two or more pairs SCORE:POINTS, as in --points=-1000:0,0:5,250:10, not {text!r}"
        )
    for (score, points), (next_score, next_points) in pairwise(pairs):
        if score == next_score:
            raise ValueError(f"--points has the score {score:g} twice")
        if points > next_points:
            raise ValueError(f"--points gives fewer points for {next_score:g} than for {score:g}")
    return Scale([score for score, _ in pairs], [points for _, points in pairs])


class Roster:
    """A course system's gradebook, with a class's submissions matched to its rows.

    Args:
        data: The contents of a CSV file.
        system: The course system that the submissions came from, if any.
        submissions: The class's.

    Attributes:
        names: What the roster calls each student who is in it.
        without_row: The students who are not in it, or who cannot be told from a namesake.
        without_submission: The names in its other rows.
        column_title: Of the column that gets the points.

    Raises:
        ValueError: It has no column of names or ids, or is no table.
    """

    def __init__(self, data: bytes, system: str, submissions: Sequence[Submission]) -> None:
        self._encoding = "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # Blackboard's
            self._encoding = "utf-16"
        text = decode_text(data)
        self._line_end = "\r\n" if "\r\n" in text else "\n"
        self._separator, (self._header, *self._rows) = _table_in(text, system)
        self._titles = [_letters(title) for title in self._header]
        self._is_worksheet = system == "Moodle" and _is_worksheet(self._rows)
        self._students = [number for number, row in enumerate(self._rows) if _is_student(row)]
        self._column = len(self._header)
        self.column_title = NEW_COLUMN

        self._row_of = self._match(system, submissions)
        matched = set(self._row_of.values())
        self.names = {student: self._label(number) for student, number in self._row_of.items()}
        self.without_row = [own.student for own in submissions if own.student not in self._row_of]
        self.without_submission = [self._label(number) for number in self._students if number not in matched]

    def choose_column(self, wanted: str = "") -> None:
        """Settle the column for the points: the one whose title has `wanted` in it, or a new one.

        With nothing wanted, that is the Grade of Moodle's worksheet or a column about the wumpus. Grades are
        replaced only in a column that was asked for.
        """
        word = wanted or ("Grade" if self._is_worksheet else NEW_COLUMN)
        read_only = {i for row in self._rows for i, cell in enumerate(row) if "(read only)" in cell}
        titles = {
            i: title.casefold()
            for i, title in enumerate(self._header)
            if i not in read_only and self._titles[i] not in _KNOWN_COLUMNS
        }
        found = [i for i, title in titles.items() if title.strip() == word.casefold()]
        found = found or [i for i, title in titles.items() if word.casefold() in title]
        if len(found) > 1:
            options = ", ".join(repr(self._header[i]) for i in found)
            raise ValueError(f"the points could go in {options}; choose with --column")
        if not found:
            if self._is_worksheet:  # Moodle would pass over a new column in silence
                raise ValueError(f"it has no column {word!r}; name that of the grades with --column")
            self.column_title = word
            return
        [self._column] = found
        self.column_title = self._header[self._column]
        has_grades = any(not _NO_GRADE.fullmatch(self._rows[n][self._column]) for n in self._row_of.values())
        if has_grades and not wanted:
            raise ValueError(
                f"its column {self.column_title!r} already has grades; to replace them, or to add another "
                "column, give its title with --column"
            )

    def write(self, path: Path, points: Mapping[str, float], most: float) -> None:
        """Write the roster with the students' points. `most` is what a new column in Canvas is out of."""
        header = list(self._header)
        rows = [list(row) for row in self._rows]
        has_commas = any(re.fullmatch(r"\d+,\d\d", cell) for row in rows for cell in row)

        def number(value: float) -> str:
            return f"{value:.10g}".replace(".", "," if has_commas else ".")

        if self._column == len(header):
            header.append(self.column_title)
            for row in rows:
                row.append(number(most) if _is_points_possible(row) else "")
        for student, row_number in self._row_of.items():
            rows[row_number][self._column] = number(points[student])

        text = io.StringIO()
        writer = csv.writer(text, delimiter=self._separator, lineterminator=self._line_end)
        writer.writerows(map(_as_text, row) for row in [header, *rows])
        with atomic_write(path) as file:
            file.write(text.getvalue().encode(self._encoding, errors="replace"))

    def _match(self, system: str, submissions: Sequence[Submission]) -> dict[str, int]:
        """The number of each student's row."""
        ids = {number: self._ids(number, system) for number in self._students}
        logins = {number: self._logins(number) for number in self._students}
        names = {number: _name_keys(self._name(number)) for number in self._students}

        row_of = _with_sole_matches({}, {own.student: [_id_key(own.id)] for own in submissions}, ids)
        if system == "Moodle":  # which names a team's folder with the team's number
            for student, number in list(row_of.items()):
                if names[number] and set(_words(student)).isdisjoint(_words(self._name(number))):
                    del row_of[student]

        own_logins = {own.student: [_id_key(own.email)] for own in submissions}
        for own in submissions:
            if own.id in ("", own.student):  # a folder may be named after a login
                own_logins[own.student].append(_id_key(own.student))
        row_of = _with_sole_matches(row_of, own_logins, logins)

        # A namesake with another id is someone else.
        own_names = {own.student: _name_keys(own.student) for own in submissions}
        row_of = _with_sole_matches(row_of, own_names, {n: names[n] for n in names if not ids[n]})
        without_id = {own.student: own_names[own.student] for own in submissions if not own.id}
        return _with_sole_matches(row_of, without_id, names)

    def _ids(self, number: int, system: str) -> list[str]:
        """A row's ids that can be compared with those in a download from this system."""
        if self._is_worksheet:
            return _PARTICIPANT.findall(self._rows[number][0])
        titles = _ID_COLUMNS.get(system, ())
        if system and "section" not in self._titles:  # in Canvas's gradebook, ID is Canvas's own
            titles += ("id",)
        return list(map(_id_key, self._cells(number, titles)))

    def _logins(self, number: int) -> list[str]:
        """A row's ids, usernames and email addresses, and those addresses without their domains."""
        cells = list(map(_id_key, self._cells(number, (*_LOGIN_COLUMNS, *_SCHOOL_IDS, "id"))))
        return cells + [cell.partition("@")[0] for cell in cells]

    def _cells(self, number: int, titles: Sequence[str]) -> list[str]:
        """What a row has in the columns of these titles, but for empty cells."""
        cells = zip(self._titles, self._rows[number], strict=True)
        return [cell.strip() for title, cell in cells if title in titles and cell.strip()]

    def _name(self, number: int) -> str:
        parts = self._cells(number, ("firstname",)) + self._cells(number, _LAST_NAME_COLUMNS)
        return " ".join(self._cells(number, _NAME_COLUMNS)[:1] or parts)

    def _label(self, number: int) -> str:
        """A row's name, or else its first cell that has anything."""
        return " ".join((self._name(number) or next(filter(str.strip, self._rows[number]))).split())


def _with_sole_matches(
    row_of: dict[str, int], own_keys: Mapping[str, list[str]], row_keys: Mapping[int, list[str]]
) -> dict[str, int]:
    """These matches, and each student and row not among them that share a key only with each other."""
    rows_with = defaultdict(set)
    for number in row_keys.keys() - row_of.values():
        for key in filter(None, row_keys[number]):
            rows_with[key].add(number)
    fitting = {
        student: set().union(*(rows_with[key] for key in keys))
        for student, keys in own_keys.items()
        if student not in row_of
    }
    n_claims = Counter(number for numbers in fitting.values() for number in numbers)
    sole = {student: min(numbers) for student, numbers in fitting.items() if len(numbers) == 1}
    return row_of | {student: number for student, number in sole.items() if n_claims[number] == 1}


def read_roster(path: Path, system: str, submissions: Sequence[Submission], column: str | None) -> Roster:
    """The roster in a file, with the column for the points chosen unless `column` is None."""
    if not path.is_file():
        raise ValueError(f"there is no roster {path}")
    check_size(path, MAX_ROSTER_BYTES)
    try:
        roster = Roster(path.read_bytes(), system, submissions)
        if not roster.names:
            raise ValueError(f"no student is in it, such as {submissions[0].student}")
        if column is not None:
            roster.choose_column(column)
    except (ValueError, csv.Error) as error:
        raise ValueError(f"cannot use the roster {path}: {error}") from None
    return roster


def write_points(path: Path, submissions: Sequence[Submission], points: Mapping[str, float]) -> None:
    """Write each student's name, id and points, for a class without a roster."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["student", "id", "points"])
    for own in submissions:
        writer.writerow([escape_formula(own.student), escape_formula(own.id), f"{points[own.student]:.10g}"])
    with atomic_write(path) as file:
        file.write(text.getvalue().encode("utf-8" if text.getvalue().isascii() else "utf-8-sig", "replace"))


def _table_in(text: str, system: str) -> tuple[str, list[list[str]]]:
    """The separator of a CSV text, and its rows from the header on, all of one length."""
    if "\0" in text:
        raise ValueError("it is no text; export or save it as CSV")
    tables = {}
    for separator in ",;\t|":
        rows = [row for row in csv.reader(io.StringIO(text, newline=""), delimiter=separator) if any(row)]
        for number, row in enumerate(rows):
            is_worksheet = system == "Moodle" and len(row) > 1 and _is_worksheet(rows[number + 1 :])
            if is_worksheet or _KNOWN_COLUMNS & set(map(_letters, row)):
                tables[separator] = rows[number:]
                break
    if not tables:
        raise ValueError("it has no column such as Student, Name, Last Name, ID, Username or Email")
    separator = max(tables, key=lambda separator: len(tables[separator][0]))
    header, *rows = tables[separator]
    for row in rows:
        if any(row[len(header) :]):
            raise ValueError(f"the row that begins with {row[0][:40]!r} has more cells than the header")
    return separator, [header, *((row + [""] * len(header))[: len(header)] for row in rows)]


def _is_worksheet(rows: list[list[str]]) -> bool:
    """Whether the rows begin as those of Moodle's grading worksheet do: with one word, and a number."""
    if not rows or not all(_PARTICIPANT.fullmatch(row[0]) for row in rows):
        return False
    return (
        len({row[0].rstrip("0123456789") for row in rows}) == 1 and len(rows[0][0].rstrip("0123456789")) > 2
    )


def _is_student(row: list[str]) -> bool:
    """Whether a row is a student's, and not one in which Canvas describes the columns."""
    filled = [cell for cell in row if not re.fullmatch(r"\s*(Muted|Manual Posting.*)?\s*", cell)]
    return bool(filled) and not _is_points_possible(row)


def _is_points_possible(row: list[str]) -> bool:
    return any(cell.split() == ["Points", "Possible"] for cell in row)


def _as_text(cell: str) -> str:
    """A cell that a spreadsheet will not run as a formula. Numbers and escaped text stay as they are."""
    return cell if _NUMBER.fullmatch(cell) or cell.startswith("'") else escape_formula(cell)


def _letters(text: str) -> str:
    """The letters and digits of a text, in lower case and without accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def _id_key(text: str) -> str:
    """An id or a login without what a spreadsheet does to it: case, leading zeros and ".0"."""
    return re.sub(r"^'?0*(\d+)(\.0+)?$", r"\1", text.strip().casefold())


def _name_keys(name: str) -> list[str]:
    """A name's letters from each word on, so that "Ann Adams", "Adams, Ann" and adamsann share one."""
    words = _words(name)
    return ["".join(words[i:] + words[:i]) for i in range(len(words))]


def _words(name: str) -> list[str]:
    return list(filter(None, map(_letters, re.split(r"[\s,_-]+", name))))

"""What earlier markings left in the folder, none of which is lost when the class is marked again.

Each marking puts what it replaces in a folder of its own: earlier/1, earlier/2 and so on. The columns that
the teacher has added to the gradebook go on into the new one.
"""

from __future__ import annotations

import csv
import io
import logging
import shutil
from collections import Counter
from pathlib import Path

import pandas as pd

from experiments.results.csv_table import read_string
from wumpus.support.files import atomic_write, read_text

Row = dict[str, str]

# What tells whose row it is. Two students may share a name, and a spreadsheet may spoil one.
_KEYS = ("id", "student", "page")

_log = logging.getLogger("experiments")


class Earlier:
    """Where one marking puts what it replaces in the folder `out`.

    Attributes:
        folder: It is made when the first thing is put there.
    """

    def __init__(self, out: Path) -> None:
        self._out = out
        numbers = [int(path.name) for path in out.glob("earlier/*") if path.name.isdecimal()]
        self.folder = out / "earlier" / str(max(numbers, default=0) + 1)

    def take(self, path: Path) -> None:
        """Move a file or a folder here, if it exists."""
        if path.exists():
            path.replace(self._place_for(path))

    def copy(self, path: Path) -> None:
        """Copy a file here, if it exists."""
        if path.exists():
            with path.open("rb") as original, atomic_write(self._place_for(path)) as file:
                shutil.copyfileobj(original, file)

    def _place_for(self, path: Path) -> Path:
        place = self.folder / path.relative_to(self._out)
        place.parent.mkdir(parents=True, exist_ok=True)
        return place


def read_gradebook(path: Path) -> list[Row]:
    """Return a gradebook's cells as text, also after a spreadsheet has saved it; no rows if there is none.

    Unlike `read_tables`, this keeps every column under the very name that the teacher gave it.
    """
    if not path.exists():
        return []
    text = read_text(path)
    if text.startswith("sep="):
        text = text.partition("\n")[2].lstrip()
    separator = max(",;\t|", key=text.partition("\n")[0].count)
    try:
        header, *lines = [*csv.reader(io.StringIO(text), delimiter=separator)] or [[]]
    except csv.Error as error:
        raise ValueError(f"cannot read {path}: {error}; mend it, or move it away") from None
    width = max(map(len, [header, *lines]))
    names = _distinct(header + [""] * (width - len(header)))
    return [dict(zip(names, line + [""] * (width - len(line)), strict=True)) for line in lines]


def _distinct(names: list[str]) -> list[str]:
    """Return these names of columns, with a number after each that is repeated."""
    distinct: list[str] = []
    for name in names:
        numbered = name
        number = 1
        while numbered in distinct:
            number += 1
            numbered = f"{name} ({number})"
        distinct.append(numbered)
    return distinct


def with_teachers_columns(table: pd.DataFrame, old_rows: list[Row], kept_in: Path) -> pd.DataFrame:
    """Return the new gradebook with the columns that only the old one has.

    A warning names the students whose cells there have no row to go to. The old gradebook is `kept_in`.
    """
    if not old_rows:
        return table
    added = [name for name in old_rows[0] if name not in table]
    added = [name for name in added if name.strip() or any(row[name] for row in old_rows)]
    matches = _matching_rows(table, old_rows)

    unplaced = [
        row.get("student") or "a row with no name"
        for number, row in enumerate(old_rows)
        if number not in matches.values() and any(row[name] for name in added)
    ]
    if unplaced:
        message = "The gradebook no longer has a row for %s. What you added there is in %s."
        _log.warning(message, ", ".join(unplaced), kept_in)

    cells = {student: old_rows[number] for student, number in matches.items()}
    return table.join(pd.DataFrame.from_dict(cells, orient="index").reindex(columns=added))


def _matching_rows(table: pd.DataFrame, old_rows: list[Row]) -> dict[int, int]:
    """Return the number of the old row for each of the table's that has one. A shared name matches nobody."""
    matches: dict[int, int] = {}
    for key in [key for key in _KEYS if key in table]:
        old_values = [read_string(row.get(key, "")) for row in old_rows]
        old_counts = Counter(old_values)
        new_counts = Counter(table[key])
        for student, value in table[key].items():
            if value and student not in matches and old_counts[value] == new_counts[value] == 1:
                number = old_values.index(value)
                if number not in matches.values():
                    matches[student] = number
    return matches

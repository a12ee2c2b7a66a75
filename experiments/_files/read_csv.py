"""Reading our CSV results, also after a trip through a spreadsheet."""

from __future__ import annotations

import csv
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from io import StringIO
from itertools import islice
from typing import Any

import pandas as pd

from experiments._files.cells import read_flag, read_probability, read_text, read_whole
from experiments._files.columns import COLUMNS
from experiments._run.results import FAILED
from wumpus._rules import MAX_STEPS
from wumpus._terms import OUTCOMES

_DELIMITERS = ",;\t|"
_HEADER_WITHIN_LINES = 50
_ROWS_AT_A_TIME = 5000


def find_header(content: str) -> tuple[int, str, list[str]] | None:
    """The header's line, from 0, its delimiter and its names; None if this is no table of results."""
    with StringIO(content) as file:
        for number, line in enumerate(islice(file, _HEADER_WITHIN_LINES)):
            for delimiter in _DELIMITERS:
                names = [
                    _name(cell)
                    for cell in next(csv.reader([line[:10_000].replace("\0", "")], delimiter=delimiter), [])
                ]
                if {"trial", "score"} <= set(names):
                    return number, delimiter, names
    return None


def read_csv(content: str, header_line: int, delimiter: str, names: list[str]) -> pd.DataFrame:
    if twice := [name for name in COLUMNS if names.count(name) > 1]:
        raise ValueError(f"it has two columns named {twice[0]}")
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_STEPS))  # the actions of a long game
    parts = []
    with StringIO(content) as file:
        rows = _rows(islice(file, header_line + 1, None), header_line + 1, delimiter, names)
        while chunk := list(islice(rows, _ROWS_AT_A_TIME)):
            *columns, lines = zip(*chunk, strict=True)
            named = ((name, cells) for name, cells in zip(names, columns, strict=True) if _is_named(name))
            parts.append(pd.DataFrame({name: _column(name, cells, lines) for name, cells in named}))
    if not parts:
        raise ValueError("it has no trials")
    return pd.concat(parts, ignore_index=True)


def _rows(lines: Iterable[str], n_skipped: int, delimiter: str, names: list[str]) -> Iterator[list[Any]]:
    """Each trial's cells and then its line number. Blank rows, comments and repeated headers are dropped."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    width, score = len(names), names.index("score")
    try:
        for cells in reader:
            line = reader.line_num + n_skipped
            if len(cells) == width and cells[score][-1:].isdigit():  # nearly every row
                yield [*cells, line]
                continue
            if "".join(cells[width:]).strip():
                raise ValueError(f"line {line} has more cells than the header")
            cells = cells[:width] + [""] * (width - len(cells))
            is_filler = not cells[score].strip() and "".join(cells).strip(" \t\xa0\x1a")[:1] in ("", "#")
            if not is_filler and cells[score].strip().lower() != "score":
                yield [*cells, line]
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num + n_skipped} is no CSV: {error}") from None


def _name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.replace("\ufeff", "").strip(" \t\xa0\"'#").lower())


def _is_named(name: str) -> bool:
    """pandas saves its index under no name, and then as "Unnamed: 0"."""
    return bool(name) and not name.startswith("unnamed")


def _column(name: str, cells: Sequence[str], lines: Sequence[int]) -> pd.Series:
    kind = COLUMNS.get(name, "str")  # a column that the user added stays text
    read: Callable[[str], Any] = _read_outcome if name == "outcome" else _READERS[kind]
    values = {}
    for cell in dict.fromkeys(cells):
        try:
            value = values[cell] = read(cell)
            if (kind == "int64" and value is None) or (name == "fp" and math.isnan(value)):
                raise ValueError("a value is missing")
        except ValueError as error:
            raise ValueError(
                f"line {lines[cells.index(cell)]} has {cell[:50]!r} for {name}: {error}"
            ) from None
    if len(values) == 1:
        return pd.Series(pd.Series([value], dtype=kind).array.repeat(len(cells)))
    return pd.Series(list(map(values.get, cells)), dtype=kind)


def _read_outcome(cell: str) -> str:
    known = (*OUTCOMES[1:], FAILED)
    if (outcome := cell.strip().lower()) not in known:
        raise ValueError(f"it is none of {', '.join(map(str, known))}")
    return outcome


_READERS: dict[str, Callable[[str], Any]] = {
    "str": read_text,
    "int64": read_whole,
    "Int64": read_whole,
    "float64": read_probability,
    "bool": read_flag,
}

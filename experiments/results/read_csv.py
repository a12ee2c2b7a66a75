"""Reading our CSV results, also after a trip through a spreadsheet, and several of them joined."""

from __future__ import annotations

import re
from collections.abc import Iterator
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from experiments.results.cells import Column, read_columns, reader_of
from experiments.results.columns import COLUMNS

_SEPARATORS = ",;\t|"
_SCORE = re.compile(r"score(?=[\"' \xa0]*(?:[,;\t|]|$))", re.IGNORECASE | re.MULTILINE)
_SPARE_COLUMNS = 16  # a spreadsheet pads rows with empty cells


class Header(NamedTuple):
    start: int  # in the text
    line: int
    separator: str
    names: list[str]


def find_headers(text: str) -> Iterator[Header]:
    """Each line that names the columns trial and score. There are several where files were joined."""
    line, counted_to, end = 1, 0, 0
    while match := _SCORE.search(text, end):
        start = text.rfind("\n", 0, match.start()) + 1
        end = text.find("\n", start) % (len(text) + 1)
        for separator in _SEPARATORS:
            names = [_name(cell) for cell in text[start : min(end, start + 10_000)].split(separator)]
            if {"trial", "score"} <= set(names) and not any(map(str.isdecimal, names[:4])):
                line, counted_to = line + text.count("\n", counted_to, start), start
                yield Header(start, line, separator, names)
                break


def read_csv(text: str, headers: list[Header]) -> list[pd.DataFrame]:
    """A table for each header that has rows under it."""
    ends = [header.start for header in headers[1:]] + [len(text)]
    tables = (_read_table(text[each.start : end], each) for each, end in zip(headers, ends, strict=True))
    return [table for table in tables if len(table)]


def _read_table(text: str, header: Header) -> pd.DataFrame:
    if twice := [name for name in COLUMNS if header.names.count(name) > 1]:
        raise ValueError(f"it has two columns named {twice[0]}")
    cells = _read_cells(text, header)
    columns, codes = {}, {}
    for name, column in cells.items():
        codes[name], distinct = pd.factorize(column)
        lines = cells.index[np.unique(codes[name], return_index=True)[1]]
        columns[name] = Column(dict(zip(distinct.tolist(), lines.tolist(), strict=True)), reader_of(name))
    # Where commas separate the cells, they are the decimal mark only if some number has one.
    numbers = (cell for name in columns if COLUMNS.get(name, "str") != "str" for cell in columns[name].lines)
    comma_is_possible = header.separator != "," or any(
        re.search(r",(?!\d{3}\b)|\b0,", each) for each in numbers
    )
    values = read_columns(columns, ".," if comma_is_possible else ".")
    return pd.DataFrame(
        {name: _typed(name, values[name], columns[name]).array.take(codes[name]) for name in columns},
        copy=False,
    )


def _read_cells(text: str, header: Header) -> pd.DataFrame:
    """The trials' cells as text, indexed by line. Blank rows and comments are left out."""
    width = len(header.names)
    try:
        cells = pd.read_csv(
            BytesIO(text.encode()),
            sep=header.separator,
            names=range(width + _SPARE_COLUMNS),
            dtype="category",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        cause = str(error).strip().rpartition("C error: ")[2]
        raise ValueError(f"the table from line {header.line} on is cut short or damaged: {cause}") from None
    cells = cells.set_axis(cells.index + header.line).iloc[1:]
    unscored = cells[cells[header.names.index("score")].str.strip() == ""]
    openings = ["".join(row).strip(" \t\xa0\x1a")[:1] for row in unscored.to_numpy()]
    cells = cells.drop(unscored.index[np.isin(openings, ["", "#"])])
    for spare in cells.columns[width:]:
        if (filled := cells[spare].str.strip() != "").any():
            raise ValueError(f"line {filled.idxmax()} has more cells than the header")
    # pandas saves its index under no name, and then as "Unnamed: 0".
    named = {name: i for i, name in enumerate(header.names) if name and not name.startswith("unnamed")}
    return cells[list(named.values())].set_axis(list(named), axis=1)


def _name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.replace("\ufeff", "").strip(" \t\xa0\"'#").lower())


def _typed(name: str, values: list[Any], column: Column) -> pd.Series:
    kind = COLUMNS.get(name, "str")  # a column that the user added stays text
    if (kind == "int64" or name == "fp") and (missing := pd.isna(values)).any():
        cell, line = list(column.lines.items())[missing.argmax()]
        raise ValueError(f"line {line} has {cell!r} for {name}: a value is missing")
    if name == "estimate_step" and not all(
        np.isnan(each) or (abs(each) < 2**53 and each % 1 == 0) for each in values
    ):
        kind = "float64"  # formats 1 and 2 stored whatever number the agent gave
    return pd.Series(values, dtype=kind)

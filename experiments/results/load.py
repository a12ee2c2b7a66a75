"""Reading any kind of result file as a pandas table.

A file's kind is told by its contents, and not by its name: Parquet by its first bytes, our CSV by a header
that names the columns trial and score, and any other text is taken for one of Theseus's files.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from experiments.results.columns import CELL_READERS, COLUMNS, FORMAT_VERSION
from experiments.results.csv_table import Table, read_tables
from experiments.results.migrations import estimate_step_type, upgraded_table
from experiments.results.theseus import read_theseus
from wumpus.support.checks import check_version
from wumpus.support.files import read_text
from wumpus.support.progress import waiting
from wumpus.support.runtime import import_extra

_ESSENTIAL = ("agent", "fp", "trial", "score", "steps", "outcome")

# The first four bytes of each kind of file.
_PARQUET = b"PAR1"
_JOURNAL = b'{"jo'
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx or .ods, and .xls


def load(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Read a result file as a table with a row for each trial.

    Args:
        path: One of our .csv or .parquet files, from any release and also after a trip through a spreadsheet;
            or one of Theseus's output files or score lists. Text files may have been joined.

    Returns:
        For our files, the table that `run_trials` would have returned. For Theseus's, the columns that they
        can fill, with the file's name for the agent's.

    Raises:
        ValueError: The file holds no results, has a cell that cannot be read, or needs a newer release.
        OSError: The file cannot be opened.
    """
    path = Path(path).expanduser()
    try:
        with waiting(f"Reading {path}"):
            return _read(path)
    except ValueError as error:
        raise ValueError(f"cannot read {path} as results: {error}") from error


def load_each(paths: Iterable[Path]) -> dict[str, pd.DataFrame]:
    """Return each distinct file's table under the file's name, or under its path if two have one name."""
    distinct = list({path.resolve(): path for path in paths}.values())
    names = [path.name for path in distinct]
    return {path.name if names.count(path.name) == 1 else str(path): load(path) for path in distinct}


def _read(path: Path) -> pd.DataFrame:
    with path.open("rb") as file:
        opening = file.read(4)
    if opening in _WORKBOOKS:
        raise ValueError("it is a workbook or an archive; save the sheet as CSV")
    if opening == _JOURNAL:
        raise ValueError("it is an unfinished run; finish it with --resume")
    if opening == _PARQUET:
        return _joined([_checked(_read_parquet(path))])

    text = read_text(path)
    tables = read_tables(text, ("trial", "score"), CELL_READERS, padded=True)
    if tables:
        return _joined([_checked(_typed(table)) for table in tables if len(table.lines)])
    if "\0" in text.rstrip("\0"):
        raise ValueError("it is neither text nor Parquet; save the results as CSV in UTF-8")
    return read_theseus(text, path.stem)


def _read_parquet(path: Path) -> pd.DataFrame:
    import_extra("pyarrow", "parquet")
    table = pd.read_parquet(path)
    return table.astype({name: kind for name, kind in COLUMNS.items() if name in table})


def _typed(table: Table) -> pd.DataFrame:
    """Return a CSV table with each column in its type. A column that the user added stays text."""
    columns = {}
    for name, values in table.values.items():
        kind = COLUMNS.get(name, "str")
        if name == "estimate_step":
            kind = estimate_step_type(values)
        if kind == "int64" or name == "fp":
            _refuse_missing(table, name)
        columns[name] = pd.Series(values, dtype=kind).array.take(table.codes[name])
    return pd.DataFrame(columns, copy=False)


def _refuse_missing(table: Table, name: str) -> None:
    is_missing = pd.isna(table.values[name])
    if is_missing.any():
        cell, line = list(table.columns[name].first_lines.items())[is_missing.argmax()]
        raise ValueError(f"line {line} has {cell!r} for {name}: a value is missing")


def _checked(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table in today's format, provided that it has the essential columns."""
    if "format_version" in table:
        version = table["format_version"].max()
        check_version("it", version, FORMAT_VERSION)
        table = upgraded_table(table, version)
    missing = [name for name in _ESSENTIAL if name not in table]
    if missing:
        raise ValueError(f"it has no column {', '.join(missing)}")
    return table


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Return the tables as one. Columns are matched by name, and ours come first, in their order."""
    if not any(len(table) for table in tables):
        raise ValueError("it has no trials")
    names = list(dict.fromkeys(name for table in tables for name in table))
    ours = [name for name in COLUMNS if name in names]
    for name in ours:
        if any(name not in table for table in tables):
            raise ValueError(f"only some of the files joined in it have the column {name}")
    joined = pd.concat(tables, ignore_index=True) if len(tables) > 1 else tables[0]
    return joined[ours + [name for name in names if name not in COLUMNS]]

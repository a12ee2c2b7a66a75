"""Reading any kind of result file."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from experiments.results.columns import COLUMNS, FORMAT_VERSION, columns_added_since
from experiments.results.read_csv import find_headers, read_csv
from experiments.results.read_theseus import read_theseus
from wumpus.support.extras import import_extra
from wumpus.support.files import read_text
from wumpus.support.progress import waiting

_ESSENTIAL = ("agent", "fp", "trial", "score", "steps", "outcome")


def load(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Read results as a table with a row for each trial.

    Our .csv and .parquet files give what `run_trials` would have returned. Theseus's output files and score
    lists give the columns that they can fill, with the file's name for the agent's.
    """
    path = Path(path).expanduser()
    try:
        with waiting(f"Reading {path}"):
            return _read(path)
    except ValueError as error:
        raise ValueError(f"cannot read {path} as results: {error}") from error


def load_each(paths: Iterable[Path]) -> dict[str, pd.DataFrame]:
    """By each file's name, or by its path where two have the same."""
    distinct = list({path.resolve(): path for path in paths}.values())
    names = [path.name for path in distinct]
    return {path.name if names.count(path.name) == 1 else str(path): load(path) for path in distinct}


def _read(path: Path) -> pd.DataFrame:
    with path.open("rb") as file:
        magic = file.read(4)
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        raise ValueError("it is a workbook or an archive; save the sheet as CSV")
    if magic == b'{"jo':
        raise ValueError("it is an unfinished run; finish it with --resume")
    if magic == b"PAR1":
        return _joined([_checked(_read_parquet(path))])
    text = read_text(path)
    if not (headers := list(find_headers(text))):
        return read_theseus(text, path.stem)
    return _joined([_checked(table) for table in read_csv(text, headers)])


def _read_parquet(path: Path) -> pd.DataFrame:
    import_extra("pyarrow", "parquet")
    table = pd.read_parquet(path)
    return table.astype({name: kind for name, kind in COLUMNS.items() if name in table})


def _checked(table: pd.DataFrame) -> pd.DataFrame:
    version = table["format_version"].max() if "format_version" in table else None
    if version is not None and version > FORMAT_VERSION:
        raise ValueError(f"it has format version {version}, so it needs a newer wumpus-pomdp")
    if missing := [name for name in _ESSENTIAL if name not in table]:
        raise ValueError(f"it has no column {', '.join(missing)}")
    for name, value in columns_added_since(version).items() if version is not None else ():
        if name not in table:
            table[name] = pd.Series(value, table.index, COLUMNS[name])
    return table


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Columns are matched by name, and come in our order."""
    if not sum(map(len, tables)):
        raise ValueError("it has no trials")
    names = list(dict.fromkeys(name for table in tables for name in table))
    if partial := [name for name in names if name in COLUMNS and any(name not in table for table in tables)]:
        raise ValueError(f"only some of the files joined in it have the column {partial[0]}")
    table = pd.concat(tables, ignore_index=True) if len(tables) > 1 else tables[0]
    return table[
        [name for name in COLUMNS if name in names] + [name for name in names if name not in COLUMNS]
    ]

"""Reading any kind of result file."""

from __future__ import annotations

import os
from pathlib import Path

import pandas as pd

from experiments._files.columns import ADDED_IN_2, COLUMNS, FORMAT_VERSION, TRIAL_COLUMNS
from experiments._files.read_csv import find_header, read_csv
from experiments._files.read_theseus import read_theseus
from wumpus._extras import import_extra
from wumpus._files import read_text

_ESSENTIAL = ("agent", "fp", *TRIAL_COLUMNS[:4])


def load(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Read results as a table with a row for each trial.

    Our .csv and .parquet files give what `run_trials` would have returned. Theseus's output files and score
    lists give the columns that they can fill, with the file's name for the agent's.
    """
    path = Path(path).expanduser()
    with path.open("rb") as file:
        magic = file.read(4)
    try:
        if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            raise ValueError("it is a workbook or an archive; save the sheet as CSV")
        if magic == b'{"jo':
            raise ValueError("it is an unfinished run; finish it with --resume")
        if magic == b"PAR1":
            return _checked(_read_parquet(path))
        text = read_text(path)
        header = find_header(text)
        return _checked(read_csv(text, *header)) if header else read_theseus(text, path.stem)
    except ValueError as error:
        raise ValueError(f"cannot read {path} as results: {error}") from error


def _read_parquet(path: Path) -> pd.DataFrame:
    import_extra("pyarrow", "parquet")
    table = pd.read_parquet(path)
    return table.astype({name: kind for name, kind in COLUMNS.items() if name in table})


def _checked(table: pd.DataFrame) -> pd.DataFrame:
    if "format_version" in table and (version := table["format_version"].max()) > FORMAT_VERSION:
        raise ValueError(f"it has format version {version}, so it needs a newer wumpus-pomdp")
    if missing := [name for name in _ESSENTIAL if name not in table]:
        raise ValueError(f"it has no column {', '.join(missing)}")
    if table.empty:
        raise ValueError("it has no trials")
    if "format_version" in table and version == 1:
        for name, value in ADDED_IN_2.items():
            table[name] = table.get(name, pd.Series(value, table.index, COLUMNS[name]))
    return table[
        [name for name in COLUMNS if name in table] + [name for name in table if name not in COLUMNS]
    ]

"""Reading a result file back."""

from __future__ import annotations

import os
from pathlib import Path

import pandas as pd

from experiments._columns import COLUMNS, FORMAT_VERSION, unshield_text
from experiments._extras import import_extra

_DTYPES = {str: str, float: object, int: "int64", bool: "bool"}


def load(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Read a .csv or .parquet result file, as the table that `run_trials` would have returned."""
    path = Path(path).expanduser()
    try:
        table = _read_parquet(path) if path.suffix.lower() == ".parquet" else _read_csv(path)
        if missing := [name for name in COLUMNS if name not in table]:
            raise ValueError(f"it has no column {', '.join(missing)}")
        if (version := table["format_version"].max()) > FORMAT_VERSION:
            raise ValueError(f"it has format version {version}, so it needs a newer wumpus-pomdp")
    except ValueError as error:
        raise ValueError(f"cannot read {path} as results: {error}") from error
    return table


def _read_parquet(path: Path) -> pd.DataFrame:
    import_extra("pyarrow", "parquet")
    return pd.read_parquet(path)


def _read_csv(path: Path) -> pd.DataFrame:
    dtypes = {name: _DTYPES[kind] for name, kind in COLUMNS.items()}
    table = pd.read_csv(path, dtype=dtypes, keep_default_na=False)
    if "fp" in table:
        table["fp"] = table["fp"].astype(float)  # before 3.1, pandas's own parser can miss the last digit
    if "agent" in table:
        table["agent"] = table["agent"].map(unshield_text)
    return table

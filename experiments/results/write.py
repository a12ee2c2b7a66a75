"""Writing results as CSV or Parquet, a chunk at a time."""

from __future__ import annotations

import math
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from experiments.results.columns import COLUMNS, escape_formula, job_columns, trial_columns
from experiments.runner.job import Job
from experiments.runner.results import Results
from wumpus.support.extras import import_extra
from wumpus.support.files import atomic_write

Played = Iterable[tuple[Job, Iterable[Results]]]


def write_results(path: Path, played: Played) -> None:
    with atomic_write(path) as file:
        (_write_parquet if path.suffix.lower() == ".parquet" else _write_csv)(file, played)


def _write_csv(file: BinaryIO, played: Played) -> None:
    """A job's settings are rendered once. pandas renders them in every row, and takes four times as long."""
    file.write(f"{','.join(COLUMNS)}\n".encode())
    for job, chunks in played:
        shared = {name: _cell(value).replace("%", "%%") for name, value in job_columns(job).items()}
        for results in chunks:
            own = trial_columns(job, results)
            row = ",".join("%s" if name in own else shared[name] for name in COLUMNS) + "\n"
            for name in own.keys() & {
                "fp_estimate",
                "estimate_step",
                "ms_per_decision",
                "error",
                "world_file",
                "notes",
            }:
                own[name] = list(map(_cell, own[name]))
            rows = zip(*(own[name] for name in COLUMNS if name in own), strict=True)
            file.write("".join([row % cells for cells in rows]).encode(errors="backslashreplace"))


def _cell(value: object) -> str:
    if isinstance(value, str):
        text = escape_formula(value) if value else value
        return '"{}"'.format(text.replace('"', '""')) if text and set(text) & set(',;"\r\n') else text
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return str(value).removesuffix(".0")


def _write_parquet(file: BinaryIO, played: Played) -> None:
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    schema = arrow.schema({name: arrow.type_for_alias(kind.lower()) for name, kind in COLUMNS.items()})
    with parquet.ParquetWriter(file, schema) as writer:
        for job, chunks in played:
            for results in chunks:
                shared = {name: [value] * len(results.trials) for name, value in job_columns(job).items()}
                columns = shared | trial_columns(job, results)
                arrays = [arrow.array(columns[name], from_pandas=True) for name in COLUMNS]
                writer.write_table(arrow.table(arrays, list(COLUMNS)).cast(schema))

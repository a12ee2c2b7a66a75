"""Writing results as CSV or Parquet, a chunk of trials at a time, so that memory does not grow with a run."""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from experiments.results.columns import COLUMNS, job_columns, trial_columns
from experiments.results.csv_table import escape_formula
from experiments.runner.job import Job
from experiments.runner.results import Results
from wumpus.support.files import atomic_write
from wumpus.support.runtime import import_extra

Played = Iterable[tuple[Job, Iterable[Results]]]  # each job, with its chunks of trials

# A trial's cells that may be missing, or hold a user's text. Its others are written as they are.
_NEED_FORMATTING = {
    *("fp_estimate", "estimate_step", "ms_per_decision", "belief_exact"),
    *("error", "world_file", "notes", "more_known_worlds"),
}
_ROWS_AT_ONCE = 1000
_NEED_QUOTES = frozenset(',;"\r\n')


def write_results(path: Path, played: Played) -> None:
    """Write a row for each trial: as Parquet if the file's name ends in .parquet, and otherwise as CSV."""
    with atomic_write(path) as file:
        if path.suffix.lower() == ".parquet":
            _write_parquet(file, played)
        else:
            _write_csv(file, played)


def _write_csv(file: BinaryIO, played: Played) -> None:
    """A cell that is the same in every row is formatted once. pandas would take many times as long."""
    file.write(f"{','.join(COLUMNS)}\n".encode())
    for job, chunks in played:
        shared = {name: _cell(value).replace("%", "%%") for name, value in job_columns(job).items()}
        for results in chunks:
            own = trial_columns(job, results)
            same = dict(shared)
            for name in own.keys() & _NEED_FORMATTING:
                values = own.pop(name)
                if values.count(values[0]) == len(values):
                    same[name] = _cell(values[0]).replace("%", "%%")
                else:
                    own[name] = [_cell(value) for value in values]
            template = ",".join("%s" if name in own else same[name] for name in COLUMNS) + "\n"
            rows = zip(*(own[name] for name in COLUMNS if name in own), strict=True)
            while lines := [template % row for row in islice(rows, _ROWS_AT_ONCE)]:
                file.write("".join(lines).encode(errors="backslashreplace"))


def _cell(value: object) -> str:
    if value == "" or value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if not isinstance(value, str):
        return str(value).removesuffix(".0")
    text = escape_formula(value)
    if _NEED_QUOTES.isdisjoint(text):
        return text
    return '"' + text.replace('"', '""') + '"'


def _write_parquet(file: BinaryIO, played: Played) -> None:
    arrow = import_extra("pyarrow", "parquet")
    parquet = import_extra("pyarrow.parquet", "parquet")
    schema = arrow.schema({name: arrow.type_for_alias(kind.lower()) for name, kind in COLUMNS.items()})
    with parquet.ParquetWriter(file, schema) as writer:
        for job, chunks in played:
            for results in chunks:
                shared = {name: [value] * len(results.trials) for name, value in job_columns(job).items()}
                columns = shared | trial_columns(job, results)
                arrays = [arrow.array(columns[name], from_pandas=True) for name in COLUMNS]
                writer.write_table(arrow.table(arrays, list(COLUMNS)).cast(schema))

"""Writing results as they come, to a file that takes its name only once it is complete."""

from __future__ import annotations

import csv
import io
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import repeat
from pathlib import Path
from typing import BinaryIO

from experiments._columns import COLUMNS, job_columns, shield_text, trial_columns
from experiments._extras import import_extra
from experiments._job import Job
from experiments._play import Results
from wumpus._files import atomic_write

WriteRows = Callable[[Job, Results], None]


@contextmanager
def result_file(path: Path) -> Iterator[WriteRows]:
    """Entering this raises at once if the file cannot be written."""
    if path.is_dir():
        raise ValueError(f"cannot write {path}: it is a folder")
    if path.suffix.lower() not in _FORMATS:
        raise ValueError(f"cannot write {path}: its name must end in {' or '.join(_FORMATS)}")
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        raise ValueError(f"cannot write {path}: it is read-only, or no ordinary file")
    with atomic_write(path) as file, _FORMATS[path.suffix.lower()](file) as write_rows:
        yield write_rows


@contextmanager
def _csv(file: BinaryIO) -> Iterator[WriteRows]:
    def write_rows(job: Job, results: Results) -> None:
        shared = job_columns(job) | {"agent": shield_text(job.name)}
        own = trial_columns(results)
        columns = (own[name].tolist() if name in own else repeat(str(shared[name])) for name in COLUMNS)
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(zip(*columns, strict=False))
        file.write(text.getvalue().encode())

    file.write(f"{','.join(COLUMNS)}\n".encode())
    yield write_rows


@contextmanager
def _parquet(file: BinaryIO) -> Iterator[WriteRows]:
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    types = {str: arrow.string(), float: arrow.float64(), int: arrow.int64(), bool: arrow.bool_()}
    schema = arrow.schema({name: types[kind] for name, kind in COLUMNS.items()})

    def write_rows(job: Job, results: Results) -> None:
        shared = {name: [value] * len(results.trials) for name, value in job_columns(job).items()}
        writer.write_table(arrow.Table.from_pydict(shared | trial_columns(results), schema))

    with parquet.ParquetWriter(file, schema) as writer:
        yield write_rows


_FORMATS: dict[str, Callable[[BinaryIO], AbstractContextManager[WriteRows]]] = {
    ".csv": _csv,
    ".parquet": _parquet,
}

"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

from __future__ import annotations

import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from wumpus.support.progress import LOGGER, LoggedProgress, Progress


@contextmanager
def progress_on_stderr() -> Iterator[Progress]:
    """Provide a Progress that shows on standard error until the block ends."""
    display = _Display()
    try:
        yield display.report
    finally:
        display.close()


class _Display(logging.Handler):
    """The bar or the lines. It also prints the library's log, which would otherwise overwrite the bar."""

    def __init__(self) -> None:
        super().__init__()
        self._lock = threading.Lock()
        self._task = ""
        self._bar: Any = None
        self._timer = LoggedProgress()
        self._level = LOGGER.level
        LOGGER.addHandler(self)
        LOGGER.setLevel(logging.INFO)

    def report(self, task: str, done: int, total: int) -> None:
        with self._lock:
            if sys.stderr.isatty():
                if task != self._task:
                    self._new_bar(task, total)
                self._bar.update(done - self._bar.n)
            elif task != self._task or self._timer.is_due():
                print(f"{task}: {done:,} of {total:,}", file=sys.stderr, flush=True)
                if task != self._task:
                    self._timer = LoggedProgress()
            self._task = task

    def emit(self, record: logging.LogRecord) -> None:
        with self._lock:
            if self._bar is None:
                print(record.getMessage(), file=sys.stderr, flush=True)
            else:
                self._bar.write(record.getMessage(), sys.stderr)

    def close(self) -> None:
        LOGGER.removeHandler(self)
        LOGGER.setLevel(self._level)
        if self._bar is not None:
            self._bar.close()
        super().close()

    def _new_bar(self, task: str, total: int) -> None:
        from tqdm import tqdm

        if self._bar is not None:
            self._bar.close()
        layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
        self._bar = tqdm(desc=task, total=total, leave=False, miniters=0, bar_format=layout)

"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event
from tqdm import tqdm

from wumpus.support.parallel import Progress

_LOG_EVERY_SECONDS = 10


@contextmanager
def progress_on_stderr() -> Iterator[Progress]:
    display = _Display()
    try:
        with event.install_listener("numba:compile", display):
            yield display.report
    finally:
        display.close()


class _Display(event.Listener):
    def __init__(self) -> None:
        self._lock = threading.Lock()  # kernels are compiled on the worker threads too
        self._task = ""
        self._bar: Any = None
        self._logged_at = 0.0
        self._n_compiled = 0

    def report(self, task: str, done: int, total: int) -> None:
        with self._lock:
            if sys.stderr.isatty():
                if task != self._task:
                    self.close()
                    layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
                    self._bar = tqdm(desc=task, total=total, leave=False, miniters=0, bar_format=layout)
                self._bar.update(done - self._bar.n)
            elif task != self._task or time.monotonic() - self._logged_at > _LOG_EVERY_SECONDS:
                print(f"{task}: {done:,} of {total:,}", file=sys.stderr, flush=True)
                self._logged_at = time.monotonic()
            self._task = task

    def on_start(self, _compiling: event.Event) -> None:
        with self._lock:
            if not self._n_compiled:
                tqdm.write(
                    "Compiling kernels as they are needed; only the first run waits for this.", sys.stderr
                )
            self._n_compiled += 1

    def on_end(self, _compiling: event.Event) -> None:
        with self._lock:
            if self._bar is not None:
                self._bar.set_postfix_str(f"{self._n_compiled} kernels compiled")

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

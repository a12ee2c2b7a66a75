"""Saying what a long wait is for, and how far it has come.

Library code never prints. Long work calls a `Progress`, which by default writes to the logger
"wumpus.progress", and which the command line replaces with a progress bar.
"""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[str, int, int], None]  # (what is being done, how much is done, out of how much)

LOGGER = logging.getLogger("wumpus.progress")

_SHORTEST_SILENCE, _LONGEST_SILENCE = 1.5, 10.0  # seconds


def no_progress(task: str, done: int, total: int) -> None:
    """Do nothing: the Progress for callers who want no reports."""


class LoggedProgress:
    """The default Progress: nothing for a short wait, and then a log record now and then.

    The records are INFO. If logging is not set up they are WARNING, which Python shows on standard error.
    """

    def __init__(self, silence: float = _SHORTEST_SILENCE) -> None:
        self._began = time.monotonic()
        self._due = self._began + silence

    def __call__(self, task: str, done: int, total: int) -> None:
        if self.is_due():
            _log(f"{task}: {done:,} of {total:,}")

    def is_due(self) -> bool:
        """Return whether it is time for a report, and if so plan the next. They grow rarer with the wait."""
        now = time.monotonic()
        if now < self._due:
            return False
        waited = now - self._began
        self._due = now + min(max(waited / 4, _SHORTEST_SILENCE), _LONGEST_SILENCE)
        return True


@contextmanager
def waiting(task: str) -> Iterator[None]:
    """Report from a thread how long the block has taken, for work that has no parts to count."""
    began = time.monotonic()
    progress = LoggedProgress(_SHORTEST_SILENCE)
    finished = threading.Event()

    def watch() -> None:
        while not finished.wait(_SHORTEST_SILENCE / 4):
            if progress.is_due():
                _log(f"{task}: {time.monotonic() - began:.0f} s so far")

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()


def _log(message: str) -> None:
    LOGGER.log(logging.INFO if LOGGER.hasHandlers() else logging.WARNING, "%s", message)

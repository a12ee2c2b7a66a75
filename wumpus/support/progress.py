"""Saying what a long wait is for, and how far it has come."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable

Progress = Callable[[str, int, int], None]  # (what is being done, how much is done, out of how much)

LOGGER = logging.getLogger("wumpus.progress")

_SHORTEST_SILENCE, _LONGEST_SILENCE = 1.5, 10.0  # seconds


def no_progress(task: str, done: int, total: int) -> None:
    """The Progress for callers who want none."""


class LoggedProgress:
    """The default Progress: nothing for a short wait, and then a log record now and then.

    The records are INFO. If logging is not set up they are WARNING, which Python shows on standard error.
    """

    def __init__(self, silence: float = _SHORTEST_SILENCE) -> None:
        self._began = time.monotonic()
        self._due = self._began + silence

    def __call__(self, task: str, done: int, total: int) -> None:
        now = time.monotonic()
        if now >= self._due:
            self._due = now + min(max((now - self._began) / 4, _SHORTEST_SILENCE), _LONGEST_SILENCE)
            level = logging.INFO if LOGGER.hasHandlers() else logging.WARNING
            LOGGER.log(level, "%s: %s of %s", task, f"{done:,}", f"{total:,}")

"""Saying what a long wait is for, and how far it has come.

Library code never prints. Work that has parts to count calls a `Progress`, and other work is a `Wait`. Their
reports go to the display that a command or a widget has chosen with `displayed_on`. Without one they go to a
bar under a notebook's cell, or else to the logger "wumpus.progress".
"""

from __future__ import annotations

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any

from wumpus.support.displays import TICK, Display, HtmlBar, Lines, Report

Progress = Callable[[str, int, int], None]  # (what is being done, how much is done, out of how much)

LOGGER = logging.getLogger("wumpus.progress")

_SILENCE = 1.5  # seconds, before anything is said

_chosen_displays: list[Display] = []


def no_progress(task: str, done: int, total: int) -> None:
    """Do nothing: the Progress for callers who want no reports."""


class LoggedProgress:
    """The default Progress. In the log it says nothing of short work."""

    def __init__(self) -> None:
        self._silent_until = time.monotonic() + _SILENCE
        self._log = Lines(_log)

    def __call__(self, task: str, done: int, total: int) -> None:
        if display := _live_display():
            display(Report(task, done, total))
        elif time.monotonic() >= self._silent_until:
            self._log(Report(task, done, total))


class Wait:
    """Work with no parts to count. A thread reports how long it has taken, in all its stretches together.

    Args:
        task: What is being done.
        expected: About how many seconds it takes, if that is known.
        notice: A sentence that explains the wait.
    """

    def __init__(self, task: str, expected: int = 0, notice: str = "") -> None:
        self._report = Report(task, 0, expected, is_wait=True, notice=notice)
        self._seconds = 0.0
        self._log = Lines(_log)

    @contextmanager
    def stretch(self) -> Iterator[None]:
        """Count the block as a part of the wait."""
        began = time.monotonic() - self._seconds
        finished = threading.Event()

        def watch() -> None:
            while not finished.wait(TICK):
                self._show(time.monotonic() - began)

        self._show(self._seconds)
        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            finished.set()
            watcher.join()
            self._seconds = time.monotonic() - began
            if self._seconds >= _SILENCE:
                show(None)

    def _show(self, seconds: float) -> None:
        if seconds < _SILENCE:
            return
        report = self._report._replace(done=round(seconds))
        if report.total:  # a wait that takes longer than expected is not shown as finished
            report = report._replace(total=max(report.total, round(1.1 * seconds)))
        (_live_display() or self._log)(report)


def waiting(task: str) -> AbstractContextManager[None]:
    """Report how long the block has taken, for work that has no parts to count."""
    return Wait(task).stretch()


@contextmanager
def displayed_on(display: Display) -> Iterator[None]:
    """Send every thread's reports to this display until the block ends."""
    _chosen_displays.append(display)
    try:
        yield
    finally:
        _chosen_displays.remove(display)


def show(report: Report | None) -> None:
    """Show a report at once, such as one that comes from another process."""
    (_live_display() or _SHARED_LOG)(report)


def _log(message: str) -> None:
    """Log a line as INFO; or if logging is not set up, as WARNING, which Python shows on standard error."""
    LOGGER.log(logging.INFO if LOGGER.hasHandlers() else logging.WARNING, "%s", message)


_SHARED_LOG = Lines(_log)


def _live_display() -> Display | None:
    """Return the chosen display, or the notebook's bar. None stands for the log."""
    if latest := _chosen_displays[-1:]:
        return latest[0]
    shell = sys.modules["IPython"].get_ipython() if "ipykernel" in sys.modules else None
    if hasattr(shell, "kernel") and LOGGER.isEnabledFor(logging.WARNING) and not LOGGER.hasHandlers():
        return _bar_under_the_cell(shell)
    return None


@cache
def _bar_under_the_cell(shell: Any) -> Display:
    """Return the bar of the notebook cell that is running. It goes when the cell ends."""
    from IPython.display import DisplayHandle

    output = DisplayHandle()
    is_shown = False

    def draw(html: str) -> None:
        nonlocal is_shown
        (output.update if is_shown else output.display)({"text/html": html}, raw=True)
        is_shown = True

    def remove(_: object) -> None:
        shell.events.unregister("post_run_cell", remove)
        _bar_under_the_cell.cache_clear()
        if is_shown:
            draw("")

    shell.events.register("post_run_cell", remove)
    return HtmlBar(draw, _SILENCE)

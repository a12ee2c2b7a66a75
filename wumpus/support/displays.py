"""Ways to show progress: as lines in a log, or as a bar.

A display is called with each `Report`, from any thread and however often, and chooses which of them to show.
"""

from __future__ import annotations

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from html import escape
from typing import NamedTuple

TICK = 0.25  # seconds between the reports of a wait

_SHORTEST_PAUSE = 10.0  # seconds between two lines on one task
_LONGEST_PAUSE = 30.0


class Report(NamedTuple):
    """How far a task has come."""

    task: str
    done: int
    total: int
    is_wait: bool = False  # then `done` is the seconds so far, and `total` those expected, or 0
    notice: str = ""  # a sentence that the user should read once

    def __str__(self) -> str:
        if self.is_wait:
            return f"{self.task}: {self.done} s so far"
        return f"{self.task}: {self.done:,} of {self.total:,}"


Display = Callable[[Report | None], None]  # None says that a wait has ended


class Lines:
    """Writes a line when a task begins, and then ever more rarely. No line is written twice."""

    def __init__(self, write: Callable[[str], None]) -> None:
        self._write = write
        self._lock = threading.Lock()
        self._began = time.monotonic()
        self._due = 0.0
        self._tasks: set[str] = set()
        self._written: set[str] = set()

    def __call__(self, report: Report | None) -> None:
        if report is None:
            return
        with self._lock:
            now = time.monotonic()
            if report.task not in self._tasks:
                line = report.notice or str(report)
            elif now >= self._due and str(report) not in self._written:
                line = str(report)
            else:
                return
            self._write(line)
            self._tasks.add(report.task)
            self._written.add(line)
            self._due = now + min(max(now - self._began, _SHORTEST_PAUSE), _LONGEST_PAUSE)


class Bar(ABC):
    """One bar for all tasks. A wait keeps it to itself, since the task that is waiting does not advance."""

    def __init__(self, silence: float = 0.0) -> None:
        self._lock = threading.Lock()
        self._due = time.monotonic() + silence  # for the next report that counts parts

    def __call__(self, report: Report | None) -> None:
        with self._lock:
            now = time.monotonic()
            if report is not None and report.is_wait:
                self._draw(report)
                self._due = now + 2 * TICK
            elif report is None or report.done >= report.total:
                self._finish()
            elif now >= self._due:
                self._draw(report)
                self._due = now + TICK / 2

    @abstractmethod
    def _draw(self, report: Report) -> None:
        """Show a report in place of the last."""

    @abstractmethod
    def _finish(self) -> None:
        """Note that the task or the wait has ended. Another may follow at once."""


class HtmlBar(Bar):
    """A bar for a notebook, which it hands to `show` as HTML. Whoever shows it takes it away."""

    def __init__(self, show: Callable[[str], None], silence: float = 0.0) -> None:
        super().__init__(silence)
        self._show = show

    def _draw(self, report: Report) -> None:
        filled = f' value="{report.done}" max="{report.total}"' if report.total else ""
        self._show(f"<progress{filled}></progress> {escape(str(report))}<br>{escape(report.notice)}")

    def _finish(self) -> None:
        """Leave the bar for the next task, so that the page does not jump between the two."""

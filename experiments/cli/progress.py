"""Progress on standard error: one bar on a terminal, and a line now and then in a log."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from wumpus.support.displays import Bar, Lines, Report
from wumpus.support.progress import LoggedProgress, Progress, displayed_on


@contextmanager
def progress_on_stderr() -> Iterator[Progress]:
    """Show all progress on standard error until the block ends, and provide a Progress to report to."""
    display = _TerminalBar() if sys.stderr.isatty() else Lines(_print_line)
    try:
        with displayed_on(display):
            yield LoggedProgress()
    finally:
        display(None)


def _print_line(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


class _TerminalBar(Bar):
    """A bar on the terminal's last line, which is left empty whenever a task ends."""

    def __init__(self) -> None:
        super().__init__()
        self._bar: Any = None
        self._notices = {""}  # that have been printed

    def _draw(self, report: Report) -> None:
        if self._bar is None or self._bar.desc != report.task:
            self._begin(report)
        self._bar.total = report.total
        self._bar.update(report.done - self._bar.n)

    def _begin(self, report: Report) -> None:
        from tqdm import tqdm

        self._finish()
        if report.notice not in self._notices:
            self._notices.add(report.notice)
            _print_line(report.notice)
        if not report.is_wait:
            layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
        elif report.total:
            layout = "{desc}: |{bar}| {n} s so far"
        else:
            layout = "{desc}: {n} s so far"
        self._bar = tqdm(
            desc=report.task,
            initial=report.done,
            total=report.total,
            leave=False,
            miniters=0,
            bar_format=layout,
        )

    def _finish(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

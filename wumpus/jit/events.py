"""Listening to numba's events: telling the user that it is compiling, and keeping that time out of timings.

numba compiles under one lock, so the events of two compilations never interleave.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from numba.core import event

from wumpus.jit.cache import LAYERS
from wumpus.support.progress import Wait
from wumpus.support.runtime import collector_paused

COMPILING = Wait(
    "Compiling",
    expected=30,
    notice="Compiling the code for this job. That takes up to 30 seconds or so, and happens only once.",
)

_entry_points: set[Callable[..., Any]] = set()


def report_compiling(entry_point: Callable[..., Any]) -> None:
    """Have the user told of the wait whenever numba compiles this function."""
    _entry_points.add(entry_point)


class _CompileReport(event.Listener):
    """Counts the compiling of an entry point towards the wait, with the cycle collector paused."""

    def __init__(self) -> None:
        self._stretch = ExitStack()

    def on_start(self, compiling: Any) -> None:
        if compiling.data["dispatcher"].py_func in _entry_points:
            self._stretch.enter_context(COMPILING.stretch())
            self._stretch.enter_context(collector_paused())

    def on_end(self, compiled: Any) -> None:
        if compiled.data["dispatcher"].py_func in _entry_points:
            self._stretch.close()


event.register("numba:compile", _CompileReport())


def on_compiling(report: Callable[[bool], None]) -> None:
    """From now on call `report(True)` when numba begins on a kernel of ours, and `report(False)` after it."""
    event.register("numba:compile", _OurCompiling(report))


class _OurCompiling(event.Listener):
    """Reports the outermost kernel only, and none that a user has written."""

    def __init__(self, report: Callable[[bool], None]) -> None:
        self._report = report
        self._outermost: Any = None

    def on_start(self, compiling: Any) -> None:
        package = str(compiling.data["dispatcher"].py_func.__module__).partition(".")[0]
        if self._outermost is None and package in LAYERS:
            self._outermost = compiling.data
            self._report(True)

    def on_end(self, compiled: Any) -> None:
        if compiled.data is self._outermost:
            self._outermost = None
            self._report(False)


class Stopwatch(event.Listener):
    """Times laps on a clock. It stands still while numba holds its lock, to compile a kernel or load one."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self.laps: list[float] = []
        self._clock = clock
        # The time of this lap so far: `_seconds` while the watch stands, `_seconds + clock()` while it runs.
        self._seconds = 0.0
        self._locks_held = 0

    @contextmanager
    def lap(self) -> Iterator[None]:
        """Time the block, and add its seconds to `laps`."""
        with event.install_listener("numba:compiler_lock", self):
            self._seconds = -self._clock()
            yield
            self.laps.append(self._seconds + self._clock())

    def on_start(self, _: Any) -> None:
        if not self._locks_held:
            self._seconds += self._clock()
        self._locks_held += 1

    def on_end(self, _: Any) -> None:
        self._locks_held -= 1
        if not self._locks_held:
            self._seconds -= self._clock()

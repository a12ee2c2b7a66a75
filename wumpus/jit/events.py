"""Listening to numba's events: telling the user what is being compiled, and keeping that out of timings.

numba compiles under one lock, so the events of two compilations never interleave.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from numba.core import event

from wumpus.support.progress import LoggedProgress
from wumpus.support.runtime import collector_paused

Function = Callable[..., Any]

_IDLE_SECONDS = 10  # after which more compiling is a new wait
_FIRST_SILENCE = 0.5  # seconds

_entry_points: dict[Function, Callable[[], set[Function]]] = {}  # for each, how to list its callees


def report_compiling(entry_point: Function, list_callees: Callable[[], set[Function]]) -> None:
    """Have progress logged, a callee at a time, whenever numba compiles this function."""
    _entry_points[entry_point] = list_callees


class _CompileReport(event.Listener):
    """Counts the callees of an entry point as they are compiled, with the cycle collector paused."""

    def __init__(self) -> None:
        self._progress = LoggedProgress()
        self._last_report = -math.inf
        self._task = ""
        self._total = 0
        self._waiting: set[Function] = set()
        self._pause = ExitStack()

    def on_start(self, compiling: Any) -> None:
        function = compiling.data["dispatcher"].py_func
        if function not in _entry_points:
            return
        if time.monotonic() - self._last_report > _IDLE_SECONDS:
            self._progress = LoggedProgress(_FIRST_SILENCE)
        self._task = compiling_task(function)
        self._waiting = _entry_points[function]() | {function}
        self._total = len(self._waiting)
        self._pause.enter_context(collector_paused())

    def on_end(self, compiled: Any) -> None:
        function = compiled.data["dispatcher"].py_func
        if function in _entry_points:
            self._waiting = set()
            self._pause.close()
        elif function in self._waiting:
            self._waiting.remove(function)
            self._progress(self._task, self._total - len(self._waiting), self._total)
            self._last_report = time.monotonic()


event.register("numba:compile", _CompileReport())


def compiling_task(function: Function) -> str:
    """Return what the user is told while this kernel is compiled."""
    return f"Compiling {function.__module__}.{function.__name__}, on its first use only"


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

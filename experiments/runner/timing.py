"""The processor time of an agent's decisions."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event


class Stopwatch(event.Listener):
    """It stands still while numba holds its lock, which it does to compile a kernel or to load one."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self.laps: list[float] = []
        self._clock, self._seconds, self._locks_held = clock, 0.0, 0

    @contextmanager
    def lap(self) -> Iterator[None]:
        with event.install_listener("numba:compiler_lock", self):
            self._seconds = -self._clock()
            yield
            self.laps.append(self._seconds + self._clock())

    def on_start(self, _: Any) -> None:
        self._seconds += 0 if self._locks_held else self._clock()
        self._locks_held += 1

    def on_end(self, _: Any) -> None:
        self._locks_held -= 1
        self._seconds -= 0 if self._locks_held else self._clock()

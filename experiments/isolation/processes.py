"""Measuring and killing a process together with those that it has started.

psutil is imported late, since only runs with worker processes need it.
"""

from __future__ import annotations

import time
from contextlib import suppress
from typing import Any

_MAX_SECONDS_BETWEEN_READINGS = 0.1
_EXIT_SECONDS = 5.0


class Timekeeper:
    """Holds a process and its descendants to two limits that do not depend on how busy the machine is.

    One is on processor time. The other is on the time for which none of them has any use for a processor,
    as when an agent sleeps or waits for input. Reading them takes milliseconds, so counting begins only at
    the first reading, and a quick trial is never read at all. That errs in the agent's favour.

    Args:
        pid: The process.
        processor_limit: The seconds of processor time, over all threads and descendants.
        waiting_limit: The seconds of waiting.
    """

    def __init__(self, pid: int, processor_limit: float, waiting_limit: float) -> None:
        self._pid = pid
        self._processor_limit = processor_limit
        self._waiting_limit = waiting_limit
        self._interval = min(processor_limit / 10, _MAX_SECONDS_BETWEEN_READINGS)
        self._used = 0.0
        self._waited = 0.0
        self._is_paused = False
        self._last_reading: float | None = None  # of the processor time since the process began
        self._last_read_at = time.monotonic()

    def set_paused(self, is_paused: bool) -> None:
        """Stop counting, or go on."""
        self._is_paused = is_paused
        self._last_reading = None

    def seconds_over(self) -> float:
        """Take a reading if one is due, and return by how much a limit is passed: negative if neither is."""
        elapsed = time.monotonic() - self._last_read_at
        if elapsed >= self._interval and not self._is_paused:
            reading, is_runnable = _activity(self._pid)
            if self._last_reading is not None:
                self._used += reading - self._last_reading
            if reading == self._last_reading and not is_runnable:
                # A longer gap means that this process stood still too, as it does after Ctrl-Z.
                self._waited += min(elapsed, 2 * _MAX_SECONDS_BETWEEN_READINGS)
            self._last_reading = reading
            self._last_read_at = time.monotonic()
        return max(self._used - self._processor_limit, self._waited - self._waiting_limit)

    def describe_overrun(self) -> str:
        """Which limit was passed, as the rest of a sentence that begins with the agent's name."""
        if self._waited > self._waiting_limit:
            return f"ran past the time limit of {self._waiting_limit:g} s for sleeping or waiting"
        return f"ran past the time limit of {self._processor_limit:g} s"


def _activity(pid: int) -> tuple[float, bool]:
    """The processor seconds of a process and its descendants, and whether one is known to want more now."""
    import psutil

    seconds = 0.0
    is_runnable = False
    for process in _with_descendants(pid):
        with suppress(psutil.Error), process.oneshot():
            times = process.cpu_times()
            seconds += times.user + times.system
            seconds += times.children_user + times.children_system  # those that have ended, on Linux
            # Other systems call a sleeping process running too.
            is_runnable |= psutil.LINUX and process.status() == psutil.STATUS_RUNNING
    return seconds, is_runnable


def resident_bytes(pid: int, with_descendants: bool = False) -> int:
    """The memory that a process holds, or 0 if it has ended. Finding its descendants takes milliseconds."""
    import psutil

    try:
        processes = _with_descendants(pid) if with_descendants else [psutil.Process(pid)]
        return sum(process.memory_info().rss for process in processes)
    except psutil.Error:
        return 0


def kill_descendants(pid: int) -> None:
    """Kill every process that this one has started, directly or not."""
    import psutil

    descendants = _with_descendants(pid)[1:]
    for process in descendants:
        with suppress(psutil.Error):
            process.kill()
    if psutil.WINDOWS:  # where their files cannot be deleted until they are gone
        psutil.wait_procs(descendants, _EXIT_SECONDS)


def _with_descendants(pid: int) -> list[Any]:
    """A process and its descendants, each before its children; or nothing, if it has ended."""
    import psutil

    try:
        process = psutil.Process(pid)
        return [process, *process.children(recursive=True)]
    except psutil.Error:
        return []

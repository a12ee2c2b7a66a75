"""Long work: the threads that share it, and the callback that reports on it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from wumpus.support.checks import whole_number

MAX_WORKERS = 1024

Progress = Callable[[str, int, int], None]  # (what is being done, how much is done, out of how much)


def no_progress(task: str, done: int, total: int) -> None:
    """The Progress for callers who want none."""


def worker_count(workers: int | None) -> int:
    """As many as asked for, or one for each core that this process may use."""
    if workers is not None:
        return whole_number("workers", workers, 1, MAX_WORKERS)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def thread_pool(workers: int) -> Iterator[ThreadPoolExecutor]:
    """A pool that drops its queue when left, so that Ctrl-C need not wait for it."""
    pool = ThreadPoolExecutor(workers)
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)

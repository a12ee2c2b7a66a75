"""What this Python process has to work with: its cores, its cycle collector, and the optional packages."""

from __future__ import annotations

import gc
import os
from collections.abc import Iterator
from concurrent import futures
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from wumpus.support.checks import whole_number

MAX_WORKERS = 1024


def worker_count(workers: int | None) -> int:
    """Return as many workers as were asked for, or else one for each core that this process may use."""
    if workers is not None:
        return whole_number("workers", workers, 1, MAX_WORKERS)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def thread_pool(workers: int) -> Iterator[futures.ThreadPoolExecutor]:
    """Open a pool that drops its queue when it is left, so that Ctrl-C need not wait for it."""
    pool = futures.ThreadPoolExecutor(workers)
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause Python's cycle collector, which slows down work that makes many objects and keeps them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def import_extra(module: str, extra: str) -> Any:
    """Return an optional module, or raise an ImportError that says how to install the extra that has it."""
    try:
        return import_module(module)
    except ImportError as error:
        fix = f'in the wumpus-pomdp checkout, run pip install ".[{extra}]"'
        raise ImportError(f"this needs {module.partition('.')[0]}: {fix}") from error

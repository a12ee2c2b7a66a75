"""The time limit, from inside a worker process. Killing the process is the parent's last resort."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from experiments.runner.results import OVERRAN

_REPEAT_SECONDS = 0.05  # for an agent that catches everything


class Overran(BaseException):
    """Raised wherever the agent is when its time is up, so that the traceback shows where it hung."""


def overran(seconds: float) -> str:
    return f"{OVERRAN} of {seconds:g} s"


@contextmanager
def time_limit(seconds: float | None) -> Iterator[None]:
    """For the main thread. On Windows, which has no timer signal, it does nothing."""
    if not seconds or not hasattr(signal, "setitimer"):
        yield
        return
    errors: list[Overran] = []

    def interrupt(*_: object) -> None:
        errors.append(Overran(overran(seconds)))
        raise errors[-1]

    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, min(seconds, 1e9), _REPEAT_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        if errors:  # whatever the agent made of it
            raise errors[0]

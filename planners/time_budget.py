"""A search's budget in processor time, so that planners can be compared at equal cost on a busy machine.

The time is that of the thread that searches. With such a budget, play depends on the machine.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import TypeVar

from wumpus.support.checks import positive_number

_GROWTH = 4  # how many times as long a search is expected to take, one level deeper

Result = TypeVar("Result")


def checked_seconds(seconds: float | None) -> float | None:
    """Return the user's option `seconds`: a number above 0, or None for no such budget."""
    return None if seconds is None else positive_number("seconds", seconds)


class Deadline:
    """The end of a budget of so many seconds from now. With None it never passes."""

    def __init__(self, seconds: float | None) -> None:
        self._end = math.inf if seconds is None else time.thread_time() + seconds

    def seconds_left(self) -> float:
        """Return what is left of the budget."""
        return self._end - time.thread_time()

    def has_passed(self) -> bool:
        """Return whether the budget is spent."""
        return self.seconds_left() <= 0


def deepened(search: Callable[[int], Result], most_depth: int, seconds: float) -> Result:
    """Return the result of the deepest search that is expected to end in time: iterative deepening."""
    deadline = Deadline(seconds)
    for depth in range(1, most_depth + 1):
        before = deadline.seconds_left()
        result = search(depth)
        left = deadline.seconds_left()
        if _GROWTH * (before - left) >= left:
            break
    return result

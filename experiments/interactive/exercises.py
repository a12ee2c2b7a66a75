"""Checking the notebooks' exercises. A wrong answer raises nothing, so a notebook runs to its end."""

from __future__ import annotations

import math
from collections.abc import Callable
from numbers import Real
from typing import Any


class Verdict(str):
    """Text that shows without quotes when it is a cell's last line."""

    __repr__ = str.__str__


def check(answer: Any, expected: Any, hint: str, tolerance: float = 0.0) -> Verdict:
    """Return the verdict on an answer. `expected` is the right one, or a function that recognises it."""
    if answer is ...:
        return Verdict("Not answered yet.")
    if _is_right(answer, expected, tolerance):
        return Verdict("Right.")
    return Verdict(f"Not yet. {hint}")


def _is_right(answer: Any, expected: Callable[[Any], bool] | Any, tolerance: float) -> bool:
    if callable(expected):
        return bool(expected(answer))
    if tolerance:
        return isinstance(answer, Real) and math.isclose(answer, expected, abs_tol=tolerance)
    return bool(answer == expected)

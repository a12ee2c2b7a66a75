"""Checking the notebooks' exercises. A wrong answer raises nothing, so a notebook runs to its end."""

from __future__ import annotations

import math
from collections.abc import Callable
from numbers import Real
from typing import Any


class Verdict(str):
    """It shows without quotes as a cell's last line."""

    __repr__ = str.__str__


def check(answer: Any, expected: Any, hint: str, tolerance: float = 0.0) -> Verdict:
    """`expected` is the right answer, or a function that says whether one is right."""
    if answer is ...:
        return Verdict("Not answered yet.")
    return Verdict("Right." if _is_right(answer, expected, tolerance) else f"Not yet. {hint}")


def _is_right(answer: Any, expected: Callable[[Any], bool] | Any, tolerance: float) -> bool:
    if callable(expected):
        return bool(expected(answer))
    if tolerance:
        return isinstance(answer, Real) and math.isclose(answer, expected, abs_tol=tolerance)
    return bool(answer == expected)

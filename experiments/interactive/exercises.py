"""Checking the notebooks' exercises.

An answer is first read, so that `[1, 2]` and "(1,2)" are the same square, and then judged. No answer raises
an error: a notebook runs to its end, and no traceback shows the solution.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from experiments.interactive.session import ACTION_NAMES
from wumpus import Action
from wumpus.terms import Square

TWO_DECIMALS = 0.0051  # the tolerance for a probability that was rounded to a whole percentage

_TRUTH_VALUES = {"true": True, "false": False, "none": None}


class Verdict(str):
    """Text that shows without quotes when it is a cell's last line."""

    __repr__ = str.__str__


def check(
    answer: Any, expected: Any, hint: str, tolerance: float = 0.0, read: Callable[[Any], Any] | None = None
) -> Verdict:
    """Return the verdict on an answer.

    Args:
        answer: The student's, or `...` if there is none yet.
        expected: The right answer, or a function that recognises it. If that raises an error, its message
            takes the place of the hint.
        hint: What a wrong answer is told.
        tolerance: How far a number may be from the right one.
        read: One of this module's `as_` functions, which brings the answer into one form.
    """
    if answer is ...:
        return Verdict("Not answered yet.")
    try:
        is_right = _is_right(answer if read is None else read(answer), expected, tolerance)
    except Exception as error:  # the answer may be the student's own code
        return Verdict(f"Not yet: {error}")
    return Verdict("Right." if is_right else f"Not yet. {hint}")


def _is_right(answer: Any, expected: Any, tolerance: float) -> bool:
    if callable(expected):
        return bool(expected(answer))
    if tolerance:
        return abs(as_number(answer) - expected) <= tolerance
    return bool(answer == expected)


def as_number(answer: Any) -> float:
    """Read a number, an array that holds one, or text such as "0.25", "1/4" or "25%"."""
    try:
        text = str(np.asarray(answer).item()).strip()
        number = float(Fraction(text.removesuffix("%")))
    except (ValueError, ZeroDivisionError):
        raise ValueError("the answer is one number, such as 0.25 or 1 / 4.") from None
    return number / 100 if text.endswith("%") else number


def as_probability(answer: Any) -> float:
    """Read a number from 0 to 1."""
    number = as_number(answer)
    if not 0 <= number <= 1:
        raise ValueError('the answer lies between 0 and 1. Write a quarter as 0.25 or "25%".')
    return number


def as_square(answer: Any) -> Square:
    """Read a pair of whole numbers, or text such as "(3,4)"."""
    text = answer if isinstance(answer, str) else str(np.asarray(answer, object).ravel().astype(str).tolist())
    pair = re.fullmatch(r"[(\[' ]*(\d+)[,' ]+(\d+)[)\]' ]*", text)
    if pair is None:
        raise ValueError("the answer is one square, such as (3, 4).")
    return int(pair[1]), int(pair[2])


def as_action(answer: Any) -> Action:
    """Read an Action, its name in code, or its name on a button."""
    word = answer.name if isinstance(answer, Action) else str(answer)
    for action, name in ACTION_NAMES.items():
        if word.strip().lower().replace(" ", "_") in (name, action.name.lower()):
            return action
    raise ValueError(f"{answer!r} is no action. The actions are {', '.join(ACTION_NAMES.values())}.")


def as_sentence(answer: Any) -> str:
    """Read a sentence of logic, which is text."""
    if not isinstance(answer, str):
        raise ValueError('write the sentence in quotes, such as "P12 | ~P21".')
    return answer


def as_truth_value(answer: Any) -> bool | None:
    """Read True, False or None, with or without quotes."""
    word = str(answer).strip().lower()
    if word not in _TRUTH_VALUES:
        raise ValueError("the answer is True, False or None.")
    return _TRUTH_VALUES[word]

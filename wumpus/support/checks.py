"""Checks of users' arguments.

A check takes the argument's name, for its message, and the value. It returns the value as a plain Python
type, whatever numpy type it came in, or raises a ValueError that says what is allowed.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from contextlib import suppress
from numbers import Integral, Real

MAX_SEED = 2**63 - 1


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """Return an integer from `low` to `high`. True and False are refused."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise ValueError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}")
    return int(value)


def number_from(name: str, value: object, low: float, high: float) -> float:
    """Return a number from `low` to `high`, as a float."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise ValueError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")
    return float(value)


def probability(name: str, value: object) -> float:
    """Return a number from 0 to 1, as a float."""
    return abs(number_from(name, value, 0, 1))  # -0.0 would print, and be cached, apart from 0.0


def probabilities(name: str, values: object) -> tuple[float, ...]:
    """Return one probability or several as a tuple without repeats. Text such as "1, 0.8, 1/3" works too."""
    items: object = values.strip("[]() ").split(",") if isinstance(values, str) else values
    if not isinstance(items, Iterable):
        items = [items]
    return tuple(dict.fromkeys(probability(f"each of {name}", _number_in(item)) for item in items))


def _number_in(value: object) -> object:
    """Return the number that a text spells. Any other value comes back as it is, for its check to refuse."""
    if isinstance(value, str):
        with suppress(ValueError):
            return parse_number(value)
    return value


def parse_number(text: str) -> float:
    """Read a decimal, a fraction or a percentage: 0.2, 1/5 or 20%."""
    above, slash, below = "".join(text.split()).replace("%", "/100").partition("/")
    try:
        value = float(above) / float(below) if slash else float(above)
    except (ValueError, ZeroDivisionError):
        raise ValueError(f"{text[:50]!r} is no number") from None
    return round(value, 15) if "%" in text else value  # 12.3 / 100 is not quite 0.123


def positive_number(name: str, value: object) -> float:
    """Return a finite number above 0, as a float."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise ValueError(f"{name} must be a number above 0, not {value!r}")
    return float(value)


def check_version(subject: str, version: int, latest: int) -> None:
    """Refuse a file that was written in a later format than this release reads. `subject` names the file."""
    if version > latest:
        raise ValueError(f"{subject} has format version {version}, so it needs a newer wumpus-pomdp")


def true_or_false(name: str, value: object) -> bool:
    """Return True or False. Numbers and text are refused, since "false" would count as true."""
    if type(value).__name__ not in ("bool", "bool_"):  # numpy's too, without importing it
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)

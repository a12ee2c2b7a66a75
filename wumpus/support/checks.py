"""Checks of users' arguments. Each returns the value in its plain form or raises a ValueError."""

from __future__ import annotations

import math
import secrets
from collections.abc import Iterable
from contextlib import suppress
from numbers import Integral, Real

import numpy as np

MAX_SEED = 2**63 - 1

Randomness = np.random.Generator | int | None


def whole_number(name: str, value: object, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise ValueError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}")
    return int(value)


def number_from(name: str, value: object, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise ValueError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")
    return float(value)


def probability(name: str, value: object) -> float:
    return abs(number_from(name, value, 0, 1))  # -0.0 would print, and be cached, apart from 0.0


def probabilities(name: str, values: object) -> tuple[float, ...]:
    """One probability or several, without repeats. Text such as "1, 0.8, 1/3" works too."""
    items: object = values.strip("[]() ").split(",") if isinstance(values, str) else values
    if not isinstance(items, Iterable):
        items = [items]
    return tuple(dict.fromkeys(probability(f"each of {name}", _number_in(item)) for item in items))


def _number_in(value: object) -> object:
    with suppress(ValueError, ZeroDivisionError):
        if isinstance(value, str):
            above, slash, below = value.partition("/")
            return float(above) / float(below) if slash else float(above)
    return value


def positive_number(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise ValueError(f"{name} must be a number above 0, not {value!r}")
    return float(value)


def true_or_false(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def seed_from(source: Randomness) -> int:
    """A seed as given, or drawn from a generator, or, for None, from the operating system."""
    if source is None:
        return secrets.randbelow(MAX_SEED)
    if isinstance(source, np.random.Generator):
        return int(source.integers(MAX_SEED))
    return whole_number("seed", source, 0, MAX_SEED)

"""How the text of a flag is read."""

from __future__ import annotations

import argparse
import json
import re
from fractions import Fraction
from pathlib import Path
from typing import Any


def path(text: str) -> Path:
    return Path(text).expanduser()


def size(text: str) -> int | tuple[int, int]:
    width, by, height = text.lower().replace("\N{MULTIPLICATION SIGN}", "x").partition("x")
    return (whole(width), whole(height)) if by else whole(width)


def seconds(text: str) -> float:
    try:
        return float(text.strip().removesuffix("s"))
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected seconds, such as 2 or 0.5, not {text!r}") from None


def megabytes(text: str) -> float:
    """500, 500MB or 2GB."""
    if match := re.fullmatch(r"(\d+\.?\d*|\d{1,3}(?:,\d{3})+) *(?:([mg])i?b?)?", text.strip().lower()):
        return float(match[1].replace(",", "")) * (1000 if match[2] == "g" else 1)
    raise argparse.ArgumentTypeError(f"expected megabytes, such as 500 or 2GB, not {text!r}")


def true_or_false(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise argparse.ArgumentTypeError(f"expected true or false, not {text!r}")
    return text.lower() == "true"


def reference_seed(text: str) -> int:
    """Wrapped to 32 signed bits, as in the reference."""
    if text.lower() in ("true", "false"):
        raise argparse.ArgumentTypeError(f"-r is a seed; for the random start, use -a {text.lower()}")
    return (whole(text) + 2**31) % 2**32 - 2**31


def whole(text: str) -> int:
    """10000, 10_000 or 10,000."""
    try:
        return int(text.replace(",", "") if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text) else text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number") from None


def probabilities(text: str) -> list[float]:
    """Decimals or fractions, with commas between them."""
    values = [_probability(item) for item in text.split(",")]
    if re.fullmatch(r"\s*(0,([2-9]|\d\d+)|1,00+)\s*", text):
        pointed = text.strip().replace(",", ".")
        raise argparse.ArgumentTypeError(f"a comma separates values of fp, so write {text!r} as {pointed}")
    if None in values:
        raise argparse.ArgumentTypeError(f"fp must be from 0 to 1, such as 0.8 or 1/3, not {text!r}")
    return list(dict.fromkeys(value for value in values if value is not None))


def probability(text: str) -> float:
    """0.2, 0,2, 1/5 or 20%."""
    number = text.strip().replace(",", ".")
    value = _probability(f"{number[:-1]}e-2".replace(" ", "") if number.endswith("%") else number)
    if value is None:
        raise argparse.ArgumentTypeError(f"expected a number from 0 to 1, such as 0.2, not {text!r}")
    return value


def _probability(text: str) -> float | None:
    try:
        value = float(Fraction(text.replace(" ", ""))) if "/" in text else float(text)
    except (ValueError, ZeroDivisionError, OverflowError):
        return None
    return value if 0 <= value <= 1 else None


def option(text: str) -> tuple[str, Any]:
    """KEY=VALUE. The value is read as JSON where it can be, and else is text."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals):
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, such as depth=3, not {text!r}")
    try:
        return key, json.loads(value.lower() if value in ("True", "False") else value)
    except ValueError:
        return key, value

"""How the text of a flag is read."""

from __future__ import annotations

import argparse
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from wumpus.board import Size, parse_size
from wumpus.settings import parse_setting
from wumpus.support.checks import parse_number
from wumpus.support.java_random import java_int


def path(text: str) -> Path:
    return Path(text).expanduser()


def size(text: str) -> Size:
    try:
        return parse_size(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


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
    if text.lower() in ("true", "false"):
        raise argparse.ArgumentTypeError(f"-r is a seed; for the random start, use -a {text.lower()}")
    return java_int(whole(text))


def whole(text: str) -> int:
    """10000, 10_000 or 10,000."""
    try:
        return int(text.replace(",", "") if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text) else text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number") from None


def number(text: str) -> float:
    """0.2, 0,2, 1/5 or 20%."""
    try:
        return parse_number(text.replace(",", "."))
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected a number, such as 0.2 or 1/5, not {text!r}") from None


def probability(text: str) -> float:
    with suppress(argparse.ArgumentTypeError):
        if 0 <= (value := number(text)) <= 1:
            return value
    raise argparse.ArgumentTypeError(f"expected a number from 0 to 1, such as 0.8 or 1/3, not {text!r}")


def probabilities(text: str) -> list[float]:
    """With commas between them."""
    if re.fullmatch(r"\s*(0,([2-9]|\d\d+)|1,00+)\s*", text):
        pointed = text.strip().replace(",", ".")
        raise argparse.ArgumentTypeError(f"a comma separates values of fp, so write {text!r} as {pointed}")
    return list(dict.fromkeys(map(probability, text.split(","))))


def rule(text: str) -> tuple[str, Any]:
    try:
        return parse_setting(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def sweep(text: str) -> tuple[str, list[Any]]:
    """KEY=A,B,C. A comma within brackets or quotes belongs to a value."""
    key, _, listed = (part.strip() for part in text.partition("="))
    values = [
        each
        for each in re.findall(r"""(?:"[^"]*"|\[[^\]]*\]|\([^)]*\)|\{[^}]*\}|[^,])+""", listed)
        if each.strip()
    ]
    if not (key and values):
        raise argparse.ArgumentTypeError(f"expected KEY=A,B,C, such as uba.depth=1,2,3, not {text!r}")
    scope, _, name = ("rule.fp" if key == "fp" else key).partition(".")
    if scope not in ("rule", "rules"):
        return key, [option(f"{key}={each}")[1] for each in values]
    settings = [rule(f"{name}={each}") for each in values]
    return f"rule.{settings[0][0]}", [value for _, value in settings]


def option(text: str) -> tuple[str, Any]:
    """KEY=VALUE. The value is read as JSON where it can be, and else is text."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals):
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, such as depth=3, not {text!r}")
    try:
        return key, json.loads(value.lower() if value in ("True", "False") else value)
    except ValueError:
        return key, value

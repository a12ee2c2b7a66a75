"""The flags, and how their text is read."""

from __future__ import annotations

import argparse
import json
import re
from fractions import Fraction
from pathlib import Path
from typing import Any, NoReturn

RUN_DESCRIPTION = "Play trials of the wumpus world, save them, and print their statistics."


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # An abbreviation that works today would break when a later release adds a flag like it.
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message} (see {self.prog} --help)\n")


def add_run_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--agent", default="uba", metavar="NAME", help="the agent (default: uba, the planner)")
    add(
        "--set",
        type=option,
        action="append",
        default=[],
        dest="options",
        metavar="KEY=VALUE",
        help="an option for the agent, such as depth=3; may be repeated",
    )
    add(
        "--fp",
        type=probabilities,
        default=[1.0],
        metavar="P",
        help="the probability that a move goes ahead and does not slip, or a list: 1,0.8,1/3 (default: 1)",
    )
    add("--hide-fp", action="store_true", help="do not tell the agent fp")
    add("--trials", type=whole, default=1000, metavar="N", help="trials at each fp (default: 1000)")
    add("--seed", type=whole, metavar="N", help="decides all worlds and slips (default: a fresh one)")
    add("--max-steps", type=whole, default=50, metavar="N", help="the step limit (default: 50)")
    add("--workers", type=whole, metavar="N", help="cores to use (default: all)")
    add("--out", type=Path, metavar="FILE", help="a .csv or .parquet file (default: a new CSV in results/)")
    add("--json", action="store_true", help="print the statistics as JSON")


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

"""The flags, and how their text is read."""

from __future__ import annotations

import argparse
import json
import re
from fractions import Fraction
from pathlib import Path
from typing import Any, NoReturn


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # An abbreviation that works today would break when a later release adds a flag like it.
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message} (see {self.prog} --help)\n")


def add_run_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what to play").add_argument
    add(
        "--agent",
        default="uba",
        metavar="A,B",
        help="sra, mra, uba (the default), pomcp, rla, lba, random, FILE.py:Name, module:Name, or a folder",
    )
    add(
        "--set",
        type=option,
        action="append",
        default=[],
        dest="options",
        metavar="KEY=VALUE",
        help="an agent's option, such as depth=3, or uba.depth=3 for that agent alone; may be repeated",
    )
    add(
        "--fp",
        "-n",
        type=probabilities,
        default=[1.0],
        metavar="P",
        help="the probability that a move goes ahead and does not slip, or a list: 1,0.8,1/3 (default: 1)",
    )
    add("--hide-fp", action="store_true", help="do not tell the agents fp")
    add(
        "--trials",
        "-t",
        type=whole,
        metavar="N",
        help="for each agent and fp (default: 1000, or one a world file)",
    )
    add("--seed", type=whole, metavar="N", help="decides all worlds and slips (default: a fresh one)")
    add(
        "--rules",
        type=str.lower,
        choices=["standard", "classic"],
        default="standard",
        help="the game (default: standard)",
    )
    add("--max-steps", "-s", type=whole, metavar="N", help="the step limit (default: 50; classic: 1000)")
    add("--size", "-d", type=size, metavar="N|WxH", help="the board (default: 4, or each world file's own)")
    add("--pits", type=whole, metavar="N", help="exactly this many pits (standard default: 2)")
    add(
        "--pit-probability",
        type=pit_probability,
        metavar="P",
        help="or this chance on each square (classic default: 0.2)",
    )
    add("--world", type=path, metavar="FILE|FOLDER", help="play these world files in turn, and deal none")

    add = parser.add_argument_group("how to play it").add_argument
    add("--workers", type=whole, metavar="N", help="cores to use (default: all)")
    add("--scheduler", metavar="ADDRESS", help="play on this Dask cluster")
    add("--resume", action="store_true", help="finish the run that was writing --out")
    add("--keep-going", action="store_true", help="record an agent's failures against it, and go on")
    add("--time-limit", type=seconds, metavar="SECONDS", help="for each trial of a user's agent")
    add("--show", type=whole, metavar="N", help="play only trial N, from 0, and print it board by board")

    add = parser.add_argument_group("output").add_argument
    add("--out", type=path, metavar="FILE", help="a .csv or .parquet file (default: a new CSV in results/)")
    add("--json", action="store_true", help="print the statistics as JSON")
    add("--scores", type=path, metavar="FILE", help="also write the scores, one a line")

    add = parser.add_argument_group("as in Theseus, with -n, -t, -s and -d above").add_argument
    add("-f", type=path, dest="theseus_file", metavar="FILE", help="also write the layout of wumpus_out.txt")
    add("--transcript", action="store_true", help="put every step's board in it (implies -f wumpus_out.txt)")
    add(
        "-a",
        type=true_or_false,
        default=False,
        dest="random_start",
        metavar="true|false",
        help="random start",
    )
    add(
        "-r",
        type=reference_seed,
        dest="reference_seed",
        metavar="SEED",
        help="replay the reference simulator's worlds, which are biased; use --seed to measure",
    )


def add_compare_flags(parser: argparse.ArgumentParser) -> None:
    for side in "AB":
        parser.add_argument(
            side.lower(), metavar=side, help="a result file, or FILE:AGENT for one agent in it"
        )
    parser.add_argument("--json", action="store_true", help="print the comparison as JSON")


def add_replay_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=path, metavar="FILE", help="a result file")
    add("--trial", type=whole, default=0, metavar="N", help="as in the trial column, from 0 (default: 0)")
    add("--agent", metavar="NAME", help="which agent's, if the file has several")
    add("--fp", type=probabilities, metavar="P", help="at which fp, if the file has several")


def add_grade_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=path, metavar="FILE", help="a result file")
    add("--agent", metavar="NAME", help="only this agent's trials")
    add("--fp", type=probabilities, metavar="P", help="only those at this fp, or these")
    add("--trials", type=whole, metavar="N", help="only the first N of each agent and fp")
    add("--worst", type=whole, default=3, metavar="N", help="how many decisions to show of each (default: 3)")
    add("--json", action="store_true", help="print the grades as JSON")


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


def pit_probability(text: str) -> float:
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

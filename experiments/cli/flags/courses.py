"""The commands for a course."""

from __future__ import annotations

import argparse
from pathlib import Path

from experiments.cli.flags.common import (
    add_long_run_flags,
    add_rules_flags,
    add_trial_flags,
    add_tries_flag,
)
from experiments.cli.readers import megabytes, path, seconds, whole


def add_mark_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "submissions",
        type=path,
        metavar="FOLDER",
        help="with a subfolder, a file or a zip archive for each student",
    )
    add("--out", "-o", type=path, default=Path("marks"), metavar="FOLDER", help="(default: marks)")
    add(
        "--entry",
        default="",
        metavar="WHAT",
        help="the agent in each, as FILE.py, FILE.py:Name, Name or exec:COMMAND (default: find it)",
    )
    add_trial_flags(add)
    add_tries_flag(add)
    add_long_run_flags(add)
    add("--time-limit", type=seconds, default=5.0, metavar="SECONDS", help="for each game (default: 5)")
    add("--memory-limit", type=megabytes, metavar="MB", help="for each agent (default: 4000)")
    add(
        "--graded",
        type=whole,
        default=20,
        metavar="N",
        help="a student's games to search for mistakes (default: 20)",
    )
    add_rules_flags(add)
    parser.epilog = "This is no sandbox: the submissions run with your rights."


def add_worlds_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--count", type=whole, default=100, metavar="N", help="how many (default: 100)")
    add("--seed", type=whole, metavar="N", help="decides them (default: a fresh one)")
    add("--out", "-o", type=path, default=Path("worlds"), metavar="FOLDER", help="(default: worlds)")
    add("--format", choices=("keywords", "numbers", "grid", "dots"), help="(default: the course's own)")
    add("--solvable", action="store_true", help="keep those that can be won with no risk and no shot")
    add("--needs-arrow", "--need-arrow", action="store_true", help="keep those that take a shot, but no risk")
    add(
        "--forces-guess",
        "--force-guess",
        action="store_true",
        help="keep those that can be won only by a risk",
    )
    add_rules_flags(add)

"""The commands for studies of reasoning."""

from __future__ import annotations

import argparse
from pathlib import Path

from experiments.cli.flags.common import (
    add_one_agent_flags,
    add_options_flag,
    add_rules_flags,
    add_trial_flags,
)
from experiments.cli.readers import path, whole


def add_dataset_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_one_agent_flags(add)
    add_trial_flags(add)
    add("--workers", type=whole, metavar="N", help="cores on which to play (default: all)")
    add(
        "--out",
        "-o",
        type=path,
        default=Path("steps.jsonl"),
        metavar="FILE",
        help=".parquet or .jsonl (default: steps.jsonl)",
    )
    add_rules_flags(add)


def add_quiz_flags(parser: argparse.ArgumentParser) -> None:
    steps = parser.add_subparsers(dest="step", required=True)
    add = steps.add_parser("make", help="Write questions with exact answers.").add_argument
    add("--count", type=whole, default=200, metavar="N", help="how many (default: 200)")
    add("--seed", type=whole, metavar="N", help="decides them (default: a fresh one)")
    add(
        "--kinds",
        metavar="A,B",
        help="some of safe, probability, location, fp, possible and action (default: all)",
    )
    add("--out", "-o", type=path, default=Path("quiz.jsonl"), metavar="FILE", help="(default: quiz.jsonl)")
    add_rules_flags(add, but="fp")

    add = steps.add_parser("run", help="Put them to a language model.").add_argument
    add("quiz", type=path, metavar="QUIZ", help="a file from quiz make")
    add_options_flag(add, "an option, such as model=NAME, base_url=URL or template=FILE")
    add(
        "--out",
        "-o",
        type=path,
        default=Path("answers.jsonl"),
        metavar="FILE",
        help="(default: answers.jsonl)",
    )
    add(
        "--resume",
        action="store_true",
        help="keep the replies in the transcript beside --out, and ask the rest",
    )

    add = steps.add_parser("score", help="Score answers, beside three baselines.").add_argument
    add("quiz", type=path, metavar="QUIZ", help="a file from quiz make")
    add(
        "answers",
        type=path,
        nargs="*",
        metavar="ANSWERS",
        help="files from quiz run, or JSON or CSV with id and answer",
    )
    add("--plot", type=path, metavar="FILE", help="also draw accuracy and calibration, as .pdf, .svg or .png")
    add("--json", action="store_true", help="print the figures as JSON")

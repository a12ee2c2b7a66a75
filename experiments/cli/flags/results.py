"""The commands that read results."""

from __future__ import annotations

import argparse
from pathlib import Path

from experiments.cli.readers import path, probabilities, whole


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
    add("--agent", metavar="NAME", help="an agent's name or label, if the file has several")
    add("--fp", type=probabilities, metavar="P", help="at which fp, if the file has several")
    add(
        "--gif",
        type=path,
        nargs="?",
        const=Path("replay.gif"),
        metavar="OUT",
        help="write it as an animation, with the belief beside the world (default: replay.gif)",
    )


def add_grade_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=path, metavar="FILE", help="a result file")
    add("--agent", metavar="NAME", help="only this agent's trials")
    add("--fp", type=probabilities, metavar="P", help="only those at this fp, or these")
    add("--trials", type=whole, metavar="N", help="only the first N of each agent and fp")
    add("--worst", type=whole, default=3, metavar="N", help="how many decisions to show of each (default: 3)")
    add("--json", action="store_true", help="print the grades as JSON")


def add_report_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", type=path, nargs="+", metavar="RESULTS", help="result files")
    add("--out", "-o", type=path, default=Path("report.html"), metavar="FILE", help="(default: report.html)")


def add_table_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", type=path, nargs="+", metavar="RESULTS", help="result files")
    add(
        "--format",
        type=str.lower,
        choices=("markdown", "latex", "csv"),
        help="(default: by --out, or markdown)",
    )
    add("--out", "-o", type=path, metavar="FILE", help="a .md, .tex or .csv file (default: standard output)")


def add_plot_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", type=path, nargs="+", metavar="RESULTS", help="result files")
    add("--x", metavar="KEY", help="score against this option or rule, such as uba.depth or rule.arrows")
    add(
        "--kind", choices=("means", "time", "scores", "cdf", "outcomes", "estimates"), help="(default: means)"
    )
    add(
        "--out",
        "-o",
        type=path,
        default=Path("plot.pdf"),
        metavar="FILE",
        help=".pdf, .svg or .png (default: plot.pdf)",
    )

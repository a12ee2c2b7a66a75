"""The report command."""

from __future__ import annotations

import argparse

from experiments.cli.progress import progress_on_stderr
from experiments.io.load import load_each
from experiments.io.paths import check_output
from experiments.report.page import write_report


def report(args: argparse.Namespace) -> None:
    check_output(args.out, ".html", ".htm")
    with progress_on_stderr() as progress:
        write_report(args.out, load_each(args.files), progress)
    print(f"The report is in {args.out}")

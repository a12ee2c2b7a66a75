"""The report command."""

from __future__ import annotations

import argparse

from experiments.cli.progress import progress_on_stderr
from experiments.report.page import write_report
from experiments.results.load import load_each
from experiments.results.outputs import check_output


def report(args: argparse.Namespace) -> None:
    check_output(args.out, ".html", ".htm")
    with progress_on_stderr() as progress:
        write_report(args.out, load_each(args.files), progress)
    print(f"The report is in {args.out}")

"""The report command."""

from __future__ import annotations

import argparse

from experiments import load
from experiments.cli.outputs import check_output
from experiments.cli.progress import progress_on_stderr
from experiments.report.page import report_page
from wumpus.support.files import atomic_write


def report(args: argparse.Namespace) -> None:
    check_output(args.out, ".html", ".htm")
    paths = list({path.resolve(): path for path in args.files}.values())
    names = [path.name for path in paths]
    tables = {path.name if names.count(path.name) == 1 else str(path): load(path) for path in paths}
    with progress_on_stderr() as progress:
        page = report_page(tables, progress)
    with atomic_write(args.out) as file:
        file.write(page.encode(errors="replace"))
    print(f"The report is in {args.out}")

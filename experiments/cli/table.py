"""The table command."""

from __future__ import annotations

import argparse

from experiments.analysis.groups import groups_in_files
from experiments.analysis.tables import FORMATS, summary_of
from experiments.results.load import load_each
from experiments.results.outputs import check_output
from wumpus.support.files import atomic_write

_SUFFIXES = {"markdown": ".md", "latex": ".tex", "csv": ".csv"}


def table(args: argparse.Namespace) -> None:
    by_suffix = (name for name, suffix in _SUFFIXES.items() if args.out and args.out.suffix.lower() == suffix)
    chosen = args.format or next(by_suffix, "markdown")
    if args.out:
        check_output(args.out, _SUFFIXES[chosen], ".txt")
        if args.out.resolve() in [path.resolve() for path in args.files]:
            raise ValueError(f"the table would replace the results in {args.out}")
    text = FORMATS[chosen](summary_of(groups_in_files(load_each(args.files))))
    if not args.out:
        return print(text, end="")
    with atomic_write(args.out) as file:
        file.write(text.encode(errors="replace"))
    print(f"The table is in {args.out}")

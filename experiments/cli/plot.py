"""The plot command."""

from __future__ import annotations

import argparse
from functools import partial
from pathlib import Path

import pandas as pd

from experiments import load
from experiments.analysis.plots.figures import PLOTS, Plot, figure_bytes
from experiments.analysis.plots.means import plot_sweep
from experiments.results.outputs import PICTURE_SUFFIXES, check_output
from wumpus.support.files import atomic_write


def plot(args: argparse.Namespace) -> None:
    check_output(args.out, *PICTURE_SUFFIXES)
    if args.x and args.kind:
        raise ValueError("give --x or --kind, not both")
    write_plot(pd.concat(map(load, args.files), ignore_index=True), args.out, args.kind or "means", args.x)
    print(f"The plot is in {args.out}")


def write_plot(table: pd.DataFrame, path: Path, kind: str, x: str | None) -> None:
    chosen = Plot(x, partial(plot_sweep, x=x), "score") if x else PLOTS[kind]
    image = figure_bytes(chosen, table, path.suffix.lower()[1:])
    with atomic_write(path) as file:
        file.write(image)

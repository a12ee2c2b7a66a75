"""Plots of marked answers."""

from __future__ import annotations

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from experiments.analysis.plots.common import axes_for, colours_for, legend
from experiments.quiz.scoring import bins_of, score_quiz, wilson
from wumpus.render.shapes import GREY, INK

_MARKERS = "os^DvPX"


def plot_accuracy(marks: pd.DataFrame, by: str = "kind", ax: Axes | None = None) -> Axes:
    """Each model's accuracy by "kind" or by "difficulty", with 95% intervals and the level of chance."""
    if by not in ("kind", "difficulty"):
        raise ValueError(f'by must be "kind" or "difficulty", not {by!r}')
    scores, ax = score_quiz(marks).query("by == @by"), axes_for(ax)
    colours, chances = colours_for(scores["model"]), scores.groupby("group", sort=False)["chance"].first()
    places, entries = np.arange(len(chances)), list[tuple[Any, str]]()
    for i, ((model, own), marker) in enumerate(
        zip(scores.groupby("model", sort=False), cycle(_MARKERS), strict=False)
    ):
        margins = np.clip(
            [own["accuracy"] - own["accuracy_low"], own["accuracy_high"] - own["accuracy"]], 0, 1
        )
        x = places + 0.7 * ((i + 0.5) / len(colours) - 0.5)
        entries.append(
            (ax.errorbar(x, own["accuracy"], margins, fmt=marker, color=colours[model], capsize=2), model)
        )
    entries.append((ax.hlines(chances, places - 0.4, places + 0.4, INK, "dotted"), "chance"))
    ax.set_xticks(places, chances.index)
    ax.set(ylim=(0, 1.03), xlabel=by, ylabel="accuracy, with 95% interval")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    legend(ax, entries)
    return ax


def plot_calibration(marks: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Stated probabilities in tenths, against how often they came true. The diagonal is perfect."""
    ax, colours, entries = axes_for(ax), colours_for(marks["model"]), []
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle="dotted")
    for (model, rows), marker in zip(marks.groupby("model", sort=False), cycle(_MARKERS), strict=False):
        read = rows.dropna(subset="stated")
        bins = read.groupby(bins_of(read["stated"].to_numpy()))
        stated, actual = bins["stated"].mean().to_numpy(), bins["actual"].mean().to_numpy()
        ends = np.reshape([wilson(round(each.sum()), len(each))[1:] for _, each in bins["actual"]], (-1, 2)).T
        margins = np.clip([actual - ends[0], ends[1] - actual], 0, 1)
        entries.append(
            (ax.errorbar(stated, actual, margins, marker=marker, color=colours[model], elinewidth=0.5), model)
        )
    ax.set(
        xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xlabel="stated probability", ylabel="true, with 95% interval"
    )
    legend(ax, entries)
    return ax


def draw_all(marks: pd.DataFrame, figure: Figure) -> None:
    by_kind, by_difficulty, calibration = figure.subplots(3)
    plot_accuracy(marks, "kind", by_kind)
    plot_accuracy(marks, "difficulty", by_difficulty)
    plot_calibration(marks, calibration)

"""Plots of marked answers: each model's accuracy, and how well its confidence is calibrated."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from experiments.analysis.plots.common import MARKERS, axes_for, colours_for, legend
from experiments.quiz.scoring import bins_of, score_quiz, wilson
from wumpus.render.picture import GREY, INK

_SPREAD = 0.7  # of the models' points within one group, where groups are 1 apart


def plot_accuracy(marks: pd.DataFrame, by: str = "kind", ax: Axes | None = None) -> Axes:
    """Plot each model's accuracy, with 95% intervals and the level of chance.

    Args:
        marks: A table from `mark_answers`.
        by: What groups the questions: "kind" or "difficulty".
        ax: The axes to draw on; by default new ones.

    Returns:
        The axes.

    Raises:
        ValueError: `by` is neither of the two.
    """
    if by not in ("kind", "difficulty"):
        raise ValueError(f'by must be "kind" or "difficulty", not {by!r}')
    scores = score_quiz(marks).query("by == @by")
    ax = axes_for(ax)
    chances = scores.groupby("group", sort=False)["chance"].first()
    centres = np.arange(len(chances))
    n_models = scores["model"].nunique()

    entries: list[tuple[Any, str]] = []
    for i, (model, rows, style) in enumerate(_models_in(scores)):
        x = centres + _SPREAD * ((i + 0.5) / n_models - 0.5)
        margins = _margins(rows["accuracy"], rows["accuracy_low"], rows["accuracy_high"])
        points = ax.errorbar(x, rows["accuracy"], margins, linestyle="none", capsize=2, **style)
        entries.append((points, model))
    entries.append((ax.hlines(chances, centres - 0.4, centres + 0.4, INK, "dotted"), "chance"))

    ax.set_xticks(centres, chances.index)
    ax.set(ylim=(0, 1.03), xlabel=by, ylabel="accuracy, with 95% interval")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    legend(ax, entries)
    return ax


def plot_calibration(marks: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Plot stated probabilities, in tenths, against how often they came true. The diagonal is perfect.

    Args:
        marks: A table from `mark_answers`.
        ax: The axes to draw on; by default new ones.

    Returns:
        The axes.
    """
    ax = axes_for(ax)
    (diagonal,) = ax.plot([0, 1], [0, 1], color=GREY, linewidth=1, linestyle="dashed")
    entries: list[tuple[Any, str]] = []
    for model, rows, style in _models_in(marks):
        readable = rows.dropna(subset="stated")
        bins = readable.groupby(bins_of(readable["stated"].to_numpy()))
        stated = bins["stated"].mean().to_numpy()
        actual = bins["actual"].mean().to_numpy()
        estimates = [wilson(round(outcomes.sum()), len(outcomes)) for _, outcomes in bins["actual"]]
        _, low, high = np.reshape(estimates, (-1, 3)).T
        margins = _margins(actual, low, high)
        entries.append(
            (ax.errorbar(stated, actual, margins, linestyle="none", elinewidth=0.5, **style), model)
        )
    entries.append((diagonal, "perfect calibration"))
    ax.set(
        xlim=(-0.03, 1.03),
        ylim=(-0.03, 1.03),
        xlabel="stated probability",
        ylabel="how often it was true, with 95% interval",
    )
    legend(ax, entries)
    return ax


def draw_all(marks: pd.DataFrame, figure: Figure) -> None:
    """Draw accuracy by kind, accuracy by difficulty and calibration, one above the other."""
    by_kind, by_difficulty, calibration = figure.subplots(3)
    plot_accuracy(marks, "kind", by_kind)
    plot_accuracy(marks, "difficulty", by_difficulty)
    plot_calibration(marks, calibration)


def _models_in(table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame, dict[str, Any]]]:
    """Yield each model's name, its rows, and its marker and colour."""
    colours = colours_for(table["model"])
    for i, (model, rows) in enumerate(table.groupby("model", sort=False)):
        yield model, rows, {"marker": MARKERS[i % len(MARKERS)], "color": colours[model]}


def _margins(values: Any, low: Any, high: Any) -> Any:
    """Return the lengths of the error bars below and above the values."""
    return np.clip([values - low, high - values], 0, 1)

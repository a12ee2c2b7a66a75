"""How scores are spread. They lie in clusters far apart, so the axis skips the gaps between them."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from functools import partial
from itertools import cycle, pairwise

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from experiments.analysis.groups import Group
from experiments.analysis.plots.common import (
    axes_for,
    colours_for,
    groups_of,
    height_for,
    is_narrow,
    legend,
    name_rows,
)
from wumpus.render.shapes import GREY, MIST

SCORE_ROW = 0.5  # inches

_GAP = 250  # points between clusters
_GAP_WIDTH = 0.12  # of a cluster's
_MOST_BINS = 70
_DASHES = ("-", "--", ":", "-.")


def plot_scores(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """A row of histograms for each configuration. Each cluster has its own scale, and shows its share."""
    groups = groups_of(table, "score")
    ax, colours = axes_for(ax, height_for(len(groups), SCORE_ROW)), colours_for(each.label for each in groups)
    clusters = _skip_gaps(ax, groups)
    for row, group in enumerate(groups):
        floor, scores = row + 0.45, group.rows["score"].to_numpy(float)
        ax.axhline(floor, color=MIST, linewidth=0.6)
        for low, high in clusters:
            step = np.ceil((high - low) / _MOST_BINS)
            edges = np.arange(high, low - step, -step)[::-1]
            counts = np.histogram(scores, edges)[0]
            if counts.any():
                # The square root keeps a spike, such as that of stopping at once, from flattening the rest.
                tops = floor - (0.42 if is_narrow(ax) else 0.62) * np.sqrt(counts / counts.max())
                ax.stairs(tops, edges, baseline=floor, fill=True, color=colours[group.label])
                share = counts.sum() / len(scores)
                ax.text(
                    low,
                    row - 0.2 + 0.17 * is_narrow(ax),
                    f"{share:.1%}" if share >= 0.001 else "<0.1%",
                    fontsize="small",
                )
    name_rows(ax, groups)
    title = "Share of trials in each cluster, and their scores (heights are square roots)"
    ax.set_title(textwrap.fill(title, 40) if is_narrow(ax) else title, fontsize="medium")
    return ax


def plot_cdf(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The share of trials at or below each score: a colour for each agent, and dashes for each fp."""
    groups = groups_of(table, "score")
    ax, colours = axes_for(ax), colours_for(group.label for group in groups)
    dashes = dict(zip(dict.fromkeys(str(group.fp) for group in groups), cycle(_DASHES)))
    clusters, entries = _skip_gaps(ax, groups), []
    for group in groups:
        scores, counts = np.unique(group.rows["score"].to_numpy(float), return_counts=True)
        x, y = [clusters[0][0], *scores, clusters[-1][1]], [0, *counts.cumsum() / counts.sum(), 1]
        (line,) = ax.step(x, y, where="post", color=colours[group.label], linestyle=dashes[str(group.fp)])
        entries.append((line, group.title))
    ax.set(ylim=(0, 1.01), ylabel="share of trials at or below")
    legend(ax, entries)
    return ax


def _skip_gaps(ax: Axes, groups: Sequence[Group]) -> list[tuple[float, float]]:
    """Give each cluster of scores the same width on the x axis. Returns their edges."""
    scores = np.unique(np.concatenate([group.rows["score"].to_numpy(float) for group in groups]))
    runs = np.split(scores, np.flatnonzero(np.diff(scores) > _GAP) + 1)
    clusters = [(min(run[0], run[-1] - 10) - 0.5, run[-1] + 0.5) for run in runs]
    places = np.add.outer(np.arange(len(clusters)) * (1 + _GAP_WIDTH), [0, 1]).ravel()
    # Far anchors on both sides keep the scale invertible, whatever limits a user sets.
    points = np.array([scores[0] - 1e6, *np.ravel(clusters), scores[-1] + 1e6])
    places = np.array([-1e4, *places, 1e4])

    scale = partial(np.interp, xp=points, fp=places), partial(np.interp, xp=places, fp=points)
    ax.set_xscale("function", functions=scale)
    locator = MaxNLocator(3, integer=True, steps=[1, 2, 5, 10])
    ticks = [tick for low, high in clusters for tick in locator.tick_values(low, high) if low <= tick <= high]
    if is_narrow(ax):  # there is room for one in each cluster
        ticks = [round((low + high) / 20) * 10 for low, high in clusters]
    ax.set_xticks(ticks, [f"{tick + 0:,.0f}" for tick in ticks], fontsize="small")
    for (_, start), (end, _) in pairwise(clusters):
        ax.axvspan(start, end, ymax=1, color=GREY, alpha=0.1, linewidth=0)
    ax.set_xlim(clusters[0][0] - 0.5, clusters[-1][1] + 0.5)
    ax.set_xlabel("score (the grey bands are cut short)" if len(clusters) > 1 else "score")
    return clusters

"""How scores are spread.

Scores lie in clusters far apart: near -1,000 for a death, 0 for giving up, and 1,000 for the gold. So the
axis gives each cluster the same width, and cuts short the gaps between them.
"""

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
from wumpus.jit.kernels import Array
from wumpus.render.picture import GREY, MIST

SCORE_ROW = 0.5  # inches

_GAP = 250  # points between two scores that are in different clusters
_GAP_WIDTH = 0.12  # on the axis, where a cluster's is 1
_LEAST_SPAN = 10  # points that a cluster covers
_MOST_BINS = 70
_DASHES = ("-", "--", ":", "-.")

Cluster = tuple[float, float]  # its lower and upper edge


def plot_scores(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw a row of histograms for each configuration. Each cluster has its own scale, and shows its share.

    Args:
        table: Trials from `run_trials`, `run_sweep` or `load`.
        ax: The axes to draw on; new ones if not given.

    Returns:
        The axes.

    Raises:
        ValueError: The table has no scores, or over 400 configurations.
    """
    groups = groups_of(table, "score")
    ax = axes_for(ax, height_for(len(groups), SCORE_ROW))
    colours = colours_for(group.label for group in groups)
    clusters = _cluster_axis(ax, groups)
    for row, group in enumerate(groups):
        _draw_histograms(ax, row, group.rows["score"].to_numpy(float), clusters, colours[group.label])
    name_rows(ax, groups)
    title = "Share of trials in each cluster, and their scores (heights are square roots)"
    ax.set_title(textwrap.fill(title, 40) if is_narrow(ax) else title, fontsize="medium")
    return ax


def plot_cdf(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw the share of trials at or below each score: a colour for each agent, and dashes for each fp.

    Args:
        table: Trials from `run_trials`, `run_sweep` or `load`.
        ax: The axes to draw on; new ones if not given.

    Returns:
        The axes.

    Raises:
        ValueError: The table has no scores, or over 400 configurations.
    """
    groups = groups_of(table, "score")
    ax = axes_for(ax)
    colours = colours_for(group.label for group in groups)
    dashes = dict(zip(dict.fromkeys(group.configuration.fp for group in groups), cycle(_DASHES)))
    clusters = _cluster_axis(ax, groups)
    entries = []
    for group in groups:
        scores, counts = np.unique(group.rows["score"].to_numpy(float), return_counts=True)
        x = [clusters[0][0], *scores, clusters[-1][1]]
        y = [0, *counts.cumsum() / counts.sum(), 1]
        dash = dashes[group.configuration.fp]
        (line,) = ax.step(x, y, where="post", color=colours[group.label], linestyle=dash)
        entries.append((line, group.title))
    ax.set(ylim=(0, 1.01), ylabel="share of trials at or below")
    legend(ax, entries)
    return ax


def _draw_histograms(ax: Axes, row: int, scores: Array, clusters: Sequence[Cluster], colour: str) -> None:
    """Draw one row, with a histogram in each cluster. The y axis points down."""
    floor = row + 0.45
    tallest = 0.42 if is_narrow(ax) else 0.62
    caption_y = row - 0.03 if is_narrow(ax) else row - 0.2
    ax.axhline(floor, color=MIST, linewidth=0.6)
    for low, high in clusters:
        bin_width = np.ceil((high - low) / _MOST_BINS)
        edges = np.arange(high, low - bin_width, -bin_width)[::-1]
        counts, _ = np.histogram(scores, edges)
        if not counts.any():
            continue
        # The square root keeps a spike, such as that of stopping at once, from flattening the rest.
        tops = floor - tallest * np.sqrt(counts / counts.max())
        ax.stairs(tops, edges, baseline=floor, fill=True, color=colour)
        share = counts.sum() / len(scores)
        ax.text(low, caption_y, f"{share:.1%}" if share >= 0.001 else "<0.1%", fontsize="small")


def _cluster_axis(ax: Axes, groups: Sequence[Group]) -> list[Cluster]:
    """Give each cluster of the groups' scores the same width on the x axis, and return the clusters."""
    scores = np.unique(np.concatenate([group.rows["score"].to_numpy(float) for group in groups]))
    runs = np.split(scores, np.flatnonzero(np.diff(scores) > _GAP) + 1)
    clusters = [(min(run[0], run[-1] - _LEAST_SPAN) - 0.5, run[-1] + 0.5) for run in runs]

    # The scale is linear between edges. Far anchors on both sides keep it invertible, whatever the limits.
    edge_places = np.add.outer(np.arange(len(clusters)) * (1 + _GAP_WIDTH), [0, 1]).ravel()
    points = np.array([scores[0] - 1e6, *np.ravel(clusters), scores[-1] + 1e6])
    places = np.array([-1e4, *edge_places, 1e4])
    to_place = partial(np.interp, xp=points, fp=places)
    to_score = partial(np.interp, xp=places, fp=points)
    ax.set_xscale("function", functions=(to_place, to_score))

    ticks = _ticks(clusters, is_narrow(ax))
    ax.set_xticks(ticks, [f"{tick + 0:,.0f}" for tick in ticks], fontsize="small")  # + 0 turns -0 into 0
    for (_, start), (end, _) in pairwise(clusters):
        ax.axvspan(start, end, ymax=1, color=GREY, alpha=0.1, linewidth=0)
    ax.set_xlim(clusters[0][0] - 0.5, clusters[-1][1] + 0.5)
    ax.set_xlabel("score (the grey bands are cut short)" if len(clusters) > 1 else "score")
    return clusters


def _ticks(clusters: Sequence[Cluster], narrow: bool) -> list[float]:
    if narrow:  # there is room for one in each cluster: the multiple of 10 nearest its middle
        return [round((low + high) / 20) * 10 for low, high in clusters]
    locator = MaxNLocator(3, integer=True, steps=[1, 2, 5, 10])
    return [tick for low, high in clusters for tick in locator.tick_values(low, high) if low <= tick <= high]

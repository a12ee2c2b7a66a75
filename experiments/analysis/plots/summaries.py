"""Outcomes and estimates, for each configuration."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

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
from wumpus.render.shapes import BLUE, GREY, INK, MIST, ORANGE, PAPER, PURPLE, SKY, VERMILION

SHARE_ROW = 0.3  # inches

_OUTCOME_COLOURS = {"gold": ORANGE, "climbed": SKY, "timeout": MIST, "death": INK, "error": PURPLE}
_MOST_ESTIMATES = 8
_NO_ESTIMATE = "none"


def plot_outcomes(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """How the trials ended, as a bar for each configuration."""
    groups = groups_of(table, "outcome")
    kinds = [group.rows["outcome"] for group in groups]
    others = {kind: GREY for each in kinds for kind in each.unique() if kind not in _OUTCOME_COLOURS}
    return _stacked_shares(ax, groups, kinds, _OUTCOME_COLOURS | others, "outcome")


def plot_estimates(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """A learner's last estimate of fp, as a bar for each true fp. Many distinct ones are put in bins."""
    groups_of(table, "fp_estimate")
    groups = [group for group in groups_of(table) if group.rows["fp_estimate"].notna().any()]
    estimates = [group.rows["fp_estimate"] for group in groups]
    if pd.concat(estimates).nunique() > _MOST_ESTIMATES:
        estimates = [(each.clip(0, 1) * 5).round() / 5 for each in estimates]
    names = {value: f"{value:.4g}" for value in sorted(pd.concat(estimates).dropna().unique(), reverse=True)}
    kinds = [each.map(names).astype(object).fillna(_NO_ESTIMATE) for each in estimates]
    return _stacked_shares(ax, groups, kinds, colours_for(names.values()) | {_NO_ESTIMATE: MIST}, "estimate")


def _stacked_shares(
    ax: Axes | None,
    groups: Sequence[Group],
    kinds: Sequence[pd.Series],
    colours: Mapping[str, str],
    title: str,
) -> Axes:
    ax, left, entries = axes_for(ax, height_for(len(groups), SHARE_ROW)), np.zeros(len(groups)), []
    counted = [each.value_counts(normalize=True) for each in kinds]
    for kind, colour in colours.items():
        shares = np.array([each.get(kind, 0.0) for each in counted])
        if shares.any():
            bars = ax.barh(
                range(len(groups)),
                shares,
                0.45 if is_narrow(ax) else 0.75,
                left,
                color=colour,
                edgecolor=PAPER,
            )
            ink = PAPER if colour in (INK, BLUE, VERMILION, GREY) else INK
            labels = [
                f"{share:.0%}" if share >= (0.12 if is_narrow(ax) else 0.05) else "" for share in shares
            ]
            ax.bar_label(bars, labels, label_type="center", color=ink, fontsize="small")
            entries.append((bars, str(kind)))
            left = left + shares
    name_rows(ax, groups)
    ax.set(xlim=(0, 1), xlabel="share of trials")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    legend(ax, entries, title)
    return ax

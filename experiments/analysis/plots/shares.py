"""The shares of each outcome, or of each estimate of fp, as a stacked bar for each configuration."""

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
from wumpus.render.picture import BLUE, GREY, INK, MIST, ORANGE, PAPER, PURPLE, SKY, VERMILION

SHARE_ROW = 0.3  # inches

_OUTCOME_COLOURS = {"gold": ORANGE, "climbed": SKY, "timeout": MIST, "death": INK, "error": PURPLE}
_DARK_COLOURS = (INK, BLUE, VERMILION, GREY)
_MOST_ESTIMATES = 8
_NO_ESTIMATE = "none"


def plot_outcomes(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw how the trials ended, as a bar for each configuration.

    Args:
        table: Trials from `run_trials`, `run_sweep` or `load`.
        ax: The axes to draw on; new ones if not given.

    Returns:
        The axes.

    Raises:
        ValueError: The table has no outcomes, or over 400 configurations.
    """
    groups = groups_of(table, "outcome")
    outcomes = [group.rows["outcome"] for group in groups]
    colours = dict(_OUTCOME_COLOURS)
    for column in outcomes:
        for outcome in column.unique():
            colours.setdefault(outcome, GREY)
    return _stacked_shares(ax, groups, outcomes, colours, "outcome")


def plot_estimates(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw a learner's last estimates of fp, as a bar for each true fp.

    Over eight distinct estimates are rounded to fifths.

    Args:
        table: Trials from `run_trials`, `run_sweep` or `load`. Agents that estimate nothing are left out.
        ax: The axes to draw on; new ones if not given.

    Returns:
        The axes.

    Raises:
        ValueError: The table has no estimates, or over 400 configurations.
    """
    groups_of(table, "fp_estimate")  # refuses a table with no estimates
    groups = [group for group in groups_of(table) if group.rows["fp_estimate"].notna().any()]
    estimates = [group.rows["fp_estimate"] for group in groups]
    if pd.concat(estimates).nunique() > _MOST_ESTIMATES:
        estimates = [(column.clip(0, 1) * 5).round() / 5 for column in estimates]
    names = {value: f"{value:.4g}" for value in sorted(pd.concat(estimates).dropna().unique(), reverse=True)}
    kinds = [column.map(names).astype(object).fillna(_NO_ESTIMATE) for column in estimates]
    return _stacked_shares(ax, groups, kinds, colours_for(names.values()) | {_NO_ESTIMATE: MIST}, "estimate")


def _stacked_shares(
    ax: Axes | None,
    groups: Sequence[Group],
    kinds: Sequence[pd.Series],
    colours: Mapping[str, str],
    title: str,
) -> Axes:
    """Draw a bar for each group. `kinds` has each trial's kind, by group, and `colours` gives their order."""
    ax = axes_for(ax, height_for(len(groups), SHARE_ROW))
    thickness = 0.45 if is_narrow(ax) else 0.75
    least_labelled = 0.12 if is_narrow(ax) else 0.05
    shares_by_group = [column.value_counts(normalize=True) for column in kinds]
    left = np.zeros(len(groups))
    entries = []
    for kind, colour in colours.items():
        shares = np.array([shares_of.get(kind, 0.0) for shares_of in shares_by_group])
        if not shares.any():
            continue
        bars = ax.barh(range(len(groups)), shares, thickness, left, color=colour, edgecolor=PAPER)
        labels = [f"{share:.0%}" if share >= least_labelled else "" for share in shares]
        ink = PAPER if colour in _DARK_COLOURS else INK
        ax.bar_label(bars, labels, label_type="center", color=ink, fontsize="small")
        entries.append((bars, str(kind)))
        left = left + shares
    name_rows(ax, groups)
    ax.set(xlim=(0, 1), xlabel="share of trials")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    legend(ax, entries, title)
    return ax

"""Mean scores with their intervals, against fp, any other swept value, or time."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import cycle, pairwise

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from experiments.analysis.configuration import fp_text, labels_of
from experiments.analysis.groups import Group
from experiments.analysis.plots.common import axes_for, colours_for, groups_of, is_narrow, legend, plain
from experiments.analysis.statistics import Estimate, mean_with_interval
from wumpus.board import Board, parse_size
from wumpus.render.shapes import MIST

_MARKERS = "os^DvPX"
_MOST_TICKS = 11
_WIDE_RANGE = 30  # from this ratio on, the axis is logarithmic
_CROWDED = 0.08  # of the axis, between two ticks


def plot_means(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Each agent's mean score against fp, with 95% intervals. At a single fp they stand side by side."""
    return _plot_against(groups_of(table, "score", "fp"), "fp", axes_for(ax))


def plot_sweep(table: pd.DataFrame, x: str, ax: Axes | None = None) -> Axes:
    """Mean score against an option or a rule, named as in a sweep: "uba.depth", "depth" or "rule.arrows".

    An agent that does not have it is a dashed line.
    """
    groups = groups_of(table, "score")
    if all(group.configuration.value_of(x) is None for group in groups):
        raise ValueError(
            f"these results have no option or rule {x!r}; "
            f"they have {', '.join(each.label for each in groups[:9])}"
        )
    return _plot_against(groups, x, axes_for(ax))


def plot_timing(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Mean score against the processor time of a decision, both with 95% intervals. It needs timed trials."""
    groups_of(table, "ms_per_decision")
    groups = [group for group in groups_of(table, "score") if group.ms_per_decision().mean > 0]
    ax, colours, entries = axes_for(ax), colours_for(group.configuration.agent for group in groups), []
    families: dict[object, list[tuple[Estimate, Estimate, Group]]] = {}
    for group in groups:
        key = group.configuration._replace(options=())
        families.setdefault(key, []).append((group.ms_per_decision(), _score(group), group))
    markers = {agent: cycle(_MARKERS) for agent in colours}
    has_one_fp = len({group.configuration.fp for group in groups}) == 1
    for family in families.values():
        colour = colours[agent := family[0][2].configuration.agent]
        ax.plot(
            *zip(*sorted((time.mean, score.mean) for time, score, _ in family), strict=True),
            color=colour,
            linewidth=0.7,
        )
        for time, score, group in family:
            margins = (
                score.high - score.mean,
                [[min(time.mean - time.low, 0.9 * time.mean)], [time.high - time.mean]],
            )
            bars = ax.errorbar(
                time.mean, score.mean, *margins, color=colour, marker=next(markers[agent]), capsize=3
            )
            entries.append((bars, group.label if has_one_fp else group.title))
    ax.set(xscale="log", xlabel="processor time of a decision, ms")
    ax.xaxis.set_major_formatter("{x:g}")
    return _finished(ax, entries)


def _plot_against(groups: Sequence[Group], key: str, ax: Axes) -> Axes:
    name = key.rpartition(".")[2] if not key.startswith("rule.") else key.removeprefix("rule.")
    values = [group.configuration.value_of(key) for group in groups]
    rest = [
        each.configuration if value is None else each.configuration.without(name)
        for each, value in zip(groups, values, strict=True)
    ]
    distinct = list(dict.fromkeys(rest))
    labels = dict(zip(distinct, labels_of(distinct), strict=True))
    shows_fp = len({each.fp for each in distinct}) > 1
    series: dict[str, list[tuple[str | None, Estimate]]] = {}
    for group, others, value in zip(groups, rest, values, strict=True):
        series.setdefault(labels[others] + f", fp {fp_text(group.fp)}" * shows_fp, []).append(
            (value, _score(group))
        )

    places = _place_on_axis(ax, [value for value in dict.fromkeys(values) if value is not None], name)
    colours, entries = colours_for(series), list[tuple[object, str]]()
    for i, ((label, points), marker) in enumerate(zip(series.items(), cycle(_MARKERS), strict=False)):
        if points[0][0] is None:
            ax.axhspan(points[0][1].low, points[0][1].high, color=colours[label], alpha=0.12, linewidth=0)
            entries.append((ax.axhline(points[0][1].mean, color=colours[label], linestyle="--"), label))
            continue
        x, means, margins = np.array(
            sorted(
                (places[value], each.mean, each.high - each.mean)
                for value, each in points
                if value is not None
            )
        ).T
        x = x + (i - (len(series) - 1) / 2) / len(series) * (len(places) == 1)
        entries.append(
            (ax.errorbar(x, means, margins, color=colours[label], marker=marker, capsize=3), label)
        )
    ax.set_xlabel(
        "fp, the probability that a move goes ahead"
        if name == "fp" and not is_narrow(ax)
        else plain(key.removeprefix("rule."))
    )
    return _finished(ax, entries)


def _place_on_axis(ax: Axes, values: list[str], name: str) -> dict[str, float]:
    """Numbers stand at their value. Anything else, and a single value, is a category."""
    places = {
        value: float(i) for i, value in enumerate(sorted(values, key=_area) if name == "size" else values)
    }
    with suppress(ValueError):
        places = {value: float(value) for value in sorted(values, key=float)} if len(values) > 1 else places
    ticks, names = (
        list(places.values()),
        [fp_text(float(each)) if name == "fp" else plain(each) for each in places],
    )
    if len(values) == 1:
        ax.set_xlim(-0.6, 0.6)
    elif name != "fp" and 0 < _WIDE_RANGE * ticks[0] <= ticks[-1]:
        ax.set_xscale("log")
        ax.minorticks_off()
    if len(ticks) <= _MOST_TICKS or ticks[0] == 0 == ticks[-1] - len(ticks) + 1:
        spots = np.log(ticks) if ax.get_xscale() == "log" else np.array(ticks)
        for i, (left, right) in enumerate(pairwise(spots), 1):  # a label with no room goes a line lower
            if right - left < _CROWDED * np.ptp(spots):
                names[i] = "\n" * ((names[i - 1].count("\n") + 1) % 3) + names[i]
        ax.set_xticks(ticks, names)
    return places


def _area(size: str) -> float:
    with suppress(ValueError):
        return Board.of(parse_size(size)).n_squares
    return math.inf


def _score(group: Group) -> Estimate:
    return mean_with_interval(group.independent_scores())


def _finished(ax: Axes, entries: Sequence[tuple[object, str]]) -> Axes:
    ax.set_ylabel("mean score, with 95% interval")
    ax.grid(axis="y", color=MIST, linewidth=0.5)
    legend(ax, entries)
    return ax

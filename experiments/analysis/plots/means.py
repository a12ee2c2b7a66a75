"""Mean scores with their 95% intervals, against fp, any other swept value, or time.

Configurations that differ only in the value on the x axis are joined into a line.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import cycle
from numbers import Real

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, Locator, LogLocator, NullFormatter

from experiments.analysis.configuration import Configuration, Setting, labels_of
from experiments.analysis.formats import fp_text
from experiments.analysis.groups import Group
from experiments.analysis.plots.common import (
    MARKERS,
    axes_for,
    colours_for,
    groups_of,
    is_narrow,
    legend,
    plain,
)
from experiments.analysis.statistics import Estimate, mean_with_interval
from wumpus.board import Board
from wumpus.render.picture import MIST

_WIDE_RANGE = 30  # the axis is logarithmic if its largest value is this many times its smallest
_LETTER_WIDTH = 0.09  # inches, in a tick's label
_NOT_SETTINGS = {"code", "worlds"}  # they tell configurations apart, but only by a digest

Point = tuple[Setting | None, Estimate]  # a value on the x axis, if the agent has one, and the mean score


def plot_means(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw each agent's mean score against fp, with 95% intervals. At a single fp they stand side by side.

    Args:
        table: Trials from `run_trials`, `run_sweep` or `load`.
        ax: The axes to draw on; new ones if not given.

    Returns:
        The axes.

    Raises:
        ValueError: The table has no scores or no fp, or has over 400 configurations.
    """
    return draw_sweep(groups_of(table, "score", "fp"), "fp", ax)


def plot_sweep(table: pd.DataFrame, x: str, ax: Axes | None = None) -> Axes:
    """Draw mean scores against an option or a rule. An agent that does not have it is a dashed line.

    Args:
        table: Trials from `run_trials`, `run_sweep` or `load`.
        x: The option or rule, named as in a sweep: "uba.depth", "depth" or "rule.arrows".
        ax: The axes to draw on; new ones if not given.

    Returns:
        The axes.

    Raises:
        ValueError: No configuration has `x`, or the table has no scores, or over 400 configurations.
    """
    groups = groups_of(table, "score")
    if all(group.configuration.setting(x) is None for group in groups):
        labels = ", ".join(group.label for group in groups[:9])
        raise ValueError(f"these results have no option or rule {x!r}; they have {labels}")
    return draw_sweep(groups, x, ax)


def plot_timing(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw mean scores against the processor time of a decision, both with 95% intervals.

    A line joins the configurations that differ only in the agent's options.

    Args:
        table: Timed trials: from `run_sweep` with `timing=True`, or from a file that `--timing` wrote.
        ax: The axes to draw on; new ones if not given.

    Returns:
        The axes.

    Raises:
        ValueError: The table has no timed trials, or over 400 configurations.
    """
    groups_of(table, "ms_per_decision")  # refuses a table with no times
    groups = [group for group in groups_of(table, "score") if group.ms_per_decision().mean > 0]
    lines: dict[Configuration, list[Group]] = defaultdict(list)
    for group in groups:
        lines[group.configuration._replace(options=())].append(group)

    ax = axes_for(ax)
    colours = colours_for(group.configuration.agent for group in groups)
    markers = {agent: cycle(MARKERS) for agent in colours}
    has_one_fp = len({group.configuration.fp for group in groups}) == 1
    entries = []
    for shared, members in lines.items():
        colour = colours[shared.agent]
        points = [(group.ms_per_decision(), _score(group)) for group in members]
        x, y = np.transpose(sorted((time.mean, score.mean) for time, score in points))
        ax.plot(x, y, color=colour, linewidth=0.7)
        for group, (time, score) in zip(members, points, strict=True):
            below = min(time.mean - time.low, 0.9 * time.mean)  # the axis is logarithmic, and has no 0
            bars = ax.errorbar(
                time.mean,
                score.mean,
                yerr=score.high - score.mean,
                xerr=[[below], [time.high - time.mean]],
                color=colour,
                marker=next(markers[shared.agent]),
                capsize=3,
            )
            entries.append((bars, group.label if has_one_fp else group.title))
    ax.set(xscale="log", xlabel="processor time of a decision, ms")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if np.ptp(np.log10(ax.get_xlim())) < 2 else (1,)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter(NullFormatter())
    return _finished(ax, entries)


def swept_keys(groups: Sequence[Group]) -> list[str]:
    """Return the options and rules, other than fp, in which alone two of the configurations differ."""
    configurations = {group.configuration._replace(origin=()): None for group in groups}
    keys = [name for configuration in configurations for name, _ in configuration.options]
    keys += [f"rule.{name}" for configuration in configurations for name, _ in configuration.game]
    swept = []
    for key in dict.fromkeys(keys):
        name = _name_in(key)
        having = [configuration for configuration in configurations if configuration.setting(key)]
        remainders = {configuration.without(name) for configuration in having}
        if len(remainders) < len(having) and name not in _NOT_SETTINGS:
            swept.append(key)
    return swept


def draw_sweep(groups: Sequence[Group], key: str, ax: Axes | None) -> Axes:
    """Draw the groups' mean scores against the option or rule that a sweep calls `key`."""
    ax = axes_for(ax)
    name = _name_in(key)
    settings = [group.configuration.setting(key) for group in groups]
    lines = sweep_lines(groups, key)
    places = _places([setting for setting in dict.fromkeys(settings) if setting is not None])
    _mark_axis(ax, places, name)

    colours = colours_for(lines)
    entries: list[tuple[object, str]] = []
    for i, (label, points) in enumerate(lines.items()):
        colour = colours[label]
        first_setting, first_score = points[0]
        if first_setting is None:
            ax.axhspan(first_score.low, first_score.high, color=colour, alpha=0.12, linewidth=0)
            entries.append((ax.axhline(first_score.mean, color=colour, linestyle="--"), label))
            continue
        placed = [
            (places[setting], score.mean, score.high - score.mean) for setting, score in points if setting
        ]
        x, means, margins = np.transpose(sorted(placed))
        if len(places) == 1:  # side by side
            x = x + (i - (len(lines) - 1) / 2) / len(lines)
        marker = MARKERS[i % len(MARKERS)]
        entries.append((ax.errorbar(x, means, margins, color=colour, marker=marker, capsize=3), label))

    if name == "fp" and not is_narrow(ax):
        ax.set_xlabel("fp, the probability that a move goes ahead")
    else:
        ax.set_xlabel(plain(key.removeprefix("rule.")))
    return _finished(ax, entries)


def _name_in(key: str) -> str:
    """Return the option's or rule's own name: "depth" for "uba.depth"."""
    return key.removeprefix("rule.") if key.startswith("rule.") else key.rpartition(".")[2]


def sweep_lines(groups: Sequence[Group], key: str) -> dict[str, list[Point]]:
    """Return each line's points, under a label of what sets it apart once `key` is on the x axis."""
    configurations = [group.configuration._replace(origin=()) for group in groups]  # a line may cross files
    if len(set(configurations)) < len(groups):
        configurations = [group.configuration for group in groups]
    settings = [configuration.setting(key) for configuration in configurations]
    remainders = [
        configuration if setting is None else configuration.without(_name_in(key))
        for configuration, setting in zip(configurations, settings, strict=True)
    ]
    distinct = list(dict.fromkeys(remainders))
    labels = dict(zip(distinct, labels_of(distinct), strict=True))
    fps_differ = len({configuration.fp for configuration in distinct}) > 1
    lines = defaultdict(list)
    for group, remainder, setting in zip(groups, remainders, settings, strict=True):
        label = f"{labels[remainder]}, fp {fp_text(group.fp)}" if fps_differ else labels[remainder]
        lines[label].append((setting, _score(group)))
    return lines


def _places(settings: Sequence[Setting]) -> dict[Setting, float]:
    """Return each value's place, from left to right. Numbers stand at their values, and others in a row."""
    values = [setting.value for setting in settings]
    if len(values) > 1 and all(isinstance(value, Real) and not isinstance(value, bool) for value in values):
        return {setting: float(setting.value) for setting in sorted(settings)}
    return {setting: float(i) for i, setting in enumerate(sorted(settings, key=_area))}


def _area(setting: Setting) -> float:
    """Return a sort key that puts boards in the order of their areas, and leaves other values in theirs."""
    return setting.value.n_squares if isinstance(setting.value, Board) else math.inf


def _mark_axis(ax: Axes, places: dict[Setting, float], name: str) -> None:
    """Choose the x axis's scale, and name the values on it, as far as there is room."""
    ticks = list(places.values())
    if len(ticks) == 1:
        ax.set_xlim(-0.6, 0.6)
    elif name != "fp" and 0 < _WIDE_RANGE * ticks[0] <= ticks[-1]:
        ax.set_xscale("log")

    names = {place: plain(setting.text) for setting, place in places.items()}
    widths = {place: _LETTER_WIDTH * len(name) for place, name in names.items()}
    are_numbers = all(place == setting.value for setting, place in places.items())
    if not are_numbers and len(names) * max(widths.values()) > ax.figure.bbox.width / ax.figure.dpi / 2:
        ax.tick_params(axis="x", labelrotation=90)  # a word cannot be guessed from its neighbours
        widths = dict.fromkeys(names, _LETTER_WIDTH)
    ax.xaxis.set_major_locator(_UncrowdedTicks(ax, widths))
    ax.xaxis.set_major_formatter(lambda place, _: names.get(place, ""))
    ax.xaxis.set_minor_locator(FixedLocator(ticks))
    ax.xaxis.set_minor_formatter(NullFormatter())


class _UncrowdedTicks(Locator):
    """Leaves out each tick whose label would run into another, at the size that the axes have.

    The shortest labels are placed first, so that 0.8 is named and not 0.79.
    """

    def __init__(self, ax: Axes, widths: Mapping[float, float]) -> None:
        self._ax = ax
        self._widths = widths  # of each place's label, in inches, from left to right

    def __call__(self) -> list[float]:
        spans: dict[float, tuple[float, float]] = {}
        for place, width in sorted(self._widths.items(), key=lambda tick: tick[1]):
            middle = self._ax.transData.transform((place, 0))[0] / self._ax.figure.dpi
            reach = (width + _LETTER_WIDTH) / 2
            if all(right <= middle - reach or middle + reach <= left for left, right in spans.values()):
                spans[place] = middle - reach, middle + reach
        return sorted(spans)


def _score(group: Group) -> Estimate:
    return mean_with_interval(group.independent_scores())


def _finished(ax: Axes, entries: Sequence[tuple[object, str]]) -> Axes:
    ax.set_ylabel("mean score, with 95% interval")
    ax.grid(axis="y", color=MIST, linewidth=0.5)
    legend(ax, entries)
    return ax

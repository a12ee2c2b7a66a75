"""What the plots share: checking the table, colours, axes, names and legends.

Each plot has a wide layout, and a narrow one for phones, which it chooses by the width of its figure.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from experiments.analysis.groups import Group, by_configuration
from wumpus.render.picture import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, SKY, VERMILION
from wumpus.support.text import printable

MAX_GROUPS = 400
WIDTH = 8.5  # inches
NARROW = 3.7  # inches
LEGEND_COLUMN = 20  # entries
MARKERS = "os^DvPX"  # as matplotlib names their shapes

_PALETTE = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, INK, GREY)
_LONGEST_NAME = 60
_LONGEST_NARROW_NAME = 40
_HANDLE_WIDTH = 8  # characters that a legend's entry takes beside its name


def groups_of(table: pd.DataFrame, *needed: str) -> list[Group]:
    """Return the groups of the rows that have the `needed` columns filled in. Raise if there are none."""
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"a plot takes a table from run_trials or load, not a {type(table).__name__}")
    if table.empty:
        raise ValueError("there is nothing to plot: the table has no trials")
    for name in ("agent", "fp", *needed):
        if name not in table or (name in needed and table[name].isna().all()):
            raise ValueError(f"there is nothing to plot: the table records no {name}")
    groups = by_configuration(table.dropna(subset=list(needed)))
    if len(groups) > MAX_GROUPS:
        raise ValueError(f"a plot holds {MAX_GROUPS} configurations, not {len(groups):,}; filter the table")
    return groups


def colours_for(names: Iterable[Any]) -> dict[Any, str]:
    """Return a colour for each distinct name. The colours repeat after eight."""
    return dict(zip(dict.fromkeys(names), cycle(_PALETTE)))


def axes_for(ax: Axes | None, height: float = 4.2) -> Axes:
    """Return the caller's axes, or else new ones of this height in inches, with no frame above or right."""
    if ax is None:
        from matplotlib import pyplot  # it starts a backend, which a caller with axes may not want

        _, ax = pyplot.subplots(figsize=(WIDTH, height), layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def height_for(n_rows: int, inches_a_row: float) -> float:
    """Return the height in inches of a plot with a row for each group."""
    return 1.2 + n_rows * inches_a_row


def is_narrow(ax: Axes) -> bool:
    return ax.figure.get_figwidth() <= NARROW  # type: ignore[union-attr]


def plain(name: str, longest: int = _LONGEST_NAME) -> str:
    """Return a user's name as a label. matplotlib would read text between dollar signs as mathematics."""
    name = printable(name, " ")
    if len(name) > longest:
        half = longest // 2
        name = f"{name[:half]}...{name[-half:]}"
    return name.replace("$", r"\$")


def name_rows(ax: Axes, groups: Sequence[Group]) -> None:
    """Make the y axis a row for each group, from the top down. Narrow plots have the name above the row."""
    if is_narrow(ax):
        ax.set_yticks([])
        style: dict[str, Any] = {"va": "bottom", "weight": "bold", "size": "small"}
        for row, group in enumerate(groups):
            name = plain(group.title, _LONGEST_NARROW_NAME)
            ax.text(0, row - 0.27, name, transform=ax.get_yaxis_transform(), **style)
    else:
        ax.set_yticks(range(len(groups)), [plain(group.title) for group in groups])
    ax.set_ylim(len(groups) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)


def legend(ax: Axes, entries: Sequence[tuple[Any, str]], title: str | None = None) -> None:
    """Add a legend of these artists and names: to the right of the plot, or below a narrow one."""
    handles = [handle for handle, _ in entries]
    style: dict[str, Any] = {"title": title, "frameon": False, "fontsize": "small"}
    if is_narrow(ax):
        names = [plain(name, _LONGEST_NARROW_NAME) for _, name in entries]
        n_columns = max(_LONGEST_NARROW_NAME // (_HANDLE_WIDTH + max(map(len, names))), 1)
        ax.figure.legend(handles, names, loc="outside lower left", ncols=n_columns, **style)
    else:
        names = [plain(name) for _, name in entries]
        n_columns = math.ceil(len(entries) / LEGEND_COLUMN)
        ax.legend(handles, names, loc="upper left", bbox_to_anchor=(1, 1), ncols=n_columns, **style)

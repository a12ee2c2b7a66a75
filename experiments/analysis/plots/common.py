"""What the plots share: checking the table, colours, axes and legends."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from experiments.analysis.groups import Group, by_configuration
from wumpus.render.shapes import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, SKY, VERMILION

MAX_GROUPS = 400
WIDTH, NARROW = 8.5, 3.7  # inches

_PALETTE = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, INK, GREY)
_LONGEST_NAME, _LONGEST_NARROW_NAME = 60, 40


def groups_of(table: pd.DataFrame, *needed: str) -> list[Group]:
    """The configurations of the rows that have the `needed` columns filled in."""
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
    return dict(zip(dict.fromkeys(names), cycle(_PALETTE)))


def axes_for(ax: Axes | None, height: float = 4.2) -> Axes:
    if ax is None:
        from matplotlib import pyplot  # it starts a backend, which a caller with axes may not want

        ax = pyplot.subplots(figsize=(WIDTH, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def height_for(n_rows: int, inches_a_row: float) -> float:
    return 1.2 + n_rows * inches_a_row


def plain(name: str, longest: int = _LONGEST_NAME) -> str:
    """A user's name as a label. matplotlib would read text between dollar signs as mathematics."""
    name = "".join(char if char.isprintable() else " " for char in name)
    half = longest // 2
    return (name if len(name) <= longest else f"{name[:half]}...{name[-half:]}").replace("$", r"\$")


def is_narrow(ax: Axes) -> bool:
    return ax.figure.get_figwidth() <= NARROW  # type: ignore[union-attr]


def name_rows(ax: Axes, groups: Sequence[Group]) -> None:
    """A row for each group, from the top down."""
    if is_narrow(ax):
        ax.set_yticks([])
        for row, group in enumerate(groups):
            name = plain(group.title, _LONGEST_NARROW_NAME)
            ax.text(
                0,
                row - 0.27,
                name,
                transform=ax.get_yaxis_transform(),
                va="bottom",
                weight="bold",
                size="small",
            )
    else:
        ax.set_yticks(range(len(groups)), [plain(group.title) for group in groups])
    ax.set_ylim(len(groups) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)


def legend(ax: Axes, entries: Sequence[tuple[Any, str]], title: str | None = None) -> None:
    handles, names = zip(*entries, strict=True)
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "ncols": -(-len(entries) // 20)}
    if is_narrow(ax):
        short = [plain(name, _LONGEST_NARROW_NAME) for name in names]
        columns = max(_LONGEST_NARROW_NAME // (8 + max(map(len, short))), 1)
        ax.figure.legend(
            handles,
            short,
            title=title,
            frameon=False,
            fontsize="small",
            loc="outside lower left",
            ncols=columns,
        )
        return
    ax.legend(handles, map(plain, names), title=title, frameon=False, fontsize="small", **place)

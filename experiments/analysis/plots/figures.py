"""Whole figures, for files and pages. They are drawn without pyplot, and carry no date."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from io import BytesIO
from typing import Any, NamedTuple

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from experiments.analysis.groups import Group
from experiments.analysis.plots.common import LEGEND_COLUMN, NARROW, WIDTH, groups_of, height_for
from experiments.analysis.plots.distributions import SCORE_ROW, plot_cdf, plot_scores
from experiments.analysis.plots.means import draw_sweep, plot_means, plot_timing, sweep_lines
from experiments.analysis.plots.shares import SHARE_ROW, plot_estimates, plot_outcomes

# Text stays text. Publishers refuse matplotlib's default fonts in a PDF, which are of Type 3.
_STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "", "pdf.fonttype": 42, "savefig.dpi": 200}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_LEGEND_ROW = 0.22  # inches


class Plot(NamedTuple):
    title: str
    draw: Callable[..., Any]  # takes the table, and `ax`
    needs: str  # the column that it cannot be drawn without
    row: float = 0  # inches for each configuration, if it has a row for each
    x: str = ""  # the setting on its x axis, if it has one


PLOTS = {
    "means": Plot("Mean score against fp", plot_means, "fp", x="fp"),
    "time": Plot("Mean score against the time of a decision", plot_timing, "ms_per_decision"),
    "scores": Plot("Histograms of the scores", plot_scores, "score", SCORE_ROW),
    "cdf": Plot("Cumulative distributions of the scores", plot_cdf, "score"),
    "outcomes": Plot("How the trials ended", plot_outcomes, "outcome", SHARE_ROW),
    "estimates": Plot("The agent's last estimate of fp", plot_estimates, "fp_estimate", SHARE_ROW),
}


def figure_bytes(plot: Plot, table: pd.DataFrame, file_format: str, narrow: bool = False) -> bytes:
    """Return a plot of the table as the contents of a file. A `narrow` one is for a phone."""
    groups = groups_of(table, plot.needs)
    size = _size(len(sweep_lines(groups, plot.x) if plot.x else groups), plot.row, narrow)
    return drawn(lambda figure: plot.draw(table, ax=figure.subplots()), size, file_format)


def sweep_bytes(groups: Sequence[Group], key: str, narrow: bool = False) -> bytes:
    """Return the groups' mean scores against an option or a rule, as SVG."""
    size = _size(len(sweep_lines(groups, key)), 0, narrow)
    return drawn(lambda figure: draw_sweep(groups, key, figure.subplots()), size, "svg")


def drawn(draw: Callable[[Figure], object], size: tuple[float, float], file_format: str) -> bytes:
    """Return what `draw` puts on a new figure of this size in inches, as the contents of a file."""
    image = BytesIO()
    with warnings.catch_warnings(), matplotlib.rc_context(_STYLE):
        if file_format == "svg":
            warnings.filterwarnings("ignore", "Glyph")  # the viewer supplies the letters
        figure = Figure(size, layout="constrained")
        draw(figure)
        figure.savefig(image, format=file_format, metadata=_UNDATED.get(file_format))
    return image.getvalue()


def _size(n_names: int, row: float, narrow: bool) -> tuple[float, float]:
    """Return a figure's size in inches. Each name has a `row` of that height, or with 0 a legend entry."""
    if not narrow:  # with room for each further column of the legend
        return WIDTH + 2 * (n_names // LEGEND_COLUMN), height_for(n_names, row) if row else 4.4
    if row:  # with the names above their rows
        return NARROW, height_for(n_names, row + 0.25) + 0.8
    return NARROW, 3.2 + n_names * _LEGEND_ROW

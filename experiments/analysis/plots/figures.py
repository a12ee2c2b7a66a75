"""Whole figures, for files and pages. They are drawn without pyplot, and carry no date."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from io import BytesIO
from typing import Any, NamedTuple

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from experiments.analysis.plots.common import LEGEND_COLUMN, NARROW, WIDTH, groups_of, height_for
from experiments.analysis.plots.distributions import SCORE_ROW, plot_cdf, plot_scores
from experiments.analysis.plots.means import plot_means, plot_timing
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


PLOTS = {
    "means": Plot("Mean scores", plot_means, "fp"),
    "time": Plot("Score against time", plot_timing, "ms_per_decision"),
    "scores": Plot("Score distributions", plot_scores, "score", SCORE_ROW),
    "cdf": Plot("Cumulative distributions", plot_cdf, "score"),
    "outcomes": Plot("Outcomes", plot_outcomes, "outcome", SHARE_ROW),
    "estimates": Plot("Estimates of fp", plot_estimates, "fp_estimate", SHARE_ROW),
}


def figure_bytes(plot: Plot, table: pd.DataFrame, file_format: str, narrow: bool = False) -> bytes:
    """Return a plot of the table as the contents of a file. A `narrow` one is for a phone."""
    n_groups = len(groups_of(table, plot.needs))
    size = _narrow_size(plot, n_groups) if narrow else _wide_size(plot, n_groups)
    return drawn(lambda figure: plot.draw(table, ax=figure.subplots()), size, file_format)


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


def _wide_size(plot: Plot, n_groups: int) -> tuple[float, float]:
    """Return the size in inches, with room for each further column of the legend."""
    width = WIDTH + 2 * (n_groups // LEGEND_COLUMN)
    return width, height_for(n_groups, plot.row) if plot.row else 4.4


def _narrow_size(plot: Plot, n_groups: int) -> tuple[float, float]:
    """Return the size in inches, with room for the names above their rows, and for the legend below."""
    if plot.row:
        return NARROW, height_for(n_groups, plot.row + 0.25) + 0.8
    return NARROW, 3.2 + n_groups * _LEGEND_ROW

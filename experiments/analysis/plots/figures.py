"""Whole figures, for files and pages."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from io import BytesIO
from typing import Any, NamedTuple

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from experiments.analysis.plots.common import NARROW, WIDTH, groups_of, height_for
from experiments.analysis.plots.distributions import SCORE_ROW, plot_cdf, plot_scores
from experiments.analysis.plots.means import plot_means, plot_timing
from experiments.analysis.plots.summaries import SHARE_ROW, plot_estimates, plot_outcomes

# Text stays text. Publishers refuse matplotlib's default fonts in a PDF, which are of Type 3.
_STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "", "pdf.fonttype": 42, "savefig.dpi": 200}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_LEGEND_ROW = 0.22  # inches


class Plot(NamedTuple):
    title: str
    draw: Callable[..., Any]
    needs: str  # a column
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
    """A `narrow` one is for a phone: its names stand above their rows, and its legend below."""
    n = len(groups_of(table, plot.needs))
    height = height_for(n, plot.row + 0.25 * narrow) if plot.row else 3.2 + n * _LEGEND_ROW if narrow else 4.4
    size = (NARROW, height + 0.8 * bool(plot.row)) if narrow else (WIDTH + 2 * (n // 20), height)
    return drawn(lambda figure: plot.draw(table, ax=figure.subplots()), size, file_format)


def drawn(draw: Callable[[Figure], object], size: tuple[float, float], file_format: str) -> bytes:
    with warnings.catch_warnings(), matplotlib.rc_context(_STYLE):
        if file_format == "svg":
            warnings.filterwarnings("ignore", "Glyph")  # the viewer supplies the letters
        figure, image = Figure(size, layout="constrained"), BytesIO()
        draw(figure)
        figure.savefig(image, format=file_format, metadata=_UNDATED.get(file_format))
    return image.getvalue()

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.patches import StepPatch
from scipy import stats

from experiments import plot_cdf, plot_estimates, plot_means, plot_outcomes, plot_scores, plot_sweep
from experiments.analysis.groups import groups_in_files
from experiments.analysis.plots.common import NARROW, WIDTH
from experiments.analysis.plots.means import sweep_lines, swept_keys

PLOTS = [plot_cdf, plot_estimates, plot_means, plot_outcomes, plot_scores]

TABLE = pd.DataFrame(
    {
        "agent": r"_my $\frac$ agent",
        "fp": [1.0] * 4 + [0.5] * 4,
        "score": [1000, 990, 990, -1003, 0, 0, -20, 960],
        "outcome": ["gold"] * 3 + ["death"] + ["timeout"] * 3 + ["gold"],
        "fp_estimate": [1, 1, 1, np.nan, 1, 0.5, 0.5, np.nan],
    }
)


@pytest.fixture(autouse=True)
def no_figures_left():
    yield
    pyplot.close("all")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("plot", PLOTS)
@pytest.mark.parametrize("rows", [8, 1])
def test_each_plot_renders_with_the_name_as_text(plot, rows):
    ax = plot(TABLE.head(rows))
    assert isinstance(ax, Axes)
    ax.figure.canvas.draw()
    labels = [*ax.get_yticklabels(), *(ax.get_legend().get_texts() if ax.get_legend() else [])]
    assert any(label.get_text().startswith(r"_my \$\frac\$ agent") for label in labels)
    own = pyplot.subplots()[1]
    assert plot(TABLE, ax=own) is own


def test_each_cluster_gets_an_equal_share_of_the_axis():
    ax = plot_scores(TABLE)
    x = ax.transData.transform([(score, 0) for score in (-20, 0, 960, 1000)])[:, 0]
    assert x[1] - x[0] == pytest.approx(x[3] - x[2], rel=0.05)
    assert x[2] - x[1] < (x[1] - x[0]) / 4
    assert [text.get_text() for text in ax.texts] == ["25.0%", "75.0%", "75.0%", "25.0%"]
    assert sum(isinstance(patch, StepPatch) for patch in ax.patches) == 4


def test_the_numbers_drawn_are_the_tables():
    assert plot_cdf(TABLE).lines[0].get_xydata()[1:-1].tolist() == [[-1003, 0.25], [990, 0.75], [1000, 1]]
    (bars,) = plot_means(TABLE).collections
    scores = TABLE["score"][4:]
    assert bars.get_segments()[0][:, 1] == pytest.approx(
        stats.t.interval(0.95, 3, scores.mean(), scores.sem())
    )
    assert [bar.get_width() for bar in plot_outcomes(TABLE).patches] == [0.75, 0.25, 0, 0.75, 0.25, 0]
    assert [bar.get_width() for bar in plot_estimates(TABLE).patches] == [0.75, 0.25, 0, 0.5, 0.25, 0.25]


@pytest.mark.parametrize(
    ("plot", "table", "cause"),
    [
        (plot_scores, TABLE.head(0), "no trials"),
        (plot_estimates, TABLE.assign(fp_estimate=np.nan), "no fp_estimate"),
        (plot_outcomes, TABLE.drop(columns="outcome"), "no outcome"),
    ],
)
def test_a_table_without_the_data_is_refused(plot, table, cause):
    with pytest.raises(ValueError, match=cause):
        plot(table)


@pytest.mark.parametrize(
    ("key", "column", "cells", "ticks"),
    [
        ("depth", "options", ['{"depth": 10}', '{"depth": 2}'], {2: "2", 10: "10"}),
        ("fast", "options", ['{"fast": true}', '{"fast": false}'], {0: "True", 1: "False"}),
        ("rule.size", "size", ["10x10", "5x3"], {0: "5x3", 1: "10x10"}),
        ("rule.pit_probability", "pit_probability", [0.1, 0.25], {0: "10%", 1: "25%"}),
        ("rule.arrows", "rule_changes", ['{"arrows": 3}', ""], {1: "1", 3: "3"}),
        ("rule.arrows", "rule_changes", ["", '{"arrows": "unlimited"}'], {0: "1", 1: "unlimited"}),
    ],
)
def test_numbers_stand_at_their_values_and_other_settings_in_a_row(key, column, cells, ticks):
    ax = plot_sweep(TABLE.assign(fp=1.0, rules="standard", **{column: np.repeat(cells, 4)}), key)
    assert (
        dict(zip(ax.get_xticks(), [label.get_text() for label in ax.get_xticklabels()], strict=True)) == ticks
    )
    assert len(ax.containers) == 1


@pytest.mark.parametrize("width", [NARROW, WIDTH])
@pytest.mark.parametrize(
    ("key", "column", "cells"),
    [
        ("fp", "fp", [0.3333, 0.8, 0.801, 0.802, 0.803, 0.81, 1]),
        ("fp", "fp", np.linspace(0.79, 0.8, 50)),
        ("style", "options", [f'{{"style": "quite a long word {i}"}}' for i in range(8)]),
    ],
)
def test_the_names_of_ticks_never_overlap(key, column, cells, width):
    table = pd.concat(TABLE.assign(**{"fp": 1.0, column: cell}) for cell in cells)
    ax = plot_sweep(table, key, pyplot.subplots(figsize=(width, 5), layout="constrained")[1])
    ax.figure.canvas.draw()
    boxes = [label.get_window_extent() for label in ax.get_xticklabels() if label.get_text()]
    assert all(left.x1 < right.x0 for left, right in pairwise(boxes))
    assert len(boxes) >= (3 if key == "fp" else len(cells))


def test_of_close_ticks_the_roundest_is_named():
    ax = plot_sweep(pd.concat(TABLE.assign(fp=fp) for fp in (0.1, 0.799, 0.8, 0.999, 1)), "fp")
    ax.figure.canvas.draw()
    assert [label.get_text() for label in ax.get_xticklabels()] == ["0.1", "0.8", "1"]


def test_a_setting_is_swept_if_it_alone_sets_two_configurations_apart_even_in_two_files():
    table = TABLE.assign(rules="standard")
    tables = {
        "a.csv": table.assign(options='{"depth": 1, "effort": "low"}'),
        "b.csv": table.assign(options='{"depth": 2, "effort": "low"}'),
        "c.csv": table.assign(options='{"depth": 2, "effort": "low"}', rule_changes='{"arrows": 3}'),
        "d.csv": table.assign(options='{"effort": "high"}', agent="other"),
    }
    groups = groups_in_files(tables)
    assert swept_keys(groups) == ["depth", "rule.arrows"]
    assert max(map(len, sweep_lines(groups, "depth").values())) == 2

import math

import pytest

from experiments.analysis.formats import cells, fp_text, grid, side_by_side


def test_a_missing_figure_is_a_dash_and_a_missing_uncertainty_is_left_off():
    figures = {"mean": -2.345, "se": None, "low": math.nan, "high": 1.0, "regret": 7.0, "regret_se": 0.25}
    assert cells(figures, ["mean", "se", "95% interval", "mean score", "regret a trial"], decimals=1) == {
        "mean": "-2.3",
        "se": "-",
        "95% interval": "-",
        "mean score": "-2.3",
        "regret a trial": "7.0 (se 0.2)",
    }


def test_a_figure_that_the_caller_forgot_is_an_error_and_no_dash():
    with pytest.raises(KeyError, match="high"):
        cells({"low": 1.0}, ["95% interval"])


def test_fp_is_shown_to_four_digits_unless_that_would_make_it_1():
    assert [fp_text(fp) for fp in (1.0, 1 / 3, 0.99996, 0.0, math.nan)] == [
        "1",
        "0.3333",
        "0.99996",
        "0",
        "-",
    ]


def test_names_stand_to_the_left_and_figures_to_the_right_as_they_were_written():
    rows = [{"agent": "007", "mean": "1.50"}, {"agent": "longer", "mean": "-10.00", "errors": "2"}]
    assert grid(rows, n_names=1).splitlines() == [
        "agent     mean  errors",
        "007       1.50       -",
        "longer  -10.00       2",
    ]
    assert side_by_side(rows).splitlines() == [
        "agent    007  longer",
        "mean    1.50  -10.00",
        "errors     -       2",
    ]

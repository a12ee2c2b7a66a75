import pytest
from scipy import stats

from experiments.analysis.statistics import margin_of


@pytest.mark.parametrize("trials", [2, 30, 999, 1000, 10_000, 10**8])
def test_the_margin_is_students(trials):
    assert margin_of(trials, 2.0) == pytest.approx(2 * stats.t.ppf(0.975, trials - 1), abs=1e-7)

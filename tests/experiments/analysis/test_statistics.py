import math

import numpy as np
import pytest
from scipy import stats

from experiments.analysis.statistics import holm, margin_of, paired_t_test, summarize_trials


@pytest.mark.parametrize("trials", [2, 30, 999, 1000, 10_000, 10**8])
def test_the_margin_is_students(trials):
    assert margin_of(trials, 2.0) == pytest.approx(2 * stats.t.ppf(0.975, trials - 1), abs=1e-7)


@pytest.mark.parametrize("n", [2, 7, 40])
def test_the_summary_is_numpys_and_scipys(n):
    scores = np.random.default_rng(n).choice([-1003, -3, 0, 985, 990], n)
    low, high = stats.t.interval(0.95, n - 1, scores.mean(), stats.sem(scores))
    assert summarize_trials(scores, {"gold": 4, "death": 3, "error": 2, "timeout": 1}) == pytest.approx(
        {"trials": n, "mean": scores.mean(), "se": stats.sem(scores), "sd": scores.std(ddof=1)}
        | dict(
            zip(
                ("min", "q1", "median", "q3", "max"),
                np.quantile(scores, [0, 0.25, 0.5, 0.75, 1]),
                strict=True,
            )
        )
        | {"mode": stats.mode(scores).mode, "low": low, "high": high}
        | {"gold_rate": 0.4, "death_rate": 0.3, "errors": 2}
    )


def test_one_score_with_no_outcome_has_no_spread_and_no_rates():
    figures = summarize_trials(np.array([5]), {})
    unknown = {name for name, value in figures.items() if math.isnan(value)}
    assert unknown == {"se", "sd", "low", "high", "gold_rate", "death_rate"}


def test_the_paired_test_is_scipys_against_each_row():
    rng = np.random.default_rng(1)
    scores = rng.normal(0, 100, 30)
    others = scores + rng.normal(3, 10, (4, 30))
    ours = paired_t_test(scores, others)
    scipys = stats.ttest_rel(np.broadcast_to(scores, others.shape), others, axis=1)
    np.testing.assert_allclose(ours.p_value, scipys.pvalue)
    np.testing.assert_allclose([ours.low, ours.high], scipys.confidence_interval())


def test_a_difference_that_never_varies_is_certain():
    scores = np.array([1.0, 5.0, 9.0])
    test = paired_t_test(scores, np.array([scores, scores - 2]))
    assert np.array([test.low, test.high, test.p_value]).tolist() == [[0, 2], [0, 2], [1, 0]]


def test_holms_correction_has_its_known_answer():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005])) == pytest.approx([0.03, 0.06, 0.06, 0.02])

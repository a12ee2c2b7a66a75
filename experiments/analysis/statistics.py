"""The statistics of a sample of trials, for the terminal, the gradebook, the plots and the report alike.

`summarize_trials` is the one summary. All intervals are Student's, at 95%. A figure that a sample is too
small to have, such as the standard error of one score, is NaN.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from experiments.runner.results import FAILED
from wumpus.jit.kernels import Array

SIGNIFICANCE = 0.05


class Estimate(NamedTuple):
    """A mean with its standard error and its 95% interval."""

    mean: float
    se: float
    low: float
    high: float


class PairedTest(NamedTuple):
    """The 95% interval of a mean difference, and the two-sided p-value for a true difference of 0."""

    low: Array
    high: Array
    p_value: Array


# Summaries


def summarize_trials(
    scores: Array, outcomes: Mapping[str, int], independent: Array | None = None
) -> dict[str, Any]:
    """Return the figures of `summarize_counts`, and the mean's 95% interval from `low` to `high`.

    Args:
        scores: Each trial's score.
        outcomes: How many trials had each outcome. It is empty if that was not recorded.
        independent: Where each world had several tries, the mean score in each world. Tries at one world are
            not independent, so the mean's error then comes from these.
    """
    figures = summarize_counts(*np.unique(scores, return_counts=True), outcomes)
    return figures | mean_with_interval(scores if independent is None else independent)._asdict()


def summarize_counts(scores: Array, counts: Array, outcomes: Mapping[str, int]) -> dict[str, Any]:
    """Return trials, mean, se, sd, min, q1, median, q3, max, mode, gold_rate, death_rate and errors, by name.

    `scores` are the distinct scores in rising order, and `counts` how often each came. So a run can be
    summarised in memory that does not grow with its trials.
    """
    n = int(counts.sum())
    mean = float(scores @ counts / n)
    sd = math.sqrt(((scores - mean) ** 2 * counts).sum() / (n - 1)) if n > 1 else math.nan

    # This is np.quantile, which takes counts only for a method that does not interpolate.
    first_and_last_ranks = np.column_stack([counts.cumsum() - counts, counts.cumsum() - 1]).ravel()
    quartile_ranks = np.array([0.25, 0.5, 0.75]) * (n - 1)
    q1, median, q3 = np.interp(quartile_ranks, first_and_last_ranks, scores.repeat(2)).tolist()

    n_outcomes = sum(outcomes.values())
    return {
        "trials": n,
        "mean": mean,
        "se": sd / math.sqrt(n),
        "sd": sd,
        "min": scores[0].item(),
        "q1": q1,
        "median": median,
        "q3": q3,
        "max": scores[-1].item(),
        "mode": scores[counts.argmax()].item(),
        "gold_rate": outcomes.get("gold", 0) / n_outcomes if n_outcomes else math.nan,
        "death_rate": outcomes.get("death", 0) / n_outcomes if n_outcomes else math.nan,
        "errors": outcomes.get(FAILED, 0),
    }


def none_if_nan(figure: float) -> float | None:
    """Return the figure as JSON can hold it."""
    return None if math.isnan(figure) else figure


# Intervals


def mean_with_interval(values: Array) -> Estimate:
    """Return the mean of independent values, with its standard error and its interval."""
    n = len(values)
    mean = float(np.mean(values))
    if n < 2:
        return Estimate(mean, math.nan, math.nan, math.nan)
    se = float(np.std(values, ddof=1)) / math.sqrt(n)
    margin = margin_of(n, se)
    return Estimate(mean, se, mean - margin, mean + margin)


def ratio_with_interval(totals: Array, counts: Array) -> Estimate:
    """Return the sum of the totals over the sum of the counts, with its error by the delta method."""
    ratio = totals.sum() / counts.sum()
    return mean_with_interval(ratio + (totals - ratio * counts) / counts.mean())


def margin_of(n: int, se: float) -> float:
    """Return half the width of Student's 95% confidence interval for the mean of n values."""
    degrees = n - 1
    if n >= 1000:  # two terms of Fisher's series are then right to 1e-8, and scipy is slow to import
        z = 1.959963984540054
        return (z + (z**3 + z) / (4 * degrees) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * degrees**2)) * se
    from scipy.special import stdtrit

    return float(stdtrit(degrees, 0.975)) * se


# Tests


def paired_t_test(scores: Array, others: Array) -> PairedTest:
    """Test `scores` less `others`, world by world. If `others` has several rows, each has its own test.

    Differences that never vary have the p-value 1 if they are 0, and otherwise 0. The rest is
    `scipy.stats.ttest_rel`, which is slow to import, and slow to call for each student of a large class.
    """
    from scipy.special import stdtr, stdtrit

    differences = scores - others
    n = differences.shape[-1]
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = differences.mean(axis=-1)
        variance = ((differences - mean[..., None]) ** 2).mean(axis=-1) * np.divide(n, n - 1)
        se = np.sqrt(variance / n)
        p_value = np.nan_to_num(2 * stdtr(n - 1, -abs(mean / se)), nan=1.0)
    margin = stdtrit(n - 1, 0.975) * se
    return PairedTest(mean - margin, mean + margin, p_value)


def holm(p_values: Array) -> Array:
    """Return the p-values with Holm's (1979) correction for their number."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)

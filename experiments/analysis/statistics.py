"""The statistics of a sample of scores, for the terminal, the plots and the report alike."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from wumpus.jit.kernels import Array

SIGNIFICANCE = 0.05


class Estimate(NamedTuple):
    """A mean with its standard error and its 95% interval. One value has neither, so they are NaN."""

    mean: float
    se: float
    low: float
    high: float


def describe(counts_by_score: Mapping[int, int]) -> dict[str, Any]:
    """From counts, so that memory does not grow with the trials. One trial has no `se` or `sd`."""
    scores, counts = np.array(sorted(counts_by_score.items()), np.int64).T
    n = int(counts.sum())
    mean = float(scores @ counts / n)
    sd = math.sqrt(((scores - mean) ** 2 * counts).sum() / (n - 1)) if n > 1 else None
    # This is np.quantile, which takes counts only for a method that does not interpolate.
    first_and_last_ranks = np.column_stack([counts.cumsum() - counts, counts.cumsum() - 1]).ravel()
    quartiles = np.interp(np.array([0.25, 0.5, 0.75]) * (n - 1), first_and_last_ranks, scores.repeat(2))
    return {
        "trials": n,
        "mean": mean,
        "se": None if sd is None else sd / math.sqrt(n),
        "sd": sd,
        "min": int(scores[0]),
        **dict(zip(("q1", "median", "q3"), quartiles.tolist(), strict=True)),
        "max": int(scores[-1]),
        "mode": int(scores[counts.argmax()]),
    }


def margin_of(trials: int, se: float) -> float:
    """Half the width of Student's 95% confidence interval for a mean."""
    if trials >= 1000:  # two terms of Fisher's series are then right to 1e-8, and scipy is slow to import
        z, n = 1.959963984540054, trials - 1
        return (z + (z**3 + z) / (4 * n) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * n**2)) * se
    from scipy.special import stdtrit

    return float(stdtrit(trials - 1, 0.975)) * se


def mean_with_interval(values: Array) -> Estimate:
    n, mean = len(values), float(np.mean(values))
    se = float(np.std(values, ddof=1)) / math.sqrt(n) if n > 1 else math.nan
    margin = margin_of(n, se) if n > 1 else math.nan
    return Estimate(mean, se, mean - margin, mean + margin)


def ratio_with_interval(totals: Array, counts: Array) -> Estimate:
    """The sum of the totals over that of the counts, with its error by the delta method."""
    ratio = totals.sum() / counts.sum()
    return mean_with_interval(ratio + (totals - ratio * counts) / counts.mean())


def paired_p_values(scores: Array, others: Array) -> Array:
    """Student's paired test against each row of `others`."""
    from scipy.special import stdtr

    differences, n = others - scores, len(scores)
    with np.errstate(divide="ignore", invalid="ignore"):
        means = differences.mean(axis=1)
        se = np.sqrt(((differences - means[:, None]) ** 2).sum(axis=1) / (n - 1) / n)
        return np.nan_to_num(2 * stdtr(n - 1, -abs(means / se)), nan=1.0)


def holm(p_values: Array) -> Array:
    """The p-values with Holm's (1979) correction for their number."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)


def score_cells(figures: Mapping[str, Any]) -> dict[str, str]:
    """What `describe` gives, for reading."""
    trials, mean, se = figures["trials"], figures["mean"], figures["se"]
    margin = None if se is None else margin_of(trials // (figures.get("tries") or 1), se)
    return {
        "trials": f"{trials:,}",
        "mean": f"{mean:.2f}",
        "95% interval": "-" if margin is None else f"{mean - margin:.2f} to {mean + margin:.2f}",
        **{name: "-" if se is None else f"{figures[name]:.2f}" for name in ("se", "sd")},
        **{name: f"{figures[name]:.10g}" for name in ("min", "q1", "median", "q3", "max", "mode")},
    }

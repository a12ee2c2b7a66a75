"""Comparing two sets of results."""

from __future__ import annotations

import math
import warnings
from itertools import product
from typing import Any

import pandas as pd
from scipy import stats

from experiments._groups import by_agent

_BOARD = ("rules", "size", "pits", "random_start")


def compare(a: pd.DataFrame, b: pd.DataFrame) -> pd.DataFrame:
    """The mean score of `a` less that of `b`, with a 95% interval: a row for each pair of agents and each fp.

    Where both played the same worlds, those trials are compared in pairs, by Student's t. Otherwise all
    trials are compared, by Welch's. Tables are matched fp by fp, unless each has only one, or one has none.
    """
    rows = [
        {"a": name_a, "b": name_b, "fp_a": _fp(part_a), "fp_b": _fp(part_b), **_difference(part_a, part_b)}
        for (name_a, rows_a), (name_b, rows_b) in product(by_agent(a), by_agent(b))
        for part_a, part_b in _matched(rows_a, rows_b)
    ]
    if not rows:
        fps_a, fps_b = (", ".join(f"{fp:.4g}" for fp in table["fp"].unique()) for table in (a, b))
        raise ValueError(f"the results have no fp in common: one has {fps_a} and the other {fps_b}")
    return pd.DataFrame(rows)


def _matched(a: pd.DataFrame, b: pd.DataFrame) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
    n_fps = a["fp"].nunique(), b["fp"].nunique()
    if n_fps == (1, 1) or 0 in n_fps:
        return [(a, b)]
    groups_a, groups_b = (list(table.groupby("fp", sort=False)) for table in (a, b))
    matches = []
    for fp, rows in groups_a:
        nearest, others = min(groups_b, key=lambda group: abs(group[0] - fp))
        # 1/3 goes by 0.3334 in Theseus's flags, and by 0.33 in its files.
        if nearest == fp or all(0.33 <= each <= 0.3334 for each in (fp, nearest)):
            matches.append((rows, others))
    return matches


def _fp(table: pd.DataFrame) -> float:
    return table["fp"].iloc[0] if table["fp"].nunique() == 1 else math.nan


def _by_world(table: pd.DataFrame) -> pd.Series | None:
    """The scores, indexed by what decides each world; None if the table does not say, or repeats one."""
    if not all(name in table for name in _BOARD):
        return None
    ours, theirs = (
        table.reindex(columns=[name])[name].astype("Int64") for name in ("seed", "reference_seed")
    )
    by_reference = theirs.notna()
    if (ours.isna() & ~by_reference).any():
        return None
    seeds = ours.where(~by_reference, 0)
    worlds = table["trial"] + theirs.fillna(0)
    settings = table.reindex(columns=[*_BOARD, "pit_probability", "world"]).astype(object)
    settings = settings.where(settings.notna(), "")
    keys = [*map(settings.get, settings), by_reference, seeds, worlds]
    scores = table["score"].set_axis(pd.MultiIndex.from_arrays(keys))
    return scores if scores.index.is_unique else None


def _difference(a: pd.DataFrame, b: pd.DataFrame) -> dict[str, Any]:
    scores_a, scores_b, paired = a["score"], b["score"], False
    worlds_a, worlds_b = _by_world(a), _by_world(b)
    if worlds_a is not None and worlds_b is not None:
        shared = worlds_a.index.intersection(worlds_b.index)
        if paired := len(shared) > 1:
            scores_a, scores_b = worlds_a[shared], worlds_b[shared]
    x, y = scores_a.to_numpy(float), scores_b.to_numpy(float)
    if min(len(x), len(y)) < 2:
        raise ValueError("a comparison needs at least two trials on each side")

    difference = x.mean() - y.mean()
    se = stats.sem(x - y) if paired else math.hypot(stats.sem(x), stats.sem(y))
    low, high, p_value = difference, difference, float(difference == 0)
    if se > 0:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # about precision, when one side never varies
            test = stats.ttest_rel(x, y) if paired else stats.ttest_ind(x, y, equal_var=False)
        (low, high), p_value = test.confidence_interval(), test.pvalue
    return {
        **{"paired": paired, "n_a": len(x), "n_b": len(y), "mean_a": x.mean(), "mean_b": y.mean()},
        **{"difference": difference, "se": se, "low": low, "high": high, "p_value": p_value},
    }


def comparison_cells(row: Any) -> dict[str, str]:
    """A row of `compare`, for reading."""
    fps = dict.fromkeys("-" if math.isnan(fp) else f"{fp:.4g}" for fp in (row.fp_a, row.fp_b))
    return {
        "A": row.a,
        "B": row.b,
        "fp": " / ".join(fps),
        "mean A": f"{row.mean_a:.2f}",
        "mean B": f"{row.mean_b:.2f}",
        "A - B": f"{row.difference:+.2f}",
        "95% interval": f"{row.low:.2f} to {row.high:.2f}",
        "p": f"{row.p_value:.2g}",
        "trials": f"{row.n_a:,} paired" if row.paired else f"{row.n_a:,} and {row.n_b:,} unpaired",
    }

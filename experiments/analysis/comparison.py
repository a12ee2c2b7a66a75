"""Comparing two sets of results."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import pandas as pd
from scipy import stats

from experiments.analysis.configuration import GAME_COLUMNS, fp_text, same_fp
from experiments.analysis.groups import Group, by_configuration, labelled, world_keys
from experiments.results.settings import CHANGES, changes_in
from wumpus.dealing import DEALING

_DECIDE_THE_WORLD = [column for column in GAME_COLUMNS if column != "max_steps"]
_MAY_BE_MISSING = {"pit_probability": "", CHANGES: ""}

AtEachFp = list[Group]  # those with one label: a configuration at each of its fps


def compare(a: pd.DataFrame, b: pd.DataFrame) -> pd.DataFrame:
    """The mean score of `a` less that of `b`, with a 95% interval: a row for each pair of configurations.

    Where both played the same worlds, those trials are compared in pairs, by Student's t. Otherwise all
    trials are compared, by Welch's. Tables are matched game by game and fp by fp where they can be. A
    comparison across games gives a warning, and `games_differ` says in what.
    """
    return compare_groups(by_configuration(a), by_configuration(b))


def compare_groups(a: Sequence[Group], b: Sequence[Group]) -> pd.DataFrame:
    both = labelled([*a, *b])
    rows = [
        comparison(left, right)
        for series_a, series_b in _matched_games(_by_label(both[: len(a)]), _by_label(both[len(a) :]))
        for left, right in _matched_fps(series_a, series_b)
    ]
    if not rows:
        fps_a, fps_b = (", ".join(dict.fromkeys(f"{each.fp:.4g}" for each in side)) for side in (a, b))
        raise ValueError(f"the results have no fp in common: one has {fps_a} and the other {fps_b}")
    for differences in dict.fromkeys(row["games_differ"] for row in rows if row["games_differ"]):
        warnings.warn(f"this compares different games: {differences}", stacklevel=3)
    return pd.DataFrame(rows)


def comparison(a: Group, b: Group) -> dict[str, Any]:
    """A row of `compare`."""
    names = {"a": a.label, "b": b.label, "fp_a": a.fp, "fp_b": b.fp}
    differences = ", ".join(a.configuration.differences_from(b.configuration))
    return names | _difference(a, b) | {"games_differ": differences}


def against_the_best(groups: Sequence[Group]) -> Iterator[tuple[Group, list[tuple[Group, dict[str, Any]]]]]:
    """The best in each game, compared with each of the others. One with no game meets every best."""
    ranked = sorted(
        (each for each in groups if len(each.rows) > each.tries), key=lambda each: -each.rows["score"].mean()
    )
    bests: list[Group] = []
    for each in [each for each in ranked if each.configuration.game] or ranked[:1]:
        if all(each.configuration.differences_from(best.configuration) for best in bests):
            bests.append(each)
    for best in bests:
        rivals = [
            each
            for each in ranked
            if each is not best and not each.configuration.differences_from(best.configuration)
        ]
        yield best, [(each, comparison(best, each)) for each in rivals]


def _by_label(groups: Sequence[Group]) -> list[AtEachFp]:
    series: dict[str, AtEachFp] = {}
    for group in groups:
        series.setdefault(group.label, []).append(group)
    return list(series.values())


def _matched_games(a: list[AtEachFp], b: list[AtEachFp]) -> list[tuple[AtEachFp, AtEachFp]]:
    """Those of the same game. One whose game the other side did not play is paired with all of that side."""
    pairs = list(product(range(len(a)), range(len(b))))
    alike = [
        (i, j)
        for i, j in pairs
        if not a[i][0].configuration._replace(fp=None).differences_from(b[j][0].configuration)
    ]
    matched_a, matched_b = {i for i, _ in alike}, {j for _, j in alike}
    return [(a[i], b[j]) for i, j in pairs if (i, j) in alike or i not in matched_a or j not in matched_b]


def _matched_fps(a: AtEachFp, b: AtEachFp) -> list[tuple[Group, Group]]:
    if len(a) == len(b) == 1 or any(math.isnan(each.fp) for each in a + b):
        return [(_mixed(a), _mixed(b))]
    nearest = [(each, min(b, key=lambda other: abs(other.fp - each.fp))) for each in a]
    return [(left, right) for left, right in nearest if same_fp(left.fp, right.fp)]


def _mixed(series: AtEachFp) -> Group:
    """All fps together, to compare with a score list, which records no fp and may itself mix several."""
    first, *others = series
    if not others:
        return first
    fps = ", ".join(f"{each.fp:.4g}" for each in series)
    warnings.warn(f"the other side records no fp, so this mixes {first.label} at fp {fps}", stacklevel=5)
    return Group(
        first.configuration._replace(fp=None), first.label, pd.concat([each.rows for each in series])
    )


def _by_world(table: pd.DataFrame) -> pd.Series | None:
    """The mean score in each world, indexed by what decides it; None if the table does not say."""
    keys = world_keys(table)
    if "tries" in table:
        keys["number"] //= table["tries"].fillna(1).astype(int)
    table = table.assign(**{name: value for name, value in _MAY_BE_MISSING.items() if name not in table})
    if not all(name in table for name in _DECIDE_THE_WORLD) or keys["seed"].isna().any():
        return None
    settings = table[_DECIDE_THE_WORLD].astype(object)
    settings = settings.where(settings.notna(), "")
    settings[CHANGES] = settings[CHANGES].map({each: _that_deal(each) for each in settings[CHANGES].unique()})
    index = pd.MultiIndex.from_arrays([column for each in (settings, keys) for _, column in each.items()])
    scores = table["score"].set_axis(index)
    return scores if index.is_unique else scores.groupby(level=list(range(index.nlevels)), sort=False).mean()


def _that_deal(changes: str) -> str:
    return str([each for each in changes_in({CHANGES: changes}).items() if each[0] in DEALING])


def _difference(a: Group, b: Group) -> dict[str, Any]:
    x, y, paired = a.independent_scores(), b.independent_scores(), False
    worlds_a, worlds_b = _by_world(a.rows), _by_world(b.rows)
    if worlds_a is not None and worlds_b is not None:
        shared = worlds_a.index.intersection(worlds_b.index)
        if paired := len(shared) > 1:
            x, y = worlds_a[shared].to_numpy(float), worlds_b[shared].to_numpy(float)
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


def comparison_cells(row: Mapping[str, Any]) -> dict[str, str]:
    """A row of `compare`, for reading."""
    fps = dict.fromkeys(fp_text(fp) for fp in (row["fp_a"], row["fp_b"]))
    return {
        "A": row["a"],
        "B": row["b"],
        "fp": " / ".join(fps),
        "mean A": f"{row['mean_a']:.2f}",
        "mean B": f"{row['mean_b']:.2f}",
        "A - B": f"{row['difference']:+.2f}",
        "95% interval": f"{row['low']:.2f} to {row['high']:.2f}",
        "p": f"{row['p_value']:.2g}",
        "trials": f"{row['n_a']:,} paired"
        if row["paired"]
        else f"{row['n_a']:,} and {row['n_b']:,} unpaired",
        **({"different games": row["games_differ"]} if row["games_differ"] else {}),
    }

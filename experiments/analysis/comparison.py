"""Comparing the mean scores of two sets of results.

First each configuration on one side is matched with those of the same game and fp on the other. Then each
pair is tested: world by world where both played the same worlds, which takes most of the luck out of the
difference, and otherwise as two independent samples.
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import pandas as pd

from experiments.analysis.configuration import GAME_COLUMNS, same_fp
from experiments.analysis.formats import Cells, cells, fp_text
from experiments.analysis.groups import Group, by_configuration, labelled, world_keys
from experiments.analysis.statistics import mean_with_interval, paired_t_test
from experiments.results.columns import CHANGES, changes_in
from wumpus.jit.kernels import Array
from wumpus.trial_rules import WORLD_SETTINGS

_DECIDE_THE_WORLD = [column for column in GAME_COLUMNS if column != "max_steps"]
_MAY_BE_MISSING = {"pit_probability": "", CHANGES: ""}

Series = list[Group]  # the groups with one label: a configuration at each of its fps


def compare(a: pd.DataFrame, b: pd.DataFrame) -> pd.DataFrame:
    """Compare the mean scores of two result tables.

    Where both played the same worlds, those trials are compared in pairs, by Student's t test. Otherwise all
    trials are compared, by Welch's. Tables are matched game by game and fp by fp where they can be. A
    comparison across games gives a warning.

    Args:
        a: A table from `run_trials`, `run_sweep` or `load`.
        b: The table to compare it with.

    Returns:
        A row for each pair of configurations: the labels `a` and `b`, `fp_a` and `fp_b`, whether the trials
        are `paired`, their numbers `n_a` and `n_b`, `mean_a` and `mean_b`, the `difference` of a less b with
        its `se` and its 95% interval from `low` to `high`, the `p_value`, and in what the `games_differ`.

    Raises:
        ValueError: The tables have no fp in common, or a side has fewer than two trials.
    """
    return compare_groups(by_configuration(a), by_configuration(b))


def compare_groups(a: Sequence[Group], b: Sequence[Group]) -> pd.DataFrame:
    """Return the table of `compare`, for tables that are already split by configuration."""
    both = labelled([*a, *b])
    rows = [
        comparison(left, right)
        for series_a, series_b in _matched_games(_by_label(both[: len(a)]), _by_label(both[len(a) :]))
        for left, right in _matched_fps(series_a, series_b)
    ]
    if not rows:
        raise ValueError(f"the results have no fp in common: one has {_fps_of(a)} and the other {_fps_of(b)}")
    for differences in dict.fromkeys(row["games_differ"] for row in rows if row["games_differ"]):
        warnings.warn(f"this compares different games: {differences}", stacklevel=3)
    return pd.DataFrame(rows)


def against_the_best(groups: Sequence[Group]) -> Iterator[tuple[Group, list[tuple[Group, dict[str, Any]]]]]:
    """Yield the best group in each game and at each fp, with each rival there and their `comparison`.

    A group that records no game is a rival of every best. One that played a single world is left out.
    """
    ranked = [group for group in groups if len(group.rows) > group.tries]
    ranked.sort(key=lambda group: -group.rows["score"].mean())
    candidates = [group for group in ranked if group.configuration.game] or ranked[:1]
    bests: list[Group] = []
    for group in candidates:
        if not any(_same_game(group, best) for best in bests):
            bests.append(group)
    for best in bests:
        rivals = [group for group in ranked if group is not best and _same_game(group, best)]
        yield best, [(rival, comparison(best, rival)) for rival in rivals]


def comparison_cells(row: Mapping[str, Any]) -> Cells:
    """Return a row of `compare` as text."""
    text = cells(row, ("A", "B"))
    text["fp"] = " / ".join(dict.fromkeys([fp_text(row["fp_a"]), fp_text(row["fp_b"])]))
    text |= cells(row, ("mean A", "mean B", "A - B", "95% interval", "p"))
    if row["paired"]:
        text["trials"] = f"{row['n_a']:,} paired"
    else:
        text["trials"] = f"{row['n_a']:,} and {row['n_b']:,} unpaired"
    if row["games_differ"]:
        text["different games"] = row["games_differ"]
    return text


# Which groups to compare


def _same_game(a: Group, b: Group) -> bool:
    return not a.configuration.differences_from(b.configuration)


def _fps_of(groups: Sequence[Group]) -> str:
    return ", ".join(dict.fromkeys(f"{group.fp:.4g}" for group in groups))


def _by_label(groups: Sequence[Group]) -> list[Series]:
    series: dict[str, Series] = {}
    for group in groups:
        series.setdefault(group.label, []).append(group)
    return list(series.values())


def _matched_games(a: list[Series], b: list[Series]) -> list[tuple[Series, Series]]:
    """Return the pairs of one game. A series whose game the other side lacks meets all of that side."""
    pairs = list(product(range(len(a)), range(len(b))))
    alike = {
        (i, j)
        for i, j in pairs
        if not a[i][0].configuration.without("fp").differences_from(b[j][0].configuration)
    }
    matched_a = {i for i, _ in alike}
    matched_b = {j for _, j in alike}
    return [(a[i], b[j]) for i, j in pairs if (i, j) in alike or i not in matched_a or j not in matched_b]


def _matched_fps(a: Series, b: Series) -> list[tuple[Group, Group]]:
    """Return the pairs at one fp. Two lone groups are a pair whatever their fps."""
    if len(a) == len(b) == 1 or any(math.isnan(group.fp) for group in a + b):
        return [(_mixed(a), _mixed(b))]
    nearest = [(left, min(b, key=lambda right: abs(right.fp - left.fp))) for left in a]
    return [(left, right) for left, right in nearest if same_fp(left.fp, right.fp)]


def _mixed(series: Series) -> Group:
    """Return all fps as one group, to compare with a score list, which records no fp and may mix several."""
    first = series[0]
    if len(series) == 1:
        return first
    warnings.warn(
        f"the other side records no fp, so this mixes {first.label} at fp {_fps_of(series)}", stacklevel=5
    )
    return Group(first.configuration.without("fp"), first.label, pd.concat([group.rows for group in series]))


# Comparing two groups


def comparison(a: Group, b: Group) -> dict[str, Any]:
    """Return the row of `compare` for two groups."""
    pairs = _scores_in_shared_worlds(a.rows, b.rows)
    x, y = pairs or (a.independent_scores(), b.independent_scores())
    if min(len(x), len(y)) < 2:
        raise ValueError("a comparison needs at least two trials on each side")
    if pairs:
        se = mean_with_interval(x - y).se
        low, high, p_value = map(float, paired_t_test(x, y))
    else:
        se = math.hypot(mean_with_interval(x).se, mean_with_interval(y).se)
        low, high, p_value = _welch_test(x, y)
    return {
        "a": a.label,
        "b": b.label,
        "fp_a": a.fp,
        "fp_b": b.fp,
        "paired": pairs is not None,
        "n_a": len(x),
        "n_b": len(y),
        "mean_a": x.mean(),
        "mean_b": y.mean(),
        "difference": x.mean() - y.mean(),
        "se": se,
        "low": low,
        "high": high,
        "p_value": p_value,
        "games_differ": ", ".join(a.configuration.differences_from(b.configuration)),
    }


def _welch_test(x: Array, y: Array) -> tuple[float, float, float]:
    """Return the 95% interval of the difference of two samples' means, and the p-value."""
    from scipy import stats  # slow to import, and paired results do without it

    if x.std() == y.std() == 0:
        difference = x.mean() - y.mean()
        return difference, difference, float(difference == 0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # about precision, when one side never varies
        test = stats.ttest_ind(x, y, equal_var=False)
    low, high = test.confidence_interval()
    return float(low), float(high), float(test.pvalue)


def _scores_in_shared_worlds(a: pd.DataFrame, b: pd.DataFrame) -> tuple[Array, Array] | None:
    """Return each side's mean score in every world that both played, or None if they share fewer than two."""
    scores_a = _scores_by_world(a)
    scores_b = _scores_by_world(b)
    if scores_a is None or scores_b is None:
        return None
    shared = scores_a.index.intersection(scores_b.index)
    if len(shared) < 2:
        return None
    return scores_a[shared].to_numpy(float), scores_b[shared].to_numpy(float)


def _scores_by_world(table: pd.DataFrame) -> pd.Series | None:
    """Return the mean score in each world, indexed by all that decides it; None if the table does not say."""
    keys = world_keys(table)
    if "tries" in table:
        keys["number"] //= table["tries"].fillna(1).astype(int)
    table = table.assign(**{name: value for name, value in _MAY_BE_MISSING.items() if name not in table})
    if not all(name in table for name in _DECIDE_THE_WORLD) or keys["seed"].isna().any():
        return None
    settings = table[_DECIDE_THE_WORLD].astype(object)
    settings = settings.where(settings.notna(), "")
    changes = settings[CHANGES]
    settings[CHANGES] = changes.map({text: _changes_to_the_worlds(text) for text in changes.unique()})
    index = pd.MultiIndex.from_arrays([column for part in (settings, keys) for _, column in part.items()])
    scores = table["score"].set_axis(index)
    if index.is_unique:
        return scores
    return scores.groupby(level=list(range(index.nlevels)), sort=False).mean()


def _changes_to_the_worlds(changes: str) -> str:
    """Return a rule_changes cell without the settings, such as rewards, that leave the worlds as they are."""
    changed = changes_in({CHANGES: changes})
    return str({name: value for name, value in changed.items() if name in WORLD_SETTINGS})

"""The gradebook: for each student the mean, the gap to uba, and the ranks that the data cannot tell apart.

Everyone plays the same worlds, so two agents are compared world by world, which takes most of the luck out of
the difference. A student's span of ranks covers every classmate whom a paired t test cannot tell from them.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from experiments.analysis.statistics import (
    SIGNIFICANCE,
    holm,
    mean_with_interval,
    paired_t_test,
    summarize_trials,
)
from experiments.results.csv_table import escape_formula
from experiments.runner.results import Failure, Trial
from wumpus.jit.kernels import Array
from wumpus.support.files import atomic_write

_FIGURES = ["trials", "mean", "se", "low", "high", "errors"]
_RANKS = ["rank", "best_rank", "worst_rank"]
_TEXT_COLUMNS = ("student", "file", "problem", "page", "id")


def world_scores(trials: Sequence[Trial], tries: int) -> Array:
    """A score for each world. The tries at one world are not independent, so their mean counts as one."""
    return np.reshape([trial.score for trial in trials], (-1, tries)).mean(axis=1)


def figures_of(trials: Sequence[Trial], tries: int, yardstick: Array) -> dict[str, Any]:
    """The cells of a student's row that need no classmate. `yardstick` has uba's score in each world."""
    scores = world_scores(trials, tries)
    outcomes = Counter(trial.outcome for trial in trials)
    summary = summarize_trials(np.array([trial.score for trial in trials]), outcomes, independent=scores)
    gap = mean_with_interval(scores - yardstick)
    return {
        **{name: summary[name] for name in _FIGURES},
        "gap_to_uba": gap.mean,
        "gap_se": gap.se,
        "gap_low": gap.low,
        "gap_high": gap.high,
        "gold_rate": summary["gold_rate"],
        "death_rate": summary["death_rate"],
        "played": trials[0].failure is not Failure.NO_START,
        "problem": _first_problem(trials),
    }


def _first_problem(trials: Sequence[Trial]) -> str:
    for number, trial in enumerate(trials):
        if trial.failure is Failure.NO_START:
            return trial.error
        if trial.failure:
            return f"in trial {number}, it {trial.error}"
    return ""


def gradebook(rows: Sequence[dict[str, Any]], scores: Array) -> pd.DataFrame:
    """The students' rows with their ranks. `scores` is [student, world].

    Only those who could be played are ranked, and equal means share a rank.
    """
    table = pd.DataFrame(rows)
    ranked = table.index[table["played"]]
    ranks = table.loc[ranked, "mean"].rank(method="min", ascending=False).astype("Int64")
    best_ranks = {}
    worst_ranks = {}
    for student in ranked:
        others = ranked.drop(student)
        p_values = holm(paired_t_test(scores[student], scores[others]).p_value)
        alike = ranks[[student, *others[p_values >= SIGNIFICANCE]]]
        best_ranks[student] = alike.min()
        worst_ranks[student] = (ranks <= alike.max()).sum()  # the last place of those who share that rank
    table["rank"] = ranks
    table["best_rank"] = pd.Series(best_ranks, dtype="Int64")
    table["worst_rank"] = pd.Series(worst_ranks, dtype="Int64")
    first_columns = ["student", *_FIGURES, *_RANKS]
    return table[first_columns + [name for name in table if name not in first_columns]]


def write_gradebook(table: pd.DataFrame, path: Path) -> None:
    """Write the gradebook as CSV, with a byte order mark only if Excel would need one to read the names."""
    escaped = {name: table[name].map(escape_formula) for name in _TEXT_COLUMNS if name in table}
    text = table.assign(**escaped).round(4).to_csv(index=False, lineterminator="\n")
    with atomic_write(path) as file:
        file.write(text.encode("utf-8" if text.isascii() else "utf-8-sig", errors="replace"))

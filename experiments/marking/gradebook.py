"""A row for each student: the mean, the gap to uba, and the ranks that the data cannot tell apart."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from experiments.analysis.statistics import SIGNIFICANCE, holm, mean_with_interval, paired_p_values
from experiments.results.columns import escape_formula
from experiments.runner.results import FAILED, NO_START, Trial
from wumpus.jit.kernels import Array
from wumpus.support.files import atomic_write

_FIRST_COLUMNS = [
    "student",
    "trials",
    "mean",
    "se",
    "low",
    "high",
    "errors",
    "rank",
    "best_rank",
    "worst_rank",
]


def world_scores(trials: Sequence[Trial], tries: int) -> Array:
    """The tries at one world are not independent, so their mean counts as one score."""
    return np.reshape([trial.score for trial in trials], (-1, tries)).mean(axis=1)


def figures_of(trials: Sequence[Trial], tries: int, yardstick: Array) -> dict[str, Any]:
    """What can be said of a student without the others."""
    scores, outcomes = world_scores(trials, tries), np.array([trial.outcome for trial in trials])
    number, error = next(((i, trial.error) for i, trial in enumerate(trials) if trial.error), (0, ""))
    gap = dict(
        zip(
            ("gap_to_uba", "gap_se", "gap_low", "gap_high"),
            mean_with_interval(scores - yardstick),
            strict=True,
        )
    )
    return {
        "trials": len(trials),
        **mean_with_interval(scores)._asdict(),
        "errors": int((outcomes == FAILED).sum()),
        **gap,
        **{f"{outcome}_rate": (outcomes == outcome).mean() for outcome in ("gold", "death")},
        "played": not (number == 0 and error.startswith(NO_START)),
        "problem": error if not error or error.startswith(NO_START) else f"in trial {number}, it {error}",
    }


def gradebook(rows: Sequence[dict[str, Any]], scores: Array) -> pd.DataFrame:
    """`scores` is [student, world]. Only those who were played are ranked, and equal means share a rank."""
    table = pd.DataFrame(rows)
    played = table.index[table["played"]]
    ranks = table.loc[played, "mean"].rank(method="min", ascending=False).astype("Int64")
    spans = {}
    for student in played:
        others = played.drop(student)
        alike = ranks[
            [student, *others[holm(paired_p_values(scores[student], scores[others])) >= SIGNIFICANCE]]
        ]
        spans[student] = alike.min(), (ranks <= alike.max()).sum()
    table["rank"] = ranks
    for side, name in enumerate(("best_rank", "worst_rank")):
        table[name] = pd.Series({student: span[side] for student, span in spans.items()}, dtype="Int64")
    return table[_FIRST_COLUMNS + [name for name in table if name not in _FIRST_COLUMNS]]


def write_gradebook(table: pd.DataFrame, path: Path) -> None:
    """With a byte order mark only if Excel would need one to read the names."""
    texts = {name: table[name].map(escape_formula) for name in ("student", "file", "problem", "page")}
    text = table.assign(**texts).round(4).to_csv(index=False, lineterminator="\n")
    with atomic_write(path) as file:
        file.write(text.encode("utf-8" if text.isascii() else "utf-8-sig", errors="replace"))

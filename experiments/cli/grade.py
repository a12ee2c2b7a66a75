"""The figures of the grade command."""

from __future__ import annotations

from typing import Any

import pandas as pd

from experiments.decisions.grading import BLUNDERS, grade_rows
from wumpus.support.progress import Progress

_LABELS = {
    "certain_death": "steps into certain death",
    "gold_left": "gold left lying",
    "wasted_arrow": "wasted arrows",
    "loop": "steps in loops",
}


def report_on(trials: pd.DataFrame, label: str, n_worst: int, progress: Progress) -> dict[str, Any]:
    # Decisions are tied to their row, since joined files can repeat a trial's number.
    graded = grade_rows(trials, progress=progress).assign(row=trials.index.repeat(trials["steps"]))
    worst = [{"label": label} | decision for decision in _worst(trials, graded, n_worst)]
    return _summary(trials, graded) | {"label": label, "worst": worst}


def _summary(trials: pd.DataFrame, graded: pd.DataFrame) -> dict[str, Any]:
    regrets = graded.groupby("row")["regret"].sum().reindex(trials.index, fill_value=0.0)
    n_forecasts = int(graded["forecasts"].sum())
    return {
        "agent": trials["agent"].iloc[0],
        "fp": float(trials["fp"].iloc[0]),
        "trials": len(trials),
        "decisions": len(graded),
        "mean": float(trials["score"].mean()),
        "se": float(trials["score"].sem()) if len(trials) > 1 else None,
        "regret": float(regrets.mean()),
        "regret_se": float(regrets.sem()) if len(trials) > 1 else None,
        "exact": bool(graded["exact"].all()),
        "mistakes": int((graded["regret"] > 0).sum()),
        **{name: int(graded[name].sum()) for name in BLUNDERS},
        "forecasts": n_forecasts,
        "brier": float((graded["brier"] * graded["forecasts"]).sum() / n_forecasts) if n_forecasts else None,
    }


def _worst(trials: pd.DataFrame, graded: pd.DataFrame, n: int) -> list[dict[str, Any]]:
    shown = ["agent", "fp", "trial", "step", "action", "best_action", "regret", "exact", "belief"]
    worst = graded[graded["regret"] > 0].sort_values("regret", ascending=False, kind="stable").head(n)
    return [
        grade_rows(trials.loc[[row]], beliefs=True)[shown].to_dict("records")[step]
        for row, step in zip(worst["row"], worst["step"], strict=True)
    ]


def _cells(report: dict[str, Any]) -> dict[str, str]:
    def with_error(name: str, error: str) -> str:
        return f"{report[name]:.1f}" + ("" if report[error] is None else f" (se {report[error]:.1f})")

    return {
        "agent": report["label"],
        "fp": f"{report['fp']:.4g}",
        "trials": f"{report['trials']:,}",
        "mean score": with_error("mean", "se"),
        "regret a trial": with_error("regret", "regret_se"),
        "regrets are": "exact" if report["exact"] else "estimates",
        "decisions": f"{report['decisions']:,}",
        "with regret": f"{report['mistakes']:,}",
        **{label: f"{report[name]:,}" for name, label in _LABELS.items()},
        "forecasts": f"{report['forecasts']:,}",
        "Brier score": "-" if report["brier"] is None else f"{report['brier']:.4f}",
    }

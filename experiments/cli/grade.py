"""The grade command."""

from __future__ import annotations

import argparse
import json
from typing import Any

import pandas as pd

from experiments import load
from experiments.analysis.groups import Group, by_configuration, chosen_groups
from experiments.cli.display import columns_table
from experiments.cli.progress import progress_on_stderr
from experiments.decisions.grading import BLUNDERS, grade_rows
from wumpus.support.checks import MAX_SEED, whole_number

_LABELS = {
    "certain_death": "steps into certain death",
    "gold_left": "gold left lying",
    "wasted_arrow": "wasted arrows",
    "loop": "steps in loops",
}
_WORST = """
{label} at fp {fp:.4g}, trial {trial}, after {step} steps
{action}, where {best_action} was best ({kind} {regret:.1f})
{belief}"""


def grade(args: argparse.Namespace) -> None:
    n_worst = whole_number("--worst", args.worst, 0, 1000)
    reports: list[dict[str, Any]] = []
    with progress_on_stderr() as progress:
        for group in _chosen(by_configuration(load(args.file)), args):
            trials, name = group.rows, {"label": group.label}
            # Decisions are tied to their row, since joined files can repeat a trial's number.
            graded = grade_rows(trials, progress=progress).assign(row=trials.index.repeat(trials["steps"]))
            worst = [name | each for each in _worst(trials, graded, n_worst)]
            reports.append(_summary(trials, graded) | name | {"worst": worst})
    if args.json:
        print(json.dumps(reports, indent=2))
        return
    print(columns_table([_cells(report) for report in reports]))
    for report in reports:
        for each in report["worst"]:
            print(_WORST.format(**each, kind="regret" if each["exact"] else "estimated regret"))


def _chosen(groups: list[Group], args: argparse.Namespace) -> list[Group]:
    limit = MAX_SEED if args.trials is None else whole_number("--trials", args.trials, 1, MAX_SEED)
    if not (chosen := chosen_groups(groups, args.agent, args.fp)):
        held = ", ".join(f"{each.label} at fp {each.fp:.4g}" for each in groups)
        raise ValueError(f"no trials match; {args.file} has {held}")
    return [each._replace(rows=each.rows.head(min(limit, len(each.rows)))) for each in chosen]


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

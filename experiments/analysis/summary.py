"""What the run command reports of each job.

A `Tally` counts a job's trials as they come in, and keeps none of them. At the end it returns a `Summary`,
which is printed as JSON, or with the other jobs' as a table.
"""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from experiments.analysis.formats import MISSING, Cells, cells, grid, side_by_side
from experiments.analysis.statistics import margin_of, none_if_nan, summarize_counts
from experiments.runner.job import Job
from experiments.runner.results import FAILED, Results, n_decisions
from planners.llm.scaffold import COUNTS

_SAME_FP = 1e-3  # so that 0.3334 counts as 1/3
_MAX_SIDE_BY_SIDE = 3


class Summary(NamedTuple):
    """The fields of --json. `se` and `sd` are None for a single trial."""

    agent: str
    label: str
    fp: float | None
    trials: int
    seed: int
    mean: float
    se: float | None
    sd: float | None
    min: int
    q1: float
    median: float
    q3: float
    max: int
    mode: int
    gold_rate: float
    death_rate: float
    seconds: float
    errors: int | None = None  # trials in which the agent failed
    first_error: str | None = None
    estimate_accuracy: float | None = None  # the share of all trials that ended with the right fp_estimate
    estimated_rate: float | None = None  # the share that ended with any fp_estimate
    confident_rate: float | None = None  # the share whose estimate had passed the agent's `confidence`
    confident_accuracy: float | None = None  # the share of the confident estimates that were right
    usage: dict[str, Any] | None = None  # what a language model used
    tries: int | None = None  # at each world, if several; `se` is then that of the worlds' means
    ms_per_decision: float | None = None  # of processor time

    def as_json(self) -> dict[str, object]:
        """Return the fields by name. Those from `errors` on are left out where they do not apply."""
        return {
            name: value
            for name, value in self._asdict().items()
            if value is not None or name not in self._field_defaults
        }


class Tally:
    """Running counts of one job's trials."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._scores: Counter[int] = Counter()
        self._outcomes: Counter[str] = Counter()
        self._estimates: Counter[tuple[bool, bool]] = Counter()  # of fp, by (confident, right)
        self._world_totals: Counter[int] = Counter()  # the sum of each world's scores, under several tries
        self._milliseconds = 0.0
        self._n_decisions = 0
        self._first_error: str | None = None
        self._usage: dict[str, Any] | None = None
        if job.built_in and job.built_in.uses_language_model:
            self._usage = {"models": [], **dict.fromkeys(COUNTS, 0), "tool_calls": Counter()}

    def add(self, results: Results) -> None:
        """Count a chunk of trials."""
        columns = results.columns
        self._scores.update(columns["score"])
        self._outcomes.update(columns["outcome"])
        self._add_estimates(results)
        if self._job.tries > 1:
            for number, score in enumerate(columns["score"], results.first):
                self._world_totals[number // self._job.tries] += score
        if self._job.timing:
            self._add_times(results)
        if self._usage is not None:
            for notes in filter(None, columns["notes"]):
                _add_usage(self._usage, json.loads(notes))
        if self._outcomes[FAILED] and not self._first_error:
            errors = enumerate(columns["error"], results.first)
            self._first_error = next(f"trial {number}: {error}" for number, error in errors if error)

    def summary(self, label: str, seconds: float) -> Summary:
        """Return the summary of the trials so far, which took this long to play."""
        job = self._job
        figures = _summarized(self._scores, self._outcomes)
        if job.tries > 1:
            figures["se"] = _summarized(Counter(self._world_totals.values()), Counter())["se"] / job.tries
            figures["tries"] = job.tries
        figures["se"] = none_if_nan(figures["se"])
        figures["sd"] = none_if_nan(figures["sd"])
        if not job.keep_going:
            figures["errors"] = None
        if self._n_decisions:
            figures["ms_per_decision"] = self._milliseconds / self._n_decisions
        if self._estimates or (job.built_in and job.built_in.learns_fp):
            figures |= self._learning_figures()
        return Summary(
            agent=job.name,
            label=label,
            fp=job.rules.fp,
            seed=job.seed,
            seconds=round(seconds, 3),
            first_error=self._first_error,
            usage=self._usage,
            **figures,
        )

    def _add_estimates(self, results: Results) -> None:
        estimates = np.array(results.columns["fp_estimate"])
        has_estimate = ~np.isnan(estimates)
        is_confident = ~np.isnan(np.array(results.columns["estimate_step"])[has_estimate])
        is_right = abs(estimates[has_estimate] - self._job.rules.fp) < _SAME_FP
        self._estimates.update(zip(is_confident.tolist(), is_right.tolist(), strict=True))

    def _add_times(self, results: Results) -> None:
        for trial in results.rows():
            if not math.isnan(trial.ms_per_decision):
                n = n_decisions(trial.actions, trial.steps)
                self._n_decisions += n
                self._milliseconds += n * trial.ms_per_decision

    def _learning_figures(self) -> dict[str, Any]:
        counts = self._estimates
        n_trials = self._scores.total()
        n_confident = counts[True, True] + counts[True, False]
        return {
            "estimate_accuracy": (counts[True, True] + counts[False, True]) / n_trials,
            "estimated_rate": counts.total() / n_trials,
            "confident_rate": n_confident / n_trials,
            "confident_accuracy": counts[True, True] / n_confident if n_confident else None,
        }


def _summarized(scores: Counter[int], outcomes: Counter[str]) -> dict[str, Any]:
    distinct, counts = np.array(sorted(scores.items()), np.int64).T
    return summarize_counts(distinct, counts, outcomes)


def _add_usage(usage: dict[str, Any], notes: dict[str, Any]) -> None:
    """Add what a language model used in one trial."""
    usage["models"] = list(dict.fromkeys(usage["models"] + notes["models"]))
    usage["tool_calls"].update(notes["tool_calls"])
    for name in COUNTS:
        usage[name] += notes[name]


# Summaries as text


def summary_table(summaries: Sequence[Summary]) -> str:
    """Return a table with a column for each job, or with a line for each if there are many."""
    jobs = [_cells_of(summary) for summary in summaries]
    table = side_by_side(jobs) if len(jobs) <= _MAX_SIDE_BY_SIDE else _line_by_line(jobs)
    return table + _first_errors(summaries)


def leaderboard(summaries: Sequence[Summary]) -> str:
    """Return a table with a line for each job, best first at each fp. Equal means share a rank."""
    fps = list(dict.fromkeys(summary.fp for summary in summaries))
    ranked = sorted(summaries, key=lambda summary: (fps.index(summary.fp), -summary.mean))
    jobs = []
    for summary in ranked:
        n_better = sum(other.fp == summary.fp and other.mean > summary.mean for other in ranked)
        jobs.append({"rank": str(n_better + 1), **_cells_of(summary)})
    return _line_by_line(jobs) + _first_errors(ranked)


def _line_by_line(jobs: Sequence[Cells]) -> str:
    left_out = ("trials", "seed", "se")
    table = grid(
        [{heading: cell for heading, cell in job.items() if heading not in left_out} for job in jobs]
    )
    return f"{table}\n\n{jobs[0]['trials']} trials each, seed {jobs[0]['seed']}"


def _first_errors(summaries: Sequence[Summary]) -> str:
    failed = [summary for summary in summaries if summary.first_error]
    return "".join(f"\n{summary.label} first failed in {summary.first_error}" for summary in failed)


def _cells_of(summary: Summary) -> Cells:
    figures = summary._asdict()
    if summary.se is None:
        figures |= {"low": None, "high": None, "sd": None}
    else:
        margin = margin_of(summary.trials // (summary.tries or 1), summary.se)
        figures |= {"low": summary.mean - margin, "high": summary.mean + margin}

    def where_known(*headings: str) -> Cells:
        return {heading: cell for heading, cell in cells(figures, headings).items() if cell != MISSING}

    return {
        **cells(figures, ("agent", "fp", "trials", "mean", "95% interval", "se", "sd")),
        **cells(figures, ("min", "q1", "median", "q3", "max", "mode", "gold rate", "death rate")),
        **where_known("errors", "fp right", "confident", "then right"),
        **_usage_cells(summary.usage or {}),
        **where_known("ms a decision", "time", "seed"),
    }


def _usage_cells(usage: dict[str, Any]) -> Cells:
    row = {}
    for name, used in usage.items():
        if name == "models":
            text = ", ".join(used)
        elif name == "tool_calls":
            text = ", ".join(f"{tool} {n:,}" for tool, n in used.items())
        else:
            text = f"{used:,}"
        row[name.replace("_", " ")] = text or MISSING
    return row

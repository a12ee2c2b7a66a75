"""What the run command reports of a job, tallied as its trials come in."""

from __future__ import annotations

import json
import math
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from experiments.analysis.statistics import describe
from experiments.runner.job import Job
from experiments.runner.language_model import uses_language_model
from experiments.runner.results import FAILED, Results, n_decisions
from planners.llm.scaffold import COUNTS
from planners.registry import NEVER_TOLD_FP

_SAME_FP = 1e-3  # so that 0.3334 counts as 1/3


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
    estimated_rate: float | None = None  # the share that ended with any
    confident_rate: float | None = None  # the share that ended with one that had passed `confidence`
    confident_accuracy: float | None = None  # the share of those that were right
    usage: dict[str, Any] | None = None  # a language model's
    tries: int | None = None  # at each world, if several; `se` is then that of the worlds' means
    ms_per_decision: float | None = None  # of processor time

    def as_json(self) -> dict[str, object]:
        """The fields from `errors` on are left out where they do not apply."""
        return {
            name: value
            for name, value in self._asdict().items()
            if value is not None or name not in self._field_defaults
        }


class Tally:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._scores: Counter[int] = Counter()
        self._outcomes: Counter[str] = Counter()
        self._estimates: Counter[tuple[bool, bool]] = Counter()  # by (confident, right)
        self._world_totals: Counter[int] = Counter()  # by world, under several tries
        self._milliseconds, self._n_decisions = 0.0, 0
        self._first_error: str | None = None
        self._usage: dict[str, Any] | None = None
        if uses_language_model(job):
            self._usage = {"models": [], **dict.fromkeys(COUNTS, 0), "tool_calls": Counter()}

    def add(self, results: Results) -> None:
        columns = results.columns
        self._scores.update(columns["score"])
        self._outcomes.update(columns["outcome"])
        for number, score in (
            zip(results.trials, columns["score"], strict=True) if self._job.tries > 1 else ()
        ):
            self._world_totals[number // self._job.tries] += score
        for trial in results.rows() if self._job.timing else ():
            if not math.isnan(trial.ms_per_decision):
                self._n_decisions += (n := n_decisions(trial.actions, trial.steps))
                self._milliseconds += n * trial.ms_per_decision
        if self._usage:
            for notes in filter(None, columns["notes"]):
                _add_usage(self._usage, json.loads(notes))
        if self._outcomes[FAILED] and not self._first_error:
            number, error = next(
                each for each in zip(results.trials, columns["error"], strict=True) if each[1]
            )
            self._first_error = f"trial {number}: {error}"
        estimates, steps = np.array(columns["fp_estimate"]), np.array(columns["estimate_step"])
        made = ~np.isnan(estimates)
        right = abs(estimates[made] - self._job.rules.fp) < _SAME_FP
        self._estimates.update(zip((~np.isnan(steps[made])).tolist(), right.tolist(), strict=True))

    def _learning(self, n: int) -> dict[str, Any]:
        counts = self._estimates
        if not counts and self._job.source not in NEVER_TOLD_FP:
            return {}
        confident = counts[True, True] + counts[True, False]
        return {
            "estimate_accuracy": (counts[True, True] + counts[False, True]) / n,
            "estimated_rate": counts.total() / n,
            "confident_rate": confident / n,
            "confident_accuracy": counts[True, True] / confident if confident else None,
        }

    def summary(self, label: str, seconds: float) -> Summary:
        job, n = self._job, self._scores.total()
        figures = describe(self._scores)
        if job.tries > 1:
            se = describe(Counter(self._world_totals.values()))["se"]
            figures |= {"se": se and se / job.tries, "tries": job.tries}
        return Summary(
            agent=job.name,
            label=label,
            fp=job.rules.fp,
            seed=job.seed,
            **figures,
            gold_rate=self._outcomes["gold"] / n,
            death_rate=self._outcomes["death"] / n,
            seconds=round(seconds, 3),
            errors=self._outcomes[FAILED] if job.keep_going else None,
            first_error=self._first_error,
            usage=self._usage,
            ms_per_decision=self._milliseconds / self._n_decisions if self._n_decisions else None,
            **self._learning(n),
        )


def _add_usage(usage: dict[str, Any], notes: dict[str, Any]) -> None:
    """Add what a language model used in one trial."""
    usage["models"] = list(dict.fromkeys(usage["models"] + notes["models"]))
    usage["tool_calls"].update(notes["tool_calls"])
    for name in COUNTS:
        usage[name] += notes[name]

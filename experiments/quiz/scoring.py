"""Marking answers, and the figures that follow from the marks."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from experiments.analysis.statistics import holm, mean_with_interval
from experiments.quiz.answers import Answer, interpret
from experiments.quiz.baselines import BASELINES, PERFECT, baseline_answers, is_right
from experiments.quiz.questions import DIFFICULTIES, Question
from wumpus.jit.kernels import Array

RIGHT, WRONG, UNREADABLE, FAULT, MISSING = STATUSES = "right", "wrong", "unreadable", "fault", "missing"
ALL = "all"
N_BINS = 10

_RESAMPLES = 400


def mark_answers(questions: Sequence[Question], answers: Iterable[Answer] = ()) -> pd.DataFrame:
    """A row for each question and each model, the three baselines included.

    An answer is a dict with a question's `id`, and an `answer`, a whole `reply` or an `error`. It may have a
    `confidence` and a `model`. A row's `status` is right, wrong, unreadable, fault or missing.
    `stated` is the probability that was claimed, `actual` what it should have been, and `brier` their squared
    difference.
    """
    by_model = _by_model(answers, {each["id"] for each in questions})
    if taken := [name for name in BASELINES if name in by_model]:
        by_model = {f"{name} (given)" if name in taken else name: own for name, own in by_model.items()}
    by_model |= _by_model(baseline_answers(questions), {each["id"] for each in questions})
    rows = [
        {"model": model, **{name: question[name] for name in ("id", "kind", "difficulty", "chance")}}
        | _mark(question, own.get(question["id"]))
        for model, own in by_model.items()
        for question in questions
    ]
    columns = [
        "model",
        "id",
        "kind",
        "difficulty",
        "chance",
        "status",
        "answer",
        "stated",
        "actual",
        "regret",
    ]
    marks = pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(("stated", "actual", "regret"), float))
    return marks.assign(brier=(marks["stated"] - marks["actual"]) ** 2)


def _by_model(answers: Iterable[Answer], ids: set[str]) -> dict[str, dict[str, Answer]]:
    by_model: dict[str, dict[str, Answer]] = {}
    for answer in answers:
        model, key = str(answer.get("model", "model")), str(answer.get("id")).strip()
        if key not in ids:
            raise ValueError(f"{model} answers a question {key[:40]!r} that this quiz does not have")
        earlier = by_model.setdefault(model, {}).get(key)
        if earlier and earlier != answer and not (earlier.get("error") or answer.get("error")):
            raise ValueError(
                f"{model} answers the question {key} twice; give each run a model name of its own"
            )
        if not (earlier and answer.get("error")):
            by_model[model][key] = answer
    return by_model


def _mark(question: Question, given: Answer | None) -> dict[str, Any]:
    if given is None or given.get("error"):
        return {"status": FAULT if given else MISSING}
    answer, confidence = interpret(question, given)
    if answer is None:
        return {"status": UNREADABLE}
    right, values = is_right(answer, question["answer"]), question.get("values") or {}
    # A choice that comes with no confidence is taken as certain.
    claim = (
        (answer, question["answer"])
        if isinstance(answer, float)
        else (1.0 if confidence is None else confidence, right)
    )
    regret = max(values.values()) - values[answer] if answer in values else math.nan
    return {
        "status": RIGHT if right else WRONG,
        "answer": answer,
        "stated": claim[0],
        "actual": claim[1],
        "regret": regret,
    }


def score_quiz(marks: pd.DataFrame) -> pd.DataFrame:
    """From `mark_answers`: a row for each model over all questions, then for each kind and each difficulty.

    It counts each status. `accuracy` is the share of right answers among all that came, readable or not, and
    `brier`, `calibration_error` and `regret` are of the readable ones. Each has a 95% interval, such as
    `brier_low` to `brier_high`.
    """
    return pd.DataFrame(
        {"model": model, "by": by, "group": group, "questions": len(rows), "chance": rows["chance"].mean()}
        | _figures(rows)
        for by, group, part in parts_of(marks)
        for model, rows in part.groupby("model", sort=False)
    )


def parts_of(marks: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    yield ALL, ALL, marks
    for by, groups in ("kind", sorted(marks["kind"].unique())), ("difficulty", DIFFICULTIES):
        yield from ((by, group, part) for group in groups if len(part := marks[marks[by] == group]))


def _figures(rows: pd.DataFrame) -> dict[str, Any]:
    counts = {status: int((rows["status"] == status).sum()) for status in STATUSES}
    read = rows.dropna(subset="stated")
    intervals = {
        "accuracy": wilson(counts[RIGHT], counts[RIGHT] + counts[WRONG] + counts[UNREADABLE]),
        "brier": _bounded_mean(read["brier"]),
        "calibration_error": _calibration_error(read["stated"].to_numpy(), read["actual"].to_numpy()),
        "regret": _bounded_mean(read["regret"].dropna()),
    }
    ends = ("", "_low", "_high")
    return counts | {
        name + end: value
        for name, values in intervals.items()
        for end, value in zip(ends, values, strict=True)
    }


def wilson(n_right: int, n: int) -> tuple[float, float, float]:
    """A share, with Wilson's interval."""
    if not n:
        return math.nan, math.nan, math.nan
    low, high = stats.binomtest(n_right, n).proportion_ci(method="wilson")
    return n_right / n, float(low), float(high)


def _bounded_mean(values: pd.Series) -> tuple[float, float, float]:
    if values.empty:
        return math.nan, math.nan, math.nan
    mean, _, low, high = mean_with_interval(values.to_numpy())
    return mean, float(np.maximum(low, 0)), high


def bins_of(stated: Array) -> Array:
    return np.minimum((stated * N_BINS + 1e-9).astype(int), N_BINS - 1)


def _calibration_error(stated: Array, actual: Array) -> tuple[float, float, float]:
    """The expected calibration error (Naeini, Cooper and Hauskrecht, 2015), with a bootstrap's interval."""
    if not (n := len(stated)):
        return math.nan, math.nan, math.nan
    bins, gaps, rng = bins_of(stated), stated - actual, np.random.default_rng(0)
    samples = (np.arange(n) if i == 0 else rng.integers(n, size=n) for i in range(1 + _RESAMPLES))
    error, *resampled = (float(abs(np.bincount(bins[each], gaps[each])).sum() / n) for each in samples)
    # Resampling inflates this error, so only its spread is used.
    margin = 1.96 * float(np.std(resampled))
    return error, max(error - margin, 0.0), error + margin


def compare_models(marks: pd.DataFrame) -> pd.DataFrame:
    """The accuracy of `a` less that of `b` on the questions that both answered, for each pair of models.

    Each model also meets the two baselines that do not reason. `p_value` is from McNemar's exact test, and
    `p_holm` is corrected for the number of pairs.
    """
    came = marks[marks["status"].isin([RIGHT, WRONG, UNREADABLE])]
    right = came.assign(right=(came["status"] == RIGHT).astype(float)).pivot(
        index="id", columns="model", values="right"
    )
    rows = []
    for a, b in combinations(came["model"].unique(), 2):
        if a not in BASELINES and b != PERFECT and len(gaps := (right[a] - right[b]).dropna().to_numpy()):
            only_a, only_b = int((gaps > 0).sum()), int((gaps < 0).sum())
            p_value = stats.binomtest(only_a, only_a + only_b).pvalue if only_a + only_b else 1.0
            rows.append((a, b, len(gaps), *mean_with_interval(gaps), p_value))
    table = pd.DataFrame(rows, columns=["a", "b", "questions", "difference", "se", "low", "high", "p_value"])
    return table.assign(p_holm=holm(table["p_value"].to_numpy(float)))

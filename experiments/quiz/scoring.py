"""Marking answers, and the figures that follow from the marks.

`mark_answers` makes a table with a row for each model and question, and the other functions sum that up.
Three baselines are marked as if they were models: two show what can be scored without reasoning, and one is
perfect.
"""

from __future__ import annotations

import json
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from experiments.analysis.statistics import holm, mean_with_interval
from experiments.quiz.answers import Answer, interpret, tidied
from experiments.quiz.questions import DIFFICULTIES, Question, is_right

RIGHT, WRONG, UNREADABLE, FAULT, MISSING = STATUSES = "right", "wrong", "unreadable", "fault", "missing"
CONSTANT, LAST_PERCEPT, PERFECT = BASELINES = "constant", "last percept", "perfect"

_ANSWERED = (RIGHT, WRONG, UNREADABLE)  # the statuses that count towards accuracy
_QUESTION_COLUMNS = ("id", "kind", "difficulty", "chance")
_NUMBER_COLUMNS = ("stated", "actual", "regret")
_N_BINS = 10
_N_RESAMPLES = 400

Estimate = tuple[float, float, float]  # a figure, and the ends of its 95% interval
_NO_ESTIMATE = (math.nan, math.nan, math.nan)


# Marking


def mark_answers(questions: Sequence[Question], answers: Iterable[Answer] = ()) -> pd.DataFrame:
    """Mark the answers of any number of models, and those of the three baselines.

    Args:
        questions: A quiz, from `make_quiz` or `read_quiz`.
        answers: Dicts, each with a question's `id`, and an `answer`, a whole `reply` or an `error`. Each may
            have a `confidence` and a `model`.

    Returns:
        A row for each model and question. Its `status` is right, wrong, unreadable, fault or missing.
        `stated` is the probability that was claimed, `actual` what it should have been, and `brier` their
        squared difference. `regret` is the expected score that a chosen action gave up.

    Raises:
        ValueError: A model answers a question that the quiz does not have, or answers one in two ways.
    """
    ids = {question["id"] for question in questions}
    by_model = {}
    for model, own_answers in _by_model(map(tidied, answers), ids).items():
        by_model[f"{model} (given)" if model in BASELINES else model] = own_answers
    by_model |= _by_model(_baseline_answers(questions), ids)

    rows = []
    for model, own_answers in by_model.items():
        for question in questions:
            about = {name: question[name] for name in _QUESTION_COLUMNS}
            rows.append({"model": model} | about | _mark(question, own_answers.get(question["id"])))
    marks = pd.DataFrame(rows, columns=["model", *_QUESTION_COLUMNS, "status", "answer", *_NUMBER_COLUMNS])
    marks = marks.astype(dict.fromkeys(_NUMBER_COLUMNS, float))
    return marks.assign(brier=(marks["stated"] - marks["actual"]) ** 2)


def _by_model(answers: Iterable[Answer], ids: set[str]) -> dict[str, dict[str, Answer]]:
    """Return each model's answers by their question's id. An answer takes the place of an error."""
    by_model: dict[str, dict[str, Answer]] = {}
    for answer in answers:
        model = answer.get("model", "model")
        question_id = str(answer.get("id"))
        if question_id not in ids:
            raise ValueError(f"{model} answers a question {question_id[:40]!r} that this quiz does not have")
        own_answers = by_model.setdefault(model, {})
        earlier = own_answers.get(question_id)
        if earlier is None or "error" in earlier:
            own_answers[question_id] = answer
        elif "error" not in answer and answer != earlier:
            raise ValueError(
                f"{model} answers the question {question_id} twice; give each run a model name of its own"
            )
    return by_model


def _mark(question: Question, given: Answer | None) -> dict[str, Any]:
    """Return the status of one answer and, if it can be read, its other marks."""
    if given is None:
        return {"status": MISSING}
    if "error" in given:
        return {"status": FAULT}
    answer, confidence = interpret(question, given)
    if answer is None:
        return {"status": UNREADABLE}

    right = is_right(answer, question["answer"])
    mark: dict[str, Any] = {"status": RIGHT if right else WRONG, "answer": answer}
    if isinstance(answer, float):
        mark |= {"stated": answer, "actual": question["answer"]}
    else:  # a choice that comes with no confidence is taken as certain
        mark |= {"stated": 1.0 if confidence is None else confidence, "actual": right}
    values = question.get("values") or {}
    if answer in values:
        mark["regret"] = max(values.values()) - values[answer]
    return mark


# The baselines


def _baseline_answers(questions: Sequence[Question]) -> Iterator[Answer]:
    yield from _best_guesses(CONSTANT, questions, lambda question: "")
    yield from _best_guesses(
        LAST_PERCEPT, questions, lambda question: json.dumps(question["history"][-1]["percept"])
    )
    for question in questions:
        yield {"model": PERFECT, "id": question["id"], "answer": question["answer"], "confidence": 1}


def _best_guesses(
    name: str, questions: Sequence[Question], clue: Callable[[Question], str]
) -> Iterator[Answer]:
    """Yield the answers of a model that sees only a question's kind and a clue.

    It gives the answer that is right most often for those, and its confidence is how often. Being fitted to
    this very quiz, it does as well as any such model could. Of actions that are right equally often, it takes
    the one with the least regret.
    """
    groups = defaultdict(list)
    for question in questions:
        groups[question["kind"], clue(question)].append(question)
    for group in groups.values():
        counts = Counter(question["answer"] for question in group)
        if isinstance(group[0]["answer"], str):
            guesses = list(counts)
        else:
            guesses = np.linspace(0, 1, 101).round(2).tolist()
        n_right = {
            guess: sum(n for exact, n in counts.items() if is_right(guess, exact)) for guess in guesses
        }
        merits = {guess: (n_right[guess], _total_value(group, guess)) for guess in guesses}
        best = max(merits, key=merits.__getitem__)
        for question in group:
            yield {
                "model": name,
                "id": question["id"],
                "answer": best,
                "confidence": n_right[best] / len(group),
            }


def _total_value(questions: Sequence[Question], action: str | float) -> float:
    """Return the sum of an action's values. It is 0 for questions that are not about actions."""
    return sum((question.get("values") or {}).get(action, 0.0) for question in questions)


# The figures


def score_quiz(marks: pd.DataFrame) -> pd.DataFrame:
    """Sum up the marks of each model.

    Args:
        marks: A table from `mark_answers`.

    Returns:
        A row for each model over all questions, then for each kind, and then for each difficulty, as the
        columns `by` and `group` say. It counts each status. `accuracy` is the share of right answers among
        all that came, readable or not. `brier`, `calibration_error` and `regret` are of the readable ones.
        Each of the four has a 95% interval, such as `brier_low` to `brier_high`.
    """
    scores = []
    for by, group, marks_of_group in _groups(marks):
        for model, rows in marks_of_group.groupby("model", sort=False):
            about = {"model": model, "by": by, "group": group}
            scores.append(about | {"questions": len(rows), "chance": rows["chance"].mean()} | _figures(rows))
    return pd.DataFrame(scores)


def _groups(marks: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    yield "all", "all", marks
    for kind in sorted(marks["kind"].unique()):
        yield "kind", kind, marks[marks["kind"] == kind]
    for difficulty in DIFFICULTIES:
        yield "difficulty", difficulty, marks[marks["difficulty"] == difficulty]


def _figures(rows: pd.DataFrame) -> dict[str, Any]:
    figures: dict[str, Any] = {status: int((rows["status"] == status).sum()) for status in STATUSES}
    readable = rows.dropna(subset="stated")
    estimates = {
        "accuracy": wilson(figures[RIGHT], sum(figures[status] for status in _ANSWERED)),
        "brier": _mean_of_losses(readable["brier"]),
        "calibration_error": _calibration_error(readable["stated"].to_numpy(), readable["actual"].to_numpy()),
        "regret": _mean_of_losses(readable["regret"].dropna()),
    }
    for name, (value, low, high) in estimates.items():
        figures |= {name: value, f"{name}_low": low, f"{name}_high": high}
    return figures


def wilson(n_right: int, n: int) -> Estimate:
    """Return the share `n_right / n`, with Wilson's interval."""
    if not n:
        return _NO_ESTIMATE
    low, high = stats.binomtest(n_right, n).proportion_ci(method="wilson")
    return n_right / n, float(low), float(high)


def _mean_of_losses(losses: pd.Series) -> Estimate:
    """Return the mean with Student's interval, which is cut off at 0."""
    if losses.empty:
        return _NO_ESTIMATE
    mean, _, low, high = mean_with_interval(losses.to_numpy())
    return mean, float(np.maximum(low, 0)), high


def bins_of(stated: NDArray[np.float64]) -> NDArray[np.int64]:
    """Return the tenth, from 0 to 9, in which each probability lies."""
    return np.minimum((stated * _N_BINS + 1e-9).astype(int), _N_BINS - 1)


def _calibration_error(stated: NDArray[np.float64], actual: NDArray[np.float64]) -> Estimate:
    """Return the expected calibration error (Naeini, Cooper and Hauskrecht, 2015), bootstrapped."""
    n = len(stated)
    if not n:
        return _NO_ESTIMATE
    bins = bins_of(stated)
    gaps = stated - actual

    def error_of(sample: NDArray[np.int64]) -> float:
        return float(abs(np.bincount(bins[sample], gaps[sample])).sum() / n)

    error = error_of(np.arange(n))
    rng = np.random.default_rng(0)
    resampled = [error_of(rng.integers(n, size=n)) for _ in range(_N_RESAMPLES)]
    margin = 1.96 * float(np.std(resampled))  # resampling inflates this error, so only its spread is used
    return error, max(error - margin, 0.0), error + margin


def compare_models(marks: pd.DataFrame) -> pd.DataFrame:
    """Compare the accuracy of each pair of models, on the questions that both answered.

    Args:
        marks: A table from `mark_answers`.

    Returns:
        A row for each pair `a` and `b`, with the `difference` of their accuracies, its `se`, and its 95%
        interval from `low` to `high`. Each model also meets the two baselines that do not reason. `p_value`
        is from McNemar's exact test, and `p_holm` is corrected for the number of pairs.
    """
    answered = marks[marks["status"].isin(_ANSWERED)]
    answered = answered.assign(right=(answered["status"] == RIGHT).astype(float))
    right = answered.pivot(index="id", columns="model", values="right")
    rows = []
    for a, b in combinations(answered["model"].unique(), 2):
        if a in BASELINES or b == PERFECT:
            continue
        gaps = (right[a] - right[b]).dropna().to_numpy()
        if len(gaps):
            rows.append((a, b, len(gaps), *mean_with_interval(gaps), _mcnemar(gaps)))
    table = pd.DataFrame(rows, columns=["a", "b", "questions", "difference", "se", "low", "high", "p_value"])
    return table.assign(p_holm=holm(table["p_value"].to_numpy(float)))


def _mcnemar(gaps: NDArray[np.float64]) -> float:
    """Return the p-value of McNemar's exact test, given +1 or -1 where only one of two models was right."""
    n_differing = int((gaps != 0).sum())
    if not n_differing:
        return 1.0
    return stats.binomtest(int((gaps > 0).sum()), n_differing).pvalue

"""What can be scored without reasoning, and the most that can be scored.

The first two are fitted to the quiz's own answers, so no strategy of their kind does better on it.
"""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from experiments.quiz.answers import Answer
from experiments.quiz.questions import TOLERANCE, Question

CONSTANT, LAST_PERCEPT, PERFECT = BASELINES = "constant", "last percept", "perfect"


def baseline_answers(questions: Sequence[Question]) -> Iterator[Answer]:
    yield from _best_by(CONSTANT, questions, lambda _: "")
    yield from _best_by(
        LAST_PERCEPT, questions, lambda question: json.dumps(question["history"][-1]["percept"])
    )
    yield from (
        {"model": PERFECT, "id": each["id"], "answer": each["answer"], "confidence": 1} for each in questions
    )


def is_right(answer: str | float, exact: str | float) -> bool:
    return answer == exact if isinstance(exact, str) else abs(float(answer) - exact) <= TOLERANCE + 1e-9


def _best_by(name: str, questions: Sequence[Question], clue: Callable[[Question], str]) -> Iterator[Answer]:
    """For each kind and clue, the answer that is right most often. Its confidence is how often that is."""
    groups = defaultdict(list)
    for question in questions:
        groups[question["kind"], clue(question)].append(question)
    for alike in groups.values():
        counts = Counter(each["answer"] for each in alike)
        candidates = (
            list(counts) if isinstance(alike[0]["answer"], str) else np.linspace(0, 1, 101).round(2).tolist()
        )
        hits = {each: sum(n for exact, n in counts.items() if is_right(each, exact)) for each in candidates}
        best = max(hits, key=hits.__getitem__)
        yield from (
            {"model": name, "id": each["id"], "answer": best, "confidence": hits[best] / len(alike)}
            for each in alike
        )

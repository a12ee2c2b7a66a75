"""A quiz as JSON Lines."""

from __future__ import annotations

import os
from bisect import bisect_left
from pathlib import Path
from typing import Any

from experiments.results.json_lines import read_json_lines
from wumpus.terms import Square

QUIZ_VERSION = 1
MAX_QUESTIONS = 100_000
TOLERANCE = 0.05  # within which a probability is right

DIFFICULTIES = {"easy": 3, "medium": 7, "hard": 10**9}  # the most facts that each needs
FPS = {"1": 1.0, "0.8": 0.8, "1/3": 1 / 3}
STOP = "STOP"

_FIELDS = {
    "id": str,
    "kind": str,
    "prompt": str,
    "answer": str | float | int,
    "history": list,
    "difficulty": str,
    "chance": float,
}

Question = dict[str, Any]


def difficulty_of(n_facts: int) -> str:
    return list(DIFFICULTIES)[bisect_left(list(DIFFICULTIES.values()), n_facts)]


def square_text(square: Square) -> str:
    return "({},{})".format(*square)


def read_quiz(path: str | os.PathLike[str]) -> list[Question]:
    """The questions in a file from `wumpus quiz make`. One that is there twice counts once."""
    questions = {}
    for number, question in enumerate(read_json_lines(Path(path).expanduser()), 1):
        if isinstance(version := question.get("quiz_version"), int) and version > QUIZ_VERSION:
            raise ValueError(f"the quiz {path} has version {version}, so it needs a newer wumpus-pomdp")
        if missing := [name for name, kind in _FIELDS.items() if not isinstance(question.get(name), kind)]:  # type: ignore[arg-type]
            raise ValueError(f"{path} is no quiz: its entry {number} has no proper {missing[0]}")
        questions[question["id"]] = question
    if not questions:
        raise ValueError(f"{path} has no questions")
    return list(questions.values())

"""A question of the quiz: its fields, its file, and when an answer to it is right.

A question is a plain dict, and a quiz is stored as JSON Lines. docs/researcher/quiz.md lists the fields.
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from experiments.results.json_lines import read_json_lines
from wumpus.support.checks import check_version

QUIZ_VERSION = 1
MAX_QUESTIONS = 100_000
TOLERANCE = 0.05  # within which a probability is right

DIFFICULTIES = ("easy", "medium", "hard")
FPS = {"1": 1.0, "0.8": 0.8, "1/3": 1 / 3}  # the choices of a question about fp
STOP = "STOP"  # the choice to wait until the game ends

_MAX_EASY_FACTS = 3
_MAX_MEDIUM_FACTS = 7
_FIELD_TYPES: dict[str, type | tuple[type, ...]] = {
    "id": str,
    "kind": str,
    "prompt": str,
    "answer": (str, float, int),
    "history": list,
    "difficulty": str,
    "chance": float,
}

Question = dict[str, Any]


def difficulty_of(n_facts: int) -> str:
    """Return the difficulty of a question whose answer rests on this many facts."""
    if n_facts <= _MAX_EASY_FACTS:
        return "easy"
    if n_facts <= _MAX_MEDIUM_FACTS:
        return "medium"
    return "hard"


def is_right(answer: str | float, exact: str | float) -> bool:
    """Whether an answer is the exact choice, or a number within TOLERANCE of the exact probability."""
    if isinstance(exact, str):
        return answer == exact
    return abs(float(answer) - exact) <= TOLERANCE + 1e-9


def read_quiz(path: str | os.PathLike[str]) -> list[Question]:
    """Read a quiz from its file.

    Args:
        path: A file that `wumpus quiz make` wrote, or several of them joined.

    Returns:
        The questions, as `make_quiz` returns them. A question that is there twice counts once.

    Raises:
        ValueError: The file is missing, is no quiz, or is from a later release.
    """
    questions = {}
    for number, question in enumerate(read_json_lines(Path(path).expanduser()), 1):
        if isinstance(question.get("quiz_version"), int):
            check_version(f"the quiz {path}", question["quiz_version"], QUIZ_VERSION)
        for name, field_type in _FIELD_TYPES.items():
            if not isinstance(question.get(name), field_type):
                raise ValueError(f"{path} is no quiz: its entry {number} has no proper {name}")
        questions[question["id"]] = question
    if not questions:
        raise ValueError(f"{path} has no questions")
    return list(questions.values())

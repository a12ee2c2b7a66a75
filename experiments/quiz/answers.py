"""Reading answers, from a model's reply or from a file that was made elsewhere."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from experiments.quiz.questions import FPS, STOP, Question, square_text
from experiments.results.json_lines import objects_in, text_within_limit
from experiments.submissions.actions import action_named
from planners.llm.exchange import Reply
from planners.llm.replies import after_thinking, answer_in
from wumpus.support.checks import parse_number

ANSWERS_VERSION = 1
ANSWER = "answer"

_LABELLED = re.compile(r"answer(?: is)?[\s*_]*[:=]?[\s*_]*(.+)", re.IGNORECASE)
_YES_OR_NO = {"yes": "yes", "true": "yes", "no": "no", "false": "no"}
_SAME_FP = 0.01

Answer = dict[str, Any]  # with an id, and an answer, a reply or an error; perhaps a confidence and a model


def read_answers(path: Path) -> list[Answer]:
    """JSON Lines, a JSON list, or CSV with a header. An answer with no model goes by the file's name."""
    text = text_within_limit(path).lstrip()
    if text.startswith(("{", "[")):
        answers = objects_in(text, path)
    else:
        separator = max(",;\t", key=text.partition("\n")[0].count)
        try:
            answers = list(csv.DictReader(io.StringIO(text), delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise ValueError(f"cannot read {path} as CSV: {error}") from None
    answers = [
        {name.strip().lower(): value for name, value in each.items() if name and value not in ("", None)}
        for each in answers
    ]
    answers = list(filter(None, answers))
    for number, answer in enumerate(answers, 1):
        if isinstance(version := answer.get("answers_version"), int) and version > ANSWERS_VERSION:
            raise ValueError(f"{path} has version {version}, so it needs a newer wumpus-pomdp")
        if "id" not in answer:
            raise ValueError(f"entry {number} of {path} has no id; each needs a question's id and an answer")
    if not any(each.keys() & {ANSWER, "reply", "error"} for each in answers):
        raise ValueError(f"{path} has no answers; each entry needs a question's id and an answer")
    return [{"model": path.stem} | each for each in answers]


def interpret(question: Question, given: Mapping[str, Any]) -> tuple[str | float | None, float | None]:
    """The answer as the quiz spells it, and its confidence. Either is None if it cannot be read."""
    said = given.get(ANSWER, given.get("reply"))
    if isinstance(said, str):
        stated = answer_in(Reply(said), ANSWER)
        given = (
            {**stated, **{name: given[name] for name in given.keys() & {"confidence"}}} if stated else given
        )
        said = stated[ANSWER] if stated else _last_word_on_it(said)
    return _spelt(question, said), _probability(given.get("confidence"))


def _last_word_on_it(reply: str) -> str:
    """What follows the last "Answer:", or else the whole reply."""
    text = after_thinking(reply) or ""
    return (_LABELLED.findall(text) or [text])[-1]


def _spelt(question: Question, said: Any) -> str | float | None:
    text = str(said).strip().strip("*_`'\"$").rstrip(".!").strip("*_`'\" ")
    match question["kind"]:
        case _ if said is None:
            return None
        case "probability":
            return _probability(text)
        case "location":
            numbers = re.fullmatch(r"[(\[]?\s*(\d{1,3})\s*[, ]\s*(\d{1,3})\s*[)\]]?", text)
            return square_text((int(numbers[1]), int(numbers[2]))) if numbers else None
        case "fp":
            fp = _probability(text)
            return (
                None
                if fp is None
                else next((name for name, each in FPS.items() if abs(each - fp) < _SAME_FP), f"{fp:g}")
            )
        case "action":
            action = action_named(text[:40])
            return STOP if text.upper() == STOP else None if action is None else action.name
    return _YES_OR_NO.get(re.split(r"[,.:;!]\s", text.lower())[0])


def _probability(value: Any) -> float | None:
    """0.25, 0,25, 1/4 or 25%. A bare number above 1 can only be a percentage."""
    with suppress(ValueError):
        number = parse_number(text := str(value).replace(",", "."))
        number /= 100 if number >= 2 and not re.search("[%/]", text) else 1
        return number if 0 <= number <= 1 else None
    return None

"""Reading answers: the value in a model's reply, and a file of answers that may have been made elsewhere.

`planners.llm.replies` finds the answer in a reply. This module says what counts as one for each kind of
question. A reply that cannot be read is marked as unreadable. A file that cannot be read is refused.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from experiments.quiz.questions import FPS, STOP, TOLERANCE, Question
from experiments.results.csv_table import Table, flag_in, is_missing, read_string, read_tables
from experiments.results.json_lines import objects_in, text_within_limit
from experiments.submissions.actions import action_named
from planners.llm.exchange import Reply
from planners.llm.replies import Parser, json_answer, prose_answer
from wumpus.support.checks import check_version, parse_number
from wumpus.terms import square_text

ANSWERS_VERSION = 1

Answer = dict[str, Any]  # with an id, and an answer, a reply or an error; perhaps a confidence and a model


# The value of one answer


def interpret(question: Question, given: Mapping[str, Any]) -> tuple[str | float | None, float | None]:
    """Return an answer as the quiz spells it, and its confidence. Either is None if it cannot be read."""
    said = given.get("answer", given.get("reply"))
    confidence = given.get("confidence")
    stated = json_answer(Reply(said), "answer") if isinstance(said, str) else None
    if stated is not None:
        said = stated["answer"]
        if confidence is None:
            confidence = stated.get("confidence")
    parse = _PARSERS.get(question["kind"], _yes_or_no)
    answer = parse(str(said))
    if answer is None:
        answer = prose_answer(Reply(str(said)), "answer", parse)
    return answer, _probability(str(confidence))


def _yes_or_no(text: str) -> str | None:
    return {"yes": "yes", "true": "yes", "no": "no", "false": "no"}.get(text.lower())


_SQUARE = re.compile(r"(?:square )?[(\[]? ?(?:x ?= ?)?(\d{1,3}) ?[, ] ?(?:y ?= ?)?(\d{1,3})", re.IGNORECASE)


def _square(text: str) -> str | None:
    match = _SQUARE.fullmatch(text)
    return square_text((int(match[1]), int(match[2]))) if match else None


def _action(text: str) -> str | None:
    if text.upper() == STOP:
        return STOP
    action = action_named(text[:40])
    return None if action is None else action.name


_SAME_FP = 0.01


def _fp(text: str) -> str | None:
    fp = _worked_probability(text)
    if fp is None:
        return None
    for name, value in FPS.items():
        if abs(value - fp) < _SAME_FP:
            return name
    return f"{fp:g}"


_EQUALS = re.compile("[=\N{ALMOST EQUAL TO}]")
_ROUGHLY = re.compile(
    r"^(?:the probability is )?~?|\b(?:about|around|roughly|approx(?:imately|\.)?|exactly)", re.I
)
_SYMBOL = re.compile(r"(?:p|pr|prob|probability|fp)(?:_\S+)? ?(?:[(\[].*[)\]])?", re.IGNORECASE)
_ARITHMETIC = re.compile(r"[\d .,%()^{}*/+\-\N{MULTIPLICATION SIGN}\N{MINUS SIGN}]*")


def _worked_probability(text: str) -> float | None:
    """Return a probability that may end a calculation, as in "P(pit) = 5/9 = 0.56" or "about 0.3"."""
    *steps, result = (side.strip() for side in _EQUALS.split(text))
    probability = _probability(_ROUGHLY.sub("", result).strip("*_ "))
    if probability is None:
        return None
    for step in steps:
        is_closed = step.count("(") <= step.count(")")  # or else the sign stands in a remark
        if not (is_closed and (_SYMBOL.fullmatch(step) or _ARITHMETIC.fullmatch(step))):
            return None
        value = _probability(step)
        if value is not None and abs(value - probability) > TOLERANCE:
            return None
    return probability


_DECIMAL = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_NUMBER = re.compile(rf"\+?{_DECIMAL}(?: ?/ ?{_DECIMAL}| ?%)?")


@lru_cache(maxsize=1024)  # confidences repeat
def _probability(text: str) -> float | None:
    """Return the value of 0.25, 0,25, 1/4, 1 in 4 or 25%. A bare number from 2 up is a percentage."""
    text = " ".join(text.lower().replace(",", ".").split())
    text = re.sub(r" (?:in|out of) ", "/", re.sub(r"per ?cent$", "%", text))
    if not _NUMBER.fullmatch(text):
        return None
    with suppress(ValueError):  # from a division by 0
        number = parse_number(text)
        if number >= 2 and not re.search("[%/]", text):
            number /= 100
        if number <= 1:
            return number
    return None


_PARSERS: dict[str, Parser[Any]] = {
    "probability": _worked_probability,
    "location": _square,
    "fp": _fp,
    "action": _action,
}


# A file of answers

_CONTENT_FIELDS = ("answer", "reply", "error")
_COLUMNS = ("id", "model", "confidence", *_CONTENT_FIELDS)
_LONGEST_PLACEHOLDER = 10  # characters of a word such as n/a or False


def read_answers(path: Path) -> list[Answer]:
    """Return the answers in JSON Lines, a JSON list or CSV. One with no model goes by the file's name.

    Raises:
        ValueError: The file cannot be read, or can be read in two ways. The message says where and why.
    """
    text = text_within_limit(path)
    if text.lstrip().startswith(("{", "[")):
        entries = {f"entry {number}": entry for number, entry in enumerate(objects_in(text, path), 1)}
    else:
        entries = _rows_in(text, path)

    answers = []
    has_content = False
    for place, entry in entries.items():
        answer = tidied(entry)
        if answer:
            _check_answer(answer, place, path)
            answers.append({"model": path.stem} | answer)
            # In a file of ours, even an empty reply is an answer.
            has_content |= any(name in answer for name in (*_CONTENT_FIELDS, "answers_version"))
    if not has_content:
        raise ValueError(f"{path} has no answers; each entry needs a question's id and an answer")
    return answers


def tidied(entry: Mapping[str, Any]) -> Answer:
    """Return an answer without stray spaces, and without the fields that say nothing, such as n/a."""
    answer = {}
    for field, value in entry.items():
        name = field.strip().lower()
        if not _says_nothing(name, value):
            answer[name] = " ".join(str(value).split()) if name in ("id", "model") else value
    return answer


def _says_nothing(name: str, value: object) -> bool:
    text = str(value).strip()
    if value is None or not text:
        return True
    if name not in (*_CONTENT_FIELDS, "confidence") or len(text) > _LONGEST_PLACEHOLDER:
        return False
    if name == "error" and (not value or flag_in(text) is False):
        return True
    return is_missing(text)


def _check_answer(answer: Answer, place: str, path: Path) -> None:
    if isinstance(answer.get("answers_version"), int):
        check_version(str(path), answer["answers_version"], ANSWERS_VERSION)
    if "id" not in answer:
        raise ValueError(f"{place} of {path} has no id; each needs a question's id and an answer")
    if "confidence" in answer and _probability(str(answer["confidence"])) is None:
        raise ValueError(
            f"{place} of {path} has {answer['confidence']!r:.50} for confidence; "
            "give a probability such as 0.9 or 90%, or nothing"
        )


def _rows_in(text: str, path: Path) -> dict[str, Answer]:
    """Return the rows of a CSV file, each under the words for its line."""
    try:
        tables = read_tables(text, ["id"], dict.fromkeys(_COLUMNS, read_string))
        if not tables:
            raise ValueError("it is no JSON, and no line of it names the columns, such as id,answer")
        for table in tables:
            _refuse_split_cells(table, text.split("\n"))
    except ValueError as error:
        raise ValueError(f"cannot read {path}: {error}") from None
    return {f"line {line}": row for table in tables for line, row in table.rows()}


_HALF_A_SQUARE = re.compile(r"[(\[] ?\d+")
_WHOLE = re.compile(r"\d+%?")


def _refuse_split_cells(table: Table, lines: list[str]) -> None:
    """Refuse an unquoted (1,2) or 0,5 whose second half has filled a column that its row left out.

    Such a row has no more cells than the header. But 0,90 may well be an answer and its confidence, so two
    whole numbers are let through if the other rows show that the second is usual in its column.
    """
    rows = list(table.rows())
    for name, next_name in pairwise(table.columns):
        if name not in ("answer", "reply", "confidence"):
            continue
        usual = {_scale_of(row[next_name]) for _, row in rows if not row[name].isdecimal()} - {None}
        for line, row in rows:
            first, second = row[name], row[next_name]
            is_split_square = _HALF_A_SQUARE.fullmatch(first) and second.endswith((")", "]"))
            is_split_number = (
                first.isdecimal()
                and _WHOLE.fullmatch(second)
                and f"{first},{second}" in lines[line - 1]
                and _scale_of(second) not in usual
            )
            if is_split_square or is_split_number:
                raise ValueError(
                    f"line {line} has {first},{second} under {name} and {next_name}. If that is one value, "
                    f'it needs double quotes, as in "(1,2)" or "0,5"; if two, put a space after the comma'
                )


def _scale_of(cell: str) -> str | None:
    """Return "percentage" for a cell such as 90, "share" for one such as 0.9 or 1, and otherwise None."""
    if cell == "1" or _probability(cell) == 0 or (not _WHOLE.fullmatch(cell) and _probability(cell)):
        return "share"
    if _WHOLE.fullmatch(cell) and not cell.startswith("0"):
        return "percentage"
    return None

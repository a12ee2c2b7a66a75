"""Finding the answer in a reply: past its thinking, and in whatever a server or a model wraps it."""

from __future__ import annotations

import json
import re
from itertools import islice
from typing import Any

from planners.llm.exchange import Reply

_MAX_BRACES = 500  # that are tried as an object's start
_MAX_WRAPPERS = 4
_LONGEST_ANSWER = 8000  # characters; an object that is still open by then is the model's own fault
_LOOP_LENGTH, _LOOP_REPEATS = 100, 3  # a reply whose last characters occur this often is in a loop

_LENGTH_ENDINGS = ("length", "model_length", "max_tokens")
_THINKING_STARTS = re.compile(r"\s*(<(think|thinking|thought)>|\[THINK\])")
_THINKING_ENDS = re.compile(r"</(?:think|thinking|thought)>|\[/THINK\]")
_JSON_STARTS = re.compile(r"\s*(```\w*\s*)?(\[\s*)?\{")


def answer_in(reply: Reply, field: str = "action") -> dict[str, Any] | None:
    """The last object with this field, outside the thinking, in which a model may try out answers."""
    if reply.from_v1:
        answers = [each for each in _json_objects(reply.text.rpartition("</think>")[2]) if _has(each, field)]
    else:
        text = after_thinking(reply.text) or ""
        answers = [answer for each in _json_objects(text) for answer in _unwrapped(each, field)]
    return answers[-1] if answers else None


def is_cut_off(reply: Reply, field: str = "action") -> bool:
    """Whether a limit on its length ended the reply before the model could answer."""
    text = after_thinking(reply.text)
    if reply.ending.lower() not in _LENGTH_ENDINGS:
        return text is None and not reply.ending  # not every server reports the limit
    if text and text.count(text[-_LOOP_LENGTH:]) >= _LOOP_REPEATS:
        return False  # no limit would have been enough
    # Some chat templates open <think> in the prompt, so unfinished prose may be thinking without a tag.
    if text is None or not _JSON_STARTS.match(text):
        return True
    return answer_in(reply, field) is None and len(text) < _LONGEST_ANSWER


def after_thinking(text: str) -> str | None:
    """None if the thinking never ends."""
    text = _THINKING_ENDS.split(text)[-1]
    return None if _THINKING_STARTS.match(text) else text


def _has(value: dict[str, Any], field: str) -> bool:
    """An action is text. A quiz's answer may be a number or a square too."""
    return isinstance(value.get(field), str if field == "action" else (str, int, float, list))


def _unwrapped(value: object, field: str, depth: int = _MAX_WRAPPERS) -> list[dict[str, Any]]:
    """The answer that `value` is or holds. Several in one wrapper are options, and none is chosen."""
    inner: list[Any] = []
    if isinstance(value, dict):
        value = _lower_keys(value)
        if _has(value, field):
            return [value]
        inner = list(value.values())
    elif isinstance(value, list):
        inner = value
    elif isinstance(value, str) and _JSON_STARTS.match(value):
        inner = _json_objects(value)
    found = [answer for each in inner for answer in _unwrapped(each, field, depth - 1)] if depth else []
    return found if len(found) == 1 else []


def _lower_keys(value: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): each for key, each in value.items()}


def _json_objects(text: str) -> list[dict[str, Any]]:
    """Those that stand alone, in fences or in prose, in order."""
    decoder, found, end = json.JSONDecoder(strict=False), [], 0
    for brace in islice(re.finditer(r"\{", text), _MAX_BRACES):
        if brace.start() >= end:
            try:
                value, end = decoder.raw_decode(text, brace.start())
            except (ValueError, RecursionError):
                continue
            found.append(_lower_keys(value))
    return found


def one_line(value: object, limit: int) -> str:
    text = "".join(char if char.isprintable() else " " for char in str(value)[: 4 * limit])
    text = " ".join(text.split())
    return text if len(text) <= limit else text[: limit - 3] + "..."

"""Finding the answer in a reply: past its thinking, and in whatever a server or a model wraps it.

A model is asked for a JSON object, which `json_answer` finds. Many write prose instead, and `prose_answer`
finds what they mark as their answer. Either way, `value_in` takes off the brackets, the LaTeX and any remark.
Nothing is guessed: a reply that offers two answers has none.
"""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from planners.llm.exchange import LENGTH_ENDINGS, Reply

Value = TypeVar("Value")
Parser = Callable[[str], Value | None]  # returns the value of a text that is an answer and nothing else


def one_line(value: object, limit: int) -> str:
    """Return a value as printable text on one line, cut to `limit` characters."""
    text = "".join(char if char.isprintable() else " " for char in str(value)[: 4 * limit])
    text = " ".join(text.split())
    return text if len(text) <= limit else text[: limit - 3] + "..."


# Thinking, and replies that are cut off

_THINKING_STARTS = re.compile(r"\s*(<(think|thinking|thought)>|\[THINK\])")
_THINKING_ENDS = re.compile(r"</(?:think|thinking|thought)>|\[/THINK\]")
_JSON_STARTS = re.compile(r"\s*(```\w*\s*)?(\[\s*)?\{")
_LONGEST_ANSWER = 8000  # characters; an object that is still open by then is the model's own fault
_LOOP_LENGTH = 100  # a reply is in a loop if this many of its last characters...
_LOOP_REPEATS = 3  # ...occur this often in it


def after_thinking(text: str) -> str | None:
    """Return what follows a reply's thinking, where answers are only tried out, or None if it never ends."""
    text = _THINKING_ENDS.split(text)[-1]
    return None if _THINKING_STARTS.match(text) else text


def is_cut_off(reply: Reply, field: str = "action") -> bool:
    """Whether a limit on its length ended the reply before the model could fill this field."""
    text = after_thinking(reply.text)
    if reply.ending.lower() not in LENGTH_ENDINGS:
        return text is None and not reply.ending  # not every server reports the limit
    if text and text.count(text[-_LOOP_LENGTH:]) >= _LOOP_REPEATS:
        return False  # no limit would have been enough
    # Some chat templates open <think> in the prompt, so unfinished prose may be thinking without a tag.
    if text is None or not _JSON_STARTS.match(text):
        return True
    return json_answer(reply, field) is None and len(text) < _LONGEST_ANSWER


# An answer in JSON

_MAX_BRACES = 500  # that are tried as an object's start
_MAX_WRAPPERS = 4
# An escaped backslash, or one that starts LaTeX: JSON would refuse \( and take \frac for a form feed.
_BACKSLASH = re.compile(r'\\\\|\\(?=boxed|frac|text|[^"\\/bfnrtu])')


def json_answer(reply: Reply, field: str = "action") -> dict[str, Any] | None:
    """Return the last JSON object with this field after the thinking, with keys in lower case, or None."""
    if reply.transcript_version == 1:  # it knew one tag for thinking, and no wrappers
        objects = _json_objects(reply.text.rpartition("</think>")[2])
        answers = [found for found in objects if _has(found, field)]
    else:
        text = after_thinking(reply.text) or ""
        if reply.transcript_version >= 4:
            text = _BACKSLASH.sub(r"\\\\", text)
        answers = [answer for found in _json_objects(text) for answer in _unwrapped(found, field)]
    return answers[-1] if answers else None


def _json_objects(text: str) -> list[dict[str, Any]]:
    """Return the outermost JSON objects in a text, in order. They may stand in fences or in prose."""
    decoder = json.JSONDecoder(strict=False)
    objects = []
    end = 0
    for brace in islice(re.finditer(r"\{", text), _MAX_BRACES):
        if brace.start() < end:
            continue
        try:
            found, end = decoder.raw_decode(text, brace.start())
        except (ValueError, RecursionError):
            continue
        objects.append(_with_lower_keys(found))
    return objects


def _unwrapped(value: object, field: str, depth: int = _MAX_WRAPPERS) -> list[dict[str, Any]]:
    """Return the one answer that a value is or holds, in a list. Several are options, and none is chosen."""
    inner: list[Any] = []
    if isinstance(value, dict):
        value = _with_lower_keys(value)
        if _has(value, field):
            return [value]
        inner = list(value.values())
    elif isinstance(value, list):
        inner = value
    elif isinstance(value, str) and _JSON_STARTS.match(value):
        inner = _json_objects(value)
    if depth == 0:
        return []
    answers = [answer for item in inner for answer in _unwrapped(item, field, depth - 1)]
    return answers if len(answers) == 1 else []


def _has(found: dict[str, Any], field: str) -> bool:
    """Whether an object has this field. An action is text, and an answer may be a number or a square."""
    return isinstance(found.get(field), str if field == "action" else (str, int, float, list))


def _with_lower_keys(found: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in found.items()}


# An answer in prose

_MAX_ANSWER = 500  # characters that are looked at, with any remark
_MAX_MARKS = 50  # counted from the end of a reply
_IN_BRACES = r"\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}"  # with two more levels inside
_BOX = re.compile(rf"\\(?:boxed|fbox)\s*{_IN_BRACES}")
_CONFIDENCE_BEFORE = re.compile(r"confidence( is)?\W*$", re.IGNORECASE)
_DOUBT_BEFORE = re.compile(r"\b(or|nor|not)[ $*\\(]*$", re.IGNORECASE)
_DOUBT_AFTER = re.compile(r"[^\w\n]*or\b", re.IGNORECASE)
_STARTS_A_LIST = re.compile(r"[^\w\n]*\n\W*1[.)]\s+\S")
_QUOTED_FIELD = re.compile(r"""["']answer["'] ?: ?("[^"]*"|'[^']*'|\[[^\]]*\]|[\w./]+(?=\s*[,}]))""")


class _Mark(NamedTuple):
    """A place where a reply marks something as its answer."""

    start: int
    text: str
    is_explicit: bool  # "Answer:", a box or a tag; the mere word may be part of any sentence


def prose_answer(reply: Reply, field: str, parse: Parser[Value]) -> Value | None:
    """Return the answer that a reply marks last, or else that it opens with. Return None if it is unclear.

    An answer is marked by a box, by <answer> tags, or by the word "answer". The name of the `field` may stand
    for that word.
    """
    text = _plain_characters(after_thinking(reply.text) or "")
    marks = [*_enclosed(text, field), *_labelled(text, field), *_in_broken_json(text)]
    for mark in sorted(marks, reverse=True)[:_MAX_MARKS]:
        value = value_in(mark.text, parse)
        if value is not None or mark.is_explicit:
            return value
    return _opening_value(text, parse)


def _enclosed(text: str, field: str) -> Iterator[_Mark]:
    """Yield what stands in each box and each pair of tags. One beside "or" or "not" is marked as empty."""
    tags = re.compile(rf"<((?:final.?)?(?:answer|{field}))>(.{{0,{_MAX_ANSWER}}}?)</\1>", re.I | re.DOTALL)
    for match in (*_BOX.finditer(text), *tags.finditer(text)):
        before = text[max(match.start() - 25, 0) : match.start()]
        if _CONFIDENCE_BEFORE.search(before):
            continue
        content = match.lastindex or 0
        is_in_doubt = _DOUBT_BEFORE.search(before) or _DOUBT_AFTER.match(text, match.end())
        yield _Mark(match.start(content), "" if is_in_doubt else match[content], is_explicit=True)


def _labelled(text: str, field: str) -> Iterator[_Mark]:
    """Yield what follows each label, such as "Answer:" or "the answer is"."""
    answer = r"(?<![a-z/])(?<!of the )(?<!for the )answer"
    # "Last action: ..." reports the past, so the field's name counts only in a phrase that chooses.
    chosen = rf"(?:^[#*_> -]*|\b(?:final|best|next|chosen|my) ){field}"
    link = r"(?: is\b)?[ *_}>\]]*(?P<sign>[:=]\}?|[-\u2013\u2014] )?"
    for match in re.finditer(rf"(?:{answer}|{chosen})(?![a-z]){link}", text, re.IGNORECASE | re.MULTILINE):
        following = text[match.end() : match.end() + _MAX_ANSWER]
        if _STARTS_A_LIST.match(following):  # whose 1 is no probability
            following = ""
        yield _Mark(match.start(), following, is_explicit=bool(match["sign"]))


def _in_broken_json(text: str) -> Iterator[_Mark]:
    """Yield the answer in a Python dict, or in JSON with a stray quote, if the text has only one."""
    matches = list(_QUOTED_FIELD.finditer(text))
    if len(matches) == 1:
        yield _Mark(matches[0].start(), matches[0][1], is_explicit=False)


def _opening_value(text: str, parse: Parser[Value]) -> Value | None:
    """Return the value with which a text opens, unless it goes on to list others, one to a line."""
    first_line, *other_lines = text.strip().splitlines()[:_MAX_MARKS] or [""]
    value = value_in(first_line, parse)
    if value is None or _STARTS_A_LIST.match(f"\n{first_line}"):
        return None
    for line in other_lines:
        rival = value_in(line, parse)
        if rival is not None and not _agree(rival, value):
            return None
    return value


# The value in an answer

_MAX_REMARKS = 8  # places at which a remark may start
_SAME_NUMBER = 0.02  # two numbers this close are one answer, rounded in two ways

_OPENERS = " *_`'\"\u201c\u2018([{"
_CLOSERS = " *_`'\"\u201d\u2019)]}.!"
_REMARK_STARTS = re.compile(
    r" ?[(\[]"  # a bracket
    r"|[.,;:!](?=[*_`'\"]* )"  # punctuation that is no part of a number
    r"| [-\u2013](?= *[^\W\d_])|\u2014"  # a dash that is no minus
    r"| (?=(?:because|since|as|given|with|or)\b)",
    re.IGNORECASE,
)
# What may lead up to another answer in a remark. A bracket before a digit may open a square.
_SECOND_THOUGHTS = re.compile(
    r"^(?:[^\w(]|\b(?:or|and|but|maybe|perhaps|possibly|rather|actually|wait)\b|\((?=\D))*", re.IGNORECASE
)
_STARTS_WITH_WORD = re.compile(r"\W*(?:[aI] |[^\W\d_]{2,}\b(?!\())")


def value_in(answer: str, parse: Parser[Value]) -> Value | None:
    """Return the value of an answer's first line, without its wrapping and any remark after it.

    Return None if `parse` finds no value there, or if the remark offers another.
    """
    lines = _without_markup(_plain_characters(answer[:_MAX_ANSWER])).splitlines()
    line = next((line for line in lines if re.search(r"\w", line)), "")
    value, remark = _split_off_remark(" ".join(line.split()), parse)
    if value is None or not re.search(r"\w", remark):
        return value

    rival, _ = _split_off_remark(_SECOND_THOUGHTS.sub("", remark), parse)
    if rival is not None:
        return value if _agree(rival, value) else None
    is_undecided = _DOUBT_AFTER.match(remark)
    is_list_or_sum = re.match(r",| [-\u2013]", remark) and not _STARTS_WITH_WORD.match(remark)
    return None if is_undecided or is_list_or_sum else value


def _split_off_remark(line: str, parse: Parser[Value]) -> tuple[Value | None, str]:
    """Return the value of the longest start of a line that has one, and the rest of the line."""
    ends = [match.start() for match in islice(_REMARK_STARTS.finditer(line), _MAX_REMARKS)]
    for end in reversed([*ends, len(line)]):
        value = parse(line[:end].lstrip(_OPENERS).rstrip(_CLOSERS))
        if value is not None:
            return value, line[end:]
    return None, ""


def _agree(first: object, second: object) -> bool:
    if isinstance(first, float) and isinstance(second, float):
        return abs(first - second) <= _SAME_NUMBER
    return first == second


def _plain_characters(text: str) -> str:
    """Return the text with full-width forms and signs such as one half written in ASCII."""
    return unicodedata.normalize("NFKC", text).replace("\N{FRACTION SLASH}", "/")


# Each pattern, and the plain text that takes its place.
_LATEX = (
    (r"\\[dtc]?frac ?(\d)(\d)", r"\1/\2"),
    (r"\\[dtc]?frac ?\{ ?([\d.]+) ?\} ?\{ ?([\d.]+) ?\}", r"\1/\2"),
    (rf"\\[dtc]?frac ?{_IN_BRACES} ?{_IN_BRACES}", r"(\1)/(\2)"),
    (rf"\\(?:boxed|fbox|text[a-z]*|math[a-z]+) ?{_IN_BRACES}", r"\1"),
    (r"\\(?:approx|simeq|sim)(?![a-z])", "\N{ALMOST EQUAL TO}"),
    (r"\\(?:times|cdot)(?![a-z])", "*"),
    (r"\\(?:left|right|displaystyle)(?![a-z])|\\[()\[\]]|\$", ""),
    (r"\\q?quad|\\[,;:! ]", " "),
    (r"\\([%_])|\{(,)\}", r"\1\2"),
)
_TAG = re.compile(
    r"</?(?:answer|action|b|i|em|strong|code)>|\[/answer\]|<\|\w+\|>|```\w*\n|^[#> ]+(?= )", re.IGNORECASE
)


def _without_markup(text: str) -> str:
    """Return the text without the LaTeX, tags and fences in which models dress an answer."""
    text = "".join(char for char in text if unicodedata.category(char) != "So")  # ticks and other pictures
    text = re.sub(r"<([^<>]+)>", r"\1", _TAG.sub("", text))
    previous = None
    while text != previous:  # commands may be nested
        previous = text
        for pattern, replacement in _LATEX:
            text = re.sub(pattern, replacement, text)
    return text

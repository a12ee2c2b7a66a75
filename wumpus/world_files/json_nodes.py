"""Decoding JSON into values that know their line."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from wumpus.board import MAX_SIDE
from wumpus.world_files.layout import ONE_WORLD, Line

MAX_DEPTH = 20
MAX_VALUES = 12 * MAX_SIDE**2  # ample for every square of the largest board

_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*"?|[\[\]{}\n]|[^\s,:"\[\]{}]+')
_GAP = re.compile(r"[\s,]*")

# Numbers stay text, as in the other formats. An object is a tuple of pairs, which keeps repeated keys.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, object_pairs_hook=tuple)


class Node(NamedTuple):
    line: Line  # its text is a plain value as written, such as "P", "4" or "null"
    items: list[Node] | None = None  # of a list
    members: list[tuple[str, Node]] | None = None  # of an object


def decode_values(text: str) -> list[Node]:
    """Each of the values that follow one another in the text. Python's single quotes are allowed."""
    text = text if '"' in text else text.replace("'", '"')
    line_numbers, at = iter(_line_numbers(text)), len(text) - len(text.lstrip())
    nodes: list[Node] = []
    while at < len(text):
        try:
            value, at = _DECODER.raw_decode(text, at)
        except json.JSONDecodeError as error:
            advice = f"; {ONE_WORLD}" if nodes and error.pos == at else ""
            raise ValueError(f"line {error.lineno}: this is not valid JSON ({error.msg}){advice}") from None
        nodes.append(_node(value, line_numbers))
        at = gap.end() if (gap := _GAP.match(text, at)) else at
    return nodes


def _line_numbers(text: str) -> list[int]:
    """The line of each key and value, in order. The limits are checked here, before anything is decoded."""
    numbers, number, depth = [], 1, 0
    for token in (match[0] for match in _TOKEN.finditer(text)):
        number += token == "\n"
        depth += (token in ("[", "{")) - (token in ("]", "}"))
        if token not in ("]", "}", "\n"):
            numbers.append(number)
        if depth > MAX_DEPTH:
            raise ValueError(f"line {number}: the brackets are nested more than {MAX_DEPTH} deep")
        if len(numbers) > MAX_VALUES:
            raise ValueError(f"line {number}: a world has at most {MAX_VALUES:,} values")
    return numbers


def _node(value: object, line_numbers: Iterator[int]) -> Node:
    number = next(line_numbers, 1)
    if isinstance(value, list):
        return Node(Line(number, "[...]"), items=[_node(each, line_numbers) for each in value])
    if isinstance(value, tuple):
        members = [(_node(key, line_numbers).line.text, _node(each, line_numbers)) for key, each in value]
        return Node(Line(number, "{...}"), members=members)
    return Node(Line(number, value if isinstance(value, str) else json.dumps(value)))

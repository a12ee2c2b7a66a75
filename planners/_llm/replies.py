"""Finding the JSON in a reply, for servers that ignore the schema."""

from __future__ import annotations

import json
import re
from itertools import islice
from typing import Any

_MAX_BRACES = 500  # that are tried as an object's start


def json_objects(text: str) -> list[dict[str, Any]]:
    """Those that stand alone, in fences or in prose, in order and with their keys in lower case."""
    text = text.rpartition("</think>")[2]  # a model may try out answers while it thinks
    decoder, found, end = json.JSONDecoder(strict=False), [], 0
    for brace in islice(re.finditer(r"\{", text), _MAX_BRACES):
        if brace.start() >= end:
            try:
                value, end = decoder.raw_decode(text, brace.start())
            except (ValueError, RecursionError):
                continue
            found.append({key.strip().lower(): each for key, each in value.items()})
    return found


def one_line(value: object, limit: int) -> str:
    text = "".join(char if char.isprintable() else " " for char in str(value)[: 4 * limit])
    text = " ".join(text.split())
    return text if len(text) <= limit else text[: limit - 3] + "..."

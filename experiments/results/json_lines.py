"""Files of JSON objects. We write one a line, and also read them spread over lines, or in a list."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from wumpus.support.files import atomic_write, check_size, read_text

MAX_BYTES = 1_000_000_000

_START_OF_VALUE = re.compile(r"[^\s,\ufeff]")  # joined files have a byte order mark in the middle


def write_json_lines(path: Path, records: Iterable[Mapping[str, Any]]) -> None:
    """Write each record on a line of its own, as it comes."""
    encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
    with atomic_write(path) as file:
        file.writelines(f"{encode(record)}\n".encode() for record in records)


def read_json_lines(path: Path) -> list[dict[str, Any]]:
    """Return the JSON objects in a file."""
    return objects_in(text_within_limit(path), path)


def text_within_limit(path: Path) -> str:
    """Return the text of a file of up to `MAX_BYTES`."""
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    check_size(path, MAX_BYTES)
    return read_text(path)


def objects_in(text: str, path: Path) -> list[dict[str, Any]]:
    """Return the JSON objects in a file's text. `path` is for the messages."""
    decoder = json.JSONDecoder()
    objects: list[Any] = []
    end = 0
    while match := _START_OF_VALUE.search(text, end):
        try:
            value, end = decoder.raw_decode(text, match.start())
        except (json.JSONDecodeError, RecursionError) as error:
            raise ValueError(f"cannot read {path} as JSON: {error}") from None
        objects += value if isinstance(value, list) else [value]
    if not all(isinstance(value, dict) for value in objects):
        raise ValueError(f"{path} must hold JSON objects, one a line")
    return objects

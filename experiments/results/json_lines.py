"""Files of JSON objects."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from wumpus.support.files import atomic_write, read_text

MAX_BYTES = 1_000_000_000

_BETWEEN_OBJECTS = re.compile(r"[\s,\ufeff]*")


def write_json_lines(path: Path, records: Iterable[Mapping[str, Any]]) -> None:
    encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
    with atomic_write(path) as file:
        file.writelines(f"{encode(record)}\n".encode() for record in records)


def read_json_lines(path: Path) -> list[dict[str, Any]]:
    return objects_in(text_within_limit(path), path)


def text_within_limit(path: Path) -> str:
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is over {MAX_BYTES:,} bytes, the limit for such a file")
    try:
        return read_text(path)
    except ValueError as error:
        raise ValueError(f"cannot read {path}: {error}") from None


def objects_in(text: str, path: Path) -> list[dict[str, Any]]:
    """One after another, on any number of lines, or in a list."""
    decoder, objects, place = json.JSONDecoder(), list[Any](), 0
    while (place := _BETWEEN_OBJECTS.match(text, place).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, place = decoder.raw_decode(text, place)
        except (json.JSONDecodeError, RecursionError) as error:
            raise ValueError(f"cannot read {path} as JSON: {error}") from None
        objects += value if isinstance(value, list) else [value]
    if not all(isinstance(each, dict) for each in objects):
        raise ValueError(f"{path} must hold JSON objects, one a line")
    return objects

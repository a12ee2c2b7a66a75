"""Reading the text of a flag, in the spellings that people type. Each function is a `type` for argparse."""

from __future__ import annotations

import json
import os
import re
from argparse import ArgumentTypeError
from pathlib import Path
from typing import Any

from wumpus.board import Size, parse_size
from wumpus.reference_worlds import java_int
from wumpus.settings import parse_setting
from wumpus.support.checks import parse_number

# The parts of a sweep's values that no comma splits: a quotation or a character; and a wall, as in 1,1-2,1.
_PART = re.compile(r'"[^"]*"|.', re.DOTALL)
_WALL_OR_PART = re.compile(rf"\d+, *\d+ *- *\d+, *\d+|{_PART.pattern}", re.DOTALL)


def path(text: str) -> Path:
    return Path(text).expanduser()


def size(text: str) -> Size:
    """Read a board's size: 5 or 5x3."""
    try:
        return parse_size(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def seconds(text: str) -> float:
    """Read a time: 2, 0.5 or 2s."""
    try:
        return float(text.strip().removesuffix("s"))
    except ValueError:
        raise ArgumentTypeError(f"expected seconds, such as 2 or 0.5, not {text!r}") from None


def megabytes(text: str) -> float:
    """Read an amount of memory: 500, 500MB or 2GB."""
    match = re.fullmatch(r"(\d+\.?\d*|\d{1,3}(?:,\d{3})+) *(?:([mg])i?b?)?", text.strip().lower())
    if match is None:
        raise ArgumentTypeError(f"expected megabytes, such as 500 or 2GB, not {text!r}")
    amount = float(match[1].replace(",", ""))
    if match[2] == "g":
        return 1000 * amount
    return amount


def true_or_false(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise ArgumentTypeError(f"expected true or false, not {text!r}")
    return text.lower() == "true"


def reference_seed(text: str) -> int:
    """Read the seed of -r, which Theseus's README mistakes for the flag of the random start."""
    if text.lower() in ("true", "false"):
        raise ArgumentTypeError(f"-r is a seed; for the random start, use -a {text.lower()}")
    return java_int(whole(text))


def whole(text: str) -> int:
    """Read a whole number: 10000, 10_000 or 10,000."""
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text):
        text = text.replace(",", "")
    try:
        return int(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a whole number") from None


def number(text: str) -> float:
    """Read a number: 0.2, 0,2, 1/5 or 20%."""
    try:
        return parse_number(text.replace(",", "."))
    except ValueError:
        raise ArgumentTypeError(f"expected a number, such as 0.2 or 1/5, not {text!r}") from None


def probability(text: str) -> float:
    """Read a number from 0 to 1."""
    refusal = ArgumentTypeError(f"expected a number from 0 to 1, such as 0.8 or 1/3, not {text!r}")
    try:
        value = number(text)
    except ArgumentTypeError:
        raise refusal from None
    if not 0 <= value <= 1:
        raise refusal
    return value


def probabilities(text: str) -> list[float]:
    """Read probabilities with commas between them. A decimal comma, as in 0,8, is refused."""
    if re.fullmatch(r"\s*(0,([2-9]|\d\d+)|1,00+)\s*", text):
        with_point = text.strip().replace(",", ".")
        raise ArgumentTypeError(f"a comma separates values of fp, so write {text!r} as {with_point}")
    return list(dict.fromkeys(probability(item) for item in text.split(",")))


def rule(text: str) -> tuple[str, Any]:
    """Read KEY=VALUE as a setting of the rules."""
    try:
        name, value = parse_setting(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None
    setting, _, sense = name.partition(".")
    if setting == "sensor_noise" and sense:
        raise ArgumentTypeError(f'for the noise of one sense, write "sensor_noise={{{sense}={value}}}"')
    return name, value


def option(text: str) -> tuple[str, Any]:
    """Read KEY=VALUE as an agent's option. The value is JSON where it can be, and else text."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals):
        raise ArgumentTypeError(f"expected KEY=VALUE, such as depth=3, not {text!r}")
    if value in ("True", "False"):
        value = value.lower()
    try:
        return key, json.loads(value)
    except ValueError:
        return key, value


def sweep(text: str) -> tuple[str, list[Any]]:
    """Read KEY=A,B,C as the values of an option, or with rule.KEY of a setting of the rules."""
    key, _, listed = (part.strip() for part in text.partition("="))
    items = _swept_values(listed, has_walls=key.lower() == "rule.walls")
    if not (key and items):
        raise ArgumentTypeError(f"expected KEY=A,B,C, such as uba.depth=1,2,3, not {text!r}")
    if key == "fp":
        key = "rule.fp"
    scope, _, name = key.partition(".")
    if scope != "rule":
        return key, [option(f"{key}={item}")[1] for item in items]
    settings = [rule(f"{name}={item}") for item in items]
    return f"rule.{settings[0][0]}", [value for _, value in settings]


def _swept_values(text: str, has_walls: bool) -> list[str]:
    """Split text at the commas that are outside quotes and brackets, and perhaps outside walls."""
    items = [""]
    depth = 0
    for part in (_WALL_OR_PART if has_walls else _PART).findall(text):
        if part in ("[", "(", "{"):
            depth += 1
        elif part in ("]", ")", "}"):
            depth = max(depth - 1, 0)
        if part == "," and depth == 0:
            items.append("")
        else:
            items[-1] += part
    return [item for item in items if item.strip()]


def agents(text: str) -> list[str]:
    """Split --agent at its commas, but for those in the name of a file or folder, or quoted in a command."""
    pieces = text.split(",")
    names = []
    while pieces:
        n_pieces = _pieces_of_first_agent(pieces)
        name = ",".join(pieces[:n_pieces]).strip()
        if name and name not in names:
            names.append(name)
        pieces = pieces[n_pieces:]
    return names or [text]


def _pieces_of_first_agent(pieces: list[str]) -> int:
    n = len(pieces)
    while n > 1 and not _is_path(",".join(pieces[:n]).strip()):
        n -= 1
    if pieces[0].strip().startswith("exec:"):
        while n < len(pieces) and _has_open_quote(",".join(pieces[:n])):
            n += 1
    return n


def _has_open_quote(text: str) -> bool:
    return any(text.count(quote) % 2 for quote in "'\"")


def _is_path(agent: str) -> bool:
    """Return whether an agent is given as a file, a folder or FILE:Name that exists."""
    candidates = [agent.removeprefix("exec:")]
    file, _, attribute = agent.rpartition(":")
    if file and attribute.isidentifier():
        candidates.append(file)
    # Path.exists would raise for a name that is too long.
    return any(os.path.exists(path(candidate)) for candidate in candidates)  # noqa: PTH110

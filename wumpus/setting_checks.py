"""The checks of the values that settings may have.

A check takes a setting's name and a value that a user gave, from Python or from a file. It returns the value
in its one plain and hashable form, so that equal rules compare equal, or raises a ValueError that names the
setting. Each field of `Rules` says which check is its own.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import combinations, product
from typing import Any

from wumpus.board import MAX_SIDE, Board, Size, Wall, parse_size
from wumpus.support.checks import parse_number, probability, whole_number
from wumpus.terms import Heading, Percept, square_text

MAX_SIZES = 400
MAX_WEIGHT = 10**9

THINGS = ("pit", "wumpus", "gold")
PAIRS = tuple("-".join(pair) for pair in combinations(THINGS, 2))

Check = Callable[[str, Any], Any]
Sizes = tuple[tuple[str, int], ...]  # a board or a range of sides, and a weight for each board in it
Noise = float | tuple[tuple[str, float], ...]  # for both USUAL_NOISY_SENSES, or for each sense by name

USUAL_NOISY_SENSES = ("stench", "breeze")


def optional(check: Check) -> Check:
    """Return a check that takes None, or whatever `check` takes."""
    return lambda name, value: None if value is None else check(name, value)


def whole(low: int, high: int) -> Check:
    """Return a check that takes the whole numbers from `low` to `high`."""
    return lambda name, value: whole_number(name, value, low, high)


def word(*words: str, otherwise: Check | None = None) -> Check:
    """Return a check that takes one of these words in any letter case, or whatever `otherwise` takes."""
    choices = " or ".join(map(repr, words))

    def check(name: str, value: Any) -> Any:
        if isinstance(value, str) and value.strip().lower() in words:
            return value.strip().lower()
        if otherwise is None:
            raise ValueError(f"{name} must be {choices}, not {value!r}")
        return otherwise(f"{name}, unless {choices},", value)

    return check


def unchecked(name: str, value: Any) -> Any:
    """Take any value, for a setting whose limits depend on the other settings."""
    return value


def size(name: str, value: Any) -> Size:
    """Take a side, or a width and a height."""
    return Board.of(value).size


def heading(name: str, value: Any) -> str:
    """Take a `Heading` or its name, and return the name in lower case."""
    names = [member.name.lower() for member in Heading]
    return word(*names)(name, getattr(value, "name", value))


def square(name: str, value: Any) -> tuple[int, ...]:
    """Take x and y, in a list or in text such as "2,3"."""
    return _coordinates(name, value, 2, "a square, such as [2, 3]")


def corners(name: str, value: Any) -> tuple[int, ...]:
    """Take x1, y1, x2 and y2, in a list or in text such as "2,2,4,4"."""
    return _coordinates(name, value, 4, "two opposite corners, such as [2, 2, 4, 4]")


def _coordinates(name: str, value: Any, n: int, example: str) -> tuple[int, ...]:
    if isinstance(value, str) and re.fullmatch(r"[\d\s,()]+", value):
        value = [int(digits) for digits in re.findall(r"\d+", value)]
    if not isinstance(value, list | tuple) or len(value) != n:
        raise ValueError(f"{name} must be {example}, not {value!r}")
    return tuple(whole_number(f"each number of {name}", number, 1, MAX_SIDE) for number in value)


def pairs(name: str, value: Any) -> tuple[str, ...]:
    """Take pairs of things, each either way round, and return them as they are spelt and ordered in PAIRS."""
    listed = value.split(",") if isinstance(value, str) else value
    if isinstance(listed, list | tuple):
        given = {_words_in(str(pair)) for pair in listed}
        known = tuple(pair for pair in PAIRS if _words_in(pair) in given)
        if len(known) == len(given):
            return known
    raise ValueError(f"{name} must list some of {', '.join(map(repr, PAIRS))}, not {value!r}")


def _words_in(text: str) -> tuple[str, ...]:
    return tuple(sorted(re.findall("[a-z]+", text.lower())))


def chance(name: str, value: Any) -> float:
    """Take a probability: a number, or text such as "0.2", "1/5" or "20%"."""
    if isinstance(value, str):
        with suppress(ValueError):  # the next line then says what is wrong
            value = parse_number(value)
    return probability(name, value)


def noise(name: str, value: Any) -> Noise:
    """Take one chance for stench and breeze, or chances by the name of the sense."""
    if isinstance(value, list | tuple) and all(_is_named_value(item) for item in value):
        value = dict(value)
    if not isinstance(value, Mapping):
        return chance(f'{name}, unless it is by sense as in {{"breeze"=0.1}},', value)
    given = {word(*Percept._fields)(f"each sense in {name}", sense): p for sense, p in value.items()}
    chances = {sense: chance(f"{name} for {sense}", given.get(sense, 0)) for sense in Percept._fields}
    usual = chances["stench"]
    if chances == dict.fromkeys(chances, 0) | dict.fromkeys(USUAL_NOISY_SENSES, usual):
        return usual
    return tuple((sense, p) for sense, p in chances.items() if p)


def walls(name: str, value: Any) -> tuple[Wall, ...]:
    """Take pairs of neighbouring squares, in a list or in text such as "1,1-2,1/2,2-2,3"."""
    example = "pairs of neighbouring squares, such as [[[1, 1], [2, 1]]] or 1,1-2,1/2,2-2,3"
    listed = value
    if isinstance(value, str) and re.fullmatch(r"[-\d\s,;/()\[\]]*", value):
        numbers = [int(digits) for digits in re.findall(r"\d+", value)]
        listed = [(numbers[i : i + 2], numbers[i + 2 : i + 4]) for i in range(0, len(numbers), 4)]
    if not isinstance(listed, list | tuple | set | frozenset) or not all(map(_is_two_pairs, listed)):
        raise ValueError(f"{name} must list {example}, not {value!r:.80}")
    found = set()
    for pair in listed:
        (x1, y1), (x2, y2) = sorted(square(f"a square in {name}", end) for end in pair)
        if abs(x1 - x2) + abs(y1 - y2) != 1:
            ends = f"{square_text((x1, y1))} and {square_text((x2, y2))}"
            raise ValueError(f"{name} can only part neighbouring squares, which {ends} are not")
        found.add(((x1, y1), (x2, y2)))
    return tuple(sorted(found))


def _is_two_pairs(item: Any) -> bool:
    return _is_pair(item) and all(map(_is_pair, item))


def _is_pair(item: Any) -> bool:
    return isinstance(item, list | tuple) and len(item) == 2


def sizes(name: str, value: Any) -> Sizes:
    """Take weights by size, a list of sizes, or text such as "4..7" or "4,5x3"."""
    weighted = tuple(
        (str(boards).replace(" ", ""), whole_number(f"each weight in {name}", weight, 1, MAX_WEIGHT))
        for boards, weight in _weights_by_size(value).items()
    )
    whole_number(f"the number of boards in {name}", len(board_weights(weighted)), 1, MAX_SIZES)
    return weighted


def _weights_by_size(value: Any) -> Mapping[Any, Any]:
    if isinstance(value, Mapping):
        return value
    if not isinstance(value, list | tuple):
        return dict.fromkeys(str(value).split(","), 1)
    if all(_is_named_value(item) for item in value):
        return dict(value)
    weights = {}
    for item in value:
        if isinstance(item, list | tuple):
            item = "x".join(map(str, item))
        weights[item] = 1
    return weights


def _is_named_value(item: Any) -> bool:
    """Tell ("5x3", 2) or ("breeze", 0.1), as rules hold them, from a pair of numbers."""
    return _is_pair(item) and isinstance(item[0], str)


def board_weights(weighted: Sizes) -> dict[Board, int]:
    """Return the weight of each board. A board that is named twice has the sum of its weights."""
    weights: dict[Board, int] = {}
    for text, weight in weighted:
        for board in _boards_in(text):
            weights[board] = weights.get(board, 0) + weight
    return weights


def _boards_in(text: str) -> list[Board]:
    """Return the boards of "5x3" or "4..7". A range stands for every width with every height."""
    try:
        ends = [Board.of(parse_size(end)) for end in text.split("..", 1)]
    except ValueError as error:
        raise ValueError(f"sizes takes boards such as 4 and 5x3, or a range such as 4..7: {error}") from None
    smallest, largest = ends[0], ends[-1]
    widths = range(smallest.width, largest.width + 1)
    heights = range(smallest.height, largest.height + 1)
    return [Board(width, height) for width, height in product(widths, heights)]

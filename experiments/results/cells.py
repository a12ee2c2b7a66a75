"""Reading cells as people and spreadsheets save them. All numbers in a file share one decimal mark."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

from experiments.results.columns import COLUMNS, unescape_formula
from experiments.runner.results import FAILED
from wumpus.rules import SETTINGS
from wumpus.support.checks import parse_number
from wumpus.terms import OUTCOMES

_MISSING = ("", "na", "n/a", "nan", "null", "none", "#n/a", "<na>", "-")
_TRUE = ("true", "1", "yes", "y", "wahr", "vrai", "verdadero", "vero")
_FALSE = ("false", "0", "no", "n", "falsch", "faux", "falso")

_OTHER_MARK = {".": ",", ",": "."}
_READS_TWO_WAYS = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}")  # 1.000 is one, or a thousand


class Column(NamedTuple):
    """A column's distinct cells, with the first line of each, and how to read one given the decimal mark."""

    lines: Mapping[str, int]
    read: Callable[[str, str], Any]


def read_columns(columns: Mapping[str, Column], marks: str = ".,") -> dict[str, list[Any]]:
    """The value of each cell, by the one decimal mark among `marks` that fits them all."""
    readings, faults = {}, []
    for mark in marks:
        try:
            readings[mark] = {name: _read_column(name, each, mark) for name, each in columns.items()}
        except _BadCell as fault:
            faults.append(fault)
    if not readings:
        raise max(faults, key=lambda fault: not fault.blames_the_mark)
    for name, column in columns.items():
        cells = [
            cell
            for cell in column.lines
            if column.read is read_whole and _READS_TWO_WAYS.fullmatch(_signed(cell))
        ]
        if cells:
            is_settled = len(readings) == 1
            readings = {
                mark: each for mark, each in readings.items() if _is_uniform(column, cells, mark, is_settled)
            }
            if len(readings) != 1:
                raise _BadCell(name, column, cells[0], _ambiguity(cells[0]))
    return next(iter(readings.values()))


class _BadCell(ValueError):
    def __init__(self, name: str, column: Column, cell: str, cause: object) -> None:
        super().__init__(f"line {column.lines[cell]} has {cell[:50]!r} for {name}: {cause}")
        self.blames_the_mark = isinstance(cause, _WrongMark)


class _WrongMark(ValueError):
    def __init__(self, mark: str) -> None:
        super().__init__(f"it does not fit the decimal mark {mark!r}, and other cells do not fit the other")


def _read_column(name: str, column: Column, mark: str) -> list[Any]:
    values = []
    for cell in column.lines:
        try:
            values.append(column.read(cell, mark))
        except ValueError as error:
            raise _BadCell(name, column, cell, error) from None
    return values


def _is_uniform(column: Column, cells: list[str], mark: str, is_settled: bool) -> bool:
    """Whether these cells, such as 1.000, have the format of their column's others when read by this mark."""
    if any(mark in cell for cell in cells):
        other_format = r"-?\d+"  # no decimals
    elif is_settled:
        return True
    else:
        other_format = r"-?\d{4,}"  # no thousands separator
    return not any(re.fullmatch(other_format, _signed(cell)) for cell in column.lines)


def _ambiguity(cell: str) -> str:
    units, decimals = re.split("[.,]", _signed(cell))
    return (
        f"that may be {units} or {units}{decimals}, and the other numbers do not settle which; "
        "save the file without decimals and thousands separators"
    )


def _tidy(cell: str) -> str:
    """Without blanks, invisible marks, or a spreadsheet's ways of keeping a number as text."""
    if cell.isascii() and cell.isdigit():
        return cell
    cell = "".join(char for char in unicodedata.normalize("NFKC", cell) if unicodedata.category(char) != "Cf")
    cell = "".join(cell.split()).replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    return cell.lstrip("='").strip('"').lower()


def _signed(cell: str) -> str:
    """With (3) and 3- rewritten as -3."""
    text = _tidy(cell).removeprefix("+")
    return "-" + text.strip("()-") if text.endswith((")", "-")) and text.strip("()-") else text


def read_whole(cell: str, mark: str) -> int | None:
    if len(cell) < 19 and cell.isascii() and cell.isdigit():
        return int(cell)
    if (text := _signed(cell)) in _MISSING:
        return None
    if re.fullmatch(r"-?\d[.,]?\d*e\+?\d+", text):
        raise ValueError("a spreadsheet has rounded it to scientific notation, and its digits are lost")
    if match := re.fullmatch(_whole_number(mark), text):
        if abs(value := int(re.sub(r"[^\d-]", "", match[1]))) < 2**63:
            return value
    elif re.fullmatch(_whole_number(_OTHER_MARK[mark]), text):
        raise _WrongMark(mark)
    raise ValueError("it is no whole number")


def _whole_number(mark: str) -> str:
    return rf"(-?(?:\d{{1,19}}|[1-9]\d{{0,2}}(?:[{_OTHER_MARK[mark]}'\u2019]\d{{3}})+))(?:[{mark}]0*)?"


def _read_number(cell: str, mark: str) -> float:
    if (text := _tidy(cell)) in _MISSING:
        return math.nan
    if _OTHER_MARK[mark] in text:
        raise _WrongMark(mark)
    try:
        value = parse_number(text.replace(mark, "."))
    except ValueError:
        raise ValueError("it is no number") from None
    # A spreadsheet saves 1/3 with 9 to 15 digits, and we write 16.
    simple = float(Fraction(value).limit_denominator(100)) if 0 < value < 1 else value
    return simple if 11 <= len(text) <= 17 and abs(simple - value) < 1e-9 else value


def _read_float_setting(name: str, cell: str, mark: str) -> float:
    value = _read_number(cell, mark)
    return value if math.isnan(value) else SETTINGS[name].check(name, value)


def _read_flag(cell: str, mark: str) -> bool:
    if (text := re.sub(r"[.,]0*$", "", _tidy(cell))) not in _TRUE + _FALSE:
        raise ValueError("it is neither true nor false")
    return text in _TRUE


def _read_text(cell: str, mark: str) -> str:
    return unescape_formula(cell.replace("\xa0", " ").strip())


def _read_outcome(cell: str, mark: str) -> str:
    known = (*OUTCOMES[1:], FAILED)
    if (outcome := cell.strip().lower()) not in known:
        raise ValueError(f"it is none of {', '.join(map(str, known))}")
    return outcome


def reader_of(column: str) -> Callable[[str, str], Any]:
    """The function that reads this column's cells, given the decimal mark."""
    kind = COLUMNS.get(column, "str").lower()
    if column in SETTINGS and kind == "float64":
        return partial(_read_float_setting, column)
    by_name = {"outcome": _read_outcome, "estimate_step": _read_number}
    by_kind = {"str": _read_text, "int64": read_whole, "float64": _read_number, "bool": _read_flag}
    return by_name.get(column) or by_kind[kind]

"""Reading a CSV table as people and spreadsheets save it.

Start with `read_tables`. A table begins at its header, which is known by the columns that it must name, so
titles and a `sep=;` row above it are passed over. The header also shows the separator. Each distinct cell of
a column is read once, by a cell reader such as `read_number`. All the numbers of a table share one decimal
mark: the one that fits them all. What can be read in two ways is refused, with its line.
"""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from io import BytesIO
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wumpus.support.checks import parse_number

if TYPE_CHECKING:
    import pandas as pd

# From a cell and the decimal mark to the cell's value. It raises a ValueError that says what is wrong.
CellReader = Callable[[str, str], Any]

_SEPARATORS = ",;\t|"
_MAX_HEADER_LENGTH = 10_000
_MAX_PADDING = 16  # empty cells at the end of a row, beyond the header's

_MISSING = ("", "na", "n/a", "nan", "null", "none", "#n/a", "<na>", "-")
_TRUE = ("true", "1", "yes", "y", "wahr", "vrai", "verdadero", "vero")
_FALSE = ("false", "0", "no", "n", "falsch", "faux", "falso")

_OTHER_MARK = {".": ",", ",": "."}
_READS_TWO_WAYS = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}")  # 1.000 is one, or a thousand
_DECIMAL_COMMA = re.compile(r",(?!\d{3}\b)|\b0,")  # a comma that cannot be a thousands separator

# A spreadsheet runs a cell that starts with one of these as a formula, unless an apostrophe comes first.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


class Column(NamedTuple):
    """A column's distinct cells, and how to read them."""

    first_lines: Mapping[str, int]  # each distinct cell, with the line on which it first stands
    read: CellReader


class Table(NamedTuple):
    """The rows under one header. In row i, the column `name` holds `values[name][codes[name][i]]`."""

    lines: NDArray[np.int64]  # the line on which each row starts
    columns: dict[str, Column]
    values: dict[str, list[Any]]  # the value of each distinct cell
    codes: dict[str, NDArray[np.intp]]

    def rows(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """Yield each row's line, and its values by column."""
        for i, line in enumerate(self.lines.tolist()):
            yield line, {name: values[self.codes[name][i]] for name, values in self.values.items()}


class _Header(NamedTuple):
    start: int  # its offset in the text
    line: int
    separator: str
    names: list[str]


def read_tables(
    text: str, required: Sequence[str], readers: Mapping[str, CellReader], *, padded: bool = False
) -> list[Table]:
    """Read the table under each header in `text`. There are several where files were joined.

    Args:
        text: A file's text, with "\\n" for every line ending.
        required: A line that names all these columns is a header. Names are compared in lower case, with "_"
            for spaces and hyphens. A row that leaves the last of them empty may be blank, or a "#" comment.
        readers: The cell reader of each known column. Any other column is read by `read_string`.
        padded: Let a row end in empty cells beyond the header's, and pass over a column with no name. That is
            safe only if a cell that an unquoted separator has shifted would fail its column's reader.

    Returns:
        A table for each header, even one with no rows under it. The list is empty if there is no header.

    Raises:
        ValueError: A row has too many cells, or a cell cannot be read. The message names the line.
    """
    headers = list(_find_headers(text, required))
    starts = [header.start for header in headers] + [len(text)]
    tables = []
    for header, end in zip(headers, starts[1:], strict=True):
        for name in readers:
            if header.names.count(name) > 1:
                raise ValueError(f"it has two columns named {name}")
        cells = _split_into_cells(text[header.start : end], header, padded)
        cells = _without_blank_rows(cells, header.names.index(required[-1]))
        tables.append(_read_cells(_named_columns(cells, header, padded), header, readers))
    return tables


# Headers and rows


def _find_headers(text: str, required: Sequence[str]) -> Iterator[_Header]:
    """Yield each line that names the required columns, unless it is part of a quoted cell."""
    last_name = re.compile(rf"{required[-1]}(?=[\"' \xa0]*(?:[,;\t|]|$))", re.IGNORECASE | re.MULTILINE)
    previous = None
    end = 0
    while match := last_name.search(text, end):
        start = text.rfind("\n", 0, match.start()) + 1
        end = text.find("\n", start)
        if end < 0:
            end = len(text)
        for separator in _SEPARATORS:
            cells = text[start : min(end, start + _MAX_HEADER_LENGTH)].split(separator)
            names = [_column_name(cell) for cell in cells]
            if not set(required) <= set(names) or any(name.isdecimal() for name in names[:4]):
                continue
            if previous is None:
                previous = _Header(start, 1 + text.count("\n", 0, start), separator, names)
                yield previous
            elif text.count('"', previous.start, start) % 2 == 0:
                line = previous.line + text.count("\n", previous.start, start)
                previous = _Header(start, line, separator, names)
                yield previous
            break


def _column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.replace("\ufeff", "").strip(" \t\xa0\"'#").lower())


def _split_into_cells(text: str, header: _Header, padded: bool) -> pd.DataFrame:
    """Return the cells under the header as text. Columns are numbered, and rows are indexed by their line."""
    import pandas as pd  # slow to import, and a run that only writes does without it

    def parse(n_rows: int | None = None) -> pd.DataFrame:
        return pd.read_csv(
            BytesIO(text.encode()),
            sep=header.separator,
            names=range(len(header.names) + (_MAX_PADDING if padded else 0)),
            nrows=n_rows,
            dtype="category",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )

    try:
        cells = parse()
    except pd.errors.ParserError as error:
        cause = str(error).strip().rpartition("C error: ")[2]
        if match := re.match(r"Expected \d+ fields in line (\d+)", cause):  # pandas counts rows, not lines
            rows_above = parse(int(match[1]) - 1)
            raise _too_many_cells(header.line + _line_counts(rows_above).sum(), header) from None
        raise ValueError(f"the table from line {header.line} on is cut short or damaged: {cause}") from None
    lines = header.line + np.arange(len(cells))
    if text.count("\n", 0, -1) >= len(cells):  # some quoted cell runs over several lines
        counts = _line_counts(cells)
        lines = header.line + counts.cumsum() - counts
    return cells.set_axis(lines).iloc[1:]


def _line_counts(cells: pd.DataFrame) -> NDArray[np.int64]:
    """Return the number of lines that each row takes up."""
    counts = np.ones(len(cells), np.int64)
    for _, column in cells.items():
        counts += column.str.count("\n").to_numpy(np.int64)
    return counts


def _without_blank_rows(cells: pd.DataFrame, key_column: int) -> pd.DataFrame:
    """Leave out blank rows and comments. Only rows with no key are looked at, since there are few of them."""
    keys = cells[key_column].str
    keyless = cells[(keys.strip(" \t\xa0\x1a") == "") | keys.startswith("# ")]
    first_characters = ["".join(row).strip(" \t\xa0\x1a")[:1] for row in keyless.to_numpy()]
    return cells.drop(keyless.index[np.isin(first_characters, ["", "#"])])


def _named_columns(cells: pd.DataFrame, header: _Header, padded: bool) -> pd.DataFrame:
    """Return the columns that the header names. A filled cell to the right of them is refused."""
    # pandas saves its index under no name, and then as "Unnamed: 0".
    named = {name: i for i, name in enumerate(header.names) if name and not name.startswith("unnamed")}
    width = len(header.names) if padded else max(named.values()) + 1
    for surplus in cells.columns[width:]:
        is_filled = cells[surplus].str.strip() != ""
        if is_filled.any():
            raise _too_many_cells(is_filled.idxmax(), header)
    return cells[list(named.values())].set_axis(list(named), axis=1)


def _too_many_cells(line: int, header: _Header) -> ValueError:
    example = ', as in "(1,2)" or "0,5"' if header.separator == "," else ""
    return ValueError(
        f"line {line} has more cells than the header; a cell with {header.separator!r} in it needs double "
        f"quotes{example}"
    )


def _read_cells(cells: pd.DataFrame, header: _Header, readers: Mapping[str, CellReader]) -> Table:
    columns = {}
    codes = {}
    for name, column in cells.items():
        codes[name], distinct = column.factorize()
        first_rows = np.unique(codes[name], return_index=True)[1]
        first_lines = dict(zip(distinct.tolist(), cells.index[first_rows].tolist(), strict=True))
        columns[name] = Column(first_lines, readers.get(name, read_string))

    # Where commas separate the cells, a comma is the decimal mark only if some number shows that it is.
    numeric = [column for column in columns.values() if column.read is not read_string]
    comma_is_possible = header.separator != "," or any(
        _DECIMAL_COMMA.search(cell) for column in numeric for cell in column.first_lines
    )
    values = read_columns(columns, ".," if comma_is_possible else ".")
    return Table(cells.index.to_numpy(), columns, values, codes)


# The decimal mark


class _BadCell(ValueError):
    def __init__(self, name: str, column: Column, cell: str, cause: object) -> None:
        super().__init__(f"line {column.first_lines[cell]} has {cell[:50]!r} for {name}: {cause}")
        self.blames_the_mark = isinstance(cause, _WrongMark)


class _WrongMark(ValueError):
    def __init__(self, mark: str) -> None:
        super().__init__(f"it does not fit the decimal mark {mark!r}, and other cells do not fit the other")


def read_columns(columns: Mapping[str, Column], marks: str = ".,") -> dict[str, list[Any]]:
    """Return the values of each column's distinct cells, by the one decimal mark that fits them all."""
    readings = {}
    faults = []
    for mark in marks:
        try:
            readings[mark] = {name: _read_column(name, column, mark) for name, column in columns.items()}
        except _BadCell as fault:
            faults.append(fault)
    if not readings:
        raise max(faults, key=lambda fault: not fault.blames_the_mark)

    for name, column in columns.items():
        if column.read is not read_whole:
            continue
        doubtful = [
            cell for cell in column.first_lines if _READS_TWO_WAYS.fullmatch(_with_leading_sign(cell))
        ]
        if doubtful:
            is_settled = len(readings) == 1
            fitting = [mark for mark in readings if _is_uniform(column, doubtful, mark, is_settled)]
            if len(fitting) != 1:
                raise _BadCell(name, column, doubtful[0], _ambiguity(doubtful[0]))
            readings = {fitting[0]: readings[fitting[0]]}
    return next(iter(readings.values()))


def _read_column(name: str, column: Column, mark: str) -> list[Any]:
    values = []
    for cell in column.first_lines:
        try:
            values.append(column.read(cell, mark))
        except ValueError as error:
            raise _BadCell(name, column, cell, error) from None
    return values


def _is_uniform(column: Column, doubtful: list[str], mark: str, is_settled: bool) -> bool:
    """Whether cells such as 1.000, read by this decimal mark, have the format of the rest of their column."""
    if any(mark in cell for cell in doubtful):
        other_format = r"-?\d+"  # no decimals
    elif is_settled:
        return True
    else:
        other_format = r"-?\d{4,}"  # no thousands separator
    return not any(re.fullmatch(other_format, _with_leading_sign(cell)) for cell in column.first_lines)


def _ambiguity(cell: str) -> str:
    units, decimals = re.split("[.,]", _with_leading_sign(cell))
    return (
        f"that may be {units} or {units}{decimals}, and the other numbers do not settle which; "
        "save the file without decimals and thousands separators"
    )


# Cells


def read_string(cell: str, mark: str = ".") -> str:
    """Return the cell's text, without the spaces round it or the apostrophe that `escape_formula` adds."""
    text = cell.replace("\xa0", " ").strip()
    if text.startswith("'") and text[1:].startswith(_FORMULA_STARTS):
        return text[1:]
    return text


def escape_formula(text: str) -> str:
    """Return the text as it must be written so that a spreadsheet does not run it as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def is_missing(cell: str) -> bool:
    """Whether the cell is empty, or has a word for that, such as n/a, NaN or -."""
    return _normalized(cell) in _MISSING


def flag_in(cell: str) -> bool | None:
    """Return what a cell such as True, FALSCH, no or 1.0 says, or None if it is neither true nor false."""
    text = re.sub(r"[.,]0*$", "", _normalized(cell))
    if text not in _TRUE + _FALSE:
        return None
    return text in _TRUE


def read_flag(cell: str, mark: str) -> bool:
    """Return a cell that must be true or false."""
    flag = flag_in(cell)
    if flag is None:
        raise ValueError("it is neither true nor false")
    return flag


def read_number(cell: str, mark: str) -> float:
    """Return a decimal, a fraction or a percentage, or NaN if the value is missing."""
    text = _normalized(cell)
    if text in _MISSING:
        return math.nan
    if _OTHER_MARK[mark] in text:
        raise _WrongMark(mark)
    try:
        value = parse_number(text.replace(mark, "."))
    except ValueError:
        raise ValueError("it is no number") from None
    # A spreadsheet saves 1/3 with 9 to 15 digits, and we write 16.
    if 0 < value < 1 and 11 <= len(text) <= 17:
        fraction = float(Fraction(value).limit_denominator(100))
        if abs(fraction - value) < 1e-9:
            return fraction
    return value


def read_whole(cell: str, mark: str) -> int | None:
    """Return a whole number of up to 64 bits, or None if the value is missing."""
    if len(cell) < 19 and cell.isascii() and cell.isdigit():
        return int(cell)
    text = _with_leading_sign(cell)
    if text in _MISSING:
        return None
    if re.fullmatch(r"-?\d[.,]?\d*e\+?\d+", text):
        raise ValueError("a spreadsheet has rounded it to scientific notation, and its digits are lost")
    if match := re.fullmatch(_whole_number_pattern(mark), text):
        value = int(re.sub(r"[^\d-]", "", match[1]))
        if abs(value) < 2**63:
            return value
    elif re.fullmatch(_whole_number_pattern(_OTHER_MARK[mark]), text):
        raise _WrongMark(mark)
    raise ValueError("it is no whole number")


def _whole_number_pattern(mark: str) -> str:
    """Digits, perhaps grouped in thousands, as the first group; and then perhaps decimals that are all 0."""
    grouped = rf"[1-9]\d{{0,2}}(?:[{_OTHER_MARK[mark]}'\u2019]\d{{3}})+"
    return rf"(-?(?:\d{{1,19}}|{grouped}))(?:[{mark}]0*)?"


def _normalized(cell: str) -> str:
    """Return the cell in lower case, without blanks, invisible marks, or what keeps a number as text."""
    if cell.isascii() and cell.isdigit():
        return cell
    cell = "".join(char for char in unicodedata.normalize("NFKC", cell) if unicodedata.category(char) != "Cf")
    cell = "".join(cell.split()).replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    return cell.lstrip("='").strip('"').lower()


def _with_leading_sign(cell: str) -> str:
    """Return the normalized cell, with an accountant's (3) and 3- rewritten as -3."""
    text = _normalized(cell).removeprefix("+")
    digits = text.strip("()-")
    if digits and text.endswith((")", "-")):
        return f"-{digits}"
    return text

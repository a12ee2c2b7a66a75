"""Splitting the lines of a drawn grid into cells, after taking off the numbers on its axes.

People separate cells by spaces, tabs, commas, semicolons, dots or bars, or by nothing at all. The difficulty
is the empty square: a dot may be one or a separator, and a blank may be one or only padding. Each style below
is tried in turn, and a grid that could be read in two ways is refused.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from wumpus.world_files.lines import (
    EMPTY_MARK,
    Line,
    short_list,
    things_in,
    unsupported_words,
    with_content,
)

# A row's number, the row, and perhaps the number again. A bar stays with the row, since it may be the wall.
_NUMBER_BEFORE_ROW = re.compile(r"[\s|]*([0-9]{1,3})(?: *[,;:\t]| |(?=\|))([^0-9]*)(\1[\s|]*)?")
_NUMBER_AFTER_ROW = re.compile(r"([^0-9]*[\s,;|])([0-9]{1,3})[\s|]*")
_COLUMN_NUMBERS = re.compile(r"[\s|,;.xy\\/]*[0-9][0-9\s|,;.]*x?")  # the corner may be labelled y\x


class Row(NamedTuple):
    """A line of a grid, and its cells."""

    line: Line
    cells: list[str]  # in lower case, with a space between a cell's words; "" where nothing is written


def split_rows(lines: list[Line], stated_width: int | None) -> list[Row]:
    """Return a row for each line. Where the text shows that a square is empty, its cell is "-" and not ""."""
    if is_packed(lines):
        return _packed_rows(lines)
    lines = [line for line in lines if not line.is_ruled]
    written = with_content(lines)
    rows = (
        _rows_between_bars(written, stated_width)
        or _rows_with_dots_as_squares(written, stated_width)
        or _rows_between_tabs(lines, stated_width)
        or _separated_rows(lines)
    )
    return [Row(line, [tidy_cell(cell) for cell in cells]) for line, cells in rows]


def cells_of(line: Line) -> list[str]:
    """Return the cells of a line that is judged alone, without the rest of its grid."""
    return [tidy_cell(cell) for cell in _split_at_separator(line)]


def tidy_cell(text: str) -> str:
    """Return a cell in lower case, with one space between its words: "Pit+Gold" becomes "pit gold"."""
    return " ".join(re.findall(r"[^\s,+/&]+", text.lower()))


def is_known_cell(cell: str) -> bool:
    """Whether a cell holds only things of this game, or is one word for a thing of another game."""
    if things_in(cell) is not None:
        return True
    return " " not in cell and bool(unsupported_words(cell))


def is_mostly_cells(line: Line) -> bool:
    """Whether a line splits into several cells, and most of those that are written are known."""
    cells = cells_of(line)
    written = [cell for cell in cells if cell]
    return len(cells) > 1 and 2 * sum(map(is_known_cell, written)) > len(written)


def is_packed(lines: list[Line]) -> bool:
    """Whether most lines have no separator, as in "--P-", so that each character is a square."""
    written = with_content(lines)
    n_packed = 0
    for line in written:
        # Without a mark for empty squares, "PG,," is no padded row but a spreadsheet's row of three cells.
        text = _unpadded(line) if re.search("[-*]", line.text) else line.text.strip(" ")
        if re.fullmatch(r"[^\s,;|.]{2,}", text):
            n_packed += 1
    return 2 * n_packed > len(written)


def ambiguous_blank(line: Line, blank: str, other_meaning: str) -> ValueError:
    """Return the error for a blank row or column that may be squares, or may have the other meaning."""
    return line.error(
        f"{blank} may be part of the board, or {other_meaning}; to keep it write - in one of its cells, "
        "and otherwise delete it"
    )


# The numbers on the axes.


class _NumberedRow(NamedTuple):
    number: int
    line: Line  # without that number


def without_row_numbers(lines: list[Line]) -> tuple[list[Line], list[int]]:
    """Return the lines with the number taken off each row of a grid, and those numbers from top to bottom.

    Lines that are no grid with numbered rows are returned as they are, with no numbers.
    """
    numbered = [row for row in map(_split_off_row_number, lines) if row]
    if len(numbered) < 2 or not any(re.search(r"[^\s,;|.]", row.line.text) for row in numbered):
        return lines, []
    if numbered[0].line.is_blank and abs(numbered[0].number - numbered[1].number) != 1:
        del numbered[0]  # a size with a spreadsheet's padding, such as "4,,,"

    first = numbered[0].line
    texts = {row.line.number: row.line.text for row in numbered}
    for line in with_content(lines):
        if line.number > first.number and line.number not in texts and not column_numbers(line):
            raise line.error("the rows of this grid are numbered, and this line is no numbered row")
    numbers = [row.number for row in numbered]
    if not (_counts_up(numbers) or _counts_up(numbers[::-1])):
        raise first.error(
            f"the rows are numbered {short_list(list(map(str, numbers)))}, and should count up from 0 or 1, "
            "or down to it"
        )

    # A bar that has no partner at the other end of the rows is the axis, and no wall.
    if not all(text.rstrip().endswith("|") for text in texts.values()):
        texts = {number: re.sub(r"^ *\|", "", text) for number, text in texts.items()}
    return [Line(line.number, texts.get(line.number, line.text)) for line in lines], numbers


def column_numbers(line: Line) -> list[int]:
    """Return the numbers of a line such as "1 2 3 4" or "1234", or none if the line is something else."""
    if not _COLUMN_NUMBERS.fullmatch(line.text.strip().lower()):
        return []
    words = re.findall("[0-9]{1,18}", line.text)
    if len(words) == 1 and len(words[0]) > 3:  # too long for a size
        words = list(words[0])
    numbers = [int(word) for word in words]
    if len(numbers) > 1 and _counts_up(numbers):  # no size starts with 0 or 1
        return numbers
    return []


def _split_off_row_number(line: Line) -> _NumberedRow | None:
    """Return the number and the rest of a line such as "4 | - | P |", or None if it is no numbered row."""
    before = _NUMBER_BEFORE_ROW.fullmatch(line.text)
    after = _NUMBER_AFTER_ROW.fullmatch(line.text)
    if before:
        number, text, number_after = before.groups()
    elif after:
        text, number = after.groups()
        number_after = number
    else:
        return None
    if number_after:
        text = re.sub(r"[,;\t]$", "", text.rstrip(" "))
    has_only_marks = re.fullmatch(r"[,;\t]|[pwgasb_*.,;|\s-]{2,}", text.strip(" ").lower())
    if has_only_marks or is_mostly_cells(Line(line.number, text.lstrip(" |"))):
        return _NumberedRow(int(number), Line(line.number, text))
    return None


def _counts_up(numbers: list[int]) -> bool:
    """Whether the numbers are 0, 1, 2, ... or 1, 2, 3, ..."""
    first = numbers[0]
    return first in (0, 1) and numbers == list(range(first, first + len(numbers)))


# The styles of grid. A function that may return None does so for a grid of another style.


def _packed_rows(lines: list[Line]) -> list[Row]:
    """Each character is a square. So a line of dashes is a row of empty squares, and not a ruled line."""
    rows = []
    for line in lines:
        text = _unpadded(line)
        if line.has_content or set(text) == {"-"}:
            rows.append(Row(line, list(text)))
    return rows


def _rows_between_bars(lines: list[Line], stated_width: int | None) -> list[Row] | None:
    """Bars on both sides show where the board ends. Otherwise a last bar may precede a blank cell."""
    texts = [_unpadded(line) for line in lines]
    if all(re.fullmatch(r"\|.*\|", text) for text in texts):
        rows = [[cell.strip() or "-" for cell in text[1:-1].split("|")] for text in texts]
    elif all("|" in text and not EMPTY_MARK.search(text) for text in texts):
        rows = [text.split("|") for text in texts]
        if not any(row[0] for row in rows) and stated_width != len(rows[0]):
            if stated_width is None:
                raise ambiguous_blank(lines[0], "the blank first column", "the outside of its wall")
            rows = [row[1:] for row in rows]
    else:
        return None
    return list(map(Row, lines, rows))


def _rows_with_dots_as_squares(lines: list[Line], stated_width: int | None) -> list[Row] | None:
    """In ".P.." and ". P . ." a dot is an empty square, where in "-.P.-.-" it is a separator."""
    texts = [_unpadded(line) for line in lines]
    if not all(re.fullmatch(r"[pwgasb.\s]+", text) for text in texts):
        return None
    is_spaced = any(len(text.split()) > 1 for text in texts)
    as_separators = []
    as_squares = []
    for text in texts:
        as_separators.append([cell.strip() or "-" for cell in text.split(".")])
        marks = text.split() if is_spaced else list(text)
        as_squares.append(["-" if mark == "." else mark for mark in marks])

    has_spare_dots = any("-" in row for row in as_separators)
    has_dot_inside_a_cell = any("." in cell for row in as_squares for cell in row)
    if not has_spare_dots or has_dot_inside_a_cell:
        return None
    if as_squares != as_separators and _is_rectangle(as_separators):
        width = len(as_squares[0])
        if not _is_rectangle(as_squares) or stated_width not in (None, width):
            return None
        if stated_width is None:
            raise lines[0].error(
                f"a dot may be an empty square or a separator, so the board is {width} or "
                f"{len(as_separators[0])} wide; put its size on a line before it, such as "
                f"'size {width} {len(lines)}'"
            )
    return list(map(Row, lines, as_squares))


def _rows_between_tabs(lines: list[Line], stated_width: int | None) -> list[Row] | None:
    """Tabs count as spaces, except where they alone show the empty cells, as in a spreadsheet's rows."""
    rows = [Row(line, line.text.lower().split("\t")) for line in lines if line.text.strip(" ")]
    for _, cells in rows:
        if len(cells) < 2 or any(len(cell.split()) > 1 for cell in cells):
            return None
    text = " ".join(line.text.lower() for line in lines)
    if re.search("[|;,.]", text):
        return None
    marks_empty_squares = EMPTY_MARK.search(text) is not None
    if marks_empty_squares and _is_rectangle([line.text.split() for line, _ in rows if not line.is_blank]):
        return None

    # If rows write in different columns, the blanks between tabs are squares.
    written_columns = {tuple(x for x, cell in enumerate(cells) if cell.strip()) for _, cells in rows} - {()}
    if len(written_columns) > 1 or stated_width == len(rows[0].cells):
        return rows
    has_blanks = not all(cell.strip() for _, cells in rows for cell in cells)
    if has_blanks and stated_width is None and not marks_empty_squares:
        raise ambiguous_blank(rows[0].line, "a blank between tabs", "only spacing")
    return None


def _separated_rows(lines: list[Line]) -> list[Row]:
    """Split each line at its own separator.

    A blank line, such as ",,,", is a row only if it has a separator that all the written lines have.
    """
    written = with_content(lines)
    shared_separators = {mark for mark in ",;" if all(mark in line.text for line in written)}
    return [
        Row(line, _split_at_separator(line))
        for line in lines
        if not line.is_blank or shared_separators & set(line.text)
    ]


def _split_at_separator(line: Line) -> list[str]:
    """Split at the line's strongest separator, so that "|P,W|" is one cell and ",," holds an empty one."""
    text = line.text.strip().lower()
    inner = _unpadded(line)
    if "|" in inner:
        return text.removeprefix("|").removesuffix("|").split("|")
    # Commas join the things of one cell in "-.W,G.-", and separate the cells in ".,W,.".
    dots_separate = any("." in cell and cell.strip() != "." for cell in inner.split(","))
    separators = ";." if dots_separate else ";,."
    for separator in separators:
        if separator in inner:
            return text.split(separator)
    if len(inner.split()) < 2:  # in ",,W," the separators all look like padding
        for separator in ";,":
            if separator in text:
                return text.split(separator)
    return inner.split()


def _unpadded(line: Line) -> str:
    """Return the line in lower case, without the separators that a spreadsheet adds at its ends."""
    return line.text.strip().strip(",;").strip().lower()


def _is_rectangle(rows: list[list[str]]) -> bool:
    return len(set(map(len, rows))) == 1

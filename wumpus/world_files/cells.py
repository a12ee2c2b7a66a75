"""Splitting a grid's lines into cells."""

from __future__ import annotations

import re
from typing import NamedTuple

from wumpus.world_files.layout import Line
from wumpus.world_files.things import EMPTY_MARK


class Row(NamedTuple):
    line: Line
    cells: list[str]  # in lower case, with a space between a cell's words; "" where nothing is written


def split_rows(lines: list[Line], stated_width: int | None) -> list[Row]:
    """A row for each line. Where the text shows that a square is empty, its cell is "-" and not ""."""
    if is_packed(lines):  # where a line of dashes is a row of empty squares, and not a ruled line
        texts = {line: _unpadded(line) for line in lines if not line.is_blank}
        return [Row(line, [*text]) for line, text in texts.items() if not (line.is_ruled and text.strip("-"))]
    lines = [line for line in lines if not line.is_ruled]
    drawn = [line for line in lines if not line.is_blank]
    rows = (
        _barred(drawn, stated_width) or _dots_as_squares(drawn, stated_width) or _tabbed(lines, stated_width)
    )
    if rows is None:
        # A blank line can be a row only if it has the rows' own separator.
        separators = {each for each in ",;" if all(each in line.text for line in drawn)}
        rows = [
            Row(line, separated(line)) for line in lines if not line.is_blank or separators & {*line.text}
        ]
    return [Row(line, [*map(tidy_cell, cells)]) for line, cells in rows]


def tidy_cell(text: str) -> str:
    return " ".join(re.findall(r"[^\s,+/&]+", text.lower()))


def is_packed(lines: list[Line]) -> bool:
    """Whether most lines have no separator, as in "--P-", so that each character is a square."""
    # Without a mark for empty squares, "PG,," is no padded row but a spreadsheet's row of three cells.
    texts = [
        _unpadded(line) if re.search("[-*]", line.text) else line.text.strip(" ")
        for line in lines
        if not (line.is_blank or line.is_ruled)
    ]
    return 2 * sum(1 for text in texts if re.fullmatch(r"[^\s,;|.]{2,}", text)) > len(texts)


def unclear(line: Line, blank: str, otherwise: str) -> ValueError:
    return line.fault(
        f"{blank} may be part of the board, or {otherwise}; to keep it write - in one of its cells, "
        "and otherwise delete it"
    )


def _unpadded(line: Line) -> str:
    return line.text.strip().strip(",;").strip().lower()


def _barred(lines: list[Line], stated_width: int | None) -> list[Row] | None:
    """Bars on both sides show where the board ends. Otherwise a last bar may precede a blank cell."""
    texts = [_unpadded(line) for line in lines]
    if all(re.fullmatch(r"\|.*\|", text) for text in texts):
        rows = [[cell.strip() or "-" for cell in text[1:-1].split("|")] for text in texts]
    elif all("|" in text and not EMPTY_MARK.search(text) for text in texts):
        rows = [text.split("|") for text in texts]
        if not any(row[0] for row in rows) and stated_width != len(rows[0]):
            if stated_width is None:
                raise unclear(lines[0], "the blank first column", "the outside of its wall")
            rows = [row[1:] for row in rows]
    else:
        return None
    return list(map(Row, lines, rows))


def _dots_as_squares(lines: list[Line], stated_width: int | None) -> list[Row] | None:
    """In ".P.." and ". P . ." a dot is an empty square, where in "-.P.-.-" it is a separator."""
    texts = [_unpadded(line) for line in lines]
    if not all(re.fullmatch(r"[pwgasb.\s]+", text) for text in texts):
        return None
    between = [[cell.strip() or "-" for cell in text.split(".")] for text in texts]
    spaced = any(len(text.split()) > 1 for text in texts)
    squares = [
        ["-" if cell == "." else cell for cell in (text.split() if spaced else text)] for text in texts
    ]
    if not any("-" in row for row in between) or any("." in cell for row in squares for cell in row):
        return None
    if squares != between and _is_rectangle(between):
        if not _is_rectangle(squares) or stated_width not in (None, len(squares[0])):
            return None
        if stated_width is None:
            raise lines[0].fault(
                f"a dot may be an empty square or a separator, so the board is {len(squares[0])} or "
                f"{len(between[0])} wide; put its size on a line before it, such as "
                f"'size {len(squares[0])} {len(lines)}'"
            )
    return list(map(Row, lines, squares))


def _tabbed(lines: list[Line], stated_width: int | None) -> list[Row] | None:
    """Tabs count as spaces, except where they alone show the empty cells, as in a spreadsheet's rows."""
    rows = [Row(line, line.text.lower().split("\t")) for line in lines if line.text.strip(" ")]
    if not all(len(cells) > 1 and all(len(cell.split()) < 2 for cell in cells) for _, cells in rows):
        return None
    words = [line.text.split() for line, _ in rows if not line.is_blank]
    text = " ".join(line.text.lower() for line in lines)
    if re.search("[|;,.]", text) or (EMPTY_MARK.search(text) and _is_rectangle(words)):
        return None
    marked = {tuple(x for x, cell in enumerate(cells) if cell.strip()) for _, cells in rows} - {()}
    if len(marked) > 1 or stated_width == len(rows[0].cells):
        return rows
    has_blanks = not all(cell.strip() for _, cells in rows for cell in cells)
    if has_blanks and stated_width is None and not EMPTY_MARK.search(text):
        raise unclear(rows[0].line, "a blank between tabs", "only spacing")
    return None


def separated(line: Line) -> list[str]:
    """Split at the line's strongest separator, so that "|P,W|" is one cell and ",," holds an empty one."""
    text, inner = line.text.strip().lower(), _unpadded(line)
    if "|" in inner:
        return text.removeprefix("|").removesuffix("|").split("|")
    lone = len(inner.split()) < 2  # as in ",,W,"
    # Commas join the things of one cell in "-.W,G.-", and separate the cells in ".,W,.".
    dots_separate = any("." in cell and cell.strip() != "." for cell in inner.split(","))
    separator = next((each for each in (";." if dots_separate else ";,.") if each in inner), None)
    separator = separator or next((each for each in ";," if lone and each in text), None)
    return text.split(separator) if separator else inner.split()


def _is_rectangle(rows: list[list[str]]) -> bool:
    return len(set(map(len, rows))) == 1

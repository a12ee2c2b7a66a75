"""The parser for grids: which rows and columns are the board's, and what stands on it."""

from __future__ import annotations

import re
from collections import Counter

from wumpus.board import Board
from wumpus.world_files.cells import Row, split_rows, unclear
from wumpus.world_files.layout import Draft, Layout, Line, board_on

_THINGS = {"p": "pit", "w": "wumpus", "g": "gold", "a": "start", "s": "start"}


def parse_grid(lines: list[Line]) -> Layout:
    """`lines` include those of separators alone, which may be rows of the board."""
    first, stated = next(line for line in lines if not line.is_blank), None
    if re.match(r"\s*(size\W*)?[0-9]", first.text.lower()):
        stated = board_on(first, first.numbers("the size", 1, 2, after=int(first.words[0] == "size")))
        lines = [line for line in lines if line.number > first.number]
    if all(line.is_blank for line in lines):
        raise first.fault("the world ends here, and has only a size")
    rows = split_rows(lines, stated.width if stated else None)
    if not any(any(row.cells) for row in rows):
        raise lines[-1].fault("the world ends here, and has no wumpus")
    rows = _without_padding(rows, stated)
    width, height = len(rows[0].cells), len(rows)
    if stated and stated != (width, height):
        raise first.fault(f"the size is {stated}, but the grid is {width}x{height}")
    draft = Draft(board_on(first, [width, height]))
    for y, (line, cells) in zip(range(height, 0, -1), rows, strict=True):
        for x, cell in enumerate(cells, 1):
            for thing in dict.fromkeys(_THINGS[letter] for letter in cell if letter in _THINGS):
                draft.place(thing, x, y, line)
    return draft.finish(rows[-1].line)


def _without_padding(rows: list[Row], stated: Board | None) -> list[Row]:
    """Tell the board's blank rows and columns from a spreadsheet's empty rows and trailing separators."""
    written = [row for row in rows if any(row.cells)]
    ((width, _),) = Counter(len(row.cells) for row in written).most_common(1)
    _check_width(written, width)
    used = [x for x in range(width) if any(row.cells[x] for row in written)]
    cells = [cell for row in written for cell in row.cells[used[0] : used[-1] + 1]]
    # Who writes - in every empty square does not mean a blank cell as one.
    dashed = all(cells) and any(not cell.strip("-_") for cell in cells)
    top, bottom = written[0].line.number, written[-1].line.number
    between = [row for row in rows if top <= row.line.number <= bottom]
    rows = [row for row in rows if top <= row.line.number <= bottom or len(row.cells) == width]

    if stated:
        fitting = (each for each in (written, between, rows) if len(each) == stated.height)
        rows, kept = next(fitting, written if dashed else between), max(stated.width, used[-1] + 1)
    elif dashed:
        rows, kept = written, used[-1] + 1
        if used[0]:
            raise unclear(written[0].line, "the blank first column", "a margin")
    else:
        kept = width
        for line, _ in rows:
            if not top <= line.number <= bottom:
                raise unclear(line, "this blank row", "a spreadsheet's empty row")
        if used[-1] + 1 < width:
            raise unclear(written[0].line, "the blank last column", "a separator that ends each line")
    _check_width(rows, width)
    return [Row(line, cells[:kept]) for line, cells in rows]


def _check_width(rows: list[Row], width: int) -> None:
    for line, cells in rows:
        if len(cells) != width:
            raise line.fault(f"this row has {len(cells)} cells, and others have {width}")

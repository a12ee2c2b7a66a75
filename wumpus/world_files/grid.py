"""The reader for grids: which rows and columns are the board's, and what stands on it."""

from __future__ import annotations

import re
from collections import Counter
from itertools import groupby

from wumpus.board import MAX_SIDE, Board
from wumpus.world_files.cells import Row, split_rows, unclear
from wumpus.world_files.draft import Draft
from wumpus.world_files.layout import ONE_WORLD, Line, Reading, board_on
from wumpus.world_files.orientation import TOP_DOWN, Orientation
from wumpus.world_files.things import refuse_lacking, things_in


def parse_grid(lines: list[Line], orientation: Orientation | None, is_csv: bool) -> Reading:
    """`lines` include ruled ones and those of separators alone, which may be rows of the board."""
    first, stated = next(line for line in lines if not (line.is_blank or line.is_ruled)), None
    if is_size_line(first):
        stated = board_on(
            first, first.numbers("the size", 1, 2, words=first.words[first.words[0] == "size" :])
        )
        lines = [line for line in lines if line.number > first.number]
    if all(line.is_blank or line.is_ruled for line in lines):
        raise first.fault("the world ends here, and has only a size")
    rows = split_rows(lines, stated.width if stated else None)
    check_cells(rows)
    if not any(any(row.cells) for row in rows):
        raise lines[-1].fault("the world ends here, and has no wumpus")
    rows = _without_padding(rows, stated, is_csv)
    width, height = len(rows[0].cells), len(rows)
    if stated and stated != (width, height):
        raise first.fault(f"the size is {stated}, but the grid is {width}x{height}")
    if not stated:
        refuse_several_grids(rows)
    draft = draw(rows, orientation if orientation and orientation.row_before_column else TOP_DOWN)
    if not stated and not any(row.cells[-1] for row in rows):
        draft.warn(
            "a blank last column",
            f"the blank last column is read as squares, so the board is {draft.board}; to keep it write - in "
            "one of its cells, and otherwise delete it",
        )
    return draft.finish(rows[-1].line)


def is_size_line(line: Line) -> bool:
    return re.match(r"\s*(size\W*)?[0-9]", line.text.lower()) is not None


def check_cells(rows: list[Row]) -> None:
    widths = [width for row in rows if (width := sum(map(bool, row.cells)))]
    if max([len(widths), *widths]) > MAX_SIDE:  # refused before the slower checks
        board_on(rows[0].line, [max(widths), len(widths)])
    refuse_lacking((line, " ".join(cells)) for line, cells in rows)
    for line, cells in rows:
        if is_size_line(line):
            raise line.fault(f"expected a row of the grid, not {line.text[:30]!r}; {ONE_WORLD}")
        for cell in cells:
            if things_in(cell) is None:
                raise line.fault(
                    f"{cell.upper()[:30]!r} is no cell; use P, W, G, A for the start, B and S for breeze and "
                    "stench, and - for empty"
                )


def draw(rows: list[Row], orientation: Orientation) -> Draft:
    """A draft with the things of these rows, which have passed `check_cells`."""
    width = _check_width(rows)
    draft = Draft(board_on(rows[0].line, [width, len(rows)]), orientation)
    for row, (line, cells) in enumerate(rows, orientation.origin):
        for column, cell in enumerate(cells, orientation.origin):
            for thing in things_in(cell) or ():
                draft.place(thing, row, column, line)
    return draft


def refuse_several_grids(rows: list[Row]) -> None:
    """Blocks of rows that lie apart, and each hold a wumpus, are more likely two worlds than one."""
    blocks = groupby(enumerate(rows), lambda pair: pair[1].line.number - pair[0])
    starts = []
    for block in ([row for _, row in pairs] for _, pairs in blocks):
        things = things_in(" ".join(cell for row in block for cell in row.cells)) or ()
        if len(block) > 1 and "wumpus" in things:
            starts.append(block[0].line)
    if len(starts) > 1:
        raise starts[1].fault(f"a second grid may start here; {ONE_WORLD}, or else remove the gap")


def _without_padding(rows: list[Row], stated: Board | None, is_csv: bool) -> list[Row]:
    """Tell the board's blank rows and columns from a spreadsheet's empty rows and trailing separators."""
    written = [row for row in rows if any(row.cells)]
    width = _check_width(written)
    used = [x for x in range(width) if any(row.cells[x] for row in written)]
    cells = [cell for row in written for cell in row.cells[used[0] : used[-1] + 1]]
    # Who writes - in every empty square does not mean a blank cell as one.
    dashed = all(cells) and any(things_in(cell) == [] for cell in cells)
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
        if used[-1] + 1 < width and not is_csv:  # in CSV, a cell follows every separator
            raise unclear(written[0].line, "the blank last column", "a separator that ends each line")
    _check_width(rows, width)
    return [Row(line, cells[:kept]) for line, cells in rows]


def _check_width(rows: list[Row], width: int | None = None) -> int:
    """The number of cells in each row. By default most rows are taken to be right."""
    width = width or Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    for line, cells in rows:
        if len(cells) != width:
            raise line.fault(f"this row has {len(cells)} cells, and others have {width}")
    return width

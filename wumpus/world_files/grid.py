"""The reader for drawn grids: which rows and columns are the board's, and what stands on it.

    size 4 3          3 | W | G |   |   |
    W G - -           2 |   |   |   |   |
    - - - -           1 |   |   | P |   |
    A - P -               1   2   3   4

The size line and the numbers on the axes are optional. Where they are given, they settle whether a blank row
or column is part of the board, and they show that the file was not cut off.
"""

from __future__ import annotations

import re
from collections import Counter

from wumpus.board import MAX_SIDE, Board
from wumpus.world_files.cells import Row, ambiguous_blank, column_numbers, split_rows
from wumpus.world_files.draft import BOTTOM_UP, TOP_DOWN, Draft, Orientation, Reading, ask_for_orientation
from wumpus.world_files.lines import ONE_WORLD, Line, refuse_unsupported, things_in, with_content


def read_grid(
    lines: list[Line], row_numbers: list[int], orientation: Orientation | None, is_csv: bool
) -> Reading:
    """Read a grid from the lines below the titles, whose `row_numbers`, if any, have been taken off.

    The lines include ruled ones and those of separators alone, which may be rows of the board.
    """
    first = with_content(lines)[0]
    lines, n_columns = _without_column_numbers(lines)
    lines, stated = _without_size_line(lines)
    if not with_content(lines):
        raise first.error("the world ends here, and has only a size")
    if not stated and n_columns and row_numbers:
        stated = first.board(n_columns, len(row_numbers))

    rows = split_rows(lines, stated.width if stated else n_columns)
    check_cells(rows)
    if not any(any(row.cells) for row in rows):
        raise lines[-1].error("the world ends here, and has no wumpus")
    rows = _without_padding(rows, stated, is_csv)
    _check_sides(rows, first, stated, n_columns, len(row_numbers))
    if not stated:
        refuse_several_grids(rows)

    draft = _oriented_draft(rows, row_numbers, orientation)
    if not stated and not any(row.cells[-1] for row in rows):
        draft.warn(
            "a blank last column",
            f"the blank last column is read as squares, so the board is {draft.board}; to keep it write - in "
            "one of its cells, and otherwise delete it",
        )
    if not stated and not row_numbers:
        warn_of_missing(draft)
    return draft.finish()


def is_size_line(line: Line) -> bool:
    """Whether the line starts as a size does: "4", "size 5 4"."""
    return re.match(r"\s*(size\W*)?[0-9]", line.text.lower()) is not None


def check_cells(rows: list[Row]) -> None:
    """Refuse a grid that is too large, or has a cell that stands for nothing in this game."""
    widths = [sum(map(bool, row.cells)) for row in rows if any(row.cells)]
    if max([len(widths), *widths]) > MAX_SIDE:
        rows[0].line.board(max(widths), len(widths))  # which refuses it, before the slower checks
    refuse_unsupported((line, " ".join(cells)) for line, cells in rows)
    for line, cells in rows:
        if is_size_line(line):
            raise line.error(f"expected a row of the grid, not {line.text[:30]!r}; {ONE_WORLD}")
        for cell in cells:
            if things_in(cell) is None:
                raise line.error(
                    f"{cell.upper()[:30]!r} is no cell; use P, W, G, A for the start, B and S for breeze and "
                    "stench, and - for empty"
                )


def draft_of_rows(rows: list[Row], orientation: Orientation) -> Draft:
    """Return a draft with the things of these rows, which have passed `check_cells`."""
    width = _common_width(rows)
    draft = Draft(rows[0].line.board(width, len(rows)), orientation)
    for row, (line, cells) in enumerate(rows, orientation.origin):
        for column, cell in enumerate(cells, orientation.origin):
            for thing in things_in(cell) or ():
                draft.place(thing, row, column, line)
    return draft


def refuse_several_grids(rows: list[Row]) -> None:
    """Refuse blocks of rows that lie apart and each hold a wumpus: they are more likely two worlds than one.

    In a file with no wumpus the gold serves as the sign, and with no gold either, a pit.
    """
    blocks: list[list[Row]] = []
    for row in rows:
        if blocks and row.line.number == blocks[-1][-1].line.number + 1:
            blocks[-1].append(row)
        else:
            blocks.append([row])
    everything = _things_in_rows(rows)
    sign = next((thing for thing in ("wumpus", "gold") if thing in everything), "pit")
    worlds = [block for block in blocks if len(block) > 1 and sign in _things_in_rows(block)]
    if len(worlds) > 1:
        raise worlds[1][0].line.error(f"a second grid may start here; {ONE_WORLD}, or else remove the gap")


def warn_of_missing(draft: Draft) -> None:
    """Warn of a grid with no wumpus or no gold, in a file that does not show that the grid is whole."""
    for thing in draft.missing():
        draft.warn(
            f"no {thing}",
            f"the grid has no {thing}; if none of it is missing, put a line 'size {draft.board}' before it",
        )


def _things_in_rows(rows: list[Row]) -> list[str]:
    return things_in(" ".join(cell for row in rows for cell in row.cells)) or []


def _without_column_numbers(lines: list[Line]) -> tuple[list[Line], int | None]:
    """Return the lines without the column numbers above or below the rows, and how many columns they name."""
    written = with_content(lines)
    edges = [*written[:2], written[-1]] if is_size_line(written[0]) else [written[0], written[-1]]
    axes = [line for line in edges if column_numbers(line)]
    if not axes:
        return lines, None
    if column_numbers(axes[0]) != column_numbers(axes[-1]):
        raise axes[-1].error(f"these column numbers differ from those on line {axes[0].number}")
    return [line for line in lines if line not in axes], len(column_numbers(axes[0]))


def _without_size_line(lines: list[Line]) -> tuple[list[Line], Board | None]:
    """Return the lines below the size line and the board that it states, or all the lines and None."""
    first = next((line for line in lines if line.has_content), None)
    if first is None or not is_size_line(first):
        return lines, None
    words = first.words[1:] if first.words[0] == "size" else first.words
    sides = first.numbers("the size", 1, 2, words=words)
    return [line for line in lines if line.number > first.number], first.board(sides[0], sides[-1])


def _check_sides(
    rows: list[Row], first: Line, stated: Board | None, n_columns: int | None, n_rows: int
) -> None:
    """Refuse a grid that disagrees with the numbers on its axes or with its size line."""
    width, height = len(rows[0].cells), len(rows)
    if n_columns and n_columns != width:
        raise rows[0].line.error(f"{n_columns} columns are numbered, but the grid has {width}")
    if n_rows and n_rows != height:
        raise rows[0].line.error(f"{n_rows} rows are numbered, but the grid has {height}")
    if stated and stated != (width, height):
        raise first.error(f"the size is {stated}, but the grid is {width}x{height}")


def _oriented_draft(rows: list[Row], row_numbers: list[int], asked: Orientation | None) -> Draft:
    """Return the draft of a grid, whose top row is first unless its numbers or the user say otherwise."""
    if asked and not asked.row_before_column:
        asked = None  # "xy" says nothing of a grid
    if not row_numbers:
        return draft_of_rows(rows, asked or TOP_DOWN)
    if row_numbers[0] > row_numbers[-1]:
        draft = draft_of_rows(rows, TOP_DOWN)
        if asked and not asked.from_top:
            draft.ignore_orientation("the row numbers show that the top row is first")
        return draft
    if asked:
        return draft_of_rows(rows, asked)
    doubt = rows[0].line.error(
        f"the row numbers grow down the page, so row {row_numbers[0]} may be the top or the bottom"
    )
    raise ask_for_orientation(
        doubt, (TOP_DOWN, BOTTOM_UP), lambda orientation: draft_of_rows(rows, orientation).finish()
    )


def _without_padding(rows: list[Row], stated: Board | None, is_csv: bool) -> list[Row]:
    """Return the board's rows and columns, without a spreadsheet's empty rows and trailing separators."""
    written = [row for row in rows if any(row.cells)]
    width = _common_width(written)
    used_columns = [x for x in range(width) if any(row.cells[x] for row in written)]
    left, right = used_columns[0], used_columns[-1] + 1
    top, bottom = written[0].line.number, written[-1].line.number

    # If empty squares are written as "-", a blank cell is padding and no square.
    cells = [cell for row in written for cell in row.cells[left:right]]
    marks_empty_squares = all(cells) and any(things_in(cell) == [] for cell in cells)
    with_inner_blanks = [row for row in rows if top <= row.line.number <= bottom]
    with_all_blanks = [row for row in rows if top <= row.line.number <= bottom or len(row.cells) == width]

    if stated:
        n_columns = max(stated.width, right)
        rows = written if marks_empty_squares else with_inner_blanks
        for candidate in written, with_inner_blanks, with_all_blanks:
            if len(candidate) == stated.height:
                rows = candidate
                break
    elif marks_empty_squares:
        n_columns = right
        rows = written
        if left > 0:
            raise ambiguous_blank(written[0].line, "the blank first column", "a margin")
    else:
        n_columns = width
        rows = with_all_blanks
        for line, _ in rows:
            if not top <= line.number <= bottom:
                raise ambiguous_blank(line, "this blank row", "a spreadsheet's empty row")
        if right < width and not is_csv:  # in CSV, a cell follows every separator
            raise ambiguous_blank(written[0].line, "the blank last column", "a separator that ends each line")
    _check_width(rows, width)
    return [Row(line, cells[:n_columns]) for line, cells in rows]


def _common_width(rows: list[Row]) -> int:
    """Return the number of cells in each row. If rows differ, an error blames one of the minority."""
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    _check_width(rows, width)
    return width


def _check_width(rows: list[Row], width: int) -> None:
    for line, cells in rows:
        if len(cells) != width:
            raise line.error(f"this row has {len(cells)} cells, and others have {width}")

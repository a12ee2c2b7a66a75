"""Boards as text, in plain ASCII, so that any terminal or log can show them. Inner walls are made of #.

  +------+------+
2 | W    | P G  |
  +######+------+
1 | >    #      |
  +------+------+
     1      2
"""

from __future__ import annotations

import math
from collections.abc import Container, Mapping, Sequence
from itertools import zip_longest

from wumpus.board import Board, Wall
from wumpus.render.scene import Scene
from wumpus.terms import Heading, Square

ARROWS = {Heading.NORTH: "^", Heading.EAST: ">", Heading.SOUTH: "v", Heading.WEST: "<"}
WALL_MARK = "#"

_MARKS_ON_A_LINE = 3
_MIN_CELL_WIDTH = 4
_GAP = 3  # spaces between blocks that stand side by side


def text_scene(scene: Scene) -> str:
    """Return the scene's board, with its captions below."""
    return "\n".join([text_board(scene.board, scene_marks(scene), scene.rules.walls), *scene.captions])


def scene_marks(scene: Scene) -> dict[Square, list[str]]:
    """Return the marks on each square that has any: P, W, x for a dead wumpus, G, and the agent's arrow."""
    squares_of_mark = {
        "P": scene.pits,
        "W": scene.wumpuses,
        "x": scene.dead_wumpuses,
        "G": scene.golds,
        ARROWS[scene.heading]: (scene.square,),
    }
    marks: dict[Square, list[str]] = {}
    for mark, squares in squares_of_mark.items():
        for square in squares:
            marks.setdefault(square, []).append(mark)
    return marks


def text_board(board: Board, marks: Mapping[Square, Sequence[str]], walls: Sequence[Wall] = ()) -> str:
    """Return a ruled and numbered board with these marks. Every square is as large as the fullest needs."""
    most_marks = max(map(len, marks.values()), default=0)
    lines_per_row = max(1, math.ceil(most_marks / _MARKS_ON_A_LINE))
    texts = {}  # by square, and by line within the square
    for square, its_marks in marks.items():
        for line in range(lines_per_row):
            first = line * _MARKS_ON_A_LINE
            texts[square, line] = " ".join(its_marks[first : first + _MARKS_ON_A_LINE])

    width = max([_MIN_CELL_WIDTH, *map(len, texts.values())])
    margin = max(2, len(str(board.height)))
    columns = range(1, board.width + 1)
    closed = set(walls)

    def rule_above(y: int) -> str:
        return " " * (margin + 1) + ruled_line(board, y, width + 2, closed)

    lines = [rule_above(board.height)]
    for y in range(board.height, 0, -1):
        for line in range(lines_per_row):
            row_number = str(y) if line == 0 else ""
            cells = [f" {texts.get(((x, y), line), ''):{width}} " for x in columns]
            lines.append(f"{row_number:>{margin}} {ruled_row(cells, y, closed)}")
        lines.append(rule_above(y - 1))
    column_numbers = " ".join(f"{x:^{width + 2}}" for x in columns)
    lines.append(" " * (margin + 2) + column_numbers.rstrip())
    return "\n".join(lines)


def ruled_line(board: Board, y: int, cell_width: int, walls: Container[Wall]) -> str:
    """Return the line between the rows y and y + 1, such as +----+####+."""
    line = "+"
    for x in range(1, board.width + 1):
        mark = WALL_MARK if ((x, y), (x, y + 1)) in walls else "-"
        line += mark * cell_width + "+"
    return line


def ruled_row(cells: Sequence[str], y: int, walls: Container[Wall]) -> str:
    """Return the cells of row y with the lines between them, such as | P  #    |."""
    row = "|"
    for x, cell in enumerate(cells, 1):
        row += cell + (WALL_MARK if ((x, y), (x + 1, y)) in walls else "|")
    return row


def side_by_side(blocks: Sequence[str]) -> str:
    """Return blocks of lines as one block, in which they stand next to each other."""
    columns = [block.splitlines() for block in blocks]
    widths = [max(map(len, column)) + _GAP for column in columns]
    rows = zip_longest(*columns, fillvalue="")
    return "\n".join("".join(map(str.ljust, row, widths)).rstrip() for row in rows)

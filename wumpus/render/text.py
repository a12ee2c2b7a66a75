"""Boards as text. It is plain ASCII, so that any terminal or log can show it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import zip_longest

from wumpus.board import Board
from wumpus.render.scene import Scene
from wumpus.terms import Heading, Square

ARROWS = {Heading.NORTH: "^", Heading.EAST: ">", Heading.SOUTH: "v", Heading.WEST: "<"}

_MARKS_ON_A_LINE = 3


def text_board(board: Board, marks: Mapping[Square, Sequence[str]]) -> str:
    n_lines = max(1, -(-max(map(len, marks.values()), default=0) // _MARKS_ON_A_LINE))
    texts = {
        (square, line): " ".join(cell[line * _MARKS_ON_A_LINE :][:_MARKS_ON_A_LINE])
        for square, cell in marks.items()
        for line in range(n_lines)
    }
    width, margin = max([4, *map(len, texts.values())]), max(2, len(str(board.height)))
    columns = range(1, board.width + 1)
    fence = " " * margin + " +" + ("-" * (width + 2) + "+") * board.width
    lines = [fence]
    for y in range(board.height, 0, -1):
        for line in range(n_lines):
            row = "".join(f" {texts.get(((x, y), line), ''):{width}} |" for x in columns)
            lines.append(f"{'' if line else y:>{margin}} |{row}")
        lines.append(fence)
    lines.append(" " * (margin + 2) + "".join(f"{x:^{width + 2}} " for x in columns).rstrip())
    return "\n".join(lines)


def text_scene(scene: Scene) -> str:
    return "\n".join([text_board(scene.board, scene_marks(scene)), *scene.captions])


def scene_marks(scene: Scene) -> dict[Square, list[str]]:
    marks: dict[Square, list[str]] = {}
    things = {"P": scene.pits, "W": scene.wumpuses, "x": scene.dead_wumpuses, "G": scene.golds}
    for mark, squares in (things | {ARROWS[scene.heading]: (scene.square,)}).items():
        for square in squares:
            marks.setdefault(square, []).append(mark)
    return marks


def side_by_side(blocks: Sequence[str]) -> str:
    columns = [block.splitlines() for block in blocks]
    widths = [max(map(len, column)) + 3 for column in columns]
    rows = zip_longest(*columns, fillvalue="")
    return "\n".join("".join(map(str.ljust, row, widths)).rstrip() for row in rows)

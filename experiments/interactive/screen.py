"""A game in progress, laid out for a terminal. Of several layouts, the fullest that fits is shown."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from belief import WumpusBelief
from belief.render.heat_maps import percent
from wumpus import Game
from wumpus.board import Board
from wumpus.render.text import ARROWS, scene_marks, side_by_side, text_board
from wumpus.terms import Square

PERCEIVED = ("A", "A?", "V", "B", "S", "G")  # the marks of the textbook's map that draw no conclusions

Marks = Mapping[Square, Sequence[str]]


def knowledge_text(belief: WumpusBelief, with_belief: bool, columns: int, lines: int) -> str:
    board, agent = belief.rules.bounding_board, "A" if belief.heading is None else ARROWS[belief.heading]
    shown = {
        mark.replace("A", agent): at
        for mark, at in belief.marks().items()
        if with_belief or mark in PERCEIVED
    }
    marks = {square: [mark for mark in shown if shown[mark][i]] for i, square in enumerate(board.squares)}
    centre = board.square_at(int(belief.grid("agent").argmax()))
    layouts = _layouts(board, marks, centre, belief if with_belief else None)
    return _first_that_fits(layouts, columns, lines)


def world_text(game: Game, columns: int, lines: int) -> str:
    return _first_that_fits(
        _layouts(game.rules.board, scene_marks(game.scene()), game.square, None), columns, lines
    )


def _layouts(board: Board, marks: Marks, centre: Square, belief: WumpusBelief | None) -> Iterator[str]:
    """With fences, then without, and then ever less of the board round the agent."""
    fenced = text_board(board, marks)
    yield f"{fenced}\n{belief.heat_maps()}" if belief else fenced
    for side in range(max(board), 0, -1):
        xs, ys = (_window(middle, side, length) for middle, length in zip(centre, board, strict=True))
        plain = _plain_grid(
            {square: "".join(_without_the_obvious(each)) for square, each in marks.items()}, xs, ys
        )
        if belief is None:
            yield plain
            continue
        heat_maps = [
            f"{name.title()}, %\n"
            + _plain_grid({at: percent(p) for at in board.squares if (p := chance(at))}, xs, ys)
            for name, chance in (("pit", belief.p_pit), ("wumpus", belief.p_wumpus))
        ]
        if side == max(board):
            yield side_by_side([fenced, "\n".join(heat_maps)])
        yield f"{plain}\n{side_by_side(heat_maps)}"
        yield side_by_side([f"\n{plain}", *heat_maps])


def _without_the_obvious(marks: Sequence[str]) -> list[str]:
    """A square that the agent has been on is safe."""
    is_visited = {"V", "A", *ARROWS.values()} & set(marks)
    return [each for each in marks if not (is_visited and each == "OK")]


def _window(middle: int, side: int, length: int) -> range:
    first = max(min(middle - side // 2, length - side + 1), 1)
    return range(first, min(first + side, length + 1))


def _plain_grid(cells: Mapping[Square, str], xs: range, ys: range) -> str:
    rows = [[str(y), *(cells.get((x, y)) or "." for x in xs)] for y in reversed(ys)] + [["", *map(str, xs)]]
    widths = [max(2, *map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(" ".join(map(str.rjust, row, widths)) for row in rows)


def _first_that_fits(layouts: Iterator[str], columns: int, lines: int) -> str:
    for text in layouts:
        if text.count("\n") < lines and max(map(len, text.splitlines())) <= columns:
            break
    return text

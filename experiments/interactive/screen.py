"""A game in progress, laid out for a terminal. Of several layouts, the fullest that fits is shown."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence

from belief import WumpusBelief
from belief.views import caveats, map_marks, percent
from wumpus import Game, Rules
from wumpus.board import Board, Wall
from wumpus.render.text import ARROWS, WALL_MARK, scene_marks, side_by_side, text_board
from wumpus.terms import Square

PERCEIVED = ("A", "A?", "V", "B", "S", "G")  # the marks of the textbook's map that draw no conclusions

Marks = Mapping[Square, Sequence[str]]


def knowledge_text(belief: WumpusBelief, with_belief: bool, columns: int, lines: int) -> str:
    """Return a map of what the player has perceived, and `with_belief` also of what follows from it."""
    board = belief.rules.bounding_board
    agent = "A" if belief.heading is None else ARROWS[belief.heading]
    marks: dict[Square, list[str]] = {square: [] for square in board.squares}
    for mark, is_marked in map_marks(belief).items():
        if with_belief or mark in PERCEIVED:
            for square in board.squares_with(is_marked):
                marks[square].append(mark.replace("A", agent))
    centre = board.square_at(int(belief.grid("agent").argmax()))
    layouts = _layouts(belief.rules, marks, centre, belief if with_belief else None)
    return _first_that_fits(layouts, columns, lines)


def world_text(game: Game, columns: int, lines: int) -> str:
    """Return a map of the true world, for when the game is over."""
    layouts = _layouts(game.rules, scene_marks(game.scene()), game.square, None)
    return _first_that_fits(layouts, columns, lines)


def _layouts(rules: Rules, marks: Marks, centre: Square, belief: WumpusBelief | None) -> Iterator[str]:
    """Yield ever smaller layouts: with lines between the squares, without, and then of less of the board."""
    board = rules.bounding_board
    ruled = text_board(board, marks, rules.walls)
    if belief is None:
        yield ruled
    else:
        yield f"{ruled}\n{belief.heat_maps()}"
    cells = {square: _short_marks(its_marks) for square, its_marks in marks.items()}
    for side in range(max(board), 0, -1):
        xs = _window(centre[0], side, board.width)
        ys = _window(centre[1], side, board.height)
        plain = _plain_grid(cells, xs, ys, rules.walls)
        if belief is None:
            yield plain
            continue
        heat_maps = [
            _heat_map("Pit", belief.p_pit, board, xs, ys),
            _heat_map("Wumpus", belief.p_wumpus, board, xs, ys),
        ]
        arrangements = [f"{plain}\n{side_by_side(heat_maps)}", side_by_side([f"\n{plain}", *heat_maps])]
        if side == max(board):
            arrangements.insert(0, side_by_side([ruled, "\n".join(heat_maps)]))
        for text in arrangements:
            yield "\n".join([text, *caveats(belief)])


def _short_marks(marks: Sequence[str]) -> str:
    """Join a square's marks, without the "OK" of a square that the agent has been on."""
    if {"V", "A", *ARROWS.values()} & set(marks):
        return "".join(mark for mark in marks if mark != "OK")
    return "".join(marks)


def _window(middle: int, side: int, length: int) -> range:
    """Return `side` coordinates round `middle`, moved so that they lie within 1 to `length`."""
    first = max(min(middle - side // 2, length - side + 1), 1)
    return range(first, min(first + side, length + 1))


def _heat_map(title: str, probability: Callable[[Square], float], board: Board, xs: range, ys: range) -> str:
    chances = {square: probability(square) for square in board.squares}
    cells = {square: percent(chance) for square, chance in chances.items() if chance > 0}
    return f"{title}, %\n{_plain_grid(cells, xs, ys)}"


def _plain_grid(cells: Mapping[Square, str], xs: range, ys: range, walls: Sequence[Wall] = ()) -> str:
    """Return cells in aligned columns, top row first, with numbered axes. An empty cell shows as a dot."""
    texts = {(x, y): cells.get((x, y)) or "." for x in xs for y in ys}
    widths = {x: max(2, len(str(x)), *(len(texts[x, y]) for y in ys)) for x in xs}
    margin = max(2, len(str(ys[-1])))
    lines = []
    for y in reversed(ys):
        line = str(y).rjust(margin)
        below = " " * margin  # the walls under the row, which get a line only if there are any
        for x in xs:
            line += WALL_MARK if ((x - 1, y), (x, y)) in walls else " "
            line += texts[x, y].rjust(widths[x])
            below += " " + widths[x] * (WALL_MARK if ((x, y - 1), (x, y)) in walls else " ")
        lines.append(line)
        if WALL_MARK in below:
            lines.append(below.rstrip())
    lines.append(" " * margin + "".join(f" {x:>{widths[x]}}" for x in xs))
    return "\n".join(lines)


def _first_that_fits(layouts: Iterator[str], columns: int, lines: int) -> str:
    """Return the first layout that fits the room, or else the last, which is the smallest."""
    for text in layouts:
        if text.count("\n") < lines and max(map(len, text.splitlines())) <= columns:
            break
    return text

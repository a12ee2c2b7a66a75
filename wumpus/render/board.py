"""Drawing a board and what lies on it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from wumpus.board import STRIDES, Board
from wumpus.render.scene import Scene
from wumpus.render.shapes import (
    BLUE,
    GREEN,
    GREY,
    INK,
    MIST,
    ORANGE,
    PAPER,
    SKY,
    VERMILION,
    Box,
    Disc,
    Inset,
    Label,
    Picture,
    Polygon,
    Shape,
    caption,
    stacked,
    tint,
)
from wumpus.terms import Heading, Square

_MARGIN = 16  # for the numbers of rows and columns
_MIN_CAPTION_WIDTH = 230
_SMALLEST_TEXT = 9
ROOM = 448  # pixels for the longer side of a board
NARROW_ROOM = 336  # on a phone


@dataclass(frozen=True)
class Grid:
    """Where the squares of a board lie in a picture. `cell` is a square's side."""

    board: Board
    cell: float

    @classmethod
    def fitting(cls, board: Board, cell: int = 72, room: int = ROOM) -> Grid:
        return cls(board, max(min(cell, room // max(board)), 6))

    def centre(self, square: Square) -> tuple[float, float]:
        x, y = square
        return _MARGIN + (x - 0.5) * self.cell, 1 + (self.board.height - y + 0.5) * self.cell

    def floor(self, square: Square, colour: str) -> Box:
        x, y = self.centre(square)
        return Box(x - self.cell / 2, y - self.cell / 2, self.cell, self.cell, colour)

    def label(
        self, square: Square, text: str, size: float, colour: str = INK, down: float = 0
    ) -> list[Shape]:
        """`size` and `down` are shares of a square. Text that would be too small to read is left out."""
        x, y = self.centre(square)
        return [Label(x, y + down * self.cell, text, size * self.cell, colour)] * (
            size * self.cell >= _SMALLEST_TEXT
        )

    def picture(self, floors: Iterable[Shape], things: Iterable[Shape]) -> Picture:
        (width, height), cell = self.board, self.cell
        lines = [Box(_MARGIN + x * cell, 1, 1, height * cell + 1, MIST) for x in range(width + 1)]
        lines += [Box(_MARGIN, 1 + y * cell, width * cell, 1, MIST) for y in range(height + 1)]
        every = 1 if cell >= 14 else 5
        numbers = [
            Label(self.centre((x, 1))[0], height * cell + 10, str(x), 10, GREY)
            for x in range(every, width + 1, every)
        ]
        numbers += [
            Label(7, self.centre((1, y))[1], str(y), 10, GREY) for y in range(every, height + 1, every)
        ]
        size = _MARGIN + width * cell + 3, _MARGIN + height * cell + 2
        return Picture(*size, [*floors, *lines, *numbers, *things])

    def air(self, square: Square, breeze: bool, stench: bool) -> Iterator[Shape]:
        """A band along the top of a breezy square, and along the bottom of a smelly one."""
        x, y, side, _, _ = self.floor(square, PAPER)
        if breeze:
            yield Box(x, y, side, 0.2 * side, tint(SKY, 0.45))
            yield from self.label(square, "breeze", 0.15, down=-0.39)
        if stench:
            yield Box(x, y + 0.8 * side, side, 0.2 * side, tint(GREEN, 0.35))
            yield from self.label(square, "stench", 0.15, down=0.4)

    def agent(self, square: Square, heading: Heading | None, colour: str = BLUE) -> Shape:
        (x, y), reach = self.centre(square), 0.24 * self.cell
        if heading is None:
            return Disc(x, y, 0.7 * reach, colour)
        dx, dy = STRIDES[heading]
        dart = (1, 0), (-0.8, 0.8), (-0.4, 0), (-0.8, -0.8)  # (ahead, aside)
        return Polygon(
            [(x + reach * (a * dx + b * dy), y + reach * (b * dx - a * dy)) for a, b in dart], colour
        )

    def pit(self, square: Square) -> list[Shape]:
        return [Disc(*self.centre(square), 0.28 * self.cell, INK), *self.label(square, "P", 0.27, PAPER)]

    def gold(self, square: Square, crowded: bool) -> Iterator[Shape]:
        (x, y), reach = self.centre(square), (0.17 if crowded else 0.27) * self.cell
        x += crowded * 0.32 * self.cell
        yield Polygon([(x - reach, y), (x, y - reach), (x + reach, y), (x, y + reach)], ORANGE)
        yield from [Label(x, y, "G", reach)] * (reach >= _SMALLEST_TEXT)


def draw_scene(scene: Scene, room: int = ROOM) -> Picture:
    grid = Grid.fitting(scene.board, room=room)
    air = [shape for at, felt in scene.percepts().items() for shape in grid.air(at, felt.breeze, felt.stench)]
    things: list[Shape] = []
    for pit in scene.pits:
        things += grid.pit(pit)
    wumpuses = (*scene.wumpuses, *scene.dead_wumpuses)
    for wumpus in wumpuses:
        things += _wumpus(
            grid, wumpus, wumpus in scene.wumpuses, crowded=wumpus in (*scene.pits, scene.square)
        )
    for gold in scene.golds:
        things += grid.gold(gold, crowded=gold in (*scene.pits, *wumpuses, scene.square))
    things.append(grid.agent(scene.square, scene.heading, SKY if scene.square in scene.pits else BLUE))
    return captioned(grid.picture(air, things), scene.captions)


def draw_key() -> list[tuple[Picture, str]]:
    """Each symbol of `draw_scene`, and what it means."""
    grid, at = Grid(Board(1, 1), 44), (1, 1)
    symbols: dict[str, Iterable[Shape]] = {
        "the agent, pointing where it faces": [grid.agent(at, Heading.EAST)],
        "pit": grid.pit(at),
        "wumpus": _wumpus(grid, at, alive=True, crowded=False),
        "dead wumpus": _wumpus(grid, at, alive=False, crowded=False),
        "gold": grid.gold(at, crowded=False),
        "breeze": grid.air(at, breeze=True, stench=False),
        "stench": grid.air(at, breeze=False, stench=True),
    }
    return [
        (Picture(grid.cell, grid.cell, [Inset(-_MARGIN, -1, Picture(0, 0, list(shapes)))]), meaning)
        for meaning, shapes in symbols.items()
    ]


def captioned(picture: Picture, lines: Iterable[str]) -> Picture:
    return stacked(picture, *(caption(line, max(picture.width, _MIN_CAPTION_WIDTH)) for line in lines))


def _wumpus(grid: Grid, square: Square, alive: bool, crowded: bool) -> Iterator[Shape]:
    (x, y), reach = grid.centre(square), (0.15 if crowded else 0.25) * grid.cell
    x -= crowded * 0.32 * grid.cell
    horned = (-1, 1), (-1, -1.1), (-0.45, -0.6), (0.45, -0.6), (1, -1.1), (1, 1)
    yield Polygon([(x + reach * a, y + reach * b) for a, b in horned], VERMILION if alive else MIST)
    if reach >= _SMALLEST_TEXT:
        yield Label(x, y + 0.2 * reach, *(("W", 1.1 * reach, PAPER) if alive else ("x", reach, INK)))

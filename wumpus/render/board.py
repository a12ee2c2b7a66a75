"""Drawing a board and what lies on it.

A `Grid` knows where each square lies in the picture, and makes the symbol for each thing. `draw_scene` puts
those together for a world or a game, and a belief's heat maps use the same grid. The sizes of symbols are
shares of a square's side, so that any board can be drawn.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from wumpus.board import STRIDES, Board, Wall
from wumpus.render.picture import (
    BLUE,
    GREEN,
    GREY,
    INK,
    MIST,
    ORANGE,
    PAPER,
    PURPLE,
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
from wumpus.render.scene import Scene
from wumpus.terms import Heading, Square

# Lengths in pixels.
ROOM = 448  # for the longer side of a board
NARROW_ROOM = 336  # for the longer side on a phone
_MARGIN = 16  # for the numbers of rows and columns
_MIN_CAPTION_WIDTH = 230
_SMALLEST_CELL = 6
_SMALLEST_NUMBERED_CELL = 14  # below this, only every fifth row and column is numbered
_SMALLEST_TEXT = 9
_NUMBER_SIZE = 10
_THINNEST_WALL = 3

_WALL_THICKNESS = 0.08  # of a square, and at least _THINNEST_WALL
_ASIDE = 0.32  # of a square: how far a wumpus or a gold moves to make room for another thing
_DART = (1, 0), (-0.8, 0.8), (-0.4, 0), (-0.8, -0.8)  # the agent's corners, as (ahead, aside)
_HORNED_HEAD = (-1, 1), (-1, -1.1), (-0.45, -0.6), (0.45, -0.6), (1, -1.1), (1, 1)  # as (right, down)


@dataclass(frozen=True)
class Grid:
    """Where the squares of a board lie in a picture, and the symbols to put on them."""

    board: Board
    cell: float  # a square's side, in pixels
    walls: tuple[Wall, ...] = ()

    @classmethod
    def fitting(cls, board: Board, cell: int = 72, room: int = ROOM, walls: tuple[Wall, ...] = ()) -> Grid:
        """Return a grid with squares of side `cell`, or smaller ones if the board would exceed `room`."""
        return cls(board, max(min(cell, room // max(board)), _SMALLEST_CELL), walls)

    def centre(self, square: Square) -> tuple[float, float]:
        """Return the middle of a square, in the picture's coordinates."""
        x, y = square
        return _MARGIN + (x - 0.5) * self.cell, 1 + (self.board.height - y + 0.5) * self.cell

    def picture(self, floors: Iterable[Shape], things: Iterable[Shape]) -> Picture:
        """Return the board with its lines, walls and numbers, which lie over `floors` and under `things`."""
        width = self.board.width * self.cell
        height = self.board.height * self.cell
        lines = [Box(_MARGIN + x * self.cell, 1, 1, height + 1, MIST) for x in range(self.board.width + 1)]
        lines += [Box(_MARGIN, 1 + y * self.cell, width, 1, MIST) for y in range(self.board.height + 1)]
        lines += map(self.wall, self.walls)

        every = 1 if self.cell >= _SMALLEST_NUMBERED_CELL else 5
        numbers = []
        for column in range(every, self.board.width + 1, every):
            x, _ = self.centre((column, 1))
            numbers.append(Label(x, height + 10, str(column), _NUMBER_SIZE, GREY))
        for row in range(every, self.board.height + 1, every):
            _, y = self.centre((1, row))
            numbers.append(Label(7, y, str(row), _NUMBER_SIZE, GREY))
        return Picture(_MARGIN + width + 3, _MARGIN + height + 2, [*floors, *lines, *numbers, *things])

    def wall(self, wall: Wall) -> Box:
        """Return a thick line along the side that two squares share."""
        (x1, y1), (x2, y2) = map(self.centre, wall)
        thickness = max(_WALL_THICKNESS * self.cell, _THINNEST_WALL)
        width = self.cell + 1 if x1 == x2 else thickness
        height = self.cell + 1 if y1 == y2 else thickness
        return Box((x1 + x2 + 1 - width) / 2, (y1 + y2 + 1 - height) / 2, width, height, PURPLE)

    def floor(self, square: Square, colour: str) -> Box:
        """Return a whole square in one colour."""
        x, y = self.centre(square)
        return Box(x - self.cell / 2, y - self.cell / 2, self.cell, self.cell, colour)

    def label(
        self, square: Square, text: str, size: float, colour: str = INK, down: float = 0
    ) -> list[Shape]:
        """Return text on a square, or nothing if it would be too small to read.

        Its `size`, and how far `down` from the middle it stands, are shares of the square's side.
        """
        if size * self.cell < _SMALLEST_TEXT:
            return []
        x, y = self.centre(square)
        return [Label(x, y + down * self.cell, text, size * self.cell, colour)]

    def percepts(self, square: Square, breeze: bool, stench: bool) -> list[Shape]:
        """Return a band along the top of a breezy square, and one along the bottom of a smelly square."""
        x, y, side, _, _ = self.floor(square, PAPER)
        shapes: list[Shape] = []
        if breeze:
            shapes.append(Box(x, y, side, 0.2 * side, tint(SKY, 0.45)))
            shapes += self.label(square, "breeze", 0.15, down=-0.39)
        if stench:
            shapes.append(Box(x, y + 0.8 * side, side, 0.2 * side, tint(GREEN, 0.35)))
            shapes += self.label(square, "stench", 0.15, down=0.4)
        return shapes

    def agent(self, square: Square, heading: Heading | None, colour: str = BLUE) -> Shape:
        """Return a dart that points along the heading, or a dot if the heading is unknown."""
        x, y = self.centre(square)
        radius = 0.24 * self.cell
        if heading is None:
            return Disc(x, y, 0.7 * radius, colour)
        dx, dy = STRIDES[heading]
        corners = [
            (x + radius * (ahead * dx + aside * dy), y + radius * (aside * dx - ahead * dy))
            for ahead, aside in _DART
        ]
        return Polygon(corners, colour)

    def pit(self, square: Square) -> list[Shape]:
        """Return a black disc with a P."""
        x, y = self.centre(square)
        return [Disc(x, y, 0.28 * self.cell, INK), *self.label(square, "P", 0.27, PAPER)]

    def wumpus(self, square: Square, alive: bool, crowded: bool = False) -> list[Shape]:
        """Return a horned head. On a square `crowded` by another thing, it is small and to the left."""
        x, y = self.centre(square)
        radius = 0.25 * self.cell
        if crowded:
            x -= _ASIDE * self.cell
            radius = 0.15 * self.cell
        corners = [(x + radius * right, y + radius * down) for right, down in _HORNED_HEAD]
        head = Polygon(corners, VERMILION if alive else MIST)
        if radius < _SMALLEST_TEXT:
            return [head]
        if alive:
            return [head, Label(x, y + 0.2 * radius, "W", 1.1 * radius, PAPER)]
        return [head, Label(x, y + 0.2 * radius, "x", radius)]

    def gold(self, square: Square, crowded: bool = False) -> list[Shape]:
        """Return a diamond. On a square that is `crowded` by another thing, it is small and to the right."""
        x, y = self.centre(square)
        radius = 0.27 * self.cell
        if crowded:
            x += _ASIDE * self.cell
            radius = 0.17 * self.cell
        diamond = Polygon([(x - radius, y), (x, y - radius), (x + radius, y), (x, y + radius)], ORANGE)
        if radius < _SMALLEST_TEXT:
            return [diamond]
        return [diamond, Label(x, y, "G", radius)]


def draw_scene(scene: Scene, room: int = ROOM) -> Picture:
    """Return a picture of the scene with its captions. The board's longer side fits in `room` pixels."""
    grid = Grid.fitting(scene.board, room=room, walls=scene.rules.walls)
    floors = []
    for square, percept in scene.percepts().items():
        floors += grid.percepts(square, percept.breeze, percept.stench)

    things = []
    for square in scene.pits:
        things += grid.pit(square)
    taken = {*scene.pits, scene.square}
    for square in scene.dead_wumpuses:  # a live one may have walked onto its square
        things += grid.wumpus(square, alive=False, crowded=square in taken or square in scene.wumpuses)
    for square in scene.wumpuses:
        things += grid.wumpus(square, alive=True, crowded=square in taken)
    taken.update(scene.wumpuses, scene.dead_wumpuses)
    for square in scene.golds:
        things += grid.gold(square, crowded=square in taken)
    colour = SKY if scene.square in scene.pits else BLUE  # dark blue would not show on a pit
    things.append(grid.agent(scene.square, scene.heading, colour))
    return captioned(grid.picture(floors, things), scene.captions)


def draw_key(with_wall: bool = False) -> list[tuple[Picture, str]]:
    """Return a small picture of each symbol that `draw_scene` uses, with what it means."""
    grid = Grid(Board(1, 1), cell=44)
    square = (1, 1)
    symbols = {
        "the agent, pointing where it faces": [grid.agent(square, Heading.EAST)],
        "pit": grid.pit(square),
        "wumpus": grid.wumpus(square, alive=True),
        "dead wumpus": grid.wumpus(square, alive=False),
        "gold": grid.gold(square),
        "breeze": grid.percepts(square, breeze=True, stench=False),
        "stench": grid.percepts(square, breeze=False, stench=True),
    }
    if with_wall:
        symbols["wall"] = [grid.wall(((1, 1), (2, 1)))._replace(x=_MARGIN + grid.cell / 2)]
    key = []
    for meaning, shapes in symbols.items():
        without_margin = Inset(-_MARGIN, -1, Picture(0, 0, shapes))
        key.append((Picture(grid.cell, grid.cell, [without_margin]), meaning))
    return key


def captioned(picture: Picture, lines: Iterable[str]) -> Picture:
    """Return the picture with these lines of text under it."""
    width = max(picture.width, _MIN_CAPTION_WIDTH)
    return stacked(picture, *(caption(line, width) for line in lines))

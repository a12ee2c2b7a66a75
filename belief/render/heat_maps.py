"""A belief as heat maps, and as the component of the cave that the agent has felt."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from wumpus import Heading
from wumpus.board import Board
from wumpus.jit.kernels import Array
from wumpus.render.board import ROOM, Grid
from wumpus.render.shapes import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PAPER,
    VERMILION,
    Picture,
    Shape,
    beside,
    caption,
    stacked,
    tint,
)
from wumpus.render.text import side_by_side

# Each map has one hue, and says more by being darker.
HEAT_MAPS = {
    "pit": ("Pit, %", INK),
    "wumpus": ("Wumpus, %", VERMILION),
    "gold": ("Gold, %", ORANGE),
    "agent": ("Own square, %", BLUE),
}

_TERMINAL_WIDTH = 80


def percent(chance: float) -> str:
    """Never 0 or 100 for something that is only nearly certain."""
    if 0 < chance < 1 and round(100 * chance) in (0, 100):
        return "<1" if chance < 0.5 else ">99"
    return f"{100 * chance:.0f}"


def heat_pictures(board: Board, grids: Mapping[str, Array], in_a_row: int = 4) -> Picture:
    maps = [heat_picture(board, grids[name], name) for name in HEAT_MAPS]
    in_a_row = in_a_row if maps[0].width < 250 else 2
    return stacked(*(beside(*maps[first : first + in_a_row]) for first in range(0, len(maps), in_a_row)))


def heat_picture(board: Board, chances: Array, name: str) -> Picture:
    title, colour = HEAT_MAPS[name]
    grid = Grid.fitting(board, cell=32, room=200 if max(board) <= 8 else 352)
    floors: list[Shape] = []
    for index in np.flatnonzero(chances).tolist():
        square, chance = board.square_at(index), chances.flat[index]
        strength = 0.04 + 0.96 * chance**0.75
        dark = colour != ORANGE and strength > (0.5 if colour == INK else 0.75)
        floors.append(grid.floor(square, tint(colour, strength)))
        floors += grid.label(square, percent(chance), 0.38, PAPER if dark else INK)
    picture = grid.picture(floors, [])
    return stacked(caption(title, picture.width), picture)


def heat_text(board: Board, grids: Mapping[str, Array]) -> str:
    blocks = []
    for name, (title, _) in HEAT_MAPS.items():
        rows = [
            "".join(f"{percent(chance) if chance else '.':>4}" for chance in row) for row in grids[name][::-1]
        ]
        blocks.append("\n".join([f" {title}", *rows]))
    in_a_row = next((n for n in (4, 2) if n * (max(4 * board.width, 14) + 3) <= _TERMINAL_WIDTH), 1)
    return "\n\n".join(side_by_side(blocks[i : i + in_a_row]) for i in range(0, len(blocks), in_a_row))


def felt_picture(
    board: Board, marks: Mapping[str, Array], whereabouts: Array, heading: Heading | None, room: int = ROOM
) -> Picture:
    """What a player has felt, and where they may be. It draws no conclusions about the rest."""
    grid = Grid.fitting(board, room=room)
    floors: list[Shape] = []
    things: list[Shape] = []
    for index, chance in enumerate(whereabouts.flat):
        square = board.square_at(index)
        if not (marks["V"][index] or marks["A"][index]):
            floors.append(grid.floor(square, tint(GREY, 0.25 if chance else 0.5)))
        floors += grid.air(square, marks["B"][index], marks["S"][index])
        if marks["G"][index]:
            things += grid.gold(square, crowded=chance > 0)
        if chance:
            things.append(grid.agent(square, heading, tint(BLUE, 0.3 + 0.7 * chance)))
            things += grid.label(square, f"{percent(chance)}%", 0.17, down=0.28) if chance < 1 else []
    return grid.picture(floors, things)

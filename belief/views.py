"""A belief, shown to people: as the textbook's map, as heat maps, and as the cave explored so far.

Each function takes a belief and returns text or a `Picture`. `WumpusBelief` calls them to print itself.
"""

from __future__ import annotations

from typing import Protocol

import numpy as np

from belief.base import AGENT, GOLD, PIT, SAFE, WUMPUS, Belief
from belief.distribution import Distribution
from wumpus import Heading
from wumpus.board import WALL, Board, Wall
from wumpus.dynamics import adjacency, square_flags
from wumpus.jit.kernels import Array
from wumpus.render.board import ROOM, Grid, captioned
from wumpus.render.picture import (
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
    svg,
    tint,
)
from wumpus.render.text import side_by_side, text_board

# The title and the hue of each heat map. A darker square is a likelier one.
HEAT_MAPS = {
    "pit": ("Pit, %", INK),
    "wumpus": ("Wumpus, %", VERMILION),
    "gold": ("Gold, %", ORANGE),
    "agent": ("Own square, %", BLUE),
}

# A label is white on a tint that is stronger than this. Orange is never so dark.
_DARK_ABOVE = {INK: 0.5, VERMILION: 0.75, BLUE: 0.75, ORANGE: np.inf}

_TERMINAL_WIDTH = 80
_WIDE_PICTURE = 250  # heat maps as wide as this go two in a row


class Shown(Belief, Protocol):
    """What the views read of a `WumpusBelief`."""

    @property
    def distribution(self) -> Distribution: ...

    @property
    def heading(self) -> Heading | None: ...

    @property
    def dropped_mass(self) -> float: ...

    @property
    def n_particles(self) -> int: ...


def caveats(belief: Shown) -> list[str]:
    """Return the lines to show below anything about a belief: none, or that it is approximate."""
    if belief.n_particles:
        return [f"This belief is approximate: it is a sample of {belief.n_particles:,} particles."]
    if belief.dropped_mass:
        return [f"This belief is approximate: it has merged {belief.dropped_mass:.3g} of its probability."]
    return []


def percent(chance: float) -> str:
    """Return a probability as a whole percentage: never 0 or 100 for what is only nearly certain."""
    if 0 < chance < 1 and round(100 * chance) in (0, 100):
        return "<1" if chance < 0.5 else ">99"
    return f"{100 * chance:.0f}"


# The textbook's map


def textbook_map(belief: Shown) -> str:
    """Return the board as text, with the marks of Russell and Norvig's figure 7.3 on each square."""
    board = belief.rules.bounding_board
    marks = map_marks(belief)
    cells = {
        square: [mark for mark, flags in marks.items() if flags[index]]
        for index, square in enumerate(board.squares)
    }
    return "\n".join([text_board(board, cells, belief.rules.walls), *caveats(belief)])


def map_marks(belief: Shown) -> dict[str, Array]:
    """Return a flag for each square, for each mark of the textbook's map. Only a mark with "?" is unsure."""
    rules = belief.rules
    board = rules.bounding_board
    adjacent = adjacency(board, rules.walls)

    def next_to(flags: Array) -> Array:
        return (flags[adjacent] & (adjacent != WALL)).any(axis=1)

    sensed = belief.distribution.sensed()
    boards = list(rules.boards)
    possible_boards = (boards[index] for index in np.unique(belief.distribution.field("board")))
    inside = square_flags(board, (square for possible in possible_boards for square in possible.squares))

    marginals = belief.marginals()
    certain = marginals == 1
    possible = (marginals > 0) & (marginals < 1)
    return {
        "A": certain[AGENT],
        "A?": possible[AGENT],
        "V": sensed.visited & ~certain[AGENT],
        "OK": certain[SAFE] & inside,
        "B": sensed.breezy,
        "S": sensed.smelly,
        "G": certain[GOLD],
        "P!": certain[PIT],
        "P?": possible[PIT] & next_to(sensed.maybe_breezy),
        "W!": certain[WUMPUS],
        "W?": possible[WUMPUS] & next_to(sensed.maybe_smelly),
    }


# Heat maps


def heat_text(belief: Shown) -> str:
    """Return the four heat maps as text, with as many side by side as fit a terminal."""
    blocks = []
    for name, (title, _) in HEAT_MAPS.items():
        lines = [f" {title}"]
        for row in belief.grid(name)[::-1]:
            lines.append("".join(f"{percent(chance) if chance else '.':>4}" for chance in row))
        blocks.append("\n".join(lines))

    longest_title = max(len(f" {title}") for title, _ in HEAT_MAPS.values())
    block_width = max(4 * belief.rules.bounding_board.width, longest_title) + 3
    in_a_row = next((n for n in (4, 2) if n * block_width <= _TERMINAL_WIDTH), 1)
    rows = [side_by_side(blocks[first : first + in_a_row]) for first in range(0, len(blocks), in_a_row)]
    return "\n".join(["\n\n".join(rows), *caveats(belief)])


def heat_svg(belief: Shown) -> str:
    """Return the four heat maps as an SVG image, for a notebook."""
    return svg(heat_pictures(belief), repr(belief))


def heat_pictures(belief: Shown, in_a_row: int = 4) -> Picture:
    """Return the four heat maps as one picture, with `in_a_row` side by side unless they are wide."""
    board = belief.rules.bounding_board
    maps = [heat_picture(board, belief.grid(name), name, belief.rules.walls) for name in HEAT_MAPS]
    if maps[0].width >= _WIDE_PICTURE:
        in_a_row = 2
    rows = [beside(*maps[first : first + in_a_row]) for first in range(0, len(maps), in_a_row)]
    return captioned(stacked(*rows), caveats(belief))


def heat_picture(board: Board, chances: Array, name: str, walls: tuple[Wall, ...] = ()) -> Picture:
    """Return the picture of one grid of probabilities, with the title and hue of one of HEAT_MAPS."""
    title, colour = HEAT_MAPS[name]
    grid = Grid.fitting(board, cell=32, room=200 if max(board) <= 8 else 352, walls=walls)
    floors: list[Shape] = []
    for index in np.flatnonzero(chances).tolist():
        square = board.square_at(index)
        chance = chances.flat[index]
        strength = 0.04 + 0.96 * chance**0.75  # so that small probabilities still show
        floors.append(grid.floor(square, tint(colour, strength)))
        floors += grid.label(square, percent(chance), 0.38, PAPER if strength > _DARK_ABOVE[colour] else INK)
    picture = grid.picture(floors, [])
    return stacked(caption(title, picture.width), picture)


# The cave as a player knows it


def explored_picture(belief: Shown, room: int = ROOM) -> Picture:
    """Return a picture of what the agent has sensed and where it may be, at most `room` wide.

    It draws no conclusions about the unvisited squares, so that a player can draw them.
    """
    board = belief.rules.bounding_board
    marks = map_marks(belief)
    grid = Grid.fitting(board, room=room, walls=belief.rules.walls)
    floors: list[Shape] = []
    things: list[Shape] = []
    for index, p_agent in enumerate(belief.marginals()[AGENT]):
        square = board.square_at(index)
        if not (marks["V"][index] or marks["A"][index]):
            floors.append(grid.floor(square, tint(GREY, 0.25 if p_agent else 0.5)))
        floors += grid.percepts(square, marks["B"][index], marks["S"][index])
        if marks["G"][index]:
            things += grid.gold(square, crowded=p_agent > 0)
        if p_agent > 0:
            things.append(grid.agent(square, belief.heading, tint(BLUE, 0.3 + 0.7 * p_agent)))
        if 0 < p_agent < 1:
            things += grid.label(square, f"{percent(p_agent)}%", 0.17, down=0.28)
    return grid.picture(floors, things)

"""A world: where everything lies when a game begins.

A world holds no rules, and never changes. It can be built by hand, sampled as some rules would sample it, or
read from a file. `Game` plays one.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from wumpus.board import HOME, Board, Size
from wumpus.dynamics import HAS_GOLD, HAS_PIT, HAS_WUMPUS, rule_tables
from wumpus.initial_states import sample_worlds
from wumpus.reference_worlds import reference_layout
from wumpus.render.board import draw_scene
from wumpus.render.picture import svg
from wumpus.render.scene import Scene
from wumpus.render.text import text_scene
from wumpus.rules import Rules, checked_rules
from wumpus.simulator import GAME
from wumpus.support.random_streams import Randomness, seed_from
from wumpus.terms import Heading, Square, parse_term
from wumpus.trial_rules import drawn
from wumpus.world_files.read import read_world
from wumpus.world_files.write import write_world


@dataclass(frozen=True, init=False, repr=False)
class World:
    """The hidden truth of one game. Squares are (x, y), counted from (1, 1) at the bottom left.

    Give one `wumpus` or any number of `wumpuses`, and likewise the gold. Things of different kinds may share
    a square. Each kind is kept sorted.

    Args:
        pits: The squares of the pits.
        wumpus: The square of the one wumpus.
        gold: The square of the one gold.
        size: The side of a square board, or (width, height).
        start: The square on which the agent begins.
        heading: The way that it faces there, as a `Heading` or its name.
        wumpuses: In place of `wumpus`, the squares of any number of them.
        golds: In place of `gold`, the squares of any number of them.

    Raises:
        ValueError: If a square is off the board, two of a kind share a square, or a pit or a wumpus is on the
            start; or if the wumpuses or the golds are not given. For none, give an empty list.
    """

    pits: tuple[Square, ...]
    wumpuses: tuple[Square, ...]
    golds: tuple[Square, ...]
    size: Size
    start: Square
    heading: Heading

    def __init__(
        self,
        pits: Iterable[Square],
        wumpus: Square | None = None,
        gold: Square | None = None,
        size: Size = 4,
        start: Square = HOME,
        heading: Heading | str = Heading.EAST,
        *,
        wumpuses: Iterable[Square] | None = None,
        golds: Iterable[Square] | None = None,
    ) -> None:
        board = Board.of(size)
        plain = {
            "pits": tuple(sorted(board.checked("a pit", pit) for pit in pits)),
            "wumpuses": _one_or_several(board, "wumpus", wumpus, "wumpuses", wumpuses),
            "golds": _one_or_several(board, "gold", gold, "golds", golds),
            "size": board.size,
            "start": board.checked("the start", start),
            "heading": parse_term(Heading, heading),
        }
        vars(self).update(plain)  # a frozen dataclass refuses plain assignment
        for name, squares in ("pits", self.pits), ("wumpuses", self.wumpuses), ("golds", self.golds):
            if len(set(squares)) < len(squares):
                raise ValueError(f"two {name} cannot share a square, as they do in {list(squares)}")
        if self.start in (*self.pits, *self.wumpuses):
            raise ValueError(f"neither a pit nor the wumpus can be on the start square, {self.start}")

    @property
    def wumpus(self) -> Square:
        """The square of the one wumpus. It raises a ValueError if the world has none or several."""
        return _only("wumpuses", self.wumpuses)

    @property
    def gold(self) -> Square:
        """The square of the one gold. It raises a ValueError if the world has none or several."""
        return _only("golds", self.golds)

    def __repr__(self) -> str:
        wumpuses = f"wumpus={self.wumpus}" if len(self.wumpuses) == 1 else f"wumpuses={self.wumpuses}"
        golds = f"gold={self.gold}" if len(self.golds) == 1 else f"golds={self.golds}"
        return (
            f"World(pits={self.pits}, {wumpuses}, {golds}, "
            f"size={self.size}, start={self.start}, heading={self.heading!r})"
        )

    def scene(self) -> Scene:
        """Return what a picture of the world shows."""
        return Scene(
            _standard_rules(self.size), self.pits, self.wumpuses, self.golds, self.start, self.heading
        )

    def __str__(self) -> str:
        return text_scene(self.scene())

    def _repr_svg_(self) -> str:
        return svg(draw_scene(self.scene()), repr(self))

    @classmethod
    def random(cls, rules: Rules | None = None, rng: Randomness = None) -> World:
        """Return a world that is sampled as the rules sample theirs.

        Args:
            rules: The game. By default it is the standard one.
            rng: A numpy Generator or a seed. By default the operating system gives a seed.

        Raises:
            ValueError: If `rng` is neither a Generator nor a whole number from 0 to 2**63 - 1.
            TypeError: If `rules` is not a `Rules`.
        """
        seed = seed_from(rng)
        rules = drawn(checked_rules(rules), seed)
        board = rules.board
        games = np.zeros(1, GAME)
        caves = np.zeros((1, board.n_squares), np.uint8)
        sample_worlds(games, caves, rule_tables(rules), np.array([seed], np.int64))
        return cls(
            pits=board.squares_with(caves[0] & HAS_PIT),
            wumpuses=board.squares_with(caves[0] & HAS_WUMPUS),
            golds=board.squares_with(caves[0] & HAS_GOLD),
            size=board.size,
            start=board.square_at(games[0]["square"]),
            heading=games[0]["heading"],
        )

    @classmethod
    def read(cls, path: str | os.PathLike[str], orientation: str | None = None) -> World:
        """Return the world in a file with a grid, a list of placements or number lines.

        Args:
            path: The file. docs/reference/world-files.md shows the formats.
            orientation: Which way the file's rows and coordinates run, such as "bottom-up". A file that needs
                one is refused with the values that fit it.

        Raises:
            ValueError: If the file holds no world, or can be read in more than one way.
            OSError: If the file cannot be opened.
        """
        return cls(**read_world(Path(path).expanduser(), orientation))

    def write(self, path: str | os.PathLike[str], format: str = "keywords") -> None:
        """Save the world in a file.

        Args:
            path: The file to write or replace.
            format: "keywords", "numbers", "grid" or "dots".

        Raises:
            ValueError: If there is no such format, or it cannot hold this world.
            OSError: If the file cannot be written.
        """
        write_world(self.scene(), Path(path).expanduser(), format)

    @classmethod
    def from_reference_seed(cls, seed: int, size: Size = 4, random_start: bool = False) -> World:
        """Return the world for a seed of the reference simulator, which the Theseus project's agents play in.

        Consecutive seeds give biased worlds: use this to replay the reference, and `random` to measure.

        Args:
            seed: The simulator's seed, which wraps round to 32 signed bits.
            size: The side of the board.
            random_start: Whether the simulator draws the start and the heading.

        Raises:
            ValueError: If the board is not square.
        """
        pits, wumpus, gold, start, heading = reference_layout(seed, Board.of(size), random_start)
        return cls(pits, wumpus, gold, size, start, heading)


@lru_cache(maxsize=256)
def _standard_rules(size: Size) -> Rules:
    return Rules(size=size)


def _one_or_several(
    board: Board, name: str, square: Square | None, plural: str, squares: Iterable[Square] | None
) -> tuple[Square, ...]:
    """Return the sorted squares of one kind of thing, from its singular or its plural argument."""
    # `dataclasses.replace(world, gold=...)` passes the old tuple along with the new square.
    if square is not None and (squares is None or isinstance(squares, tuple)):
        return (board.checked(f"the {name}", square),)
    if squares is None or square is not None:
        raise ValueError(f"a world takes either {name}=(x, y) or {plural}=[(x, y), ...], which may be empty")
    return tuple(sorted(board.checked(f"each of the {plural}", place) for place in squares))


def _only(name: str, squares: tuple[Square, ...]) -> Square:
    if len(squares) != 1:
        raise ValueError(f"this world has {len(squares)} {name}; read their squares from .{name}")
    return squares[0]

"""A world: where everything lies when a game begins."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wumpus.board import HOME, Board, Size
from wumpus.dealing import drawn
from wumpus.dynamics import HAS_GOLD, HAS_PIT, HAS_WUMPUS, rule_tables
from wumpus.render.board import draw_scene
from wumpus.render.scene import Scene
from wumpus.render.svg import svg
from wumpus.render.text import text_scene
from wumpus.rules import Rules, checked_rules
from wumpus.simulator import GAME, sample_worlds
from wumpus.support.checks import MAX_SEED, true_or_false, whole_number
from wumpus.support.java_random import JavaRandom, java_int
from wumpus.support.random_streams import Randomness, seed_from
from wumpus.terms import Heading, Square, parse_term
from wumpus.world_files.layout import Layout
from wumpus.world_files.read import read_layout
from wumpus.world_files.write import write_layout


@dataclass(frozen=True, init=False, repr=False)
class World:
    """The hidden truth of one game. Squares are (x, y), counted from (1, 1) at the bottom left.

    Give one `wumpus` or any number of `wumpuses`, and likewise the gold. Things of different kinds may share
    a square. Each kind is kept sorted.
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
        for name, value in plain.items():
            object.__setattr__(self, name, value)
        for name in "pits", "wumpuses", "golds":
            if len(set(squares := getattr(self, name))) < len(squares):
                raise ValueError(f"two {name} cannot share a square, as they do in {list(squares)}")
        if self.start in (*self.pits, *self.wumpuses):
            raise ValueError(f"neither a pit nor the wumpus can be on the start square, {self.start}")

    @property
    def wumpus(self) -> Square:
        """In a world with exactly one."""
        return _only("wumpuses", self.wumpuses)

    @property
    def gold(self) -> Square:
        """In a world with exactly one."""
        return _only("golds", self.golds)

    def __repr__(self) -> str:
        singular = {"wumpuses": "wumpus", "golds": "gold"}
        parts = (
            f"{singular[name]}={value[0]}" if name in singular and len(value) == 1 else f"{name}={value!r}"
            for name, value in vars(self).items()
        )
        return f"World({', '.join(parts)})"

    def scene(self) -> Scene:
        return Scene(Rules(size=self.size), self.pits, self.wumpuses, self.golds, self.start, self.heading)

    def __str__(self) -> str:
        return text_scene(self.scene())

    def _repr_svg_(self) -> str:
        return svg(draw_scene(self.scene()), repr(self))

    @classmethod
    def random(cls, rules: Rules | None = None, rng: Randomness = None) -> World:
        """Sample a world as the rules do. `rng` is a Generator or a seed."""
        seed = seed_from(rng)
        rules = drawn(checked_rules(rules), seed)
        board = rules.board
        games, caves = np.zeros(1, GAME), np.zeros((1, board.n_squares), np.uint8)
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
        """The world in a file with a grid, a list of placements or number lines.

        `orientation` says which way the file's rows and coordinates run, such as "bottom-up". A file that
        needs one is refused with the values that fit it.
        """
        return cls(**read_layout(Path(path).expanduser(), orientation)._asdict())

    def write(self, path: str | os.PathLike[str], format: str = "keywords") -> None:
        """Save as "keywords", "numbers", "grid" or "dots". One that cannot hold this world is refused."""
        write_layout(Layout(**vars(self)), Path(path).expanduser(), format)

    @classmethod
    def from_reference_seed(cls, seed: int, size: Size = 4, random_start: bool = False) -> World:
        """The world that Theseus's simulator makes for this seed, which wraps round to 32 signed bits.

        Consecutive seeds give biased worlds: use this to replay the reference, and `random` to measure.
        """
        board = Board.of(size)
        if board.width != board.height:
            raise ValueError(f"the reference simulator has only square boards, not {board}")
        generator = JavaRandom(java_int(whole_number("seed", seed, -MAX_SEED, MAX_SEED)))

        def square_avoiding(*taken: Square) -> Square:
            while True:
                y, x = generator.next_int(board.height) + 1, generator.next_int(board.width) + 1
                if (x, y) not in taken:
                    return x, y

        start, heading = HOME, Heading.EAST
        if true_or_false("random_start", random_start):
            start, heading = square_avoiding(), Heading(generator.next_int(4))
        first_pit = square_avoiding(start)
        second_pit = square_avoiding(start, first_pit)
        wumpus = square_avoiding(start)
        return cls((first_pit, second_pit), wumpus, square_avoiding(), size, start, heading)


def _one_or_several(
    board: Board, name: str, square: Square | None, plural: str, squares: Iterable[Square] | None
) -> tuple[Square, ...]:
    # `dataclasses.replace(world, gold=...)` passes the old tuple along with the new square.
    if square is not None and (squares is None or isinstance(squares, tuple)):
        return (board.checked(f"the {name}", square),)
    if squares is None or square is not None:
        raise ValueError(f"a world takes either {name}=(x, y) or {plural}=[(x, y), ...], which may be empty")
    return tuple(sorted(board.checked(f"each of the {plural}", each) for each in squares))


def _only(name: str, squares: tuple[Square, ...]) -> Square:
    if len(squares) != 1:
        raise ValueError(f"this world has {len(squares)} {name}; read their squares from .{name}")
    return squares[0]

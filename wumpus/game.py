"""One game, played a step at a time."""

from __future__ import annotations

import numpy as np

from wumpus import simulator
from wumpus.batch import GameBatch
from wumpus.board import Board
from wumpus.dealing import settled
from wumpus.dynamics import HAS_DEAD_WUMPUS, HAS_GOLD, HAS_WUMPUS, UNLIMITED, draw_slip
from wumpus.render.board import draw_scene
from wumpus.render.scene import Scene, status_lines
from wumpus.render.svg import svg
from wumpus.render.text import text_scene
from wumpus.rules import Rules, checked_rules, legal_action
from wumpus.support.random_streams import Randomness, seed_from, uniform
from wumpus.terms import (
    OUTCOMES,
    PERCEPTS,
    Action,
    Heading,
    Outcome,
    Percept,
    Slip,
    Square,
    parse_term,
)
from wumpus.world import World


class Game:
    """A world being played under some rules. `seed`, a number or a Generator, decides the slips.

    Any world of the right size can be played, even one that the rules rule out.
    Without `rules`, they are the standard ones on the world's board.

    >>> game = Game(World(pits=[(3, 1), (3, 3)], wumpus=(1, 3), gold=(2, 1)))
    >>> game.step("go_forward")
    Percept(stench=False, breeze=True, glitter=True, bump=False, scream=False)
    >>> _ = game.step(Action.GRAB)
    >>> game.outcome, game.score
    ('gold', 999)
    """

    def __init__(self, world: World, rules: Rules | None = None, seed: Randomness = None) -> None:
        if not isinstance(world, World):
            raise TypeError(f"world must be a World, such as World.random(rules, 0), not {world!r}")
        self.world = world
        rules = Rules(size=world.size) if rules is None else checked_rules(rules)
        if rules.size not in (None, world.size):
            raise ValueError(
                f"the world is {Board.of(world.size)} but the rules are for {rules.board}; "
                f"use Rules(size={world.size})"
            )
        self.rules, self._board = settled(rules, world.size, world.start), Board.of(world.size)
        # The simulator plays batches; this is a batch of one.
        batch = GameBatch(self.rules, [world], np.array([seed_from(seed)]))
        self._games, self._caves, self._tables = batch.games, batch.caves, batch.tables

    def step(self, action: Action | str, slip: Slip | str | None = None) -> Percept:
        """Play an action and return the next percept. `slip` forces where GO_FORWARD goes."""
        chosen = int(legal_action(self.rules, action))
        forced = simulator.UNFORCED if slip is None else int(parse_term(Slip, slip))
        if self.outcome is not None:
            raise ValueError(f"the game is over: it ended in {self.outcome} at step {self.steps}")
        return PERCEPTS[simulator.step(self._games, self._caves, self._tables, 0, chosen, forced)]

    def _read(self, field: str) -> int:
        return self._games[field].item()

    @property
    def percept(self) -> Percept:
        return PERCEPTS[self._read("percept")]

    @property
    def outcome(self) -> Outcome | None:
        """None while the game runs, then "gold", "death", "timeout", or "climbed" out without the gold."""
        return OUTCOMES[self._read("outcome")]

    @property
    def score(self) -> int:
        return self._read("score")

    @property
    def steps(self) -> int:
        """How many actions have been played."""
        return self._read("steps")

    @property
    def slip_seed(self) -> int:
        """The `seed` with which another game slips as this one does."""
        return self._read("slip_seed")

    @property
    def next_slip(self) -> Slip:
        """Where the next GO_FORWARD will go, unless it is forced."""
        return Slip(
            draw_slip(self._tables.slip_chances[0].tolist(), uniform(self.slip_seed, self._read("moves")))
        )

    @property
    def square(self) -> Square:
        return self._board.square_at(self._read("square"))

    @property
    def heading(self) -> Heading:
        return Heading(self._read("heading"))

    @property
    def arrows(self) -> float:
        """How many are left: a whole number, or infinity."""
        return np.inf if self._read("arrows") == UNLIMITED else self._read("arrows")

    @property
    def has_arrow(self) -> bool:
        return self.arrows > 0

    @property
    def golds_held(self) -> int:
        return self._read("golds_held")

    @property
    def has_gold(self) -> bool:
        return self.golds_held > 0

    @property
    def golds(self) -> tuple[Square, ...]:
        """The squares on which a gold lies now."""
        return self._board.squares_with(self._caves[0] & HAS_GOLD)

    @property
    def gold(self) -> Square | None:
        """The first of `golds`; None once the agent has taken them all."""
        return next(iter(self.golds), None)

    @property
    def wumpuses(self) -> tuple[Square, ...]:
        """The squares of the live ones."""
        return self._board.squares_with(self._caves[0] & HAS_WUMPUS)

    @property
    def wumpus_alive(self) -> bool:
        """Whether any is."""
        return self._read("wumpuses_left") > 0

    def status(self) -> tuple[str, str]:
        """Two lines on the game so far, with nothing that the agent could not know."""
        load = self.arrows, self.golds_held
        return status_lines(self.steps, self.rules.max_steps, self.score, load, self.percept, self.outcome)

    def scene(self) -> Scene:
        dead = self._board.squares_with(self._caves[0] & HAS_DEAD_WUMPUS)
        things = self.world.pits, self.wumpuses, self.golds
        return Scene(self.rules, *things, self.square, self.heading, dead, self.status())

    def __str__(self) -> str:
        return text_scene(self.scene())

    def __repr__(self) -> str:
        return f"<Game after {self.steps} steps, score {self.score}, {self.outcome or 'running'}>"

    def _repr_svg_(self) -> str:
        return svg(draw_scene(self.scene()), repr(self))

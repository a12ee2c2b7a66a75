"""One game, played a step at a time."""

from __future__ import annotations

import numpy as np

from wumpus import simulator
from wumpus.batch import GameBatch
from wumpus.board import Board
from wumpus.render.board import draw_scene
from wumpus.render.scene import Scene, status_lines
from wumpus.render.svg import svg
from wumpus.render.text import text_scene
from wumpus.rules import Rules, checked_rules, legal_action
from wumpus.support.random_streams import Randomness, seed_from
from wumpus.terms import (
    CARRIED,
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
        self.rules = Rules(size=world.size) if rules is None else checked_rules(rules)
        self._board = board = self.rules.board
        if world.size != self.rules.size:
            raise ValueError(
                f"the world is {Board.of(world.size)} but the rules are for {board}; "
                f"use Rules(size={world.size})"
            )
        # The simulator plays batches; this is a batch of one.
        batch = GameBatch(self.rules, [world], np.array([seed_from(seed)]))
        self._games, self._pits, self._tables = batch.games, batch.pits, batch.tables

    def step(self, action: Action | str, slip: Slip | str | None = None) -> Percept:
        """Play an action and return the next percept. `slip` forces where GO_FORWARD goes."""
        chosen = int(legal_action(self.rules, action))
        forced = simulator.UNFORCED if slip is None else int(parse_term(Slip, slip))
        if self.outcome is not None:
            raise ValueError(f"the game is over: it ended in {self.outcome} at step {self.steps}")
        return PERCEPTS[simulator.step(self._games, self._pits, self._tables, 0, chosen, forced)]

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
    def square(self) -> Square:
        return self._board.square_at(self._read("square"))

    @property
    def heading(self) -> Heading:
        return Heading(self._read("heading"))

    @property
    def has_arrow(self) -> bool:
        return bool(self._read("has_arrow"))

    @property
    def has_gold(self) -> bool:
        return self.gold is None

    @property
    def gold(self) -> Square | None:
        """The square on which the gold lies now; None once the agent has taken it."""
        square = self._read("gold")
        return None if square == CARRIED else self._board.square_at(square)

    @property
    def wumpus_alive(self) -> bool:
        return bool(self._read("wumpus_alive"))

    def scene(self) -> Scene:
        load = self.has_arrow, self.has_gold
        return self.world.scene()._replace(
            gold=self.gold,
            square=self.square,
            heading=self.heading,
            wumpus_alive=self.wumpus_alive,
            rules=self.rules,
            captions=status_lines(
                self.steps, self.rules.max_steps, self.score, load, self.percept, self.outcome
            ),
        )

    def __str__(self) -> str:
        return text_scene(self.scene())

    def __repr__(self) -> str:
        return f"<Game after {self.steps} steps, score {self.score}, {self.outcome or 'running'}>"

    def _repr_svg_(self) -> str:
        return svg(draw_scene(self.scene()), repr(self))

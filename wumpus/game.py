"""One game, played a step at a time.

A `Game` is a batch of one in the compiled `simulator`, with properties that read its record in the user's
terms. It shows the whole world, so it is for whoever runs an agent, and never for the agent.
"""

from __future__ import annotations

import numpy as np

from wumpus import simulator
from wumpus.batch import GameBatch
from wumpus.board import Board
from wumpus.chance import UNFORCED, option_at
from wumpus.dynamics import HAS_DEAD_WUMPUS, HAS_GOLD, HAS_WUMPUS, UNLIMITED, sense
from wumpus.render.board import draw_scene
from wumpus.render.picture import svg
from wumpus.render.scene import Scene, status_lines
from wumpus.render.text import text_scene
from wumpus.rules import Rules, checked_rules, legal_action
from wumpus.support.random_streams import Randomness, seed_from, uniform
from wumpus.terms import OUTCOMES, PERCEPTS, Action, Heading, Outcome, Percept, Slip, Square, parse_term
from wumpus.trial_rules import settled
from wumpus.world import World


class Game:
    """A world being played under some rules.

    Any world of the right size can be played, even one that the rules would never sample.

    >>> game = Game(World(pits=[(3, 1), (3, 3)], wumpus=(1, 3), gold=(2, 1)))
    >>> game.step("go_forward")
    Percept(stench=False, breeze=True, glitter=True, bump=False, scream=False)
    >>> _ = game.step(Action.GRAB)
    >>> game.outcome, game.score
    ('gold', 999)

    Args:
        world: Where everything lies at first.
        rules: The game. By default it is the standard one, on the world's board.
        seed: A number or a numpy Generator, which decides slips, noise and the wumpuses' moves.

    Raises:
        ValueError: If the rules are for another board, or have no fp.
        TypeError: If `world` is no `World`, or `rules` no `Rules`.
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
        self.rules = settled(rules, world.size, world.start)
        self._board = Board.of(world.size)
        batch = GameBatch(self.rules, [world], np.array([seed_from(seed)]))
        self._games = batch.games
        self._caves = batch.caves
        self._tables = batch.tables

    def step(self, action: Action | str, slip: Slip | str | None = None) -> Percept:
        """Play an action.

        Args:
            action: The action, or its name.
            slip: Where GO_FORWARD goes, as a `Slip` or its name. By default that is drawn at random.

        Returns:
            The next percept.

        Raises:
            ValueError: If the game is over or does not have this action, or there is no such slip.
        """
        chosen = int(legal_action(self.rules, action))
        forced = UNFORCED if slip is None else int(parse_term(Slip, slip))
        if self.outcome is not None:
            raise ValueError(f"the game is over: it ended in {self.outcome} at step {self.steps}")
        return PERCEPTS[simulator.step(self._games, self._caves, self._tables, 0, chosen, forced)]

    def _read(self, field: str) -> int:
        return self._games[field].item()

    @property
    def percept(self) -> Percept:
        """What the agent senses now."""
        return PERCEPTS[self._read("percept")]

    @property
    def true_percept(self) -> Percept:
        """What the agent would sense now with no `sensor_noise`."""
        return PERCEPTS[sense(self._tables, self._read("square"), self._caves[0]) | self._read("event")]

    @property
    def outcome(self) -> Outcome | None:
        """None while the game runs, then "gold", "death", "timeout", or "climbed" out without the gold."""
        return OUTCOMES[self._read("outcome")]

    @property
    def score(self) -> int:
        """The sum of the rewards so far."""
        return self._read("score")

    @property
    def steps(self) -> int:
        """How many actions have been played."""
        return self._read("steps")

    @property
    def slip_seed(self) -> int:
        """The `seed` with which another game has the same slips, noise and moves of wumpuses."""
        return self._read("slip_seed")

    @property
    def next_slip(self) -> Slip:
        """Where the next GO_FORWARD will go, unless it is forced."""
        u = uniform(self.slip_seed, self._read("moves"))
        return Slip(option_at(self._tables.slip_chances[0].tolist(), u))

    @property
    def square(self) -> Square:
        """The agent's true square."""
        return self._board.square_at(self._read("square"))

    @property
    def heading(self) -> Heading:
        """The way that the agent faces."""
        return Heading(self._read("heading"))

    @property
    def arrows(self) -> float:
        """How many arrows are left: a whole number, or infinity."""
        return np.inf if self._read("arrows") == UNLIMITED else self._read("arrows")

    @property
    def has_arrow(self) -> bool:
        """Whether any arrow is left."""
        return self.arrows > 0

    @property
    def golds_held(self) -> int:
        """How many golds the agent carries."""
        return self._read("golds_held")

    @property
    def has_gold(self) -> bool:
        """Whether the agent carries any gold."""
        return self.golds_held > 0

    @property
    def golds(self) -> tuple[Square, ...]:
        """The squares on which a gold lies now."""
        return self._board.squares_with(self._caves[0] & HAS_GOLD)

    @property
    def gold(self) -> Square | None:
        """The first square on which a gold lies now, or None if the agent has taken them all."""
        return next(iter(self.golds), None)

    @property
    def wumpuses(self) -> tuple[Square, ...]:
        """The squares of the live wumpuses."""
        return self._board.squares_with(self._caves[0] & HAS_WUMPUS)

    @property
    def wumpus_alive(self) -> bool:
        """Whether any wumpus is alive."""
        return self._read("wumpuses_left") > 0

    def status(self) -> tuple[str, str]:
        """Return two lines on the game so far, with nothing that the agent could not know."""
        load = self.arrows, self.golds_held
        return status_lines(self.steps, self.rules.max_steps, self.score, load, self.percept, self.outcome)

    def scene(self) -> Scene:
        """Return what a picture of the game shows now."""
        return Scene(
            rules=self.rules,
            pits=self.world.pits,
            wumpuses=self.wumpuses,
            golds=self.golds,
            square=self.square,
            heading=self.heading,
            dead_wumpuses=self._board.squares_with(self._caves[0] & HAS_DEAD_WUMPUS),
            captions=self.status(),
        )

    def __str__(self) -> str:
        return text_scene(self.scene())

    def __repr__(self) -> str:
        return f"<Game after {self.steps} steps, score {self.score}, {self.outcome or 'running'}>"

    def _repr_svg_(self) -> str:
        return svg(draw_scene(self.scene()), repr(self))

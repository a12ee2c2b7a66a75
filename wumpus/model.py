"""The game as a POMDP: states, and the transition, observation and reward functions on them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any, NamedTuple

from wumpus.board import HOME, Board
from wumpus.dynamics import act, draw_slip, python_tables, reward, sense
from wumpus.rules import Rules, checked_rules, legal_action
from wumpus.support.random_streams import Randomness, generator_from
from wumpus.terms import (
    BUMP,
    CARRIED,
    OUTCOMES,
    PERCEPTS,
    RUNNING,
    SCREAM,
    TIMEOUT,
    Action,
    Heading,
    Outcome,
    Percept,
    Square,
)
from wumpus.world import World

MAX_WORLDS = 2_000_000

_HEADINGS = tuple(Heading)
_OUTCOME_CODES = {outcome: code for code, outcome in enumerate(OUTCOMES)}


class State(NamedTuple):
    """All that decides a game's future and its percept. Once it has an `outcome`, it never changes."""

    pits: frozenset[Square]
    wumpus: Square
    gold: Square | None  # None while it is carried
    start: Square
    square: Square
    heading: Heading
    wumpus_alive: bool = True
    has_arrow: bool = True
    bump: bool = False
    scream: bool = False
    steps: int = 0
    outcome: Outcome | None = None


@dataclass(slots=True)
class _MutableState:
    """A state in the form that `dynamics.act` changes."""

    wumpus: Square
    gold: Any  # a square, or CARRIED
    start: Square
    square: Square
    heading: int
    wumpus_alive: bool
    has_arrow: bool
    outcome: int = RUNNING


class Model:
    """The rules as functions, for solvers of your own.

    >>> model = Model(Rules(fp=0.8))
    >>> state = model.start(World(pits=[(2, 1), (3, 3)], wumpus=(1, 3), gold=(2, 3)))
    >>> for after, chance in model.transition(state, "go_forward").items():
    ...     print(after.square, round(chance, 2), model.reward(state, "go_forward", after), after.outcome)
    (2, 1) 0.8 -1000 death
    (1, 2) 0.1 -1 None
    (1, 1) 0.1 -1 None
    """

    def __init__(self, rules: Rules | None = None) -> None:
        self.rules = checked_rules(rules)
        if self.rules.fp is None:
            raise ValueError("a model needs a forward probability, but these rules have fp=None")
        self._tables, self._board = python_tables(self.rules), self.rules.board
        self._slip_chances = self._tables.slip_chances[0].tolist()

    def start(self, world: World) -> State:
        """The state in which a game in this world begins."""
        if world.size != self.rules.size:
            raise ValueError(f"the world is {Board.of(world.size)} but the rules are for {self._board}")
        return State(frozenset(world.pits), world.wumpus, world.gold, world.start, world.start, world.heading)

    @property
    def n_worlds(self) -> int:
        """How many worlds the rules allow."""
        n = self._board.n_squares
        first, *more = self._pit_counts()
        layouts = 2 ** (n - 1) if more else math.comb(n - 1, first)
        return (
            layouts
            * (n - 1)
            * (n - (not self._tables.gold_may_be_on_start))
            * (n * len(Heading) if self.rules.random_start else 1)
        )

    def initial(self) -> dict[State, float]:
        """Each state in which a game can begin, and its probability. Its `observation` comes first."""
        if self.n_worlds > MAX_WORLDS:
            raise ValueError(f"these rules allow over {MAX_WORLDS:,} worlds; draw some with World.random")
        weights = dict(self._initial_weights())
        total = math.fsum(weights.values())
        return {state: weight / total for state, weight in weights.items()}

    def transition(self, state: State, action: Action | str) -> dict[State, float]:
        """Each state that can follow, and its probability."""
        action = legal_action(self.rules, action)
        chances: dict[State, float] = {}
        for slip, chance in enumerate(
            self._slip_chances if action is Action.GO_FORWARD and not state.outcome else [1.0]
        ):
            if chance:
                after = self._after(state, action, slip)
                chances[after] = chances.get(after, 0.0) + chance
        return chances

    def observation(self, state: State) -> Percept | None:
        """What the agent senses in a state, for certain. None once the game is over."""
        return None if state.outcome else PERCEPTS[sense(self._tables, state, state.pits) | _event(state)]

    def reward(self, state: State, action: Action | str, after: State) -> int:
        """What the step from `state` to `after` adds to the score."""
        action = legal_action(self.rules, action)
        if state.outcome:
            return 0
        return reward(self._tables, action, state.has_arrow, _event(after), _OUTCOME_CODES[after.outcome])

    def step(
        self, state: State, action: Action | str, rng: Randomness = None
    ) -> tuple[State, Percept | None, int]:
        """One random step: the next state, its `observation` and the reward. `rng` may be a seed."""
        after = self.successor(state, action, generator_from(rng).random())
        return after, self.observation(after), self.reward(state, action, after)

    def successor(self, state: State, action: Action | str, u: float) -> State:
        """The next state for a uniform draw `u` from [0, 1)."""
        return self._after(state, legal_action(self.rules, action), draw_slip(self._slip_chances, u))

    def _after(self, state: State, action: Action, slip: int) -> State:
        pits, wumpus, gold, start, square, heading, alive, has_arrow, _, _, steps, ended = state
        if ended:
            return state
        new = _MutableState(wumpus, gold or CARRIED, start, square, heading, alive, has_arrow)
        event, steps = act(self._tables, new, pits, action, slip), steps + 1
        gold, outcome = new.gold, new.outcome or (TIMEOUT if steps == self._tables.max_steps else RUNNING)
        return State(
            pits,
            wumpus,
            None if gold == CARRIED else gold,
            start,
            new.square,
            _HEADINGS[new.heading],
            new.wumpus_alive,
            new.has_arrow,
            event == BUMP,
            event == SCREAM,
            steps,
            OUTCOMES[outcome],
        )

    def _pit_counts(self) -> range:
        room, chance = self._board.n_squares - 1, self.rules.pit_probability
        if self.rules.pits is not None:
            return range(self.rules.pits, self.rules.pits + 1)
        return range(room if chance == 1 else 0, 1 if chance == 0 else room + 1)

    def _initial_weights(self) -> Iterator[tuple[State, float]]:
        chance, squares = self.rules.pit_probability, self._board.squares
        poses = product(squares, Heading) if self.rules.random_start else [(HOME, Heading.EAST)]
        for (start, heading), n_pits in product(poses, self._pit_counts()):
            others = [square for square in squares if square != start]
            weight = 1.0 if chance is None else chance**n_pits * (1 - chance) ** (len(others) - n_pits)
            layouts = map(frozenset, combinations(others, n_pits))
            for pits, wumpus, gold in product(
                layouts, others, squares if self._tables.gold_may_be_on_start else others
            ):
                yield State(pits, wumpus, gold, start, start, heading), weight


def _event(state: State) -> int:
    return BUMP if state.bump else SCREAM if state.scream else 0

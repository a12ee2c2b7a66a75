"""The game as a POMDP: states, and the transition, observation and reward functions on them."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, product
from typing import NamedTuple

from wumpus.board import Board
from wumpus.dynamics import GRAB, Cave, act, cave_of, draw_slip, is_out_of_time, python_tables, reward, sense
from wumpus.rules import Rules, checked_rules, legal_action, refuse_settings
from wumpus.support.random_streams import Randomness, generator_from
from wumpus.terms import (
    BUMP,
    GOLD,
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

# A State holds one wumpus and one gold.
NOT_ONE_OF_EACH = ("wumpuses", "wumpus_probability", "golds", "gold_probability")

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
    spare_arrows: int = 0  # beyond the one of `has_arrow`
    score: int = 0  # kept only under a least score, where it bears on the future


@dataclass(slots=True)
class _MutableState:
    """A state in the form that `dynamics.act` changes."""

    square: Square
    heading: int
    exit: Square
    arrows: int
    golds_held: int
    golds_left: int
    wumpuses_left: int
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
        refuse_settings(self.rules, (*NOT_ONE_OF_EACH, "apart"), "Model")
        self._tables, self._board = python_tables(self.rules), self.rules.board
        self._slip_chances = self._tables.slip_chances[0].tolist()
        self._exit = None if self.rules.exit == "start" else self.rules.exit
        self._keeps_score = self.rules.least_score is not None

    def start(self, world: World) -> State:
        """The state in which a game in this world begins."""
        if world.size != self.rules.size:
            raise ValueError(f"the world is {Board.of(world.size)} but the rules are for {self._board}")
        return self._first_state(frozenset(world.pits), world.wumpus, world.gold, world.start, world.heading)

    def _first_state(
        self, pits: frozenset[Square], wumpus: Square, gold: Square, start: Square, heading: Heading
    ) -> State:
        arrows = self._tables.arrows
        return State(
            pits, wumpus, gold, start, start, heading, True, arrows > 0, spare_arrows=max(arrows - 1, 0)
        )

    @property
    def n_worlds(self) -> int:
        """How many worlds the rules allow."""
        n, region = self._board.n_squares, set(self.rules.mechanics.pit_squares(self._board))
        rooms = Counter(len(region) - (start in region) for start, _ in self._poses())
        layouts = sum(
            n_poses * (2**room if len(counts := self._pit_counts(room)) > 1 else math.comb(room, counts[0]))
            for room, n_poses in rooms.items()
        )
        return layouts * (n - 1) * (n - (not self._tables.gold_may_be_on_start))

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
        if state.outcome:
            return None
        cave = _cave(state.pits, state.wumpus, state.wumpus_alive, state.gold)
        return PERCEPTS[sense(self._tables, state.square, cave) | _event(state)]

    def reward(self, state: State, action: Action | str, after: State) -> int:
        """What the step from `state` to `after` adds to the score."""
        action = legal_action(self.rules, action)
        if state.outcome:
            return 0
        outcome = RUNNING if after.outcome == "timeout" else _OUTCOME_CODES[after.outcome]
        grabbed = after.gold is None and state.gold is not None
        is_paid = outcome == GOLD if self._tables.wins_by_climbing else grabbed
        return reward(self._tables, action, state.has_arrow, _event(after), outcome, int(is_paid))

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
        pits, wumpus, gold, start, square, heading, alive, has_arrow, _, _, steps, ended, spare, score = state
        if ended:
            return state
        new = _MutableState(
            square, heading, self._exit or start, has_arrow + spare, not gold, bool(gold), alive
        )
        cave = _cave(pits, wumpus, alive, gold)
        event, gain = act(self._tables, new, cave.copy() if action >= GRAB else cave, action, slip)
        steps, score = steps + 1, score + gain * self._keeps_score
        return State(
            pits,
            wumpus,
            None if new.golds_held else gold or square,
            start,
            new.square,
            _HEADINGS[new.heading],
            new.wumpuses_left > 0,
            new.arrows > 0,
            event == BUMP,
            event == SCREAM,
            steps,
            OUTCOMES[new.outcome or (TIMEOUT if is_out_of_time(self._tables, steps, score) else RUNNING)],
            new.arrows and new.arrows - 1,
            score,
        )

    def _poses(self) -> list[tuple[Square, Heading]]:
        if self.rules.random_start:
            return list(product(self._board.squares, Heading))
        return [(self.rules.start, Heading(self._tables.heading))]

    def _pit_counts(self, room: int) -> range:
        chance = self.rules.pit_probability
        if self.rules.pits is not None:
            return range(self.rules.pits, self.rules.pits + 1)
        return range(room if chance == 1 else 0, 1 if chance == 0 else room + 1)

    def _initial_weights(self) -> Iterator[tuple[State, float]]:
        chance, squares = self.rules.pit_probability, self._board.squares
        for start, heading in self._poses():
            others = [square for square in squares if square != start]
            region = [square for square in self.rules.mechanics.pit_squares(self._board) if square != start]
            golds, room = squares if self._tables.gold_may_be_on_start else others, len(region)
            for n in self._pit_counts(room):
                weight = 1 / math.comb(room, n) if chance is None else chance**n * (1 - chance) ** (room - n)
                for pits, wumpus, gold in product(map(frozenset, combinations(region, n)), others, golds):
                    yield self._first_state(pits, wumpus, gold, start, heading), weight


@lru_cache(maxsize=1024)
def _cave(pits: frozenset[Square], wumpus: Square, alive: bool, gold: Square | None) -> Cave:
    """Kept, since a simulation stays in one world. Copy it before it may be changed."""
    return cave_of(pits, [wumpus] * alive, [gold] if gold else [], [wumpus] * (not alive))


def _event(state: State) -> int:
    return BUMP if state.bump else SCREAM if state.scream else 0

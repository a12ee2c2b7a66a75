"""The game as a POMDP: states, and the transition, observation and reward functions on them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import combinations, product
from typing import NamedTuple

from wumpus.board import HOME, STRIDES, Board
from wumpus.rules import Rules, board_of, checked_rules, is_classic, legal_action, rewards_of, slip_chances
from wumpus.terms import ACTION_TURNS, SLIP_TURNS, Action, Heading, Outcome, Percept, Square
from wumpus.world import World

MAX_WORLDS = 2_000_000

_HEADINGS = tuple(Heading)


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
        self._board, self._rewards, self._classic = (
            board_of(self.rules),
            rewards_of(self.rules),
            is_classic(self.rules),
        )
        self._slips = [pair for pair in zip(SLIP_TURNS, slip_chances(self.rules.fp), strict=True) if pair[1]]
        self._squares = [self._board.square_at(index) for index in range(self._board.n_squares)]
        self._ahead = {  # [square][heading]: the next square, or at a wall the same one
            (x, y): [
                (x + dx, y + dy) if self._board.holds(x + dx, y + dy) else (x, y)
                for dx, dy in STRIDES.values()
            ]
            for x, y in self._squares
        }
        self._around = {square: frozenset(ahead) - {square} for square, ahead in self._ahead.items()}

    def start(self, world: World) -> State:
        """The state in which a game in this world begins."""
        if world.size != self.rules.size:
            raise ValueError(f"the world is {Board.of(world.size)} but the rules are for {self._board}")
        return State(frozenset(world.pits), world.wumpus, world.gold, world.start, world.start, world.heading)

    @property
    def n_worlds(self) -> int:
        """How many worlds the rules can deal."""
        n = self._board.n_squares
        first, *more = self._pit_counts()
        layouts = 2 ** (n - 1) if more else math.comb(n - 1, first)
        return layouts * (n - 1) * (n - self._classic) * (n * len(Heading) if self.rules.random_start else 1)

    def initial(self) -> dict[State, float]:
        """Each state in which a game can begin, and its probability. Its `observation` comes first."""
        if self.n_worlds > MAX_WORLDS:
            raise ValueError(f"these rules deal over {MAX_WORLDS:,} worlds; draw some with World.random")
        weights = dict(self._dealt())
        total = math.fsum(weights.values())
        return {state: weight / total for state, weight in weights.items()}

    def transition(self, state: State, action: Action | str) -> dict[State, float]:
        """Each state that can follow, and its probability."""
        action = self._checked(action)
        if state.outcome:
            return {state: 1.0}
        if action is not Action.GO_FORWARD:
            return {self._after(state, action, 0): 1.0}
        chances: dict[State, float] = {}
        for turn, chance in self._slips:
            after = self._after(state, action, turn)
            chances[after] = chances.get(after, 0.0) + chance
        return chances

    def observation(self, state: State) -> Percept | None:
        """What the agent senses in a state, for certain. None once the game is over."""
        if state.outcome:
            return None
        around = self._around[state.square]
        near = state.wumpus in around
        stench = near or state.wumpus == state.square if self._classic else near and state.wumpus_alive
        return Percept(
            stench, not around.isdisjoint(state.pits), state.gold == state.square, state.bump, state.scream
        )

    def reward(self, state: State, action: Action | str, after: State) -> int:
        """What the step from `state` to `after` adds to the score."""
        action, rewards = self._checked(action), self._rewards
        if state.outcome:
            return 0
        if after.outcome in ("gold", "death"):
            return rewards.gold if after.outcome == "gold" else rewards.death
        if action is Action.SHOOT and state.has_arrow:
            return rewards.arrow
        return rewards.no_op if action is Action.NO_OP else rewards.step

    def _checked(self, action: Action | str) -> Action:
        if type(action) is Action and (self._classic or action <= Action.NO_OP):  # solvers call this a lot
            return action
        return legal_action(self.rules, action)

    def _drawn(self, state: State, action: Action, roll: float) -> State:
        """The next state for a roll in [0, 1)."""
        if state.outcome:
            return state
        for turn, chance in self._slips:  # noqa: B007
            if (roll := roll - chance) < 0:
                break
        return self._after(state, action, turn)

    def _after(self, state: State, action: Action, slip_turn: int) -> State:
        pits, wumpus, gold, start, square, heading, alive, has_arrow, _, _, steps, outcome = state
        bump = scream = False
        if action is Action.GO_FORWARD:
            square = self._ahead[square][(heading + slip_turn) % 4]
            bump = square == state.square
            outcome = "death" if square in pits or (alive and square == wumpus) else None
        elif action in ACTION_TURNS:
            heading = _HEADINGS[(heading + ACTION_TURNS[action]) % 4]
        elif action is Action.GRAB and gold == square:
            gold, outcome = None, None if self._classic else "gold"
        elif action is Action.SHOOT and has_arrow:
            offset = wumpus[0] - square[0], wumpus[1] - square[1]
            scream = tuple((each > 0) - (each < 0) for each in offset) == STRIDES[heading]
            alive, has_arrow = not scream, False
        elif action is Action.RELEASE and gold is None:
            gold = square
        elif action is Action.CLIMB and square == start:
            outcome = "climbed" if gold else "gold"
        if not outcome and steps + 1 == self.rules.max_steps:
            outcome = "timeout"
        return State(
            pits, wumpus, gold, start, square, heading, alive, has_arrow, bump, scream, steps + 1, outcome
        )

    def _pit_counts(self) -> range:
        room, chance = self._board.n_squares - 1, self.rules.pit_probability
        if self.rules.pits is not None:
            return range(self.rules.pits, self.rules.pits + 1)
        return range(room if chance == 1 else 0, 1 if chance == 0 else room + 1)

    def _dealt(self) -> Iterator[tuple[State, float]]:
        chance = self.rules.pit_probability
        poses = product(self._squares, Heading) if self.rules.random_start else [(HOME, Heading.EAST)]
        for (start, heading), n_pits in product(poses, self._pit_counts()):
            others = [square for square in self._squares if square != start]
            weight = 1.0 if chance is None else chance**n_pits * (1 - chance) ** (len(others) - n_pits)
            layouts = map(frozenset, combinations(others, n_pits))
            for pits, wumpus, gold in product(layouts, others, others if self._classic else self._squares):
                yield State(pits, wumpus, gold, start, start, heading), weight

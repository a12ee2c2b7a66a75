"""The game as a POMDP: its initial states, and its transition, observation and reward functions.

A `State` never changes, so that solvers can keep it in a dictionary. To take a step, `Model` unpacks a state
into the form that `dynamics` changes in place, runs those functions as plain Python, and packs the result.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, product

from wumpus.board import Board, Size
from wumpus.dynamics import (
    GRAB,
    HAS_DEAD_WUMPUS,
    HAS_GOLD,
    HAS_WUMPUS,
    Cave,
    RuleTables,
    act,
    cave_of,
    draw_slip,
    is_out_of_time,
    python_tables,
    reward,
    rule_tables,
    sense,
)
from wumpus.rules import Rules, checked_rules, legal_action
from wumpus.setting_checks import THINGS
from wumpus.state import NOWHERE, State, Things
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
    Percept,
    Slip,
    Square,
)
from wumpus.world import World

MAX_WORLDS = 2_000_000

Squares = frozenset[Square]
Placement = tuple[Squares, Squares, Squares]  # of the pits, the wumpuses and the golds

_HEADINGS = tuple(Heading)
_OUTCOME_CODES = {outcome: code for code, outcome in enumerate(OUTCOMES)}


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
    board: int = 0


class Model:
    """The rules as functions, for solvers of your own.

    >>> model = Model(Rules(fp=0.8))
    >>> state = model.start(World(pits=[(2, 1), (3, 3)], wumpus=(1, 3), gold=(2, 3)))
    >>> for after, chance in model.transition(state, "go_forward").items():
    ...     print(after.square, round(chance, 2), model.reward(state, "go_forward", after), after.outcome)
    (2, 1) 0.8 -1000 death
    (1, 2) 0.1 -1 None
    (1, 1) 0.1 -1 None

    Args:
        rules: The game. By default it is the standard one.

    Raises:
        ValueError: If the rules have no fp, or have yet to draw their start.
        TypeError: If `rules` is not a `Rules`.
    """

    def __init__(self, rules: Rules | None = None) -> None:
        self.rules = checked_rules(rules)
        if self.rules.fp is None:
            raise ValueError("a model needs a forward probability, but these rules have fp=None")
        self._tables = rule_tables(self.rules)
        self._slip_chances = self._tables.slip_chances[0].tolist()
        self._keeps_score = self.rules.least_score is not None
        self._keeps_size = self.rules.size is None or self.rules.hide_size
        self._tables_by_size: dict[Size | None, RuleTables] = {}

    def start(self, world: World) -> State:
        """Return the state in which a game begins.

        Args:
            world: The game's world.

        Raises:
            ValueError: If the rules are not for the world's board.
        """
        board = Board.of(world.size)
        if board not in self.rules.boards:
            boards = ", ".join(map(str, self.rules.boards))
            raise ValueError(f"the world is {board} but the rules are for {boards}")
        placement = frozenset(world.pits), frozenset(world.wumpuses), frozenset(world.golds)
        return self._first_state(board, world.start, world.heading, placement)

    @property
    def n_worlds(self) -> int:
        """How many worlds the rules allow. Under `apart`, the count includes the worlds that it rules out."""
        total = 0
        for board in self.rules.boards:
            pit_region = self.rules.region("pit", board)
            starts = [start for start, _ in _starting_poses(self.rules, board)]
            # Two starts leave the same room for everything if both are in the pits' region, or neither is.
            for is_inside in True, False:
                alike = [start for start in starts if pit_region.holds(*start) == is_inside]
                if alike:
                    total += len(alike) * _count_placements(self.rules, board, alike[0])
        return total

    def initial(self) -> dict[State, float]:
        """Return each state in which a game can begin, and its probability.

        The agent has the state's `observation` before it first acts.

        Raises:
            ValueError: If the rules allow over 2,000,000 worlds.
        """
        if self.n_worlds > MAX_WORLDS:
            raise ValueError(f"these rules allow over {MAX_WORLDS:,} worlds; draw some with World.random")
        chances = {}
        total_weight = sum(self.rules.boards.values())
        for board, board_weight in self.rules.boards.items():
            poses = _starting_poses(self.rules, board)
            for start, heading in poses:
                weights = dict(_placements(self.rules, board, start))
                scale = board_weight / total_weight / len(poses) / math.fsum(weights.values())
                for placement, weight in weights.items():
                    chances[self._first_state(board, start, heading, placement)] = scale * weight
        return chances

    def transition(self, state: State, action: Action | str) -> dict[State, float]:
        """Return each state that can follow, and its probability. An ended game leads only to itself.

        Args:
            state: The state in which the agent acts.
            action: The action, or its name.

        Raises:
            ValueError: If the game does not have this action.
        """
        action = legal_action(self.rules, action)
        if state.outcome or action is not Action.GO_FORWARD:
            after, _ = self._play(state, action, Slip.AHEAD)
            return {after: 1.0}
        chances: dict[State, float] = {}
        for slip, chance in enumerate(self._slip_chances):
            if chance:
                after, _ = self._play(state, action, slip)
                chances[after] = chances.get(after, 0.0) + chance
        return chances

    def observation(self, state: State) -> Percept | None:
        """Return the percept that a state gives for certain, or None once the game is over.

        Args:
            state: The state that the agent is in.
        """
        if state.outcome:
            return None
        cave = _shared_cave(state.pits, state.things)
        return PERCEPTS[sense(self._tables_on(state.size), state.square, cave) | _event(state)]

    def reward(self, state: State, action: Action | str, after: State) -> int:
        """Return what a step adds to the score, which is 0 once the game is over.

        Args:
            state: The state in which the agent acts.
            action: The action, or its name.
            after: The state that follows.

        Raises:
            ValueError: If the game does not have this action.
        """
        action = legal_action(self.rules, action)
        if state.outcome:
            return 0
        outcome = RUNNING if after.outcome == "timeout" else _OUTCOME_CODES[after.outcome]
        n_paid = 0
        if self._tables.wins_by_climbing and outcome == GOLD:
            n_paid = state.things.golds_held
        elif action is Action.GRAB and not self._tables.wins_by_climbing:
            n_paid = after.things.golds_held - state.things.golds_held
        return reward(self._tables, action, state.arrows > 0, _event(after), outcome, n_paid)

    def step(
        self, state: State, action: Action | str, rng: Randomness = None
    ) -> tuple[State, Percept | None, int]:
        """Take one random step.

        Args:
            state: The state in which the agent acts.
            action: The action, or its name.
            rng: A numpy Generator or a seed, which decides the slip.

        Returns:
            The next state, its `observation`, and the step's `reward`.

        Raises:
            ValueError: If the game does not have this action.
        """
        slip = draw_slip(self._slip_chances, generator_from(rng).random())
        after, points = self._play(state, legal_action(self.rules, action), slip)
        return after, self.observation(after), points

    def successor(self, state: State, action: Action | str, u: float) -> State:
        """Return the next state for a uniform draw `u` from [0, 1)."""
        after, _ = self._play(state, legal_action(self.rules, action), draw_slip(self._slip_chances, u))
        return after

    def _first_state(self, board: Board, start: Square, heading: Heading, placement: Placement) -> State:
        pits, wumpuses, golds = placement
        return State(
            pits,
            things=Things(wumpuses, NOWHERE, golds, 0),
            start=start,
            square=start,
            heading=heading,
            arrows=self._tables.arrows,
            size=board.size if self._keeps_size else None,
        )

    def _play(self, state: State, action: Action, slip: int) -> tuple[State, int]:
        """Return the state that follows an action with this slip, and the step's reward."""
        if state.outcome:
            return state, 0
        pits, things, start, square, heading, arrows, _, _, steps, _, score, size = state
        wumpuses, _, golds, golds_held = things
        exit_square = self.rules.exit_square(start)
        new = _MutableState(square, heading, exit_square, arrows, golds_held, len(golds), len(wumpuses))
        cave = _shared_cave(pits, things)
        if action >= GRAB:  # moves and turns leave the cave as it is
            cave = cave.copy()

        event, points = act(self._tables_on(size), new, cave, action, slip)
        if event == SCREAM or new.golds_held != golds_held:
            things = _things_in(cave, new.golds_held)
        steps += 1
        if self._keeps_score:
            score += points
        if new.outcome == RUNNING and is_out_of_time(self._tables, steps, score):
            new.outcome = TIMEOUT

        heading = _HEADINGS[new.heading]
        bump, scream = event == BUMP, event == SCREAM
        outcome = OUTCOMES[new.outcome]
        after = State._make(
            (pits, things, start, new.square, heading, new.arrows, bump, scream, steps, outcome, score, size)
        )
        return after, points

    def _tables_on(self, size: Size | None) -> RuleTables:
        """Return the tables for a state's `size`, which is None on the rules' own board."""
        if size not in self._tables_by_size:
            rules = self.rules if size is None else self.rules.replace(size=size)
            self._tables_by_size[size] = python_tables(rules)
        return self._tables_by_size[size]


@lru_cache(maxsize=1024)
def _shared_cave(pits: Squares, things: Things) -> Cave:
    """Return the cave of a state. It is kept, since a simulation stays in one world: copy it to change it."""
    return cave_of(pits, things.wumpuses, things.golds, things.dead_wumpuses)


def _things_in(cave: Cave, golds_held: int) -> Things:
    def squares_with(bit: int) -> Squares:
        return frozenset(square for square, bits in cave.items() if bits & bit)

    return Things(squares_with(HAS_WUMPUS), squares_with(HAS_DEAD_WUMPUS), squares_with(HAS_GOLD), golds_held)


def _event(state: State) -> int:
    """Return BUMP, SCREAM or 0: what the last action added to the percept."""
    if state.bump:
        return BUMP
    return SCREAM if state.scream else 0


# Listing and counting the worlds that the rules allow.


def _starting_poses(rules: Rules, board: Board) -> list[tuple[Square, Heading]]:
    if rules.random_start:
        return list(product(board.squares, Heading))
    return [(rules.start_square, rules.start_heading)]


def _possible_counts(rules: Rules, thing: str, n_squares: int) -> range:
    """Return how many of a thing there may be, with this many squares to lie on."""
    count, chance = rules.amount(thing)
    if count is not None:
        return range(count, count + 1)
    fewest = n_squares if chance == 1 else 0
    most = 0 if chance == 0 else n_squares
    return range(fewest, most + 1)


def _count_placements(rules: Rules, board: Board, start: Square) -> int:
    """Return the number of ways to place all the things, whether or not they lie apart."""
    total = 1
    for thing in THINGS:
        n_squares = len(rules.squares_for(thing, board, start))
        counts = _possible_counts(rules, thing, n_squares)
        total *= math.comb(n_squares, counts[0]) if len(counts) == 1 else 2**n_squares
    return total


def _placements(rules: Rules, board: Board, start: Square) -> Iterator[tuple[Placement, float]]:
    """Yield each way to place all the things, with a weight in proportion to its probability."""
    clashes = rule_tables(rules).clashes
    by_kind = [_placements_of(thing, rules, board, start) for thing in THINGS]
    for (pits, p), (wumpuses, q), (golds, r) in product(*by_kind):
        if rules.apart and any(clashes[bits] for bits in cave_of(pits, wumpuses, golds).values()):
            continue
        yield (pits, wumpuses, golds), p * q * r


def _placements_of(thing: str, rules: Rules, board: Board, start: Square) -> Iterator[tuple[Squares, float]]:
    """Yield each set of squares that the things of one kind may be on, with its weight."""
    room = rules.squares_for(thing, board, start)
    _, chance = rules.amount(thing)
    for n in _possible_counts(rules, thing, len(room)):
        weight = chance**n * (1 - chance) ** (len(room) - n) if chance else 1.0
        for squares in combinations(room, n):
            yield frozenset(squares), weight

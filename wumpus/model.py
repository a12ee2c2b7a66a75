"""The game as a POMDP: states, and the transition, observation and reward functions on them."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, product
from typing import Any

from wumpus.board import Board, Size
from wumpus.dynamics import (
    GRAB,
    HAS_DEAD_WUMPUS,
    HAS_GOLD,
    HAS_WUMPUS,
    INDEPENDENT,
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
from wumpus.state import NOWHERE, State, Things, fields_for, things_in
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
    Square,
)
from wumpus.world import World

MAX_WORLDS = 2_000_000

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
    """

    def __init__(self, rules: Rules | None = None) -> None:
        self.rules = checked_rules(rules)
        if self.rules.fp is None:
            raise ValueError("a model needs a forward probability, but these rules have fp=None")
        self._tables = rule_tables(self.rules)
        self._slip_chances = self._tables.slip_chances[0].tolist()
        self._exit = None if self.rules.exit == "start" else self.rules.exit
        self._keeps_score = self.rules.least_score is not None
        self._keeps_size = self.rules.size is None or self.rules.hide_size
        self._by_size: dict[Size | None, RuleTables] = {}

    def start(self, world: World) -> State:
        """The state in which a game in this world begins."""
        if Board.of(world.size) not in self.rules.boards:
            boards = ", ".join(map(str, self.rules.boards))
            raise ValueError(f"the world is {Board.of(world.size)} but the rules are for {boards}")
        return self._first_state(
            world.size, world.start, world.heading, world.pits, world.wumpuses, world.golds
        )

    def _first_state(self, size: Size, start: Square, heading: Heading, *placed: Collection[Square]) -> State:
        (pits, wumpuses, golds), arrows = map(frozenset, placed), self._tables.arrows
        return State.of(
            pits,
            Things(wumpuses, NOWHERE, golds, 0),
            start,
            start,
            heading,
            has_arrow=arrows > 0,
            spare_arrows=max(arrows - 1, 0),
            size=size if self._keeps_size else None,
        )

    @property
    def n_worlds(self) -> int:
        """How many worlds the rules allow. Under `apart`, it also counts those that this rules out."""
        total = 0
        for board in self.rules.boards:
            region = set(self.rules.mechanics.pit_squares(board))
            poses = self._poses(board)
            examples = {start in region: start for start, _ in poses}  # starts differ only in this
            for in_region, n_poses in Counter(start in region for start, _ in poses).items():
                rooms = map(len, self._rooms(board, examples[in_region]))
                total += n_poses * math.prod(
                    2**room if len(counts := self._counts(kind, room)) > 1 else math.comb(room, counts[0])
                    for kind, room in enumerate(rooms)
                )
        return total

    def initial(self) -> dict[State, float]:
        """Each state in which a game can begin, and its probability. Its `observation` comes first."""
        if self.n_worlds > MAX_WORLDS:
            raise ValueError(f"these rules allow over {MAX_WORLDS:,} worlds; draw some with World.random")
        chances, total = {}, sum(self.rules.boards.values())
        for board, weight in self.rules.boards.items():
            for start, heading in (poses := self._poses(board)):
                layouts = dict(self._layouts(board, start))
                scale = weight / total / len(poses) / math.fsum(layouts.values())
                for placed, chance in layouts.items():
                    chances[self._first_state(board.size, start, heading, *placed)] = scale * chance
        return chances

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
        cave = _contents(state.pits, state.wumpus, state.gold, state.wumpus_alive, state.several)[0]
        return PERCEPTS[sense(self._tables_on(state.size), state.square, cave) | _event(state)]

    def reward(self, state: State, action: Action | str, after: State) -> int:
        """What the step from `state` to `after` adds to the score."""
        action = legal_action(self.rules, action)
        if state.outcome:
            return 0
        outcome = RUNNING if after.outcome == "timeout" else _OUTCOME_CODES[after.outcome]
        n_paid = 0
        if self._tables.wins_by_climbing and outcome == GOLD:
            n_paid = state.things.golds_held
        elif action is Action.GRAB and not self._tables.wins_by_climbing:
            n_paid = after.things.golds_held - state.things.golds_held
        return reward(self._tables, action, state.has_arrow, _event(after), outcome, n_paid)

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
        if state.outcome:
            return state
        (
            pits,
            wumpus,
            gold,
            start,
            square,
            heading,
            alive,
            has_arrow,
            _,
            _,
            steps,
            _,
            spare,
            score,
            size,
            several,
        ) = state
        cave, *counts = _contents(pits, wumpus, gold, alive, several)
        new = _MutableState(square, heading, self._exit or start, has_arrow + spare, *counts)
        cave = cave.copy() if action >= GRAB else cave
        event, gain = act(self._tables_on(size), new, cave, action, slip)
        if event == SCREAM or new.golds_held != counts[0]:
            live, dead, golds = (
                frozenset(square for square, things in cave.items() if things & thing)
                for thing in (HAS_WUMPUS, HAS_DEAD_WUMPUS, HAS_GOLD)
            )
            wumpus, gold, alive, several = fields_for(Things(live, dead, golds, new.golds_held))
        steps, score = steps + 1, score + gain * self._keeps_score
        return State(
            pits,
            wumpus,
            gold,
            start,
            new.square,
            _HEADINGS[new.heading],
            alive,
            new.arrows > 0,
            event == BUMP,
            event == SCREAM,
            steps,
            OUTCOMES[new.outcome or (TIMEOUT if is_out_of_time(self._tables, steps, score) else RUNNING)],
            new.arrows and new.arrows - 1,
            score,
            size,
            several,
        )

    def _tables_on(self, size: Size | None) -> RuleTables:
        if size not in self._by_size:
            self._by_size[size] = python_tables(self.rules.replace(size=size or self.rules.board.size))
        return self._by_size[size]

    def _poses(self, board: Board) -> list[tuple[Square, Heading]]:
        if self.rules.random_start:
            return list(product(board.squares, Heading))
        return [(self.rules.start, Heading(self._tables.heading))]

    def _rooms(self, board: Board, start: Square) -> list[list[Square]]:
        """Where pits, wumpuses and golds may lie."""
        others = [square for square in board.squares if square != start]
        region = [square for square in self.rules.mechanics.pit_squares(board) if square != start]
        return [region, others, board.squares if self.rules.gold_may_be_on_start else others]

    def _counts(self, kind: int, room: int) -> range:
        count, chance = self._tables.counts[kind], self._tables.chances[kind]
        if count != INDEPENDENT:
            return range(count, count + 1)
        return range(room if chance == 1 else 0, 1 if chance == 0 else room + 1)

    def _layouts(self, board: Board, start: Square) -> Iterator[tuple[tuple[frozenset[Square], ...], float]]:
        """The squares of the pits, wumpuses and golds in each world, and its weight."""
        by_kind = [
            [
                (frozenset(squares), chance**n * (1 - chance) ** (len(room) - n) if chance else 1.0)
                for n in self._counts(kind, len(room))
                for squares in combinations(room, n)
            ]
            for kind, (room, chance) in enumerate(
                zip(self._rooms(board, start), self._tables.chances, strict=True)
            )
        ]
        has_clashes = bool(self.rules.apart)
        for (pits, p), (wumpuses, q), (golds, r) in product(*by_kind):
            if not (has_clashes and self._tables.clashes[[*cave_of(pits, wumpuses, golds).values()]].any()):
                yield (pits, wumpuses, golds), p * q * r


@lru_cache(maxsize=1024)
def _contents(pits: frozenset[Square], *fields: Any) -> tuple[Cave, int, int, int]:
    """The cave, which must be copied before it may be changed; and the counts of a `_MutableState`.

    They are kept, since a simulation stays in one world.
    """
    live, dead, golds, held = things_in(*fields)
    return cave_of(pits, live, golds, dead), held, len(golds), len(live)


def _event(state: State) -> int:
    return BUMP if state.bump else SCREAM if state.scream else 0

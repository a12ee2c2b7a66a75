"""Many states as arrays, for compiled code and for planners that simulate thousands of games at once.

A state is a record of type STATE and a cave, the two things that `dynamics.take_step` changes. `StateBatch`
holds an array of each, and converts to and from the `State` objects of `Model`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from numbers import Integral
from typing import Any, overload

import numpy as np

from wumpus.board import Board
from wumpus.chance import begin, new_draws
from wumpus.dynamics import (
    HAS_DEAD_WUMPUS,
    HAS_GOLD,
    HAS_PIT,
    HAS_WUMPUS,
    RuleTables,
    cave_of,
    reported,
    take_step,
    true_percept,
)
from wumpus.jit.kernels import Array, Record, inlined_kernel, kernel
from wumpus.jit.records import HASH_MULTIPLIER, copy_record, equality_ignoring, hash_ignoring, local_record
from wumpus.rules import Rules, checked_rules
from wumpus.state import State, Things
from wumpus.support.random_streams import draw, uniform
from wumpus.terms import BUMP, OUTCOMES, RUNNING, SCREAM, ActionCodes, Heading, PerceptCodes, Square

STATE = np.dtype(
    [
        ("score", np.int64),
        ("steps", np.int32),
        ("board", np.int16),  # an index into `Rules.boards`
        ("square", np.int16),
        ("start", np.int16),
        ("exit", np.int16),
        ("golds_held", np.int16),
        ("golds_left", np.int16),
        ("wumpuses_left", np.int16),
        ("candidate", np.int16),  # which row of `RuleTables.slip_chances` has its fp
        ("heading", np.int8),
        ("arrows", np.int8),
        ("event", np.int8),  # what the last action added to the percept: BUMP, SCREAM or 0
        ("outcome", np.int8),
    ],
    align=True,
)

Records = Array  # [state] of STATE
Caves = Array  # [state, square] of uint8: the bits of the things there

_CAVE_BITS = HAS_PIT, HAS_WUMPUS, HAS_DEAD_WUMPUS, HAS_GOLD


class StateBatch:
    """Many states of one game, as arrays. `Belief.sample_batch` draws one, and `Model.step_batch` steps it.

    `batch[i]` is a `State`, and a slice, an array of indices or an array of flags gives another batch. Each
    attribute is an array with an entry for each state.

    Attributes:
        x: The column of the agent's square, from 1.
        y: Its row, from 1.
        heading: The number of the `Heading` that the agent faces.
        arrows: How many arrows it has. 101 stands for unlimited arrows.
        golds_held: How many golds it carries.
        pit: Whether there is a pit, at [state, y - 1, x - 1].
        wumpus: Whether there is a live wumpus, at [state, y - 1, x - 1].
        gold: Whether a gold lies there, at [state, y - 1, x - 1].
        running: Whether the game goes on.
        outcome: None while it does, and then "gold", "death", "timeout" or "climbed".
    """

    def __init__(self, rules: Rules, records: Records, caves: Caves) -> None:
        self.rules = rules
        self.records = records
        self.caves = caves

    @classmethod
    def empty(cls, rules: Rules, n: int) -> StateBatch:
        """Return a batch of `n` states that are all zeros, to be filled in."""
        return cls(rules, np.zeros(n, STATE), np.zeros((n, rules.bounding_board.n_squares), np.uint8))

    @classmethod
    def of(cls, states: Iterable[State], rules: Rules | None = None) -> StateBatch:
        """Make a batch of `State` objects.

        Args:
            states: The states, such as those of `Model.start` or `Belief.sample_states`.
            rules: Their game; by default the standard one.

        Returns:
            A batch of the same states, in the same order.

        Raises:
            ValueError: If a state does not fit the rules' board.
        """
        rules = checked_rules(rules)
        states = list(states)
        batch = cls.empty(rules, len(states))
        for i, state in enumerate(states):
            batch._write(i, state)
        return batch

    def _write(self, i: int, state: State) -> None:
        rules = self.rules
        bounding = rules.bounding_board
        board = bounding if state.size is None else Board.of(state.size)
        if board not in rules.boards:
            raise ValueError(f"a state is on a {board} board, which these rules do not have")

        def index_of(square: Square) -> int:
            return bounding.index_of(board.checked("each square of a state", square))

        things = state.things
        for square, bits in cave_of(state.pits, things.wumpuses, things.golds, things.dead_wumpuses).items():
            self.caves[i, index_of(square)] = bits
        values = {
            "score": state.score,
            "steps": state.steps,
            "board": list(rules.boards).index(board),
            "square": index_of(state.square),
            "start": index_of(state.start),
            "exit": index_of(rules.exit_square(state.start)),
            "golds_held": things.golds_held,
            "golds_left": len(things.golds),
            "wumpuses_left": len(things.wumpuses),
            "heading": state.heading,
            "arrows": state.arrows,
            "event": state.event,
            "outcome": OUTCOMES.index(state.outcome),
        }
        for name, value in values.items():
            self.records[name][i] = value

    def __len__(self) -> int:
        return len(self.records)

    @overload
    def __getitem__(self, which: int) -> State: ...

    @overload
    def __getitem__(self, which: slice | Array) -> StateBatch: ...

    def __getitem__(self, which: Any) -> State | StateBatch:
        if isinstance(which, Integral):
            return next(iter(self[np.array([which])]))
        indices = np.arange(len(self))[which]  # `take` is much faster on records than indexing is
        return StateBatch(self.rules, self.records.take(indices), self.caves.take(indices, axis=0))

    def __iter__(self) -> Iterator[State]:
        rules = self.rules
        board = rules.bounding_board
        squares = board.squares
        keeps_size = rules.size is None or rules.hide_size
        sizes = [possible.size if keeps_size else None for possible in rules.boards]
        layouts = zip(*(map(bytes, self.caves & bit) for bit in _CAVE_BITS), strict=True)
        for values, layout in zip(self.records.tolist(), layouts, strict=True):
            record = dict(zip(STATE.names or (), values, strict=True))
            pits, live, dead, golds = (_squares_in(flags, board) for flags in layout)
            yield State(
                pits,
                things=Things(live, dead, golds, record["golds_held"]),
                start=squares[record["start"]],
                square=squares[record["square"]],
                heading=Heading(record["heading"]),
                arrows=record["arrows"],
                bump=record["event"] == BUMP,
                scream=record["event"] == SCREAM,
                steps=record["steps"],
                outcome=OUTCOMES[record["outcome"]],
                score=0 if rules.least_score is None else record["score"],
                size=sizes[record["board"]],
            )

    def __repr__(self) -> str:
        return f"<StateBatch of {len(self):,} states of {self.rules}>"

    @property
    def x(self) -> Array:
        return self.records["square"].astype(np.int64) % self.rules.bounding_board.width + 1

    @property
    def y(self) -> Array:
        return self.records["square"].astype(np.int64) // self.rules.bounding_board.width + 1

    @property
    def heading(self) -> Array:
        return self.records["heading"].astype(np.int64)

    @property
    def arrows(self) -> Array:
        return self.records["arrows"].astype(np.int64)

    @property
    def golds_held(self) -> Array:
        return self.records["golds_held"].astype(np.int64)

    @property
    def pit(self) -> Array:
        return self._grids(HAS_PIT)

    @property
    def wumpus(self) -> Array:
        return self._grids(HAS_WUMPUS)

    @property
    def gold(self) -> Array:
        return self._grids(HAS_GOLD)

    @property
    def running(self) -> Array:
        return self.records["outcome"] == RUNNING

    @property
    def outcome(self) -> Array:
        return np.array(OUTCOMES, object)[self.records["outcome"]]

    def _grids(self, bit: int) -> Array:
        width, height = self.rules.bounding_board
        return (self.caves & bit != 0).reshape(-1, height, width)


@lru_cache(maxsize=65536)
def _squares_in(flags: bytes, board: Board) -> frozenset[Square]:
    """Return the squares whose bytes are not 0. It is cached, so that equal sets are one object."""
    return frozenset(board.square_at(index) for index, flag in enumerate(flags) if flag)


# States in kernels

new_state = local_record(STATE)

_records_are_equal = equality_ignoring(())
_record_hash = hash_ignoring(())


@inlined_kernel
def copy_state(state: Record, cave: Array, target: Record, target_cave: Array) -> None:
    """Copy a state and its cave."""
    copy_record(state, target)
    for square in range(len(cave)):
        target_cave[square] = cave[square]


@inlined_kernel
def are_equal(state: Record, cave: Array, other: Record, other_cave: Array) -> bool:
    """Return whether two states and their caves are equal."""
    differences = 0
    for square in range(len(cave)):
        differences |= cave[square] ^ other_cave[square]
    return differences == 0 and _records_are_equal(state, other)


@inlined_kernel
def state_hash(state: Record, cave: Array) -> int:
    """Return 64 bits by which to look up a state and its cave."""
    hashed = word = 0
    for square in range(len(cave)):
        word = word << 8 | cave[square]
        if square % 8 == 7:
            hashed = (hashed ^ word) * HASH_MULTIPLIER
            hashed ^= hashed >> 32
    return _record_hash(state, hashed + word * HASH_MULTIPLIER)


@kernel
def step_all(
    rules: RuleTables,
    records: Records,
    caves: Caves,
    actions: ActionCodes,
    seed: int,
    percepts: PerceptCodes,
    rewards: Array,
) -> None:
    """Take a random step in each state that is running, in place, and write its percept and its reward."""
    draws = new_draws()
    for i, state in enumerate(records):
        if state.outcome != RUNNING:
            continue
        begin(draws, draw(seed, 2 * i))
        rewards[i] = take_step(rules, state, caves[i], actions[i], draws)
        if state.outcome == RUNNING:
            percepts[i] = reported(rules, true_percept(rules, state, caves[i]), uniform(seed, 2 * i + 1))

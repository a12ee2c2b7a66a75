"""The states that the general filter begins from: those of the rules, or of a list of worlds.

Either way they can be listed, if they are few enough, or drawn one at a time.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from belief.bitset import check_board
from wumpus import Model, Rules, StateBatch, World
from wumpus.chance import option_at
from wumpus.dynamics import RuleTables, rule_tables
from wumpus.initial_states import begin_state, count_worlds, list_states, sample_cave
from wumpus.jit.kernels import Array, Record, kernel, widen
from wumpus.jit.structs import Struct
from wumpus.state_batch import Caves, Records, copy_state
from wumpus.support.checks import number_from
from wumpus.support.random_streams import draw, index_at, uniform

_MAX_WEIGHT = 1e300

# The counters of a first state's seed.
_CANDIDATE, _WORLD, _BOARD, _COLUMN, _ROW, _HEADING, _CAVE = range(7)


@dataclass(frozen=True)
class PriorTables(Struct):
    """A prior in the form that kernels draw from."""

    rules: RuleTables
    fp_chances: Array  # [candidate]
    board_chances: Array  # [board]
    sides: Array  # [board]: its width and its height
    width: int  # of the bounding board
    # The known worlds, as first states. There are none if the prior is that of the rules.
    records: Records
    caves: Caves
    cumulative: Array  # [world]: the running sum of their probabilities


class Prior:
    """The probability of each state in which a game may begin.

    Args:
        rules: The rules as the agent was told them.
        fps: The candidates for fp.
        fp_weights: A weight for each candidate, or None if they are equally likely.
        known: The first states of the worlds that are possible, and their probabilities. By default the
            worlds are all those of the rules.
    """

    def __init__(
        self,
        rules: Rules,
        fps: tuple[float, ...],
        fp_weights: Array | None = None,
        known: tuple[StateBatch, Array] | None = None,
    ) -> None:
        check_board(rules.bounding_board)
        self.rules = rules
        self.fps = fps
        self._known = known
        if fp_weights is None:
            fp_weights = np.ones(len(fps))
        worlds, chances = known or (StateBatch.empty(rules, 0), np.zeros(0))
        board_weights = np.fromiter(rules.boards.values(), float)
        self.tables = PriorTables(
            rule_tables(rules, fps),
            fp_chances=fp_weights / fp_weights.sum(),
            board_chances=board_weights / board_weights.sum(),
            sides=np.array(list(rules.boards)),
            width=rules.bounding_board.width,
            records=worlds.records,
            caves=worlds.caves,
            cumulative=chances.cumsum(),
        )

    @cached_property
    def n_states(self) -> int:
        """How many states `listed` returns, at most."""
        n_worlds = len(self._known[0]) if self._known else count_worlds(self.rules)
        return n_worlds * len(self.fps)

    def listed(self) -> tuple[StateBatch, Array, Array]:
        """Return every first state, its probability, and the number of its world."""
        worlds, chances = self._known or _worlds_of(self.rules)
        numbers = np.arange(len(worlds)).repeat(len(self.fps))
        states = worlds[numbers]
        states.records["candidate"] = np.tile(np.arange(len(self.fps)), len(worlds))
        return states, np.outer(chances, self.tables.fp_chances).ravel(), numbers

    def sample(self, n: int, seed: int) -> StateBatch:
        """Return `n` independent draws of the first state."""
        states = StateBatch.empty(self.rules, n)
        _draw_first_states(self.tables, states.records, states.caves, seed)
        return states

    def given_candidate(self, candidate: int) -> Prior:
        """Return the prior in which this candidate for fp is certain."""
        return Prior(self.rules, self.fps, np.eye(len(self.fps))[candidate], self._known)


_worlds_of = lru_cache(maxsize=2)(list_states)


def known_worlds(
    worlds: Iterable[World], rules: Rules, weights: Sequence[float] | None
) -> tuple[StateBatch, Array]:
    """Check a user's weights. Return the first state of each distinct world, and its probability."""
    worlds = list(worlds)
    if weights is None:
        weights = [1] * len(worlds)
    if len(weights) != len(worlds):
        raise ValueError(f"there are {len(worlds):,} worlds, so give as many weights, not {len(weights):,}")
    totals: dict[World, float] = {}
    for world, weight in zip(worlds, weights, strict=True):
        if number_from("each weight", weight, 0, _MAX_WEIGHT):
            totals[world] = totals.get(world, 0.0) + weight
    if not totals:
        raise ValueError("a prior needs at least one world whose weight is above 0")
    model = Model(rules.replace(fp=1))  # a first state does not depend on fp, which may be unknown
    chances = np.fromiter(totals.values(), float)
    return StateBatch.of(map(model.start, totals), rules), chances / chances.sum()


@kernel
def _draw_first_states(prior: PriorTables, records: Records, caves: Caves, seed: int) -> None:
    for i, state in enumerate(records):
        draw_first_state(prior, state, caves[i], draw(seed, i))


@kernel
def draw_first_state(prior: PriorTables, state: Record, cave: Array, seed: int) -> None:
    """Make a state and its cave a draw from the prior."""
    rules = prior.rules
    if len(prior.records):
        world = index_at(prior.cumulative, uniform(seed, widen(_WORLD)))
        copy_state(prior.records[world], prior.caves[world], state, cave)
    else:
        state.board = option_at(prior.board_chances, uniform(seed, widen(_BOARD)))
        state.square = rules.start
        state.heading = rules.heading
        if rules.random_start:
            column = draw(seed, widen(_COLUMN)) % prior.sides[state.board, 0]
            row = draw(seed, widen(_ROW)) % prior.sides[state.board, 1]
            state.square = row * prior.width + column
            state.heading = draw(seed, widen(_HEADING)) % 4
        sample_cave(state, cave, rules, draw(seed, widen(_CAVE)))
        begin_state(rules, state, cave)
    state.candidate = option_at(prior.fp_chances, uniform(seed, widen(_CANDIDATE)))

"""The game as a POMDP: its initial states, and its transition, observation and reward functions.

A `State` never changes, so that solvers can keep it in a dictionary. To take a step, `Model` unpacks a state
into the form that `dynamics` changes in place, runs those functions as plain Python, and packs the result.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral
from typing import Any

import numpy as np

from wumpus.board import Board, Size
from wumpus.chance import LISTING, UNFORCED, PythonDraws, next_outcome, option_at
from wumpus.dynamics import (
    GO_FORWARD,
    GRAB,
    HAS_DEAD_WUMPUS,
    HAS_GOLD,
    HAS_PIT,
    HAS_WUMPUS,
    Cave,
    RuleTables,
    cave_of,
    python_tables,
    reported,
    reward,
    rule_tables,
    sense,
    take_step,
)
from wumpus.initial_states import count_worlds, list_states
from wumpus.jit.kernels import Array
from wumpus.rules import Rules, checked_rules, legal_action
from wumpus.state import NOWHERE, State, Things
from wumpus.state_batch import StateBatch, step_all
from wumpus.support.random_streams import Randomness, generator_from, seed_from
from wumpus.terms import (
    BUMP,
    GOLD,
    OUTCOMES,
    PERCEPTS,
    RUNNING,
    SCREAM,
    Action,
    Heading,
    Percept,
    Square,
)
from wumpus.trial_rules import as_told
from wumpus.world import World

MAX_WORLDS = 2_000_000
MAX_OUTCOMES = 100_000  # of one step

Squares = frozenset[Square]

_HEADINGS = tuple(Heading)
_SENSES = np.array(PERCEPTS)  # [percept code, sense]
_OUTCOME_CODES = {outcome: code for code, outcome in enumerate(OUTCOMES)}


@dataclass(slots=True)
class _MutableState:
    """A state in the form that `dynamics.take_step` changes."""

    square: Square
    heading: int
    exit: Square
    arrows: int
    golds_held: int
    golds_left: int
    wumpuses_left: int
    steps: int
    score: int
    event: int = 0
    outcome: int = RUNNING
    board: int = 0
    candidate: int = 0


class _Changes(dict[Square, int]):
    """The squares that a step has changed in a cave, which it reads through to. A copy would take longer."""

    __slots__ = ("before",)
    before: Cave

    def __missing__(self, square: Square) -> int:
        return self.before[square]


class _TablesBySize(dict[Size | None, RuleTables]):
    """The tables for each `size` of a state, which is None on the rules' own board. Each is made once."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules

    def __missing__(self, size: Size | None) -> RuleTables:
        self[size] = python_tables(self._rules if size is None else self._rules.replace(size=size))
        return self[size]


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
        self._keeps_size = self.rules.size is None or self.rules.hide_size
        self._exit = None if self.rules.exit == "start" else self.rules.exit
        self._codes = {action: int(action) for action in self.rules.actions}
        self._tables_on = _TablesBySize(self.rules)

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
        return State(
            frozenset(world.pits),
            things=Things(frozenset(world.wumpuses), NOWHERE, frozenset(world.golds), 0),
            start=world.start,
            square=world.start,
            heading=world.heading,
            arrows=self._tables.arrows,
            size=board.size if self._keeps_size else None,
        )

    @property
    def n_worlds(self) -> int:
        """How many worlds the rules allow. Under `apart`, the count includes the worlds that it rules out."""
        return count_worlds(self.rules)

    def initial(self) -> dict[State, float]:
        """Return each state in which a game can begin, and its probability.

        The agent has the state's `observation` before it first acts.

        Raises:
            ValueError: If the rules allow over 2,000,000 worlds.
        """
        if self.n_worlds > MAX_WORLDS:
            raise ValueError(f"these rules allow over {MAX_WORLDS:,} worlds; draw some with World.random")
        states, chances = list_states(self.rules)
        return dict(zip(states, chances.tolist(), strict=True))

    def transition(self, state: State, action: Action | str) -> dict[State, float]:
        """Return each state that can follow, and its probability. An ended game leads only to itself.

        Args:
            state: The state in which the agent acts.
            action: The action, or its name.

        Raises:
            ValueError: If the game does not have this action, or the step has over 100,000 outcomes, as with
                eight wumpuses that move.
        """
        code = self._code_of(action)
        chances: dict[State, float] = {}
        draws = PythonDraws(LISTING)
        for _ in range(MAX_OUTCOMES + 1):
            if not next_outcome(draws):
                return chances
            after, _ = self._play(state, code, draws)
            if draws.n_made == 0:  # nothing was left to chance
                return {after: 1.0}
            chances[after] = chances.get(after, 0.0) + draws.probability
        raise ValueError(f"this step has over {MAX_OUTCOMES:,} outcomes; draw some with Model.step")

    def observation(self, state: State) -> Percept | None:
        """Return the true percept in a state, or None once the game is over.

        The agent gets it for certain, unless the rules have `sensor_noise`: see `observation_probabilities`.

        Args:
            state: The state that the agent is in.
        """
        if state.outcome:
            return None
        return PERCEPTS[self._true_percept(state)]

    def observation_probabilities(self, state: State) -> dict[Percept, float]:
        """Return each percept that the sensors may report in a state, and its probability.

        Args:
            state: The state that the agent is in. Once the game is over there is no percept.
        """
        if state.outcome:
            return {}
        chances = self._tables_on[state.size].report_chances[self._true_percept(state)]
        return {percept: chance for percept, chance in zip(PERCEPTS, chances, strict=True) if chance}

    def _true_percept(self, state: State) -> int:
        cave = _unpacked(state.pits, state.things)[0]
        return sense(self._tables_on[state.size], state.square, cave) | state.event

    def reward(self, state: State, action: Action | str, after: State) -> int:
        """Return what a step adds to the score, which is 0 once the game is over.

        Args:
            state: The state in which the agent acts.
            action: The action, or its name.
            after: The state that follows.

        Raises:
            ValueError: If the game does not have this action.
        """
        code = self._code_of(action)
        if state.outcome:
            return 0
        outcome = RUNNING if after.outcome == "timeout" else _OUTCOME_CODES[after.outcome]
        n_paid = 0
        if self._tables.wins_by_climbing and outcome == GOLD:
            n_paid = state.things.golds_held
        elif code == GRAB and not self._tables.wins_by_climbing:
            n_paid = after.things.golds_held - state.things.golds_held
        return reward(self._tables, code, state.arrows > 0, after.event, outcome, n_paid)

    def step(
        self, state: State, action: Action | str, rng: Randomness = None
    ) -> tuple[State, Percept | None, int]:
        """Take one random step.

        Args:
            state: The state in which the agent acts.
            action: The action, or its name.
            rng: A numpy Generator or a seed, which decides all that is random.

        Returns:
            The next state, the percept that the sensors report or None if the game is over, and the `reward`.

        Raises:
            ValueError: If the game does not have this action.
        """
        rng = generator_from(rng)
        after, points = self._play_drawn(state, action, rng.random())
        if after.outcome:
            return after, None, points
        percept = self._true_percept(after)
        if self._tables.is_noisy:
            percept = reported(self._tables_on[after.size], percept, rng.random())
        return after, PERCEPTS[percept], points

    def step_batch(
        self, states: StateBatch, actions: Any, rng: Randomness = None
    ) -> tuple[StateBatch, Array, Array]:
        """Take one random step in each of many states, in compiled code.

        >>> from belief import WumpusBelief
        >>> states = WumpusBelief().sample_batch(10_000, 0)
        >>> states, percepts, rewards = Model().step_batch(states, "go_forward", 0)
        >>> percepts.shape, sorted(set(rewards.tolist()))
        ((10000, 5), [-1000, -1])

        Args:
            states: The states in which the agent acts, which are not changed.
            actions: One action or its name; or one for each state, fastest as an array of their numbers.
            rng: A numpy Generator or a seed, which decides all that is random.

        Returns:
            The next states; the percepts, as flags at [state, sense] in the order of `Percept`; and the
                rewards. Where a game is over the percept has no flag set, and further steps earn 0.

        Raises:
            ValueError: If the game does not have an action, if there are not as many actions as states, or
                if the states are on another board.
            TypeError: If `states` is no `StateBatch`.
        """
        if not isinstance(states, StateBatch):
            raise TypeError(f"step_batch takes a StateBatch, such as sample_batch's, not {states!r:.80}")
        rules = self.rules if states.rules.size is not None else as_told(self.rules)
        if list(rules.boards) != list(states.rules.boards):
            raise ValueError(f"the states are of {states.rules}, whose board is not that of {self.rules}")
        after = states[:]
        after.rules = rules
        after.records["candidate"] = 0  # the model has one fp
        percepts = np.zeros(len(states), np.uint8)
        rewards = np.zeros(len(states), np.int64)
        codes = self._action_codes(actions, len(states))
        step_all(rule_tables(rules), after.records, after.caves, codes, seed_from(rng), percepts, rewards)
        return after, _SENSES.take(percepts, axis=0), rewards

    def _code_of(self, action: Action | str) -> int:
        """Return the number of a legal action, as a plain integer, which is quicker to compare."""
        if type(action) is Action and action in self._codes:
            return self._codes[action]
        return int(legal_action(self.rules, action))

    def _action_codes(self, actions: Any, n: int) -> Array:
        """Return the numbers of `n` legal actions, from one action or from `n`."""
        if isinstance(actions, str | Integral) or not hasattr(actions, "__len__"):
            return np.full(n, legal_action(self.rules, actions), np.int64)
        if len(actions) != n:
            raise ValueError(f"there are {n:,} states, so give one action or {n:,}, not {len(actions):,}")
        if isinstance(actions, np.ndarray) and actions.ndim == 1 and actions.dtype.kind in "iu" and n:
            for extreme in actions.min(), actions.max():  # the legal numbers run from 0 without a gap
                legal_action(self.rules, int(extreme))
            return actions.astype(np.int64)
        return np.array([legal_action(self.rules, action) for action in actions], np.int64)

    def successor(self, state: State, action: Action | str, u: float) -> State:
        """Return the next state for a uniform draw `u` from [0, 1)."""
        return self._play_drawn(state, action, u)[0]

    def _play_drawn(self, state: State, action: Action | str, u: float) -> tuple[State, int]:
        """Play a step in which `u` decides the slip, and its bits are the seed for any other choice."""
        code = self._code_of(action)
        slip = option_at(self._slip_chances, u) if code == GO_FORWARD else UNFORCED
        return self._play(state, code, PythonDraws(int(u * 2**53), slip))

    def _play(self, state: State, action: int, draws: PythonDraws) -> tuple[State, int]:
        """Return the state that follows an action with these draws, and the step's reward."""
        pits, things, start, square, heading, arrows, _, _, steps, outcome, score, size = state
        if outcome:
            return state, 0
        cave = _Changes()
        cave.before, held, n_golds, n_wumpuses = _unpacked(pits, things)
        exit_square = self._exit or start
        new = _MutableState(square, heading, exit_square, arrows, held, n_golds, n_wumpuses, steps, score)

        points = take_step(self._tables_on[size], new, cave, action, draws)
        if cave:
            pits, things = _contents_of(cave.before | cave, new.golds_held)
        if self._tables.keeps_score:
            score = new.score

        heading = _HEADINGS[new.heading]
        bump, scream = new.event == BUMP, new.event == SCREAM
        outcome = OUTCOMES[new.outcome]
        square, arrows = new.square, new.arrows
        fields = pits, things, start, square, heading, arrows, bump, scream, new.steps, outcome, score, size
        return tuple.__new__(State, fields), points  # much faster than the constructor's keywords


@lru_cache(maxsize=1024)
def _unpacked(pits: Squares, things: Things) -> tuple[Cave, int, int, int]:
    """Return a state's cave, and how many golds are held, golds lie and wumpuses live.

    They are kept, since a simulation stays in one world, so never change the cave.
    """
    wumpuses, dead, golds, held = things
    cave = defaultdict(int, cave_of(pits, wumpuses, golds, dead))  # it runs no Python for an empty square
    return cave, held, len(golds), len(wumpuses)


def _contents_of(cave: Cave, golds_held: int) -> tuple[Squares, Things]:
    """Return the pits and the things of a state with this cave."""

    def squares_with(bit: int) -> Squares:
        return frozenset(square for square, bits in cave.items() if bits & bit)

    things = Things(
        squares_with(HAS_WUMPUS), squares_with(HAS_DEAD_WUMPUS), squares_with(HAS_GOLD), golds_held
    )
    return squares_with(HAS_PIT), things

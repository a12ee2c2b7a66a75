"""A distribution as a list of states with weights. Each question is a sum over that list.

A prediction runs the dynamics on each state, through every outcome of the step. How the list is updated is
left to the two subclasses, in `listed` and `particles`.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from belief.base import AGENT, GOLD, MARGINALS, PIT, SAFE, WUMPUS, BeliefTooLarge, Marginals
from belief.distribution import BEFORE_ACTING, Distribution, Fingerprint, PerceptChances, Sensed, with_part
from belief.general.prior import Prior
from wumpus import State, StateBatch
from wumpus.chance import LISTING, Draws, begin, new_draws, next_outcome
from wumpus.dynamics import (
    HAS_DEAD_WUMPUS,
    HAS_GOLD,
    HAS_PIT,
    HAS_WUMPUS,
    RuleTables,
    sense,
    take_step,
    true_percept,
)
from wumpus.jit.kernels import Array, Record, allocating_kernel, inlined_kernel, kernel
from wumpus.state_batch import Caves, Records, copy_state, new_state, state_hash
from wumpus.support.random_streams import draw
from wumpus.terms import BREEZE, OUTCOMES, PERCEPTS, RUNNING, STENCH, TIMEOUT

MAX_OUTCOMES = 50_000_000  # of one step, from all the states together: about a second's work

_N_CONTENTS = 2 * HAS_DEAD_WUMPUS  # the sets of things that a square can hold
_OUTCOMES_OF_A_PARTICLE = 100  # on average; beyond that, one outcome of each is drawn

History = tuple[tuple[int, int], ...]  # an action, or BEFORE_ACTING, and a percept for each step


class Prediction(NamedTuple):
    """What an action brings."""

    percept_chances: PerceptChances
    outcome_chances: Array  # [outcome code]
    reward: float


class WeightedStates:
    """The part of a `Distribution` that is the same for a list of all states and for a sample of them.

    Args:
        prior: What it began from.
        history: The steps since then.
        states: The states that are possible now.
        weights: Their probabilities.
        before: The distribution one step earlier, if there was one.
    """

    is_exact: bool

    def __init__(
        self,
        prior: Prior,
        history: History,
        states: StateBatch,
        weights: Array,
        before: WeightedStates | None,
    ) -> None:
        self.prior = prior
        self.history = history
        self.states = states
        self.weights = weights
        self.rules: RuleTables = prior.tables.rules
        self._predictions: dict[int, Prediction] = {}

        is_here = np.bincount(states.records["square"], minlength=len(self.rules.squares)) > 0
        is_surely_here = is_here & (is_here.sum() == 1)
        self.visited: Array = is_surely_here | before.visited if before else is_surely_here
        self.maybe_visited: Array = is_here | before.maybe_visited if before else is_here

    @property
    def is_over(self) -> bool:
        return bool(self.states.records["outcome"][0] == TIMEOUT)

    def field(self, name: str) -> Array:
        if name == "wumpus_alive":
            return self.states.records["wumpuses_left"] > 0
        return self.states.records[name]

    def after(self, action: int, percept: int) -> tuple[Distribution | None, float]:
        raise NotImplementedError

    def successors(self, action: int) -> list[tuple[int, float, Distribution, float]]:
        found = []
        for percept, chance in enumerate(self.percept_chances(action).tolist()):
            if chance:
                after, likelihood = self.after(action, percept)
                if after is not None:
                    found.append((percept, chance, after, likelihood))
        return found

    def fingerprint(self) -> Fingerprint:
        return _fingerprint(self.states.records, self.states.caves, self.weights)

    def marginals(self) -> Marginals:
        by_content = np.zeros((len(self.rules.squares), _N_CONTENTS))
        _weigh_contents(self.states.caves, self.weights, by_content)

        def share(flags: Array) -> Array:
            """Return each square's probability of these contents: exactly 0 or 1 where that is certain."""
            present = by_content @ flags
            return present / (present + by_content @ ~flags)

        contents = np.arange(_N_CONTENTS)
        marginals = np.empty((len(MARGINALS), len(by_content)))
        marginals[PIT] = share(contents & HAS_PIT != 0)
        marginals[WUMPUS] = share(contents & HAS_WUMPUS != 0)
        marginals[GOLD] = share(contents & HAS_GOLD != 0)
        marginals[SAFE] = share(contents & (HAS_PIT | HAS_WUMPUS) == 0)
        marginals[AGENT] = np.bincount(self.field("square"), self.weights, len(by_content))
        marginals[AGENT] /= marginals[AGENT].sum()
        return marginals

    def sensed(self) -> Sensed:
        surely = np.zeros(len(self.visited), np.int64)
        maybe = np.zeros(len(self.visited), np.int64)
        for square in np.flatnonzero(self.maybe_visited).tolist():
            surely[square], maybe[square] = _senses_on(self.rules, self.states.caves, square)
        surely[~self.visited] = 0
        return Sensed(
            self.visited, *(bits & bit != 0 for bits in (surely, maybe) for bit in (BREEZE, STENCH))
        )

    def percept_chances(self, action: int) -> PerceptChances:
        return self._predicted(action).percept_chances

    def expected_reward(self, action: int) -> float:
        return self._predicted(action).reward

    def outcome_chances(self, action: int) -> Array:
        return self._predicted(action).outcome_chances

    def _predicted(self, action: int) -> Prediction:
        if action not in self._predictions:
            most = MAX_OUTCOMES if self.is_exact else _OUTCOMES_OF_A_PARTICLE * len(self.states)
            prediction = self._predict(action, LISTING, most)
            if prediction is None and not self.is_exact:
                prediction = self._predict(action, len(self.history), most)
            if prediction is None:
                raise BeliefTooLarge(f"an exact prediction would go through over {MAX_OUTCOMES:,} outcomes")
            self._predictions[action] = prediction
        return self._predictions[action]

    def _predict(self, action: int, seed: int, most: int) -> Prediction | None:
        """Return what an action brings, or None if that takes more than `most` outcomes."""
        states = self.states
        chances = np.zeros(len(PERCEPTS)), np.zeros(len(OUTCOMES))
        reward = _predict(self.rules, states.records, states.caves, self.weights, action, seed, most, chances)
        if math.isnan(reward):
            return None
        true_percepts, outcomes = chances
        total = outcomes.sum()
        return Prediction(true_percepts / total @ self.rules.report_chances, outcomes / total, reward / total)

    def sample(self, n: int, rng: np.random.Generator) -> StateBatch:
        return self.states[self._draw_indices(n, rng)]

    def _draw_indices(self, n: int, rng: np.random.Generator) -> Array:
        return rng.choice(len(self.weights), n, p=self.weights)

    def p_state(self, state: State) -> float:
        try:
            wanted = StateBatch.of([state], self.prior.rules)
        except ValueError:  # it is not on this board
            return 0.0
        is_equal = (self.states.caves == wanted.caves).all(axis=1)
        for name in wanted.records.dtype.names or ():
            if name != "candidate":
                is_equal &= self.field(name) == wanted.records[name]
        return float(self.weights[is_equal].sum())

    def most_probable_state(self) -> State:
        states = self.states[:]
        states.records["candidate"] = 0  # a `State` does not have it
        rows = np.hstack([states.records.view(np.uint8).reshape(len(states), -1), states.caves])
        _, firsts, group_of = np.unique(
            rows.view(f"V{rows.shape[1]}"), return_index=True, return_inverse=True
        )
        return states[int(firsts[np.bincount(group_of.ravel(), self.weights).argmax()])]


@inlined_kernel
def step_in_belief(rules: RuleTables, state: Record, cave: Array, action: int, draws: Draws) -> None:
    """Take a step of a history. The score is kept only where it bears on the future, so that states merge."""
    if action != BEFORE_ACTING:
        take_step(rules, state, cave, action, draws)
    if not rules.keeps_score:
        state.score = 0


@inlined_kernel
def goes_on(outcome: int) -> bool:
    """Whether the agent gets a percept with this outcome. The one that comes with a timeout counts."""
    return outcome in (RUNNING, TIMEOUT)


@allocating_kernel
def _predict(
    rules: RuleTables,
    records: Records,
    caves: Caves,
    weights: Array,
    action: int,
    seed: int,
    most: int,
    chances: tuple[PerceptChances, Array],
) -> float:
    """Add up the weight of each true percept and of each outcome in `chances`. Return the weighted reward.

    It goes through all the step's outcomes if `seed` is LISTING, and otherwise draws one for each state.
    After `most` of them it gives up, and returns NaN.
    """
    percepts, outcomes = chances
    draws = new_draws()
    state = new_state()
    cave = np.empty(caves.shape[1], np.uint8)
    reward = 0.0
    for i, weight in enumerate(weights):
        begin(draws, seed if seed == LISTING else draw(seed, i))
        while next_outcome(draws):
            most -= 1
            if most < 0:
                return np.nan
            copy_state(records[i], caves[i], state, cave)
            state.outcome = RUNNING  # after the last step, this predicts a game that is longer
            points = take_step(rules, state, cave, action, draws)
            share = weight * draws.probability
            outcomes[state.outcome] += share
            reward += share * points
            if goes_on(state.outcome):
                percepts[true_percept(rules, state, cave)] += share
    return reward


@kernel
def _weigh_contents(caves: Caves, weights: Array, by_content: Array) -> None:
    """Add each state's weight to `by_content[square, things]`, for the things on each of its squares."""
    for i, weight in enumerate(weights):
        for square in range(caves.shape[1]):
            by_content[square, caves[i, square] % _N_CONTENTS] += weight


@kernel
def _senses_on(rules: RuleTables, caves: Caves, square: int) -> tuple[int, int]:
    """Return the bits of what is sensed on a square in all of these caves, and in any of them."""
    in_all = len(PERCEPTS) - 1
    in_any = 0
    for cave in caves:
        senses = sense(rules, square, cave)
        in_all &= senses
        in_any |= senses
    return in_all, in_any


@kernel
def _fingerprint(records: Records, caves: Caves, weights: Array) -> Fingerprint:
    fingerprint = 0, 0
    state = new_state()
    for i, weight in enumerate(weights):
        copy_state(records[i], caves[i, :0], state, caves[i, :0])
        state.event = 0  # the last bump or scream does not bear on the future
        fingerprint = with_part(fingerprint, state_hash(state, caves[i]), weight)
    return fingerprint

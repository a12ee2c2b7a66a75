"""The exact filter over a list of all the possible states (Russell and Norvig, section 17.4).

    b'(s') = P(percept | s') * sum over s of P(s' | s, action) * b(s), normalised

An update runs the dynamics on each state, through every outcome of the step, weights each result by the
sensor model, and merges those that are equal. If they are too many, a particle filter takes over.

Each state has a label, which the update hands on, and states with different labels are never merged. Labels
are all 0 as a rule. To ask about the past, run the history again with labels that say what was so then.
"""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from belief.base import BeliefTooLarge
from belief.budget import Budget
from belief.distribution import Distribution
from belief.general.particles import Particles
from belief.general.prior import Prior
from belief.general.weighted import MAX_OUTCOMES, History, WeightedStates, goes_on, step_in_belief
from wumpus import StateBatch
from wumpus.chance import LISTING, begin, new_draws, next_outcome
from wumpus.dynamics import RuleTables, true_percept
from wumpus.jit.kernels import Array, inlined_kernel, kernel
from wumpus.state_batch import STATE, Caves, Records, are_equal, copy_state, state_hash

_BYTES_BESIDE_THE_CAVE = STATE.itemsize + 16  # with a weight and a label

# In place of a number of states.
_NO_ROOM, _TOO_MANY_OUTCOMES = -1, -2
_EMPTY = -1  # a slot of a hash table

Parts = tuple[Records, Caves, Array, Array]  # states with their weights and labels


def first_distribution(prior: Prior, max_parts: int | None, approximate: bool) -> Distribution:
    """Return the prior as a list of all its states; or as particles, if there are more than `max_parts`."""
    budget = Budget.of(_BYTES_BESIDE_THE_CAVE + prior.rules.bounding_board.n_squares, max_parts, approximate)
    if prior.n_states > budget.max_parts:
        return _particles(prior, (), budget)
    states, weights, _ = prior.listed()
    return ListedStates(prior, (), states, weights, None, np.zeros(len(states), np.int64), budget)


def _particles(prior: Prior, history: History, budget: Budget) -> Particles:
    """Return particles for a history whose states are too many to list, if the budget allows that."""
    if not budget.approximate:
        raise BeliefTooLarge(
            f"the exact belief under these rules needs over {budget.max_parts:,} states; raise max_parts, "
            "or use a particle filter with WumpusBelief(rules, approximate=True)"
        )
    return Particles.through(prior, history, budget.n_particles, seed=0)


class ListedStates(WeightedStates):
    """Every state that is possible, with its exact probability. `Distribution` describes the methods."""

    is_exact = True

    def __init__(
        self,
        prior: Prior,
        history: History,
        states: StateBatch,
        weights: Array,
        before: WeightedStates | None,
        labels: Array,
        budget: Budget,
    ) -> None:
        super().__init__(prior, history, states, weights, before)
        self.labels = labels
        self.budget = budget

    def after(self, action: int, percept: int) -> tuple[Distribution | None, float]:
        history = (*self.history, (action, percept))
        parts = self._weighed_successors(action, percept)
        if parts is None:
            return _particles(self.prior, self.history, self.budget).after(action, percept)
        records, caves, weights, labels = parts
        if not len(records):
            return None, 0.0
        states = StateBatch(self.prior.rules, records, caves)
        running = states.running
        if running.any() and not running.all():  # that the score is not below the least is evidence too
            states, weights, labels = states[running], weights[running], labels[running]
        likelihood = float(weights.sum())
        return ListedStates(
            self.prior, history, states, weights / likelihood, self, labels, self.budget
        ), likelihood

    def _weighed_successors(self, action: int, percept: int) -> Parts | None:
        """Return the states after a step, whose weights are not normalised; or None for too many."""
        before = self.states.records, self.states.caves, self.weights, self.labels
        likelihoods = self.rules.report_chances[:, percept].copy()
        room = len(self.weights)
        while True:
            room = min(3 * room + 16, self.budget.max_parts)
            records, caves, weights, labels = (np.empty((room + 1, *a.shape[1:]), a.dtype) for a in before)
            slots = np.full(2 << room.bit_length(), _EMPTY, np.int32)
            n = _update(self.rules, before, action, likelihoods, (records, caves, weights, labels), slots)
            if n >= 0:
                return records[:n], caves[:n], weights[:n], labels[:n]
            if n == _TOO_MANY_OUTCOMES or room == self.budget.max_parts:
                return None

    def given_candidate(self, candidate: int) -> ListedStates:
        kept = self.field("candidate") == candidate
        weights = self.weights[kept] / self.weights[kept].sum()
        prior = self.prior.given_candidate(candidate)
        return ListedStates(
            prior, self.history, self.states[kept], weights, self, self.labels[kept], self.budget
        )

    # Questions about the past

    def squares_given(self, later: History) -> Array:
        """Return the probability that the agent is now on each square, given the steps that come later."""
        labelled = self._labelled_through(self.field("square").astype(np.int64), later)
        chances = np.bincount(labelled.labels, labelled.weights, len(self.visited))
        return chances / chances.sum()

    @cached_property
    def _by_world(self) -> ListedStates:
        """This distribution, with each state labelled by the number of the world in which it began."""
        states, weights, numbers = self.prior.listed()
        first = ListedStates(self.prior, (), states, weights, None, numbers, self.budget)
        return first._labelled_through(numbers, self.history)

    def _labelled_through(self, labels: Array, later: History) -> ListedStates:
        """Give the states these labels, and return the distribution after some steps that are possible."""
        default = Budget.of(_BYTES_BESIDE_THE_CAVE + len(self.visited), None, approximate=False)
        budget = default._replace(max_parts=max(default.max_parts, self.budget.max_parts))
        labelled = ListedStates(self.prior, self.history, self.states, self.weights, self, labels, budget)
        for action, percept in later:
            try:
                after, _ = labelled.after(action, percept)
            except BeliefTooLarge:
                raise BeliefTooLarge(
                    f"a question about the past would list over {budget.max_parts:,} states; raise max_parts"
                ) from None
            assert isinstance(after, ListedStates)
            labelled = after
        return labelled

    def sample_with_first(self, n: int, rng: np.random.Generator) -> tuple[StateBatch, StateBatch]:
        labelled = self._by_world
        chosen = labelled._draw_indices(n, rng)
        first_states, _, _ = self.prior.listed()
        return labelled.states[chosen], first_states[labelled.labels[chosen] * len(self.prior.fps)]

    def entropy(self) -> float:
        labelled = self._by_world
        return _bits(np.bincount(labelled.labels, labelled.weights))

    def information_gain(self, action: int) -> float:
        labelled = self._by_world
        p_world = np.bincount(labelled.labels, labelled.weights)
        joint = []  # [outcome, world]
        for percept in np.flatnonzero(self.percept_chances(action)).tolist():
            parts = labelled._weighed_successors(action, percept)
            if parts is None:
                raise BeliefTooLarge(f"information_gain would list over {labelled.budget.max_parts:,} states")
            _, _, weights, labels = parts
            joint.append(np.bincount(labels, weights, len(p_world)))
        joint.append(np.maximum(p_world - sum(joint), 0))  # the game ends
        return max(0.0, _bits(np.sum(joint, axis=1)) + _bits(p_world) - _bits(np.ravel(joint)))


def _bits(chances: Array) -> float:
    """Return the entropy of a list of probabilities, in bits."""
    positive = chances[chances > 0]
    return max(0.0, -float(positive @ np.log(positive)) / math.log(2))


@kernel
def _update(
    rules: RuleTables, before: Parts, action: int, likelihoods: Array, after: Parts, slots: Array
) -> int:
    """Write to `after` the distinct states that follow an action, weighted by `likelihoods[true percept]`.

    Returns their number, or _NO_ROOM, or _TOO_MANY_OUTCOMES. `slots` is an empty hash table.
    """
    records, caves, weights, labels = before
    new_records, new_caves, new_weights, new_labels = after
    draws = new_draws()
    n = n_outcomes = 0
    for i, weight in enumerate(weights):
        begin(draws, LISTING)
        while next_outcome(draws):
            n_outcomes += 1
            if n_outcomes > MAX_OUTCOMES:
                return _TOO_MANY_OUTCOMES
            state, cave = new_records[n], new_caves[n]
            copy_state(records[i], caves[i], state, cave)
            step_in_belief(rules, state, cave, action, draws)
            new_weights[n] = weight * draws.probability * likelihoods[true_percept(rules, state, cave)]
            if new_weights[n] == 0 or not goes_on(state.outcome):
                continue

            new_labels[n] = labels[i]
            slot = _slot_of(after, n, slots)
            if slots[slot] != _EMPTY:
                new_weights[slots[slot]] += new_weights[n]
            elif n + 1 == len(new_weights):
                return _NO_ROOM
            else:
                slots[slot] = n
                n += 1
    return n


@inlined_kernel
def _slot_of(parts: Parts, i: int, slots: Array) -> int:
    """Look state `i` up by linear probing. Return the slot of an equal one, or else the free slot for it."""
    records, caves, _, labels = parts
    slot = state_hash(records[i], caves[i]) + labels[i] * 0x9E3779B1
    while True:
        slot &= len(slots) - 1
        other = slots[slot]
        if other == _EMPTY:
            return slot
        if labels[other] == labels[i] and are_equal(records[other], caves[other], records[i], caves[i]):
            return slot
        slot += 1

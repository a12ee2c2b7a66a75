"""The particle filter (Gordon, Salmond and Smith, 1993; Russell and Norvig, section 14.5).

An update moves each particle by one random step, weights it by the sensor model, and resamples. But pits and
golds never move, so each percept leaves fewer distinct worlds, and a plain particle filter soon has none that
fits. So once most particles are copies, `rejuvenation` makes them differ again: that is the resample-move
filter of Gilks and Berzuini, 2001. If no particle fits a percept, the same moves search for some that do.
"""

from __future__ import annotations

import logging
import math

import numpy as np

from belief.base import BeliefTooLarge
from belief.distribution import BEFORE_ACTING, Distribution
from belief.general.prior import Prior
from belief.general.rejuvenation import Trajectories, evidence_of, extend, rejuvenate, squares_after
from belief.general.weighted import History, WeightedStates
from wumpus import Heading, StateBatch
from wumpus.jit.kernels import Array
from wumpus.state_batch import step_all
from wumpus.support.random_streams import draw, uniform
from wumpus.terms import BUMP, RUNNING, SCREAM

# The particles get a round of moves once they descend from only this share of those of the last round, two
# rounds at the square of it, and so on.
_FEW = 0.25
_MOST_ROUNDS = 4

# The search for particles that fit, when none does.
_SEARCHERS = 500  # it uses at least this many
_SEARCH_ROUNDS = 12
_TOLERANCE = 0.03  # the odds at which it accepts one more misfit, to get out of a dead end
_PARTICLES_OF_A_RESTART = 4000

_log = logging.getLogger("belief")


class Particles(WeightedStates):
    """A sample of the possible states, all of equal weight. `Distribution` describes the methods.

    Attributes:
        refills: How many times no particle has fitted a percept.
        misfits: In how many senses the particles contradict the history: 0, unless a search has failed.
    """

    is_exact = False

    def __init__(
        self,
        prior: Prior,
        history: History,
        paths: Trajectories,
        ancestors: Array,
        seed: int,
        before: Particles | None,
    ) -> None:
        n = len(ancestors)
        states = StateBatch(prior.rules, paths.records, paths.caves)
        super().__init__(prior, history, states, np.full(n, 1 / n), before)
        self._paths = paths
        self._ancestors = ancestors  # [particle]: which one it was at the last rejuvenation; in order
        self._seed = seed
        self.refills: int = before.refills if before else 0
        self.misfits = int(paths.misfits.min())

    @classmethod
    def through(cls, prior: Prior, history: History, n: int, seed: int) -> Particles:
        """Return `n` particles, drawn from the prior and then filtered through a possible history."""
        first = prior.sample(n, draw(seed, -2))
        particles = cls(prior, (), Trajectories.beginning_in(first), np.arange(n), seed, None)
        for action, percept in history:
            particles, _ = particles._stepped(action, percept)
        return particles

    def after(self, action: int, percept: int) -> tuple[Distribution | None, float]:
        after, likelihood = self._stepped(action, percept)
        if likelihood:
            return after, likelihood
        if after.misfits > self.misfits and not self._may_follow(action, percept):
            return None, 0.0
        if after.misfits and not self.misfits:  # perhaps the whole sample took a wrong turn long ago
            after = min(after, self._restarted(after), key=lambda particles: particles.misfits)
        after.refills = self.refills + 1
        return after, 1 / (len(self.weights) + 2)  # Laplace's rule, for what no particle foresaw

    def report_refill(self) -> None:
        """Log that these particles are the result of a search."""
        nearest = " with particles that only nearly fit the history" if self.misfits else ""
        step = self.field("steps")[0]
        _log.warning("No particle fits the percept at step %d, so the belief is refilled%s.", step, nearest)

    def _stepped(self, action: int, percept: int) -> tuple[Particles, float]:
        """Return the particles after a step, and the percept's probability: 0 if it took a search."""
        n = len(self.weights)
        history = (*self.history, (action, percept))
        seed = draw(self._seed, len(history))
        paths = self._paths.with_room_for_a_step()
        weights = np.empty(n)
        extend(self.rules, paths, action, percept, draw(seed, 0), weights)
        likelihood = float(weights.mean())

        ancestors = self._ancestors
        if not likelihood:
            paths = self._searched(paths, history, draw(seed, 2))
            ancestors = np.zeros(n, np.int64)
        else:
            if self.misfits or self.rules.keeps_score:
                weights *= _fit_best(paths, weights > 0)
            if weights.min() < weights.max():
                chosen = _resampled(weights, n, uniform(seed, 1))
                paths = paths.chosen(chosen)
                ancestors = ancestors[chosen]

        if ancestors is not self._ancestors:
            share = (np.count_nonzero(ancestors[1:] != ancestors[:-1]) + 1) / n
            if share <= _FEW:
                evidence = evidence_of(self.prior.tables, history, self.maybe_visited | _squares_of(paths))
                for round_number in range(min(int(math.log(share, _FEW)), _MOST_ROUNDS)):
                    rejuvenate(evidence, paths, 0.0, draw(seed, 3 + round_number))
                ancestors = np.arange(n)
        return Particles(self.prior, history, paths, ancestors, self._seed, self), likelihood

    def _searched(self, paths: Trajectories, history: History, seed: int) -> Trajectories:
        """Return trajectories that fit the history as well as a search from these can make them."""
        n = len(self.weights)
        evidence = evidence_of(self.prior.tables, history, self.maybe_visited | _squares_of(paths))
        best = paths
        searchers = paths.chosen(np.arange(max(n, _SEARCHERS)) % n)
        for round_number in range(_SEARCH_ROUNDS):
            rejuvenate(evidence, searchers, _TOLERANCE, draw(seed, round_number))
            if searchers.misfits.min() < best.misfits.min():
                best = searchers.chosen(np.flatnonzero(searchers.misfits == searchers.misfits.min()))
            if best.misfits.min() <= self.misfits:
                break
        return best.chosen(_resampled(best.misfits == best.misfits.min(), n, 0.5))

    def _restarted(self, failed: Particles) -> Particles:
        """Return as many particles as there are now, from a larger filter that begins again at the start."""
        n = len(self.weights)
        seed = draw(self._seed, -3 - len(failed.history))
        larger = Particles.through(self.prior, failed.history, max(n, _PARTICLES_OF_A_RESTART), seed)
        paths = larger._paths.chosen(_resampled(larger.weights, n, 0.5))
        return Particles(self.prior, failed.history, paths, np.arange(n), self._seed, larger)

    def _may_follow(self, action: int, percept: int) -> bool:
        """Whether the percept's bump or scream can come after this action at all, in worlds of any kind."""
        event = percept & (BUMP | SCREAM)
        if action == BEFORE_ACTING:
            return bool(self.rules.report_chances[:BUMP, event : event + BUMP].any())
        states = self.prior.sample(_PARTICLES_OF_A_RESTART, self._seed)
        rng = np.random.default_rng(self._seed)
        states.records["square"] = rng.choice(self.rules.squares, len(states))
        states.records["heading"] = rng.choice(len(Heading), len(states))
        percepts = np.zeros(len(states), np.uint8)
        actions = np.full(len(states), action, np.int64)
        step_all(
            self.rules, states.records, states.caves, actions, self._seed, percepts, np.zeros_like(actions)
        )
        return bool(self.rules.report_chances[np.unique(states.records["event"]), event].any())

    def given_candidate(self, candidate: int) -> Particles:
        n = len(self.weights)
        chosen = _resampled(self.field("candidate") == candidate, n, 0.5)
        prior = self.prior.given_candidate(candidate)
        return Particles(
            prior, self.history, self._paths.chosen(chosen), self._ancestors[chosen], self._seed, self
        )

    def sample_with_first(self, n: int, rng: np.random.Generator) -> tuple[StateBatch, StateBatch]:
        chosen = self._draw_indices(n, rng)
        first = StateBatch(self.prior.rules, self._paths.first_records, self._paths.first_caves)
        return self.states[chosen], first[chosen]

    def squares_before(self, n_steps: int) -> Array:
        """Return the share of the particles that had the agent on each square, so many steps ago."""
        history = self.history[: len(self.history) - n_steps]
        squares = squares_after(evidence_of(self.prior.tables, history, self.maybe_visited), self._paths)
        return np.bincount(squares, minlength=len(self.visited)) / len(squares)

    def entropy(self) -> float:
        raise BeliefTooLarge("entropy needs the exact belief, and this one is a sample of particles")

    def information_gain(self, action: int) -> float:
        raise BeliefTooLarge("information_gain needs the exact belief, and this one is a sample of particles")


def _fit_best(paths: Trajectories, flags: Array) -> Array:
    """Return which of the flagged trajectories have the fewest misfits, and go on if any of those does."""
    best = flags & (paths.misfits == paths.misfits[flags].min())
    running = best & (paths.records["outcome"] == RUNNING)
    return running if running.any() else best


def _squares_of(paths: Trajectories) -> Array:
    """Return for each square whether any particle has the agent on it."""
    return np.bincount(paths.records["square"], minlength=paths.caves.shape[1]) > 0


def _resampled(weights: Array, n: int, u: float) -> Array:
    """Return `n` indices in order, each about as often as its weight says: systematic resampling."""
    cumulative = np.cumsum(weights, dtype=float)
    counts = np.diff(np.floor(cumulative / cumulative[-1] * n + u).astype(np.int64), prepend=0)
    return np.arange(len(weights)).repeat(counts)[:n]

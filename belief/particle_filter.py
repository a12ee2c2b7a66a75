"""An approximate belief as weighted sample states: the particle filter of Gordon, Salmond and Smith, 1993.

An update moves each particle through each outcome of the action, keeps those that give the percept, and
resamples if there are then too many (Russell and Norvig, section 14.5). It is plain Python on top of `Model`.
"""

from __future__ import annotations

import copy
import logging
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from belief.base import AGENT, GOLD, MARGINALS, PIT, SAFE, WUMPUS, Belief, Marginals, game_over
from belief.mixture import WumpusBelief
from belief.states import MAX_DRAWS
from wumpus import Action, Heading, Model, Percept, Rules, State
from wumpus.dynamics import is_out_of_time
from wumpus.rules import MAX_POINTS, MAX_STEPS, legal_action
from wumpus.support.checks import whole_number
from wumpus.support.random_streams import Randomness, generator_from, seed_from
from wumpus.terms import PERCEPTS, Outcome, percept_code

MAX_PARTICLES = 1_000_000
_REFILL_BUDGET = 10_000  # components of the mixture from which it refills

Particle = tuple[float, State]  # the fp that it assumes, and a state
Weights = dict[Particle, float]
History = tuple[tuple[Action, Percept], ...]

_log = logging.getLogger("belief")


class ParticleBelief(Belief):
    """An approximate belief: a limited number of weighted states. It has all the members of `Belief`.

    Pits, wumpus and gold never move, so every percept leaves fewer distinct worlds, and a probability of 0 or
    1 here proves nothing. When no particle fits a percept, the belief draws new ones from a `WumpusBelief` of
    the whole history, and logs a warning.

    >>> belief = ParticleBelief(particles=2000, seed=0)
    >>> belief.observe(Percept(breeze=True))
    >>> round(belief.p_pit((2, 1)), 1), belief.refills
    (0.5, 0)

    Args:
        rules: The game; by default the standard one. With `Rules(fp=None)` each particle also assumes an fp:
            1, 0.8 or 1/3.
        particles: The most states that it keeps, from 1 to 1,000,000.
        seed: A seed or a numpy Generator, for all its random choices.

    Attributes:
        refills: How many times no particle has fitted a percept.

    Raises:
        ValueError: If `particles` is out of range, or `WumpusBelief` refuses the rules.
        TypeError: If `rules` is not a `Rules`.
    """

    def __init__(self, rules: Rules | None = None, particles: int = 1000, seed: Randomness = 0) -> None:
        self._prior = WumpusBelief(rules, max_parts=_REFILL_BUDGET, approximate=True)
        self._n_particles = whole_number("particles", particles, 1, MAX_PARTICLES)
        self._seed = seed_from(seed)
        # In a game that goes on for longer, the percept that comes with a timeout is like any other.
        longer = replace(self.rules, max_steps=min(self.rules.max_steps + 1, MAX_STEPS))
        if self.rules.least_score is not None:
            longer = longer.replace(least_score=-MAX_POINTS)
        self._models = {fp: Model(replace(longer, fp=fp)) for fp in self._prior.fp_candidates}
        self._first_percept: Percept | None = None
        self._history: History = ()
        self.refills = 0
        self._set_weights(self._drawn_from(self._prior))

    # The filter

    def observe(self, percept: Percept) -> None:
        """Keep the particles that give the first percept of a game. See `Belief.observe`."""
        if self._history:
            raise ValueError("observe takes the first percept only; use update(action, percept) after that")
        percept = PERCEPTS[percept_code(percept)]
        weights = self._fitting(self._weights.items(), percept)
        if not weights:
            weights = self._refilled(percept, ())
        self._first_percept = percept
        self._set_weights(weights)

    def update(self, action: Action | str, percept: Percept) -> None:
        """Move the particles by an action, and keep those that give the percept. See `Belief.update`."""
        if not self.steps_left:
            raise game_over(self.rules, len(self._history))
        action = legal_action(self.rules, action)
        percept = PERCEPTS[percept_code(percept)]
        history = (*self._history, (action, percept))
        predicted = ((after, weight) for _, after, weight in self._transitions(action))
        weights = self._fitting(predicted, percept)
        if not weights:
            weights = self._refilled(self._first_percept, history)
        self._history = history
        self._set_weights(weights)

    def _transitions(self, action: Action | str) -> Iterator[tuple[State, Particle, float]]:
        """Yield each particle's state, with each particle that can follow it and the weight of that."""
        for (fp, state), weight in self._weights.items():
            for after, chance in self._models[fp].transition(state, action).items():
                yield state, (fp, after), weight * chance

    def _fitting(self, weighted: Iterable[tuple[Particle, float]], percept: Percept) -> Weights:
        """Return the particles that give this percept. A state decides its percept, so none is reweighted."""
        weights: Weights = defaultdict(float)
        for (fp, state), weight in weighted:
            if self._models[fp].observation(state) == percept:
                weights[fp, state] += weight
        return weights

    def _set_weights(self, weights: Weights) -> None:
        """Adopt these particles, normalised. If there are too many, resample them systematically."""
        shares = np.array(list(weights.values())) / sum(weights.values())
        if len(shares) > self._n_particles:
            points = (self._rng().random() + np.arange(self._n_particles)) / self._n_particles
            chosen = np.searchsorted(shares.cumsum(), points).clip(max=len(shares) - 1)
            shares = np.bincount(chosen, minlength=len(shares)) / self._n_particles
        self._weights = {
            particle: share for particle, share in zip(weights, shares.tolist(), strict=True) if share
        }
        self._marginals: Marginals | None = None

    def _refilled(self, first_percept: Percept | None, history: History) -> Weights:
        """Return new particles that fit a whole history, or raise ImpossiblePercept if no world does."""
        mixture = self._prior.copy()
        if first_percept is not None:
            mixture.observe(first_percept)
        for action, percept in history:
            mixture.update_or_recover(action, percept)
        self.refills += 1
        _log.warning("No particle fits the percept at step %d, so the belief is refilled.", len(history))
        return self._drawn_from(mixture)

    def _drawn_from(self, mixture: WumpusBelief) -> Weights:
        """Return particles drawn from a mixture, each weighted by how often it was drawn."""
        rng = self._rng()
        posterior = mixture.fp_posterior
        counts = rng.multinomial(self._n_particles, list(posterior.values()))
        weights: Weights = defaultdict(float)
        for fp, n in zip(posterior, counts, strict=True):
            if n == 0:
                continue
            for state in mixture.given_fp(fp).sample_states(n, rng):
                weights[fp, state._replace(outcome=None)] += 1
        return weights

    def _rng(self) -> np.random.Generator:
        """Return this step's generator. So a copy draws what the original would, and uses up none of it."""
        return np.random.default_rng([self._seed, len(self._history), self.refills])

    def copy(self) -> ParticleBelief:
        """Return an independent belief. It is cheap: updates replace the weights and never edit them."""
        return copy.copy(self)

    # What the agent knows of itself

    @property
    def rules(self) -> Rules:
        """The rules as the agent was told them."""
        return self._prior.rules

    @property
    def steps_left(self) -> int:
        """How many more actions the rules allow."""
        steps = len(self._history)
        if steps and is_out_of_time(self._prior.model.rules, steps, self._any_state().score):
            return 0
        return self.rules.max_steps - steps

    @property
    def last_percept(self) -> Percept | None:
        """The latest percept, or None before the first."""
        if not self._history:
            return self._first_percept
        _, percept = self._history[-1]
        return percept

    @property
    def heading(self) -> Heading | None:
        """The way that the agent faces, or None while the particles disagree."""
        headings = {state.heading for _, state in self._weights}
        return headings.pop() if len(headings) == 1 else None

    @property
    def has_arrow(self) -> bool:
        """Whether the agent has an arrow left."""
        return self._any_state().has_arrow

    @property
    def has_gold(self) -> bool:
        """Whether the agent carries a gold."""
        return self._any_state().things.golds_held > 0

    @property
    def wumpus_alive(self) -> bool:
        """Whether a wumpus is alive in any particle."""
        return any(state.wumpus_alive for _, state in self._weights)

    def _any_state(self) -> State:
        """Return the state of one particle, for the fields on which all agree."""
        _, state = next(iter(self._weights))
        return state

    # Probabilities

    @property
    def fp_posterior(self) -> dict[float, float]:
        """The probability of each candidate for fp: the weight of the particles that assume it."""
        return {
            candidate: sum(weight for (fp, _), weight in self._weights.items() if fp == candidate)
            for candidate in self._models
        }

    def marginals(self) -> Marginals:
        """Return the weight of the particles that have each thing on each square. See `Belief.marginals`."""
        if self._marginals is None:
            self._marginals = self._count_marginals()
        return self._marginals

    def _count_marginals(self) -> Marginals:
        board = self.rules.bounding_board
        sums = np.zeros((len(MARGINALS), board.n_squares))
        total = 0.0
        for (_, state), weight in self._weights.items():
            total += weight
            things = state.things
            squares_of = {
                PIT: state.pits,
                WUMPUS: things.wumpuses,
                GOLD: things.golds,
                AGENT: (state.square,),
                SAFE: state.pits | things.wumpuses,  # the unsafe ones, which are fewer
            }
            for row, squares in squares_of.items():
                for square in squares:
                    sums[row, board.index_of(square)] += weight
        sums[SAFE] = total - sums[SAFE]
        return sums / total

    def percept_probabilities(self, action: Action | str) -> dict[Percept, float]:
        """Return the probability of each percept after an action. See `Belief.percept_probabilities`."""
        chances: dict[Percept, float] = {}
        for _, (fp, after), weight in self._transitions(action):
            percept = self._models[fp].observation(after)
            if percept is not None:
                chances[percept] = min(chances.get(percept, 0.0) + weight, 1.0)
        return chances

    def expected_reward(self, action: Action | str) -> float:
        """Return the mean reward of an action over the particles."""
        return sum(
            weight * self._models[fp].reward(state, action, after)
            for state, (fp, after), weight in self._transitions(action)
        )

    def key(self) -> Hashable:
        """Return a value that is equal for beliefs with the same particles, whatever their last percept."""
        particles = frozenset(
            (fp, state._replace(bump=False, scream=False), round(weight, 10))
            for (fp, state), weight in self._weights.items()
        )
        return self.rules, particles

    def sample_states(self, n: int, rng: Randomness = None) -> list[State]:
        """Return the states of `n` particles, drawn by their weights. See `Belief.sample_states`."""
        n = whole_number("n", n, 0, MAX_DRAWS)
        states = [state for _, state in self._weights]
        chosen = generator_from(rng).choice(len(states), n, p=list(self._weights.values()))
        outcome: Outcome | None = None if self.steps_left else "timeout"
        return [states[i]._replace(outcome=outcome) for i in chosen]

    def __repr__(self) -> str:
        return f"<ParticleBelief after {len(self._history)} steps of {self.rules}>"

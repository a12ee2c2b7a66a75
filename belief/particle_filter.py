"""An approximate belief as weighted sample states: the particle filter of Gordon, Salmond and Smith, 1993."""

from __future__ import annotations

import copy
import logging
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from belief.base import AGENT, GOLD, MARGINALS, PIT, SAFE, WUMPUS, Belief, Marginals
from belief.errors import game_over
from belief.mixture import WumpusBelief
from belief.states import MAX_DRAWS
from wumpus import Action, Heading, Model, Percept, Rules, State
from wumpus.dynamics import is_out_of_time
from wumpus.mechanics import MAX_POINTS
from wumpus.rules import MAX_STEPS, legal_action
from wumpus.support.checks import whole_number
from wumpus.support.random_streams import Randomness, generator_from, seed_from
from wumpus.terms import PERCEPTS, percept_code

MAX_PARTICLES = 1_000_000
_REFILL_BUDGET = 10_000  # components of the mixture from which it refills

Particle = tuple[float, State]  # the fp that it assumes, and a state

_log = logging.getLogger("belief")


class ParticleBelief(Belief):
    """At most `particles` weighted states. Each update moves them, keeps those that fit, and resamples.

    Pits, wumpus and gold never move, so every percept leaves fewer distinct worlds, and a probability of 0 or
    1 here proves nothing. When no particle fits a percept, the belief draws new ones from a `WumpusBelief` of
    the whole history. It then logs a warning, and counts that in `refills`.

    >>> belief = ParticleBelief(particles=2000, seed=0)
    >>> belief.observe(Percept(breeze=True))
    >>> round(belief.p_pit((2, 1)), 1), belief.refills
    (0.5, 0)
    """

    def __init__(self, rules: Rules | None = None, particles: int = 1000, seed: Randomness = 0) -> None:
        self._prior = WumpusBelief(rules, max_parts=_REFILL_BUDGET, approximate=True)
        self._size = whole_number("particles", particles, 1, MAX_PARTICLES)
        self._seed = seed_from(seed)
        # With one step more, the last percept of a game that times out can be taken in like any other.
        endless = replace(self.rules, max_steps=min(self.rules.max_steps + 1, MAX_STEPS))
        if self.rules.least_score is not None:
            endless = endless.replace(least_score=-MAX_POINTS)
        self._models = {fp: Model(replace(endless, fp=fp)) for fp in self._prior.fp_candidates}
        self._first: Percept | None = None
        self._history: tuple[tuple[Action, Percept], ...] = ()
        self.refills = 0
        self._set_weights(self._drawn_from(self._prior))

    @property
    def rules(self) -> Rules:
        return self._prior.rules

    @property
    def steps_left(self) -> int:
        steps, score = len(self._history), next(iter(self._weights))[1].score
        return (
            0
            if steps and is_out_of_time(self._prior.model.rules, steps, score)
            else self.rules.max_steps - steps
        )

    @property
    def last_percept(self) -> Percept | None:
        return self._history[-1][1] if self._history else self._first

    @property
    def fp_posterior(self) -> dict[float, float]:
        """The probability of each candidate for fp."""
        weights = self._weights.items()
        return {fp: sum(weight for (its, _), weight in weights if its == fp) for fp in self._models}

    @property
    def heading(self) -> Heading | None:
        """The way the agent faces, or None while the particles disagree."""
        headings = {state.heading for _, state in self._weights}
        return headings.pop() if len(headings) == 1 else None

    @property
    def has_arrow(self) -> bool:
        return next(iter(self._weights))[1].has_arrow

    @property
    def has_gold(self) -> bool:
        return next(iter(self._weights))[1].things.golds_held > 0

    @property
    def wumpus_alive(self) -> bool:
        return any(state.wumpus_alive for _, state in self._weights)

    def observe(self, percept: Percept) -> None:
        if self._history:
            raise ValueError("observe takes the first percept only; use update(action, percept) after that")
        percept = PERCEPTS[percept_code(percept)]
        weights = self._fitting(self._weights.items(), percept) or self._refilled(percept, ())
        self._first = percept
        self._set_weights(weights)

    def update(self, action: Action | str, percept: Percept) -> None:
        if not self.steps_left:
            raise game_over(self.rules, len(self._history))
        action, percept = legal_action(self.rules, action), PERCEPTS[percept_code(percept)]
        history = (*self._history, (action, percept))
        predicted = ((after, weight) for _, after, weight in self._transitions(action))
        weights = self._fitting(predicted, percept) or self._refilled(self._first, history)
        self._history = history
        self._set_weights(weights)

    def _transitions(self, action: Action | str) -> Iterator[tuple[State, Particle, float]]:
        """Each particle's state, each particle that can follow it, and the weight of that."""
        for (fp, state), weight in self._weights.items():
            for after, chance in self._models[fp].transition(state, action).items():
                yield state, (fp, after), weight * chance

    def _fitting(self, weighted: Iterable[tuple[Particle, float]], percept: Percept) -> dict[Particle, float]:
        """Percepts are certain given the state, so a particle's likelihood is 1 or 0."""
        weights: dict[Particle, float] = defaultdict(float)
        for (fp, state), weight in weighted:
            if self._models[fp].observation(state) == percept:
                weights[fp, state] += weight
        return weights

    def _set_weights(self, weights: dict[Particle, float]) -> None:
        """Normalise, and if there are too many particles, resample systematically."""
        shares = np.array(list(weights.values())) / sum(weights.values())
        if len(shares) > self._size:
            points = (self._rng().random() + np.arange(self._size)) / self._size
            chosen = np.searchsorted(shares.cumsum(), points).clip(max=len(shares) - 1)
            shares = np.bincount(chosen, minlength=len(shares)) / self._size
        self._weights = {
            particle: share for particle, share in zip(weights, shares.tolist(), strict=True) if share
        }
        self._marginals: Marginals | None = None

    def _refilled(
        self, first: Percept | None, history: tuple[tuple[Action, Percept], ...]
    ) -> dict[Particle, float]:
        """Raises ImpossiblePercept if no world fits the history."""
        mixture = self._prior.copy()
        if first is not None:
            mixture.observe(first)
        for action, percept in history:
            mixture.update_or_recover(action, percept)
        self.refills += 1
        _log.warning("No particle fits the percept at step %d, so the belief is refilled.", len(history))
        return self._drawn_from(mixture)

    def _drawn_from(self, mixture: WumpusBelief) -> dict[Particle, float]:
        rng, posterior = self._rng(), mixture.fp_posterior
        weights: dict[Particle, float] = defaultdict(float)
        for fp, n in zip(posterior, rng.multinomial(self._size, list(posterior.values())), strict=True):
            for state in mixture.given_fp(fp).sample_states(n, rng) if n else ():
                weights[fp, state._replace(outcome=None)] += 1
        return weights

    def _rng(self) -> np.random.Generator:
        """A copy draws what the original would, and never uses up the original's numbers."""
        return np.random.default_rng([self._seed, len(self._history), self.refills])

    def copy(self) -> ParticleBelief:
        return copy.copy(self)  # updates replace the weights, and never edit them

    def percept_probabilities(self, action: Action | str) -> dict[Percept, float]:
        chances: dict[Percept, float] = {}
        for _, (fp, after), weight in self._transitions(action):
            if percept := self._models[fp].observation(after):
                chances[percept] = min(chances.get(percept, 0.0) + weight, 1.0)
        return chances

    def expected_reward(self, action: Action | str) -> float:
        steps = self._transitions(action)
        return sum(
            weight * self._models[fp].reward(state, action, after) for state, (fp, after), weight in steps
        )

    def key(self) -> Hashable:
        weights = self._weights.items()
        return self.rules, frozenset(
            (fp, state._replace(bump=False, scream=False), round(weight, 10))
            for (fp, state), weight in weights
        )

    def sample_states(self, n: int, rng: Randomness = None) -> list[State]:
        states, outcome = [state for _, state in self._weights], None if self.steps_left else "timeout"
        n = whole_number("n", n, 0, MAX_DRAWS)
        chosen = generator_from(rng).choice(len(states), n, p=list(self._weights.values()))
        return [states[i]._replace(outcome=outcome) for i in chosen]  # type: ignore[arg-type]

    def marginals(self) -> Marginals:
        if self._marginals is None:
            board = self.rules.bounding_board
            sums, total = np.zeros((len(MARGINALS), board.n_squares)), 0.0
            for (_, state), weight in self._weights.items():
                wumpus, _, gold, _ = state.things
                rows = PIT, WUMPUS, GOLD, AGENT, SAFE
                for row, squares in zip(
                    rows, (state.pits, wumpus, gold, [state.square], state.pits | wumpus), strict=True
                ):
                    for square in squares:
                        sums[row, board.index_of(square)] += weight
                total += weight
            sums[SAFE] = total - sums[SAFE]
            self._marginals = sums / total
        return self._marginals

    def __repr__(self) -> str:
        return f"<ParticleBelief after {len(self._history)} steps of {self.rules}>"

"""The seeds of the built-in agents that act at random."""

from __future__ import annotations

import numpy as np

from wumpus.support.random_streams import draw, seed_from, seed_in


class TrialSeeds:
    """A seed for each trial: from the runner's generator if there is one, or else the agent's seed."""

    def __init__(self, seed: int | None) -> None:
        self._seed = seed_from(seed)
        self._n_trials = 0

    def next_seed(self, rng: np.random.Generator | None) -> int:
        self._n_trials += 1
        return draw(self._seed, self._n_trials) if rng is None else seed_in(rng)

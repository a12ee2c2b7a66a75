"""`ParticleBelief`: the general filter, made to sample its states even where it could be exact."""

from __future__ import annotations

from belief.base import BeliefTooLarge, ImpossiblePercept
from belief.distribution import Distribution
from belief.general.listed import first_distribution
from belief.general.particles import Particles
from belief.general.prior import Prior
from belief.mixture import COVERAGE, Mixture
from belief.wumpus_belief import WumpusBelief
from wumpus import Rules
from wumpus.support.checks import whole_number
from wumpus.support.random_streams import Randomness, seed_from

MAX_PARTICLES = 1_000_000

_PARTS_OF_A_PROOF = 100_000


class ParticleBelief(WumpusBelief):
    """An approximate belief: a fixed number of sampled states. It has the members of `WumpusBelief`.

    A probability of 0 or 1 here proves nothing. When no particle fits a percept, the belief searches for new
    ones that fit the whole history, and logs a warning.

    >>> from wumpus import Percept
    >>> belief = ParticleBelief(particles=20_000, seed=0)
    >>> belief.observe(Percept(breeze=True))
    >>> round(belief.p_pit((2, 1)), 1), belief.refills
    (0.5, 0)

    Args:
        rules: The game; by default the standard one. With `Rules(fp=None)` each particle also assumes an fp:
            1, 0.8 or 1/3.
        particles: How many states it keeps, from 1 to 1,000,000.
        seed: A seed or a numpy Generator, for all its random choices.

    Raises:
        ValueError: If `particles` is out of range, or `WumpusBelief` refuses the rules.
        TypeError: If `rules` is not a `Rules`.
    """

    def __init__(self, rules: Rules | None = None, particles: int = 1000, seed: Randomness = 0) -> None:
        self._take_rules(rules, None)
        n = whole_number("particles", particles, 1, MAX_PARTICLES)
        self._distribution = Particles.through(Prior(self._rules, self._candidates), (), n, seed_from(seed))

    def _filtered(self, action: int, percept: int) -> tuple[Distribution, float]:
        """Take a step. Where no particle can be made to fit it, ask the exact belief whether any could."""
        before = self._distribution
        after, likelihood = super()._filtered(action, percept)
        assert isinstance(before, Particles) and isinstance(after, Particles)
        if after.misfits > before.misfits and self._is_impossible(after):
            raise ImpossiblePercept(self._impossible(action, percept))
        return after, likelihood

    def _is_impossible(self, particles: Particles) -> bool:
        """Whether an exact belief of a modest size shows that no world gives the particles' history."""
        exact: Distribution | None
        try:
            if COVERAGE.covers(self._rules):
                exact = Mixture.prior(particles.prior.rules, self._candidates, None, _PARTS_OF_A_PROOF, False)
            else:
                exact = first_distribution(particles.prior, _PARTS_OF_A_PROOF, approximate=False)
            for action, percept in particles.history:
                if exact is not None:
                    exact, _ = exact.after(action, percept)
        except BeliefTooLarge:
            return False
        return exact is None

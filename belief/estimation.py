"""An unknown fp: its candidates, and the maximum likelihood estimate (MLE) among them.

An agent never sees a slip, so it cannot count them. Instead fp is a coordinate of the belief's components.
With an even prior, a candidate's posterior is then its normalised likelihood, summed over all paths.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from wumpus import Rules
from wumpus.jit.kernels import Array
from wumpus.support.checks import positive_number, probabilities, whole_number

DEFAULT_FP_CANDIDATES = (1.0, 0.8, 1 / 3)
MAX_FP_CANDIDATES = 101

UNSETTLED = -1

# The fields that `Estimator.update` keeps for each game, with their first values.
ESTIMATE_FIELDS = {
    "fp_estimate": np.nan,  # the likeliest candidate, unless none stands out
    "settled_on": UNSETTLED,  # its index, once it has reached the confidence
    "estimate_step": np.nan,  # the step at which it reached the confidence
}

_TIE = 1e-9  # likelihoods that are closer than this count as equal

Likelihoods = Array  # [game, candidate], normalised
Estimates = Array  # [game], with the ESTIMATE_FIELDS


def checked_candidates(rules: Rules, candidates: Iterable[float] | None) -> tuple[float, ...]:
    """Return the values that fp may have: the rules' own, or else these candidates or the default ones."""
    if candidates is None:
        return DEFAULT_FP_CANDIDATES if rules.fp is None else (rules.fp,)
    if rules.fp is not None:
        raise ValueError(f"fp_candidates need Rules(fp=None), but these rules say that fp is {rules.fp}")
    distinct = probabilities("fp_candidates", candidates)
    whole_number("the number of fp_candidates", len(distinct), 1, MAX_FP_CANDIDATES)
    return distinct


def checked_fp_prior(weights: Sequence[float], n_candidates: int) -> Array:
    """Return the user's prior weights as an array, if there is a positive one for each candidate."""
    if len(weights) != n_candidates:
        raise ValueError(f"fp_prior needs a weight for each of the {n_candidates} candidates")
    return np.array([positive_number("each weight in fp_prior", weight) for weight in weights])


class HasFpPosterior(Protocol):
    """A belief that weighs the candidates for fp, as both built-in beliefs do."""

    @property
    def fp_posterior(self) -> dict[float, float]:
        """The probability of each candidate for fp."""


def estimate_fp(belief: HasFpPosterior) -> float | None:
    """Estimate fp, the probability that a move goes ahead, from what a belief has seen.

    This is the maximum likelihood estimate, unless the belief was given an uneven `fp_prior`.

    >>> from belief import WumpusBelief
    >>> from wumpus import Percept, Rules
    >>> belief = WumpusBelief(Rules(fp=None))
    >>> belief.observe(Percept())
    >>> estimate_fp(belief), estimate_fp(belief.updated("go_forward", Percept(bump=True)))
    (None, 0.3333333333333333)

    Args:
        belief: A `WumpusBelief` or a `ParticleBelief`, usually of `Rules(fp=None)`.

    Returns:
        The most probable of the belief's candidates for fp, or None while another ties with it.
    """
    posterior = belief.fp_posterior
    likeliest, stands_out = maximum_likelihood(np.array([list(posterior.values())]))
    return list(posterior)[likeliest[0]] if stands_out[0] else None


def maximum_likelihood(likelihoods: Likelihoods) -> tuple[Array, Array]:
    """Return for each game the index of the likeliest candidate, and whether no other ties with it."""
    highest = likelihoods.max(axis=1)
    n_tied = (likelihoods > highest[:, None] - _TIE).sum(axis=1)
    return likelihoods.argmax(axis=1), (n_tied == 1) & (highest > 0)


class Estimator(NamedTuple):
    """Settles on a candidate once its share of the likelihood reaches `confidence`, until it is overtaken."""

    candidates: Sequence[float]
    confidence: float

    def update(self, estimates: Estimates, likelihoods: Likelihoods, step: int) -> None:
        """Bring each game's estimate up to date, in place, with the likelihoods after this step."""
        likelihoods = likelihoods[:, : len(self.candidates)]
        likeliest, stands_out = maximum_likelihood(likelihoods)
        estimates["fp_estimate"] = np.where(stands_out, np.array(self.candidates)[likeliest], np.nan)

        unsettled = ~stands_out | (likeliest != estimates["settled_on"])
        estimates["settled_on"][unsettled] = UNSETTLED
        estimates["estimate_step"][unsettled] = np.nan

        settling = unsettled & stands_out & (likelihoods.max(axis=1) >= self.confidence - _TIE)
        estimates["settled_on"][settling] = likeliest[settling]
        estimates["estimate_step"][settling] = step

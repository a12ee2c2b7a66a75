"""The maximum likelihood estimate (MLE) of fp, among some candidates.

An agent never sees a slip, so it cannot count them. Instead fp is a coordinate of the belief's components.
With an even prior, a candidate's posterior is then its normalised likelihood, summed over all paths.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from wumpus.jit.kernels import Array

UNSETTLED = -1

# The fields that `Estimator.update` keeps for each game, with their first values.
ESTIMATE_FIELDS = {
    "fp_estimate": np.nan,  # the likeliest candidate, unless none stands out
    "settled_on": UNSETTLED,  # its index, once it has reached the confidence
    "estimate_step": np.nan,  # when that was
}

_TIE = 1e-9

Likelihoods = Array  # [game, candidate], normalised
Estimates = Array  # [game], with the ESTIMATE_FIELDS


class HasFpPosterior(Protocol):
    @property
    def fp_posterior(self) -> dict[float, float]: ...


def estimate_fp(belief: HasFpPosterior) -> float | None:
    """The likeliest of the belief's candidates for fp; None while none stands out.

    >>> from belief import WumpusBelief
    >>> from wumpus import Percept, Rules
    >>> belief = WumpusBelief(Rules(fp=None))
    >>> belief.observe(Percept())
    >>> estimate_fp(belief), estimate_fp(belief.updated("go_forward", Percept(bump=True)))
    (None, 0.3333333333333333)
    """
    posterior = belief.fp_posterior
    (likeliest,), (stands_out,) = maximum_likelihood(np.array([list(posterior.values())]))
    return list(posterior)[likeliest] if stands_out else None


def maximum_likelihood(likelihoods: Likelihoods) -> tuple[Array, Array]:
    """For each game, the index of the likeliest candidate, and whether no other ties with it."""
    top = likelihoods.max(axis=1)
    return likelihoods.argmax(axis=1), ((likelihoods > top[:, None] - _TIE).sum(axis=1) == 1) & (top > 0)


class Estimator(NamedTuple):
    """Settles on a candidate once its share of the likelihood reaches `confidence`, until overtaken."""

    candidates: Sequence[float]
    confidence: float

    def update(self, estimates: Estimates, likelihoods: Likelihoods, step: int) -> None:
        likelihoods = likelihoods[:, : len(self.candidates)]
        likeliest, stands_out = maximum_likelihood(likelihoods)
        estimates["fp_estimate"] = np.where(stands_out, np.array(self.candidates)[likeliest], np.nan)

        overturned = ~stands_out | (likeliest != estimates["settled_on"])
        estimates["settled_on"][overturned], estimates["estimate_step"][overturned] = UNSETTLED, np.nan
        settling = overturned & stands_out & (likelihoods.max(axis=1) >= self.confidence - _TIE)
        estimates["settled_on"][settling], estimates["estimate_step"][settling] = likeliest[settling], step

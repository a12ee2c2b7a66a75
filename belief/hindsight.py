"""Where the agent was at a past step, given all that it has sensed since: smoothing.

    P(square then | all percepts) = P(square then | percepts until then) * P(later percepts | square then)

normalised (Russell and Norvig, section 14.2.2). A belief keeps no past distributions, so the filter is run
again up to that step. A mixture then runs the rest of the history once for each square. A list of states runs
it once, with each state labelled by its square. Particles remember their own paths.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from belief.base import ImpossiblePercept
from belief.distribution import Distribution
from belief.general.listed import ListedStates
from belief.general.particles import Particles
from belief.general.weighted import History
from belief.mixture import Mixture
from belief.model import PerSquare
from belief.priors import normalised


def past_squares(opening: Distribution, history: History, now: Distribution, step: int) -> PerSquare:
    """Return the probability of each square after `step` actions of a history from `opening` to `now`."""
    if isinstance(now, Particles):
        return now.squares_before(len(history) - step)
    if isinstance(opening, Mixture) and isinstance(now, Mixture):
        opening = replace(opening, budget=now.budget)
    then, _ = _through(opening, history[:step])
    if isinstance(then, ListedStates):
        return then.squares_given(history[step:])

    if not isinstance(then, Mixture):
        raise _refuted()
    squares = then.field("square")
    chances = np.bincount(squares, then.weights, len(then.model.only))
    possible = np.flatnonzero(chances)
    if len(possible) > 1:
        there = (replace(then, components=normalised(then.components[squares == s])) for s in possible)
        log_likelihoods = np.array([_through(mixture, history[step:])[1] for mixture in there])
        if log_likelihoods.max() == -math.inf:
            raise _refuted()
        chances[possible] *= np.exp(log_likelihoods - log_likelihoods.max())
    return chances / chances.sum()


def _refuted() -> ImpossiblePercept:
    return ImpossiblePercept("no world gives this history, though the approximate belief has accepted it")


def _through(distribution: Distribution, history: History) -> tuple[Distribution | None, float]:
    """Return the distribution after some steps and their log likelihood; or None and minus infinity."""
    log_likelihood = 0.0
    for action, percept in history:
        after, likelihood = distribution.after(action, percept)
        if after is None:
            return None, -math.inf
        distribution = after
        log_likelihood += math.log(likelihood)
    return distribution, log_likelihood

"""Beliefs as the observations of a learning agent: arrays of a fixed shape, with values from 0 to 1.

An observation is a dict of three arrays:

    marginals   [pit, wumpus, gold, agent or safe, y - 1, x - 1]
    heading     [north, east, south or west]
    status      [has an arrow, the probability of holding a gold, the share of the steps that is left]

`belief.gym` gives them to a learner. This module needs no Gymnasium, so a learned policy can play without it.
"""

from __future__ import annotations

import numpy as np

from belief.arrays import BeliefArrays
from belief.queries import marginals_of_each
from belief.wumpus_belief import WumpusBelief
from wumpus import Heading
from wumpus.jit.kernels import Array

Observation = dict[str, Array]


def observation_of(belief: WumpusBelief) -> Observation:
    """Return the observation of one belief."""
    width, height = belief.rules.bounding_board
    p_gold = belief.chances_of("golds_held")[1:].sum()
    observation = {
        "marginals": belief.marginals().reshape(-1, height, width),
        "heading": belief.chances_of("heading", len(Heading)),
        "status": np.array([belief.has_arrow, p_gold, belief.steps_left / belief.rules.max_steps]),
    }
    return _within_range(observation)


def observations_of(beliefs: BeliefArrays, prior: WumpusBelief) -> Observation:
    """Return the observations of mixtures that grew from `prior`, with a first axis for the beliefs."""
    width, height = prior.rules.bounding_board
    marginals = marginals_of_each(beliefs.components, beliefs.offsets, prior.model)
    n_beliefs = len(marginals)
    has_arrow = beliefs.shared("arrows") > 0
    has_gold = beliefs.shared("golds_held") > 0
    time_left = np.full(n_beliefs, beliefs.steps_left / prior.rules.max_steps)
    observations = {
        "marginals": marginals.reshape(n_beliefs, -1, height, width),
        "heading": beliefs.posteriors("heading", len(Heading)),
        "status": np.column_stack([has_arrow, has_gold, time_left]),
    }
    return _within_range(observations)


def _within_range(observations: Observation) -> Observation:
    return {name: rows.astype(np.float32).clip(0, 1) for name, rows in observations.items()}

"""Beliefs as the observations of a learning agent."""

from __future__ import annotations

import numpy as np

from belief.arrays import BeliefArrays
from belief.mixture import WumpusBelief
from belief.queries import marginals_of_each
from wumpus import Heading
from wumpus.jit.kernels import Array

Observation = dict[str, Array]


def observations_of(beliefs: BeliefArrays, prior: WumpusBelief) -> Observation:
    """As `BeliefObservation` describes them, with a first axis for the beliefs."""
    (width, height), components = prior.rules.bounding_board, beliefs.components
    marginals = marginals_of_each(components, beliefs.offsets, prior.model)
    n, cells = len(marginals), len(Heading) * beliefs.owners() + components["heading"]
    time_left = np.full(n, beliefs.steps_left / prior.rules.max_steps)
    chances = {
        "marginals": marginals.reshape(n, -1, height, width),
        "heading": np.bincount(cells, components["weight"], n * len(Heading)).reshape(n, -1),
        "status": np.column_stack(
            [beliefs.shared("arrows") > 0, beliefs.shared("golds_held") > 0, time_left]
        ),
    }
    return {name: each.astype(np.float32).clip(0, 1) for name, each in chances.items()}


def observation_of(belief: WumpusBelief) -> Observation:
    return {name: each[0] for name, each in observations_of(belief.arrays(), belief).items()}

"""The way home for an agent that explores by its own rules, such as mra: when to turn back, and how."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from belief import WumpusBelief
from belief.arrays import BeliefArrays
from belief.factored import Components, Offsets
from belief.model import BeliefModel
from planners.assumptions import check_searchable, must_climb
from planners.batch import Memories
from planners.expectimax.base import time_left
from planners.expectimax.general.planner import GeneralPlanner, is_deterministic
from planners.heuristics.leaving import steps_to_explore
from wumpus import Action
from wumpus.jit.kernels import Array, allocating_kernel
from wumpus.terms import Indices

_DEPTH = 2


class Homing:
    """Asks a general planner, with exploring turned off. Several threads may use it at once."""

    def __init__(self, prior: WumpusBelief) -> None:
        check_searchable(prior.rules)
        self.model = prior.model
        self.must_climb = must_climb(prior.model.rules)
        self._prior = prior

    @cached_property
    def _planner(self) -> GeneralPlanner:
        return GeneralPlanner(self._prior, _DEPTH)

    def are_overdue(self, beliefs: BeliefArrays, memories: Memories) -> Array:
        """Count a step, and return for each belief whether no new square has come for too long.

        Call it once at each step. Where waiting is free there is no hurry, and nothing is overdue.
        """
        if not self.must_climb:
            return np.zeros(len(memories), np.bool_)
        return self._planner.count_idle_steps(beliefs, memories, np.arange(len(memories)))

    def horizons(self, beliefs: BeliefArrays) -> Array:
        """Return for each belief how many of the steps left may go into exploring."""
        components, offsets, steps_left, _, scores = beliefs
        if not (self.must_climb or self.model.rules.keeps_score):
            return np.full(len(scores), steps_left)
        return _horizons(self.model, components, offsets, steps_left, scores)

    def leave(self, beliefs: BeliefArrays, memories: Memories, chosen: Indices) -> None:
        """Write into the chosen memories the next action on the way home, or NO_OP if waiting is better."""
        memories["leaving"][chosen] = True
        if not self.model.rules.may_climb:
            memories["action"][chosen] = Action.NO_OP
        elif len(chosen):
            self._planner.decide(beliefs, memories, chosen)

    def leaving_value(self, belief: WumpusBelief) -> float:
        """The expected score to come for an agent that explores no more."""
        return self._planner.leaving_value(belief)


@allocating_kernel
def _horizons(
    model: BeliefModel, components: Components, offsets: Offsets, steps_left: int, scores: Array
) -> Array:
    horizons = np.empty(len(scores), np.int64)
    for i, score in enumerate(scores):
        horizons[i], _ = time_left(model.rules, steps_left, score)
        if must_climb(model.rules):
            belief = components[offsets[i] : offsets[i + 1]]
            horizons[i] = steps_to_explore(belief, model, horizons[i], not is_deterministic(belief, model))
    return horizons

"""rla, the learning agent (Russell and Norvig, section 2.4): any planner, wrapped in the MLE of fp."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from belief import Belief, WumpusBelief
from belief.arrays import BeliefArrays
from belief.estimation import ESTIMATE_FIELDS, UNSETTLED, Estimator
from belief.mixture import DEFAULT_FP_CANDIDATES
from planners.agents.utility import DEFAULT_DEPTH, UtilityPlanner
from planners.base import Planner, default_belief, exact_belief, reset_planner
from planners.batch import MEMORY_FIELDS, BatchBeliefAgent, BatchPlanner, Memories, fresh_memories
from planners.expectimax.table.relaxation.table import MAX_FP_CANDIDATES
from wumpus import Action, Rules
from wumpus.rules import checked_rules
from wumpus.support.checks import probabilities, probability, whole_number
from wumpus.support.progress import Progress

# An fp of 0 or 1 can be refuted outright. If all candidates can, this one stands by with next to no prior.
_STANDBY_FP, _STANDBY_PRIOR = 0.5, 1e-100


class LearningPlanner:
    """Plans on all the belief's candidates for fp until one reaches `confidence`, and then on that one.

    It takes a `WumpusBelief` of `Rules(fp=None)`. `candidates` are the first of that belief's; by default
    all.
    """

    def __init__(
        self, planner: Planner, confidence: float = 0.9, candidates: Iterable[float] | None = None
    ) -> None:
        self.planner: Any = planner
        self.confidence = probability("confidence", confidence)
        self.candidates = () if candidates is None else probabilities("candidates", candidates)
        self._estimates = fresh_memories(1, ESTIMATE_FIELDS)

    def reset(self, rng: np.random.Generator | None = None) -> None:
        self._estimates = fresh_memories(1, ESTIMATE_FIELDS)
        reset_planner(self.planner, rng)

    def plan(self, belief: Belief) -> Action | str:
        belief = exact_belief(belief)
        estimator = Estimator(self.candidates or belief.fp_candidates, self.confidence)
        likelihoods = belief.arrays().fp_weights(len(belief.fp_candidates))
        estimator.update(self._estimates, likelihoods, belief.rules.max_steps - belief.steps_left)
        self._history = belief.history
        return self.planner.plan(self._assumed(belief))

    def action_values(self, belief: Belief) -> dict[Action, float]:
        """For the belief that it last planned on, those of the fp that it has settled on, if any."""
        is_own = self.estimate_step is not None and exact_belief(belief).history == self._history
        return self.planner.action_values(
            self._assumed(belief) if is_own and belief.rules.fp is None else belief
        )

    def _assumed(self, belief: Any) -> Belief:
        return belief if self.estimate_step is None else belief.given_fp(self.fp_estimate)

    @property
    def fp_estimate(self) -> float | None:
        """The likeliest candidate; None while the evidence favours none, or refutes them all."""
        estimate = self._estimates["fp_estimate"].item()
        return None if math.isnan(estimate) else estimate

    @property
    def estimate_step(self) -> int | None:
        """After how many steps the estimate reached `confidence`; None while it has not."""
        step = self._estimates["estimate_step"].item()
        return None if math.isnan(step) else int(step)


class BatchLearningPlanner(LearningPlanner, BatchPlanner):  # type: ignore[misc]
    """The same around a `BatchPlanner`, for many games at once."""

    memory_fields = MEMORY_FIELDS | ESTIMATE_FIELDS

    def __init__(self, planner: BatchPlanner, prior: WumpusBelief, estimator: Estimator) -> None:
        super().__init__(planner, estimator.confidence, estimator.candidates)
        self._prior, self._estimator = prior, estimator
        self.relative_batch_size = planner.relative_batch_size / 2  # its beliefs are larger

    def prepare(self, workers: int, progress: Progress) -> None:
        self.planner.prepare(workers, progress)

    def twin(self) -> BatchLearningPlanner:
        return BatchLearningPlanner(self.planner.twin(), self._prior, self._estimator)

    def plan_batch(self, beliefs: BeliefArrays, memories: Memories) -> None:
        likelihoods = beliefs.fp_weights(len(self._prior.fp_candidates))
        self._estimator.update(memories, likelihoods, self._prior.steps_left - beliefs.steps_left)
        for candidate in np.unique(memories["settled_on"]).tolist():
            flags = memories["settled_on"] == candidate
            group, its_memories = beliefs.chosen(flags), memories[flags]
            if candidate != UNSETTLED:
                group = group.given_candidate(candidate, self.candidates[candidate])
            self.planner.plan_batch(group, its_memories)
            memories[flags] = its_memories


def learning_agent(
    rules: Rules | None,
    seed: int | None,
    *,
    candidates: Iterable[float] | str = DEFAULT_FP_CANDIDATES,
    confidence: float = 0.9,
    depth: int = DEFAULT_DEPTH,
    effort: str = "normal",
) -> BatchBeliefAgent:
    """It drops the fp from any rules that it is given, and starts each trial afresh."""
    fps = probabilities("candidates", candidates)
    whole_number("the number of candidates", len(fps), 1, MAX_FP_CANDIDATES)
    weights = dict.fromkeys(fps, 1.0) | ({_STANDBY_FP: _STANDBY_PRIOR} if set(fps) <= {0, 1} else {})
    prior = default_belief(replace(checked_rules(rules), fp=None), weights, fp_prior=list(weights.values()))
    planner = BatchLearningPlanner(UtilityPlanner(prior, depth, effort), prior, Estimator(fps, confidence))
    return BatchBeliefAgent(prior, planner)

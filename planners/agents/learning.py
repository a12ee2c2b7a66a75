"""rla, the learning agent (Russell and Norvig, section 2.4): a planner that estimates fp as it plays.

The agent is told only that fp is one of some candidates. Its belief holds them all, and so gives each one's
likelihood. It explores by planning on that mixture. Once the maximum likelihood estimate is sure enough, it
exploits: it plans as if that estimate were the truth, until another candidate overtakes it.

`LearningPlanner` does this around any planner, and rla is uba's planner inside one.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from belief import Belief, WumpusBelief
from belief.arrays import BeliefArrays
from belief.estimation import DEFAULT_FP_CANDIDATES, ESTIMATE_FIELDS, UNSETTLED, Estimator
from planners.agents.utility import DEFAULT_DEPTH, UtilityPlanner
from planners.assumptions import MAX_FP_CANDIDATES
from planners.base import Planner, default_belief, exact_belief, reset_planner
from planners.batch import MEMORY_FIELDS, BatchBeliefAgent, BatchPlanner, Memories, fresh_memories
from wumpus import Action, Rules
from wumpus.coverage import BASIC_SETTINGS, Coverage
from wumpus.rules import checked_rules
from wumpus.support.checks import probabilities, probability, whole_number
from wumpus.support.progress import Progress

COVERAGE = Coverage("rla", BASIC_SETTINGS | {"walls"}, "Under --hide-fp, uba infers fp under any rules.")

# An fp of 0 or 1 can be refuted outright. If all candidates can, this one stands by with next to no prior.
_STANDBY_FP = 0.5
_STANDBY_PRIOR = 1e-100


class LearningPlanner:
    """Wraps a planner in the maximum likelihood estimate of fp.

    It takes a `WumpusBelief` of `Rules(fp=None)`. It passes on that whole belief until one candidate for fp
    reaches `confidence`, and then the belief given that candidate.

    Args:
        planner: Any planner.
        confidence: The share of the likelihood at which it settles on a candidate.
        candidates: The values that may be the estimate, which must be the first of the belief's
            `fp_candidates`. By default they all may.

    Raises:
        ValueError: If `confidence` or a candidate is no probability.
    """

    def __init__(
        self, planner: Planner, confidence: float = 0.9, candidates: Iterable[float] | None = None
    ) -> None:
        self.planner: Any = planner
        self.confidence = probability("confidence", confidence)
        self.candidates = () if candidates is None else probabilities("candidates", candidates)
        self._estimates = fresh_memories(1, ESTIMATE_FIELDS)

    def reset(self, rng: np.random.Generator | None = None) -> None:
        """Forget the estimate, and reset the inner planner."""
        self._estimates = fresh_memories(1, ESTIMATE_FIELDS)
        reset_planner(self.planner, rng)

    def plan(self, belief: Belief) -> Action | str:
        """Renew the estimate, and ask the inner planner for an action.

        Args:
            belief: The agent's belief, after its latest percept.

        Returns:
            The inner planner's choice.

        Raises:
            TypeError: If the belief is no `WumpusBelief`.
        """
        belief = exact_belief(belief)
        estimator = Estimator(self.candidates or belief.fp_candidates, self.confidence)
        likelihoods = belief.arrays().fp_weights(len(belief.fp_candidates))
        estimator.update(self._estimates, likelihoods, belief.rules.max_steps - belief.steps_left)
        self._planned_history = belief.history
        if self.estimate_step is None:
            return self.planner.plan(belief)
        return self.planner.plan(self._given_estimate(belief))

    def action_values(self, belief: Belief) -> dict[Action, float]:
        """Return the inner planner's action values.

        For the belief on which it last planned, they assume the fp on which it had settled, if any.
        """
        if self.estimate_step is not None:
            belief = exact_belief(belief)
            if belief.history == self._planned_history and belief.rules.fp is None:
                belief = self._given_estimate(belief)
        return self.planner.action_values(belief)

    def _given_estimate(self, belief: WumpusBelief) -> WumpusBelief:
        return belief.given_fp(self._estimates["fp_estimate"].item())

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
    """A `LearningPlanner` around a `BatchPlanner`. In a batch, each game's memory holds its estimate."""

    memory_fields = MEMORY_FIELDS | ESTIMATE_FIELDS

    def __init__(self, planner: BatchPlanner, prior: WumpusBelief, estimator: Estimator) -> None:
        super().__init__(planner, estimator.confidence, estimator.candidates)
        self._prior = prior
        self._estimator = estimator
        self.relative_batch_size = planner.relative_batch_size / 2  # its beliefs are larger

    def prepare(self, workers: int, progress: Progress) -> None:
        self.planner.prepare(workers, progress)

    def plan_batch(self, beliefs: BeliefArrays, memories: Memories) -> None:
        """Renew each estimate, and plan together for all the beliefs that have settled on the same fp."""
        likelihoods = beliefs.fp_weights(len(self._prior.fp_candidates))
        self._estimator.update(memories, likelihoods, self._prior.steps_left - beliefs.steps_left)
        for candidate in np.unique(memories["settled_on"]).tolist():
            in_group = memories["settled_on"] == candidate
            group = beliefs.chosen(in_group)
            if candidate != UNSETTLED:
                group = group.given_candidate(candidate, self.candidates[candidate])
            group_memories = memories[in_group]  # a copy
            self.planner.plan_batch(group, group_memories)
            memories[in_group] = group_memories


def learning_agent(
    rules: Rules | None,
    seed: int | None,
    *,
    candidates: Iterable[float] | str = DEFAULT_FP_CANDIDATES,
    confidence: float = 0.9,
    depth: int = DEFAULT_DEPTH,
    effort: str = "normal",
) -> BatchBeliefAgent:
    """Build rla. It drops the fp from any rules that it is given, and learns anew in each game."""
    COVERAGE.check(checked_rules(rules))
    fps = probabilities("candidates", candidates)
    whole_number("the number of candidates", len(fps), 1, MAX_FP_CANDIDATES)
    weights = dict.fromkeys(fps, 1.0)
    if set(fps) <= {0, 1}:
        weights[_STANDBY_FP] = _STANDBY_PRIOR
    untold = checked_rules(rules).replace(fp=None)
    prior = default_belief(untold, list(weights), fp_prior=list(weights.values()))
    planner = BatchLearningPlanner(UtilityPlanner(prior, depth, effort), prior, Estimator(fps, confidence))
    return BatchBeliefAgent(prior, planner)

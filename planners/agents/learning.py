"""The learning agent: uba's planner, wrapped in maximum-likelihood estimation of fp."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from belief import WumpusBelief
from belief.mixture import DEFAULT_FP_CANDIDATES
from planners.agents.utility import DEFAULT_DEPTH, Planner, UtilityAgent
from planners.base import default_belief
from planners.heuristics.relaxation.table import MAX_FP_CANDIDATES
from planners.memory import fresh_memories
from wumpus import Action, Rules
from wumpus.rules import checked_rules
from wumpus.support.checks import probabilities, probability, whole_number
from wumpus.support.jit import Array

_OPEN = -1

_LEARNING = {
    "settled_on": _OPEN,  # the candidate being exploited
    "estimate_step": np.nan,  # when it was settled on
    "fp_estimate": np.nan,  # the likeliest candidate, unless none stands out
}

# An fp of 0 or 1 can be refuted outright. If all candidates can, this one stands by with next to no prior.
_STANDBY_FP, _STANDBY_PRIOR = 0.5, 1e-100
_TIE = 1e-9


class LearningAgent(UtilityAgent):
    """Explores on the mixture of the `candidates` until one passes `confidence`, and then exploits that one.

    It drops the fp from any rules that it is given, and starts each trial afresh.
    """

    def __init__(
        self,
        rules: Rules | None,
        seed: int | None,
        *,
        candidates: Iterable[float] | str = DEFAULT_FP_CANDIDATES,
        confidence: float = 0.9,
        depth: int = DEFAULT_DEPTH,
        effort: str = "normal",
    ) -> None:
        self.candidates = probabilities("candidates", candidates)
        self.confidence = probability("confidence", confidence)
        whole_number("the number of candidates", len(self.candidates), 1, MAX_FP_CANDIDATES)
        standby = (_STANDBY_FP,) if set(self.candidates) <= {0, 1} else ()
        prior = default_belief(replace(checked_rules(rules), fp=None), self.candidates + standby)
        prior.components["weight"][prior.components["candidate"] == len(self.candidates)] *= _STANDBY_PRIOR
        prior.components["weight"] /= prior.components["weight"].sum()
        self._set_up(prior, depth, effort)
        self.batch_size = max(self.batch_size // 2, 1)  # its beliefs are larger than uba's

    def _fresh_memories(self, n: int) -> Array:
        return fresh_memories(n, **_LEARNING)

    @property
    def fp_estimate(self) -> float | None:
        """The likeliest candidate; None while the evidence favours none, or refutes them all."""
        estimate = self._memory["fp_estimate"].item()
        return None if np.isnan(estimate) else estimate

    @property
    def estimate_step(self) -> int | None:
        """After how many steps the estimate passed `confidence`; None while the agent explores."""
        step = self._memory["estimate_step"].item()
        return None if np.isnan(step) else int(step)

    def action_values(self, belief: WumpusBelief | None = None) -> dict[Action, float]:
        """As uba's. The agent's own are those of the fp that it exploits, or else of the mixture."""
        if belief is not None or self.estimate_step is None:
            return super().action_values(belief)
        components, candidate = self._belief.components, self._memory["settled_on"].item()
        assumed = components[components["candidate"] == candidate]
        assumed["weight"] /= assumed["weight"].sum()
        planner = self._planner_assuming(self._own_planner(), candidate)
        return planner.action_values(self._belief._with(assumed, self._belief.steps_left))

    def _think(
        self, planner: Planner, components: Array, offsets: Array, steps_left: int, memories: Array
    ) -> None:
        owners = np.repeat(np.arange(len(memories)), np.diff(offsets))
        n_fps = len(self._prior.fp_candidates)
        posteriors = np.bincount(
            owners * n_fps + components["candidate"], components["weight"], len(memories) * n_fps
        )
        posteriors = posteriors.reshape(-1, n_fps)[:, : len(self.candidates)]
        self._estimate(posteriors, self.rules.max_steps - steps_left, memories)

        for candidate in np.unique(memories["settled_on"]).tolist():
            chosen = memories["settled_on"] == candidate
            kept = chosen[owners] & ((components["candidate"] == candidate) | (candidate == _OPEN))
            assumed, group = components[kept], memories[chosen]
            if candidate != _OPEN:
                assumed["weight"] /= posteriors[owners[kept], candidate]
            edges = np.append(0, np.bincount(owners[kept], minlength=len(memories))[chosen].cumsum())
            self._planner_assuming(planner, candidate).think(assumed, edges, steps_left, group)
            memories[chosen] = group

    def _estimate(self, posteriors: Array, step: int, memories: Array) -> None:
        """The prior is even, so each row of `posteriors` is the candidates' likelihoods, normalised."""
        likeliest, top = posteriors.argmax(axis=1), posteriors.max(axis=1)
        stands_out = ((posteriors > top[:, None] - _TIE).sum(axis=1) == 1) & (top > 0)
        memories["fp_estimate"] = np.where(stands_out, np.array(self.candidates)[likeliest], np.nan)

        overturned = ~stands_out | (likeliest != memories["settled_on"])
        memories["settled_on"][overturned], memories["estimate_step"][overturned] = _OPEN, np.nan
        settling = overturned & stands_out & (top >= self.confidence - _TIE)
        memories["settled_on"][settling], memories["estimate_step"][settling] = likeliest[settling], step

    def _planner_assuming(self, planner: Planner, candidate: int) -> Planner:
        return planner if candidate == _OPEN else planner.assuming(self.candidates[candidate], self.rules)

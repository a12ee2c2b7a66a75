"""The learning agent: uba's planner, wrapped in maximum-likelihood estimation of fp."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from belief import WumpusBelief
from belief._belief import DEFAULT_FP_CANDIDATES
from planners._batch import BeliefTeam
from planners._moves import UNDECIDED
from planners._table.load import MAX_FP_CANDIDATES
from planners._uba.action_values import action_values
from planners._uba.agent import UtilityAgent
from planners._uba.decide import decide_many
from planners._uba.planner import DEFAULT_DEPTH, Planner, tuned_settings
from wumpus import Action, Rules
from wumpus._checks import probabilities, probability, whole_number
from wumpus._jit import Array
from wumpus._rules import checked_rules

_OPEN = -1

_MIND = np.dtype(
    [
        ("action", np.int64),
        ("intent", np.int64),
        ("settled_on", np.int64),  # the candidate being exploited, or _OPEN
        ("estimate_step", np.float64),  # when it was settled on, or NaN
        ("fp_estimate", np.float64),  # the likeliest candidate, or NaN while none stands out
    ]
)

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
    ) -> None:
        self.candidates = probabilities("candidates", candidates)
        self.confidence = probability("confidence", confidence)
        whole_number("the number of candidates", len(self.candidates), 1, MAX_FP_CANDIDATES)
        standby = (_STANDBY_FP,) if set(self.candidates) <= {0, 1} else ()
        prior = WumpusBelief(replace(checked_rules(rules), fp=None), self.candidates + standby)
        prior._parts["mass"][prior._parts["candidate"] == len(self.candidates)] *= _STANDBY_PRIOR
        prior._parts["mass"] /= prior._parts["mass"].sum()
        self._set_up(prior, depth)
        self._batch_size //= 2  # its beliefs are larger than uba's

    def reset(self) -> None:
        super().reset()
        self._mind = _fresh_minds(1)

    @property
    def fp_estimate(self) -> float | None:
        """The likeliest candidate; None while the evidence favours none, or refutes them all."""
        estimate = self._mind["fp_estimate"].item()
        return None if np.isnan(estimate) else estimate

    @property
    def estimate_step(self) -> int | None:
        """After how many steps the estimate passed `confidence`; None while the agent explores."""
        step = self._mind["estimate_step"].item()
        return None if np.isnan(step) else int(step)

    def action_values(self, belief: WumpusBelief | None = None) -> dict[Action, float]:
        """As uba's. The agent's own are those of the fp that it exploits, or else of the mixture."""
        if belief is not None or self.estimate_step is None:
            return super().action_values(belief)
        parts, candidate = self._belief._parts, self._mind["settled_on"].item()
        assumed = parts[parts["candidate"] == candidate]
        assumed["mass"] /= assumed["mass"].sum()
        planner = self._planner_assuming(self._own_planner(), candidate)
        return action_values(planner, self._belief._with(assumed, self._belief.steps_left))

    def _choose(self, belief: WumpusBelief) -> Action:
        bounds = np.array([0, len(belief._parts)])
        self._think(self._own_planner(), belief._parts, bounds, belief.steps_left, self._mind)
        return Action(self._mind["action"].item())

    def _team(self, dice_seeds: Array) -> BeliefTeam:
        think = partial(self._think, self._own_planner().twin())
        return BeliefTeam(self._prior, _fresh_minds(len(dice_seeds)), think)

    def _think(self, planner: Planner, parts: Array, bounds: Array, steps_left: int, minds: Array) -> None:
        owners = np.repeat(np.arange(len(minds)), np.diff(bounds))
        n_fps = len(self._prior._candidates)
        posteriors = np.bincount(owners * n_fps + parts["candidate"], parts["mass"], len(minds) * n_fps)
        posteriors = posteriors.reshape(-1, n_fps)[:, : len(self.candidates)]
        self._estimate(posteriors, self.rules.max_steps - steps_left, minds)

        for candidate in np.unique(minds["settled_on"]).tolist():
            chosen = minds["settled_on"] == candidate
            kept = chosen[owners] & ((parts["candidate"] == candidate) | (candidate == _OPEN))
            assumed, group = parts[kept], minds[chosen]
            if candidate != _OPEN:
                assumed["mass"] /= posteriors[owners[kept], candidate]
            edges = np.append(0, np.bincount(owners[kept], minlength=len(minds))[chosen].cumsum())
            decide_many(*self._planner_assuming(planner, candidate), assumed, edges, steps_left, group)
            minds[chosen] = group

    def _estimate(self, posteriors: Array, step: int, minds: Array) -> None:
        """The prior is even, so each row of `posteriors` is the candidates' likelihoods, normalised."""
        likeliest, top = posteriors.argmax(axis=1), posteriors.max(axis=1)
        stands_out = ((posteriors > top[:, None] - _TIE).sum(axis=1) == 1) & (top > 0)
        minds["fp_estimate"] = np.where(stands_out, np.array(self.candidates)[likeliest], np.nan)

        overturned = ~stands_out | (likeliest != minds["settled_on"])
        minds["settled_on"][overturned], minds["estimate_step"][overturned] = _OPEN, np.nan
        settling = overturned & stands_out & (top >= self.confidence - _TIE)
        minds["settled_on"][settling], minds["estimate_step"][settling] = likeliest[settling], step

    def _planner_assuming(self, planner: Planner, candidate: int) -> Planner:
        if candidate == _OPEN:
            return planner
        settings = tuned_settings(self.candidates[candidate], self.rules.max_steps, self._depth)
        return planner._replace(settings=settings)


def _fresh_minds(n: int) -> Array:
    return np.array([(Action.NO_OP, UNDECIDED, _OPEN, np.nan, np.nan)], _MIND).repeat(n)

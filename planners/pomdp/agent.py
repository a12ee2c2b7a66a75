"""pomdp-py's planners as one of our agents."""

from __future__ import annotations

from importlib import import_module
from typing import Any

import numpy as np

from belief import WumpusBelief
from planners.base import BeliefAgent
from planners.seeds import TrialSeeds
from wumpus import Action, Rules
from wumpus.support.checks import positive_number, probability, whole_number

_PLANNERS = ("pouct", "pomcp")
_MAX_PARTICLES = 1000


class PomdpPyPlanner:
    """Plans each action with pomdp-py's POUCT or POMCP, from the exact belief, and keeps the tree.

    POMCP gets fresh particles from that belief at each step, since its own would run dry.
    """

    def __init__(self, kind: str, settings: dict[str, Any], seed: int | None) -> None:
        self._bridge = import_module("planners.pomdp.problem")
        self._kind, self._settings, self._seeds = kind, settings, TrialSeeds(seed)

    def reset(self, rng: np.random.Generator | None = None) -> None:
        self._last_action: Action | None = None
        self._rng = np.random.default_rng(self._seeds.next_seed(rng))
        self._agent: Any = None

    def plan(self, belief: WumpusBelief) -> Action:
        if self._last_action is Action.NO_OP and not belief.rules.mechanics.wins_by_climbing:
            return Action.NO_OP  # the policy model allows nothing else, so there is no need to search
        bridge = self._bridge
        exact = bridge.Belief(belief, self._rng)
        if self._agent is None or self._last_action is None:
            self._agent = bridge.agent_with(exact, self._rng)
            build = getattr(bridge.pomdp_py, self._kind)
            self._planner = build(**self._settings, rollout_policy=self._agent.policy_model)
        else:
            step = bridge.ACTIONS[self._last_action], bridge.Observation(belief.last_percept)
            self._agent.update_history(*step)  # the planner expects that first
            bridge.pomdp_py.POUCT.update(self._planner, self._agent, *step)
        n_particles = min(self._settings["num_sims"], _MAX_PARTICLES)
        self._agent.set_belief(exact.particles(n_particles) if self._kind == "POMCP" else exact)
        self._last_action = action = self._planner.plan(self._agent).value
        return action


def pomdp_py_agent(
    rules: Rules | None,
    seed: int | None,
    *,
    planner: str = "pouct",
    simulations: int = 500,
    max_depth: int = 15,
    discount: float = 0.98,
    exploration: float = 100.0,
) -> BeliefAgent:
    if str(planner).lower() not in _PLANNERS:
        raise ValueError(f"planner must be {' or '.join(_PLANNERS)}, not {planner!r}")
    settings = {
        "num_sims": whole_number("simulations", simulations, 10, 10**8),
        "planning_time": -1,
        "max_depth": whole_number("max_depth", max_depth, 1, 500),
        "discount_factor": positive_number("discount", probability("discount", discount)),
        "exploration_const": positive_number("exploration", exploration),
        "num_visits_init": 0,
    }
    agent = BeliefAgent(rules, PomdpPyPlanner(planner.upper(), settings, seed))
    if agent.rules.fp is None:
        raise ValueError("pomdp-py must be told fp, so it does not go with --hide-fp")
    return agent

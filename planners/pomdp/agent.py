"""pomdp-py's planners, POUCT and POMCP, as one of our agents.

Our `BeliefAgent` keeps the belief, and pomdp-py searches from it. The registry imports this module whether or
not the extra is installed, so pomdp-py is imported only when an agent is built.
"""

from __future__ import annotations

from importlib import import_module
from typing import Any

import numpy as np

from belief import WumpusBelief
from planners.agents.monte_carlo import KnownWorlds
from planners.base import BeliefAgent, GameSeeds, default_belief
from wumpus import Action, Rules
from wumpus.support.checks import positive_number, probability, whole_number

_PLANNERS = ("pouct", "pomcp")
_MAX_PARTICLES = 1000


class PomdpPyPlanner:
    """Plans each action with pomdp-py's POUCT or POMCP, from the exact belief, and keeps the tree.

    POMCP gets fresh particles from that belief at each step, since its own would run dry.
    """

    def __init__(self, kind: str, settings: dict[str, Any], seed: int | None) -> None:
        self._adapters = import_module("planners.pomdp.problem")
        self._kind = kind  # the name of pomdp-py's class
        self._settings = settings  # its arguments
        self._seeds = GameSeeds(seed)

    def reset(self, rng: np.random.Generator | None = None) -> None:
        self._last_action: Action | None = None
        self._rng = np.random.default_rng(self._seeds.next_seed(rng))
        self._agent: Any = None  # pomdp-py's, which holds the tree

    def plan(self, belief: WumpusBelief) -> Action:
        has_stopped = self._last_action is Action.NO_OP and not belief.rules.wins_by_climbing
        if has_stopped and self._agent.policy_model.prunes:
            return Action.NO_OP  # the policy model allows nothing else, so there is no need to search
        wrapped = self._adapters.Belief(belief, self._rng)
        if self._last_action is None:
            self._begin_game(wrapped)
        else:
            self._descend_tree(self._last_action, belief)
        if self._kind == "POMCP":
            self._agent.set_belief(wrapped.particles(min(self._settings["num_sims"], _MAX_PARTICLES)))
        else:
            self._agent.set_belief(wrapped)
        action = self._planner.plan(self._agent).value
        self._last_action = action
        return action

    def _begin_game(self, wrapped_belief: Any) -> None:
        self._agent = self._adapters.agent_with(wrapped_belief, self._rng)
        planner_class = getattr(self._adapters.pomdp_py, self._kind)
        self._planner = planner_class(**self._settings, rollout_policy=self._agent.policy_model)

    def _descend_tree(self, action: Action, belief: WumpusBelief) -> None:
        """Make the node after this action and the belief's last percept the root."""
        step = self._adapters.as_action(action), self._adapters.Observation(belief.last_percept)
        self._agent.update_history(*step)  # the planner expects that first
        # POMCP's own `update` would also filter its particles, and fail if none were left.
        self._adapters.pomdp_py.POUCT.update(self._planner, self._agent, *step)


def pomdp_py_agent(
    rules: Rules | None,
    seed: int | None,
    known_worlds: KnownWorlds = None,
    *,
    planner: str = "pouct",
    simulations: int = 500,
    max_depth: int = 15,
    discount: float = 0.98,
    exploration: float = 100.0,
) -> BeliefAgent:
    """Build the agent. `planner` is "pouct" or "pomcp", and the other options are that planner's settings."""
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
    prior = default_belief(rules, known_worlds=known_worlds)
    agent = BeliefAgent(rules, PomdpPyPlanner(planner.upper(), settings, seed), prior)
    if agent.rules.fp is None:
        raise ValueError("pomdp-py must be told fp, so it does not go with --hide-fp")
    return agent

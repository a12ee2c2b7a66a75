"""A learned policy as an agent.

A policy that was trained in one of the Gymnasium environments is given the same observations here, so that it
can be run, compared and graded like any other agent.
"""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np

from belief import WumpusBelief
from belief.observations import observation_of
from planners.base import update_belief
from wumpus import Action, Percept, Rules
from wumpus.rules import checked_rules, legal_action
from wumpus.support.random_streams import generator_from


class PolicyAgent:
    """Plays any policy from observation to action.

    Args:
        rules: The game, as the agent is told it.
        policy: A function `policy(observation)` that returns an action or its number. A recurrent one is
            `policy(observation, state)` and returns `(action, state)`, where `state` begins as None. Either
            may take a keyword `rng`. An object with Stable-Baselines3's `predict` works too, and plays its
            likeliest action.
        observation: "percept" for five flags, as in `WumpusEnv`; or "belief", as in `BeliefObservation`.

    Raises:
        TypeError: If `policy` can neither be called nor has `predict`.
        ValueError: If `observation` is neither of those two words.

    >>> agent = PolicyAgent(Rules(), lambda flags: "grab" if flags[2] else "go_forward")
    >>> agent.process(Percept(glitter=True)).name
    'GRAB'
    """

    def __init__(self, rules: Rules | None, policy: Any, observation: str = "percept") -> None:
        if observation not in ("percept", "belief"):
            raise ValueError(f"observation must be 'percept' or 'belief', not {observation!r}")
        if not (callable(policy) or hasattr(policy, "predict")):
            raise TypeError(f"a policy is a function of the observation, or has predict; not {policy!r}")
        self.rules = checked_rules(rules)
        self._prior = WumpusBelief(self.rules) if observation == "belief" else None
        self._policy = policy
        parameters = set() if hasattr(policy, "predict") else _parameters_to_fill(policy)
        self._takes_rng = "rng" in parameters
        self._is_recurrent = len(parameters - {"rng"}) > 1
        self.reset()

    def reset(self, rng: np.random.Generator | None = None) -> None:
        """Begin a new game.

        Args:
            rng: The generator for a policy that takes `rng`. By default, a fresh one.
        """
        self._belief = None if self._prior is None else self._prior.copy()
        self._rng = generator_from(rng)
        self._last_action: Action | None = None
        self._state: Any = None  # a recurrent policy's

    def process(self, percept: Percept) -> Action:
        """Take in a percept, and choose the next action.

        Args:
            percept: The game's first percept, or the one that followed the agent's last action.

        Returns:
            The policy's choice.

        Raises:
            ValueError: If the policy chose no action that the rules allow.
        """
        if self._belief is None:
            choice = self._ask_policy(np.array(percept, np.int8))
        else:
            update_belief(self._belief, self._last_action, percept)
            choice = self._ask_policy(observation_of(self._belief))
        if hasattr(choice, "item"):  # an array or a tensor
            choice = choice.item()
        self._last_action = legal_action(self.rules, choice)
        return self._last_action

    @property
    def belief_exact(self) -> bool | None:
        """Whether the belief has been exact throughout this game, or None if the agent keeps none."""
        return None if self._belief is None else self._belief.is_exact

    def _ask_policy(self, observation: Any) -> Any:
        keywords = {"rng": self._rng} if self._takes_rng else {}
        if hasattr(self._policy, "predict"):
            starts = np.array([self._last_action is None])
            choice, self._state = self._policy.predict(observation, self._state, starts, deterministic=True)
        elif self._is_recurrent:
            choice, self._state = self._policy(observation, self._state, **keywords)
        else:
            choice = self._policy(observation, **keywords)
        return choice


def _parameters_to_fill(policy: Any) -> set[str]:
    """Return the names of the parameters that a policy requires, and `state` and `rng` if it has them."""
    function = getattr(policy, "forward", policy)  # a torch module's parameters are those of its `forward`
    return {
        name
        for name, parameter in inspect.signature(function).parameters.items()
        if parameter.default is parameter.empty or name in ("state", "rng")
    }

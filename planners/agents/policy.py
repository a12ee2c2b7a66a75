"""A learned policy as an agent. It gets the observations of the Gymnasium environments."""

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

OBSERVATIONS = ("percept", "belief")


class PolicyAgent:
    """Plays any policy from observation to action.

    Args:
        rules: As the agent is told them.
        policy: A function `policy(observation)` that returns an action or its number. A recurrent one is
            `policy(observation, state)` and returns `(action, state)`, where `state` begins as None. Either
            may take a keyword `rng`. An object with Stable-Baselines3's `predict` works too, and plays its
            likeliest action.
        observation: "percept" for five flags, as in `WumpusEnv`; or "belief", as in `BeliefObservation`.

    >>> agent = PolicyAgent(Rules(), lambda flags: "grab" if flags[2] else "go_forward")
    >>> agent.process(Percept(glitter=True)).name
    'GRAB'
    """

    def __init__(self, rules: Rules | None, policy: Any, observation: str = "percept") -> None:
        if observation not in OBSERVATIONS:
            raise ValueError(
                f"observation must be {' or '.join(map(repr, OBSERVATIONS))}, not {observation!r}"
            )
        if not (callable(policy) or hasattr(policy, "predict")):
            raise TypeError(f"a policy is a function of the observation, or has predict; not {policy!r}")
        self.rules, self._policy = checked_rules(rules), policy
        self._prior = WumpusBelief(self.rules) if observation == "belief" else None
        self._parameters = [] if hasattr(policy, "predict") else _parameters_of(policy)
        self.reset()

    def reset(self, rng: np.random.Generator | None = None) -> None:
        self._belief, self._rng = self._prior and self._prior.copy(), generator_from(rng)
        self._last_action: Action | None = None
        self._state: Any = None

    def process(self, percept: Percept) -> Action:
        if self._belief:
            update_belief(self._belief, self._last_action, percept)
        choice = self._choose(observation_of(self._belief) if self._belief else np.array(percept, np.int8))
        self._last_action = legal_action(self.rules, choice.item() if hasattr(choice, "item") else choice)
        return self._last_action

    def _choose(self, observation: Any) -> Any:
        keywords = {"rng": self._rng} if "rng" in self._parameters else {}
        if hasattr(self._policy, "predict"):
            starts = np.array([self._last_action is None])
            action, self._state = self._policy.predict(observation, self._state, starts, deterministic=True)
        elif len(self._parameters) - len(keywords) > 1:
            action, self._state = self._policy(observation, self._state, **keywords)
        else:
            action = self._policy(observation, **keywords)
        return action


def _parameters_of(policy: Any) -> list[str]:
    """Those that it needs, and `state` and `rng`. A torch module's are those of its `forward`."""
    parameters = inspect.signature(getattr(policy, "forward", policy)).parameters
    return [
        name for name, each in parameters.items() if each.default is each.empty or name in ("state", "rng")
    ]

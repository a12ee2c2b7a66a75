"""A Gymnasium wrapper that shows the agent its exact belief."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from belief.base import MARGINALS
from belief.mixture import WumpusBelief
from wumpus import Heading, Percept
from wumpus.support.extras import import_extra
from wumpus.support.jit import Array

if TYPE_CHECKING:
    import gymnasium
else:
    gymnasium = import_extra("gymnasium", "gym")

__all__ = ["BeliefObservation"]


class BeliefObservation(gymnasium.Wrapper, gymnasium.utils.RecordConstructorArgs):
    """Replaces each percept with what all the percepts so far imply. It goes directly round the environment.

    An observation is a dict of probabilities:
        marginals: [pit, wumpus, gold, agent or safe, y - 1, x - 1]
        heading: [north, east, south or west]
        status: [has the arrow, has the gold, the share of the steps that is left]

    A step that terminates the game repeats the last observation. `belief` is the WumpusBelief itself.
    """

    def __init__(self, env: gymnasium.Env) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        gymnasium.Wrapper.__init__(self, env)
        rules = getattr(env.unwrapped, "rules", None)
        if rules is None or env.observation_space != gymnasium.spaces.MultiBinary(len(Percept._fields)):
            raise TypeError(f"BeliefObservation wraps one wumpus environment that gives percepts, not {env}")
        self._prior = WumpusBelief(rules)
        self.belief = self._prior.copy()
        boxes = {name: gymnasium.spaces.Box(0, 1, each.shape) for name, each in self._observation().items()}
        self.observation_space = gymnasium.spaces.Dict(dict(boxes))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        percept, info = self.env.reset(seed=seed, options=options)
        self.belief = self._prior.copy()
        self.belief.observe(Percept(*map(bool, percept)))
        return self._observation(), info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        percept, reward, terminated, truncated, info = self.env.step(action)
        if not terminated:
            self.belief.update(
                action.item() if isinstance(action, np.ndarray) else action, Percept(*map(bool, percept))
            )
        return self._observation(), reward, terminated, truncated, info

    def _observation(self) -> dict[str, Array]:
        belief = self.belief
        chances: dict[str, Any] = {
            "marginals": [belief.grid(what) for what in MARGINALS],
            "heading": np.bincount(belief.components["heading"], belief.components["weight"], len(Heading)),
            "status": [belief.has_arrow, belief.has_gold, belief.steps_left / belief.rules.max_steps],
        }
        return {name: np.array(each, np.float32).clip(0, 1) for name, each in chances.items()}

"""Gymnasium wrappers that show the agent its exact belief."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from belief.batch import BeliefBatch
from belief.mixture import WumpusBelief
from belief.observations import Observation, observation_of, observations_of
from wumpus import Action, Percept
from wumpus.jit.kernels import Array
from wumpus.support.extras import import_extra
from wumpus.terms import ActionCodes

if TYPE_CHECKING:
    import gymnasium
else:
    gymnasium = import_extra("gymnasium", "gym")

__all__ = ["BeliefObservation", "VectorBeliefObservation"]

_SENSE_BITS = 1 << np.arange(len(Percept._fields))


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
        self._prior, self.observation_space = _prior_and_space(self, env.observation_space)
        self.belief = self._prior.copy()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        percept, info = self.env.reset(seed=seed, options=options)
        self.belief = self._prior.copy()
        self.belief.observe(Percept(*map(bool, percept)))
        return observation_of(self.belief), info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        percept, reward, terminated, truncated, info = self.env.step(action)
        if not terminated:
            self.belief.update(
                action.item() if isinstance(action, np.ndarray) else action, Percept(*map(bool, percept))
            )
        return observation_of(self.belief), reward, terminated, truncated, info


class VectorBeliefObservation(gymnasium.vector.VectorWrapper):
    """`BeliefObservation` for a vector environment, in any autoreset mode. One kernel updates all beliefs."""

    def __init__(self, env: gymnasium.vector.VectorEnv) -> None:
        super().__init__(env)
        self._prior, self.single_observation_space = _prior_and_space(self, env.single_observation_space)
        self.observation_space = gymnasium.vector.utils.batch_space(
            self.single_observation_space, self.num_envs
        )
        self._restarts_at_once = env.metadata["autoreset_mode"] is gymnasium.vector.AutoresetMode.SAME_STEP
        self._beliefs = BeliefBatch(self._prior, self.num_envs)
        self._steps, self._ended = np.zeros(self.num_envs, np.int64), np.zeros(self.num_envs, np.bool_)
        self._observations: Observation = gymnasium.vector.utils.create_empty_array(
            self.single_observation_space, self.num_envs
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        which = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, np.bool_)))
        percepts, info = self.env.reset(seed=seed, options=options)
        return self._restart(which, percepts), info

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        percepts, rewards, terminated, truncated, info = self.env.step(actions)
        restarted, self._ended, last_percepts = self._ended, terminated | truncated, percepts.copy()
        finals = np.flatnonzero(self._ended & self._restarts_at_once)
        for game in finals:
            last_percepts[game] = info["final_obs"][game]
        self._steps += 1
        observations = self._update(~(terminated | restarted), np.asarray(actions), last_percepts)
        for game in finals:
            info["final_obs"][game] = {name: each[game] for name, each in observations.items()}
        restarted = self._ended.copy() if self._restarts_at_once else restarted
        return self._restart(restarted, percepts), rewards, terminated, truncated, info

    def _restart(self, which: Array, percepts: Array) -> Observation:
        self._beliefs.restart(np.flatnonzero(which))
        self._steps[which], self._ended[which] = 0, False
        return self._update(which, np.full(self.num_envs, Action.NO_OP), percepts)

    def _update(self, which: Array, actions: ActionCodes, percepts: Array) -> Observation:
        """The other games keep their beliefs and their observations."""
        if len(games := np.flatnonzero(which)):
            changed = self._beliefs.update_some(games, actions[games], percepts[games] @ _SENSE_BITS)
            for name, each in observations_of(changed.arrays(0), self._prior).items():
                self._observations[name][games] = each[changed.belief_of]
            self._observations["status"][games, -1] = 1 - self._steps[games] / self._prior.rules.max_steps
        return {name: each.copy() for name, each in self._observations.items()}


def _prior_and_space(wrapper: Any, percept_space: Any) -> tuple[WumpusBelief, Any]:
    inner = wrapper.env.unwrapped
    rules = inner.get_attr("rules")[0] if hasattr(inner, "get_attr") else getattr(inner, "rules", None)
    if rules is None or percept_space != gymnasium.spaces.MultiBinary(len(Percept._fields)):
        raise TypeError(
            f"{type(wrapper).__name__} wraps one wumpus environment that gives percepts, not {wrapper.env}"
        )
    prior = WumpusBelief(rules)
    boxes = {name: gymnasium.spaces.Box(0, 1, each.shape) for name, each in observation_of(prior).items()}
    return prior, gymnasium.spaces.Dict(dict(boxes))

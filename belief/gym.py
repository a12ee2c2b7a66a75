"""Gymnasium wrappers that show a learning agent its belief, in place of its last percept.

A belief is a sufficient statistic of the history, so a policy with no memory can play well from it.
`belief.observations` turns beliefs into arrays.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from belief.batch import BeliefBatch
from belief.observations import Observation, observation_of, observations_of
from belief.wumpus_belief import WumpusBelief
from wumpus import Action, Percept
from wumpus.coverage import BASIC_SETTINGS, Coverage
from wumpus.jit.kernels import Array
from wumpus.support.runtime import import_extra
from wumpus.terms import PERCEPTS, ActionCodes, Indices, PerceptCodes

if TYPE_CHECKING:
    import gymnasium
else:
    gymnasium = import_extra("gymnasium", "gym")

__all__ = ["BeliefObservation", "VectorBeliefObservation"]

BATCH_COVERAGE = Coverage("updating many beliefs in one call", BASIC_SETTINGS | {"walls"})

_SENSE_BITS = 1 << np.arange(len(Percept._fields))


class BeliefObservation(gymnasium.Wrapper, gymnasium.utils.RecordConstructorArgs):
    """Replaces each percept with what all the percepts so far imply.

    An observation is a dict of three arrays, with values from 0 to 1:

    - `marginals`: probabilities at [pit, wumpus, gold, agent or safe, y - 1, x - 1]
    - `heading`: probabilities at [north, east, south or west]
    - `status`: [has an arrow, the probability of holding a gold, the share of the steps that is left]

    A step that terminates the game repeats the last observation.

    Args:
        env: A `WumpusEnv`, with no wrapper between that changes its percepts or actions.

    Attributes:
        belief: The `WumpusBelief` of the present game.

    Raises:
        TypeError: If `env` is not a wumpus environment that gives percepts.
        ValueError: If `WumpusBelief` refuses its rules.
    """

    def __init__(self, env: gymnasium.Env) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        gymnasium.Wrapper.__init__(self, env)
        self._prior = _prior_for(self, env.observation_space)
        self.observation_space = _space_of(self._prior)
        self.belief = self._prior.copy()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start a game, as Gymnasium's `reset` does, and return the belief after its first percept."""
        percept, info = self.env.reset(seed=seed, options=options)
        self.belief = self._prior.copy()
        self.belief.observe(Percept(*map(bool, percept)))
        return observation_of(self.belief), info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        """Take an action, as Gymnasium's `step` does, and return the updated belief as the observation."""
        percept, reward, terminated, truncated, info = self.env.step(action)
        if not terminated:
            if isinstance(action, np.ndarray):
                action = action.item()
            self.belief.update(action, Percept(*map(bool, percept)))
        return observation_of(self.belief), reward, terminated, truncated, info


class VectorBeliefObservation(gymnasium.vector.VectorWrapper):
    """Replaces the percepts of a vector environment with beliefs.

    Each array of `BeliefObservation` gets a first axis for the games. Every autoreset mode works. One
    compiled call updates all the beliefs; but under noise, or if wumpuses move, they are updated one by one.

    Args:
        env: A vector of wumpus environments, with no wrapper between that changes its percepts or actions.

    Raises:
        TypeError: If `env` is not a wumpus environment that gives percepts.
        ValueError: If `WumpusBelief` refuses its rules.
    """

    def __init__(self, env: gymnasium.vector.VectorEnv) -> None:
        super().__init__(env)
        utils = gymnasium.vector.utils
        self._prior = _prior_for(self, env.single_observation_space)
        self.single_observation_space = _space_of(self._prior)
        self.observation_space = utils.batch_space(self.single_observation_space, self.num_envs)
        self._restarts_at_once = env.metadata["autoreset_mode"] is gymnasium.vector.AutoresetMode.SAME_STEP
        kind = _BatchedBeliefs if BATCH_COVERAGE.covers(self._prior.rules) else _SeparateBeliefs
        self._beliefs = kind(self._prior, self.num_envs)
        self._steps = np.zeros(self.num_envs, np.int64)
        self._ended = np.zeros(self.num_envs, np.bool_)  # on the last step, and not restarted since
        self._observations: Observation = utils.create_empty_array(
            self.single_observation_space, self.num_envs
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start all games, or those that `options["reset_mask"]` flags, and return every game's belief."""
        restarted = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, np.bool_)))
        percepts, info = self.env.reset(seed=seed, options=options)
        return self._restart(restarted, percepts), info

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """Take an action in each game, as Gymnasium's `step` does, and return beliefs as the observations."""
        percepts, rewards, terminated, truncated, info = self.env.step(actions)
        restarted = self._ended  # for a game that had ended, this step was a reset
        self._ended = terminated | truncated
        self._steps += 1

        # A game that restarts at once shows its next game's first percept, and has its own last in `info`.
        replaced = np.flatnonzero(self._ended & self._restarts_at_once)
        own_percepts = percepts.copy()
        for game in replaced:
            own_percepts[game] = info["final_obs"][game]
        observations = self._update(~(terminated | restarted), np.asarray(actions), own_percepts)
        for game in replaced:
            info["final_obs"][game] = {name: rows[game] for name, rows in observations.items()}

        if self._restarts_at_once:
            restarted = self._ended.copy()
        return self._restart(restarted, percepts), rewards, terminated, truncated, info

    def _restart(self, flags: Array, percepts: Array) -> Observation:
        """Give the flagged games the prior and their first percepts, and return every game's observation."""
        self._beliefs.restart(np.flatnonzero(flags))
        self._steps[flags] = 0
        self._ended[flags] = False
        return self._update(flags, np.full(self.num_envs, Action.NO_OP), percepts)

    def _update(self, flags: Array, actions: ActionCodes, percepts: Array) -> Observation:
        """Update the beliefs of the flagged games, and return every game's observation."""
        games = np.flatnonzero(flags)
        if len(games):
            changed = self._beliefs.update(games, actions[games], percepts[games] @ _SENSE_BITS)
            for name, rows in changed.items():
                self._observations[name][games] = rows
            # These games began at different times, so each has its own steps left.
            self._observations["status"][games, -1] = 1 - self._steps[games] / self._prior.rules.max_steps
        return {name: rows.copy() for name, rows in self._observations.items()}


class _SeparateBeliefs:
    """A `WumpusBelief` for each game, under any rules."""

    def __init__(self, prior: WumpusBelief, n_games: int) -> None:
        self._prior = prior
        self._beliefs = [prior.copy() for _ in range(n_games)]

    def restart(self, games: Indices) -> None:
        """Give these games the prior again."""
        for game in games:
            self._beliefs[game] = self._prior.copy()

    def update(self, games: Indices, actions: ActionCodes, percepts: PerceptCodes) -> Observation:
        """Give each of these games its next percept, which may be its first. Return their observations."""
        observations = []
        for game, action, percept in zip(games, actions.tolist(), percepts, strict=True):
            belief = self._beliefs[game]
            if belief.last_percept is None:
                belief.observe(PERCEPTS[percept])
            else:
                belief.update(action, PERCEPTS[percept])
            observations.append(observation_of(belief))
        return {name: np.stack([one[name] for one in observations]) for name in observations[0]}


class _BatchedBeliefs:
    """The methods of `_SeparateBeliefs` on one `BeliefBatch`, which is far faster."""

    def __init__(self, prior: WumpusBelief, n_games: int) -> None:
        self._prior = prior
        self._batch = BeliefBatch(prior, n_games)

    def restart(self, games: Indices) -> None:
        self._batch.restart(games)

    def update(self, games: Indices, actions: ActionCodes, percepts: PerceptCodes) -> Observation:
        changed = self._batch.update_some(games, actions, percepts)
        observations = observations_of(changed.arrays(steps_left=0), self._prior)
        return {name: rows[changed.belief_of] for name, rows in observations.items()}


def _prior_for(wrapper: Any, percept_space: Any) -> WumpusBelief:
    """Return the prior under the rules of a wrapper's environment, if that is one that it can wrap."""
    inner = wrapper.env.unwrapped
    # Gymnasium's own vector environments reach the attributes of their games through get_attr.
    rules = inner.get_attr("rules")[0] if hasattr(inner, "get_attr") else getattr(inner, "rules", None)
    if rules is None or percept_space != gymnasium.spaces.MultiBinary(len(Percept._fields)):
        raise TypeError(
            f"{type(wrapper).__name__} wraps one wumpus environment that gives percepts, not {wrapper.env}"
        )
    return WumpusBelief(rules)


def _space_of(prior: WumpusBelief) -> Any:
    """Return the space of one game's observations."""
    boxes = {name: gymnasium.spaces.Box(0, 1, array.shape) for name, array in observation_of(prior).items()}
    return gymnasium.spaces.Dict(dict(boxes))

"""Many games at a time, stepped by one kernel."""

from __future__ import annotations

import sys
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from wumpus import Percept, Rules, simulator
from wumpus.dealing import is_drawn
from wumpus.dynamics import RuleTables, rule_tables
from wumpus.gym.env import rules_from
from wumpus.jit.kernels import Array, kernel, widen
from wumpus.simulator import Caves, Games
from wumpus.support.checks import MAX_SEED, true_or_false, whole_number
from wumpus.support.random_streams import draw
from wumpus.terms import OUTCOMES, PERCEPTS, RUNNING, TIMEOUT, ActionCodes, Indices, Seeds
from wumpus.true_state import true_states

MAX_SQUARES_IN_ALL = 200_000_000

_OBSERVATIONS = np.array(PERCEPTS, np.int8)  # [percept code]
_OUTCOMES = np.array(OUTCOMES, object)  # [outcome code]
_NO_LIMIT = -1  # as gymnasium.make spells it


class WumpusVectorEnv(VectorEnv):
    """`num_envs` games, with the settings of WumpusEnv.

    `max_episode_steps` and `autoreset_mode` act as in Gymnasium's TimeLimit and SyncVectorEnv. With
    `true_state`, `info["state"]` has the hidden state that goes with each observation.
    """

    metadata: ClassVar[dict[str, Any]] = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}  # type: ignore[misc]

    def __init__(
        self,
        num_envs: int = 1,
        rules: Rules | None = None,
        render_mode: None = None,
        game: str = "standard",
        *,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        true_state: bool = False,
        **settings: Any,
    ) -> None:
        if render_mode is not None:
            raise ValueError("the native vector environment does not render; use vectorization_mode='sync'")
        self.rules = rules_from(game, rules, settings)
        if is_drawn(self.rules):
            raise ValueError(
                "the native vector environment needs one size and one start, and these rules draw them; "
                "give it those, or use vectorization_mode='sync'"
            )
        n_squares = self.rules.board.n_squares
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_SQUARES_IN_ALL // max(n_squares, 64))
        self.single_action_space = spaces.Discrete(len(self.rules.actions))
        self.single_observation_space = spaces.MultiBinary(len(Percept._fields))
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self._games, self._caves = (
            np.zeros(self.num_envs, simulator.GAME),
            np.zeros((self.num_envs, n_squares), np.uint8),
        )
        self.autoreset_mode = _checked_mode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}  # type: ignore[misc]
        tables, self._time_limit = rule_tables(self.rules), None
        if max_episode_steps not in (None, _NO_LIMIT):
            self._time_limit = whole_number("max_episode_steps", max_episode_steps, 1, sys.maxsize)
            tables = replace(tables, max_steps=min(tables.max_steps, self._time_limit))
        self._tables, self._shows_state = tables, true_or_false("true_state", true_state)
        self._seeds, self._started = np.zeros(self.num_envs, np.int64), False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """`options={"reset_mask": flags}` restarts only those games."""
        options = options or {}
        if set(options) - {"reset_mask"}:
            raise ValueError(
                "the native vector environment takes no options but reset_mask; use vectorization_mode='sync'"
            )
        which = np.asarray(options.get("reset_mask", np.ones(self.num_envs, np.bool_)))
        if which.shape != (self.num_envs,) or which.dtype != np.bool_:
            raise ValueError(f"reset_mask must be {self.num_envs} booleans, one for each game")
        if not self._started and not which.all():
            raise ResetNeeded("call reset() for all the games first")
        super().reset(seed=seed)
        # A masked reset goes on with each game's own seeds, so that every mode plays the same games.
        if not self._started or seed is not None or "reset_mask" not in options:
            self._seeds[which] = self.np_random.integers(MAX_SEED, size=self.num_envs)[which]
        self._started = True
        return self._restarted(which), self._state_info()

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        if not self._started:
            raise ResetNeeded("call reset() first")
        actions, n_actions = np.asarray(actions), len(self.rules.actions)
        well_formed = actions.shape == (self.num_envs,) and actions.dtype.kind in "iu"
        if not (well_formed and actions.min() >= 0 and actions.max() < n_actions):
            raise ValueError(
                f"expected {self.num_envs} actions, each a whole number from 0 to {n_actions - 1}"
            )
        if self.autoreset_mode is AutoresetMode.DISABLED and (self._games["outcome"] != RUNNING).any():
            raise ResetNeeded("a game has ended; call reset(options={'reset_mask': terminated | truncated})")
        rewards, actions = np.empty(self.num_envs), np.ascontiguousarray(actions, np.int64)
        _step_or_restart(self._games, self._caves, self._seeds, self._tables, actions, rewards)
        outcomes = self._games["outcome"].copy()
        ended, truncated = outcomes != RUNNING, outcomes == TIMEOUT
        terminated = ended & ~truncated
        if self._time_limit:  # TimeLimit also truncates a game that terminates on its last step
            truncated |= self._games["steps"] == self._time_limit
        percepts, info = self._percepts(), {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and ended.any():
            info = self._final_info(percepts, ended)
            percepts = self._restarted(ended)
        return percepts, rewards, terminated, truncated, info | self._state_info()

    def _state_info(self) -> dict[str, Any]:
        if not self._shows_state:
            return {}
        state, everywhere = (
            true_states(self._games, self._caves, self.rules.board),
            np.ones(self.num_envs, bool),
        )
        # Gymnasium's wrappers expect a mask beside each entry.
        return {"state": state | {f"_{name}": everywhere for name in state}, "_state": everywhere}

    def _percepts(self) -> Array:
        return _OBSERVATIONS.take(self._games["percept"], axis=0)

    def _restarted(self, which: Array) -> Array:
        _restart_each(self._games, self._caves, self._seeds, self._tables, np.flatnonzero(which))
        return self._percepts()

    def _final_info(self, percepts: Array, ended: Array) -> dict[str, Any]:
        """The last step of the games that have ended, laid out as by SyncVectorEnv."""
        last = np.full(self.num_envs, None, object)
        last[ended] = np.fromiter(percepts[ended], object)
        outcomes = self._games["outcome"]
        # A game that max_episode_steps cut short has no outcome.
        is_over = (self._games["steps"] == self.rules.max_steps) | (
            self._games["score"] < self._tables.least_score
        )
        decided = ended & ((outcomes != TIMEOUT) | is_over)
        info = {"outcome": _OUTCOMES[np.where(decided, outcomes, RUNNING)], "_outcome": decided}
        return {
            "final_obs": last,
            "_final_obs": ended,
            "final_info": info if decided.any() else {},
            "_final_info": ended.copy(),
        }


def _checked_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        choices = ", ".join(repr(each.value) for each in AutoresetMode)
        raise ValueError(
            f"autoreset_mode must be an AutoresetMode or one of {choices}, not {mode!r}"
        ) from None


@kernel
def _step_or_restart(
    games: Games, caves: Caves, seeds: Seeds, rules: RuleTables, actions: ActionCodes, rewards: Array
) -> None:
    for i, game in enumerate(games):
        if game.outcome == RUNNING:
            before = game.score
            simulator.step(games, caves, rules, i, actions[i], widen(simulator.UNFORCED))
            rewards[i] = game.score - before
        else:
            _restart(games, caves, seeds, rules, i)
            rewards[i] = 0


@kernel
def _restart_each(games: Games, caves: Caves, seeds: Seeds, rules: RuleTables, which: Indices) -> None:
    for i in which:
        _restart(games, caves, seeds, rules, i)


@kernel
def _restart(games: Games, caves: Caves, seeds: Seeds, rules: RuleTables, i: int) -> None:
    # The counters are negative because `sample_worlds` counts up from 0.
    games[i].slip_seed, seeds[i] = draw(seeds[i], widen(-2)), draw(seeds[i], widen(-3))
    simulator.sample_worlds(games[i : i + 1], caves[i : i + 1], rules, seeds[i : i + 1])
    simulator.begin(games[i : i + 1], caves[i : i + 1], rules)

"""Many games at a time, stepped by one kernel."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from wumpus import Percept, Rules, _engine
from wumpus._checks import MAX_SEED, whole_number
from wumpus._dice import draw
from wumpus._jit import Array, kernel, widen
from wumpus._rules import PitLaw, board_of, pit_law_of
from wumpus._terms import PERCEPTS, RUNNING, TIMEOUT
from wumpus.gym._env import rules_from

MAX_SQUARES_IN_ALL = 200_000_000

_OBSERVATIONS = np.array(PERCEPTS, np.int8)  # [percept code]


class WumpusVectorEnv(VectorEnv):
    """`num_envs` games, with the settings of WumpusEnv. One that has ended is dealt anew on the next step."""

    metadata: ClassVar[dict[str, Any]] = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}  # type: ignore[misc]

    def __init__(
        self,
        num_envs: int = 1,
        rules: Rules | None = None,
        render_mode: None = None,
        game: str = "standard",
        **settings: Any,
    ) -> None:
        if render_mode is not None:
            raise ValueError("the native vector environment does not render; use vectorization_mode='sync'")
        self.rules = rules_from(game, rules, settings)
        n_squares = board_of(self.rules).n_squares
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_SQUARES_IN_ALL // max(n_squares, 64))
        self.single_action_space = spaces.Discrete(len(self.rules.actions))
        self.single_observation_space = spaces.MultiBinary(len(Percept._fields))
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self._games, self._pits = (
            np.zeros(self.num_envs, _engine.GAME),
            np.zeros((self.num_envs, n_squares), np.bool_),
        )
        self._rules = _engine.physics_of(self.rules), pit_law_of(self.rules), self.rules.random_start
        self._seeds: Array | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        if options:
            raise ValueError("the native vector environment takes no options; use vectorization_mode='sync'")
        super().reset(seed=seed)
        self._seeds = self.np_random.integers(MAX_SEED, size=self.num_envs)
        self._games["outcome"] = TIMEOUT
        return self.step(np.zeros(self.num_envs, np.int64))[0], {}

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        if self._seeds is None:
            raise ResetNeeded("call reset() first")
        actions, n_actions = np.asarray(actions), len(self.rules.actions)
        well_formed = actions.shape == (self.num_envs,) and actions.dtype.kind in "iu"
        if not (well_formed and actions.min() >= 0 and actions.max() < n_actions):
            raise ValueError(
                f"expected {self.num_envs} actions, each a whole number from 0 to {n_actions - 1}"
            )
        rewards, actions = np.empty(self.num_envs), np.ascontiguousarray(actions, np.int64)
        _step_or_deal(self._games, self._pits, self._seeds, *self._rules, actions, rewards)
        outcomes = self._games["outcome"].copy()
        truncated = outcomes == TIMEOUT
        percepts = _OBSERVATIONS.take(self._games["percept"], axis=0)
        return percepts, rewards, (outcomes != RUNNING) & ~truncated, truncated, {}


@kernel
def _step_or_deal(
    games: Array,
    pits: Array,
    seeds: Array,
    physics: _engine.Physics,
    law: PitLaw,
    random_start: bool,
    actions: Array,
    rewards: Array,
) -> None:
    for i, game in enumerate(games):
        if game.outcome == RUNNING:
            before = game.score
            _engine.step(games, pits, physics, i, actions[i], widen(_engine.UNFORCED))
            rewards[i] = game.score - before
            continue
        game.slip_seed, seeds[i] = (
            draw(seeds[i], widen(-2)),
            draw(seeds[i], widen(-3)),
        )  # `deal` counts up from 0
        game.outcome = game.score = game.steps = game.moves = rewards[i] = 0
        for square in range(pits.shape[1]):
            pits[i, square] = False
        _engine.deal(games[i : i + 1], pits[i : i + 1], seeds[i : i + 1], law, random_start, physics.classic)
        _engine.begin(games[i : i + 1], pits[i : i + 1], physics)

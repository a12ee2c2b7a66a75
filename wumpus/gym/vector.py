"""Many games as one Gymnasium vector environment.

The games are rows of the simulator's arrays, and one kernel steps them all. To its user this acts as
Gymnasium's SyncVectorEnv over `WumpusEnv` does. Each game has a chain of seeds of its own, so its worlds do
not depend on when the other games end.
"""

from __future__ import annotations

import sys
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from wumpus import Percept, Rules, simulator
from wumpus.batch import true_states
from wumpus.chance import UNFORCED
from wumpus.dynamics import RuleTables, rule_tables
from wumpus.gym.env import rules_from
from wumpus.initial_states import sample_worlds
from wumpus.jit.kernels import Array, kernel, widen
from wumpus.simulator import Games
from wumpus.state_batch import Caves
from wumpus.support.checks import MAX_SEED, true_or_false, whole_number
from wumpus.support.random_streams import draw
from wumpus.terms import OUTCOMES, PERCEPTS, RUNNING, TIMEOUT, ActionCodes, Indices, Seeds
from wumpus.trial_rules import is_drawn

MAX_SQUARES_IN_ALL = 200_000_000

_OBSERVATIONS = np.array(PERCEPTS, np.int8)  # [percept code]
_OUTCOMES = np.array(OUTCOMES, object)  # [outcome code]
_NO_LIMIT = -1  # as gymnasium.make spells it

# Counters for draws from a world's seed. `initial_states` lists the others that are in use.
_SLIP_SEED_COUNTER = -2
_NEXT_SEED_COUNTER = -3


class WumpusVectorEnv(VectorEnv):
    """Many games, as `gymnasium.make_vec("wumpus.gym:Wumpus-v0", num_envs)` builds them.

    Each has the observations, actions and rewards of `WumpusEnv`.

    Args:
        num_envs: The number of games.
        rules: The rules, which need one size and one start. Without them, `game` and `settings` give them.
        render_mode: None, since this environment does not render.
        game: The name of a game, as for `Rules.named`.
        max_episode_steps: Truncates a game after this many steps, as Gymnasium's TimeLimit does.
        autoreset_mode: When a game that has ended starts again, as in Gymnasium's SyncVectorEnv.
        true_state: Whether `info["state"]` has the hidden state that goes with each observation.
        **settings: Changes to the game's rules, such as `fp=0.8`.

    Raises:
        ValueError: An argument is invalid, or the rules draw the size or the start.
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
        self.autoreset_mode = _checked_mode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}  # type: ignore[misc]

        self._tables = rule_tables(self.rules)
        self._time_limit = _NO_LIMIT
        if max_episode_steps not in (None, _NO_LIMIT):
            self._time_limit = whole_number("max_episode_steps", max_episode_steps, 1, sys.maxsize)
        self._shows_state = true_or_false("true_state", true_state)
        self._games = np.zeros(self.num_envs, simulator.GAME)
        self._caves = np.zeros((self.num_envs, n_squares), np.uint8)
        self._seeds = np.zeros(self.num_envs, np.int64)
        self._started = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Start new games.

        Args:
            seed: Seeds the worlds and all else that is random, in these games and in those that follow.
            options: `{"reset_mask": flags}` restarts only the flagged games.

        Returns:
            Every game's observation, and an info.

        Raises:
            ResetNeeded: The first reset leaves out some games.
            ValueError: There is an unknown option, or the mask is not one boolean for each game.
        """
        options = options or {}
        if set(options) - {"reset_mask"}:
            raise ValueError(
                "the native vector environment takes no options but reset_mask; use vectorization_mode='sync'"
            )
        mask = np.asarray(options.get("reset_mask", np.ones(self.num_envs, np.bool_)))
        if mask.shape != (self.num_envs,) or mask.dtype != np.bool_:
            raise ValueError(f"reset_mask must be {self.num_envs} booleans, one for each game")
        if not self._started and not mask.all():
            raise ResetNeeded("call reset() for all the games first")
        super().reset(seed=seed)
        # A masked reset goes on with each game's own seeds, so that every mode plays the same games.
        if not self._started or seed is not None or "reset_mask" not in options:
            self._seeds[mask] = self.np_random.integers(MAX_SEED, size=self.num_envs)[mask]
        self._started = True
        self._restart_games(mask)
        return self._observations(), self._state_info()

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        """Take one action in each game.

        Args:
            actions: An `Action`'s number for each game.

        Returns:
            Arrays of the observations, the rewards, `terminated` and `truncated`, and an info.

        Raises:
            ResetNeeded: The games have not been started, or one has ended while autoreset is disabled.
            ValueError: There is not one valid action for each game.
        """
        if not self._started:
            raise ResetNeeded("call reset() first")
        actions = self._checked_actions(actions)
        if self.autoreset_mode is AutoresetMode.DISABLED and (self._games["outcome"] != RUNNING).any():
            raise ResetNeeded("a game has ended; call reset(options={'reset_mask': terminated | truncated})")
        rewards = np.empty(self.num_envs)
        _step_or_restart(
            self._games, self._caves, self._seeds, self._tables, self._time_limit, actions, rewards
        )

        outcomes = self._games["outcome"].copy()  # contiguous, and so faster to compare
        ended = outcomes != RUNNING
        truncated = outcomes == TIMEOUT
        terminated = ended & ~truncated
        if self._time_limit != _NO_LIMIT:  # TimeLimit also truncates a game that terminates on its last step
            truncated |= self._games["steps"] == self._time_limit
        info = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and ended.any():
            info = self._final_info(ended)
            self._restart_games(ended)
        return self._observations(), rewards, terminated, truncated, info | self._state_info()

    def _checked_actions(self, actions: Any) -> ActionCodes:
        actions = np.asarray(actions)
        n_actions = len(self.rules.actions)
        is_well_formed = actions.shape == (self.num_envs,) and actions.dtype.kind in "iu"
        if not is_well_formed or actions.min() < 0 or actions.max() >= n_actions:
            raise ValueError(
                f"expected {self.num_envs} actions, each a whole number from 0 to {n_actions - 1}"
            )
        return np.ascontiguousarray(actions, np.int64)

    def _observations(self) -> Array:
        return _OBSERVATIONS.take(self._games["percept"], axis=0)

    def _restart_games(self, mask: Array) -> None:
        _restart_each(self._games, self._caves, self._seeds, self._tables, np.flatnonzero(mask))

    def _state_info(self) -> dict[str, Any]:
        """Return the info with the hidden states, or an empty one if they were not asked for."""
        if not self._shows_state:
            return {}
        state = true_states(self._games, self._caves, self.rules.board)
        # Gymnasium's wrappers expect a mask beside each entry.
        every_game = np.ones(self.num_envs, bool)
        masks = {f"_{name}": every_game for name in state}
        return {"state": state | masks, "_state": every_game}

    def _final_info(self, ended: Array) -> dict[str, Any]:
        """Return the last observation and info of the games that have ended, laid out as by SyncVectorEnv."""
        final_observations = np.full(self.num_envs, None, object)
        final_observations[ended] = np.fromiter(self._observations()[ended], object)

        # A game that only max_episode_steps cut short has no outcome.
        outcomes = self._games["outcome"]
        out_of_steps = self._games["steps"] == self.rules.max_steps
        below_least_score = self._games["score"] < self._tables.least_score
        has_outcome = ended & ((outcomes != TIMEOUT) | out_of_steps | below_least_score)
        final_info = {}
        if has_outcome.any():
            names = _OUTCOMES[np.where(has_outcome, outcomes, RUNNING)]
            final_info = {"outcome": names, "_outcome": has_outcome}
        return {
            "final_obs": final_observations,
            "_final_obs": ended,
            "final_info": final_info,
            "_final_info": ended.copy(),
        }


def _checked_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        choices = ", ".join(repr(choice.value) for choice in AutoresetMode)
        raise ValueError(
            f"autoreset_mode must be an AutoresetMode or one of {choices}, not {mode!r}"
        ) from None


@kernel
def _step_or_restart(
    games: Games,
    caves: Caves,
    seeds: Seeds,
    rules: RuleTables,
    time_limit: int,
    actions: ActionCodes,
    rewards: Array,
) -> None:
    """Step each running game and restart each other one, and write their `rewards`."""
    for i, game in enumerate(games):
        if game.outcome == RUNNING:
            score_before = game.score
            simulator.step(games, caves, rules, i, actions[i], widen(UNFORCED))
            rewards[i] = game.score - score_before
            # This limit is none of the rules', so the step that reaches it is whole: wumpuses move in it too.
            if game.outcome == RUNNING and game.steps == time_limit:
                game.outcome = TIMEOUT
        else:
            _restart(games, caves, seeds, rules, i)
            rewards[i] = 0


@kernel
def _restart_each(games: Games, caves: Caves, seeds: Seeds, rules: RuleTables, which: Indices) -> None:
    for i in which:
        _restart(games, caves, seeds, rules, i)


@kernel
def _restart(games: Games, caves: Caves, seeds: Seeds, rules: RuleTables, i: int) -> None:
    """Move game `i` on to its next seed, and begin it in that seed's world."""
    games[i].slip_seed = draw(seeds[i], widen(_SLIP_SEED_COUNTER))
    seeds[i] = draw(seeds[i], widen(_NEXT_SEED_COUNTER))
    sample_worlds(games[i : i + 1], caves[i : i + 1], rules, seeds[i : i + 1])
    simulator.begin(games[i : i + 1], caves[i : i + 1], rules)

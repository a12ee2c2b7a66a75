"""One game as a Gymnasium environment.

The observation is the percept, and the reward is the change in the score. Running out of steps truncates an
episode, and every other ending terminates it.
"""

from __future__ import annotations

from typing import Any, ClassVar

import gymnasium
import numpy as np

from wumpus import Game, Percept, Rules, World
from wumpus.jit.kernels import Array
from wumpus.render.board import draw_scene
from wumpus.render.picture import pixels
from wumpus.rules import checked_rules

RENDER_MODES = ["ansi", "rgb_array"]


def rules_from(game: str, rules: Rules | None, settings: dict[str, Any]) -> Rules:
    """Return an environment's rules: those given, or else the named game's with these settings."""
    if rules is not None and settings:
        raise ValueError(f"give rules or settings such as {min(settings)}, not both")
    if rules is None:
        rules = Rules.named(game, **settings)
    if checked_rules(rules).fp is None:
        raise ValueError("an environment needs a forward probability, but its rules have fp=None")
    return rules


class WumpusEnv(gymnasium.Env):
    """One game, as `gymnasium.make("wumpus.gym:Wumpus-v0")` builds it.

    An observation is (stench, breeze, glitter, bump, scream), and an action is an `Action`'s number.

    Args:
        rules: The rules. Without them, `game` and `settings` give the rules.
        render_mode: "ansi" for text, "rgb_array" for an image, or None.
        game: The name of a game, as for `Rules.named`.
        **settings: Changes to that game's rules, such as `fp=0.8`.

    Raises:
        ValueError: An argument is invalid, or both `rules` and `settings` are given.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": RENDER_MODES, "render_fps": 2}  # type: ignore[misc]

    def __init__(
        self,
        rules: Rules | None = None,
        render_mode: str | None = None,
        game: str = "standard",
        **settings: Any,
    ) -> None:
        if render_mode not in (None, *RENDER_MODES):
            raise ValueError(f"render_mode must be 'ansi', 'rgb_array' or None, not {render_mode!r}")
        if "autoreset_mode" in settings:
            raise ValueError(
                "autoreset_mode is for vector environments; with vectorization_mode 'sync' or 'async', "
                "pass it in vector_kwargs"
            )
        self.rules = rules_from(game, rules, settings)
        self.render_mode = render_mode
        self.action_space = gymnasium.spaces.Discrete(len(self.rules.actions))
        self.observation_space = gymnasium.spaces.MultiBinary(len(Percept._fields))
        self._game: Game | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Start a new game.

        Args:
            seed: Seeds the world and all else that is random, in this game and in those that follow.
            options: `{"world": world}` plays that `World`, and not a random one.

        Returns:
            The first observation, and an empty info.

        Raises:
            ValueError: There is an unknown option, or the rules are not for the world's board.
        """
        super().reset(seed=seed)
        options = options or {}
        unknown = set(options) - {"world"}
        if unknown:
            raise ValueError(f"reset has no option {min(unknown)!r}; its one option is 'world'")
        world = options.get("world") or World.random(self.rules, self.np_random)
        self._game = Game(world, self.rules, self.np_random)
        return np.array(self._game.percept, np.int8), {}

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Take one action.

        Args:
            action: An `Action`, or its number.

        Returns:
            The observation, the reward, `terminated`, `truncated`, and an info, which has the "outcome"
            once the game has ended.

        Raises:
            ResetNeeded: No game has been started.
            ValueError: The game has no such action, or has ended.
        """
        game = self._current_game()
        if isinstance(action, np.ndarray):
            action = action.item()
        score_before = game.score
        observation = np.array(game.step(action), np.int8)
        reward = float(game.score - score_before)
        outcome = game.outcome
        if outcome is None:
            return observation, reward, False, False, {}
        truncated = outcome == "timeout"
        return observation, reward, not truncated, truncated, {"outcome": outcome}

    def render(self) -> Any:
        """Show the whole world, which is for people to see and not for the agent.

        Returns:
            Text, an array of RGB pixels, or None, according to `render_mode`.

        Raises:
            ResetNeeded: No game has been started.
        """
        if self.render_mode == "rgb_array":
            return np.array(pixels(draw_scene(self._current_game().scene())))
        if self.render_mode == "ansi":
            return str(self._current_game())
        return None

    def _current_game(self) -> Game:
        if self._game is None:
            raise gymnasium.error.ResetNeeded("call reset() first")
        return self._game

"""One game at a time."""

from __future__ import annotations

from typing import Any, ClassVar

import gymnasium
import numpy as np

from wumpus import Game, Percept, Rules, World
from wumpus.jit.kernels import Array
from wumpus.render.board import draw_scene
from wumpus.rules import checked_rules

RENDER_MODES = ["ansi", "rgb_array"]


def rules_from(game: str, rules: Rules | None, settings: dict[str, Any]) -> Rules:
    if rules is not None and settings:
        raise ValueError(f"give rules or settings such as {min(settings)}, not both")
    if rules is None:
        rules = Rules.named(game, **settings)
    if checked_rules(rules).fp is None:
        raise ValueError("an environment needs a forward probability, but its rules have fp=None")
    return rules


class WumpusEnv(gymnasium.Env):
    """An observation is (stench, breeze, glitter, bump, scream), and an action is an `Action`'s number.

    It takes `rules`, or their settings as keywords. `reset(options={"world": world})` plays a given world.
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
        self.rules, self.render_mode = rules_from(game, rules, settings), render_mode
        self.action_space = gymnasium.spaces.Discrete(len(self.rules.actions))
        self.observation_space = gymnasium.spaces.MultiBinary(len(Percept._fields))
        self._game: Game | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        if unknown := set(options or ()) - {"world"}:
            raise ValueError(f"reset has no option {min(unknown)!r}; its one option is 'world'")
        world = (options or {}).get("world") or World.random(self.rules, self.np_random)
        self._game = Game(world, self.rules, self.np_random)
        return np.array(self._game.percept, np.int8), {}

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        game = self._started()
        before = game.score
        percept = game.step(action.item() if isinstance(action, np.ndarray) else action)
        outcome = game.outcome
        ending = outcome not in (None, "timeout"), outcome == "timeout"
        return (
            np.array(percept, np.int8),
            float(game.score - before),
            *ending,
            {"outcome": outcome} if outcome else {},
        )

    def render(self) -> Any:
        """The whole world, which is for people to see and not for the agent."""
        if self.render_mode == "rgb_array":
            from wumpus.render.pixels import pixels

            return np.array(pixels(draw_scene(self._started().scene())))
        return str(self._started()) if self.render_mode else None

    def _started(self) -> Game:
        if self._game is None:
            raise gymnasium.error.ResetNeeded("call reset() first")
        return self._game

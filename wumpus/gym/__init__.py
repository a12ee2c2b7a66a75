"""The games as Gymnasium environments. Importing this registers Wumpus-v0 and WumpusClassic-v0."""

from wumpus.support.extras import import_extra

_gymnasium = import_extra("gymnasium", "gym")

from wumpus.gym.env import WumpusEnv  # noqa: E402
from wumpus.gym.vector import WumpusVectorEnv  # noqa: E402

__all__ = ["WumpusEnv", "WumpusVectorEnv"]

for _name, _game in {"Wumpus-v0": "standard", "WumpusClassic-v0": "classic"}.items():
    _gymnasium.register(
        _name,
        f"{__name__}:WumpusEnv",
        vector_entry_point=f"{__name__}:WumpusVectorEnv",
        kwargs={"game": _game},
    )

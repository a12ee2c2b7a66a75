"""The games as Gymnasium environments. Importing this registers Wumpus-v0 and WumpusClassic-v0.

Start with `env`, which wraps one `Game`. `vector` steps many games at once in a compiled kernel.
"""

from wumpus.support.runtime import import_extra

_gymnasium = import_extra("gymnasium", "gym")  # first, for a message that says how to install it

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

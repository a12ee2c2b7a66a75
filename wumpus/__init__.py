"""The wumpus world: its rules, its worlds, the game, and what an agent is.

Start with `rules`, `mechanics` and `presets`, which are data, and then `dynamics`, which gives them their
meaning. `game` plays one game, `batch` many at once, and `model` offers the same dynamics as a POMDP, on
the states of `state`. `rule_files`, `world_files`, `render` and `gym` read, draw and wrap them. `support` is
plumbing for all the layers.
"""

from typing import TYPE_CHECKING

from wumpus.support.lazy import lazy_exports

if TYPE_CHECKING:
    from wumpus.agent import Agent
    from wumpus.game import Game
    from wumpus.interaction import Environment, interact
    from wumpus.model import Model
    from wumpus.rules import Rules
    from wumpus.state import State
    from wumpus.terms import Action, Heading, Percept, Slip
    from wumpus.world import World
else:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        {
            "agent": "Agent",
            "game": "Game",
            "interaction": "Environment interact",
            "model": "Model",
            "rules": "Rules",
            "state": "State",
            "terms": "Action Heading Percept Slip",
            "world": "World",
        },
    )

__all__ = [
    "Action",
    "Agent",
    "Environment",
    "Game",
    "Heading",
    "Model",
    "Percept",
    "Rules",
    "Slip",
    "State",
    "World",
    "interact",
]

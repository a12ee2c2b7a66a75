"""The wumpus world: its rules, its worlds, the game, and what an agent is.

Start with `rules`, `mechanics` and `presets`, which are data, and then `dynamics`, which gives them their
meaning. `game` plays one game, `batch` many at once, and `model` offers the same dynamics as a POMDP, on
the states of `state`. `rule_files`, `world_files`, `render` and `gym` read, draw and wrap them. `support` is
plumbing for all the layers.
"""

import lazy_loader

# The exports are listed in __init__.pyi, and each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

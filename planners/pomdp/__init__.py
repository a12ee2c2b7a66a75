"""The game, the belief and the planner in pomdp-py's terms. It needs the pomdp-py extra.

Start with `problem`, which has a game as pomdp-py's POMDP and uba as its Planner. That is built of `models`,
and those of the states, actions and observations in `terms`. `agent` goes the other way: it plays pomdp-py's
planners as one of our agents, and is the only module here that can be imported without the extra.
"""

import lazy_loader

# The exports are listed in __init__.pyi, and each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

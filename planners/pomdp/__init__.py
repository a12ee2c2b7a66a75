"""The game, the belief and the planner in pomdp-py's terms. It needs the pomdp-py extra."""

import lazy_loader

# The exports are listed in __init__.pyi, and each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

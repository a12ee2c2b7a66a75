"""The agents, the planners behind them, and the kit for writing another.

Start with `base`, where a planner is one method, and `expectimax.reference`, the textbook's algorithm. Each
floor imports only from those below it:

    registry, pomdp, pomdp_bridge     agents by name, and pomdp-py
    search_trees, progress_actions    a decision's tree, made of `tree_nodes`; the best action that acts
    agents, bounds, training          the built-in agents, proven upper bounds, fitting the value network
    expectimax, and above it pomcp    the searches
    base, batch                       planners and agents, for one game and for many
    heuristics                        values for the leaves of a search

Below them all are `assumptions`, `macro_actions`, `cache`, `seeds` and `merging`, and `llm`, which knows
nothing of this game.
"""

import lazy_loader

# The exports are listed in __init__.pyi, and each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

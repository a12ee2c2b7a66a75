"""The agents, the planners behind them, and the kit for writing another.

Start with `base`, where a planner is one method, and `expectimax.reference`, the textbook's algorithm. Each
layer imports only from those below it:

    registry                       the built-in agents by name
    pomdp, search_trees            pomdp-py's interfaces; the tree behind a decision
    agents, bounds                 the built-in agents; proven upper bounds on any agent's score
    pomcp                          Monte-Carlo tree search
    expectimax                     the reference search, and its three fast forms
    batch                          planners that decide for many games in lockstep
    base                           `Planner` and `BeliefAgent`
    heuristics                     values for the leaves of a search

The lowest layer is what those share: `assumptions` about the rules, `macro_actions`, the `merging` of light
components, and the `cache` of tables. Beside them is `llm`, a scaffold for a language model in any game.
"""

import lazy_loader

# The exports are listed in __init__.pyi, and each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""The agents, the planners behind them, and the kit for writing another.

Start with `base`, where a planner is one method, and `expectimax.reference`, the textbook's algorithm. Each
layer imports only from those below it:

    registry                       the built-in agents by name
    pomdp, search_trees            pomdp-py's interfaces; the tree behind a decision
    agents, bounds                 the built-in agents; proven upper bounds on any agent's score
    simulation, values             planners that simulate games, under any rules; what an action is worth
    expectimax                     the reference search, and its three fast forms
    batch                          planners that decide for many games in lockstep
    base                           `Planner` and `BeliefAgent`
    heuristics                     values for the leaves of a search

The lowest layer is what those share: `assumptions` about the rules, `macro_actions`, the `merging` of light
components, a `time_budget`, and the `cache` of tables. Beside them is `llm`, a scaffold for a language model.

These terms are used throughout:

    slip, fp          A step goes ahead with the forward probability, fp, and otherwise slips to one side.
                      An agent that is not told fp weighs a few candidates for it.
    pose              A square and a heading.
    knowledge state   What one path has shown: the visited squares, and where each kind of thing may still be.
    component         A knowledge state with a pose and a weight. Slip hides the path, so a belief is a
                      mixture of components. `belief.factored` has the details.
    relaxed value     The best score to come for an agent that is told its square after each move. That
                      problem is an MDP. On a small board it is solved for every state, which gives the table.
    kernel            A function that numba compiles. Most fill in arrays that the caller has made.
"""

import lazy_loader

# The exports are listed in __init__.pyi, and each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

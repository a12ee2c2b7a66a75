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

from typing import TYPE_CHECKING

from wumpus.support.lazy import lazy_exports

if TYPE_CHECKING:
    from planners.agents.learning import LearningPlanner
    from planners.agents.policy import PolicyAgent
    from planners.base import BeliefAgent, Planner
    from planners.bounds.prove import upper_bound
    from planners.llm.exchange import ModelError, ModelUnavailable
    from planners.llm.model import LanguageModel
    from planners.llm.notebook import Observation
    from planners.llm.scaffold import Scaffold
    from planners.registry import make_agent
    from planners.search_trees import search_tree
    from planners.tree_nodes import SearchNode
else:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        {
            "agents.learning": "LearningPlanner",
            "agents.policy": "PolicyAgent",
            "base": "BeliefAgent Planner",
            "bounds.prove": "upper_bound",
            "llm.exchange": "ModelError ModelUnavailable",
            "llm.model": "LanguageModel",
            "llm.notebook": "Observation",
            "llm.scaffold": "Scaffold",
            "registry": "make_agent",
            "search_trees": "search_tree",
            "tree_nodes": "SearchNode",
        },
    )

__all__ = [
    "BeliefAgent",
    "LanguageModel",
    "LearningPlanner",
    "ModelError",
    "ModelUnavailable",
    "Observation",
    "Planner",
    "PolicyAgent",
    "Scaffold",
    "SearchNode",
    "make_agent",
    "search_tree",
    "upper_bound",
]

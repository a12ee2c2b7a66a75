"""Why a planner chose as it did."""

from __future__ import annotations

from typing import Any

from belief import Belief
from planners.base import BeliefAgent
from planners.expectimax.reference import Expectimax, successors
from planners.macro_actions import EVENT, SHOT
from planners.pomcp.planner import Pomcp
from planners.pomcp.tree import QUIT, ROOT, UNEXPANDED
from planners.tree_nodes import SearchNode
from wumpus import Action, Percept
from wumpus.render.scene import sensed
from wumpus.support.checks import whole_number
from wumpus.terms import BREEZE, STENCH

MAX_DEPTH = 4

_TURNS = ("", "TURN_RIGHT, ", "TURN_RIGHT twice, ", "TURN_LEFT, ")


def search_tree(agent: BeliefAgent, belief: Belief | None = None, depth: int = 2) -> SearchNode:
    """The tree behind an agent's last decision, or behind its decision on another belief.

    It is `depth` actions deep, with the best first. pomcp's is the one that its simulations grew, over
    macro-actions. uba keeps none, so for it and any other planner with `action_values`, each belief
    in the tree is given to the planner in turn.
    """
    if not isinstance(agent, BeliefAgent) or not hasattr(agent.planner, "action_values"):
        raise TypeError(
            f"search_tree takes an agent with action values, such as make_agent('uba'), not {agent!r}"
        )
    root, depth = agent.belief if belief is None else belief, whole_number("depth", depth, 1, MAX_DEPTH)
    if root.last_percept is None or not root.steps_left:
        raise ValueError(
            "there is no decision to make: give the agent a percept first, with agent.process(percept)"
        )
    if isinstance(agent.planner, Pomcp):
        return _grown_node(agent.planner.grown_tree(root).nodes, ROOT, sensed(root.last_percept), depth)
    return _belief_node(agent.planner, root, 0, depth, agent._last_action if belief is None else None)


def _belief_node(
    planner: Any, belief: Belief, level: int, depth: int, played: Action | None = None
) -> SearchNode:
    label, horizon = sensed(belief.last_percept or Percept()), {}
    if isinstance(planner, Expectimax):  # its search gets shallower with each level
        depth, horizon = min(depth, planner.depth), {"depth": planner.depth - level}
        if level == planner.depth:
            return SearchNode("belief", label, 0.0)
    values = planner.action_values(belief, **horizon)
    node = SearchNode("belief", label, float(max(values.values())))
    ranked = sorted(
        values, key=lambda action: (action != played, -round(values[action], 2), action == Action.NO_OP)
    )
    for action in ranked if level < depth else ():
        child = SearchNode("action", action.name, float(values[action]), chosen=action == ranked[0])
        child.reward = float(belief.expected_reward(action))
        for chance, after in sorted(successors(belief, action), key=lambda pair: -pair[0]):
            child.children.append(_belief_node(planner, after, level + 1, depth))
            child.children[-1].probability = chance
        node.children.append(child)
    return node


def _grown_node(nodes: Any, index: int, label: str, depth: int) -> SearchNode:
    visits, values, children = (nodes[index][name] for name in ("visits", "values", "children"))
    tried = sorted(visits.nonzero()[0].tolist(), key=lambda macro: -visits[macro])
    node = SearchNode("belief", label, float(values[tried[0]]) if tried else 0.0, visits=int(visits.sum()))
    for macro in tried if depth else ():
        name = "stop" if macro == QUIT else _TURNS[macro % 4] + ("SHOOT" if macro >= SHOT else "GO_FORWARD")
        child = SearchNode(
            "action", name, float(values[macro]), visits=int(visits[macro]), chosen=macro == tried[0]
        )
        for branch, below in enumerate(() if macro == QUIT else children[macro].tolist()):
            if below != UNEXPANDED:
                event = {"scream" if macro >= SHOT else "bump": bool(branch & EVENT)}
                percept = Percept(bool(branch & STENCH), bool(branch & BREEZE), **event)
                child.children.append(_grown_node(nodes, below, sensed(percept), depth - 1))
        child.children.sort(key=lambda each: -(each.visits or 0))
        node.children.append(child)
    return node

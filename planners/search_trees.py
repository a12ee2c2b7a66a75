"""Why a planner chose as it did: the tree behind a decision, as plain data, as text and as a picture.

The tree alternates between beliefs and actions. pomcp grows such a tree, which is copied here. Other planners
keep none, so theirs is rebuilt: each belief that can follow is given to the planner's `action_values`. uba's
values are played out, with fewer paths below the root, since there are so many nodes.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from belief import Belief
from planners.agents.learning import LearningPlanner
from planners.agents.pomcp import Pomcp
from planners.base import BeliefAgent
from planners.expectimax.reference import Expectimax, successors
from planners.macro_actions import UNDECIDED
from planners.pomcp.tree import NONE, QUIT, ROOT
from planners.simulation.scenarios import next_action
from planners.values import MIN_PATHS, ActionValues, Evaluator, Position, Sampling
from wumpus import Action, Percept
from wumpus.jit.kernels import Array
from wumpus.render.picture import BLUE, GREY, INK, MIST, PAPER, Box, Label, Picture, Shape, svg, tint
from wumpus.render.scene import sensed
from wumpus.support.checks import whole_number
from wumpus.terms import PERCEPTS

MAX_DEPTH = 4

_BELOW_THE_ROOT = Sampling(MIN_PATHS)
_MAX_SHOWN_PERCEPTS = 4  # under one action

# The picture's measures, in pixels.
_TEXT_SIZE = 12
_LETTER_WIDTH = 7.2
_ROW_HEIGHT = 24
_COLUMN_GAP = 22


@dataclass(repr=False)
class SearchNode:
    """A belief, with a child for each action; or an action, with a child for each percept that may follow.

    It prints as indented text, and a notebook shows it as a picture. Both open only the chosen actions.

    Attributes:
        kind: "belief" or "action".
        label: The action, or the percept that led to this belief.
        value: The planner's expected score from here on. For uba, a belief's is that of the action it takes.
        probability: A belief's probability, given the action above it. The children of an action leave out
            the end of the game, so theirs may add up to less than 1.
        reward: What an action itself is expected to score.
        visits: How many of pomcp's simulations passed through the node.
        chosen: Whether this is the action that the planner prefers there.
        children: Empty where the tree was cut off, or the game ends.
        se: The standard error of `value`, for uba and rla. It is 0 where the value is exact.
    """

    kind: str
    label: str
    value: float
    probability: float | None = None
    reward: float | None = None
    visits: int | None = None
    chosen: bool = False
    children: list[SearchNode] = field(default_factory=list)
    se: float | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the whole tree as nested dicts with the attributes as keys, ready for JSON."""
        return asdict(self)

    def __repr__(self) -> str:
        return "\n".join("    " * level + _caption(node) for level, node in _shown_nodes(self))

    def _repr_svg_(self) -> str:
        return svg(_picture(self), "a search tree")


def search_tree(agent: BeliefAgent, belief: Belief | None = None, depth: int = 2) -> SearchNode:
    """Return the tree behind an agent's last decision, or behind its decision on another belief.

    Args:
        agent: An agent whose planner has `action_values`, such as uba, rla, expectimax or pomcp.
        belief: By default, the belief on which the agent chose its last action.
        depth: How many actions deep the tree goes, from 1 to 4. pomcp's are macro-actions.

    Returns:
        The root. Under each belief the best action comes first, and under each action the likeliest percept.

    Raises:
        TypeError: If the agent has no action values.
        ValueError: If `depth` is out of range, or the belief has had no percept or has no step left.
    """
    if not isinstance(agent, BeliefAgent) or not hasattr(agent.planner, "action_values"):
        raise TypeError(
            f"search_tree takes an agent with action values, such as make_agent('uba'), not {agent!r}"
        )
    depth = whole_number("depth", depth, 1, MAX_DEPTH)
    played = None
    if belief is None:
        belief = agent.belief
        played = agent._last_action
    if belief.last_percept is None or not belief.steps_left:
        raise ValueError(
            "there is no decision to make: give the agent a percept first, with agent.process(percept)"
        )
    if isinstance(agent.planner, Pomcp):
        return _copied_node(agent.planner.search(belief).nodes, ROOT, belief.last_percept, depth)
    inner = agent.planner.planner if isinstance(agent.planner, LearningPlanner) else agent.planner
    if hasattr(inner, "evaluator"):
        values = agent.action_values(belief)
        assert isinstance(values, ActionValues)
        chosen = values.choice if played is None else played
        return _played_out_node(inner.evaluator(belief), Position(belief), values, chosen, depth)
    if isinstance(agent.planner, Expectimax):
        depth = min(depth, agent.planner.depth)
    return _rebuilt_node(agent.planner, belief, 0, depth, played)


def _rebuilt_node(
    planner: Any, belief: Belief, level: int, depth: int, played: Action | None = None
) -> SearchNode:
    """Return the subtree of a belief that lies `level` actions below the root, from the action values.

    `played` is the action that the agent took on this belief, which comes first even if another ties with it.
    """
    label = sensed(belief.last_percept or Percept())
    if not isinstance(planner, Expectimax):
        values = planner.action_values(belief)
    elif level < planner.depth:
        values = planner.action_values(belief, depth=planner.depth - level)  # what is left of its search
    else:
        return SearchNode("belief", label, 0.0)

    node = SearchNode("belief", label, float(max(values.values())))
    if level == depth:
        return node
    ranked = _ranked(values, played)
    for action in ranked:
        child = SearchNode("action", action.name, float(values[action]), chosen=action == ranked[0])
        child.reward = float(belief.expected_reward(action))
        for probability, after in sorted(successors(belief, action), key=lambda pair: -pair[0]):
            grandchild = _rebuilt_node(planner, after, level + 1, depth)
            grandchild.probability = probability
            child.children.append(grandchild)
        node.children.append(child)
    return node


def _played_out_node(
    evaluator: Evaluator, position: Position, values: ActionValues, chosen: Action, depth: int
) -> SearchNode:
    """Return the subtree of a position whose actions have these values, `depth` actions deep."""
    belief = position.belief
    node = SearchNode("belief", sensed(belief.last_percept), values[chosen], se=values.errors[chosen])
    for action in _ranked(values, chosen):
        child = SearchNode("action", action.name, values[action], se=values.errors[action])
        child.chosen = action == chosen
        child.reward = float(belief.expected_reward(action))
        for probability, after in sorted(successors(belief, action), key=lambda pair: -pair[0]):
            below = Position(after, evaluator.memory_after(position, action))
            if depth == 1:
                value = evaluator.value(below, None, _BELOW_THE_ROOT)
                grandchild = SearchNode("belief", sensed(below.belief.last_percept), value.mean, se=value.se)
            else:
                its_values = evaluator.action_values(below, _BELOW_THE_ROOT)
                grandchild = _played_out_node(evaluator, below, its_values, its_values.choice, depth - 1)
            grandchild.probability = probability
            child.children.append(grandchild)
        node.children.append(child)
    return node


def _ranked(values: dict[Action, float], first: Action | None) -> list[Action]:
    """Return `first`, and then the other actions from best to worst. Among equals, waiting is last."""
    return sorted(
        values, key=lambda action: (action != first, -round(values[action], 2), action == Action.NO_OP)
    )


def _copied_node(nodes: Array, index: int, percept: Percept, depth: int) -> SearchNode:
    """Return a copy of the subtree under one of pomcp's nodes, `depth` macro-actions deep."""
    visits = nodes[index]["visits"]
    values = nodes[index]["values"]
    tried = sorted(visits.nonzero()[0].tolist(), key=lambda macro: -visits[macro])
    value = float(values[tried[0]]) if tried else 0.0
    node = SearchNode("belief", sensed(percept), value, visits=int(visits.sum()))
    if depth == 0:
        return node
    for macro in tried:
        child = SearchNode("action", _name_of(macro), float(values[macro]), visits=int(visits[macro]))
        child.chosen = macro == tried[0]
        below = int(nodes[index]["first_child"][macro])
        while below != NONE:
            percept = PERCEPTS[nodes[below]["observation"] % len(PERCEPTS)]
            child.children.append(_copied_node(nodes, below, percept, depth - 1))
            below = int(nodes[below]["sibling"])
        child.children.sort(key=lambda grandchild: -(grandchild.visits or 0))
        node.children.append(child)
    return node


def _name_of(macro: int) -> str:
    """Return the actions of a macro-action, such as "TURN_LEFT, SHOOT"."""
    if macro == QUIT:
        return "stop"
    names = []
    while macro != UNDECIDED:
        action, macro = next_action(macro)
        names.append(Action(action).name)
    return ", ".join(names).replace("TURN_RIGHT, TURN_RIGHT", "TURN_RIGHT twice")


def _caption(node: SearchNode) -> str:
    caption = f"{node.label}: {node.value:.1f}"
    if node.se:
        caption += f" ±{node.se:.1f}"
    if node.probability is not None:
        caption += f", p {node.probability:.2g}"
    if node.visits is not None:
        caption += f", n {node.visits:,}"
    return caption


def _shown_children(node: SearchNode) -> list[SearchNode]:
    """Return all the actions under a belief, but only the likeliest percepts under the chosen action."""
    if node.kind == "belief":
        return node.children
    return node.children[:_MAX_SHOWN_PERCEPTS] if node.chosen else []


def _shown_nodes(node: SearchNode, level: int = 0) -> Iterator[tuple[int, SearchNode]]:
    """Yield each node that is shown, with its level, depth first."""
    yield level, node
    for child in _shown_children(node):
        yield from _shown_nodes(child, level + 1)


def _picture(root: SearchNode) -> Picture:
    """Return the tree drawn from left to right, with a column for each level."""
    shown = list(_shown_nodes(root))
    widths = [0.0] * (1 + max(level for level, _ in shown))
    for level, node in shown:
        widths[level] = max(widths[level], _LETTER_WIDTH * len(_caption(node)) + 12)
    shapes: list[Shape] = []
    n_rows = _draw(root, widths, left=4, row=0, shapes=shapes)
    return Picture(sum(widths) + _COLUMN_GAP * (len(widths) - 1) + 8, _ROW_HEIGHT * n_rows + 4, shapes)


def _draw(node: SearchNode, widths: list[float], left: float, row: int, shapes: list[Shape]) -> int:
    """Add a subtree to `shapes`, with each node level with its first child. Return the next free row.

    `widths` are those of the node's column and of the columns to its right.
    """
    y = _ROW_HEIGHT * (row + 0.5) + 2
    right = left + widths[0]
    if node.chosen:
        fill, ink = BLUE, PAPER
    elif node.kind == "action":
        fill, ink = tint(BLUE, 0.15), INK
    else:
        fill, ink = tint(MIST, 0.45), INK
    shapes.append(Box(left, y - 10, widths[0], 20, fill))
    shapes.append(Label(left + widths[0] / 2, y, _caption(node), _TEXT_SIZE, ink))

    next_row = row
    half_gap = _COLUMN_GAP / 2
    for child in _shown_children(node):
        # An elbow of three thin boxes leads to the child: right, down, and right again.
        drop = _ROW_HEIGHT * (next_row - row)
        shapes.append(Box(right, y, half_gap, 1, GREY))
        shapes.append(Box(right + half_gap, y, 1, drop, GREY))
        shapes.append(Box(right + half_gap, y + drop, half_gap, 1, GREY))
        next_row = _draw(child, widths[1:], right + _COLUMN_GAP, next_row, shapes)
    return max(next_row, row + 1)

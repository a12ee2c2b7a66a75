"""AO* (Nilsson, 1980): best-first search of an AND-OR graph, with an upper bound at every node.

At a node the agent chooses an option, and then chance chooses one of that option's outcomes. Following the
option with the highest bound from each node gives the best policy so far. Only that policy is searched
further, since lowering any other cannot lower the bound at the root.

There are two orders in which to do so. `tighten` goes depth first on one thread, and suits a graph in which
many paths meet. In a tree, `best_leaves` can be handed to several threads, and `back_up_best_policy` then
takes in what they found.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

_DECAY = 0.8  # of the effort with each step of `tighten`, which limits its depth


@dataclass(eq=False, slots=True)
class Option:
    """One choice: its expected reward, and the nodes at which the game may go on, each with a weight."""

    reward: float
    outcomes: list[tuple[float, Any]] = field(default_factory=list)

    def bound(self) -> float:
        """Return an upper bound on the score to come after this choice."""
        return self.reward + sum(weight * node.bound for weight, node in self.outcomes)


@dataclass(eq=False, slots=True, kw_only=True)
class Node:
    """A point of choice. It is a leaf until it has options. A subclass adds what the agent knows there."""

    bound: float  # the least upper bound so far on the score to come
    effort: float  # with which it has been searched
    options: list[Option] = field(default_factory=list)
    best: Option | None = None  # the option that had the highest bound at the last `back_up`

    def back_up(self) -> Option:
        """Lower the bound to the highest of the options' bounds, and return the first option that has it."""
        best = self.options[0]
        highest = -math.inf
        for option in self.options:
            bound = option.bound()
            if bound > highest:
                best = option
                highest = bound
        self.best = best
        self.bound = min(self.bound, highest)
        return best


AnyNode = TypeVar("AnyNode", bound=Node)


def tighten(
    node: AnyNode, effort: float, options_of: Callable[[AnyNode], list[Option]], may_go_on: Callable[[], bool]
) -> None:
    """Search below the node's best option, and again while that makes an option not yet searched the best.

    Each outcome gets its share of the effort. A node is passed over unless its effort would at least double.
    """
    if effort < 2 * node.effort or not may_go_on():
        return
    node.effort = effort
    if not node.options:
        node.options = options_of(node)
    searched = set()
    best = node.back_up()
    while best not in searched:
        searched.add(best)
        for probability, after in best.outcomes:
            tighten(after, _DECAY * effort * probability, options_of, may_go_on)
        best = node.back_up()


def best_leaves(roots: Iterable[AnyNode]) -> list[AnyNode]:
    """Return the leaves that the best policy reaches from these roots of trees."""
    leaves = []
    waiting = list(roots)[::-1]
    while waiting:
        node = waiting.pop()
        if node.best is None:
            leaves.append(node)
        else:
            waiting += [after for _, after in reversed(node.best.outcomes)]
    return leaves


def back_up_best_policy(node: Node) -> None:
    """Carry the new bounds of the best policy's leaves up to this node, which may change that policy."""
    if node.best is not None:
        for _, after in node.best.outcomes:
            back_up_best_policy(after)
    if node.options:
        node.back_up()

"""The bound at the start of a game that has a table: AO* over the beliefs of an agent that is told nothing.

The heavy top of the tree is kept here, in Python. Each of its leaves is bounded by a search in a kernel, on
any thread. A leaf that stays on the best policy is searched with ever more effort, and in the end is split.
As in that search, a bound is not divided by its node's probability.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from belief import WumpusBelief
from planners.bounds.ao_star import Node, Option, back_up_best_policy, best_leaves
from planners.bounds.search import (
    MAX_COMPONENTS,
    UNITS_PER_POINT,
    BoundTable,
    SearchThreads,
    Span,
    Workspace,
    bound_belief,
    expand,
    merge_branch,
    n_macros_of,
)
from planners.expectimax.table.relaxation.table import Table
from planners.expectimax.table.successors import INDEXED_COMPONENT, IndexedComponents, locate, state_of
from planners.macro_actions import N_BRANCHES, TURNS_NEEDED
from wumpus import Action, Rules

_MAX_EFFORT = 150.0  # a leaf that deserves more is split
_GROWTH = 4.0  # of a leaf's effort, each time that it is refined
_MAX_REFINEMENTS = 1_500_000  # the tree's memory grows with them

# A leaf deserves an effort of its probability times a scale, which rises whenever no leaf deserves more.
_FIRST_SCALE = 8.0
_SCALE_GROWTH = 1.5
_MAX_SCALE = 1e15


@dataclass(eq=False, slots=True)
class BeliefNode(Node):
    """A belief in the tree. Its components' weights add up to its probability from the start of the game."""

    components: IndexedComponents
    heading: int
    steps: int  # left
    probability: float


def first_percepts(rules: Rules, table: Table, bounds: BoundTable) -> Option:
    """Return the start of the game: the reward for a gold underfoot, and a root for each other percept."""
    prior = WumpusBelief(rules)
    chances = prior.percept_probabilities(Action.NO_OP)
    p_glitter = sum(chance for percept, chance in chances.items() if percept.glitter)
    start = Option(p_glitter * table.rules.rewards.gold)
    for percept, chance in chances.items():
        if not percept.glitter:
            belief = prior.copy()
            belief.observe(percept)
            start.outcomes.append((1.0, _root(belief, chance, table, bounds)))
    return start


def _root(belief: WumpusBelief, probability: float, table: Table, bounds: BoundTable) -> BeliefNode:
    """Return the leaf for a first belief, with its bound read from the table."""
    starts = belief.arrays().given_heading().components
    heading = int(starts["heading"][0])
    components = np.zeros(len(starts), INDEXED_COMPONENT)
    locate(table, starts, 0.0, components)
    components["weight"] *= probability
    states = [state_of(table, component, heading) for component in components]
    bound = float(components["weight"] @ bounds[states, -1]) / UNITS_PER_POINT
    return BeliefNode(components, heading, belief.rules.max_steps, probability, bound=bound, effort=1.0)


def grow_trees(
    roots: list[BeliefNode], threads: SearchThreads, time_used: Callable[[], float]
) -> Iterator[None]:
    """Lower the roots' bounds until `time_used` reaches 1 or nothing is left to gain. Yield each round."""
    scale = _FIRST_SCALE
    n_refinements = 0
    while time_used() < 1 and n_refinements < _MAX_REFINEMENTS and scale < _MAX_SCALE:
        leaves = [
            leaf
            for leaf in best_leaves(roots)
            if _GROWTH * leaf.effort <= scale * leaf.probability and leaf.bound > 0 and leaf.steps > 1
        ]
        for _ in threads.map(_refine, leaves, time_used):
            n_refinements += 1
        for root in roots:
            back_up_best_policy(root)
        if not leaves:
            scale *= _SCALE_GROWTH
        yield


def _refine(leaf: BeliefNode, work: Workspace) -> None:
    leaf.effort *= _GROWTH
    if leaf.effort > _MAX_EFFORT and len(leaf.components) <= MAX_COMPONENTS:
        leaf.options = _options(leaf, work)
    else:
        _search(leaf, work)


def _search(leaf: BeliefNode, work: Workspace) -> None:
    """Lower a leaf's bound by a search with its effort."""
    n = len(leaf.components)
    work.components[0, :n] = leaf.components
    bound_belief(work, Span(0, n, leaf.heading, leaf.steps, leaf.steps + 1), leaf.effort, 0)
    leaf.bound = min(leaf.bound, work.values[0, leaf.steps].item())


def _options(node: BeliefNode, work: Workspace) -> list[Option]:
    """Return stopping and each macro-action that leaves a step to spare, with a new leaf for each percept."""
    table = work.table
    children = work.children[-1]  # a search never reaches the last level
    merged = work.components[-1]
    options = [Option(0.0)]  # first, so that it wins a tie
    for macro in range(n_macros_of(table, node.components[0])):
        faced = (node.heading + macro) % 4
        steps = node.steps - TURNS_NEEDED[macro % 4] - 1
        if steps < 1:
            continue
        n_children, reward = expand(table, node.components, faced, macro, children)
        option = Option(reward)
        for branch in range(N_BRANCHES):
            n = merge_branch(children[:n_children], branch, merged, work.slots)
            if n:
                probability = merged["weight"][:n].sum().item()
                at_most = probability * table.rules.rewards.gold
                leaf = BeliefNode(merged[:n].copy(), faced, steps, probability, bound=at_most, effort=1.0)
                _search(leaf, work)
                option.outcomes.append((1.0, leaf))  # its bound is weighted already
        options.append(option)
    return options

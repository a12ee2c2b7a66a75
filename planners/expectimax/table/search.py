"""Expectimax over macro-actions with branch and bound, as in RTBSS (Paquet, Tobin and Chaib-draa, 2005).

The leaves are relaxed values, corrected by the value network. Stopping is always open, and worth 0. Values
are not normalised: a node's value is its expected score times its probability from the root.

A node first expands every macro-action one level deep, which gives each an upper bound. It then takes them
best bound first. Searching a branch can only lower its bound, so a macro-action is dropped as soon as it
falls to the best value so far.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from belief.factored import total_weight
from planners.expectimax.table.leaves import EXPANSION, Expansion, ValueNetwork, evaluate_leaves, look_up
from planners.expectimax.table.relaxation.table import Table
from planners.expectimax.table.successors import INDEXED_COMPONENT, MAX_CHILDREN, gather, is_armed, successors
from planners.macro_actions import N_BRANCHES, N_MACROS, SHOT, STOP, TURNS_NEEDED, largest
from wumpus.jit.kernels import Array, inlined_kernel, kernel
from wumpus.jit.structs import Struct
from wumpus.jit.vectors import aligned_empty
from wumpus.terms import STENCH

# Sets of macro-actions, with a bit for each.
ALL_MACROS = (1 << N_MACROS) - 1
_STEPS_ONLY = (1 << SHOT) - 1


@dataclass(frozen=True)
class Settings(Struct):
    """How far the search looks, and what it prunes."""

    depth: int = 1  # macro-actions to look ahead
    merge_threshold: float = 0.02  # components with less than this share of a node are merged
    window: float = np.inf  # a macro-action this many points behind by the table alone is pruned
    clear_lead: float = np.inf  # at the root, one this far ahead by its leaves is not searched
    margin: float = 0.0  # how many points above its leaf a search may find a branch to be
    cut: float = 1.0  # a branch less likely than this, from the root, is a leaf at any depth
    trust: float = 1.0  # the weight of a branch's search; the rest stays with its leaf, and errors cancel


@dataclass(frozen=True)
class Stack(Struct):
    """All the working memory of a search, with a row for each level."""

    components: Array  # [level, component]
    children: Array  # [level, macro-action, child]
    expansions: Array  # [level, macro-action] of EXPANSION
    upper_bounds: Array  # [level, macro-action]


@dataclass(frozen=True)
class TableSearch(Struct):
    """All that the search's kernels take, for one thread."""

    table: Table
    value_network: ValueNetwork
    settings: Settings
    stack: Stack

    @cached_property
    def without_clear_lead(self) -> TableSearch:
        """This search, for when the root's value is wanted and not only its best macro-action."""
        return replace(self, settings=replace(self.settings, clear_lead=np.inf))


class Node(NamedTuple):
    """A belief in the search: the first `n` components on a level of the stack."""

    level: int
    n: int
    heading: int
    steps: int  # left


def new_stack(levels: int, merge_threshold: float) -> Stack:
    """A stack with room for as many components as merging at this threshold can leave."""
    n_components = int(1 / merge_threshold) + 2
    return Stack(
        components=np.empty((levels, n_components), INDEXED_COMPONENT),
        children=np.empty((levels, N_MACROS, MAX_CHILDREN * n_components), INDEXED_COMPONENT),
        expansions=aligned_empty((levels, N_MACROS), EXPANSION),
        upper_bounds=np.empty((levels, N_MACROS)),
    )


@kernel
def sensible_macros(percept: int) -> int:
    """The macro-actions to try after this percept. A shot can nearly always wait until there is a stench."""
    return ALL_MACROS if percept & STENCH else _STEPS_ONLY


@kernel
def best_macro(search: TableSearch, node: Node, macros: int, floor: float) -> tuple[float, int]:
    """A node's value and the best of the `macros`; or `floor` and STOP, if none is worth more than that."""
    settings = search.settings
    stack = search.stack
    level = node.level
    expand_macros(search, node, macros, floor)
    upper_bounds = stack.upper_bounds[level]
    best, chosen = floor, STOP
    while True:
        macro = largest(upper_bounds)
        value = upper_bounds[macro]
        upper_bounds[macro] = -np.inf
        if value <= best:
            return best, chosen
        runner_up = max(upper_bounds[largest(upper_bounds)], settings.margin)
        if level == 0 and best == 0 and value - settings.clear_lead > runner_up:
            return value, macro

        expansion = stack.expansions[level, macro]
        children = stack.children[level, macro, : expansion.n_children]
        faced = (node.heading + macro) % 4
        steps_after = node.steps - TURNS_NEEDED[macro % 4] - 1
        for branch in range(N_BRANCHES):
            if value > best and _deserves_search(settings, expansion, level, branch):
                threshold = settings.merge_threshold * expansion.weight[branch]
                n = gather(children, branch, threshold, stack.components[level + 1])
                child = Node(level + 1, n, faced, steps_after)
                found, _ = best_macro(search, child, sensible_macros(branch), 0.0)
                found += (1 - settings.trust) * (max(expansion.leaf[branch], 0.0) - found)
                value -= max(_upper_bound(settings, expansion, level, branch) - found, 0.0)
        if value > best:
            best, chosen = value, macro


@kernel
def expand_macros(search: TableSearch, node: Node, macros: int, floor: float) -> None:
    """Fill in the children, expansions and upper bounds of the `macros`, on the node's level of the stack.

    A macro-action that is impossible, or is pruned, gets the bound -inf.
    """
    table = search.table
    stack = search.stack
    level, n, heading, steps = node
    components = stack.components[level, :n]
    upper_bounds = stack.upper_bounds[level]
    weight = total_weight(components)
    armed = is_armed(table, components[0])

    # Bound each macro-action by the table alone.
    for macro in range(N_MACROS):
        upper_bounds[macro] = -np.inf
        turns = TURNS_NEEDED[macro % 4]
        if macros >> macro & 1 and turns < steps and (macro < SHOT or armed):
            faced = (heading + macro) % 4
            children = stack.children[level, macro]
            n_children, reward = successors(table, components, macro >= SHOT, faced, steps - turns, children)
            expansion = stack.expansions[level, macro]
            expansion.n_children = n_children
            expansion.reward = reward + weight * turns * table.rules.rewards.step
            relaxed = look_up(table, children[:n_children], faced, steps - turns - 1, expansion)
            upper_bounds[macro] = expansion.reward + relaxed

    # The network costs more, so it tightens only the bounds that are close to the best.
    floor = max(floor, upper_bounds[largest(upper_bounds)] - search.settings.window * weight)
    for macro in range(N_MACROS):
        if upper_bounds[macro] <= floor:
            upper_bounds[macro] = -np.inf
            continue
        expansion = stack.expansions[level, macro]
        children = stack.children[level, macro, : expansion.n_children]
        steps_after = steps - TURNS_NEEDED[macro % 4] - 1
        evaluate_leaves(table, search.value_network, children, (heading + macro) % 4, steps_after, expansion)
        upper_bounds[macro] = expansion.reward
        for branch in range(N_BRANCHES):
            upper_bounds[macro] += _upper_bound(search.settings, expansion, level, branch)


@inlined_kernel
def _upper_bound(settings: Settings, expansion: Expansion, level: int, branch: int) -> float:
    """The most that a branch can come to: its leaf, plus the margin if it is to be searched."""
    bound = expansion.leaf[branch]
    if _deserves_search(settings, expansion, level, branch):
        bound += settings.margin * expansion.weight[branch]
    return max(min(bound, expansion.relaxed[branch]), 0.0)


@inlined_kernel
def _deserves_search(settings: Settings, expansion: Expansion, level: int, branch: int) -> bool:
    """Whether a branch is within the depth, is likely enough, and may be worth more than stopping."""
    weight = expansion.weight[branch]
    may_gain = expansion.relaxed[branch] > 0 and expansion.leaf[branch] + settings.margin * weight > 0
    return level + 1 < settings.depth and weight >= settings.cut and may_gain

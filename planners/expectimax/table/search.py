"""Expectimax over macro-actions with branch and bound, as in RTBSS (Paquet, Tobin and Chaib-draa, 2005).

The leaves are relaxed values, corrected by the value network. Stopping is always open, and worth 0. Values
are not normalised: a node's value is its expected score times its probability from the root.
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
from wumpus.terms import STENCH

ALL_MACROS = (1 << N_MACROS) - 1
_STEPS_ONLY = (1 << SHOT) - 1


@dataclass(frozen=True)
class Settings(Struct):
    depth: int = 1  # macro-actions to look ahead
    merge_threshold: float = 0.02  # components with less than this share of a node are merged
    window: float = np.inf  # a macro-action this many points behind by the table alone is pruned
    clear_lead: float = np.inf  # at the root, one this far ahead by its leaves is not searched
    margin: float = 0.0  # how many points above its leaf a search may find a branch to be
    cut: float = 1.0  # a branch less likely than this, from the root, is a leaf at any depth
    trust: float = 1.0  # the weight of a branch's search; the rest stays with its leaf, and errors cancel


@dataclass(frozen=True)
class Stack(Struct):
    """All the memory of a search, with a row for each level."""

    components: Array  # [level, component]
    children: Array  # [level, macro-action, child]
    expansions: Array  # [level, macro-action] of EXPANSION
    upper_bounds: Array  # [level, macro-action]


@dataclass(frozen=True)
class TableSearch(Struct):
    table: Table
    value_network: ValueNetwork
    settings: Settings
    stack: Stack

    @cached_property
    def without_clear_lead(self) -> TableSearch:
        """For when the root's value is wanted, and not only its best macro-action."""
        return replace(self, settings=replace(self.settings, clear_lead=np.inf))


class Node(NamedTuple):
    """A belief in the search: the first `n` components on a level of the stack."""

    level: int
    n: int
    heading: int
    steps: int  # left


def new_stack(levels: int, merge_threshold: float) -> Stack:
    n_components = int(1 / merge_threshold) + 2
    return Stack(
        np.empty((levels, n_components), INDEXED_COMPONENT),
        np.empty((levels, N_MACROS, MAX_CHILDREN * n_components), INDEXED_COMPONENT),
        np.empty((levels, N_MACROS), EXPANSION),
        np.empty((levels, N_MACROS)),
    )


@kernel
def sensible_macros(percept: int) -> int:
    """A shot can nearly always wait until there is a stench."""
    return ALL_MACROS if percept & STENCH else _STEPS_ONLY


@kernel
def best_macro(search: TableSearch, node: Node, macros: int, best: float) -> tuple[float, int]:
    """A node's value, and the best of the `macros`, a bit mask: STOP if none beats `best`.

    Each macro-action has an upper bound; they are searched best bound first, and pruned by it.
    """
    settings, stack, level = search.settings, search.stack, node.level
    expand_macros(search, node, macros, best)
    upper_bounds, chosen = stack.upper_bounds[level], STOP
    while True:
        macro = largest(upper_bounds)
        value, upper_bounds[macro], expansion = upper_bounds[macro], -np.inf, stack.expansions[level, macro]
        if value <= best:
            return best, chosen
        runner_up = max(upper_bounds[largest(upper_bounds)], settings.margin)
        if level == 0 and best == 0 and value - settings.clear_lead > runner_up:
            return value, macro
        children = stack.children[level, macro, : expansion.n_children]
        faced, steps = (node.heading + macro) % 4, node.steps - TURNS_NEEDED[macro % 4] - 1
        for branch in range(N_BRANCHES):
            if value > best and _deserves_search(settings, expansion, level, branch):
                threshold = settings.merge_threshold * expansion.weight[branch]
                child = Node(
                    level + 1, gather(children, branch, threshold, stack.components[level + 1]), faced, steps
                )
                found, _ = best_macro(search, child, sensible_macros(branch), 0.0)
                found += (1 - settings.trust) * (max(expansion.leaf[branch], 0.0) - found)
                value -= max(_upper_bound(settings, expansion, level, branch) - found, 0.0)
        if value > best:
            best, chosen = value, macro


@kernel
def expand_macros(search: TableSearch, node: Node, macros: int, floor: float) -> None:
    """Find the children and upper bounds of the `macros`: by the table, and if close, by the network."""
    table, settings, stack, (level, n, heading, steps) = search.table, search.settings, search.stack, node
    components, upper_bounds = stack.components[level, :n], stack.upper_bounds[level]
    weight, armed = total_weight(components), is_armed(table, components[0])
    for macro in range(N_MACROS):
        turns, faced = TURNS_NEEDED[macro % 4], (heading + macro) % 4
        children, expansion = stack.children[level, macro], stack.expansions[level, macro]
        upper_bounds[macro] = -np.inf
        if macros >> macro & 1 and turns < steps and (macro < SHOT or armed):
            n_children, reward = successors(table, components, macro >= SHOT, faced, steps - turns, children)
            expansion.n_children, expansion.reward = (
                n_children,
                reward + weight * turns * table.rules.rewards.step,
            )
            relaxed = look_up(table, children[:n_children], faced, steps - turns - 1, expansion)
            upper_bounds[macro] = expansion.reward + relaxed

    floor = max(floor, upper_bounds[largest(upper_bounds)] - settings.window * weight)
    for macro in range(N_MACROS):
        if upper_bounds[macro] <= floor:
            upper_bounds[macro] = -np.inf
            continue
        expansion, left = stack.expansions[level, macro], steps - TURNS_NEEDED[macro % 4] - 1
        children = stack.children[level, macro, : expansion.n_children]
        evaluate_leaves(table, search.value_network, children, (heading + macro) % 4, left, expansion)
        upper_bounds[macro] = expansion.reward
        for branch in range(N_BRANCHES):
            upper_bounds[macro] += _upper_bound(settings, expansion, level, branch)


@inlined_kernel
def _upper_bound(settings: Settings, expansion: Expansion, level: int, branch: int) -> float:
    room = settings.margin * expansion.weight[branch] * _deserves_search(settings, expansion, level, branch)
    return max(min(expansion.leaf[branch] + room, expansion.relaxed[branch]), 0.0)


@inlined_kernel
def _deserves_search(settings: Settings, expansion: Expansion, level: int, branch: int) -> bool:
    promising = (
        expansion.relaxed[branch] > 0
        and expansion.leaf[branch] + settings.margin * expansion.weight[branch] > 0
    )
    return level + 1 < settings.depth and expansion.weight[branch] >= settings.cut and promising

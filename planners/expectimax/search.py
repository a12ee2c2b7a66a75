"""Expectimax over the belief, with the relaxed table and the value network at the leaves.

A move is to face some way and then step or shoot; stopping is always open, and worth 0. Values are not
normalised: a node's value is its expected score times its probability from the root.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief.factored import total_weight
from planners.expectimax.leaves import EXPANSION, ValueNetwork, evaluate_leaves, look_up
from planners.expectimax.successors import INDEXED_COMPONENT, MAX_CHILDREN, fire, gather, go_forward, is_armed
from planners.heuristics.relaxation.table import Table
from planners.macro_actions import N_BRANCHES, N_MACROS, SHOT, STOP, TURNS_NEEDED, largest
from wumpus.support.jit import Array, Record, inlined_kernel, kernel
from wumpus.terms import STENCH

ALL_MACROS = (1 << N_MACROS) - 1
_STEPS_ONLY = (1 << SHOT) - 1


class Settings(NamedTuple):
    depth: int = 1  # moves to look ahead
    merge_threshold: float = 0.02  # components with less than this share of a node are pooled
    window: float = np.inf  # a move this many points behind the best by the table alone is dropped
    clear_lead: float = (
        np.inf
    )  # at the root, one this far ahead by the value network needs no search, and keeps its upper bound
    margin: float = 0.0  # how many points above its leaf a search may find a branch to be
    cut: float = 1.0  # a branch less likely than this, from the root, is a leaf at any depth
    trust: float = 1.0  # the weight of a branch's search; the rest stays with its leaf, and errors cancel


class Stack(NamedTuple):
    """All the memory of a search, with a row for each level."""

    components: Array  # [level, component]
    children: Array  # [level, move, child]
    expansion: Array  # [level, move]
    upper_bounds: Array  # [level, move]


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
def search(
    table: Table,
    value_network: ValueNetwork,
    settings: Settings,
    stack: Stack,
    level: int,
    n: int,
    heading: int,
    steps: int,
    macros: int,
    best: float,
) -> tuple[float, int]:
    """The value of the first `n` components on this level, and the best of the `macros`: STOP if none beats `best`.

    A move's upper bound is the most that a search may find it to be worth. So moves are tried in order of upper bound,
    and dropped as soon as they cannot win.
    """
    expand_macros(table, value_network, settings, stack, level, n, heading, steps, macros, best)
    upper_bounds, best_macro, below = stack.upper_bounds[level], STOP, level + 1
    while True:
        macro = largest(upper_bounds)
        value, upper_bounds[macro], expansion = upper_bounds[macro], -np.inf, stack.expansion[level, macro]
        if value <= best:
            return best, best_macro
        if (
            level == 0
            and best == 0
            and value - settings.clear_lead > max(upper_bounds[largest(upper_bounds)], settings.margin)
        ):
            return value, macro
        children = stack.children[level, macro, : expansion.n_children]
        faced, left = (heading + macro) % 4, steps - TURNS_NEEDED[macro % 4] - 1
        for branch in range(N_BRANCHES):
            if value > best and _deserves_search(settings, expansion, level, branch):
                kept = gather(
                    children,
                    branch,
                    settings.merge_threshold * expansion.weight[branch],
                    stack.components[below],
                )
                found, _ = search(
                    table,
                    value_network,
                    settings,
                    stack,
                    below,
                    kept,
                    faced,
                    left,
                    sensible_macros(branch),
                    0.0,
                )
                found += (1 - settings.trust) * (max(expansion.leaf[branch], 0.0) - found)
                value -= max(_upper_bound(settings, expansion, level, branch) - found, 0.0)
        if value > best:
            best, best_macro = value, macro


@kernel
def expand_macros(
    table: Table,
    value_network: ValueNetwork,
    settings: Settings,
    stack: Stack,
    level: int,
    n: int,
    heading: int,
    steps: int,
    macros: int,
    floor: float,
) -> None:
    """Expand the moves and note their upper bounds: by the table first, and then the close ones by the value network."""
    components, upper_bounds = stack.components[level, :n], stack.upper_bounds[level]
    weight, armed = total_weight(components), is_armed(table, components[0])
    for macro in range(N_MACROS):
        turns, faced = TURNS_NEEDED[macro % 4], (heading + macro) % 4
        children, expansion, upper_bounds[macro] = (
            stack.children[level, macro],
            stack.expansion[level, macro],
            -np.inf,
        )
        if macros >> macro & 1 and turns < steps and (macro < SHOT or armed):
            if macro < SHOT:
                expansion.n_children, expansion.reward = go_forward(
                    table, components, faced, steps - turns, children
                )
            else:
                expansion.n_children, expansion.reward = fire(table, components, faced, children)
            expansion.reward += weight * turns * table.rewards.step
            upper_bounds[macro] = expansion.reward + look_up(
                table, children[: expansion.n_children], faced, steps - turns - 1, expansion
            )

    floor = max(floor, upper_bounds[largest(upper_bounds)] - settings.window * weight)
    for macro in range(N_MACROS):
        if upper_bounds[macro] <= floor:
            upper_bounds[macro] = -np.inf
            continue
        expansion, left = stack.expansion[level, macro], steps - TURNS_NEEDED[macro % 4] - 1
        evaluate_leaves(
            table,
            value_network,
            stack.children[level, macro, : expansion.n_children],
            (heading + macro) % 4,
            left,
            expansion,
        )
        upper_bounds[macro] = expansion.reward
        for branch in range(N_BRANCHES):
            upper_bounds[macro] += _upper_bound(settings, expansion, level, branch)


@inlined_kernel
def _upper_bound(settings: Settings, expansion: Record, level: int, branch: int) -> float:
    room = settings.margin * expansion.weight[branch] * _deserves_search(settings, expansion, level, branch)
    return max(min(expansion.leaf[branch] + room, expansion.relaxed[branch]), 0.0)


@inlined_kernel
def _deserves_search(settings: Settings, expansion: Record, level: int, branch: int) -> bool:
    promising = (
        expansion.relaxed[branch] > 0
        and expansion.leaf[branch] + settings.margin * expansion.weight[branch] > 0
    )
    return level + 1 < settings.depth and expansion.weight[branch] >= settings.cut and promising

"""The determinized sparse partially observable tree, DESPOT (Ye, Somani, Hsu and Lee, 2017).

The tree has every macro-action, but only the observations that a fixed set of scenarios gives. Each node has
bounds on the value of its scenarios: at first the default policy's return below, and `hindsight` above. A
trial descends by the highest upper bound, into the child whose bounds are furthest apart for its share of the
scenarios. It expands the leaves that it meets, and backs the bounds up.

A policy can fit the luck of a few scenarios, so each node at which it departs from the default policy costs a
penalty: the regularisation. The bounds are the paper's regularised, weighted ones. This search leaves out the
paper's pruning, which only saves time. Its nodes keep no states: each trial plays the scenarios again.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from planners.simulation.default_policy import rollout
from planners.simulation.hindsight import hindsight_value
from planners.simulation.scenarios import (
    ENDED,
    N_CHOICES,
    N_OBSERVATIONS,
    Scenarios,
    Simulations,
    Simulator,
    fork,
    is_worth_trying,
    new_simulations,
    play_macro,
    start,
)
from wumpus.jit.kernels import Array, Record, inlined_kernel, kernel, widen
from wumpus.jit.structs import Struct

MAX_NODES = 250_000  # 40 MB; a full tree ends the search

ROOT = 0
_NONE = 0  # in place of a child or a sibling, which the root never is
_TARGET_GAP = 0.95  # the paper's xi: a trial goes on while a node has over its share of this much of the gap

NODE = np.dtype(
    [
        ("share", np.float64),  # of the scenarios
        ("default", np.float64),  # what the default policy scores in them, times their share
        ("lower", np.float64),
        ("upper", np.float64),
        ("rewards", np.float64, (N_CHOICES,)),  # less the penalty; -inf for a macro-action that is left out
        ("first_child", np.int32, (N_CHOICES,)),
        ("sibling", np.int32),  # the next child of the same macro-action
        ("parent", np.int32),
        ("observation", np.int32),  # that leads here
        ("is_expanded", np.bool_),
    ],
    align=True,
)


@dataclass(frozen=True)
class Despot(Struct):
    """One search: its scenarios, its tree and its working memory."""

    simulator: Simulator
    scenarios: Scenarios
    penalty: float  # the paper's lambda, in points
    depth: int  # in macro-actions
    nodes: Array
    n_nodes: Array  # [1]
    games: Simulations  # one for each scenario, and one more to try things in
    present: Array  # the scenarios that have reached the trial's node


def new_despot(
    simulator: Simulator, scenarios: Scenarios, penalty: float, depth: int, most_rollouts: int
) -> Despot:
    """Return a search whose tree is a root with its first bounds."""
    n, n_squares = scenarios.caves.shape
    nodes = np.zeros(min(most_rollouts + (depth + 1) * N_CHOICES * N_OBSERVATIONS, MAX_NODES), NODE)
    games = new_simulations(n + 1, n_squares)
    search = Despot(simulator, scenarios, penalty, depth, nodes, np.ones(1, np.int64), games, np.arange(n))
    _bound_root(search)
    return search


@kernel
def _bound_root(search: Despot) -> None:
    spare = len(search.present)
    for scenario in range(spare):
        start(search.scenarios, scenario, search.games, spare)
        _add_scenario(search, search.nodes[ROOT])
    _set_first_bounds(search, search.nodes[ROOT])


@kernel
def run_trial(search: Despot, most_rollouts: int) -> int:
    """Run one trial, which ends early after `most_rollouts`. Return how many it made, or 0 if none helps."""
    nodes, present = search.nodes, search.present
    n_present = len(present)
    for scenario in range(n_present):
        start(search.scenarios, scenario, search.games, scenario)
        present[scenario] = scenario

    node = widen(ROOT)
    n_rollouts = 0
    for _ in range(search.depth):
        if not nodes[node].is_expanded:
            if n_rollouts >= most_rollouts or search.n_nodes[0] + N_CHOICES * N_OBSERVATIONS > len(nodes):
                break
            n_rollouts += _expand(search, node, present[:n_present])
            _back_up(search, node)
        macro = _highest(search, nodes[node], True)
        child = _most_uncertain_child(search, nodes[node], macro)
        if child == _NONE:
            break
        node = child
        n_present = _follow(search, present[:n_present], macro, nodes[node].observation)
    else:
        nodes[node].upper = nodes[node].lower  # at the depth limit the default policy is all there is
        _back_up(search, widen(nodes[node].parent))
        n_rollouts += 1
    return n_rollouts


@kernel
def _expand(search: Despot, index: int, present: Array) -> int:
    """Give a node its children, with their first bounds. Return the number of rollouts that took."""
    simulator, games, nodes = search.simulator, search.games, search.nodes
    node = nodes[index]
    spare = len(search.present)
    first_new = search.n_nodes[0]
    n_rollouts = 0
    for macro in range(N_CHOICES):
        is_tried = False
        for scenario in present:
            is_tried |= is_worth_trying(simulator, games.records[scenario], games.maps[scenario], macro)
        node.rewards[macro] = -search.penalty if is_tried else -np.inf
        if not is_tried:
            continue
        for scenario in present:
            fork(games, scenario, spare)
            reward, observation = play_macro(simulator, games, spare, macro)
            node.rewards[macro] += reward / spare
            if observation != ENDED:
                _add_scenario(search, nodes[_child_for(search, index, macro, observation)])
            n_rollouts += 1
    for child in nodes[first_new : search.n_nodes[0]]:
        _set_first_bounds(search, child)
    node.is_expanded = True
    return n_rollouts


@inlined_kernel
def _child_for(search: Despot, parent: int, macro: int, observation: int) -> int:
    """Return the child that an observation leads to, which is added if it is new."""
    nodes = search.nodes
    child = widen(nodes[parent].first_child[macro])
    while child != _NONE and nodes[child].observation != observation:
        child = nodes[child].sibling
    if child == _NONE:
        child = search.n_nodes[0]
        search.n_nodes[0] += 1
        nodes[child].parent = parent
        nodes[child].observation = observation
        nodes[child].sibling = nodes[parent].first_child[macro]
        nodes[parent].first_child[macro] = child
    return child


@kernel
def _add_scenario(search: Despot, node: Record) -> None:
    """Add the scenario that is in the spare simulation to a new node's bounds."""
    games = search.games
    spare = len(search.present)
    optimistic = hindsight_value(search.simulator, games.records[spare], games.caves[spare], games.scratch)
    node.share += 1 / spare
    node.upper += games.progress[spare].discount * optimistic / spare
    node.default += rollout(search.simulator, games, spare) / spare


@inlined_kernel
def _set_first_bounds(search: Despot, node: Record) -> None:
    node.lower = node.default
    node.upper = max(node.default, node.upper - search.penalty)


@kernel
def bound_of(search: Despot, node: Record, macro: int, is_upper: bool) -> float:
    """Return a macro-action's upper or lower bound at an expanded node."""
    total = node.rewards[macro]
    child = node.first_child[macro]
    while child != _NONE:
        total += search.nodes[child].upper if is_upper else search.nodes[child].lower
        child = search.nodes[child].sibling
    return total


@inlined_kernel
def _highest(search: Despot, node: Record, is_upper: bool) -> int:
    """Return the macro-action with the highest upper or lower bound."""
    best, best_bound = 0, -np.inf
    for macro in range(N_CHOICES):
        bound = bound_of(search, node, macro, is_upper)
        if bound > best_bound:
            best, best_bound = macro, bound
    return best


@inlined_kernel
def _most_uncertain_child(search: Despot, node: Record, macro: int) -> int:
    """Return the child whose gap is furthest above its target, or _NONE if none is above it."""
    root = search.nodes[ROOT]
    best, best_excess = widen(_NONE), 0.0
    index = widen(node.first_child[macro])
    while index != _NONE:
        child = search.nodes[index]
        excess = child.upper - child.lower - child.share * _TARGET_GAP * (root.upper - root.lower)
        if excess > best_excess:
            best, best_excess = index, excess
        index = child.sibling
    return best


@inlined_kernel
def _follow(search: Despot, present: Array, macro: int, observation: int) -> int:
    """Play a macro-action in these scenarios. Keep those that give the observation, and count them."""
    n_kept = 0
    for scenario in present:
        if play_macro(search.simulator, search.games, scenario, macro)[1] == observation:
            present[n_kept] = scenario
            n_kept += 1
    return n_kept


@kernel
def _back_up(search: Despot, index: int) -> None:
    """Bring the bounds of an expanded node up to date, and those of all above it: the Bellman backup."""
    while True:
        node = search.nodes[index]
        node.lower = node.upper = node.default
        for macro in range(N_CHOICES):
            node.lower = max(node.lower, bound_of(search, node, macro, False))
            node.upper = max(node.upper, bound_of(search, node, macro, True))
        if index == ROOT:
            return
        index = node.parent

"""Partially observable Monte-Carlo planning (Silver and Veness, 2010), on a tree in preallocated arrays.

A node is a history of macro-actions and observations. Each simulation begins as a state drawn from the
belief, descends the tree by UCB1, adds at most one node, rolls out from there, and backs up its return.

Two things guard against the returns' great variance. Most of it is the luck of the world, such as whether its
gold can be reached, so the search goes by advantages: the return, less what the default policy scores in the
same scenario. That control variate changes no macro-action's rank. And the default policy's own choice is
preferred, by a bonus that fades with the others' visits: a progressive bias (Chaslot and others, 2008).
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from planners.macro_actions import STOP
from planners.simulation.default_policy import default_macro, rollout
from planners.simulation.scenarios import (
    ENDED,
    N_CHOICES,
    WAIT,
    Scenarios,
    Simulations,
    Simulator,
    is_worth_trying,
    new_simulations,
    play_macro,
    start,
)
from wumpus.jit.kernels import Array, Record, inlined_kernel, kernel, widen
from wumpus.jit.structs import Struct

MAX_NODES = 250_000  # 80 MB; a full tree stops growing, and the simulations go on
MAX_DEPTH = 64
SIMULATIONS_OF_A_SCENARIO = 5  # which share one rollout of the default policy

# A new node tries every macro-action, fatal ones too, and that drags down the means above it. So a
# macro-action gets nodes below it only after this many visits, whose rollouts then outweigh those trials.
EXPAND_AFTER = 100

# A macro-action that is not the default policy's counts as if it had lost so many points in so many visits.
_PRIOR_LOSS, _PRIOR_VISITS = 150.0, 60

ROOT = 0
NONE = 0  # in place of a child or a sibling, which the root never is

NODE = np.dtype(
    [
        ("n_visits", np.int64),
        ("visits", np.float64, (N_CHOICES,)),  # of each macro-action
        ("advantages", np.float64, (N_CHOICES,)),  # their means
        ("returns", np.float64, (N_CHOICES,)),  # the mean discounted return from this node on
        ("first_child", np.int32, (N_CHOICES,)),
        ("sibling", np.int32),  # the next child of the same macro-action
        ("observation", np.int32),  # that leads here
    ],
    align=True,
)

# One step of a simulation's path: the reward collected before it, and the discount that it begins with.
_STEP = np.dtype([("node", np.int64), ("macro", np.int64), ("before", np.float64), ("discount", np.float64)])


@dataclass(frozen=True)
class Tree(Struct):
    """The nodes, and the memory of the simulation under way. For one thread."""

    nodes: Array  # [node]
    n_nodes: Array  # [1]
    path: Array  # [depth] of _STEP
    games: Simulations
    exploration: float  # UCB1's constant, in points


def new_tree(n_nodes: int, n_squares: int, exploration: float) -> Tree:
    """Return a bare root, with room for this many nodes, up to MAX_NODES."""
    nodes = np.zeros(min(n_nodes, MAX_NODES), NODE)
    return Tree(
        nodes, np.ones(1, np.int64), np.zeros(MAX_DEPTH, _STEP), new_simulations(1, n_squares), exploration
    )


@kernel
def simulate(tree: Tree, simulator: Simulator, scenarios: Scenarios, usual: int, n: int) -> float:
    """Grow the tree by `n` simulations. Return the sum over them of the default policy's own return.

    `usual` is the default policy's choice at the root.
    """
    games, game = tree.games, widen(0)
    baseline = baselines = 0.0
    for simulation in range(n):
        scenario = simulation // SIMULATIONS_OF_A_SCENARIO
        if simulation % SIMULATIONS_OF_A_SCENARIO == 0:
            start(scenarios, scenario, games, game)
            baseline = rollout(simulator, games, game)
        start(scenarios, scenario, games, game)
        depth, total = _descend(tree, simulator, usual)
        _back_up(tree, depth, total + rollout(simulator, games, game), baseline)
        baselines += baseline
    return baselines


@inlined_kernel
def _descend(tree: Tree, simulator: Simulator, usual: int) -> tuple[int, float]:
    """Play down the tree and add at most one node. Return the length of the path, and its rewards."""
    game = widen(0)
    node = ROOT
    total = 0.0
    for depth in range(MAX_DEPTH):
        if node != ROOT:
            usual = default_macro(
                simulator, tree.games.records[game], tree.games.maps[game], tree.games.scratch
            )
        macro = _select(tree, simulator, tree.nodes[node], WAIT if usual == STOP else usual)
        taken = tree.path[depth]
        taken.node = node
        taken.macro = macro
        taken.before = total
        taken.discount = tree.games.progress[game].discount
        reward, observation = play_macro(simulator, tree.games, game, macro)
        total += reward
        if observation == ENDED:
            return depth + 1, total

        parent = tree.nodes[node]
        node = parent.first_child[macro]
        while node != NONE and tree.nodes[node].observation != observation:
            node = tree.nodes[node].sibling
        if node == NONE:
            if parent.visits[macro] >= EXPAND_AFTER and tree.n_nodes[0] < len(tree.nodes):
                _add_child(tree, parent, macro, observation)
            return depth + 1, total
    return MAX_DEPTH, total


@inlined_kernel
def _select(tree: Tree, simulator: Simulator, node: Record, usual: int) -> int:
    """Return the macro-action to try, by UCB1 (Auer, Cesa-Bianchi and Fischer, 2002)."""
    best_macro = 0
    best_ucb = -np.inf
    bonus = tree.exploration * math.sqrt(math.log(node.n_visits + 1))
    for macro in range(N_CHOICES):
        if macro != usual and not is_worth_trying(
            simulator, tree.games.records[0], tree.games.maps[0], macro
        ):
            continue
        visits = node.visits[macro]
        mean = node.advantages[macro]
        if macro != usual:
            mean = (visits * mean - _PRIOR_VISITS * _PRIOR_LOSS) / (visits + _PRIOR_VISITS)
        ucb = mean + bonus / math.sqrt(visits + 1)
        if ucb > best_ucb:
            best_macro = macro
            best_ucb = ucb
    return best_macro


@inlined_kernel
def _back_up(tree: Tree, depth: int, total: float, baseline: float) -> None:
    """Add a simulation's return, `total`, to the running means on its path."""
    for taken in tree.path[:depth]:
        node, macro = tree.nodes[taken.node], taken.macro
        node.n_visits += 1
        node.visits[macro] += 1
        node.advantages[macro] += (total - baseline - node.advantages[macro]) / node.visits[macro]
        node.returns[macro] += ((total - taken.before) / taken.discount - node.returns[macro]) / node.visits[
            macro
        ]


@inlined_kernel
def _add_child(tree: Tree, parent: Record, macro: int, observation: int) -> None:
    child = tree.nodes[tree.n_nodes[0]]
    child.observation = observation
    child.sibling = parent.first_child[macro]
    parent.first_child[macro] = tree.n_nodes[0]
    tree.n_nodes[0] += 1

"""The search tree, in preallocated arrays.

A node is a history of macro-actions and observations. A simulation begins as a state drawn from the belief.
It descends from the root, by `select` and `descend` in turn, until it leaves the tree, and adds at most one
node. Then it rolls out, and `back_up` adds its return to the nodes on its path.

A simulation has a weight, by which its rewards are multiplied: the discount, and in a factored simulation
also the chance that the gold is not yet found. A node's values are those of a weight of 1 there.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from planners.simulation.scenarios import N_CHOICES
from wumpus.jit.kernels import Array, Record, inlined_kernel, widen
from wumpus.jit.structs import Struct

MAX_NODES = 250_000  # 90 MB; a full tree stops growing, and the simulations go on
MAX_DEPTH = 64

# A new node tries every macro-action, fatal ones too, and that drags down the means above it. So a
# macro-action gets nodes below it only after this many visits, whose rollouts then outweigh those trials.
EXPAND_AFTER = 100

# Where one macro-action is preferred, the others bear a penalty, in points, which halves in so many visits.
# A waiting agent decides again at every step, so with less it would in the end take a bad risk by chance.
_PENALTY = 200.0
_PENALTY_VISITS = 400

ROOT = 0
NONE = 0  # in place of a child or a sibling, which the root never is

QUIT = N_CHOICES  # one more macro-action, in a factored simulation: to explore no more, which is worth 0
NO_PREFERENCE = -1

NODE = np.dtype(
    [
        ("n_visits", np.int64),
        ("visits", np.float64, (QUIT + 1,)),  # of each macro-action
        ("values", np.float64, (QUIT + 1,)),  # its mean return from this node on
        ("baselines", np.float64, (QUIT + 1,)),  # the mean of a control variate, in the same simulations
        ("first_child", np.int32, (QUIT + 1,)),
        ("sibling", np.int32),  # the next child of the same macro-action
        ("observation", np.int32),  # that leads here
    ],
    align=True,
)

# One step of a simulation's path, with the weight that it began with.
_STEP = np.dtype([("node", np.int64), ("macro", np.int64), ("reward", np.float64), ("weight", np.float64)])


@dataclass(frozen=True)
class Tree(Struct):
    """The nodes, and the path of the simulation under way. For one thread."""

    nodes: Array  # [node]
    n_nodes: Array  # [1]
    path: Array  # [depth] of _STEP
    exploration: float  # UCB1's constant, in points


def new_tree(n_simulations: int, exploration: float) -> Tree:
    """Return a bare root, with room for the nodes of this many simulations, up to MAX_NODES."""
    nodes = np.zeros(min(n_simulations + 1, MAX_NODES), NODE)
    return Tree(nodes, np.ones(1, np.int64), np.zeros(MAX_DEPTH, _STEP), exploration)


@inlined_kernel
def select(tree: Tree, index: int, allowed: int, preferred: int) -> int:
    """Return the macro-action to try at a node, by UCB1 (Auer, Cesa-Bianchi and Fischer, 2002).

    `allowed` has a bit for each that may be tried. One may be `preferred`, by a bonus that fades with the
    visits of the others: a progressive bias (Chaslot and others, 2008).
    """
    node = tree.nodes[index]
    best_macro = widen(QUIT)
    best_ucb = 0.0 if allowed >> QUIT & 1 else -np.inf  # its value is known, so it needs no exploring
    bonus = tree.exploration * math.sqrt(math.log(node.n_visits + 1))
    for macro in range(N_CHOICES):
        if not allowed >> macro & 1:
            continue
        visits = node.visits[macro]
        if visits == 0:
            return macro
        mean = node.values[macro] - node.baselines[macro]
        if preferred not in (NO_PREFERENCE, macro):
            mean -= _PENALTY * _PENALTY_VISITS / (_PENALTY_VISITS + visits)
        ucb = mean + bonus / math.sqrt(visits)
        if ucb > best_ucb:
            best_macro = macro
            best_ucb = ucb
    return best_macro


@inlined_kernel
def note_step(tree: Tree, depth: int, node: int, macro: int, weight: float, reward: float) -> None:
    """Put a macro-action on the path, with the simulation's weight before it, and its weighted reward."""
    step = tree.path[depth]
    step.node = node
    step.macro = macro
    step.weight = weight
    step.reward = reward


@inlined_kernel
def descend(tree: Tree, index: int, macro: int, observation: int) -> int:
    """Return a node's child by a macro-action and an observation. If it has none, return NONE.

    That child may then be added, for later simulations.
    """
    parent = tree.nodes[index]
    child = widen(parent.first_child[macro])
    while child != NONE and tree.nodes[child].observation != observation:
        child = widen(tree.nodes[child].sibling)
    if child == NONE and parent.visits[macro] >= EXPAND_AFTER and tree.n_nodes[0] < len(tree.nodes):
        _add_child(tree, parent, macro, observation)
    return child


@inlined_kernel
def _add_child(tree: Tree, parent: Record, macro: int, observation: int) -> None:
    child = tree.nodes[tree.n_nodes[0]]
    child.observation = observation
    child.sibling = parent.first_child[macro]
    parent.first_child[macro] = tree.n_nodes[0]
    tree.n_nodes[0] += 1


@inlined_kernel
def back_up(tree: Tree, depth: int, total: float, baseline: float) -> None:
    """Add a simulation's return to the running means on its path. `total` begins as the rollout's."""
    for level in range(depth - 1, -1, -1):
        step = tree.path[level]
        node, macro = tree.nodes[step.node], step.macro
        total += step.reward
        node.n_visits += 1
        node.visits[macro] += 1
        node.values[macro] += (total / step.weight - node.values[macro]) / node.visits[macro]
        node.baselines[macro] += (baseline / step.weight - node.baselines[macro]) / node.visits[macro]

"""The search tree, in preallocated arrays, and the simulations that grow it."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from belief._model import Model
from planners._moves import N_BRANCHES, N_MOVES, SHOT, TURNS_NEEDED
from planners._pomcp.particle import draw_from, particle_dtype, play, smells
from planners._pomcp.rollout import rollout
from wumpus._jit import Array, Record, inlined_kernel, kernel
from wumpus._rules import Rewards

MAX_NODES = 250_000  # 100 MB; a full tree stops growing, and the simulations go on
MAX_DEPTH = 64

# A new node tries every move, fatal ones too, and that drags down the means above it. So a move gets
# children only once its rollouts outnumber such trials.
EXPAND_AFTER = 100

ROOT = 0
UNEXPANDED = 0  # the root is nobody's child
QUIT = N_MOVES  # the move that stops for good

NODE = np.dtype(
    [
        ("n_visits", np.int64),
        ("visits", np.float64, (N_MOVES + 1,)),
        ("values", np.float64, (N_MOVES + 1,)),  # mean return, given that the gold is unfound at this node
        ("children", np.int32, (N_MOVES, N_BRANCHES)),
    ],
    align=True,
)

_STEP = np.dtype([("node", np.int64), ("move", np.int64), ("reward", np.float64), ("unfound", np.float64)])


class Tree(NamedTuple):
    nodes: Array  # [node]
    n_nodes: Array  # [1]
    path: Array  # [depth]: the steps of the simulation in progress
    particle: Array  # [1]


class Search(NamedTuple):
    model: Model
    rewards: Rewards
    exploration: float
    discount: float


def new_tree(n_nodes: int, model: Model) -> Tree:
    nodes = np.zeros(min(n_nodes, MAX_NODES), NODE)
    return Tree(
        nodes,
        np.zeros(1, np.int64),
        np.zeros(MAX_DEPTH, _STEP),
        np.zeros(1, particle_dtype(model.only.dtype)),
    )


@kernel
def plant(tree: Tree, seed: int) -> None:
    """Cut the tree back to a bare root."""
    tree.n_nodes[0] = 0
    tree.particle[0].seed, tree.particle[0].rolls = seed, 0
    _new_node(tree)


@kernel
def simulate(tree: Tree, search: Search, parts: Array, cumulative: Array, steps: int, n: int) -> None:
    particle = tree.particle[0]
    for _ in range(n):
        draw_from(particle, parts, cumulative, search.model, steps)
        depth = _descend(tree, search, particle)
        _back_up(tree, depth, rollout(particle, search.model, search.rewards, search.discount))


@inlined_kernel
def _descend(tree: Tree, search: Search, particle: Record) -> int:
    """Play down the tree and add at most one node. Returns the length of the path."""
    node = ROOT
    for depth in range(MAX_DEPTH):
        taken = tree.path[depth]
        move = _select(tree.nodes[node], search, particle)
        taken.node, taken.move, taken.reward, taken.unfound = node, move, 0.0, particle.unfound
        if move == QUIT:
            particle.steps = 0
            return depth + 1
        taken.reward, branch = play(particle, search.model, search.rewards, search.discount, move)
        if particle.steps <= 1 or particle.unfound == 0:
            return depth + 1
        children = tree.nodes[node].children
        node = children[move, branch]
        if node == UNEXPANDED:
            if tree.nodes[taken.node].visits[move] >= EXPAND_AFTER and tree.n_nodes[0] < len(tree.nodes):
                children[move, branch] = _new_node(tree)
            return depth + 1
    return MAX_DEPTH


@inlined_kernel
def _select(node: Record, search: Search, particle: Record) -> int:
    """UCB1. Quitting is worth exactly 0, so it needs no exploring."""
    best, best_move = 0.0, QUIT
    bonus = search.exploration * math.sqrt(math.log(node.n_visits + 1))
    may_shoot = particle.has_arrow and smells(particle, search.model)
    for move in range(N_MOVES if may_shoot else SHOT):
        if TURNS_NEEDED[move % 4] + 2 > particle.steps:
            continue
        if node.visits[move] == 0:
            return move
        bound = node.values[move] + bonus / math.sqrt(node.visits[move])
        if bound > best:
            best, best_move = bound, move
    return best_move


@inlined_kernel
def _back_up(tree: Tree, depth: int, total: float) -> None:
    for level in range(depth - 1, -1, -1):
        taken = tree.path[level]
        node = tree.nodes[taken.node]
        total += taken.reward
        node.n_visits += 1
        node.visits[taken.move] += 1
        node.values[taken.move] += (total / taken.unfound - node.values[taken.move]) / node.visits[taken.move]


@inlined_kernel
def _new_node(tree: Tree) -> int:
    node = tree.nodes[tree.n_nodes[0]]
    node.n_visits = 0
    for move in range(N_MOVES + 1):
        node.visits[move] = node.values[move] = 0
    for move in range(N_MOVES):
        for branch in range(N_BRANCHES):
            node.children[move, branch] = UNEXPANDED
    tree.n_nodes[0] += 1
    return tree.n_nodes[0] - 1

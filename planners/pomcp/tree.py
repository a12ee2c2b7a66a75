"""The search tree, in preallocated arrays, and the simulations that grow it.

A node is a history of macro-actions and percepts. Each simulation draws a state from the belief, descends the
tree by UCB1, adds at most one node, rolls out from there, and backs up the return along its path.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from belief.factored import Components
from belief.model import BeliefModel
from planners.macro_actions import N_BRANCHES, N_MACROS, SHOT, TURNS_NEEDED
from planners.pomcp.particle import Particle, branch_of, draw_from, particle_dtype, play_macro, smells
from planners.pomcp.rollout import rollout
from wumpus.jit.kernels import Array, Record, inlined_kernel, kernel
from wumpus.jit.structs import Struct

MAX_NODES = 250_000  # 100 MB; a full tree stops growing, and the simulations go on
MAX_DEPTH = 64

# A new node tries every macro-action, fatal ones too, and that drags down the means above it. So a
# macro-action gets nodes below it only after this many visits, whose rollouts then outweigh those trials.
EXPAND_AFTER = 100

ROOT = 0
UNEXPANDED = 0  # the root is nobody's child
QUIT = N_MACROS  # the macro-action that stops for good

NODE = np.dtype(
    [
        ("n_visits", np.int64),
        ("visits", np.float64, (N_MACROS + 1,)),  # of each macro-action, and of QUIT
        ("values", np.float64, (N_MACROS + 1,)),  # mean return, given that the gold is unfound at this node
        ("children", np.int32, (N_MACROS, N_BRANCHES)),
    ],
    align=True,
)

# One step of a simulation's path. `unfound` is the particle's, before the macro-action.
_STEP = np.dtype([("node", np.int64), ("macro", np.int64), ("reward", np.float64), ("unfound", np.float64)])


@dataclass(frozen=True)
class Tree(Struct):
    """The nodes, and the memory of the simulation in progress. For one thread."""

    nodes: Array  # [node]
    n_nodes: Array  # [1]
    path: Array  # [depth] of _STEP
    particle: Array  # [1]


@dataclass(frozen=True)
class Parameters(Struct):
    """What stays the same throughout a search."""

    model: BeliefModel
    exploration: float  # UCB1's constant, in points
    discount: float  # for each step


def new_tree(n_nodes: int, model: BeliefModel) -> Tree:
    """Return an empty tree with room for this many nodes, up to MAX_NODES. `clear` gives it a root."""
    return Tree(
        nodes=np.zeros(min(n_nodes, MAX_NODES), NODE),
        n_nodes=np.zeros(1, np.int64),
        path=np.zeros(MAX_DEPTH, _STEP),
        particle=np.zeros(1, particle_dtype(model.only.dtype)),
    )


@kernel
def clear(tree: Tree, seed: int) -> None:
    """Cut the tree back to a bare root, and seed the simulations to come."""
    tree.n_nodes[0] = 0
    tree.particle[0].seed = seed
    tree.particle[0].n_draws = 0
    _new_node(tree)


@kernel
def simulate(
    tree: Tree, parameters: Parameters, components: Components, cumulative: Array, steps: int, n: int
) -> None:
    """Grow the tree by `n` simulations of up to `steps` steps. `cumulative` adds up the belief's weights."""
    particle = tree.particle[0]
    for _ in range(n):
        draw_from(particle, components, cumulative, parameters.model, steps)
        depth = _descend(tree, parameters, particle)
        _back_up(tree, depth, rollout(particle, parameters.model, parameters.discount))


@inlined_kernel
def _descend(tree: Tree, parameters: Parameters, particle: Particle) -> int:
    """Play down the tree and add at most one node. Return the length of the path."""
    node = ROOT
    for depth in range(MAX_DEPTH):
        macro = _select(tree.nodes[node], parameters, particle)
        taken = tree.path[depth]
        taken.node = node
        taken.macro = macro
        taken.reward = 0.0
        taken.unfound = particle.unfound
        if macro == QUIT:
            particle.steps = 0
            return depth + 1
        taken.reward, event = play_macro(particle, parameters.model, parameters.discount, macro)
        if particle.steps <= 1 or particle.unfound == 0:
            return depth + 1
        children = tree.nodes[node].children
        branch = branch_of(particle, parameters.model, event)
        node = children[macro, branch]
        if node == UNEXPANDED:
            if tree.nodes[taken.node].visits[macro] >= EXPAND_AFTER and tree.n_nodes[0] < len(tree.nodes):
                children[macro, branch] = _new_node(tree)
            return depth + 1
    return MAX_DEPTH


@inlined_kernel
def _select(node: Record, parameters: Parameters, particle: Particle) -> int:
    """Return the macro-action to try, by UCB1 (Auer, Cesa-Bianchi and Fischer, 2002)."""
    best_macro = QUIT  # which is worth exactly 0, and so needs no exploring
    best_ucb = 0.0
    bonus = parameters.exploration * math.sqrt(math.log(node.n_visits + 1))
    may_shoot = particle.arrows > 0 and smells(particle, parameters.model)
    for macro in range(N_MACROS if may_shoot else SHOT):
        if TURNS_NEEDED[macro % 4] + 2 > particle.steps:  # no time for it and a GRAB
            continue
        if node.visits[macro] == 0:
            return macro
        ucb = node.values[macro] + bonus / math.sqrt(node.visits[macro])
        if ucb > best_ucb:
            best_macro = macro
            best_ucb = ucb
    return best_macro


@inlined_kernel
def _back_up(tree: Tree, depth: int, total: float) -> None:
    """Add the simulation's return to the running means on its path. `total` begins as the rollout's."""
    for level in range(depth - 1, -1, -1):
        taken = tree.path[level]
        node = tree.nodes[taken.node]
        total += taken.reward
        node.n_visits += 1
        node.visits[taken.macro] += 1
        error = total / taken.unfound - node.values[taken.macro]
        node.values[taken.macro] += error / node.visits[taken.macro]


@inlined_kernel
def _new_node(tree: Tree) -> int:
    """Clear the next free node, and return its index."""
    node = tree.nodes[tree.n_nodes[0]]
    node.n_visits = 0
    for macro in range(N_MACROS + 1):
        node.visits[macro] = 0
        node.values[macro] = 0
    for macro in range(N_MACROS):
        for branch in range(N_BRANCHES):
            node.children[macro, branch] = UNEXPANDED
    tree.n_nodes[0] += 1
    return tree.n_nodes[0] - 1

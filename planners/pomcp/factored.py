"""pomcp's fast simulations, on the bit masks of the factored belief.

They only explore, and their returns are gains over leaving now. Where the tree ends, the rollout policy walks
to the nearest new square that is safe. If there is none it shoots into a stench, and otherwise it stops. It
judges safety by what the simulated percepts have shown, and not by the drawn world.
"""

from __future__ import annotations

from typing import TypeGuard

from belief import WumpusBelief
from belief.bitset import Mask, has
from belief.factored import Components
from belief.model import BeliefModel, around
from planners.assumptions import has_searchable_rewards
from planners.macro_actions import N_MACROS, SHOT, STOP, TURNS_NEEDED
from planners.pomcp.particle import Particle, draw_from, observation_of, play_macro, smells
from planners.pomcp.tree import (
    MAX_DEPTH,
    NO_PREFERENCE,
    NONE,
    QUIT,
    ROOT,
    Tree,
    back_up,
    descend,
    note_step,
    select,
)
from wumpus.board import WALL
from wumpus.coverage import BASIC_SETTINGS, Coverage
from wumpus.dynamics import way_of
from wumpus.jit.kernels import Array, inlined_kernel, kernel, widen
from wumpus.terms import LEFT_TURN, RIGHT_TURN, Slip

COVERAGE = Coverage(
    "pomcp's factored simulation", BASIC_SETTINGS | {"walls"}, limits={"rewards": has_searchable_rewards}
)

_BY_FEWEST_TURNS = (0, LEFT_TURN, RIGHT_TURN, 2)


def covers(belief: object) -> TypeGuard[WumpusBelief]:
    """Whether these simulations can take a belief."""
    return isinstance(belief, WumpusBelief) and belief.is_factored and COVERAGE.covers(belief.rules)


@kernel
def simulate(
    tree: Tree,
    model: BeliefModel,
    discount: float,
    particles: Array,
    components: Components,
    cumulative: Array,
    steps: int,
    n: int,
) -> None:
    """Grow the tree by `n` simulations of up to `steps` steps. `cumulative` adds up the belief's weights."""
    particle = particles[0]
    for _ in range(n):
        draw_from(particle, components, cumulative, model, steps)
        depth = _play_down_the_tree(tree, particle, model, discount)
        back_up(tree, depth, _rollout(particle, model, discount), 0.0)


@inlined_kernel
def _play_down_the_tree(tree: Tree, particle: Particle, model: BeliefModel, discount: float) -> int:
    """Play until the exploring ends or leaves the tree, and return the length of the path."""
    node = widen(ROOT)
    for depth in range(MAX_DEPTH):
        macro = select(tree, node, _allowed_macros(particle, model), widen(NO_PREFERENCE))
        weight = particle.unfound
        if macro == QUIT:
            note_step(tree, depth, node, macro, weight, 0.0)
            particle.steps = 0
            return depth + 1
        reward, event = play_macro(particle, model, discount, macro)
        note_step(tree, depth, node, macro, weight, reward)
        if particle.steps <= 1 or particle.unfound == 0:
            return depth + 1
        node = descend(tree, node, macro, observation_of(particle, model, event))
        if node == NONE:
            return depth + 1
    return MAX_DEPTH


@inlined_kernel
def _allowed_macros(particle: Particle, model: BeliefModel) -> int:
    """Return a bit for QUIT, and for each step, or shot into a stench, that leaves time for a GRAB."""
    allowed = 1 << QUIT
    may_shoot = particle.arrows > 0 and smells(particle, model)
    for macro in range(N_MACROS if may_shoot else SHOT):
        if TURNS_NEEDED[macro % 4] + 2 <= particle.steps:
            allowed |= 1 << macro
    return allowed


@inlined_kernel
def _rollout(particle: Particle, model: BeliefModel, discount: float) -> float:
    """Play until the policy stops or the steps run out, and return the sum of the weighted rewards."""
    total = 0.0
    while particle.steps > 1:
        macro = _cautious_macro(particle, model)
        if macro == STOP or TURNS_NEEDED[macro % 4] + 2 > particle.steps:
            break
        reward, _ = play_macro(particle, model, discount, macro)
        total += reward
    return total


@inlined_kernel
def _cautious_macro(particle: Particle, model: BeliefModel) -> int:
    """Return the policy's next macro-action, or STOP."""
    suspects = particle.pit_suspects | particle.wumpus_suspects
    beside = model.neighbours[particle.square]

    # Breadth-first search from the new, safe squares through safe ones, until it reaches the agent.
    reached = model.only[particle.square]
    ring = particle.unvisited & ~suspects
    while ring:
        if ring & beside:
            for turns in _BY_FEWEST_TURNS:
                faced = (particle.heading + turns) % 4
                if _leads_into(particle, model, faced, ring) and _is_steady(particle, model, faced, suspects):
                    return turns
        reached |= ring
        ring = around(model, ring) & ~suspects & ~reached

    if particle.arrows and smells(particle, model):
        for turns in _BY_FEWEST_TURNS:
            if _leads_into(particle, model, (particle.heading + turns) % 4, particle.wumpus_suspects):
                return SHOT + turns
    return STOP


@inlined_kernel
def _is_steady(particle: Particle, model: BeliefModel, faced: int, suspects: Mask) -> bool:
    """Whether a step that way could not slip onto a suspect square."""
    if model.rules.slip_chances[particle.candidate, Slip.AHEAD.value] == 1:
        return True
    return not (
        _leads_into(particle, model, way_of(faced, Slip.LEFT.value), suspects)
        or _leads_into(particle, model, way_of(faced, Slip.RIGHT.value), suspects)
    )


@inlined_kernel
def _leads_into(particle: Particle, model: BeliefModel, way: int, squares: Mask) -> bool:
    """Whether the square beside the agent in this direction is one of these."""
    target = model.rules.adjacent_on[particle.board, particle.square, way]
    return target != WALL and has(squares, target)

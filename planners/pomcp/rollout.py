"""The rollout policy, which plays on where the tree ends.

It walks to the nearest new square that is safe. If there is none it shoots into a stench, and otherwise it
stops. It judges safety by what the simulated percepts have shown, and not by the drawn world.
"""

from __future__ import annotations

from belief.bitset import Mask, has
from belief.model import BeliefModel, around
from planners.macro_actions import SHOT, STOP, TURNS_NEEDED
from planners.pomcp.particle import Particle, play_macro, smells
from wumpus.board import WALL
from wumpus.dynamics import way_of
from wumpus.jit.kernels import inlined_kernel
from wumpus.terms import LEFT_TURN, RIGHT_TURN, Slip

_BY_FEWEST_TURNS = (0, LEFT_TURN, RIGHT_TURN, 2)


@inlined_kernel
def rollout(particle: Particle, model: BeliefModel, discount: float) -> float:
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

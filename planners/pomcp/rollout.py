"""The rollout policy: walk to the nearest new, safe square, shoot when stuck in a stench, else stop."""

from __future__ import annotations

from belief.bitset import Mask, has
from belief.model import BeliefModel, around
from planners.macro_actions import SHOT, STOP, TURNS_NEEDED
from planners.pomcp.particle import Particle, play, smells
from wumpus.board import WALL
from wumpus.dynamics import way_of
from wumpus.jit.kernels import inlined_kernel
from wumpus.terms import LEFT_TURN, RIGHT_TURN, Slip

_BY_FEWEST_TURNS = (0, LEFT_TURN, RIGHT_TURN, 2)


@inlined_kernel
def rollout(particle: Particle, model: BeliefModel, discount: float) -> float:
    total = 0.0
    while particle.steps > 1:
        macro = _cautious_macro(particle, model)
        if macro == STOP or TURNS_NEEDED[macro % 4] + 2 > particle.steps:
            break
        total += play(particle, model, discount, macro)[0]
    return total


@inlined_kernel
def _cautious_macro(particle: Particle, model: BeliefModel) -> int:
    suspects, beside = particle.pit_suspects | particle.wumpus_suspects, model.neighbours[particle.square]
    # Breadth-first search from the new, safe squares through safe ones, until it reaches the agent.
    reached, ring = model.only[particle.square], particle.unvisited & ~suspects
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
    """Whether no slip could end on a suspect square."""
    return model.rules.slip_chances[particle.candidate, 0] == 1 or not (
        _leads_into(particle, model, way_of(faced, Slip.LEFT.value), suspects)
        or _leads_into(particle, model, way_of(faced, Slip.RIGHT.value), suspects)
    )


@inlined_kernel
def _leads_into(particle: Particle, model: BeliefModel, way: int, squares: Mask) -> bool:
    target = model.rules.adjacent_on[particle.board, particle.square, way]
    return target != WALL and has(squares, target)

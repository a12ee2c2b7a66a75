"""The rollout policy: walk to the nearest new, safe square, shoot when stuck in a stench, else stop."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief._masks import has, only
from belief._model import Model
from planners._moves import SHOT, STOP, TURNS_NEEDED
from planners._pomcp.particle import play, smells
from wumpus import Heading
from wumpus._board import WALL
from wumpus._jit import Record, inlined_kernel
from wumpus._rules import Rewards
from wumpus._terms import LEFT_TURN, RIGHT_TURN

_BY_FEWEST_TURNS = (0, LEFT_TURN, RIGHT_TURN, 2)


class Edges(NamedTuple):
    """The board's width, and the masks of the squares that have a neighbour to the north and to the east."""

    width: int
    north: int
    east: int


def edges_of(model: Model) -> Edges:
    north, east, _, _ = (model.adjacent != WALL).T @ (1 << np.arange(len(model.adjacent), dtype=np.int64))
    return Edges(int(model.adjacent[0, Heading.NORTH]), int(north), int(east))


@inlined_kernel
def rollout(particle: Record, model: Model, edges: Edges, rewards: Rewards, discount: float) -> float:
    total = 0.0
    while particle.steps > 1:
        move = _cautious_move(particle, model, edges)
        if move == STOP or TURNS_NEEDED[move % 4] + 2 > particle.steps:
            break
        total += play(particle, model, rewards, discount, move)[0]
    return total


@inlined_kernel
def _cautious_move(particle: Record, model: Model, edges: Edges) -> int:
    suspects, beside = particle.pit_suspects | particle.wumpus_suspects, model.neighbours[particle.square]
    # Spread out from the new, safe squares through safe ones, until the wave laps at the agent's feet.
    reached, wave = only(particle.square), particle.unvisited & ~suspects
    while wave:
        if wave & beside:
            for turns in _BY_FEWEST_TURNS:
                faced = (particle.heading + turns) % 4
                if _leads_into(particle, model, faced, wave) and _is_steady(particle, model, faced, suspects):
                    return turns
        reached |= wave
        wave = _around(edges, wave) & ~suspects & ~reached
    if particle.has_arrow and smells(particle, model):
        for turns in _BY_FEWEST_TURNS:
            if _leads_into(particle, model, (particle.heading + turns) % 4, particle.wumpus_suspects):
                return SHOT + turns
    return STOP


@inlined_kernel
def _is_steady(particle: Record, model: Model, faced: int, suspects: int) -> bool:
    """Whether no slip could end on a suspect square."""
    return model.slip_chances[particle.candidate, 0] == 1 or not (
        _leads_into(particle, model, (faced + LEFT_TURN) % 4, suspects)
        or _leads_into(particle, model, (faced + RIGHT_TURN) % 4, suspects)
    )


@inlined_kernel
def _leads_into(particle: Record, model: Model, way: int, squares: int) -> bool:
    target = model.adjacent[particle.square, way]
    return target != WALL and has(squares, target)


@inlined_kernel
def _around(edges: Edges, squares: int) -> int:
    vertical = (squares & edges.north) << edges.width | (squares >> edges.width) & edges.north
    return vertical | (squares & edges.east) << 1 | (squares >> 1) & edges.east

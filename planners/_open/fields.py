"""A chart's field: the value of each square and heading to an agent that is told its square as it goes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief._filter import meet_pits, meet_wumpus
from belief._masks import Mask, by_value, count, first, has, without_first
from belief._model import Model, around
from belief._parts import UNSEEN
from belief._queries import fill_safeties
from planners._open.outlook import Outlook, prospect
from wumpus._board import WALL
from wumpus._jit import Array, Record, allocating_kernel, kernel, widen
from wumpus._terms import CARRIED, LEFT_TURN, RIGHT_TURN, SLIP_TURNS

_SETTLED = 0.05  # points
_MAX_SWEEPS = 400


class Terms(NamedTuple):
    """What the agent is after, and what things cost it."""

    step: float
    death: float
    gold: float
    waiting: float  # for doing nothing until the game ends
    horizon: int  # the steps that may go into exploring; with none, the agent only leaves


class Ground(NamedTuple):
    squares: Array  # those that may be walked on
    landings: (
        Array  # [square, way]: where a step ends; it stays put at a wall, or if it would leave the ground
    )
    survival: Array  # [square, way]
    slip_chances: Array  # [slip]


@allocating_kernel
def fill_field(part: Record, model: Model, outlook: Outlook, terms: Terms, field: Array) -> None:
    """[square, heading]: the value of standing on a visited square, or of stepping onto a new one."""
    safeties = np.empty(len(model.only))
    fill_safeties(part, model, safeties)
    ground = _ground_of(part, model, _walkable(part, model), safeties)
    laden = np.empty_like(field)
    _fill(field, terms.waiting)
    _fill(laden, terms.waiting if model.classic else terms.gold)
    exploring = part.gold_at == UNSEEN and terms.horizon >= 2
    if model.classic:
        _fill(field[part.start :][:1], terms.gold if part.gold_at == CARRIED else terms.step)
        _settle(ground, terms, field)
    if model.classic and (exploring or part.gold_at >= 0):
        _fill(laden[part.start :][:1], terms.gold)
        _settle(ground, terms, laden)
    grab = terms.step if model.classic else 0.0
    if part.gold_at >= 0:
        for heading in range(4):
            field[part.gold_at, heading] = max(
                field[part.gold_at, heading], grab + laden[part.gold_at, heading]
            )
        _settle(ground, terms, field)

    frontier = around(model, part.visited) & ~part.visited
    while frontier:
        square, frontier = first(frontier), without_first(frontier)
        safe, glitter, gain = safeties[square], 0.0, 0.0
        if exploring and safe > 0:
            glitter, gain = 1 / count(part.gold), _prospect_beyond(part, model, outlook, terms, square)
        for heading in range(4):
            alive = glitter * (grab + laden[square, heading]) + (1 - glitter) * (
                field[square, heading] + gain
            )
            field[square, heading] = safe * alive + (1 - safe) * (terms.death - terms.step)
    if exploring:
        _settle(_explored_ground(part, model), terms, field)


@kernel
def _fill(field: Array, value: float) -> None:
    for row in field:
        row[0] = row[1] = row[2] = row[3] = value


@kernel
def _walkable(part: Record, model: Model) -> Mask:
    """The visited squares and those beside them; or all, if those hold no way home."""
    near = part.visited | around(model, part.visited)
    reached = by_value(model.only[part.square])
    while around(model, reached) & near & ~reached:
        reached |= around(model, reached) & near
    goal = widen(part.start if part.gold_at < 0 else part.gold_at)
    return reached if has(reached, widen(part.start)) and has(reached, goal) else reached | ~reached


@allocating_kernel
def _ground_of(part: Record, model: Model, walkable: Mask, safeties: Array) -> Ground:
    n_squares, n = len(model.only), 0
    squares, landings, survival = (
        np.empty(n_squares, np.int64),
        np.empty((n_squares, 4), np.int64),
        np.empty((n_squares, 4)),
    )
    for square in range(n_squares):
        if has(walkable, square):
            squares[n] = square
            n += 1
            for way, target in enumerate(model.adjacent[square]):
                landings[square, way] = target if target != WALL and has(walkable, target) else square
                survival[square, way] = 1.0 if target == WALL else safeties[target]
    return Ground(squares[:n], landings, survival, model.slip_chances[part.candidate])


@allocating_kernel
def _explored_ground(part: Record, model: Model) -> Ground:
    """The visited squares. A step off them ends the plan, at a value that has its risk in it already."""
    ground = _ground_of(part, model, by_value(part.visited), np.empty(len(model.only)))
    for square in ground.squares:
        for way, target in enumerate(model.adjacent[square]):
            ground.landings[square, way], ground.survival[square, way] = (
                square if target == WALL else target,
                1.0,
            )
    return ground


@kernel
def _settle(ground: Ground, terms: Terms, field: Array) -> None:
    """Value iteration in place, from below, sweeping to and fro."""
    squares = ground.squares
    for sweep in range(_MAX_SWEEPS):
        change = 0.0
        for i in range(len(squares)):
            square = squares[-1 - i if sweep % 2 else i]
            values = field[square]
            for heading in range(4):
                turned = terms.step + max(
                    values[(heading + LEFT_TURN) % 4], values[(heading + RIGHT_TURN) % 4]
                )
                best = max(turned, _forward(ground, terms, field, square, heading))
                change = max(change, best - values[heading])
                values[heading] = max(values[heading], best)
        if change < _SETTLED:
            return


@kernel
def _forward(ground: Ground, terms: Terms, field: Array, square: int, heading: int) -> float:
    value = 0.0
    for slip in range(len(SLIP_TURNS)):
        way = (heading + SLIP_TURNS[slip]) % 4
        safe, onward = ground.survival[square, way], terms.step + field[ground.landings[square, way], heading]
        value += ground.slip_chances[slip] * (safe * onward + (1 - safe) * terms.death)
    return value


@kernel
def _prospect_beyond(part: Record, model: Model, outlook: Outlook, terms: Terms, square: int) -> float:
    """The mean outlook over what a new square may feel like, given that the agent survives it."""
    total = survival = 0.0
    for feeling in range(4 if part.wumpus_alive else 2):
        outlook.imagined[0] = part
        child = outlook.imagined[0]
        child.mass, child.square = 1.0, square
        child.visited |= model.only[square]
        child.gold &= ~model.only[square]
        if part.wumpus_alive:
            meet_wumpus(child, model, square, feeling >= 2)
        if child.mass > 0:
            meet_pits(child, model, square, feeling % 2 == 1)
        if child.mass > 0:
            total += child.mass * prospect(outlook, child, model, terms.horizon - 2)
            survival += child.mass
    return total / survival if survival else 0.0

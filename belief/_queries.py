"""Kernels that read probabilities off a mixture of parts."""

from __future__ import annotations

import math

import numpy as np

from belief._masks import count, first, has, nth, only, without_first
from belief._model import Model
from belief._parts import n_worlds
from belief._pits import count_layouts, fits, nth_layout
from wumpus._board import WALL
from wumpus._jit import Array, Record, allocating_kernel, kernel
from wumpus._terms import SLIP_TURNS

MARGINALS = ("pit", "wumpus", "gold", "agent", "safe")
PIT, WUMPUS, GOLD, AGENT, SAFE = range(len(MARGINALS))


@kernel
def hazards(part: Record, model: Model, square: int) -> tuple[float, float]:
    """The probabilities, within one part, of a pit and of a live wumpus on a square."""
    pit = wumpus = 0.0
    if has(part.pits, square):
        pit = 1 - count_layouts(model, part.pits & ~only(square), part.breezy) / part.n_layouts
    if part.wumpus_alive and has(part.wumpus, square):
        wumpus = 1 / count(part.wumpus)
    return pit, wumpus


@kernel
def safety(part: Record, model: Model, square: int) -> float:
    pit, wumpus = hazards(part, model, square)
    return (1 - pit) * (1 - wumpus)


@kernel
def fill_marginals(parts: Array, model: Model, marginals: Array) -> None:
    """Fill a zeroed array of [marginal, square]."""
    total = 0.0
    for part in parts:
        total += part.mass
        marginals[AGENT, part.square] += part.mass
        for square in range(marginals.shape[1]):
            pit, wumpus = hazards(part, model, square)
            marginals[PIT, square] += part.mass * pit
            marginals[WUMPUS, square] += part.mass * wumpus
            marginals[SAFE, square] += part.mass * (1 - pit) * (1 - wumpus)
            if has(part.gold, square):
                marginals[GOLD, square] += part.mass / count(part.gold)
    # The total is 1 but for rounding. Dividing by it makes a certainty exactly 1.
    for row in marginals:
        for square in range(len(row)):
            row[square] /= total


@kernel
def risk_of_moving(parts: Array, model: Model) -> float:
    risk = total = 0.0
    for part in parts:
        for slip, turn in enumerate(SLIP_TURNS):
            mass = part.mass * model.slip_chances[part.candidate, slip]
            target = model.adjacent[part.square, (part.heading + turn) % 4]
            total += mass
            if target != WALL:
                risk += mass * (1 - safety(part, model, target))
    return risk / total


@kernel
def draw_world(parts: Array, model: Model, i: int, n: int, wumpus: int, gold: int) -> tuple[int, int, int]:
    """Pick from part `i`, by three large random numbers, a mask of pits, the wumpus and the gold."""
    part = parts[i]
    return (
        nth_layout(model, part.pits, part.breezy, n % part.n_layouts),
        nth(part.wumpus, wumpus % count(part.wumpus)),
        nth(part.gold, gold % count(part.gold)),
    )


@allocating_kernel
def entropy_of_worlds(parts: Array, model: Model) -> float:
    """The sum of -p log2 p over the worlds of these parts, which share a start and a first heading.

    Different paths can fit the same world, so the parts overlap and each world has to be added up.
    """
    n_squares = len(model.neighbours)
    suspects = 0
    for part in parts:
        suspects |= part.pits
    bits = 0.0
    for n in range(count_layouts(model, suspects, 0)):
        layout = nth_layout(model, suspects, 0, n)
        chances = np.zeros((n_squares, n_squares))  # [wumpus, gold]
        for part in parts:
            if fits(model, layout, part.pits, part.breezy):
                _spread(part, chances)
        for chance in chances.flat:
            if chance > 0:
                bits -= chance * math.log2(chance)
    return bits


@kernel
def _spread(part: Record, chances: Array) -> None:
    each = part.mass / n_worlds(part)
    lairs = part.wumpus
    while lairs:
        hoards = part.gold
        while hoards:
            chances[first(lairs), first(hoards)] += each
            hoards = without_first(hoards)
        lairs = without_first(lairs)

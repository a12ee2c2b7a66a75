"""Kernels that read probabilities off a mixture of parts."""

from __future__ import annotations

from belief._masks import count, has, nth
from belief._model import Model
from belief._parts import UNSEEN
from belief._pits import draw_layout, fill_pit_chances, pit_chance
from wumpus._board import WALL
from wumpus._dice import draw
from wumpus._jit import Array, Record, kernel
from wumpus._terms import CARRIED, SLIP_TURNS

MARGINALS = ("pit", "wumpus", "gold", "agent", "safe")
PIT, WUMPUS, GOLD, AGENT, SAFE = range(len(MARGINALS))


@kernel
def wumpus_chance(part: Record, square: int) -> float:
    return 1 / count(part.wumpus) if part.wumpus_alive and has(part.wumpus, square) else 0.0


@kernel
def hazards(part: Record, model: Model, square: int) -> tuple[float, float]:
    """The probabilities, within one part, of a pit and of a live wumpus on a square."""
    return pit_chance(model, part.pits, part.breezy, model.n_pits, square), wumpus_chance(part, square)


@kernel
def safety(part: Record, model: Model, square: int) -> float:
    pit, wumpus = hazards(part, model, square)
    return (1 - pit) * (1 - wumpus)


@kernel
def fill_safeties(part: Record, model: Model, safeties: Array) -> None:
    fill_pit_chances(model, part.pits, part.breezy, safeties)
    for square in range(len(safeties)):
        safeties[square] = (1 - safeties[square]) * (1 - wumpus_chance(part, square))


@kernel
def fill_marginals(parts: Array, model: Model, pits: Array, marginals: Array) -> None:
    """Fill a zeroed array of [marginal, square]. `pits` is room for one row."""
    total = 0.0
    for part in parts:
        total += part.mass
        marginals[AGENT, part.square] += part.mass
        if part.gold_at not in (UNSEEN, CARRIED):
            marginals[GOLD, part.gold_at] += part.mass
        fill_pit_chances(model, part.pits, part.breezy, pits)
        for square, pit in enumerate(pits):
            wumpus = wumpus_chance(part, square)
            marginals[PIT, square] += part.mass * pit
            marginals[WUMPUS, square] += part.mass * wumpus
            marginals[SAFE, square] += part.mass * (1 - pit) * (1 - wumpus)
            if part.gold_at == UNSEEN and has(part.gold, square):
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
def draw_worlds(parts: Array, model: Model, seeds: Array, pits: Array, wumpuses: Array, golds: Array) -> None:
    """Draw a world from each part: a mask of pits, and the squares of the wumpus and the gold."""
    for i, part in enumerate(parts):
        pits[i] = draw_layout(model, part.pits, part.breezy, draw(seeds[i], 0))
        wumpuses[i] = nth(part.wumpus, draw(seeds[i], 1) % count(part.wumpus))
        golds[i] = nth(part.gold, draw(seeds[i], 2) % count(part.gold))

"""One simulated game: a world drawn from the belief, with what the percepts in it have shown so far.

The gold is not drawn. It is equally likely on every unvisited square and changes nothing until it is found,
so each new square pays its share of the prize, and `unfound` weighs what follows. That keeps the expected
return and removes most of its variance.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from belief._masks import count, emptied, has, nth
from belief._model import Model
from belief._pits import draw_layout
from planners._moves import EVENT, SHOT, TURNS_NEEDED
from wumpus._board import WALL
from wumpus._dice import draw, uniform
from wumpus._jit import Array, Record, inlined_kernel
from wumpus._rules import Rewards
from wumpus._terms import BREEZE, SLIP_TURNS, STENCH

_SLIP_PRICE = 60.0  # steps that a square of the way home is worth, with its risks, if every move slips


def particle_dtype(mask: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(
        [
            ("pits", mask),  # these two masks are the hidden truth; the wumpus's is empty once it is dead
            ("wumpus", mask),
            ("unvisited", mask),  # these three are what the path has shown
            ("pit_suspects", mask),
            ("wumpus_suspects", mask),
            ("square", np.int64),
            ("start", np.int64),
            ("heading", np.int64),
            ("has_arrow", np.int64),
            ("candidate", np.int64),
            ("steps", np.int64),  # left; 0 once the game is over
            (
                "unfound",
                np.float64,
            ),  # the probability that the gold has not been found yet, times the discount
            ("seed", np.int64),
            ("rolls", np.int64),
        ],
        align=True,
    )


@inlined_kernel
def roll(particle: Record) -> float:
    particle.rolls += 1
    return uniform(particle.seed, particle.rolls)


@inlined_kernel
def draw_from(particle: Record, parts: Array, cumulative: Array, model: Model, steps: int) -> None:
    """Make this particle an exact draw from the belief."""
    low, high, target = 0, len(parts) - 1, roll(particle)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if cumulative[middle] <= target else (low, middle)
    part = parts[low]
    particle.rolls += 1
    particle.pits = draw_layout(model, part.pits, part.breezy, draw(particle.seed, particle.rolls))
    lairs = part.wumpus if part.wumpus_alive else emptied(part.wumpus)
    particle.wumpus = model.only[nth(lairs, int(roll(particle) * count(lairs)))] if lairs else lairs
    particle.unvisited, particle.pit_suspects, particle.wumpus_suspects = part.gold, part.pits, lairs
    particle.square, particle.heading, particle.has_arrow = part.square, part.heading, part.has_arrow
    particle.candidate, particle.start, particle.steps, particle.unfound = (
        part.candidate,
        part.start,
        steps,
        1.0,
    )


@inlined_kernel
def smells(particle: Record, model: Model) -> bool:
    return bool(particle.wumpus & model.neighbours[particle.square])


@inlined_kernel
def play(particle: Record, model: Model, rewards: Rewards, discount: float, move: int) -> tuple[float, int]:
    """Make a move. Returns its reward, weighted by `unfound`, and the branch of its percept."""
    turns = TURNS_NEEDED[move % 4]
    particle.heading = (particle.heading + move) % 4
    particle.steps -= turns + 1
    for _ in range(turns):
        particle.unfound *= discount
    weight, way_home = particle.unfound, _way_home(particle, model, rewards)
    reward, event = _shoot(particle, model, rewards) if move >= SHOT else _step(particle, model, rewards)
    reward += _way_home(particle, model, rewards) - way_home
    particle.unfound *= discount
    stench = STENCH if smells(particle, model) else 0
    breeze = BREEZE if particle.pits & model.neighbours[particle.square] else 0
    return weight * (turns * rewards.step + reward), stench | breeze | event


@inlined_kernel
def _way_home(particle: Record, model: Model, rewards: Rewards) -> float:
    """A guess at the score of leaving now. Each move pays the change in it, so quitting stays worth 0."""
    if (
        not model.classic
        or particle.square == particle.start
        or has(particle.pits | particle.wumpus, particle.square)
    ):
        return 0.0
    (y, x), (home_y, home_x) = divmod(particle.square, model.width), divmod(particle.start, model.width)
    slip = 1 - model.slip_chances[particle.candidate, 0]
    distance = abs(x - home_x) + abs(y - home_y)
    hazards = count((particle.pits | particle.wumpus) & model.neighbours[particle.square])
    return distance * (1 + _SLIP_PRICE * slip) * rewards.step + hazards * slip / 3 * rewards.death


@inlined_kernel
def _shoot(particle: Record, model: Model, rewards: Rewards) -> tuple[float, int]:
    line = model.line_of_fire[particle.square, particle.heading]
    particle.has_arrow = 0
    if particle.wumpus & line:
        particle.wumpus = particle.wumpus_suspects = emptied(line)
        return rewards.arrow, EVENT
    particle.wumpus_suspects &= ~line
    return rewards.arrow, 0


@inlined_kernel
def _step(particle: Record, model: Model, rewards: Rewards) -> tuple[float, int]:
    ahead, left, _ = model.slip_chances[particle.candidate]
    luck = roll(particle) if ahead < 1 else 0.0
    slip = (luck >= ahead) + (luck >= ahead + left)
    square = model.adjacent[particle.square, (particle.heading + SLIP_TURNS[slip]) % 4]
    if square == WALL:
        return rewards.step, EVENT
    particle.square = square
    if has(particle.pits | particle.wumpus, square):
        particle.steps = 0
        return rewards.death, 0
    if not has(particle.unvisited, square):
        return rewards.step, 0

    gold_chance = 1 / count(particle.unvisited)
    here, around = model.only[square], model.neighbours[square]
    particle.unfound *= 1 - gold_chance
    particle.unvisited &= ~here
    particle.pit_suspects &= ~here if particle.pits & around else ~(here | around)
    particle.wumpus_suspects &= around if particle.wumpus & around else ~(here | around)
    return rewards.step + (gold_chance * rewards.gold if particle.steps else 0.0), 0

"""One simulated game: a world drawn from the belief, with what the percepts in it have shown so far.

The gold is not drawn. It is equally likely on every unvisited square and changes nothing until it is found,
so each new square pays its share of the prize, and `unfound` weighs what follows. That keeps the expected
return and removes most of its variance.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from belief.bitset import count, emptied, has, nth
from belief.hazards import draw_layout
from belief.model import BeliefModel
from planners.macro_actions import EVENT, SHOT, TURNS_NEEDED
from wumpus.board import WALL
from wumpus.presets import Rewards
from wumpus.support.jit import Array, Record, inlined_kernel
from wumpus.support.random_streams import draw, uniform
from wumpus.terms import BREEZE, SLIP_TURNS, STENCH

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
            ("n_draws", np.int64),
        ],
        align=True,
    )


@inlined_kernel
def next_uniform(particle: Record) -> float:
    particle.n_draws += 1
    return uniform(particle.seed, particle.n_draws)


@inlined_kernel
def draw_from(particle: Record, components: Array, cumulative: Array, model: BeliefModel, steps: int) -> None:
    """Make this particle an exact draw from the belief."""
    low, high, target = 0, len(components) - 1, next_uniform(particle)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if cumulative[middle] <= target else (low, middle)
    component = components[low]
    particle.n_draws += 1
    particle.pits = draw_layout(
        model, component.pits, component.breezy, draw(particle.seed, particle.n_draws)
    )
    wumpus_squares = component.wumpus if component.wumpus_alive else emptied(component.wumpus)
    particle.wumpus = (
        model.only[nth(wumpus_squares, int(next_uniform(particle) * count(wumpus_squares)))]
        if wumpus_squares
        else wumpus_squares
    )
    particle.unvisited, particle.pit_suspects, particle.wumpus_suspects = (
        component.gold,
        component.pits,
        wumpus_squares,
    )
    particle.square, particle.heading, particle.has_arrow = (
        component.square,
        component.heading,
        component.has_arrow,
    )
    particle.candidate, particle.start, particle.steps, particle.unfound = (
        component.candidate,
        component.start,
        steps,
        1.0,
    )


@inlined_kernel
def smells(particle: Record, model: BeliefModel) -> bool:
    return bool(particle.wumpus & model.neighbours[particle.square])


@inlined_kernel
def play(
    particle: Record, model: BeliefModel, rewards: Rewards, discount: float, macro: int
) -> tuple[float, int]:
    """Make a move. Returns its reward, weighted by `unfound`, and the branch of its percept."""
    turns = TURNS_NEEDED[macro % 4]
    particle.heading = (particle.heading + macro) % 4
    particle.steps -= turns + 1
    for _ in range(turns):
        particle.unfound *= discount
    scale, way_home = particle.unfound, _way_home(particle, model, rewards)
    reward, event = _shoot(particle, model, rewards) if macro >= SHOT else _step(particle, model, rewards)
    reward += _way_home(particle, model, rewards) - way_home
    particle.unfound *= discount
    stench = STENCH if smells(particle, model) else 0
    breeze = BREEZE if particle.pits & model.neighbours[particle.square] else 0
    return scale * (turns * rewards.step + reward), stench | breeze | event


@inlined_kernel
def _way_home(particle: Record, model: BeliefModel, rewards: Rewards) -> float:
    """A guess at the score of leaving now. Each move pays the change in it, so quitting stays worth 0."""
    if (
        not model.classic
        or particle.square == particle.start
        or has(particle.pits | particle.wumpus, particle.square)
    ):
        return 0.0
    (y, x), (home_y, home_x) = divmod(particle.square, model.width), divmod(particle.start, model.width)
    slip = 1 - model.rules.slip_chances[particle.candidate, 0]
    distance = abs(x - home_x) + abs(y - home_y)
    hazards = count((particle.pits | particle.wumpus) & model.neighbours[particle.square])
    return distance * (1 + _SLIP_PRICE * slip) * rewards.step + hazards * slip / 3 * rewards.death


@inlined_kernel
def _shoot(particle: Record, model: BeliefModel, rewards: Rewards) -> tuple[float, int]:
    line = model.line_of_fire[particle.square, particle.heading]
    particle.has_arrow = 0
    if particle.wumpus & line:
        particle.wumpus = particle.wumpus_suspects = emptied(line)
        return rewards.arrow, EVENT
    particle.wumpus_suspects &= ~line
    return rewards.arrow, 0


@inlined_kernel
def _step(particle: Record, model: BeliefModel, rewards: Rewards) -> tuple[float, int]:
    ahead, left, _ = model.rules.slip_chances[particle.candidate]
    u = next_uniform(particle) if ahead < 1 else 0.0
    slip = (u >= ahead) + (u >= ahead + left)
    square = model.rules.adjacent[particle.square, (particle.heading + SLIP_TURNS[slip]) % 4]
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

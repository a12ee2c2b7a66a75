"""One simulated game: a state drawn from the belief, with what the percepts in it have shown so far.

The gold is not drawn, which is Rao-Blackwellisation. It is equally likely on every unvisited square and
changes nothing until it is found, so each new square pays its share of the prize. Where one gold is left,
finding it ends the search, so `unfound` weighs what follows. That keeps the expected return and removes most
of its variance.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from belief.bitset import by_value, count, emptied, has
from belief.factored import Components, golds_of
from belief.model import BeliefModel
from belief.queries import draw_things, gold_chance
from planners.assumptions import must_climb
from planners.macro_actions import EVENT, SHOT, TURNS_NEEDED
from wumpus.dynamics import GO_FORWARD, HAS_DEAD_WUMPUS, HAS_PIT, HAS_WUMPUS, SHOOT, act, draw_slip, sense
from wumpus.jit.kernels import Array, Record, inlined_kernel
from wumpus.support.random_streams import draw, uniform
from wumpus.terms import BREEZE, RUNNING, STENCH

_SLIP_PRICE = 60.0  # steps that a square of the way home is worth, with its risks, if every move slips

_ONE_LEFT = -1.0  # in place of a gold's chance

_STATE = (
    "board",
    "square",
    "heading",
    "exit",
    "arrows",
    "golds_held",
    "golds_left",
    "wumpuses_left",
    "outcome",
)

Particle = Record  # with the fields of `particle_dtype`


def particle_dtype(mask: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(
        [
            *((name, np.int64) for name in _STATE),
            ("cave", np.uint8, (8 * mask.itemsize,)),
            ("pits", mask),
            ("wumpuses", mask),  # the live ones
            ("unvisited", mask),  # these three are what the path has shown
            ("pit_suspects", mask),
            ("wumpus_suspects", mask),
            ("candidate", np.int64),
            ("steps", np.int64),  # left; 0 once the game is over
            ("unfound", np.float64),  # the chance that the gold is not found yet, times the discount
            ("gold_chance", np.float64),  # on each new square, unless one gold is left
            ("has_one_wumpus", np.bool_),  # by the rules and the screams, so that a stench confines it
            ("seed", np.int64),
            ("n_draws", np.int64),
        ],
        align=True,
    )


@inlined_kernel
def next_uniform(particle: Particle) -> float:
    particle.n_draws += 1
    return uniform(particle.seed, particle.n_draws)


@inlined_kernel
def draw_from(
    particle: Particle, components: Components, cumulative: Array, model: BeliefModel, steps: int
) -> None:
    """Make this particle an exact draw from the belief. `cumulative` adds up the components' weights."""
    low, high, u = 0, len(components) - 1, next_uniform(particle)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if cumulative[middle] <= u else (low, middle)
    component = components[low]
    particle.n_draws += 1
    particle.pits, wumpuses, _ = draw_things(component, model, draw(particle.seed, particle.n_draws))
    particle.wumpuses = wumpuses if component.wumpus_alive else emptied(wumpuses)  # dead ones bear on nothing
    for square in range(len(model.only)):
        particle.cave[square] = HAS_PIT * has(particle.pits, square) | HAS_WUMPUS * has(
            particle.wumpuses, square
        )
    particle.wumpuses_left, particle.arrows = count(particle.wumpuses), component.arrows
    particle.square, particle.heading, particle.exit = component.square, component.heading, component.exit
    particle.board, particle.golds_left, particle.outcome = component.board, 1, RUNNING
    particle.golds_held, particle.has_one_wumpus = component.golds_held, component.n_wumpuses == 1
    particle.gold_chance = _ONE_LEFT if component.n_golds == 1 else gold_chance(component, model)
    particle.unvisited, particle.pit_suspects = golds_of(component, model).suspects, component.pits
    particle.wumpus_suspects = component.wumpus if component.wumpus_alive else emptied(component.wumpus)
    particle.candidate, particle.steps, particle.unfound = component.candidate, steps, 1.0


@inlined_kernel
def smells(particle: Particle, model: BeliefModel) -> bool:
    """Whether a live wumpus is beside the agent."""
    return bool(model.neighbours[particle.square] & particle.wumpuses)


@inlined_kernel
def play(particle: Particle, model: BeliefModel, discount: float, macro: int) -> tuple[float, int]:
    """Play a macro-action. Returns its reward, weighted by `unfound`, and its bump or scream."""
    rules, turns, action = model.rules, TURNS_NEEDED[macro % 4], SHOOT if macro >= SHOT else GO_FORWARD
    particle.heading = (particle.heading + macro) % 4
    particle.steps -= turns + 1
    for _ in range(turns):
        particle.unfound *= discount
    scale, way_home, chances = (
        particle.unfound,
        _way_home(particle, model),
        rules.slip_chances[particle.candidate],
    )
    slip = draw_slip(chances, next_uniform(particle)) if action == GO_FORWARD and chances[0] < 1 else 0

    event, reward = act(rules, particle, particle.cave, action, slip)
    gain = reward + _learn(particle, model, action, event)

    gain += _way_home(particle, model) - way_home
    particle.unfound *= discount
    return scale * (turns * rules.rewards.turn + gain), event


@inlined_kernel
def branch_of(particle: Particle, model: BeliefModel, event: int) -> int:
    """The percept, as a branch of the tree. A dead wumpus's stench bears on nothing."""
    percept = sense(model.rules, particle.square, particle.cave) & BREEZE | STENCH * smells(particle, model)
    return percept | (EVENT if event else 0)


@inlined_kernel
def _learn(particle: Particle, model: BeliefModel, action: int, event: int) -> float:
    """Note what the step has shown, for the rollout policy. Returns a new square's share of the gold."""
    square = particle.square
    if particle.outcome != RUNNING:
        particle.steps = 0
        return -_gold_at_stake(particle, model)
    if action == SHOOT and event:
        _forget_the_dead(particle, model)
    elif action == SHOOT:
        particle.wumpus_suspects &= ~model.line_of_fire[square, particle.heading]
    elif has(particle.unvisited, square):
        here, beside, glitter = model.only[square], model.neighbours[square], particle.gold_chance
        if glitter == _ONE_LEFT:
            glitter = 1 / count(particle.unvisited)
            particle.unfound *= 1 - glitter
        particle.unvisited &= ~here
        particle.pit_suspects &= ~here if beside & particle.pits else ~(here | beside)
        if not smells(particle, model):
            particle.wumpus_suspects &= ~(here | beside)
        else:
            particle.wumpus_suspects &= by_value(beside) if particle.has_one_wumpus else ~here
        return glitter * model.rules.rewards.gold if particle.steps else 0.0
    return 0.0


@inlined_kernel
def _forget_the_dead(particle: Particle, model: BeliefModel) -> None:
    for square in range(len(model.only)):
        if particle.cave[square] & HAS_DEAD_WUMPUS:
            particle.wumpuses &= ~model.only[square]
    if particle.has_one_wumpus:
        particle.wumpus_suspects = emptied(particle.wumpuses)
    elif not smells(particle, model):
        particle.wumpus_suspects &= ~model.neighbours[particle.square]


@inlined_kernel
def _gold_at_stake(particle: Particle, model: BeliefModel) -> float:
    """What a death loses of the golds that were in hand when the search began."""
    return float(particle.golds_held * model.rules.rewards.gold * model.rules.wins_by_climbing)


@inlined_kernel
def _way_home(particle: Particle, model: BeliefModel) -> float:
    """An estimate of the score of leaving now. Each step pays the change in it, so quitting stays worth 0."""
    rules, square = model.rules, particle.square
    if not must_climb(rules) or square == particle.exit or particle.outcome != RUNNING:
        return 0.0
    (y, x), (home_y, home_x) = divmod(square, model.width), divmod(particle.exit, model.width)
    slip, distance = 1 - rules.slip_chances[particle.candidate, 0], abs(x - home_x) + abs(y - home_y)
    hazards = count((particle.pits | particle.wumpuses) & model.neighbours[square])
    return distance * (1 + _SLIP_PRICE * slip) * rules.rewards.move + hazards * slip / 3 * rules.rewards.death

"""One factored simulation: a state drawn from the belief, with what the percepts in it have shown so far.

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
from planners.heuristics.shortest_paths import distance
from planners.macro_actions import SHOT, TURNS_NEEDED
from wumpus.chance import begin, new_draws, option_at
from wumpus.dynamics import GO_FORWARD, HAS_DEAD_WUMPUS, HAS_PIT, HAS_WUMPUS, SHOOT, act, sense
from wumpus.jit.kernels import Array, Record, inlined_kernel
from wumpus.support.random_streams import draw, index_at, uniform
from wumpus.terms import BREEZE, RUNNING, STENCH, Slip

_ONE_LEFT = -1.0  # in place of a gold's chance
_SLIP_PRICE = 60.0  # steps that a square of the way home is worth, with its risks, if every move slips

# The fields that `wumpus.dynamics.act` reads and writes.
_GAME_FIELDS = (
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
    """Return the record type of a particle, on a board whose masks of squares have this type."""
    return np.dtype(
        [
            *((name, np.int64) for name in _GAME_FIELDS),
            # The drawn world.
            ("cave", np.uint8, (8 * mask.itemsize,)),  # [square]: what lies there, as `act` takes it
            ("pits", mask),
            ("wumpuses", mask),  # the live ones
            # What the path has shown of it.
            ("unvisited", mask),
            ("pit_suspects", mask),
            ("wumpus_suspects", mask),
            # The simulation.
            ("candidate", np.int64),  # which fp it has
            ("steps", np.int64),  # left; 0 once the game is over
            ("unfound", np.float64),  # the chance that the gold is not found yet, times the discount
            ("gold_chance", np.float64),  # on each new square, or _ONE_LEFT
            ("has_one_wumpus", np.bool_),  # by the rules and the screams, so that a stench confines it
            ("seed", np.int64),
            ("n_draws", np.int64),
        ],
        align=True,
    )


def new_particles(model: BeliefModel, seed: int) -> Array:
    """Return room for one particle, with the seed of all the simulations that it will play."""
    particles = np.zeros(1, particle_dtype(model.only.dtype))
    particles["seed"] = seed
    return particles


@inlined_kernel
def draw_from(
    particle: Particle, components: Components, cumulative: Array, model: BeliefModel, steps: int
) -> None:
    """Make this particle an exact draw from the belief. `cumulative` adds up the components' weights."""
    component = components[index_at(cumulative, _next_uniform(particle))]

    particle.n_draws += 1
    particle.pits, wumpuses, _ = draw_things(component, model, draw(particle.seed, particle.n_draws))
    if component.wumpus_alive:
        particle.wumpuses = wumpuses
        particle.wumpus_suspects = component.wumpus
    else:  # dead ones bear on nothing
        particle.wumpuses = emptied(wumpuses)
        particle.wumpus_suspects = emptied(wumpuses)
    for square in range(len(model.only)):
        pit = HAS_PIT if has(particle.pits, square) else 0
        wumpus = HAS_WUMPUS if has(particle.wumpuses, square) else 0
        particle.cave[square] = pit | wumpus

    particle.board = component.board
    particle.square = component.square
    particle.heading = component.heading
    particle.exit = component.exit
    particle.arrows = component.arrows
    particle.golds_held = component.golds_held
    particle.golds_left = 1  # the cave holds none, so this only keeps a kill from ending the game
    particle.wumpuses_left = count(particle.wumpuses)
    particle.outcome = RUNNING

    particle.unvisited = golds_of(component, model).suspects
    particle.pit_suspects = component.pits
    particle.candidate = component.candidate
    particle.steps = steps
    particle.unfound = 1.0
    particle.gold_chance = _ONE_LEFT if component.n_golds == 1 else gold_chance(component, model)
    particle.has_one_wumpus = component.n_wumpuses == 1


@inlined_kernel
def _next_uniform(particle: Particle) -> float:
    particle.n_draws += 1
    return uniform(particle.seed, particle.n_draws)


@inlined_kernel
def play_macro(particle: Particle, model: BeliefModel, discount: float, macro: int) -> tuple[float, int]:
    """Play a macro-action. Return its reward, weighted by `unfound`, and its bump or scream, or 0."""
    rules = model.rules
    turns = TURNS_NEEDED[macro % 4]
    particle.heading = (particle.heading + macro) % 4
    particle.steps -= turns + 1
    for _ in range(turns):
        particle.unfound *= discount
    weight = particle.unfound
    leaving_before = _leaving_value(particle, model)

    action = SHOOT if macro >= SHOT else GO_FORWARD
    slip_chances = rules.slip_chances[particle.candidate]
    draws = new_draws()
    begin(draws, particle.seed)
    draws.slip = Slip.AHEAD.value
    if action == GO_FORWARD and slip_chances[Slip.AHEAD.value] < 1:
        draws.slip = option_at(slip_chances, _next_uniform(particle))
    event, reward = act(rules, particle, particle.cave, action, draws)

    gain = reward + _take_in(particle, model, action, event)
    gain += _leaving_value(particle, model) - leaving_before  # so that quitting stays worth 0 everywhere
    particle.unfound *= discount
    return weight * (turns * rules.rewards.turn + gain), event


@inlined_kernel
def smells(particle: Particle, model: BeliefModel) -> bool:
    """Whether a live wumpus is beside the agent."""
    return bool(model.neighbours[particle.square] & particle.wumpuses)


@inlined_kernel
def observation_of(particle: Particle, model: BeliefModel, event: int) -> int:
    """Return the percept's bits, with this bump or scream. A dead wumpus's stench is left out."""
    breeze = sense(model.rules, particle.square, particle.cave) & BREEZE
    stench = STENCH if smells(particle, model) else 0
    return breeze | stench | event


@inlined_kernel
def _take_in(particle: Particle, model: BeliefModel, action: int, event: int) -> float:
    """Note what a step has shown, for the rollout policy. Return the points in gold that it wins or loses."""
    if particle.outcome != RUNNING:
        particle.steps = 0
        return -_gold_at_stake(particle, model)
    if action == SHOOT and event:
        _forget_the_dead(particle, model)
    elif action == SHOOT:
        particle.wumpus_suspects &= ~model.line_of_fire[particle.square, particle.heading]
    elif has(particle.unvisited, particle.square):
        return _enter_new_square(particle, model)
    return 0.0


@inlined_kernel
def _enter_new_square(particle: Particle, model: BeliefModel) -> float:
    """Clear the squares that its percept shows to be safe, and return its share of the gold's reward."""
    here = model.only[particle.square]
    beside = model.neighbours[particle.square]
    p_gold = particle.gold_chance
    if p_gold == _ONE_LEFT:
        p_gold = 1 / count(particle.unvisited)
        particle.unfound *= 1 - p_gold
    particle.unvisited &= ~here

    if beside & particle.pits:
        particle.pit_suspects &= ~here
    else:
        particle.pit_suspects &= ~(here | beside)
    if not smells(particle, model):
        particle.wumpus_suspects &= ~(here | beside)
    elif particle.has_one_wumpus:
        particle.wumpus_suspects &= by_value(beside)
    else:
        particle.wumpus_suspects &= ~here

    has_time_to_grab = particle.steps != 0
    return p_gold * model.rules.rewards.gold if has_time_to_grab else 0.0


@inlined_kernel
def _forget_the_dead(particle: Particle, model: BeliefModel) -> None:
    """After a scream, drop the wumpus that died, and clear the squares that only it made suspect."""
    for square in range(len(model.only)):
        if particle.cave[square] & HAS_DEAD_WUMPUS:
            particle.wumpuses &= ~model.only[square]
    if particle.has_one_wumpus:
        particle.wumpus_suspects = emptied(particle.wumpuses)
    elif not smells(particle, model):
        particle.wumpus_suspects &= ~model.neighbours[particle.square]


@inlined_kernel
def _gold_at_stake(particle: Particle, model: BeliefModel) -> float:
    """Return what a death loses of the golds that were in hand when the search began."""
    if not model.rules.wins_by_climbing:
        return 0.0  # they are paid for already
    return float(particle.golds_held * model.rules.rewards.gold)


@inlined_kernel
def _leaving_value(particle: Particle, model: BeliefModel) -> float:
    """Estimate what the way home from here adds to the score: 0 where there is none to go."""
    if not must_climb(model.rules) or particle.square == particle.exit or particle.outcome != RUNNING:
        return 0.0
    rewards = model.rules.rewards
    p_slip = 1 - model.rules.slip_chances[particle.candidate, Slip.AHEAD.value]
    walking = distance(model, particle.square, particle.exit) * (1 + _SLIP_PRICE * p_slip) * rewards.move
    n_hazards_beside = count((particle.pits | particle.wumpuses) & model.neighbours[particle.square])
    return walking + n_hazards_beside * p_slip / 3 * rewards.death

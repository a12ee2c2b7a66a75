"""Simulated games. A scenario is a state drawn from the belief, with a seed for all that is random after it.

So a scenario can be played again with other actions, and the difference in score is then the actions' doing:
these are common random numbers. A simulation is one scenario under way.

The searches choose among macro-actions: face some way and step or shoot, or climb, grab or wait. One is
broken off if the percept changes during its turns, as it can under noise or with a moving wumpus.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from belief import Belief
from belief.conditioning import SENSES
from planners.macro_actions import CLIMB, SHOT, UNDECIDED, next_action_of
from planners.simulation.chance_maps import ChanceMaps, chance_in_line, maps_by_pose, update_maps
from wumpus import Percept, Rules, dynamics
from wumpus.board import WALL
from wumpus.chance import begin, new_draws, option_at
from wumpus.dynamics import (
    GO_FORWARD,
    GOLDS,
    WUMPUSES,
    RuleTables,
    reported,
    rule_tables,
    take_step,
    true_percept,
)
from wumpus.jit.kernels import Array, Record, inlined_kernel, kernel, portable_kernel, widen
from wumpus.jit.structs import Struct
from wumpus.state_batch import STATE, Caves, Records, copy_state
from wumpus.support.random_streams import draw, uniform
from wumpus.terms import PERCEPTS, RUNNING, Slip, percept_code

# The macro-actions are those of `planners.macro_actions`, and two more.
GRAB, WAIT = CLIMB + 1, CLIMB + 2
N_CHOICES = WAIT + 1

N_OBSERVATIONS = 3 * len(PERCEPTS)  # of a macro-action, which takes up to three steps
ENDED = -1  # in place of an observation

_LEAST_CHANCE_OF_A_HIT = 0.15  # of a shot that is worth considering

# The counters of a scenario's seed. From 0 up they give the slips.
_SENSORS, _OTHER_CHOICES = -2, -3

_PROGRESS = np.dtype(
    [
        ("seed", np.int64),
        ("moves", np.int64),  # slips are drawn by move, so that a wasted step leaves them as they were
        ("percept", np.int64),
        ("discount", np.float64),  # of the next reward
        ("was_random", np.bool_),  # the last step
    ],
    align=True,
)


@dataclass(frozen=True)
class Simulator(Struct):
    """The game as the simulations take it."""

    rules: RuleTables
    noise: tuple[float, ...]  # [kind]: on the sense that tells of it
    distances: Array  # [square, square]: the fewest moves between them
    discount: float  # for each step


@dataclass(frozen=True)
class Simulations(Struct):
    """Games under way, each with what its agent believes, and the working memory of the default policy."""

    records: Records
    caves: Caves
    maps: Array  # [simulation]: its ChanceMaps
    progress: Array  # [simulation] of _PROGRESS
    scratch: Array  # [4, square]


@lru_cache(maxsize=64)
def simulator_for(rules: Rules, fps: tuple[float, ...], discount: float) -> Simulator:
    """Return the simulator of these rules, with these candidates for fp."""
    tables = rule_tables(rules, fps)
    noise = rules.noise_by_sense
    by_kind = noise["breeze"], noise["stench"], noise["glitter"]
    return Simulator(tables, by_kind, _distances(tables.adjacent), discount)


def _distances(adjacent: Array) -> Array:
    """Return the fewest moves between each two squares, or the number of squares if walls part them."""
    n_squares = len(adjacent)
    neighbours = np.where(adjacent == WALL, np.arange(n_squares)[:, None], adjacent)
    distances = np.full((n_squares, n_squares), n_squares, np.int16)
    np.fill_diagonal(distances, 0)
    while True:
        shorter = np.minimum(distances, distances[neighbours].min(axis=1) + 1)
        if (shorter == distances).all():
            return distances
        distances = shorter


def new_simulations(n: int, n_squares: int) -> Simulations:
    """Return room for `n` simulations."""
    return Simulations(
        np.zeros(n, STATE),
        np.zeros((n, n_squares), np.uint8),
        np.zeros((n, GOLDS + 1, n_squares + 1)),
        np.zeros(n, _PROGRESS),
        np.zeros((4, n_squares)),
    )


@dataclass(frozen=True)
class Scenarios(Struct):
    """States drawn from a belief, and what the agent knows in all of them."""

    records: Records
    caves: Caves
    maps: Array  # some ChanceMaps
    maps_for: Array  # [square, heading]: the index of those for this pose
    percept: int
    seed: int


def draw_scenarios(belief: Belief, n: int, seed: int, earlier: Scenarios | None = None) -> Scenarios:
    """Return `n` scenarios. `earlier` ones from the same belief save working out the maps again."""
    states = belief.sample_batch(n, draw(seed, -2))
    maps = (earlier.maps, earlier.maps_for) if earlier else maps_by_pose(belief, draw(seed, -3))
    return Scenarios(
        states.records, states.caves, *maps, percept_code(belief.last_percept or Percept()), seed
    )


@kernel
def start(scenarios: Scenarios, scenario: int, games: Simulations, i: int) -> None:
    """Begin simulation `i` as one of the scenarios."""
    copy_state(scenarios.records[scenario], scenarios.caves[scenario], games.records[i], games.caves[i])
    state = games.records[i]
    _copy_maps(scenarios.maps[scenarios.maps_for[state.square, state.heading]], games.maps[i])
    progress = games.progress[i]
    progress.seed = draw(scenarios.seed, scenario)
    progress.moves = 0
    progress.percept = scenarios.percept
    progress.discount = 1.0


@kernel
def fork(games: Simulations, i: int, copy: int) -> None:
    """Make one simulation a copy of another."""
    copy_state(games.records[i], games.caves[i], games.records[copy], games.caves[copy])
    _copy_maps(games.maps[i], games.maps[copy])
    games.progress[copy] = games.progress[i]


@inlined_kernel
def _copy_maps(maps: ChanceMaps, target: ChanceMaps) -> None:
    for kind in range(len(maps)):
        for square in range(maps.shape[1]):
            target[kind, square] = maps[kind, square]


@portable_kernel
def next_action(macro: int) -> tuple[int, int]:
    """Return a macro-action's next action, and the macro-action that remains after it, or UNDECIDED."""
    if macro == GRAB:
        return dynamics.GRAB, UNDECIDED
    if macro == WAIT:
        return dynamics.NO_OP, UNDECIDED
    return next_action_of(macro)


@kernel
def play_macro(simulator: Simulator, games: Simulations, i: int, macro: int) -> tuple[float, int]:
    """Play a macro-action in a simulation. Return its discounted reward, and its observation or ENDED.

    The observation is a number that tells the last percept, and how many steps were taken.
    """
    progress = games.progress[i]
    senses_before = progress.percept & SENSES
    total = 0.0
    n_steps = 0
    while True:
        action, macro = next_action(macro)
        total += progress.discount * _play_action(simulator, games, i, action)
        progress.discount *= simulator.discount
        if games.records[i].outcome != RUNNING:
            return total, widen(ENDED)
        if macro == UNDECIDED or progress.percept & SENSES != senses_before:
            return total, n_steps * len(PERCEPTS) + progress.percept
        n_steps += 1


@inlined_kernel
def _play_action(simulator: Simulator, games: Simulations, i: int, action: int) -> int:
    """Take one step in a simulation, update what its agent believes, and return the reward."""
    rules = simulator.rules
    state, cave, progress = games.records[i], games.caves[i], games.progress[i]
    square = state.square
    had_arrow = state.arrows > 0
    draws = new_draws()
    begin(draws, draw(progress.seed + _OTHER_CHOICES, widen(state.steps)))
    if action == GO_FORWARD:
        draws.slip = option_at(rules.slip_chances[state.candidate], uniform(progress.seed, progress.moves))
        progress.moves += 1
    reward = take_step(rules, state, cave, action, draws)
    progress.was_random = draws.n_made > 0
    if state.outcome != RUNNING:
        return reward

    progress.percept = true_percept(rules, state, cave)
    if rules.is_noisy:
        progress.percept = reported(
            rules, progress.percept, uniform(progress.seed + _SENSORS, widen(state.steps))
        )
    if action == dynamics.SHOOT and not had_arrow:
        action = dynamics.NO_OP
    has_moved = state.square != square
    update_maps(
        rules, simulator.noise, games.maps[i], state, action, has_moved, progress.percept, games.scratch[0]
    )
    return reward


@inlined_kernel
def is_worth_trying(simulator: Simulator, state: Record, maps: ChanceMaps, macro: int) -> bool:
    """Whether a search should consider a macro-action: it leaves out those that surely do nothing."""
    rules = simulator.rules
    square = widen(state.square)
    faced = (state.heading + macro) % 4
    if macro < SHOT:
        may_slip = rules.slip_chances[state.candidate, Slip.AHEAD.value] < 1
        return may_slip or rules.adjacent_on[state.board, square, faced] != WALL
    if macro < 2 * SHOT:
        return (
            state.arrows > 0
            and chance_in_line(rules, maps[WUMPUSES], square, faced) >= _LEAST_CHANCE_OF_A_HIT
        )
    if macro == GRAB:
        return maps[GOLDS, square] > 0
    return macro == WAIT or (rules.may_climb and square == state.exit)

"""Examples for the critic, from the planner's own play. Percepts are drawn from beliefs, with no world."""

from __future__ import annotations

import numpy as np

from belief._filter import senses_on, update
from belief._model import Model
from planners._moves import EVENT, N_BRANCHES, N_MOVES, SHOT, TURNS_NEEDED, largest
from planners._table.load import Table
from planners._uba.leaves import Critic, appraise, look_up
from planners._uba.search import ALL_MOVES, Settings, Stack, weigh_moves
from planners._uba.spots import locate
from wumpus import Action
from wumpus._dice import draw, uniform
from wumpus._jit import Array, Record, allocating_kernel, kernel, widen
from wumpus._terms import BUMP, SCREAM, STENCH

_TRACE = 0.8  # the lambda of TD(lambda)
_TEMPERATURE = 6.0  # points; it makes the agent try the moves that it nearly chose
_WHIM = 0.04  # the chance of a move at random, so that the critic learns what is bad too
_FLOOR = -40.0  # a move that is worse than stopping needs no exact value

STEP = np.dtype(
    [
        ("told", np.float64),
        ("leaf", np.float64),  # what the critic made of this belief
        ("value", np.float64),  # of its best move
        ("carry", np.float64),  # how much a surprise at the next step says about this one
    ]
)


@allocating_kernel
def play(
    table: Table,
    critic: Critic,
    settings: Settings,
    stack: Stack,
    model: Model,
    start: Array,
    steps: int,
    seed: int,
    features: Array,
    shortfalls: Array,
) -> int:
    """Play on from the belief `start`, and write an example for each move. Returns their number."""
    path, notes, hopes, root = np.empty(steps, STEP), stack.notes[0, 0], stack.hopes[0], widen(0)
    parts, length = start, 0
    while steps > 1:
        heading, here, dice = widen(parts[0].heading), path[length], draw(seed, length)
        n = locate(table, parts, settings.grain, stack.spots[root])
        here.told = look_up(table, stack.spots[root, :n], heading, steps, notes)
        if here.told == 0:
            break
        appraise(table, critic, stack.spots[root, :n], heading, steps, notes)
        here.leaf, here.carry = notes.leaf[0], 0.0
        for i in range(features.shape[1]):
            features[length, i] = notes.activity.features[i]
        length += 1

        weigh_moves(table, critic, settings, stack, root, n, heading, steps, widen(ALL_MOVES), -np.inf)
        here.value, chosen = max(hopes[largest(hopes)], _FLOOR), _draw_move(hopes, dice)
        hope = hopes[chosen]
        branch, going_on = _draw_branch(stack.notes[0, chosen], uniform(dice, N_MOVES + 1))
        if going_on == 0 or hope < 3 * _FLOOR or uniform(dice, N_MOVES + 2) > np.sqrt(going_on):
            break
        here.carry = _TRACE * np.sqrt(going_on) * (hope > here.value - _TEMPERATURE / 2)
        parts = _follow(parts, model, chosen, branch)
        steps -= TURNS_NEEDED[chosen % 4] + 1
    _work_back(path[:length], shortfalls)
    return length


@kernel
def _draw_move(hopes: Array, dice: int) -> int:
    heat, chosen, fancy = _TEMPERATURE * (20 if uniform(dice, len(hopes)) < _WHIM else 1), 0, -np.inf
    for move, hope in enumerate(hopes):
        liking = hope - heat * np.log(-np.log(uniform(dice, move))) - 2 * heat * (move >= SHOT)
        if liking > fancy:
            chosen, fancy = move, liking
    return chosen


@kernel
def _draw_branch(notes: Record, roll: float) -> tuple[int, float]:
    """One of the branches that are not hopeless, and their total chance."""
    total, drawn = 0.0, 0
    for branch in range(N_BRANCHES):
        total += notes.mass[branch] * (notes.told[branch] > 0)
    roll *= total
    for branch in range(N_BRANCHES):
        if notes.told[branch] > 0 and roll >= 0:
            drawn, roll = branch, roll - notes.mass[branch]
    return drawn, total


@allocating_kernel
def _follow(parts: Array, model: Model, move: int, branch: int) -> Array:
    if move < SHOT:
        action, percept = Action.GO_FORWARD.value, branch & ~EVENT | BUMP * (branch >= EVENT)
    else:
        felt = senses_on(parts[0], model, widen(parts[0].square))
        action, percept = Action.SHOOT.value, felt & ~STENCH | SCREAM if branch >= EVENT else felt
    turned = parts.copy()
    for part in turned:
        part.heading = (part.heading + move) % 4
    return update(turned, model, action, percept)[0]


@kernel
def _work_back(path: Array, shortfalls: Array) -> None:
    """A belief's target is its best move's value, corrected by how wrong the critic proved further on."""
    surprise = 0.0
    for i in range(len(path) - 1, -1, -1):
        step = path[i]
        target = step.value + step.carry * surprise
        shortfalls[i] = step.told - target
        surprise = (target if step.value > 0 else 0.0) - max(step.leaf, 0.0)

"""The filter run on only some of the evidence, which is how `explain` finds out what matters."""

from __future__ import annotations

import numpy as np

from belief._filter import meet_pits, meet_wumpus, shoot
from belief._model import Model
from belief._parts import clear_of_pits, confine_gold, confine_wumpus, merge_equal
from wumpus import Action
from wumpus._board import WALL
from wumpus._jit import Array, Record, allocating_kernel, kernel, widen
from wumpus._terms import BREEZE, BUMP, GLITTER, LEFT_TURN, RIGHT_TURN, SCREAM, SLIP_TURNS, STENCH

WENT_ON = 32  # beside the senses' bits: the game did not end here
NOT_GIVEN = -1

STEP = np.dtype(
    [
        ("action", np.int64),
        ("percept", np.int64),
        ("square", np.int64),  # where `from_squares` put the agent, or NOT_GIVEN
        ("heading", np.int64),  # likewise
        ("heeded", np.int64),  # the bits of the percept that count, and WENT_ON
    ]
)


@allocating_kernel
def trace(parts: Array, model: Model, steps: Array, max_parts: int) -> tuple[Array, int]:
    """The mixture after these steps, or no parts if it outgrew `max_parts`; and how many parts were moved."""
    work = 0
    for step in steps:
        after = np.empty(len(SLIP_TURNS) * len(parts), parts.dtype)
        parts = after[: merge_equal(after[: _take_step(parts, model, step, after)])]
        work += len(parts)
        if len(parts) > max_parts:
            return parts[:0], work
    return parts, work


@kernel
def _take_step(parts: Array, model: Model, step: Record, after: Array) -> int:
    kept, total = 0, 0.0
    for part in parts:
        for slip in range(len(SLIP_TURNS) if step.action == Action.GO_FORWARD else 1):
            after[kept] = part
            _act(after[kept], model, step, slip)
            if step.heeded and after[kept].mass > 0:
                _sense(after[kept], model, step)
            if after[kept].mass > 0:
                total += after[kept].mass
                kept += 1
    for part in after[:kept]:
        part.mass /= total
    return kept


@kernel
def _act(part: Record, model: Model, step: Record, slip: int) -> None:
    if step.square != NOT_GIVEN:
        part.square, part.heading = step.square, step.heading
    elif step.action == Action.GO_FORWARD:
        target = model.adjacent[part.square, (part.heading + SLIP_TURNS[slip]) % 4]
        refuted = step.heeded & BUMP != 0 and (target == WALL) != (step.percept & BUMP != 0)
        part.mass *= 0.0 if refuted else model.slip_chances[part.candidate, slip]
        part.square = part.square if target == WALL else target
    elif step.action == Action.TURN_LEFT:
        part.heading = (part.heading + LEFT_TURN) % 4
    elif step.action == Action.TURN_RIGHT:
        part.heading = (part.heading + RIGHT_TURN) % 4
    elif step.action == Action.SHOOT and step.heeded & SCREAM:
        shoot(part, model, step.percept & SCREAM != 0)
    elif step.action == Action.SHOOT and step.percept & SCREAM:
        part.wumpus_alive = False  # or later steps would prove too much
    elif step.action == Action.CLIMB and step.heeded and part.square == part.start:
        part.mass = 0


@kernel
def _sense(part: Record, model: Model, step: Record) -> None:
    """To have sensed anything on a square is to have survived it."""
    square = widen(part.square)
    here = model.only[square]
    if step.heeded & GLITTER:
        confine_gold(part, here if step.percept & GLITTER else ~here)
    if step.heeded & STENCH:
        meet_wumpus(part, model, square, step.percept & STENCH != 0)
    elif part.wumpus_alive:
        confine_wumpus(part, ~here)
    if step.heeded & BREEZE:
        meet_pits(part, model, square, step.percept & BREEZE != 0)
    else:
        clear_of_pits(part, model, here)

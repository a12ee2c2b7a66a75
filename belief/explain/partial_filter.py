"""The filter run on only some of the evidence, which is how `explain` finds out what matters."""

from __future__ import annotations

import numpy as np

from belief.bayes_filter import can_leave, observe_breeze, observe_shot, observe_stench
from belief.factored import Component, Components, clear_of_pits, confine_gold, confine_wumpus, merge_equal
from belief.model import BeliefModel
from wumpus import Action
from wumpus.dynamics import destination, heading_after
from wumpus.support.jit import Array, Record, allocating_kernel, kernel, widen
from wumpus.terms import BREEZE, BUMP, GLITTER, N_SLIPS, SCREAM, STENCH

WENT_ON = 32  # beside the senses' bits: the game did not end here
NOT_GIVEN = -1

STEP = np.dtype(
    [
        ("action", np.int64),
        ("percept", np.int64),
        ("square", np.int64),  # where `from_squares` put the agent, or NOT_GIVEN
        ("heading", np.int64),  # likewise
        ("used", np.int64),  # the bits of the percept that count, and WENT_ON
    ]
)


@allocating_kernel
def trace(components: Components, model: BeliefModel, steps: Array, max_parts: int) -> tuple[Array, int]:
    """The mixture after these steps, empty if it outgrew `max_parts`; and how many components moved."""
    work = 0
    for step in steps:
        after = np.empty(N_SLIPS * len(components), components.dtype)
        components = after[: merge_equal(after[: _take_step(components, model, step, after)])]
        work += len(components)
        if len(components) > max_parts:
            return components[:0], work
    return components, work


@kernel
def _take_step(components: Components, model: BeliefModel, step: Record, after: Components) -> int:
    kept, total = 0, 0.0
    for component in components:
        for slip in range(N_SLIPS if step.action == Action.GO_FORWARD else 1):
            after[kept] = component
            _act(after[kept], model, step, slip)
            if step.used and after[kept].weight > 0:
                _sense(after[kept], model, step)
            if after[kept].weight > 0:
                total += after[kept].weight
                kept += 1
    for component in after[:kept]:
        component.weight /= total
    return kept


@kernel
def _act(component: Component, model: BeliefModel, step: Record, slip: int) -> None:
    if step.square != NOT_GIVEN:
        component.square, component.heading = step.square, step.heading
    elif step.action == Action.GO_FORWARD:
        component.square, bump = destination(
            model.rules.adjacent, widen(component.square), component.heading, slip
        )
        refuted = step.used & BUMP != 0 and bump != step.percept & BUMP
        component.weight *= 0.0 if refuted else model.rules.slip_chances[component.candidate, slip]
    elif step.action == Action.SHOOT and step.used & SCREAM:
        observe_shot(component, model, step.percept & SCREAM != 0)
    elif step.action == Action.SHOOT and step.percept & SCREAM:
        component.wumpus_alive = False  # or later steps would prove too much
    elif step.action == Action.CLIMB and step.used and can_leave(component, model):
        component.weight = 0
    else:
        component.heading = heading_after(component.heading, step.action)


@kernel
def _sense(component: Component, model: BeliefModel, step: Record) -> None:
    """To have sensed anything on a square is to have survived it."""
    square = widen(component.square)
    here = model.only[square]
    if step.used & GLITTER:
        confine_gold(component, here if step.percept & GLITTER else ~here)
    if step.used & STENCH:
        observe_stench(component, model, square, step.percept & STENCH != 0)
    elif component.wumpus_alive:
        confine_wumpus(component, ~here)
    if step.used & BREEZE:
        observe_breeze(component, model, square, step.percept & BREEZE != 0)
    else:
        clear_of_pits(component, model, here)

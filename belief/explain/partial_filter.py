"""The filter run on only some of the evidence, which is how `explain` finds out what matters."""

from __future__ import annotations

import numpy as np

from belief.apart import keep_apart
from belief.bayes_filter import can_leave, observe_breeze, observe_glitter, observe_shot, observe_stench
from belief.bitset import emptied, has
from belief.factored import Component, Components, merge_equal, narrow_pits, narrow_wumpuses
from belief.model import BeliefModel
from wumpus import Action
from wumpus.dynamics import destination, heading_after
from wumpus.jit.kernels import Array, Record, allocating_kernel, kernel, widen
from wumpus.terms import BREEZE, BUMP, GLITTER, N_SLIPS, SCREAM, STENCH

WENT_ON = 32  # beside the senses' bits: the game did not end here
NOT_GIVEN = -1

STEP = np.dtype(
    [
        ("action", np.int64),
        ("percept", np.int64),
        ("square", np.int64),  # where the agent is after the step if that is certain, or NOT_GIVEN
        ("heading", np.int64),  # likewise
        ("used", np.int64),  # the bits of the percept that count, and WENT_ON
    ]
)


@allocating_kernel
def trace(components: Components, model: BeliefModel, steps: Array, max_parts: int) -> tuple[Array, int]:
    """The mixture after these steps, empty if it outgrew `max_parts`; and how many components moved."""
    work = 0
    for step in steps:
        after = np.empty((model.max_successors + 1) * len(components), components.dtype)
        components = after[: merge_equal(after[: _take_step(components, model, step, after)])]
        work += len(components)
        if len(components) > max_parts:
            return components[:0], work
    return components, work


@kernel
def _take_step(components: Components, model: BeliefModel, step: Record, after: Components) -> int:
    kept, total = 0, 0.0
    for component in components:
        for i in range(kept, kept + _act(component, model, step, after[kept:])):
            acted = after[i]
            if step.used and acted.weight > 0:
                _sense(acted, model, step)
            keep_apart(model.clashes, model, component, acted)
            if acted.weight > 0:
                total += acted.weight
                after[kept] = acted
                kept += 1
    for component in after[:kept]:
        component.weight /= total
    return kept


@kernel
def _act(component: Component, model: BeliefModel, step: Record, after: Components) -> int:
    """Fill in the outcomes of the action that the facts in use leave. Returns their number."""
    if step.action == Action.GO_FORWARD:
        for slip in range(N_SLIPS):
            after[slip] = component
            _move(after[slip], model, step, slip)
        return N_SLIPS
    after[0] = component
    acted, screamed = after[0], step.percept & SCREAM != 0
    acted.heading = heading_after(component.heading, step.action)
    if step.square != NOT_GIVEN:
        acted.square, acted.heading = step.square, step.heading
    if step.action == Action.SHOOT and screamed and not step.used & SCREAM:
        after[1] = acted
        return observe_shot(after, model, False) + observe_shot(after[1:], model, True)
    if step.action == Action.SHOOT and step.used & SCREAM:
        return observe_shot(after, model, screamed)
    return 0 if step.action == Action.CLIMB and step.used and can_leave(component, model) else 1


@kernel
def _move(component: Component, model: BeliefModel, step: Record, slip: int) -> None:
    square, bump = destination(
        model.rules.adjacent_on[component.board], widen(component.square), component.heading, slip
    )
    component.square = square if step.square == NOT_GIVEN else step.square
    refuted = step.used & BUMP != 0 and bump != step.percept & BUMP
    component.weight *= 0.0 if refuted else model.rules.slip_chances[component.candidate, slip]


@kernel
def _sense(component: Component, model: BeliefModel, step: Record) -> None:
    """To have sensed anything on a square is to have survived it."""
    square, glitter = widen(component.square), step.percept & GLITTER != 0
    here = model.only[square]
    component.weight *= has(model.inside[component.board], square)
    if step.used & GLITTER and has(component.visited, square):
        component.weight *= has(component.gold, square) == glitter
    elif step.used & GLITTER:
        observe_glitter(component, model, square, glitter)
    if step.used & STENCH:
        observe_stench(component, model, square, step.percept & STENCH != 0)
    elif component.wumpus_alive:
        narrow_wumpuses(component, model, here, emptied(here))
    if step.used & BREEZE:
        observe_breeze(component, model, square, step.percept & BREEZE != 0)
    else:
        narrow_pits(component, model, here, emptied(here))

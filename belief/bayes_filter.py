"""The Bayes filter on a mixture of components (Russell and Norvig, section 17.4).

    b'(s') = P(percept | s') * sum over s of P(s' | s, action) * b(s), normalised

An update follows each component through each outcome of the action, conditions it on the percept with
`belief.conditioning`, merges the components that have become equal, and normalises. The sum that it divides
by is the probability of the percept.

These are the rules run backwards, and `wumpus.dynamics` runs them forwards. Every search gets its successor
beliefs from here, or from tables that were built by calling these functions.
"""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from belief.apart import keep_apart
from belief.bitset import count, has
from belief.conditioning import (
    SENSES,
    observe_going_on,
    observe_shot,
    observe_square,
    observe_stench,
    senses_on,
)
from belief.distribution import PerceptChances
from belief.factored import Component, Components, Offsets, merge_equal, total_weight
from belief.model import BeliefModel
from wumpus.dynamics import (
    AT_START,
    CLIMB,
    GO_FORWARD,
    GRAB,
    RELEASE,
    SHOOT,
    WUMPUSES,
    destination,
    has_collected,
    heading_after,
    may_leave,
)
from wumpus.jit.kernels import Array, allocating_kernel, inlined_kernel, kernel, portable_kernel, widen
from wumpus.jit.records import copy_record
from wumpus.terms import BUMP, N_SLIPS, PERCEPTS, SCREAM, STENCH, Action

# The facts that one step brings are the bits of its percept, and one more: that the game did not end.
WENT_ON = len(PERCEPTS)
ALL_FACTS = SENSES | BUMP | SCREAM | WENT_ON

# For Python's own False and True, which it takes as literals, numba would compile a kernel twice more.
_MISS: Any = np.False_
_HIT: Any = np.True_

Successor = tuple[int, float, Components]  # a percept, its probability, and the mixture after it

# [action, percept]: the `steps` of `update_many` for a single belief, made once because `update` is hot
_ONE_STEP = np.array([[[(0, a, p)] for p in range(len(PERCEPTS))] for a in Action], np.int64)


def update(components: Components, model: BeliefModel, action: int, percept: int) -> tuple[Components, float]:
    """Return the mixture after an action that did not end the game, and the probability of the percept.

    An impossible percept gives no components and probability 0.
    """
    cases_each = model.max_successors if action == SHOOT else N_SLIPS
    after = np.empty(len(components) * cases_each, components.dtype)
    offsets = np.array([0, len(components)])
    likelihoods = np.empty(1)
    ends = update_many(components, offsets, model, _ONE_STEP[action, percept], after, likelihoods)
    return after[: ends[1]], likelihoods.item()


def successors(components: Components, model: BeliefModel, action: int) -> list[Successor]:
    """Return each true percept with which the game can go on after an action, as `update` would."""
    steps = _steps_after(action)
    cases_each = model.max_successors if action == SHOOT else N_SLIPS
    after = np.empty(len(components) * cases_each * len(steps), components.dtype)
    likelihoods = np.empty(len(steps))
    ends = update_many(components, np.array([0, len(components)]), model, steps, after, likelihoods).tolist()
    return [
        (int(steps[i, 2]), likelihood, after[ends[i] : ends[i + 1]])
        for i, likelihood in enumerate(likelihoods.tolist())
        if likelihood
    ]


@cache
def _steps_after(action: int) -> Array:
    """Return the `steps` of `update_many` for a single belief, and each percept that may follow an action."""
    return np.array([(0, action, p) for p in range(len(PERCEPTS)) if _may_follow(action, p)], np.int64)


@allocating_kernel
def update_many(
    components: Components,
    offsets: Offsets,
    model: BeliefModel,
    steps: Array,
    children: Components,
    likelihoods: Array,
) -> Offsets:
    """Update many beliefs at once, and return the offsets of the new beliefs in `children`.

    Each row of `steps` is the index of a belief, an action and a percept. For each row it writes a new belief
    to `children`, and the probability of the percept to `likelihoods`.
    """
    ends = np.empty(len(steps) + 1, np.int64)
    ends[0] = 0
    for i, step in enumerate(steps):
        parent, action, percept = step[0], step[1], step[2]
        before = components[offsets[parent] : offsets[parent + 1]]
        after = children[ends[i] :]
        n_kept = fill_successors(before, model, action, percept, ALL_FACTS, after)
        # No other action can make two components equal.
        if action == GO_FORWARD or (action == SHOOT and model.rules.counts[WUMPUSES] != 1):
            n_kept = merge_equal(after[:n_kept])
        ends[i + 1] = ends[i] + n_kept
        likelihoods[i] = total_weight(after[:n_kept])
        for child in after[:n_kept]:
            child.weight /= likelihoods[i]
    return ends


@allocating_kernel
def fill_percept_chances(
    components: Components, model: BeliefModel, action: int, chances: PerceptChances
) -> None:
    """Fill in the probability that the game goes on after this action with each percept."""
    after = np.empty(model.max_successors * len(components), components.dtype)
    for percept in range(len(chances)):
        chances[percept] = 0.0
        if _may_follow(action, percept):
            n_kept = fill_successors(components, model, action, percept, ALL_FACTS, after)
            chances[percept] = total_weight(after[:n_kept])


@portable_kernel
def _may_follow(action: int, percept: int) -> bool:
    """Whether the percept has a bump only after a move, and a scream only after a shot."""
    if percept & BUMP and action != GO_FORWARD:
        return False
    return action == SHOOT or not percept & SCREAM


@kernel
def fill_successors(
    components: Components, model: BeliefModel, action: int, percept: int, counted: int, after: Components
) -> int:
    """Write to `after` the components that follow an action and fit the percept, and return their number.

    Their weights are not normalised, and equal ones are not merged.

    `counted` has the bits of the facts to condition on. A belief counts ALL_FACTS; an explanation leaves some
    out, to see whether they matter. Any fact implies that the agent is alive on its square. With ALL_FACTS,
    the percept on a visited square is taken to be known, so every earlier step must have counted all too.
    """
    if action == GO_FORWARD:
        return _move(components, model, percept, counted, after)
    return _stay(components, model, action, percept, counted, after)


@kernel
def _move(components: Components, model: BeliefModel, percept: int, counted: int, after: Components) -> int:
    """Follow each component through each slip of GO_FORWARD. Returns how many were written to `after`."""
    n_kept = 0
    for component in components:
        adjacent = model.rules.adjacent_on[component.board]
        origin = widen(component.square)
        heading = widen(component.heading)
        for slip, chance in enumerate(model.rules.slip_chances[component.candidate]):
            square, bump = destination(adjacent, origin, heading, slip)
            is_known = (counted == ALL_FACTS) & has(component.visited, square)
            # One test, with `|` in place of `or`, is mispredicted less often than three.
            wrong_event = (bump ^ percept) & (BUMP | SCREAM) & counted != 0
            wrong_senses = is_known & (not _may_sense(component, model, square, percept))
            if (chance == 0) | wrong_event | wrong_senses:
                continue
            moved = after[n_kept]
            copy_record(component, moved)
            moved.square = square
            moved.weight *= chance
            _sense(moved, model, percept, counted, is_known)
            keep_apart(model.clashes, model, component, moved)
            if moved.weight > 0:
                n_kept += 1
    return n_kept


@kernel
def _stay(
    components: Components, model: BeliefModel, action: int, percept: int, counted: int, after: Components
) -> int:
    """Apply an action other than GO_FORWARD to each component. Returns how many were written to `after`."""
    if percept & BUMP & counted:
        return 0
    n_kept = 0
    for component in components:
        square = widen(component.square)
        is_known = counted == ALL_FACTS and has(component.visited, square)  # false for the first percept
        copy_record(component, after[n_kept])
        n_cases = _act(after[n_kept:], model, action, percept, counted)
        for case in range(n_kept, n_kept + n_cases):
            acted = after[case]
            if not acted.weight > 0 or (is_known and not _may_sense(acted, model, square, percept)):
                continue
            _sense(acted, model, percept, counted, is_known)
            keep_apart(model.clashes, model, component, acted)
            if acted.weight > 0:
                if case != n_kept:
                    after[n_kept] = acted
                n_kept += 1
    return n_kept


@inlined_kernel
def _act(cases: Components, model: BeliefModel, action: int, percept: int, counted: int) -> int:
    """Apply an action other than GO_FORWARD to `cases[0]`, and return the number of cases that makes.

    They are written to the front of `cases`. There are none if the game would have ended, or if nothing could
    have caused the percept's scream.
    """
    component = cases[0]
    square = widen(component.square)
    if action == SHOOT and component.arrows:
        return _shoot(cases, model, percept & SCREAM != 0, counted)
    if percept & SCREAM & counted:
        return 0
    if action == GRAB and has(component.gold_lying, square):
        component.gold_lying &= ~model.only[square]
        component.golds_held += 1
        if has_collected(model.rules, 0, 0):  # the last gold would have won
            return observe_going_on(cases, widen(1), model)
    elif action == RELEASE and model.rules.may_release and component.golds_held:
        if not has(component.gold_lying, square):
            component.gold_lying |= model.only[square]
            component.golds_held -= 1
    elif action == CLIMB and component.forgot_start and model.rules.exit == AT_START:
        _miss_forgotten_exit(component, model)
    elif action == CLIMB and counted and can_leave(component, model):
        return 0
    else:
        component.heading = heading_after(component.heading, action)
    return 1


@kernel
def _miss_forgotten_exit(component: Component, model: BeliefModel) -> None:
    """Condition on a CLIMB that failed, where the exit may be on any square, and guess anew if need be."""
    if may_leave(model.rules, component.golds_held > 0):
        inside = model.inside[component.board]
        component.weight *= 1 - 1 / count(inside)
        while component.weight and (
            component.exit == component.square or not has(inside, widen(component.exit))
        ):
            component.exit = (component.exit + 1) % len(model.only)


@kernel
def _shoot(cases: Components, model: BeliefModel, hit: bool, counted: int) -> int:
    """Fire an arrow in `cases[0]`, and return the number of cases that are now at the front of `cases`."""
    if not counted & SCREAM:
        cases[1] = cases[0]
        n_misses = observe_shot(cases, model, _MISS)
        return n_misses + observe_shot(cases[n_misses:], model, _HIT)
    n_cases = observe_shot(cases, model, hit)
    if hit and model.rules.must_kill and counted & WENT_ON:
        return observe_going_on(cases, n_cases, model)
    return n_cases


@inlined_kernel
def _sense(component: Component, model: BeliefModel, percept: int, counted: int, is_known: bool) -> None:
    """Condition a component on the percept on its square. If that `is_known`, `_may_sense` has checked it."""
    if is_known:
        if _has_killed_one_of_several(component):
            observe_stench(component, model, widen(component.square), percept & STENCH != 0)
    elif counted:
        observe_square(component, model, percept, counted)


@inlined_kernel
def _may_sense(component: Component, model: BeliefModel, square: int, percept: int) -> bool:
    """Whether the percept agrees with what is known of a visited square.

    Once one of several wumpuses is dead, the stench there is no longer known, and either will do.
    """
    known = SENSES & ~STENCH if _has_killed_one_of_several(component) else SENSES
    return (senses_on(component, model, square) ^ percept) & known == 0


@inlined_kernel
def _has_killed_one_of_several(component: Component) -> bool:
    return bool(component.dead) or component.n_forgotten_dead > 0


@kernel
def can_leave(component: Component, model: BeliefModel) -> bool:
    """Whether CLIMB would end the game."""
    return component.square == component.exit and may_leave(model.rules, component.golds_held > 0)

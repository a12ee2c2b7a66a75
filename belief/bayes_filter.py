"""The rules run backwards: Bayes' rule on a mixture of components (Russell and Norvig, section 17.4).

`wumpus.dynamics` runs the same rules forwards. Every search gets its successor beliefs from here, or from
tables that were built by calling these functions.
"""

from __future__ import annotations

import numpy as np

from belief.arrays import Offsets
from belief.bitset import Mask, has
from belief.factored import (
    UNSEEN,
    Component,
    Components,
    clear_of_pits,
    confine_gold,
    confine_wumpus,
    merge_equal,
    total_weight,
)
from belief.model import BeliefModel
from wumpus.dynamics import (
    CLIMB,
    GO_FORWARD,
    GRAB,
    RELEASE,
    SHOOT,
    arrows_after_shot,
    destination,
    has_collected,
    heading_after,
    may_leave,
    reward,
    wumpus_smells,
)
from wumpus.support.jit import Array, allocating_kernel, inlined_kernel, kernel, widen
from wumpus.terms import (
    BREEZE,
    BUMP,
    CARRIED,
    CLIMBED,
    DEATH,
    GLITTER,
    GOLD,
    N_SLIPS,
    RUNNING,
    SCREAM,
    STENCH,
    ActionCodes,
    Indices,
    PerceptCodes,
)

SENSES = STENCH | BREEZE | GLITTER  # the part of a percept that belongs to a square, not to an action
N_ARRIVALS = (STENCH | BREEZE) + 1

PerceptChances = Array  # [percept code]


@allocating_kernel
def update(components: Components, model: BeliefModel, action: int, percept: int) -> tuple[Components, float]:
    """The belief after an action that did not end the game, and the probability of the percept.

    An impossible percept gives no components and probability 0.
    """
    after = np.empty(len(components) * (N_SLIPS if action == GO_FORWARD else 1), components.dtype)
    kept, likelihood = _update_into(components, model, action, percept, after)
    return after[:kept], likelihood


@allocating_kernel
def _update_into(
    components: Components, model: BeliefModel, action: int, percept: int, after: Components
) -> tuple[int, float]:
    """Predict, condition and normalise. Returns the number of components, and the percept's probability."""
    if action == GO_FORWARD:
        kept = merge_equal(after[: _move(components, model, percept, after)])
    else:
        kept = _stay(components, model, action, percept, after)
    likelihood = total_weight(after[:kept])
    for i in range(kept):
        after[i].weight /= likelihood
    return kept, likelihood


@kernel
def _move(components: Components, model: BeliefModel, percept: int, after: Components) -> int:
    """Follow each component through each slip, keeping those that survive and would sense `percept`."""
    kept = 0
    for component in components:
        for slip in range(N_SLIPS):
            chance = model.rules.slip_chances[component.candidate, slip]
            square, bump = destination(model.rules.adjacent, widen(component.square), component.heading, slip)
            if chance == 0 or bump != percept & ~SENSES:
                continue
            known = has(component.visited, square)
            if known and senses_on(component, model, square) != percept & SENSES:
                continue
            after[kept] = component
            moved = after[kept]
            moved.square = square
            moved.weight *= chance
            if not known:
                enter(moved, model, square, percept)
            if moved.weight > 0:
                kept += 1
    return kept


@kernel
def _stay(components: Components, model: BeliefModel, action: int, percept: int, after: Components) -> int:
    """Apply an action that stays on the square, keeping the components that go on and sense `percept`."""
    kept = 0
    for component in components:
        after[kept] = component
        acted, event = after[kept], 0
        if action == SHOOT and component.arrows:
            event = percept & SCREAM
            observe_shot(acted, model, event != 0)
            if event and _has_collected(acted, model):
                continue
        elif action == GRAB and component.gold_at == component.square:
            acted.gold_at = CARRIED
            if _has_collected(acted, model):
                continue
        elif action == RELEASE and model.rules.may_release and component.gold_at == CARRIED:
            acted.gold_at = component.square
        elif action == CLIMB and can_leave(component, model):
            continue
        else:
            acted.heading = heading_after(component.heading, action)
        if acted.weight > 0 and senses_on(acted, model, widen(component.square)) | event == percept:
            kept += 1
    return kept


@kernel
def _has_collected(component: Component, model: BeliefModel) -> bool:
    return has_collected(model.rules, int(component.gold_at != CARRIED), int(component.wumpus_alive))


@kernel
def can_leave(component: Component, model: BeliefModel) -> bool:
    """Whether CLIMB would end the game."""
    return component.square == component.exit and may_leave(model.rules, component.gold_at == CARRIED)


# Each of the next four takes in one fact, and scales the component's weight by how likely that fact was.


@kernel
def enter(component: Component, model: BeliefModel, square: int, percept: int) -> None:
    """The agent has survived a step onto a new square, and senses this there."""
    here = model.only[square]
    component.square = square
    component.visited |= here
    if component.gold_at == UNSEEN:
        confine_gold(component, here if percept & GLITTER else ~here)
        component.gold_at = square if percept & GLITTER else UNSEEN
    elif percept & GLITTER:
        component.weight = 0
    observe_stench(component, model, square, percept & STENCH != 0)
    if component.weight > 0:
        observe_breeze(component, model, square, percept & BREEZE != 0)


@kernel
def observe_stench(component: Component, model: BeliefModel, square: int, stench: bool) -> None:
    """No live wumpus is on this square, and it smells or does not."""
    near, here = _within_smell(model, square), model.only[square]
    fitting = near if stench else ~near
    if wumpus_smells(model.rules, component.wumpus_alive):
        confine_wumpus(component, fitting & ~here if component.wumpus_alive else fitting)
    elif stench:
        component.weight = 0


@kernel
def observe_breeze(component: Component, model: BeliefModel, square: int, breeze: bool) -> None:
    """No pit is on this square, and it is breezy or is not."""
    cleared = model.only[square]
    if breeze:
        component.breezy |= cleared
    else:
        cleared |= model.neighbours[square]
    clear_of_pits(component, model, cleared)


@kernel
def observe_shot(component: Component, model: BeliefModel, hit: bool) -> None:
    missed = ~model.line_of_fire[component.square, component.heading]
    component.arrows = arrows_after_shot(widen(component.arrows))
    if component.wumpus_alive:
        confine_wumpus(component, ~missed if hit else missed)
        component.wumpus_alive = not hit
    elif hit:
        component.weight = 0


@kernel
def senses_on(component: Component, model: BeliefModel, square: int) -> int:
    """The percept on a visited square. All the worlds of a component agree on it."""
    smells = wumpus_smells(model.rules, component.wumpus_alive)
    stench = STENCH if smells and bool(component.wumpus & _within_smell(model, square)) else 0
    breeze = BREEZE if has(component.breezy, square) else 0
    glitter = GLITTER if component.gold_at == square else 0
    return stench | breeze | glitter


@inlined_kernel
def _within_smell(model: BeliefModel, square: int) -> Mask:
    beside, here = model.neighbours[square], model.only[square]
    return beside | here if model.rules.stench_on_wumpus_square else beside & ~here


@kernel
def fill_arrivals(component: Component, model: BeliefModel, square: int, arrivals: Components) -> None:
    """The successors of a step onto a new square, given that the gold is not there: `arrivals[percept]`.

    Each has the probability of surviving and sensing that as its weight. A dead wumpus's stench is not
    branched on, since it bears on no decision.
    """
    for breeze in range(0, N_ARRIVALS, BREEZE):
        arrivals[breeze] = component
        fresh = arrivals[breeze]
        fresh.weight, fresh.square = 1.0, square
        fresh.visited |= model.only[square]
        fresh.gold &= ~model.only[square]
        observe_breeze(fresh, model, square, breeze != 0)
        arrivals[breeze | STENCH] = fresh
        if component.wumpus_alive:
            for stench in range(STENCH + 1):
                observe_stench(arrivals[breeze | stench], model, square, stench != 0)
        else:
            arrivals[breeze | STENCH].weight = 0


@allocating_kernel
def fill_percept_chances(
    components: Components, model: BeliefModel, action: int, chances: PerceptChances
) -> None:
    after = np.empty(N_SLIPS * len(components), components.dtype)
    for percept in range(len(chances)):
        if not may_follow(action, percept):
            kept = 0
        elif action == GO_FORWARD:
            kept = _move(components, model, percept, after)
        else:
            kept = _stay(components, model, action, percept, after)
        chances[percept] = total_weight(after[:kept])


@kernel
def may_follow(action: int, percept: int) -> bool:
    """Rules out most percepts without a look at the belief."""
    return percept & ~SENSES & ~(BUMP if action == GO_FORWARD else SCREAM if action == SHOOT else 0) == 0


@kernel
def expected_reward(component: Component, model: BeliefModel, action: int, chances: PerceptChances) -> float:
    """An action's reward, given the chances of the percepts after it. Any component of the belief will do."""
    rules, armed, outcome = model.rules, component.arrows > 0, ending_of(component, action)
    if rules.wins_by_climbing:
        n_paid = int(action == CLIMB and outcome == GOLD)
    else:
        n_paid = int(action == GRAB and component.gold_at == component.square)
    total = ending_chance(chances) * reward(rules, action, armed, SCREAM * (action == SHOOT), outcome, n_paid)
    for percept, chance in enumerate(chances):
        total += chance * reward(rules, action, armed, percept & ~SENSES, RUNNING, n_paid)
    return total


@kernel
def ending_of(component: Component, action: int) -> int:
    """The outcome, if this action ends the game."""
    if action == GO_FORWARD:
        return DEATH
    return CLIMBED if action == CLIMB and component.gold_at != CARRIED else GOLD


@kernel
def ending_chance(chances: PerceptChances) -> float:
    rest = 1.0
    for chance in chances:
        rest -= chance
    return rest if rest > 1e-12 else 0.0  # less is rounding


@allocating_kernel
def update_many(
    components: Components,
    offsets: Offsets,
    model: BeliefModel,
    parents: Indices,
    actions: ActionCodes,
    percepts: PerceptCodes,
    children: Components,
) -> Offsets:
    """Extend many histories at once, each from the belief `parents[i]`, into N_SLIPS times their room."""
    child_offsets = np.empty(len(parents) + 1, np.int64)
    child_offsets[0] = end = 0
    for i, parent in enumerate(parents):
        before = components[offsets[parent] : offsets[parent + 1]]
        end += _update_into(before, model, actions[i], percepts[i], children[end:])[0]
        child_offsets[i + 1] = end
    return child_offsets

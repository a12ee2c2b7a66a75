"""The rules run backwards: Bayes' rule on a mixture of components (Russell and Norvig, section 17.4).

`wumpus.dynamics` runs the same rules forwards. Every search gets its successor beliefs from here, or from
tables that were built by calling these functions.
"""

from __future__ import annotations

import numpy as np

from belief.apart import keep_apart
from belief.arrays import Offsets
from belief.bitset import Mask, by_value, emptied, first, has, without_first
from belief.factored import (
    Component,
    Components,
    golds_of,
    merge_equal,
    narrow_pits,
    narrow_wumpuses,
    total_weight,
    wumpuses_of,
)
from belief.hazards import SOME, chance_among, chance_on, one_fewer
from belief.model import BeliefModel
from wumpus.board import WALL
from wumpus.dynamics import (
    CLIMB,
    GO_FORWARD,
    GRAB,
    RELEASE,
    SHOOT,
    WUMPUSES,
    arrows_after_shot,
    destination,
    has_collected,
    heading_after,
    may_leave,
    reward,
    wumpus_smells,
)
from wumpus.jit.kernels import Array, allocating_kernel, inlined_kernel, kernel, widen
from wumpus.terms import (
    BREEZE,
    BUMP,
    CLIMBED,
    DEATH,
    GLITTER,
    GOLD,
    N_SLIPS,
    PERCEPTS,
    RUNNING,
    SCREAM,
    STENCH,
    Action,
)

SENSES = STENCH | BREEZE | GLITTER  # the part of a percept that belongs to a square, not to an action
N_ARRIVALS = (STENCH | BREEZE) + 1

PerceptChances = Array  # [percept code]


# [action, percept]: the `steps` that take the first belief on by those two
_ONE_STEP = np.array([[[(0, a, p)] for p in range(len(PERCEPTS))] for a in Action], np.int64)


def update(components: Components, model: BeliefModel, action: int, percept: int) -> tuple[Components, float]:
    """The belief after an action that did not end the game, and the probability of the percept.

    An impossible percept gives no components and probability 0.
    """
    n, likelihoods = len(components), np.empty(1)
    after = np.empty(n * (model.max_successors if action == SHOOT else N_SLIPS), components.dtype)
    ends = update_many(components, np.array([0, n]), model, _ONE_STEP[action, percept], after, likelihoods)
    return after[: ends[1]], likelihoods.item()


@allocating_kernel
def update_many(
    components: Components,
    offsets: Offsets,
    model: BeliefModel,
    steps: Array,
    children: Components,
    likelihoods: Array,
) -> Offsets:
    """Predict, condition and normalise, for each step: the index of a belief, an action and a percept.

    It fills in the new beliefs, and the probability of each percept.
    """
    ends = np.empty(len(steps) + 1, np.int64)
    ends[0] = 0
    for i, step in enumerate(steps):
        parent, action, percept, after = step[0], step[1], step[2], children[ends[i] :]
        kept = _fill_successors(
            components[offsets[parent] : offsets[parent + 1]], model, action, percept, after
        )
        if action == GO_FORWARD or (action == SHOOT and model.rules.counts[WUMPUSES] != 1):
            kept = merge_equal(after[:kept])
        ends[i + 1], likelihoods[i] = ends[i] + kept, total_weight(after[:kept])
        for child in after[:kept]:
            child.weight /= likelihoods[i]
    return ends


@kernel
def _fill_successors(
    components: Components, model: BeliefModel, action: int, percept: int, after: Components
) -> int:
    """Those in which the game goes on and the agent senses `percept`. Returns their number."""
    if action == GO_FORWARD:
        return _move(components, model, percept, after)
    return _stay(components, model, action, percept, after)


@kernel
def _move(components: Components, model: BeliefModel, percept: int, after: Components) -> int:
    """Follow each component through each slip."""
    kept = 0
    for component in components:
        for slip in range(N_SLIPS):
            chance = model.rules.slip_chances[component.candidate, slip]
            adjacent = model.rules.adjacent_on[component.board]
            square, bump = destination(adjacent, widen(component.square), component.heading, slip)
            if chance == 0 or bump != percept & ~SENSES:
                continue
            known = has(component.visited, square)
            if known and not _may_sense(component, model, square, percept):
                continue
            after[kept] = component
            moved = after[kept]
            moved.square = square
            moved.weight *= chance
            if not known:
                enter(moved, model, square, percept)
            elif component.dead:
                observe_stench(moved, model, square, percept & STENCH != 0)
            keep_apart(model.clashes, model, component, moved)
            if moved.weight > 0:
                kept += 1
    return kept


@kernel
def _stay(components: Components, model: BeliefModel, action: int, percept: int, after: Components) -> int:
    """Apply an action that stays on the square."""
    kept = 0
    for component in components:
        after[kept] = component
        acted, square, n, event, collects = after[kept], widen(component.square), 1, 0, False
        if not has(component.visited, square):  # the first percept of all
            enter(acted, model, square, percept)
        elif action == SHOOT and component.arrows:
            event = percept & SCREAM
            n, collects = observe_shot(after[kept:], model, event != 0), event != 0 and model.rules.must_kill
        elif action == GRAB and has(component.gold_lying, square):
            acted.gold_lying &= ~model.only[square]
            acted.golds_held, collects = component.golds_held + 1, True
        elif action == RELEASE and model.rules.may_release and component.golds_held:
            acted.gold_lying |= model.only[square]
            acted.golds_held -= not has(component.gold_lying, square)
        elif action == CLIMB and can_leave(component, model):
            continue
        else:
            acted.heading = heading_after(component.heading, action)
        if collects and has_collected(model.rules, 0, 0):
            n = _observe_going_on(after[kept:], n, model)
        for i in range(kept, kept + n):
            acted = after[i]
            if acted.weight > 0 and event == percept & ~SENSES and _may_sense(acted, model, square, percept):
                if acted.dead:
                    observe_stench(acted, model, square, percept & STENCH != 0)
                keep_apart(model.clashes, model, component, acted)
                if i != kept:
                    after[kept] = acted
                kept += acted.weight > 0
    return kept


@inlined_kernel
def _may_sense(component: Component, model: BeliefModel, square: int, percept: int) -> bool:
    """On a visited square. Once one of several wumpuses is dead, a stench there may be news again."""
    settled = SENSES & ~STENCH if component.dead else SENSES
    return (senses_on(component, model, square) ^ percept) & settled == 0


@kernel
def can_leave(component: Component, model: BeliefModel) -> bool:
    """Whether CLIMB would end the game."""
    return component.square == component.exit and may_leave(model.rules, component.golds_held > 0)


# Each function from here to `senses_on` takes in one fact, and scales the weights by how likely it was.


@kernel
def enter(component: Component, model: BeliefModel, square: int, percept: int) -> None:
    """The agent has survived a step onto a new square, and senses this there."""
    observe_stench(component, model, square, percept & STENCH != 0)
    if component.weight > 0:
        observe_breeze(component, model, square, percept & BREEZE != 0)
    observe_glitter(component, model, square, percept & GLITTER != 0)


@kernel
def observe_glitter(component: Component, model: BeliefModel, square: int, glitter: bool) -> None:
    """This new square glitters or does not. It now counts as visited."""
    here, chance = model.only[square], chance_on(model, golds_of(component, model), square)
    component.weight *= chance if glitter else 1 - chance
    component.visited |= here
    if glitter:
        component.gold_lying |= here
        component.n_golds = one_fewer(widen(component.n_golds))
    else:
        component.gold &= ~here
    if component.n_golds == 0:
        component.gold &= component.visited


@kernel
def observe_stench(component: Component, model: BeliefModel, square: int, stench: bool) -> None:
    """No live wumpus is on this square, and it smells or does not."""
    near, here = _within_smell(model, square), model.only[square]
    cleared, clue = by_value(here) if component.wumpus_alive else emptied(here), emptied(here)
    if _smells_of_dead(component, model, near):
        component.weight *= stench
    elif not wumpus_smells(model.rules, component.wumpus_alive):
        component.weight *= not stench
    elif not stench:
        cleared |= near
    elif component.n_wumpuses == 1:
        cleared |= ~near
    else:
        clue |= here
    narrow_wumpuses(component, model, cleared, clue)


@kernel
def observe_breeze(component: Component, model: BeliefModel, square: int, breeze: bool) -> None:
    """No pit is on this square, and it is breezy or is not."""
    clue, cleared = emptied(component.pits), by_value(model.only[square])
    if breeze:
        clue |= cleared
    else:
        cleared |= model.neighbours[square]
    narrow_pits(component, model, cleared, clue)


@kernel
def observe_shot(components: Components, model: BeliefModel, hit: bool) -> int:
    """Of the first component. The others are room for its cases, whose number it returns.

    Among several wumpuses a hit has a case for each square on which the arrow may have stopped.
    """
    component = components[0]
    line, heading = by_value(model.line_of_fire[component.square, component.heading]), component.heading
    component.arrows = arrows_after_shot(widen(component.arrows))
    if not component.wumpus_alive:
        component.weight *= not hit
        return 1
    if not hit or component.n_wumpuses == 1:
        narrow_wumpuses(component, model, ~line if hit else line, emptied(line))
        component.wumpus_alive = not hit
        return 1
    n, square = 0, model.rules.adjacent[component.square, heading]
    while square != WALL and has(line, square) and components[n].weight > 0:
        killed, passed = components[n], components[n + 1]
        chance = chance_on(model, wumpuses_of(killed, model), square)
        if chance > 0:
            components[n + 1] = killed
            passed.wumpus &= ~model.only[square]
            passed.weight *= 1 - chance
            killed.weight *= chance
            _kill(killed, model, square)
            n += 1
        square = model.rules.adjacent[square, heading]
    return n


@kernel
def _kill(component: Component, model: BeliefModel, square: int) -> None:
    """One of several wumpuses lay on this square, which explains the stenches beside it."""
    component.dead |= model.only[square]
    component.wumpus &= ~model.only[square]
    component.smelly &= ~model.neighbours[square]
    component.n_wumpuses = one_fewer(widen(component.n_wumpuses))
    while component.n_wumpuses == 1 and bool(component.smelly):
        component.wumpus &= model.neighbours[first(component.smelly)]
        component.smelly &= without_first(component.smelly)


@kernel
def _observe_going_on(components: Components, n: int, model: BeliefModel) -> int:
    """A grab or a kill has not won the game. Each of the first n components becomes two cases.

    In one a gold is left. In the other none is, but a wumpus that must be killed.
    """
    everywhere = ~emptied(model.only[0])
    for i in range(n):
        components[n + i] = components[i]
        with_gold, with_none = components[i], components[n + i]
        p_gold = 1.0 if with_gold.gold_lying else chance_among(model, golds_of(with_gold, model), everywhere)
        with_gold.weight *= p_gold
        with_gold.n_golds = SOME if p_gold < 1 else with_gold.n_golds

        p_wumpus = with_none.wumpus_alive * chance_among(model, wumpuses_of(with_none, model), everywhere)
        with_none.weight *= 0.0 if has_collected(model.rules, 0, 1) else (1 - p_gold) * p_wumpus
        with_none.gold &= with_none.visited
        with_none.n_golds, with_none.n_wumpuses = 0, SOME if p_wumpus < 1 else with_none.n_wumpuses
    return 2 * n


@inlined_kernel
def senses_on(component: Component, model: BeliefModel, square: int) -> int:
    """The percept on a visited square. A stench that a kill may have ended counts until it is found gone."""
    near, smells = _within_smell(model, square), wumpus_smells(model.rules, component.wumpus_alive)
    stench = (
        STENCH if (smells and bool(component.wumpus & near)) or _smells_of_dead(component, model, near) else 0
    )
    breeze = BREEZE if has(component.breezy, square) else 0
    glitter = GLITTER if has(component.gold_lying, square) else 0
    return stench | breeze | glitter


@inlined_kernel
def _smells_of_dead(component: Component, model: BeliefModel, near: Mask) -> bool:
    return bool(component.dead & near) and wumpus_smells(model.rules, False)


@inlined_kernel
def _within_smell(model: BeliefModel, square: int) -> Mask:
    beside, here = model.neighbours[square], model.only[square]
    return beside | here if model.rules.stench_on_wumpus_square else beside & ~here


@kernel
def fill_arrivals(component: Component, model: BeliefModel, square: int, arrivals: Components) -> None:
    """The successors of a step onto a new square, given that no gold is there: `arrivals[percept]`.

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
    after = np.empty(model.max_successors * len(components), components.dtype)
    for percept in range(len(chances)):
        kept = (
            _fill_successors(components, model, action, percept, after) if may_follow(action, percept) else 0
        )
        chances[percept] = total_weight(after[:kept])


@kernel
def may_follow(action: int, percept: int) -> bool:
    """Rules out most percepts without a look at the belief."""
    return percept & ~SENSES & ~(BUMP if action == GO_FORWARD else SCREAM if action == SHOOT else 0) == 0


@kernel
def expected_reward(component: Component, model: BeliefModel, action: int, chances: PerceptChances) -> float:
    """An action's reward, given the chances of the percepts after it. Any component of the belief will do."""
    event, outcome = SCREAM * (action == SHOOT), ending_of(component, action)
    n_paid = _golds_paid(component, model, action)
    total = ending_chance(chances) * reward(model.rules, action, component.arrows > 0, event, outcome, n_paid)
    for percept, chance in enumerate(chances):
        total += chance * reward_before(component, model, action, percept)
    return total


@kernel
def reward_before(component: Component, model: BeliefModel, action: int, percept: int) -> int:
    """The reward of an action that this percept follows."""
    n_paid = _golds_paid(component, model, action)
    return reward(model.rules, action, component.arrows > 0, percept & ~SENSES, RUNNING, n_paid)


@inlined_kernel
def _golds_paid(component: Component, model: BeliefModel, action: int) -> int:
    if model.rules.wins_by_climbing:
        return widen(component.golds_held if action == CLIMB else 0)
    return int(action == GRAB and has(component.gold_lying, widen(component.square)))


@kernel
def ending_of(component: Component, action: int) -> int:
    """The outcome, if this action ends the game."""
    if action == GO_FORWARD:
        return DEATH
    return CLIMBED if action == CLIMB and not component.golds_held else GOLD


@kernel
def ending_chance(chances: PerceptChances) -> float:
    rest = 1.0
    for chance in chances:
        rest -= chance
    return rest if rest > 1e-12 else 0.0  # less is rounding

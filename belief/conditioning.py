"""Conditioning one component on one fact: a stench, a breeze, a glitter, a shot, or that the game went on.

Each `observe_` function changes a component in place. It narrows the factor that the fact is about, and
multiplies the weight by the likelihood of the fact, so a weight of 0 means that the fact refutes the
component. Nothing is normalised here. `belief.bayes_filter` puts these steps together for a whole mixture,
and the searches call them on single components.

Some facts can come about in several ways that no one product of factors can hold. They split a component
into cases, each a component itself, so the caller must leave room for them after it in its array.
"""

from __future__ import annotations

from belief.bitset import Mask, by_value, count, emptied, first, has, without_first
from belief.factored import Component, Components, golds_of, pits_of, wumpuses_of
from belief.hazards import SOME, chance_among, chance_of_none, chance_on, one_fewer, weigh
from belief.model import BeliefModel
from wumpus.board import WALL
from wumpus.dynamics import PITS, arrows_after_shot, has_collected, wumpus_smells
from wumpus.jit.kernels import inlined_kernel, kernel, widen
from wumpus.terms import BREEZE, GLITTER, STENCH

SENSES = STENCH | BREEZE | GLITTER  # the bits of a percept that belong to a square, not to an action
N_SQUARE_PERCEPTS = SENSES + 1  # the percepts that a square can give
N_ARRIVALS = (STENCH | BREEZE) + 1  # the percepts that a square with no gold can give


@kernel
def observe_square(component: Component, model: BeliefModel, percept: int, counted: int) -> None:
    """Condition on the agent's being alive on its square, and on the senses whose bits are in `counted`."""
    square = widen(component.square)
    here = by_value(model.only[square])
    if counted & STENCH:
        observe_stench(component, model, square, percept & STENCH != 0)
    elif component.wumpus_alive:
        _narrow_wumpuses(component, model, here, emptied(here))
    if not component.weight > 0:
        return
    if counted & BREEZE:
        observe_breeze(component, model, square, percept & BREEZE != 0)
    else:
        _narrow_pits(component, model, here, emptied(here))
    if counted & GLITTER:
        observe_glitter(component, model, square, percept & GLITTER != 0)


@kernel
def observe_stench(component: Component, model: BeliefModel, square: int, stench: bool) -> None:
    """Condition on there being no live wumpus on this square, and on whether it has a stench."""
    near = _within_smell(model, square)
    here = model.only[square]
    cleared = by_value(here) if component.wumpus_alive else emptied(here)
    clue = emptied(here)
    if _smells_of_dead(component, model, near):
        component.weight *= stench
    elif not wumpus_smells(model.rules, component.wumpus_alive):
        component.weight *= not stench
    elif component.n_forgotten_dead and wumpus_smells(model.rules, False):
        _observe_stench_of_any(component, model, cleared, near, stench)
        return
    elif not stench:
        cleared |= near
    elif component.n_wumpuses == 1:
        cleared |= ~near
    else:
        clue |= here
    _narrow_wumpuses(component, model, cleared, clue)


@kernel
def _observe_stench_of_any(
    component: Component, model: BeliefModel, cleared: Mask, near: Mask, stench: bool
) -> None:
    """Condition on a stench that may come from a forgotten dead wumpus, and so is no clue to the others."""
    inside = model.inside[component.board]
    p_no_dead = (1 - count(near & inside) / count(inside)) ** component.n_forgotten_dead
    _narrow_wumpuses(component, model, cleared if stench else cleared | near, emptied(near))
    if not stench:
        component.weight *= p_no_dead
    elif component.weight > 0:
        component.weight *= 1 - p_no_dead * (1 - chance_among(model, wumpuses_of(component, model), near))


@kernel
def observe_breeze(component: Component, model: BeliefModel, square: int, breeze: bool) -> None:
    """Condition on there being no pit on this square, and on whether it has a breeze."""
    cleared = by_value(model.only[square])
    clue = emptied(component.pits)
    if breeze:
        clue |= cleared
    else:
        cleared |= model.neighbours[square]
    _narrow_pits(component, model, cleared, clue)


@kernel
def observe_glitter(component: Component, model: BeliefModel, square: int, glitter: bool) -> None:
    """Condition on whether a gold lay on this square at the start. The square then counts as visited."""
    if has(component.visited, square):
        component.weight *= has(component.gold, square) == glitter
        return
    here = model.only[square]
    chance = chance_on(model, golds_of(component, model), square)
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
def observe_shot(components: Components, model: BeliefModel, hit: bool) -> int:
    """Condition `components[0]` on a shot that hit or missed, and return the number of cases that makes.

    Among several wumpuses, a hit has a case for each square on which the arrow may have stopped. Otherwise
    there is one. The cases are written to the front of `components`.
    """
    component = components[0]
    heading = component.heading
    line = by_value(model.line_of_fire[component.square, heading])
    component.arrows = arrows_after_shot(widen(component.arrows))
    if not component.wumpus_alive:
        component.weight *= not hit
        return 1
    if not hit or component.n_wumpuses == 1:
        _narrow_wumpuses(component, model, ~line if hit else line, emptied(line))
        component.wumpus_alive = not hit
        return 1

    # Follow the arrow. On each square, split off the case in which it stops there from that it flies on.
    n_cases = 0
    square = model.rules.adjacent[component.square, heading]
    while square != WALL and has(line, square) and components[n_cases].weight > 0:
        stopped = components[n_cases]
        chance = chance_on(model, wumpuses_of(stopped, model), square)
        if chance > 0:
            components[n_cases + 1] = stopped
            flown_on = components[n_cases + 1]
            flown_on.wumpus &= ~model.only[square]
            flown_on.weight *= 1 - chance
            stopped.weight *= chance
            _kill(stopped, model, square)
            n_cases += 1
        square = model.rules.adjacent[square, heading]
    return n_cases


@kernel
def _kill(component: Component, model: BeliefModel, square: int) -> None:
    """Record that one of several wumpuses lies dead on this square. It explains the stenches beside it."""
    component.dead |= model.only[square]
    component.wumpus &= ~model.only[square]
    component.smelly &= ~model.neighbours[square]
    component.n_wumpuses = one_fewer(widen(component.n_wumpuses))
    # A last wumpus must be beside every stench that is left.
    while component.n_wumpuses == 1 and bool(component.smelly):
        component.wumpus &= model.neighbours[first(component.smelly)]
        component.smelly &= without_first(component.smelly)


@kernel
def observe_going_on(components: Components, n_cases: int, model: BeliefModel) -> int:
    """Condition the first `n_cases` components on a grab or a kill that has not won the game.

    Each becomes two cases: a gold is left, or none is but a wumpus that must be killed. Returns the new
    number of cases.
    """
    everywhere = ~emptied(model.only[0])
    for i in range(n_cases):
        components[n_cases + i] = components[i]
        with_gold = components[i]
        p_gold = 1.0 if with_gold.gold_lying else chance_among(model, golds_of(with_gold, model), everywhere)
        with_gold.weight *= p_gold
        if p_gold < 1:
            with_gold.n_golds = SOME

        without_gold = components[n_cases + i]
        wumpuses = wumpuses_of(without_gold, model)
        p_wumpus = chance_among(model, wumpuses, everywhere) if without_gold.wumpus_alive else 0.0
        wins_despite_wumpus = has_collected(model.rules, 0, 1)
        without_gold.weight *= 0.0 if wins_despite_wumpus else (1 - p_gold) * p_wumpus
        without_gold.gold &= without_gold.visited
        without_gold.n_golds = 0
        if p_wumpus < 1:
            without_gold.n_wumpuses = SOME
    return 2 * n_cases


@kernel
def _narrow_pits(component: Component, model: BeliefModel, cleared: Mask, clues: Mask) -> None:
    """Condition on there being no pit on the `cleared` squares, and a pit beside each of `clues`."""
    newly_cleared = component.pits & cleared
    component.pits &= ~cleared
    component.breezy |= clues
    layouts = weigh(model, pits_of(component, model))
    component.weight *= layouts / component.layouts * chance_of_none(model.rules.chances[PITS], newly_cleared)
    component.layouts = layouts


@kernel
def _narrow_wumpuses(component: Component, model: BeliefModel, cleared: Mask, clues: Mask) -> None:
    """Condition on there being no wumpus on the `cleared` squares, and a wumpus beside each of `clues`."""
    before = wumpuses_of(component, model)
    component.wumpus &= ~cleared
    component.smelly |= clues
    share = weigh(model, wumpuses_of(component, model)) / weigh(model, before)
    component.weight *= share * chance_of_none(before.chance, before.suspects & cleared)


@inlined_kernel
def senses_on(component: Component, model: BeliefModel, square: int) -> int:
    """Return the STENCH, BREEZE and GLITTER bits of the percept on a visited square.

    A stench that the death of one of several wumpuses may have ended counts until it is found to be gone.
    """
    near = _within_smell(model, square)
    smells = wumpus_smells(model.rules, component.wumpus_alive) & bool(component.wumpus & near)
    stench = STENCH if smells | _smells_of_dead(component, model, near) else 0
    breeze = BREEZE if has(component.breezy, square) else 0
    glitter = GLITTER if has(component.gold_lying, square) else 0
    return stench | breeze | glitter


@inlined_kernel
def _smells_of_dead(component: Component, model: BeliefModel, near: Mask) -> bool:
    """Whether a wumpus that was killed on one of the squares `near` still gives a stench."""
    return wumpus_smells(model.rules, False) and bool(component.dead & near)


@inlined_kernel
def _within_smell(model: BeliefModel, square: int) -> Mask:
    """Return the squares from which a wumpus gives a stench on this one."""
    beside = model.neighbours[square]
    here = model.only[square]
    return beside | here if model.rules.stench_on_wumpus_square else beside & ~here


@kernel
def fill_arrivals(component: Component, model: BeliefModel, square: int, arrivals: Components) -> None:
    """Fill `arrivals[percept]` with the component after a step onto a new square that holds no gold.

    The weight of each is the probability of surviving the step and sensing that percept. A dead wumpus's
    stench is not branched on, since it bears on no decision.
    """
    for breeze in range(0, N_ARRIVALS, BREEZE):
        arrivals[breeze] = component
        arrived = arrivals[breeze]
        arrived.weight = 1.0
        arrived.square = square
        arrived.visited |= model.only[square]
        arrived.gold &= ~model.only[square]
        observe_breeze(arrived, model, square, breeze != 0)
        arrivals[breeze | STENCH] = arrived
        if component.wumpus_alive:
            for stench in range(STENCH + 1):
                observe_stench(arrivals[breeze | stench], model, square, stench != 0)
        else:
            arrivals[breeze | STENCH].weight = 0

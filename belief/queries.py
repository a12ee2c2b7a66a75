"""Kernels that read probabilities off a mixture of components."""

from __future__ import annotations

import numpy as np

from belief.apart import Clashes, content_chances, content_weights, has_clash, weigh_contents
from belief.base import AGENT, GOLD, MARGINALS, PIT, SAFE, WUMPUS, Marginals
from belief.bitset import Mask, first, has
from belief.factored import Component, Components, golds_of, pits_of, wumpuses_of
from belief.hazards import chance_on, draw_layout, fill_chances
from belief.model import BeliefModel, PerSquare
from wumpus.dynamics import HAS_GOLD, HAS_PIT, HAS_WUMPUS, destination
from wumpus.jit.kernels import Array, allocating_kernel, inlined_kernel, kernel, widen
from wumpus.support.random_streams import draw
from wumpus.terms import N_SLIPS

# The next five take a component's factors one by one, so they make no use of the rule `apart`. They are for
# the planners' estimates: a square that they call safe is safe.


@inlined_kernel
def wumpus_chance(component: Component, model: BeliefModel, square: int) -> float:
    """That of a live one."""
    if component.wumpus_alive and has(component.wumpus, square):
        return chance_on(model, wumpuses_of(component, model), square)
    return 0.0


@kernel
def pit_chance(component: Component, model: BeliefModel, square: int) -> float:
    return chance_on(model, pits_of(component, model), square)


@kernel
def gold_chance(component: Component, model: BeliefModel) -> float:
    """That of a gold on any one new square."""
    golds = golds_of(component, model)
    return min(chance_on(model, golds, first(golds.suspects)), 1.0) if golds.suspects else 0.0


@kernel
def safety(component: Component, model: BeliefModel, square: int) -> float:
    return (1 - pit_chance(component, model, square)) * (1 - wumpus_chance(component, model, square))


@kernel
def fill_safeties(component: Component, model: BeliefModel, safeties: PerSquare) -> None:
    fill_chances(model, pits_of(component, model), safeties)
    for square in range(len(safeties)):
        safeties[square] = (1 - safeties[square]) * (1 - wumpus_chance(component, model, square))


@kernel
def is_on_gold(components: Components) -> bool:
    return has(components[0].gold_lying, widen(components[0].square))


def has_seen_gold(components: Components) -> bool:
    """Whether there is surely no more of it to find."""
    return not components["n_golds"].any()


@kernel
def fill_undecided_chances(
    clashes: Clashes | None, model: BeliefModel, component: Component, chances: Marginals
) -> None:
    """The rows PIT, WUMPUS and GOLD for the things of a component's factors, dead or alive; and SAFE."""
    if clashes is None:
        fill_chances(model, pits_of(component, model), chances[PIT])
        fill_chances(model, wumpuses_of(component, model), chances[WUMPUS])
        fill_chances(model, golds_of(component, model), chances[GOLD])
        for square in range(len(model.only)):
            chances[SAFE, square] = (1 - chances[PIT, square]) * (
                1 - component.wumpus_alive * chances[WUMPUS, square]
            )
    else:
        _fill_from_contents(clashes, model, component, chances)


@allocating_kernel
def _fill_from_contents(
    clashes: Clashes, model: BeliefModel, component: Component, chances: Marginals
) -> None:
    for square, contents in enumerate(content_chances(clashes, model, component)):
        chances[PIT, square] = _share_with(contents, HAS_PIT)
        chances[WUMPUS, square] = _share_with(contents, HAS_WUMPUS)
        chances[GOLD, square] = _share_with(contents, HAS_GOLD)
        chances[SAFE, square] = 1 - _share_with(contents, HAS_PIT | HAS_WUMPUS * component.wumpus_alive)


@kernel
def _share_with(contents: Array, things: int) -> float:
    """The chance of any of these things. A certainty is exactly 0 or 1."""
    present = absent = 0.0
    for content, chance in enumerate(contents):
        present, absent = (present + chance, absent) if content & things else (present, absent + chance)
    return present / (present + absent)


def marginals_of(components: Components, model: BeliefModel) -> Marginals:
    marginals, room = np.zeros((2, len(MARGINALS), len(model.only)))
    _fill_marginals(components, model, room, marginals)
    return marginals


def marginals_of_each(components: Components, offsets: Array, model: BeliefModel) -> Array:
    """[belief]: its Marginals."""
    marginals = np.zeros((len(offsets), len(MARGINALS), len(model.only)))  # the last is room to work in
    _fill_marginals_of_each(components, offsets, model, marginals)
    return marginals[:-1]


@kernel
def _fill_marginals_of_each(
    components: Components, offsets: Array, model: BeliefModel, marginals: Array
) -> None:
    for i in range(len(offsets) - 1):
        _fill_marginals(components[offsets[i] : offsets[i + 1]], model, marginals[-1], marginals[i])


@kernel
def _fill_marginals(components: Components, model: BeliefModel, own: Marginals, marginals: Marginals) -> None:
    total = 0.0
    for component in components:
        total += component.weight
        marginals[AGENT, component.square] += component.weight
        fill_undecided_chances(model.clashes, model, component, own)
        for square in range(len(model.only)):
            marginals[PIT, square] += component.weight * own[PIT, square]
            marginals[WUMPUS, square] += component.weight * own[WUMPUS, square] * component.wumpus_alive
            marginals[GOLD, square] += component.weight * (
                own[GOLD, square] + has(component.gold_lying, square)
            )
            marginals[SAFE, square] += component.weight * own[SAFE, square]
    # The total is 1 but for rounding. Dividing by it makes a certainty exactly 1.
    for row in marginals:
        for square in range(len(row)):
            row[square] /= total


@kernel
def risk_of_moving(components: Components, model: BeliefModel) -> float:
    risk = total = 0.0
    for component in components:
        for slip in range(N_SLIPS):
            weight = component.weight * model.rules.slip_chances[component.candidate, slip]
            square, bump = destination(
                model.rules.adjacent_on[component.board], widen(component.square), component.heading, slip
            )
            total += weight
            if weight and not bump:
                risk += weight * (1 - _exact_safety(model.clashes, model, component, square))
    return risk / total


@allocating_kernel
def _exact_safety(clashes: Clashes | None, model: BeliefModel, component: Component, square: int) -> float:
    if clashes is None:
        return safety(component, model, square)
    contents = weigh_contents(component, model, content_weights(clashes, model, component), square)
    return 1 - _share_with(contents, HAS_PIT | HAS_WUMPUS * component.wumpus_alive)


@kernel
def draw_things(component: Component, model: BeliefModel, seed: int) -> tuple[Mask, Mask, Mask]:
    """An exact draw of the pits, the wumpuses and the golds of its factors: repeated until none clash."""
    while True:
        pits = draw_layout(model, pits_of(component, model), draw(seed, 0))
        wumpuses = draw_layout(model, wumpuses_of(component, model), draw(seed, 1))
        golds = draw_layout(model, golds_of(component, model), draw(seed, 2))
        if not has_clash(component, model, pits, wumpuses, golds):
            return pits, wumpuses, golds
        seed = draw(seed, 3)

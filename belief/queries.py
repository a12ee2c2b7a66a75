"""Reading probabilities off components: what each square holds, the risk of a move, and a drawn world.

A component answers through its three factors, and a mixture with the weighted mean of its components.

The functions of the first section serve the planners' estimates. They take the factors one by one, and so
ignore the rule `apart`; a square that they call safe is still safe. The others are exact under any rules.
"""

from __future__ import annotations

import numpy as np

from belief.apart import Clashes, content_weights, has_clash, weigh_all_contents, weigh_contents
from belief.base import AGENT, GOLD, MARGINALS, PIT, SAFE, WUMPUS, Marginals
from belief.bitset import Mask, first, has
from belief.factored import Component, Components, Offsets, golds_of, pits_of, wumpuses_of
from belief.hazards import chance_on, draw_layout, fill_chances
from belief.model import BeliefModel, PerSquare
from wumpus.dynamics import HAS_GOLD, HAS_PIT, HAS_WUMPUS, destination
from wumpus.jit.kernels import Array, allocating_kernel, inlined_kernel, kernel, portable_kernel, widen
from wumpus.support.random_streams import draw
from wumpus.terms import N_SLIPS

# One factor at a time


@kernel
def pit_chance(component: Component, model: BeliefModel, square: int) -> float:
    """Return the probability of a pit on a square."""
    return chance_on(model, pits_of(component, model), square)


@inlined_kernel
def wumpus_chance(component: Component, model: BeliefModel, square: int) -> float:
    """Return the probability of a live wumpus on a square."""
    if component.wumpus_alive and has(component.wumpus, square):
        return chance_on(model, wumpuses_of(component, model), square)
    return 0.0


@kernel
def gold_chance(component: Component, model: BeliefModel) -> float:
    """Return the probability of a gold on an unvisited square, which is the same for all of them."""
    golds = golds_of(component, model)
    if not golds.suspects:
        return 0.0
    return min(chance_on(model, golds, first(golds.suspects)), 1.0)


@kernel
def safety(component: Component, model: BeliefModel, square: int) -> float:
    """Return the probability of neither a pit nor a live wumpus on a square."""
    return (1 - pit_chance(component, model, square)) * (1 - wumpus_chance(component, model, square))


@kernel
def fill_safeties(component: Component, model: BeliefModel, safeties: PerSquare) -> None:
    """Fill in the probability of neither a pit nor a live wumpus on each square."""
    fill_chances(model, pits_of(component, model), safeties)
    for square in range(len(safeties)):
        safeties[square] = (1 - safeties[square]) * (1 - wumpus_chance(component, model, square))


# What the agent knows of the gold


@kernel
def is_on_gold(components: Components) -> bool:
    """Whether a gold lies on the agent's square. The glitter tells, so all components agree."""
    return has(components[0].gold_lying, widen(components[0].square))


@portable_kernel
def has_seen_gold(components: Components) -> bool:
    """Whether there is surely no more gold to find."""
    for n_golds in components["n_golds"]:  # noqa: SIM110, since numba has no generators
        if n_golds != 0:
            return False
    return True


# Marginals


def marginals_of(components: Components, model: BeliefModel) -> Marginals:
    """Return the marginals of a mixture."""
    marginals, scratch = np.zeros((2, len(MARGINALS), len(model.only)))
    _fill_marginals(components, model, scratch, marginals)
    return marginals


def marginals_of_each(components: Components, offsets: Offsets, model: BeliefModel) -> Array:
    """Return at [belief] the marginals of each of many mixtures."""
    shape = len(MARGINALS), len(model.only)
    marginals = np.zeros((len(offsets) - 1, *shape))
    _fill_marginals_of_each(components, offsets, model, np.zeros(shape), marginals)
    return marginals


@kernel
def _fill_marginals_of_each(
    components: Components, offsets: Offsets, model: BeliefModel, scratch: Marginals, marginals: Array
) -> None:
    for i in range(len(offsets) - 1):
        _fill_marginals(components[offsets[i] : offsets[i + 1]], model, scratch, marginals[i])


@kernel
def _fill_marginals(
    components: Components, model: BeliefModel, scratch: Marginals, marginals: Marginals
) -> None:
    """Turn `marginals`, which must be all zeros, into the weighted mean of the components' marginals."""
    total = 0.0
    for component in components:
        weight = component.weight
        total += weight
        marginals[AGENT, component.square] += weight
        fill_undecided_chances(model.clashes, model, component, scratch)
        for square in range(len(model.only)):
            marginals[PIT, square] += weight * scratch[PIT, square]
            marginals[WUMPUS, square] += weight * scratch[WUMPUS, square] * component.wumpus_alive
            marginals[GOLD, square] += weight * (scratch[GOLD, square] + has(component.gold_lying, square))
            marginals[SAFE, square] += weight * scratch[SAFE, square]
    # The total is 1 but for rounding. Dividing by it makes a certainty exactly 1.
    for row in marginals:
        for square in range(len(row)):
            row[square] /= total


@kernel
def fill_undecided_chances(
    clashes: Clashes | None, model: BeliefModel, component: Component, chances: Marginals
) -> None:
    """Fill in the rows PIT, WUMPUS, GOLD and SAFE of `chances`, from one component's factors.

    So GOLD leaves out the golds that have been seen, and WUMPUS is for the factor's wumpuses, dead or alive.
    """
    if clashes is None:
        fill_chances(model, pits_of(component, model), chances[PIT])
        fill_chances(model, wumpuses_of(component, model), chances[WUMPUS])
        fill_chances(model, golds_of(component, model), chances[GOLD])
        for square in range(len(model.only)):
            p_live_wumpus = chances[WUMPUS, square] if component.wumpus_alive else 0.0
            chances[SAFE, square] = (1 - chances[PIT, square]) * (1 - p_live_wumpus)
    else:
        _fill_chances_apart(clashes, model, component, chances)


@allocating_kernel
def _fill_chances_apart(
    clashes: Clashes, model: BeliefModel, component: Component, chances: Marginals
) -> None:
    """Fill in the rows PIT, WUMPUS, GOLD and SAFE of `chances`, where the rule `apart` ties the factors."""
    for square, contents in enumerate(weigh_all_contents(clashes, model, component)):
        chances[PIT, square] = _share_with(contents, HAS_PIT)
        chances[WUMPUS, square] = _share_with(contents, HAS_WUMPUS)
        chances[GOLD, square] = _share_with(contents, HAS_GOLD)
        chances[SAFE, square] = 1 - _share_with(contents, _deadly_things(component))


@kernel
def _share_with(contents: Array, things: int) -> float:
    """Return the share of the weights at [content] that has any of these things: exactly 0 or 1 if sure."""
    present = 0.0
    absent = 0.0
    for content, weight in enumerate(contents):
        if content & things:
            present += weight
        else:
            absent += weight
    return present / (present + absent)


@inlined_kernel
def _deadly_things(component: Component) -> int:
    """Return the bits of the things in a component's factors that kill the agent."""
    return HAS_PIT | HAS_WUMPUS if component.wumpus_alive else HAS_PIT


# The risk of a move


@kernel
def risk_of_moving(components: Components, model: BeliefModel) -> float:
    """Return the probability that GO_FORWARD is fatal."""
    risk = 0.0
    total = 0.0
    for component in components:
        adjacent = model.rules.adjacent_on[component.board]
        for slip in range(N_SLIPS):
            weight = component.weight * model.rules.slip_chances[component.candidate, slip]
            square, bump = destination(adjacent, widen(component.square), component.heading, slip)
            total += weight
            if weight and not bump:
                risk += weight * (1 - _exact_safety(model.clashes, model, component, square))
    return risk / total


@allocating_kernel
def _exact_safety(clashes: Clashes | None, model: BeliefModel, component: Component, square: int) -> float:
    """Return the probability of neither a pit nor a live wumpus on a square, heeding the rule `apart`."""
    if clashes is None:
        return safety(component, model, square)
    contents = weigh_contents(component, model, content_weights(clashes, model, component), square)
    return 1 - _share_with(contents, _deadly_things(component))


# Drawing a world


@kernel
def draw_things(component: Component, model: BeliefModel, seed: int) -> tuple[Mask, Mask, Mask]:
    """Return an exact draw of the squares of the pits, the wumpuses and the golds of a component's factors.

    Under the rule `apart` this is rejection sampling: it draws again until no square has a clash.
    """
    while True:
        pits = draw_layout(model, pits_of(component, model), draw(seed, 0))
        wumpuses = draw_layout(model, wumpuses_of(component, model), draw(seed, 1))
        golds = draw_layout(model, golds_of(component, model), draw(seed, 2))
        if not has_clash(component, model, pits, wumpuses, golds):
            return pits, wumpuses, golds
        seed = draw(seed, 3)

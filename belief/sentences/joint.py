"""The probability of several facts at once, such as a pit on one square and no wumpus beside another.

The facts narrow each factor of a component, just as percepts do. Their probability is the weight of the
layouts that are left, over the weight of all. Under the rule `apart` the factors are weighed together.
"""

from __future__ import annotations

from belief.apart import N_CONTENTS, N_KINDS, Clashes, content_weights, weigh_together
from belief.bitset import Masks, by_value, count, emptied, first, has, without_first
from belief.factored import Component, Components, factor_of
from belief.hazards import Factor, chance_of_none, weigh, with_one_on, without
from belief.model import BeliefModel, around
from wumpus.dynamics import INDEPENDENT, PITS, WUMPUSES
from wumpus.jit.kernels import allocating_kernel, inlined_kernel, kernel, widen
from wumpus.jit.records import copy_record

FORGOTTEN_DEAD = N_KINDS  # a further kind of thing, beside PITS, WUMPUSES and GOLDS: see `belief.covering`
ON, BESIDE = range(2)  # where a fact puts a thing: on a square, or on one of its neighbours
_FALSE, _TRUE = range(2)

# [kind, ON or BESIDE, false or true]: the squares of which that is said. It speaks of the factors' things.
Facts = Masks
FACTS_SHAPE = N_KINDS + 1, 2, 2


@allocating_kernel
def chance_of_facts(components: Components, model: BeliefModel, facts: Facts, scratch: Components) -> float:
    """Return the sum of each component's weight times its probability that all the facts hold.

    `scratch` is working memory for one component.
    """
    total = 0.0
    for component in components:
        chance = _chance_in(model.clashes, model, component, facts, scratch[0])
        if component.n_forgotten_dead:
            chance *= _chance_in_factor(model, _forgotten_dead_of(component, model), facts[FORGOTTEN_DEAD])
        elif bool(facts[FORGOTTEN_DEAD, ON, _TRUE] | facts[FORGOTTEN_DEAD, BESIDE, _TRUE]):
            chance = 0.0
        total += component.weight * chance
    return total


@allocating_kernel
def _chance_in(
    clashes: Clashes | None, model: BeliefModel, component: Component, facts: Facts, with_clues: Component
) -> float:
    """Return the probability of the facts about pits, wumpuses and golds. It overwrites `with_clues`."""
    chance = 1.0
    for kind in range(N_KINDS):
        if chance:
            chance *= _chance_in_factor(model, factor_of(component, model, kind), facts[kind])
    if clashes is None:
        return chance
    if chance == 0:  # what no factor allows on its own, they do not allow together
        return 0.0

    weights = content_weights(clashes, model, component)
    total = weigh_together(component, model, weights)
    for kind in range(N_KINDS):
        present = by_value(facts[kind, ON, _TRUE])
        absent = _cleared_by(model, facts[kind])
        for square in range(len(weights)):
            for content in range(N_CONTENTS):
                if has(absent if content >> kind & 1 else present, square):
                    weights[square, content] = 0.0
    copy_record(component, with_clues)
    with_clues.breezy |= facts[PITS, BESIDE, _TRUE]
    with_clues.smelly |= facts[WUMPUSES, BESIDE, _TRUE]
    return weigh_together(with_clues, model, weights) / total


@kernel
def _chance_in_factor(model: BeliefModel, factor: Factor, facts: Masks) -> float:
    """Return the probability of the facts about one kind of thing, in its factor."""
    present = by_value(facts[ON, _TRUE])
    clues = by_value(facts[BESIDE, _TRUE])
    absent = _cleared_by(model, facts)
    if not present | clues | absent:
        return 1.0
    narrowed = without(Factor(factor.suspects, factor.clues | clues, factor.n, factor.chance), absent)
    if bool(present & ~narrowed.suspects) or 0 <= factor.n < count(present):
        return 0.0

    chance = chance_of_none(factor.chance, factor.suspects & absent)
    while present:
        narrowed = with_one_on(model, narrowed, first(present))
        present = without_first(present)
        if factor.n < 0:
            chance *= factor.chance
    return chance * weigh(model, narrowed) / weigh(model, factor)


@inlined_kernel
def _cleared_by(model: BeliefModel, facts: Masks) -> int:
    """Return the squares that hold no thing of a kind, by the facts about that kind."""
    return facts[ON, _FALSE] | around(model, by_value(facts[BESIDE, _FALSE]))


@inlined_kernel
def _forgotten_dead_of(component: Component, model: BeliefModel) -> Factor:
    """Return a rough factor for the dead wumpuses that a component has forgotten: they may be anywhere."""
    inside = by_value(model.inside[component.board])
    chance = component.n_forgotten_dead / count(inside)
    return Factor(inside, emptied(inside), widen(INDEPENDENT), chance)

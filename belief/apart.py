"""Things that may not share a square.

The prior is then the product of the three factors, given that no square has a clash. So the filter updates
the factors as ever, and then scales each component by how that has changed the chance of no clash.

That chance is a sum over what each square holds. It is kept as a generating function in the numbers of pits,
wumpuses and golds, into which the squares are multiplied one by one. As in `hazards`, it branches only on
the squares beside a clue, a group at a time.
"""

from __future__ import annotations

import numpy as np

from belief.bitset import Mask, by_value, first, has, without_first
from belief.factored import Component, factor_of, placed_of, same_knowledge
from belief.hazards import SOME, causes_to_try, group_of, weigh
from belief.model import BeliefModel, around
from wumpus.dynamics import GOLDS, HAS_DEAD_WUMPUS, HAS_GOLD, HAS_PIT, HAS_WUMPUS, INDEPENDENT, PITS, WUMPUSES
from wumpus.jit.kernels import Array, allocating_kernel, inlined_kernel, kernel, widen
from wumpus.mechanics import THINGS

N_KINDS = len(THINGS)
N_CONTENTS = HAS_DEAD_WUMPUS  # a square's content is the bits of the things on it

Clashes = Array  # [content]
Weights = Array  # [square, content]: its weight there, which is 0 if it is ruled out
Polynomial = Array  # [pits, wumpuses, golds]: the weight of the layouts so far that have so many


@inlined_kernel
def keep_apart(clashes: Clashes | None, model: BeliefModel, before: Component, after: Component) -> None:
    """Complete the weight of a component that has been updated as if its factors were independent."""
    if clashes is not None and after.weight > 0 and not same_knowledge(before, after):
        after.weight *= chance_apart(clashes, model, after) / chance_apart(clashes, model, before)


@allocating_kernel
def chance_apart(clashes: Clashes | None, model: BeliefModel, component: Component) -> float:
    """The probability of no clash, were the component's factors independent."""
    if clashes is None:
        return 1.0
    chance = _weigh_together(component, model, content_weights(clashes, model, component))
    for kind in range(N_KINDS):
        chance /= weigh(model, factor_of(component, model, kind))
    return chance


@kernel
def has_clash(component: Component, model: BeliefModel, pits: Mask, wumpuses: Mask, golds: Mask) -> bool:
    """In the world where a component's factors have their things on these squares."""
    wumpuses, golds = wumpuses | placed_of(component, WUMPUSES), golds | placed_of(component, GOLDS)
    clashes = model.rules.clashes
    return (
        (clashes[HAS_PIT | HAS_WUMPUS] and bool(pits & wumpuses))
        or (clashes[HAS_PIT | HAS_GOLD] and bool(pits & golds))
        or (clashes[HAS_WUMPUS | HAS_GOLD] and bool(wumpuses & golds))
    )


@allocating_kernel
def content_chances(clashes: Clashes, model: BeliefModel, component: Component) -> Array:
    """[square, content]: as `weigh_contents`. Squares of equal weights that no clue touches are alike."""
    weights = content_weights(clashes, model, component)
    chances, touched = np.empty(weights.shape), around(model, component.breezy | component.smelly)
    for square, row in enumerate(weights):
        alike = square if has(touched, square) else 0
        while alike < square and (has(touched, alike) or not _are_equal(weights[alike], row)):
            alike += 1
        found = chances[alike] if alike < square else weigh_contents(component, model, weights, square)
        for content in range(N_CONTENTS):
            chances[square, content] = found[content]
    return chances


@allocating_kernel
def weigh_contents(component: Component, model: BeliefModel, weights: Weights, square: int) -> Array:
    """[content]: the weight of the layouts in which these are the square's undecided things."""
    found, forced = np.zeros(N_CONTENTS), weights.copy()
    for content, weight in enumerate(weights[square]):
        if weight:
            for other in range(N_CONTENTS):
                forced[square, other] = weight * (other == content)
            found[content] = _weigh_together(component, model, forced)
    return found


@kernel
def _are_equal(row: Array, other: Array) -> bool:
    equal = True
    for content in range(N_CONTENTS):
        equal &= row[content] == other[content]
    return equal


@allocating_kernel
def content_weights(clashes: Clashes, model: BeliefModel, component: Component) -> Weights:
    weights = np.empty((len(model.only), N_CONTENTS))
    for square, row in enumerate(weights):
        for content in range(N_CONTENTS):
            weight, placed = 1.0, 0
            for kind in range(N_KINDS):
                factor, is_there = factor_of(component, model, kind), content >> kind & 1
                placed |= has(placed_of(component, kind), square) << kind
                if not has(factor.suspects, square):
                    weight *= not is_there
                elif factor.n < 0:
                    weight *= factor.chance if is_there else 1 - factor.chance
            row[content] = 0.0 if clashes[content | placed] else weight
    return weights


@allocating_kernel
def _weigh_together(component: Component, model: BeliefModel, weights: Weights) -> float:
    ns = model.rules.counts[PITS], widen(component.n_wumpuses), widen(component.n_golds)
    one = np.zeros((_n_terms(ns[0]), _n_terms(ns[1]), _n_terms(ns[2])))
    one[0, 0, 0] = 1
    breezy, smelly = by_value(component.breezy), by_value(component.smelly)
    squares = by_value(model.inside[component.board])
    return _times_squares(
        one, ns, model, weights, squares, component.pits | component.wumpus, breezy, smelly
    )[-1, -1, -1]


@kernel
def _n_terms(n: int) -> int:
    """Things that are not counted need one term, or for SOME two: none, and any."""
    return 1 if n == INDEPENDENT else 2 if n == SOME else n + 1


@allocating_kernel
def _times_squares(
    polynomial: Polynomial,
    ns: tuple[int, int, int],
    model: BeliefModel,
    weights: Weights,
    squares: Mask,
    suspects: Mask,
    breezy: Mask,
    smelly: Mask,
) -> Polynomial:
    """The product with every way to fill these squares that explains these clues."""
    suspects &= squares
    while breezy | smelly:
        group = group_of(model, suspects, breezy | smelly, model.only[first(breezy | smelly)])
        near, causes = suspects & around(model, group), causes_to_try(model, suspects, group)
        total = np.zeros(polynomial.shape)
        if not causes:
            return total
        square = first(causes)
        beside = model.neighbours[square]
        telling = HAS_PIT * bool(breezy & beside) | HAS_WUMPUS * bool(smelly & beside)
        for hazards in range(HAS_PIT + HAS_WUMPUS + 1):
            case = _times_square(polynomial, ns, weights[square], telling, hazards)
            if case.any():
                breezes = breezy & group & ~beside if hazards & HAS_PIT else breezy & group
                stenches = smelly & group & ~beside if hazards & HAS_WUMPUS else smelly & group
                total += _times_squares(
                    case, ns, model, weights, near & ~model.only[square], suspects, breezes, stenches
                )
        polynomial, squares, breezy, smelly = total, squares & ~near, breezy & ~group, smelly & ~group
    while squares:
        polynomial = _times_square(polynomial, ns, weights[first(squares)], 0, 0)
        squares = without_first(squares)
    return polynomial


@allocating_kernel
def _times_square(
    polynomial: Polynomial, ns: tuple[int, int, int], weights: Array, bits: int, wanted: int
) -> Polynomial:
    """The product with those contents of one square that have the `wanted` ones of these bits."""
    product, (n_pits, n_wumpuses, n_golds) = np.zeros(polynomial.shape), polynomial.shape
    for content, weight in enumerate(weights):
        if weight == 0 or content & bits != wanted:
            continue
        for pits, wumpuses, golds in np.ndindex(n_pits, n_wumpuses, n_golds):
            i, j = _term(ns[0], pits + (content & 1)), _term(ns[1], wumpuses + (content >> 1 & 1))
            k = _term(ns[2], golds + (content >> 2))
            if i < n_pits and j < n_wumpuses and k < n_golds:
                product[i, j, k] += weight * polynomial[pits, wumpuses, golds]
    return product


@inlined_kernel
def _term(n: int, found: int) -> int:
    """For things that are not counted, the last term takes in any more."""
    return found if n >= 0 else min(found, _n_terms(n) - 1)

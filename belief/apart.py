"""The rule `apart`: kinds of thing that may not share a square. A square that they do share has a clash.

The prior is then the product of the three factors, given that no square has a clash. So the filter updates
the factors as ever, and then scales each component by how that has changed the chance of no clash.

That chance is a sum over what each square holds. It is kept as a generating function in the numbers of pits,
wumpuses and golds, into which the squares are multiplied one by one. As in `belief.hazards`, it branches only
on the squares beside a clue, a group at a time.

Without that rule `model.clashes` is None. The functions take it as an argument of its own, because numba then
does not even compile the code behind a test of that argument for None.
"""

from __future__ import annotations

import numpy as np

from belief.bitset import Mask, by_value, first, has, without_first
from belief.factored import Component, factor_of, placed_of, same_knowledge
from belief.hazards import SOME, causes_to_try, group_of, weigh
from belief.model import BeliefModel, around
from wumpus.dynamics import GOLDS, HAS_GOLD, HAS_PIT, HAS_WUMPUS, INDEPENDENT, PITS, WUMPUSES
from wumpus.jit.kernels import Array, allocating_kernel, inlined_kernel, kernel, widen

N_KINDS = len((PITS, WUMPUSES, GOLDS))
N_CONTENTS = 1 << N_KINDS  # a square's content has a bit for each kind: HAS_PIT, HAS_WUMPUS and HAS_GOLD

Clashes = Array  # [content]: whether the rules forbid it
Weights = Array  # [square, content]: its prior weight there, which is 0 if it is ruled out
Polynomial = Array  # [pits, wumpuses, golds]: the weight of the layouts so far that have so many
Counts = tuple[int, int, int]  # the `Factor.n` of the pits, the wumpuses and the golds


@inlined_kernel
def keep_apart(clashes: Clashes | None, model: BeliefModel, before: Component, after: Component) -> None:
    """Correct the weight of `after`, which was updated from `before` as if its factors were independent."""
    if clashes is not None and after.weight > 0 and not same_knowledge(before, after):
        after.weight *= chance_apart(clashes, model, after) / chance_apart(clashes, model, before)


@allocating_kernel
def chance_apart(clashes: Clashes | None, model: BeliefModel, component: Component) -> float:
    """Return the probability that no square has a clash, were the component's factors independent."""
    if clashes is None:
        return 1.0
    chance = weigh_together(component, model, content_weights(clashes, model, component))
    for kind in range(N_KINDS):
        chance /= weigh(model, factor_of(component, model, kind))
    return chance


@kernel
def has_clash(component: Component, model: BeliefModel, pits: Mask, wumpuses: Mask, golds: Mask) -> bool:
    """Whether some square has a clash, in the world where the factors' things are on these squares."""
    all_wumpuses = wumpuses | placed_of(component, WUMPUSES)
    all_golds = golds | placed_of(component, GOLDS)
    clashes = model.rules.clashes
    return (
        (clashes[HAS_PIT | HAS_WUMPUS] and bool(pits & all_wumpuses))
        or (clashes[HAS_PIT | HAS_GOLD] and bool(pits & all_golds))
        or (clashes[HAS_WUMPUS | HAS_GOLD] and bool(all_wumpuses & all_golds))
    )


@allocating_kernel
def content_weights(clashes: Clashes, model: BeliefModel, component: Component) -> Weights:
    """Return the weight of each content on each square, before the clues and the counts are heeded."""
    weights = np.empty((len(model.only), N_CONTENTS))
    for square, row in enumerate(weights):
        for content in range(N_CONTENTS):
            weight = 1.0
            placed = 0  # the bits of the things that are known to have begun here
            for kind in range(N_KINDS):
                factor = factor_of(component, model, kind)
                is_there = content >> kind & 1
                placed |= has(placed_of(component, kind), square) << kind
                if not has(factor.suspects, square):
                    weight *= not is_there
                elif factor.n < 0:
                    weight *= factor.chance if is_there else 1 - factor.chance
            row[content] = 0.0 if clashes[content | placed] else weight
    return weights


@allocating_kernel
def weigh_contents(component: Component, model: BeliefModel, weights: Weights, square: int) -> Array:
    """Return at [content] the weight of the layouts in which the factors put that content on this square."""
    totals = np.zeros(N_CONTENTS)
    forced = weights.copy()
    for content, weight in enumerate(weights[square]):
        if weight:
            for other in range(N_CONTENTS):
                forced[square, other] = weight if other == content else 0.0
            totals[content] = weigh_together(component, model, forced)
    return totals


@allocating_kernel
def weigh_all_contents(clashes: Clashes, model: BeliefModel, component: Component) -> Array:
    """Return at [square, content] the weight of the layouts in which the factors put that content there."""
    weights = content_weights(clashes, model, component)
    totals = np.empty(weights.shape)
    beside_clue = around(model, component.breezy | component.smelly)
    for square, row in enumerate(weights):
        # Squares of equal weights that are beside no clue are alike, so only the first of them is weighed.
        alike = square if has(beside_clue, square) else 0
        while alike < square and (has(beside_clue, alike) or not _are_equal(weights[alike], row)):
            alike += 1
        found = totals[alike] if alike < square else weigh_contents(component, model, weights, square)
        for content in range(N_CONTENTS):
            totals[square, content] = found[content]
    return totals


@kernel
def _are_equal(row: Array, other: Array) -> bool:
    """Whether two squares' rows of weights are equal."""
    equal = True
    for content in range(N_CONTENTS):
        equal &= row[content] == other[content]
    return equal


@allocating_kernel
def weigh_together(component: Component, model: BeliefModel, weights: Weights) -> float:
    """Return the total weight of the joint layouts that fit a component's clues and counts."""
    counts = model.rules.counts[PITS], widen(component.n_wumpuses), widen(component.n_golds)
    one = np.zeros((_n_terms(counts[PITS]), _n_terms(counts[WUMPUSES]), _n_terms(counts[GOLDS])))
    one[0, 0, 0] = 1
    squares = by_value(model.inside[component.board])
    suspects = component.pits | component.wumpus
    breezy = by_value(component.breezy)
    smelly = by_value(component.smelly)
    product = _times_squares(one, counts, model, weights, squares, suspects, breezy, smelly)
    return product[-1, -1, -1]  # the term in which every kind has its full number


@allocating_kernel
def _times_squares(
    polynomial: Polynomial,
    counts: Counts,
    model: BeliefModel,
    weights: Weights,
    squares: Mask,
    suspects: Mask,
    breezy: Mask,
    smelly: Mask,
) -> Polynomial:
    """Return the polynomial times every way to fill `squares` that explains the clues `breezy` and `smelly`.

    `suspects` are the squares that may hold a pit or a wumpus.
    """
    suspects &= squares
    while breezy | smelly:
        group = group_of(model, suspects, breezy | smelly, model.only[first(breezy | smelly)])
        near = suspects & around(model, group)
        causes = causes_to_try(model, suspects, group)
        total = np.zeros(polynomial.shape)
        if not causes:
            return total

        # Branch on whether one square holds each hazard that would explain a clue beside it.
        square = first(causes)
        beside = model.neighbours[square]
        others = near & ~model.only[square]
        relevant = (HAS_PIT if breezy & beside else 0) | (HAS_WUMPUS if smelly & beside else 0)
        for hazards in range(HAS_PIT + HAS_WUMPUS + 1):
            case = _times_square(polynomial, counts, weights[square], relevant, hazards)
            if case.any():
                breezes = breezy & group & ~beside if hazards & HAS_PIT else breezy & group
                stenches = smelly & group & ~beside if hazards & HAS_WUMPUS else smelly & group
                total += _times_squares(case, counts, model, weights, others, suspects, breezes, stenches)
        polynomial = total
        squares &= ~near
        breezy &= ~group
        smelly &= ~group

    while squares:
        polynomial = _times_square(polynomial, counts, weights[first(squares)], 0, 0)
        squares = without_first(squares)
    return polynomial


@allocating_kernel
def _times_square(
    polynomial: Polynomial, counts: Counts, weights: Array, relevant: int, wanted: int
) -> Polynomial:
    """Return the polynomial times the contents of one square whose `relevant` bits equal `wanted`."""
    product = np.zeros(polynomial.shape)
    n_pits, n_wumpuses, n_golds = polynomial.shape
    for content, weight in enumerate(weights):
        if weight == 0 or content & relevant != wanted:
            continue
        for pits, wumpuses, golds in np.ndindex(n_pits, n_wumpuses, n_golds):
            i = _term(counts[PITS], pits + (content >> PITS & 1))
            j = _term(counts[WUMPUSES], wumpuses + (content >> WUMPUSES & 1))
            k = _term(counts[GOLDS], golds + (content >> GOLDS & 1))
            if i < n_pits and j < n_wumpuses and k < n_golds:
                product[i, j, k] += weight * polynomial[pits, wumpuses, golds]
    return product


@kernel
def _n_terms(n: int) -> int:
    """Return how many terms a polynomial needs for a kind whose `Factor.n` is n."""
    if n == INDEPENDENT:
        return 1
    if n == SOME:
        return 2  # none, and any
    return n + 1


@inlined_kernel
def _term(n: int, found: int) -> int:
    """Return the index of the term for `found` things. If they are not counted, the last takes any more."""
    return found if n >= 0 else min(found, _n_terms(n) - 1)

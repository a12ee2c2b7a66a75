"""Weighing the layouts of one kind of thing that fit the clues: pits and breezes, or wumpuses and stenches.

A layout is the set of squares that the things of one kind are on. The layouts are never listed. A `Factor`
describes them by two masks: the suspects, where a thing may still be, and the clues, the squares that each
need one beside them. Clues that share no suspect are independent, so they are weighed a group at a time, by
branching on which neighbour is the first to explain one of them. Gold is a factor with no clues.

This is the textbook's sum over the frontier (Russell and Norvig, section 12.7). Read `weigh` first, and then
`chance_on`.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief.base import BeliefTooLarge
from belief.bitset import Mask, count, emptied, first, has, nth, without_first
from belief.model import BeliefModel, PerSquare, around
from wumpus.dynamics import INDEPENDENT
from wumpus.jit.kernels import Array, allocating_kernel, inlined_kernel, kernel, portable_kernel
from wumpus.support.random_streams import draw, uniform

SOME = -2  # in place of a number of things: INDEPENDENT, given that there is at least one

MAX_CHOICES = 90  # in a group, counting for each clue its suspects beyond the first
_TANGLED = (
    f"too many breezes or stenches hang together to be weighed exactly: they leave over {MAX_CHOICES} choices"
)

_FEW = 4  # up to so many things, plain branching ends sooner than the groups can be found


class Factor(NamedTuple):
    """What is known of the things of one kind whose squares are undecided."""

    suspects: Mask  # the squares where one may be
    clues: Mask  # the squares that have one beside them
    n: int  # how many there are; or below 0, INDEPENDENT or SOME, if they are not counted
    chance: float  # the prior probability of one on each square; 0 if they are counted


@portable_kernel
def one_fewer(n: int) -> int:
    """Return what is left of a `Factor.n` once one of its things is found."""
    return n - 1 if n > 0 else INDEPENDENT


@inlined_kernel
def without(factor: Factor, squares: Mask) -> Factor:
    """Return the factor, given that none of its things is on these squares."""
    return Factor(factor.suspects & ~squares, factor.clues, factor.n, factor.chance)


@inlined_kernel
def with_one_on(model: BeliefModel, factor: Factor, square: int) -> Factor:
    """Return the factor of the other things, given that one is on this square."""
    suspects = factor.suspects & ~model.only[square]
    clues = factor.clues & ~model.neighbours[square]
    return Factor(suspects, clues, one_fewer(factor.n), factor.chance)


@inlined_kernel
def chance_of_none(chance: float, squares: Mask) -> float:
    """Return the probability that these squares are all empty, if each holds a thing with this chance."""
    return (1 - chance) ** count(squares) if chance else 1.0


@inlined_kernel
def weigh(model: BeliefModel, factor: Factor) -> float:
    """Return how many layouts fit a factor; or if its things are not counted, the probability of fitting."""
    suspects, clues, n, chance = factor
    if not clues and n >= 0:
        return model.binomials[count(suspects), n]
    if not clues:
        return 1 - chance_of_none(chance, suspects) if n == SOME else 1.0
    if n < 0:
        return _chance_explained(model, suspects, clues, chance)
    if n <= _FEW:
        return _count_few(model.only, model.neighbours, model.binomials, suspects, clues, n)
    return _count_many(model, suspects, clues, n)


@kernel
def _count_few(
    only: Array, neighbours: Array, binomials: Array, suspects: Mask, clues: Mask, n: int
) -> float:
    """Return how many layouts of n things explain every clue, by trying each cause of the first clue."""
    if not clues:
        return binomials[count(suspects), n]
    total = 0.0
    causes = neighbours[first(clues)] & suspects
    while n and causes:
        cause = first(causes)
        causes = without_first(causes)
        suspects &= ~only[cause]
        unexplained = clues & ~neighbours[cause]
        if n == 2 and unexplained:
            total += count(_beside_all(neighbours, suspects, unexplained))
        else:
            total += _count_few(only, neighbours, binomials, suspects, unexplained, n - 1)
    return total


@inlined_kernel
def _beside_all(neighbours: Array, suspects: Mask, clues: Mask) -> Mask:
    """Return the suspects on which one thing would explain every clue."""
    while clues:
        suspects &= neighbours[first(clues)]
        clues = without_first(clues)
    return suspects


@kernel
def _chance_explained(model: BeliefModel, suspects: Mask, clues: Mask, prior: float) -> float:
    """Return the probability that every clue is explained, if each suspect holds a thing with `prior`."""
    if not clues:
        return 1.0
    p_all = 1.0
    while clues and p_all:
        group = group_of(model, suspects, clues, model.only[first(clues)])
        clues &= ~group
        causes = causes_to_try(model, suspects, group)
        undecided = suspects
        p_group = 0.0
        p_first = prior  # that the next cause holds a thing, and none of the causes before it
        while causes:
            cause = first(causes)
            causes = without_first(causes)
            undecided &= ~model.only[cause]
            p_group += p_first * _chance_explained(model, undecided, group & ~model.neighbours[cause], prior)
            p_first *= 1 - prior
        p_all *= p_group
    return p_all


@allocating_kernel
def _count_many(model: BeliefModel, suspects: Mask, clues: Mask, n: int) -> float:
    """Return how many layouts of n things explain every clue, a group of clues at a time."""
    return _counts_up_to(model, suspects, clues, n)[n]


@allocating_kernel
def _counts_up_to(model: BeliefModel, suspects: Mask, clues: Mask, most: int) -> Array:
    """Return at [n] how many layouts of n things explain every clue, for each n up to `most`.

    The groups are coupled only by the total number of things, so their counts are convolved.
    """
    counts = np.empty(most + 1)
    n_free = count(suspects & ~around(model, clues))
    for n in range(most + 1):
        counts[n] = model.binomials[n_free, n]
    if not clues:
        return counts
    while clues:
        group = group_of(model, suspects, clues, model.only[first(clues)])
        clues &= ~group
        causes = causes_to_try(model, suspects, group)
        undecided = suspects & around(model, group)
        in_group = np.zeros(min(most, count(undecided)) + 1)
        while most and causes:
            cause = first(causes)
            causes = without_first(causes)
            undecided &= ~model.only[cause]
            others = _counts_up_to(model, undecided, group & ~model.neighbours[cause], len(in_group) - 2)
            for n in range(1, len(in_group)):
                in_group[n] += others[n - 1]
        _convolve(counts, in_group)
    return counts


@kernel
def _convolve(counts: Array, others: Array) -> None:
    """Convolve `counts` with `others` in place, and drop the terms beyond its length."""
    for n in range(len(counts) - 1, -1, -1):
        total = 0.0
        for k in range(min(n + 1, len(others))):
            total += counts[n - k] * others[k]
        counts[n] = total


@kernel
def group_of(model: BeliefModel, suspects: Mask, clues: Mask, seeds: Mask) -> Mask:
    """Return the clues among `seeds`, and all that are tied to them by a chain of shared suspects."""
    group = seeds & clues
    while True:
        added = around(model, around(model, group) & suspects) & clues & ~group
        if not added:
            return group
        group |= added


@kernel
def causes_to_try(model: BeliefModel, suspects: Mask, group: Mask) -> Mask:
    """Choose the clue of a group to branch on, and return the suspects beside it.

    It is a clue that leaves no choice, or else the middle one, which tends to split the group in two.
    """
    rest = group
    n_choices = 0
    while rest:
        causes = model.neighbours[first(rest)] & suspects
        rest = without_first(rest)
        if count(causes) < 2:
            return causes
        n_choices += count(causes) - 1
    if n_choices > MAX_CHOICES:
        raise BeliefTooLarge(_TANGLED)
    return model.neighbours[nth(group, count(group) // 2)] & suspects


@inlined_kernel
def chance_on(model: BeliefModel, factor: Factor, square: int) -> float:
    """Return the probability that one of a factor's things is on a square. A certainty is exactly 0 or 1."""
    suspects, clues, n, chance = factor
    if n == 0 or not has(suspects, square):
        return 0.0
    if clues:
        return _chance_given_clues(model, factor, square)
    if n == SOME and count(suspects) > 1:
        return chance / (1 - chance_of_none(chance, suspects))
    return chance if n == INDEPENDENT else max(n, 1) / count(suspects)


@kernel
def _chance_given_clues(model: BeliefModel, factor: Factor, square: int) -> float:
    """Return the probability of a thing on a suspect square, by weighing the layouts with and without."""
    suspects, clues, n, chance = factor
    if n < 0:  # only the square's own group bears on it
        group = group_of(model, suspects, clues, model.neighbours[square])
        factor = Factor(suspects, group, INDEPENDENT, chance)
    present = (chance if n < 0 else 1.0) * weigh(model, with_one_on(model, factor, square))
    absent = (1 - chance) * weigh(model, without(factor, model.only[square]))
    return present / (present + absent)


@kernel
def chance_among(model: BeliefModel, factor: Factor, squares: Mask) -> float:
    """Return the probability that at least one of a factor's things is on these squares."""
    total = weigh(model, factor)
    if_clear = weigh(model, without(factor, squares))
    return (total - if_clear * chance_of_none(factor.chance, factor.suspects & squares)) / total


@kernel
def fill_chances(model: BeliefModel, factor: Factor, chances: PerSquare) -> None:
    """Fill in the probability that one of a factor's things is on each square."""
    free = factor.suspects & ~around(model, factor.clues)  # no clue touches these, so they are all alike
    chance_if_free = chance_on(model, factor, first(free)) if free else 0.0
    for square in range(len(chances)):
        if has(free, square):
            chances[square] = chance_if_free
        elif has(factor.suspects, square):
            chances[square] = chance_on(model, factor, square)
        else:
            chances[square] = 0.0


@kernel
def layout_weight(model: BeliefModel, factor: Factor, layout: Mask) -> float:
    """Return what the layout with things on exactly these squares adds to `weigh`: 0 if it does not fit."""
    suspects, clues, n, chance = factor
    misplaced = layout & ~suspects
    unexplained = clues & ~around(model, layout)
    if misplaced | unexplained or (n == SOME and not layout):
        return 0.0
    if n >= 0:
        return 1.0 if count(layout) == n else 0.0
    return chance ** count(layout) * chance_of_none(chance, suspects & ~layout)


@kernel
def draw_layout(model: BeliefModel, factor: Factor, seed: int) -> Mask:
    """Return the squares of a factor's things, drawn from their exact distribution."""
    layout = emptied(factor.suspects)
    # While the suspects are not all alike, settle one square at a time by its conditional probability.
    while bool(factor.clues) or factor.n == SOME:
        if factor.clues:
            square = first(model.neighbours[first(factor.clues)] & factor.suspects)
        else:
            square = first(factor.suspects)
        if uniform(seed, square) < chance_on(model, factor, square):
            layout |= model.only[square]
            factor = with_one_on(model, factor, square)
        else:
            factor = without(factor, model.only[square])

    # The other things fall as in the prior: by a coin for each square, or on n distinct squares.
    suspects = factor.suspects
    while factor.n == INDEPENDENT and suspects:
        square = first(suspects)
        suspects = without_first(suspects)
        if uniform(seed, square) < factor.chance:
            layout |= model.only[square]
    for i in range(factor.n):
        free = suspects & ~layout
        layout |= model.only[nth(free, draw(seed, len(model.only) + i) % count(free))]
    return layout

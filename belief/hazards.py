"""Weighing the layouts of one kind of thing that fit the clues: pits and breezes, or wumpuses and stenches.

The layouts are never listed. A `Factor` describes them by two masks: the suspects, where a thing may still
be, and the clues, the squares that each need one beside them. Clues that share no suspect are independent, so
they are weighed a group at a time, by branching on which neighbour is the first to explain one of them. Gold
is a factor with no clues.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief.bitset import Mask, count, emptied, first, has, nth, without_first
from belief.errors import BeliefTooLarge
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

    suspects: Mask
    clues: Mask
    n: int  # how many there are, or INDEPENDENT or SOME
    chance: float  # on each square, unless they are counted; then 0


@portable_kernel
def one_fewer(n: int) -> int:
    """What is left of a number of things once one is found."""
    return n - 1 if n > 0 else INDEPENDENT


@inlined_kernel
def without(factor: Factor, squares: Mask) -> Factor:
    """Given that none is on these squares."""
    return Factor(factor.suspects & ~squares, factor.clues, factor.n, factor.chance)


@inlined_kernel
def with_one_on(model: BeliefModel, factor: Factor, square: int) -> Factor:
    """The others, given that one is on this square."""
    suspects, clues = factor.suspects & ~model.only[square], factor.clues & ~model.neighbours[square]
    return Factor(suspects, clues, one_fewer(factor.n), factor.chance)


@inlined_kernel
def chance_of_none(chance: float, squares: Mask) -> float:
    """On these squares, each of which has this chance of a thing."""
    return (1 - chance) ** count(squares) if chance else 1.0


@inlined_kernel
def weigh(model: BeliefModel, factor: Factor) -> float:
    """How many layouts fit; or if the things are not counted, the probability of one that does."""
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
    if not clues:
        return binomials[count(suspects), n]
    total, causes = 0.0, neighbours[first(clues)] & suspects
    while n and causes:
        cause, causes = first(causes), without_first(causes)
        suspects &= ~only[cause]
        total += _count_few(only, neighbours, binomials, suspects, clues & ~neighbours[cause], n - 1)
    return total


@kernel
def _chance_explained(model: BeliefModel, suspects: Mask, clues: Mask, each: float) -> float:
    if not clues:
        return 1.0
    chance = 1.0
    while clues and chance:
        group = group_of(model, suspects, clues, model.only[first(clues)])
        clues &= ~group
        causes, left = causes_to_try(model, suspects, group), suspects
        explained, first_here = 0.0, each
        while causes:
            cause, causes = first(causes), without_first(causes)
            left &= ~model.only[cause]
            explained += first_here * _chance_explained(model, left, group & ~model.neighbours[cause], each)
            first_here *= 1 - each
        chance *= explained
    return chance


@allocating_kernel
def _count_many(model: BeliefModel, suspects: Mask, clues: Mask, n: int) -> float:
    return _counts_up_to(model, suspects, clues, n)[n]


@allocating_kernel
def _counts_up_to(model: BeliefModel, suspects: Mask, clues: Mask, most: int) -> Array:
    """[n]: how many layouts of n things explain every clue. The total couples the groups: a convolution."""
    counts, n_free = np.empty(most + 1), count(suspects & ~around(model, clues))
    for n in range(most + 1):
        counts[n] = model.binomials[n_free, n]
    if not clues:
        return counts
    while clues:
        group = group_of(model, suspects, clues, model.only[first(clues)])
        clues &= ~group
        causes, left = causes_to_try(model, suspects, group), suspects & around(model, group)
        in_group = np.zeros(min(most, count(left)) + 1)
        while most and causes:
            cause, causes = first(causes), without_first(causes)
            left &= ~model.only[cause]
            others = _counts_up_to(model, left, group & ~model.neighbours[cause], len(in_group) - 2)
            for n in range(1, len(in_group)):
                in_group[n] += others[n - 1]
        _convolve(counts, in_group)
    return counts


@kernel
def _convolve(counts: Array, factor: Array) -> None:
    for n in range(len(counts) - 1, -1, -1):
        total = 0.0
        for k in range(min(n + 1, len(factor))):
            total += counts[n - k] * factor[k]
        counts[n] = total


@kernel
def group_of(model: BeliefModel, suspects: Mask, clues: Mask, seeds: Mask) -> Mask:
    """These clues, and all that are tied to them by a chain of shared suspects."""
    group = seeds & clues
    while True:
        added = around(model, around(model, group) & suspects) & clues & ~group
        if not added:
            return group
        group |= added


@kernel
def causes_to_try(model: BeliefModel, suspects: Mask, group: Mask) -> Mask:
    """The suspects beside a clue that leaves no choice, or else beside the middle one of the group."""
    rest, choices = group, 0
    while rest:
        causes, rest = model.neighbours[first(rest)] & suspects, without_first(rest)
        if count(causes) < 2:
            return causes
        choices += count(causes) - 1
    if choices > MAX_CHOICES:
        raise BeliefTooLarge(_TANGLED)
    return model.neighbours[nth(group, count(group) // 2)] & suspects


@inlined_kernel
def chance_on(model: BeliefModel, factor: Factor, square: int) -> float:
    """The probability of a thing on a square. A certainty is exactly 0 or 1."""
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
    suspects, clues, n, chance = factor
    if n < 0:  # only the square's own group bears on it
        group = group_of(model, suspects, clues, model.neighbours[square])
        factor = Factor(suspects, group, INDEPENDENT, chance)
    present = (chance if n < 0 else 1.0) * weigh(model, with_one_on(model, factor, square))
    return present / (present + (1 - chance) * weigh(model, without(factor, model.only[square])))


@kernel
def chance_among(model: BeliefModel, factor: Factor, squares: Mask) -> float:
    """The probability of a thing on any of these squares."""
    total, if_clear = weigh(model, factor), weigh(model, without(factor, squares))
    return (total - if_clear * chance_of_none(factor.chance, factor.suspects & squares)) / total


@kernel
def fill_chances(model: BeliefModel, factor: Factor, chances: PerSquare) -> None:
    """`chance_on` for every square. The suspects that no clue touches are all alike."""
    free = factor.suspects & ~around(model, factor.clues)
    usual = chance_on(model, factor, first(free)) if free else 0.0
    for square in range(len(chances)):
        if has(free, square) or not has(factor.suspects, square):
            chances[square] = usual * has(free, square)
        else:
            chances[square] = chance_on(model, factor, square)


@kernel
def layout_weight(model: BeliefModel, factor: Factor, layout: Mask) -> float:
    """What one layout adds to `weigh`."""
    suspects, clues, n, chance = factor
    if layout & ~suspects | clues & ~around(model, layout) or (n == SOME and not layout):
        return 0.0
    if n >= 0:
        return 1.0 if count(layout) == n else 0.0
    return chance ** count(layout) * chance_of_none(chance, suspects & ~layout)


@kernel
def draw_layout(model: BeliefModel, factor: Factor, seed: int) -> Mask:
    """An exact draw: settle squares one by one while they are not all alike, and let the rest fall freely."""
    layout = emptied(factor.suspects)
    while bool(factor.clues) or factor.n == SOME:
        square = (
            first(model.neighbours[first(factor.clues)] & factor.suspects)
            if factor.clues
            else first(factor.suspects)
        )
        if uniform(seed, square) < chance_on(model, factor, square):
            layout |= model.only[square]
            factor = with_one_on(model, factor, square)
        else:
            factor = without(factor, model.only[square])
    suspects = factor.suspects
    while factor.n == INDEPENDENT and suspects:
        square, suspects = first(suspects), without_first(suspects)
        if uniform(seed, square) < factor.chance:
            layout |= model.only[square]
    for n in range(factor.n):
        free = suspects & ~layout
        layout |= model.only[nth(free, draw(seed, len(model.only) + n) % count(free))]
    return layout

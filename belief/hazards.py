"""Weighing the pit layouts that fit the breezes.

The layouts are never listed. They are described by two masks: the `suspects`, where a pit may still be,
and the breezy squares, each of which needs a pit beside it. Breezes that share no suspect are independent,
so they are weighed a group at a time, by branching on which neighbour is the first to explain one of them.
"""

from __future__ import annotations

import numpy as np

from belief.bitset import Mask, by_value, count, emptied, first, has, nth, without_first
from belief.errors import BeliefTooLarge
from belief.model import BeliefModel, PerSquare, around
from wumpus.dynamics import INDEPENDENT
from wumpus.support.jit import Array, allocating_kernel, kernel
from wumpus.support.random_streams import draw, uniform

MAX_CHOICES = 90  # in a group, counting for each breeze its suspects beyond the first
_TANGLED = f"too many breezes hang together to be weighed exactly: they leave over {MAX_CHOICES} choices"

_FEW_PITS = 4  # up to here, plain branching ends sooner than the groups can be found


@kernel
def weigh(model: BeliefModel, suspects: Mask, breezy: Mask, n_pits: int) -> float:
    """How many layouts explain every breeze; with INDEPENDENT pits, the probability of such a layout."""
    suspects, breezy = by_value(suspects), by_value(breezy)
    if n_pits == INDEPENDENT:
        return _chance_explained(model, suspects, breezy)
    if n_pits <= _FEW_PITS:
        return _count_few(model.only, model.neighbours, model.binomials, suspects, breezy, n_pits)
    return _count_many(model, suspects, breezy, n_pits)


@kernel
def _count_few(
    only: Array, neighbours: Array, binomials: Array, suspects: Mask, breezy: Mask, n: int
) -> float:
    if not breezy:
        return binomials[count(suspects), n]
    total, causes = 0.0, neighbours[first(breezy)] & suspects
    while n and causes:
        pit, causes = first(causes), without_first(causes)
        suspects &= ~only[pit]
        total += _count_few(only, neighbours, binomials, suspects, breezy & ~neighbours[pit], n - 1)
    return total


@kernel
def _chance_explained(model: BeliefModel, suspects: Mask, breezy: Mask) -> float:
    if not breezy:
        return 1.0
    chance = 1.0
    while breezy and chance:
        group = _group_of(model, suspects, breezy, model.only[first(breezy)])
        breezy &= ~group
        causes, left = _causes_to_try(model, suspects, group), suspects
        explained, first_pit_here = 0.0, model.rules.pit_chance
        while causes:
            pit, causes = first(causes), without_first(causes)
            left &= ~model.only[pit]
            explained += first_pit_here * _chance_explained(model, left, group & ~model.neighbours[pit])
            first_pit_here *= 1 - model.rules.pit_chance
        chance *= explained
    return chance


@allocating_kernel
def _count_many(model: BeliefModel, suspects: Mask, breezy: Mask, n_pits: int) -> float:
    return _counts_up_to(model, suspects, breezy, n_pits)[n_pits]


@allocating_kernel
def _counts_up_to(model: BeliefModel, suspects: Mask, breezy: Mask, most: int) -> Array:
    """[n]: how many layouts of n pits explain every breeze. The total couples the groups: a convolution."""
    counts, n_free = np.empty(most + 1), count(suspects & ~around(model, breezy))
    for n in range(most + 1):
        counts[n] = model.binomials[n_free, n]
    if not breezy:
        return counts
    while breezy:
        group = _group_of(model, suspects, breezy, model.only[first(breezy)])
        breezy &= ~group
        causes, left = _causes_to_try(model, suspects, group), suspects & around(model, group)
        in_group = np.zeros(min(most, count(left)) + 1)
        while most and causes:
            pit, causes = first(causes), without_first(causes)
            left &= ~model.only[pit]
            others = _counts_up_to(model, left, group & ~model.neighbours[pit], len(in_group) - 2)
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
def _group_of(model: BeliefModel, suspects: Mask, breezy: Mask, seeds: Mask) -> Mask:
    """These breezy squares, and all that are tied to them by a chain of shared suspects."""
    group = seeds & breezy
    while True:
        added = around(model, around(model, group) & suspects) & breezy & ~group
        if not added:
            return group
        group |= added


@kernel
def _causes_to_try(model: BeliefModel, suspects: Mask, group: Mask) -> Mask:
    """The suspects beside a breeze that leaves no choice, or else beside the middle one of the group."""
    rest, choices = group, 0
    while rest:
        causes, rest = model.neighbours[first(rest)] & suspects, without_first(rest)
        if count(causes) < 2:
            return causes
        choices += count(causes) - 1
    if choices > MAX_CHOICES:
        raise BeliefTooLarge(_TANGLED)
    return model.neighbours[nth(group, count(group) // 2)] & suspects


@kernel
def pit_chance(model: BeliefModel, suspects: Mask, breezy: Mask, n_pits: int, square: int) -> float:
    """The probability of a pit on a square. A certainty is exactly 0 or 1."""
    if n_pits == 0 or not has(suspects, square):
        return 0.0
    others, beside = suspects & ~model.only[square], model.neighbours[square]
    if n_pits == INDEPENDENT:
        group = _group_of(model, suspects, breezy, beside)
        with_pit = model.rules.pit_chance * _chance_explained(model, others, group & ~beside)
        without = (1 - model.rules.pit_chance) * _chance_explained(model, others, group)
    else:
        with_pit = weigh(model, others, breezy & ~beside, n_pits - 1)
        without = weigh(model, others, breezy, n_pits)
    return with_pit / (with_pit + without)


@kernel
def fill_pit_chances(model: BeliefModel, suspects: Mask, breezy: Mask, chances: PerSquare) -> None:
    """`pit_chance` for every square. The suspects that no breeze touches are all alike."""
    free = suspects & ~around(model, breezy)
    usual = pit_chance(model, suspects, breezy, model.rules.n_pits, first(free)) if free else 0.0
    for square in range(len(chances)):
        if has(free, square) or not has(suspects, square):
            chances[square] = usual * has(free, square)
        else:
            chances[square] = pit_chance(model, suspects, breezy, model.rules.n_pits, square)


@kernel
def draw_layout(model: BeliefModel, suspects: Mask, breezy: Mask, seed: int) -> Mask:
    """An exact draw: settle the squares beside the breezes one by one, and let the other pits fall freely."""
    layout, n_pits = emptied(suspects), model.rules.n_pits
    while breezy:
        square = first(model.neighbours[first(breezy)] & suspects)
        if uniform(seed, square) < pit_chance(model, suspects, breezy, n_pits, square):
            layout |= model.only[square]
            breezy &= ~model.neighbours[square]
            n_pits -= n_pits != INDEPENDENT
        suspects &= ~model.only[square]
    while n_pits == INDEPENDENT and suspects:
        square, suspects = first(suspects), without_first(suspects)
        if uniform(seed, square) < model.rules.pit_chance:
            layout |= model.only[square]
    for n in range(n_pits):
        free = suspects & ~layout
        layout |= model.only[nth(free, draw(seed, len(model.only) + n) % count(free))]
    return layout

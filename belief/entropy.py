"""Entropy and information gain, both about the world as it was at the start.

Without slip the world decides the agent's path, so no two components share a world, and the entropy is a sum
with a closed form for each component. Under slip several paths can fit one world. Its probability is then a
sum over components, so the worlds have to be listed: but only on the disputed squares, where the components
differ.

Information gain is the mutual information of the world W and an action's outcome O: H(O) + H(W) - H(W, O).
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from belief.apart import chance_apart
from belief.base import MARGINALS, BeliefTooLarge, Marginals
from belief.bayes_filter import Successor
from belief.bitset import count, pack, unpack
from belief.factored import Components, factor_of, joined
from belief.hazards import SOME, weigh
from belief.layouts import count_layouts, layout_chances, list_layouts
from belief.model import BeliefModel
from belief.queries import fill_undecided_chances
from wumpus.dynamics import GOLDS, INDEPENDENT, PITS, WUMPUSES
from wumpus.jit.kernels import Array, kernel
from wumpus.terms import Slip

MAX_LAYOUTS = 3_000_000
MAX_TERMS = 200_000_000_000  # pit layouts times components times cases of wumpuses and golds
MAX_CELLS = 100_000_000  # probabilities in memory at once

_CELLS_AT_A_TIME = 4_000_000


def entropy(components: Components, model: BeliefModel) -> float:
    """Return the entropy of the world under a mixture, in bits."""
    if _has_no_slip(components, model):
        return max(0.0, _bits_of_disjoint(components, model))
    return max(0.0, _joint_entropy(components, [], model))


def information_gain(components: Components, model: BeliefModel, successors: Sequence[Successor]) -> float:
    """Return the mutual information of the world and an action's outcome: a successor, or the game's end."""
    chances = [chance for _, chance, _ in successors]
    outcome_bits = _bits_of([*chances, 1 - sum(chances)])
    if _has_no_slip(components, model):  # the world decides the outcome, but for the sensors' noise
        return max(0.0, outcome_bits - sum(chances) * _bits_of(model.rules.report_chances[0]))
    weighted = []
    for _, chance, after in successors:
        weighted.append(after.copy())
        weighted[-1]["weight"] *= chance
    return max(0.0, outcome_bits + entropy(components, model) - _joint_entropy(components, weighted, model))


def _has_no_slip(components: Components, model: BeliefModel) -> bool:
    return bool((model.rules.slip_chances[components["candidate"], Slip.AHEAD] == 1).all())


def _bits_of(chances: Sequence[float]) -> float:
    """Return the entropy of a list of probabilities, in bits."""
    return float(_nats(np.maximum(chances, 0)).sum()) / math.log(2)


def _nats(chances: Array) -> Array:
    """Return -p ln p for each probability p."""
    from scipy.special import entr  # late, because scipy is slow to import

    return entr(chances)


def _joint_entropy(components: Components, successors: list[Components], model: BeliefModel) -> float:
    """Return the entropy of the world and an outcome together: one of the `successors`, or the game's end.

    The weights of a successor must add up to its probability.
    """
    mixtures = [components, *successors]
    everything = joined(mixtures)
    mixture_of = np.repeat(np.arange(len(mixtures)), [len(mixture) for mixture in mixtures])

    # Components with different boards or starts share no world, so each such group is summed by itself.
    _, start_of = np.unique(everything[["board", "start", "start_heading"]], return_inverse=True)
    order = np.argsort(start_of, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(start_of[order])) + 1)
    return sum(_bits_of_group(everything[group], mixture_of[group], model) for group in groups)


def _bits_of_group(components: Components, mixture_of: Array, model: BeliefModel) -> float:
    if len(components) == 1:
        return _bits_of_disjoint(components, model)
    return _bits_of_overlapping(components, mixture_of, model)


# Components that share no world


def _bits_of_disjoint(components: Components, model: BeliefModel) -> float:
    """Return the sum of -p log2 p over the worlds of components that have none in common."""
    return _sum_of_bits(components, model, np.empty((len(MARGINALS), len(model.only))))


@kernel
def _sum_of_bits(components: Components, model: BeliefModel, chances: Marginals) -> float:
    """Add up each component's weight times the mean of -log2 p over its worlds. `chances` is scratch space.

    Within a component, a world's probability is its prior weight over the total of all that fit.
    """
    bits = 0.0
    for component in components:
        surprisal = math.log2(chance_apart(model.clashes, model, component) / component.weight)
        fill_undecided_chances(model.clashes, model, component, chances)
        for kind in PITS, WUMPUSES, GOLDS:
            factor = factor_of(component, model, kind)
            surprisal += math.log2(weigh(model, factor))
            if factor.n < 0 and 0 < factor.chance < 1:  # otherwise every layout has the prior weight 1
                n_expected = chances[kind].sum()  # the first three marginals are in the order of the kinds
                surprisal -= n_expected * math.log2(factor.chance)
                surprisal -= (count(factor.suspects) - n_expected) * math.log2(1 - factor.chance)
        bits += component.weight * surprisal
    return bits


# Components that overlap


class _Listing(NamedTuple):
    """Which layouts of one kind of thing have to be listed for some components."""

    kind: int
    placed: Array  # [component, square]: a thing is known to have begun there
    free: Array  # [square]: every component suspects it and no clue touches it, so it need not be listed
    disputed: Array  # [square]: any other square that may hold a thing
    counts: range  # how many things the disputed squares can hold

    @property
    def n_layouts(self) -> int:
        return count_layouts(self.disputed, self.counts)


def _bits_of_overlapping(components: Components, mixture_of: Array, model: BeliefModel) -> float:
    """Return the sum of -p log2 p over pairs of a world and an outcome, by listing the worlds.

    `mixture_of` is 0 for a component of the belief itself, and otherwise the number of its outcome. What the
    outcomes leave of a world's probability belongs to the game's end.
    """
    if model.clashes is not None:
        raise ValueError("under slip, entropy and information gain do not cover the rule apart")
    listings = [_listing_of(components, model, kind) for kind in (PITS, WUMPUSES, GOLDS)]
    pits, wumpuses, golds = listings
    n_squares = len(model.only)

    # The cases of wumpuses and golds are few, and are all held at once.
    for listing in wumpuses, golds:
        _check_memory(listing.n_layouts * max(len(components), n_squares))
    p_wumpuses, wumpus_copies = _distinct_cases(components, model, wumpuses)
    p_golds, gold_copies = _distinct_cases(components, model, golds)
    n_terms = len(components) * len(p_wumpuses) * len(p_golds)
    _check_memory(n_terms)
    _check_time(pits.n_layouts, n_terms)
    p_others = np.einsum("c,wc,gc->cwg", components["weight"], p_wumpuses, p_golds)
    p_others = p_others.reshape(len(components), -1)
    other_copies = np.outer(wumpus_copies, gold_copies).ravel()

    # The pit layouts are many, and come in chunks.
    bits = 0.0
    at_a_time = _CELLS_AT_A_TIME // max(*p_others.shape, n_squares)
    members = [mixture_of == mixture for mixture in np.unique(mixture_of)]
    for p_pits, pit_copies in _cases(components, model, pits, at_a_time):
        p_world, *p_outcomes = (p_pits[:, flags] @ p_others[flags] for flags in members)
        p_ending = np.maximum(p_world - sum(p_outcomes), 0)
        nats = sum(pit_copies @ _nats(chances) @ other_copies for chances in (p_ending, *p_outcomes))
        bits += nats / math.log(2)

    # Where things are not counted, each free square is a coin of its own.
    free_bits = sum(
        listing.free.sum() * _bits_of([chance, 1 - chance])
        for listing, chance in zip(listings, model.rules.chances, strict=True)
    )
    return float(bits + components["weight"][mixture_of == 0].sum() * free_bits)


def _listing_of(components: Components, model: BeliefModel, kind: int) -> _Listing:
    """Sort the squares into the free and the disputed ones, for one kind of thing."""
    n_squares = len(model.only)

    def flags(field: str) -> Array:
        return unpack(components[field], n_squares)

    clues = placed = np.zeros((len(components), n_squares), np.bool_)
    if kind == PITS:
        suspects = flags("pits")
        clues = flags("breezy")
        needs_some = False
    elif kind == WUMPUSES:
        suspects = flags("wumpus")
        clues = flags("smelly")
        placed = flags("dead")
        needs_some = (components["n_wumpuses"] == SOME).any()
    else:
        suspects = flags("gold") & ~flags("visited")
        placed = flags("gold") & flags("visited")
        needs_some = (components["n_golds"] == SOME).any()

    if needs_some:  # "at least one" ties all squares together
        free: Any = np.zeros(n_squares, np.bool_)
    else:
        beside_clue = unpack(model.neighbours, n_squares)[clues.any(axis=0)].any(axis=0)
        free = suspects.all(axis=0) & ~beside_clue
    disputed = (suspects | placed).any(axis=0) & ~free

    counts = range(disputed.sum() + 1)
    n_things = model.rules.counts[kind]
    if n_things != INDEPENDENT:
        counts = counts[max(n_things - free.sum(), 0) : n_things + 1]
    return _Listing(kind, placed, free, disputed, counts)


def _cases(
    components: Components, model: BeliefModel, listing: _Listing, at_a_time: int
) -> Iterator[tuple[Array, Array]]:
    """Yield chunks of the layouts on the disputed squares, each as two arrays.

    Counted things that a layout leaves over lie on free squares, in equally likely ways. The first array has
    the probability of one of those ways at [layout, component], and the second their number at [layout].
    """
    n_things = model.rules.counts[listing.kind]
    ignored = listing.free if n_things == INDEPENDENT else None
    placed = pack(listing.placed)
    for layouts in list_layouts(listing.disputed, listing.counts, at_a_time):
        n_left_over = 0 if n_things == INDEPENDENT else n_things - int(layouts[0].sum())
        layouts[:, np.flatnonzero(listing.free)[:n_left_over]] = True
        chances = layout_chances(components, model, listing.kind, layouts, placed, ignored)
        yield chances, np.full(len(layouts), model.binomials[listing.free.sum(), n_left_over])


def _distinct_cases(components: Components, model: BeliefModel, listing: _Listing) -> tuple[Array, Array]:
    """Return the distinct rows of probabilities at [case, component], and how many layouts have each."""
    chunks = list(_cases(components, model, listing, MAX_LAYOUTS))
    chances = np.concatenate([chances for chances, _ in chunks])
    copies = np.concatenate([copies for _, copies in chunks])
    rows_as_bytes = chances.view(f"V{chances[0].nbytes}").ravel()
    _, firsts, case_of = np.unique(rows_as_bytes, return_index=True, return_inverse=True)
    return chances[firsts], np.bincount(case_of, copies)


def _check_memory(n_cells: int) -> None:
    if n_cells > MAX_CELLS:
        raise BeliefTooLarge(
            f"entropy holds at most {MAX_CELLS:,} probabilities at once, and this belief needs {n_cells:,}"
        )


def _check_time(n_layouts: int, terms_each: int) -> None:
    if n_layouts > MAX_LAYOUTS or n_layouts * terms_each > MAX_TERMS:
        raise BeliefTooLarge(
            f"entropy sums over at most {MAX_LAYOUTS:,} pit layouts and {MAX_TERMS:,} terms, "
            f"and this belief needs {n_layouts:,} and {n_layouts * terms_each:,}"
        )

"""Entropy and information gain (Shannon), both about the world as it was at the start."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import entr

from belief.apart import chance_apart
from belief.base import MARGINALS, Marginals
from belief.bitset import count, pack, unpack
from belief.errors import BeliefTooLarge
from belief.factored import Components, factor_of, joined
from belief.hazards import SOME, weigh
from belief.layouts import count_layouts, layout_chances, list_layouts
from belief.model import BeliefModel
from belief.queries import fill_undecided_chances
from wumpus.dynamics import GOLDS, INDEPENDENT, PITS, WUMPUSES
from wumpus.jit.kernels import Array, kernel

MAX_LAYOUTS = 3_000_000
MAX_TERMS = 200_000_000_000  # layouts times components times cases of wumpuses and golds
MAX_CELLS = 100_000_000

_CELLS_AT_A_TIME = 4_000_000


def bits_of(chances: Array | Sequence[float]) -> float:
    return float(entr(np.maximum(chances, 0)).sum()) / math.log(2)


def entropy(components: Components, model: BeliefModel) -> float:
    if _has_no_slip(components, model):  # the world decides the path, so no two components share a world
        return max(0.0, _bits_of_disjoint(components, model))
    return max(0.0, joint_entropy(components, [], model))


def _has_no_slip(components: Components, model: BeliefModel) -> bool:
    return bool((model.rules.slip_chances[components["candidate"], 0] == 1).all())


def information_gain(components: Components, successors: list[Array], model: BeliefModel) -> float:
    """The mutual information of the world and an action's outcome: one of the `successors`, or the end."""
    chances = [successor["weight"].sum() for successor in successors]
    surprise = bits_of([*chances, 1 - sum(chances)])
    if _has_no_slip(components, model):
        return surprise  # the world alone decides the outcome
    return max(0.0, surprise + entropy(components, model) - joint_entropy(components, successors, model))


def joint_entropy(components: Components, successors: list[Array], model: BeliefModel) -> float:
    """The entropy of the world and the outcome together. A sequel's weights add up to its probability."""
    everything = joined([components, *successors])
    outcomes = np.repeat(np.arange(1 + len(successors)), [len(each) for each in (components, *successors)])
    starts = np.unique(everything[["board", "start", "start_heading"]], return_inverse=True)[1]
    order = np.argsort(starts, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(starts[order])) + 1)  # these share no world
    return sum(
        _bits_of_disjoint(everything[group], model)
        if len(group) == 1
        else _bits_of_mixture(everything[group], outcomes[group], model)
        for group in groups
    )


def _bits_of_disjoint(components: Components, model: BeliefModel) -> float:
    return _sum_of_bits(components, model, np.empty((len(MARGINALS), len(model.only))))


@kernel
def _sum_of_bits(components: Components, model: BeliefModel, chances: Marginals) -> float:
    """Within a component, a world's probability is its prior weight over the total of all that fit."""
    bits = 0.0
    for component in components:
        own = math.log2(chance_apart(model.clashes, model, component) / component.weight)
        fill_undecided_chances(model.clashes, model, component, chances)
        for kind in PITS, WUMPUSES, GOLDS:
            factor = factor_of(component, model, kind)
            own += math.log2(weigh(model, factor))
            if factor.n < 0 and 0 < factor.chance < 1:
                expected = chances[kind].sum()
                own -= expected * math.log2(factor.chance)
                own -= (count(factor.suspects) - expected) * math.log2(1 - factor.chance)
        bits += component.weight * own
    return bits


class _Kind(NamedTuple):
    """How the layouts of one kind of thing are gone through. Only the disputed squares are enumerated."""

    kind: int
    placed: Array  # [component, square]
    disputed: Array  # [square]
    free: Array  # [square]: those that all components treat alike
    counts: range  # how many things the disputed squares can hold


def _bits_of_mixture(components: Components, outcomes: Array, model: BeliefModel) -> float:
    """Different paths can fit the same world, so the components overlap and each world has to be added up."""
    if model.clashes is not None:
        raise ValueError("under slip, entropy and information gain do not cover the rule apart")
    pits, *others = kinds = [_kind_in(components, model, kind) for kind in (PITS, WUMPUSES, GOLDS)]
    for each in others:
        _check_memory(count_layouts(each.disputed, each.counts) * max(len(components), len(model.only)))
    (p_wumpuses, n_wumpus_layouts), (p_golds, n_gold_layouts) = (
        _lumped(components, model, each) for each in others
    )
    _check_memory(n_terms := len(components) * len(p_wumpuses) * len(p_golds))
    _check_affordable(count_layouts(pits.disputed, pits.counts), n_terms)

    densities = np.einsum("c,wc,gc->cwg", components["weight"], p_wumpuses, p_golds).reshape(
        len(components), -1
    )
    multiplicities, bits = np.outer(n_wumpus_layouts, n_gold_layouts).ravel(), 0.0
    for p_pits, copies in _cases(
        components, model, pits, _CELLS_AT_A_TIME // max(*densities.shape, len(model.only))
    ):
        before, *after = (p_pits[:, outcomes == n] @ densities[outcomes == n] for n in np.unique(outcomes))
        ending = np.maximum(before - sum(after), 0)
        bits += sum(copies @ entr(chances) @ multiplicities for chances in (ending, *after)) / math.log(2)
    free_bits = sum(
        each.free.sum() * bits_of([p, 1 - p]) for each, p in zip(kinds, model.rules.chances, strict=True)
    )
    return float(bits + components["weight"][outcomes == 0].sum() * free_bits)


def _kind_in(components: Components, model: BeliefModel, kind: int) -> _Kind:
    def flags(name: str) -> Array:
        return unpack(components[name], len(model.only))

    nowhere, visited = np.zeros_like(flags("visited")), flags("visited")
    suspects, clues, placed, ns = (
        (flags("pits"), flags("breezy"), nowhere, INDEPENDENT),
        (flags("wumpus"), flags("smelly"), flags("dead"), components["n_wumpuses"]),
        (flags("gold") & ~visited, nowhere, flags("gold") & visited, components["n_golds"]),
    )[kind]
    touched = unpack(model.neighbours, len(model.only))[clues.any(axis=0)].any(axis=0)
    free: Any = suspects.all(axis=0) & ~touched & np.all(ns != SOME)
    disputed, n = (suspects | placed).any(axis=0) & ~free, model.rules.counts[kind]
    counts = range(disputed.sum() + 1)
    return _Kind(
        kind, placed, disputed, free, counts if n == INDEPENDENT else counts[max(n - free.sum(), 0) : n + 1]
    )


def _cases(
    components: Components, model: BeliefModel, kind: _Kind, at_a_time: int
) -> Iterator[tuple[Array, Array]]:
    """[layout, component]: its probability; and in how many ways the free squares complete a layout."""
    n, placed = model.rules.counts[kind.kind], pack(kind.placed)
    for layouts in list_layouts(kind.disputed, kind.counts, at_a_time):
        n_free = 0 if n == INDEPENDENT else n - int(layouts[0].sum())
        layouts[:, np.flatnonzero(kind.free)[:n_free]] = True
        chances = layout_chances(
            components, model, kind.kind, layouts, placed, kind.free & (n == INDEPENDENT)
        )
        yield chances, np.full(len(layouts), model.binomials[kind.free.sum(), n_free])


def _lumped(components: Components, model: BeliefModel, kind: _Kind) -> tuple[Array, Array]:
    """All the `_cases` at once, with those that every component treats alike as one."""
    chances, copies = map(np.concatenate, zip(*_cases(components, model, kind, MAX_LAYOUTS), strict=True))
    rows = chances.view(f"V{chances[0].nbytes}").ravel()
    _, firsts, lumps = np.unique(rows, return_index=True, return_inverse=True)
    return chances[firsts], np.bincount(lumps, copies)


def _check_memory(n_cells: int) -> None:
    if n_cells > MAX_CELLS:
        raise BeliefTooLarge(
            f"entropy holds at most {MAX_CELLS:,} probabilities at once, and this belief needs {n_cells:,}"
        )


def _check_affordable(n_layouts: int, terms_each: int) -> None:
    if n_layouts > MAX_LAYOUTS or n_layouts * terms_each > MAX_TERMS:
        raise BeliefTooLarge(
            f"entropy sums over at most {MAX_LAYOUTS:,} pit layouts and {MAX_TERMS:,} terms, "
            f"and this belief needs {n_layouts:,} and {n_layouts * terms_each:,}"
        )

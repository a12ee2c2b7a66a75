"""Entropy and information gain (Shannon), both about the world as it was at the start."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import chain, combinations, islice

import numpy as np
from scipy.special import entr

from belief.bitset import Masks, unpack
from belief.errors import BeliefTooLarge
from belief.factored import Components, joined
from belief.hazards import fill_pit_chances
from belief.model import BeliefModel
from wumpus import Heading
from wumpus.dynamics import INDEPENDENT
from wumpus.support.jit import Array

MAX_LAYOUTS = 3_000_000
MAX_TERMS = 200_000_000_000  # layouts times components times cases of wumpus and gold

_CELLS_AT_A_TIME = 4_000_000


def bits_of(chances: Array | Sequence[float]) -> float:
    return float(entr(np.maximum(chances, 0)).sum()) / math.log(2)


def entropy(components: Components, model: BeliefModel) -> float:
    return max(0.0, joint_entropy(components, [], model))


def information_gain(components: Components, successors: list[Array], model: BeliefModel) -> float:
    """The mutual information of the world and an action's outcome: one of the `successors`, or the end."""
    chances = [successor["weight"].sum() for successor in successors]
    surprise = bits_of([*chances, 1 - sum(chances)])
    if (model.rules.slip_chances[components["candidate"], 0] == 1).all():
        return surprise  # the world alone decides the outcome
    return max(0.0, surprise + entropy(components, model) - joint_entropy(components, successors, model))


def joint_entropy(components: Components, successors: list[Array], model: BeliefModel) -> float:
    """The entropy of the world and the outcome together. A sequel's weights add up to its probability."""
    everything = joined([components, *successors])
    outcomes = np.repeat(np.arange(1 + len(successors)), [len(each) for each in (components, *successors)])
    starts = everything["start"].astype(np.int64) * len(Heading) + everything["start_heading"]
    order = np.argsort(starts, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(starts[order])) + 1)  # these share no world
    return sum(
        _bits_of_component(everything[group], model)
        if len(group) == 1
        else _bits_of_mixture(everything[group], outcomes[group], model)
        for group in groups
    )


def _bits_of_component(components: Components, model: BeliefModel) -> float:
    """One component is a product, so its factors' entropies add."""
    (component,), n_squares = components, len(model.only)
    (suspects,), (wumpus_squares,), (gold_squares,) = (
        unpack(components[name], n_squares) for name in ("pits", "wumpus", "gold")
    )
    bits = (
        math.log2(component["layouts"])
        + math.log2(wumpus_squares.sum() * gold_squares.sum())
        - math.log2(component["weight"])
    )
    if 0 < model.rules.pit_chance < 1:
        chances = np.empty(n_squares)
        fill_pit_chances(model, component["pits"], component["breezy"], chances)
        n_pits = chances.sum()
        bits -= n_pits * math.log2(model.rules.pit_chance) + (suspects.sum() - n_pits) * math.log2(
            1 - model.rules.pit_chance
        )
    return float(component["weight"] * bits)


def _bits_of_mixture(components: Components, outcomes: Array, model: BeliefModel) -> float:
    """Different paths can fit the same world, so the components overlap and each world has to be added up.

    Only the squares that the components dispute are enumerated, and squares that all components treat alike
    are lumped.
    """
    n_squares = len(model.only)
    suspects, breezy = unpack(components["pits"], n_squares), unpack(components["breezy"], n_squares)
    beside = unpack(model.neighbours, n_squares)
    free = suspects.all(axis=0) & ~beside[breezy.any(axis=0)].any(axis=0)
    disputed = suspects.any(axis=0) & ~free
    (wumpus_squares, n_wumpus_squares), (gold_squares, n_gold_squares) = (
        _lumped(components[name], n_squares) for name in ("wumpus", "gold")
    )
    sizes = _possible_counts(
        model,
        int(disputed.sum()),
        int(free.sum()),
        len(components) * len(n_wumpus_squares) * len(n_gold_squares),
    )

    # A world's probability is its layout's prior weight times the densities of the components that it fits.
    cleared = ~suspects[:, disputed]
    densities = (
        components["weight"] / components["layouts"] / (1 - model.rules.pit_chance) ** cleared.sum(axis=1)
    )
    densities = np.einsum("p,pw,pg->pwg", densities, wumpus_squares, gold_squares).reshape(
        len(components), -1
    )
    multiplicities = np.outer(n_wumpus_squares, n_gold_squares).ravel()
    bits = 0.0
    for layouts in _layouts(int(disputed.sum()), sizes, _CELLS_AT_A_TIME // max(*densities.shape, n_squares)):
        calm = (layouts @ beside[disputed] == 0).astype(np.float32)
        fits = (layouts @ cleared.T + calm @ breezy.T) == 0
        prior, copies = _weights(model, layouts, int(free.sum()))
        before, *after = (
            prior[:, None] * (fits[:, outcomes == n] @ densities[outcomes == n]) for n in np.unique(outcomes)
        )
        ending = np.maximum(before - sum(after), 0)
        bits += sum(copies @ entr(chances) @ multiplicities for chances in (ending, *after)) / math.log(2)
    each_free_square = bits_of([model.rules.pit_chance, 1 - model.rules.pit_chance])
    return float(bits + components["weight"][outcomes == 0].sum() * free.sum() * each_free_square)


def _lumped(masks: Masks, n_squares: int) -> tuple[Array, Array]:
    """[component, lump]: the chance of each square in a lump; and how many squares each lump has."""
    flags = unpack(masks, n_squares)
    lumps: dict[bytes, list[int]] = {}
    for square, column in enumerate(flags.T):
        lumps.setdefault(column.tobytes(), []).append(square)
    chances = flags[:, [squares[0] for squares in lumps.values()]] / flags.sum(axis=1, keepdims=True)
    return chances, np.array([len(squares) for squares in lumps.values()])


def _possible_counts(model: BeliefModel, n_disputed: int, n_free: int, terms_each: int) -> range:
    """How many pits the disputed squares can hold, if adding them all up is affordable."""
    counts = range(n_disputed + 1)
    if model.rules.n_pits != INDEPENDENT:
        counts = counts[max(model.rules.n_pits - n_free, 0) : model.rules.n_pits + 1]
    n_layouts = sum(math.comb(n_disputed, n) for n in counts)
    if n_layouts > MAX_LAYOUTS or n_layouts * terms_each > MAX_TERMS:
        raise BeliefTooLarge(
            f"entropy sums over at most {MAX_LAYOUTS:,} pit layouts and {MAX_TERMS:,} terms, "
            f"and this belief needs {n_layouts:,} and {n_layouts * terms_each:,}"
        )
    return counts


def _layouts(n_squares: int, counts: range, at_a_time: int) -> Iterator[Array]:
    """Arrays of [layout, square], with a 1 for each pit."""
    for n_pits in counts:
        choices = combinations(range(n_squares), n_pits)
        while chunk := list(islice(choices, max(at_a_time, 1))):
            layouts = np.zeros((len(chunk), n_squares), np.float32)
            layouts[np.arange(len(chunk)).repeat(n_pits), np.fromiter(chain(*chunk), np.int64)] = 1
            yield layouts


def _weights(model: BeliefModel, layouts: Array, n_free: int) -> tuple[Array, Array]:
    """Each layout's prior weight, and in how many equally likely ways the free squares complete it."""
    n_pits, chance = layouts.sum(axis=1).astype(np.int64), model.rules.pit_chance
    if model.rules.n_pits == INDEPENDENT:
        return chance**n_pits * (1 - chance) ** (layouts.shape[1] - n_pits), np.ones(len(layouts))
    return np.ones(len(layouts)), model.binomials[n_free, model.rules.n_pits - n_pits]

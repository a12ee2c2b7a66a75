"""Listing the layouts of one kind of thing, for the questions that need every world."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import chain, combinations, islice

import numpy as np

from belief.bitset import Masks, pack
from belief.factored import Components, factor_of
from belief.hazards import layout_weight, weigh, without
from belief.model import BeliefModel
from wumpus.jit.kernels import Array, kernel

Layouts = Array  # [layout, square]: whether a thing is there


def count_layouts(room: Array, counts: range) -> int:
    return sum(math.comb(int(room.sum()), n) for n in counts)


def list_layouts(room: Array, counts: range, at_a_time: int) -> Iterator[Layouts]:
    """Every way to put one of these numbers of things on the squares that `room` flags."""
    for n in counts:
        choices = combinations(np.flatnonzero(room).tolist(), n)
        while chunk := list(islice(choices, max(at_a_time, 1))):
            layouts = np.zeros((len(chunk), len(room)), np.bool_)
            layouts[np.arange(len(chunk)).repeat(n), np.fromiter(chain(*chunk), np.int64)] = True
            yield layouts


def layout_chances(
    components: Components,
    model: BeliefModel,
    kind: int,
    layouts: Layouts,
    placed: Masks,
    ignored: Array | None = None,
) -> Array:
    """[layout, component]: the probability that the factor's things and the component's `placed` lie so.

    It says nothing of the `ignored` squares, on each of which a thing must lie independently.
    """
    chances = np.empty((len(layouts), len(components)))
    ignored = np.zeros(len(model.only), np.bool_) if ignored is None else ignored
    _fill_layout_chances(
        components, model, kind, pack(layouts), np.ascontiguousarray(placed), pack(ignored[None]), chances
    )
    return chances


@kernel
def _fill_layout_chances(
    components: Components,
    model: BeliefModel,
    kind: int,
    layouts: Masks,
    placed: Masks,
    ignored: Masks,
    chances: Array,
) -> None:
    for j, component in enumerate(components):
        factor = without(factor_of(component, model, kind), ignored[0])
        total = weigh(model, factor)
        for i, layout in enumerate(layouts):
            fits = not placed[j] & ~layout
            chances[i, j] = layout_weight(model, factor, layout & ~placed[j]) / total if fits else 0.0

"""Listing the layouts of one kind of thing, for the questions that need every world.

A layout is the set of squares that hold a pit, or a wumpus, or a gold. The filter never lists them. The
entropy and the most probable state must, because several components can give weight to the same world.
"""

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
    """Return the number of ways to put one of these numbers of things on the squares that `room` flags."""
    return sum(math.comb(int(room.sum()), n) for n in counts)


def list_layouts(room: Array, counts: range, at_a_time: int) -> Iterator[Layouts]:
    """Yield every way to put one of these numbers of things on the squares that `room` flags.

    They come in chunks of at most `at_a_time`, and all layouts in a chunk have the same number of things.
    """
    for n in counts:
        choices = combinations(np.flatnonzero(room).tolist(), n)
        while chunk := list(islice(choices, max(at_a_time, 1))):
            layouts = np.zeros((len(chunk), len(room)), np.bool_)
            rows = np.arange(len(chunk)).repeat(n)
            layouts[rows, np.fromiter(chain(*chunk), np.int64)] = True
            yield layouts


def layout_chances(
    components: Components,
    model: BeliefModel,
    kind: int,
    layouts: Layouts,
    placed: Masks,
    ignored: Array | None = None,
) -> Array:
    """Return at [layout, component] the probability that the things of one kind lie as in that layout.

    `placed` has for each component the squares of the things that its factor leaves out. `ignored` flags
    squares to sum over, which the layouts leave empty; each must hold a thing independently of the rest.
    """
    if ignored is None:
        ignored = np.zeros(len(model.only), np.bool_)
    chances = np.empty((len(layouts), len(components)))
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
    ignored: Masks,  # of length 1, because Python can pass a wide mask only in an array
    chances: Array,
) -> None:
    for j, component in enumerate(components):
        factor = without(factor_of(component, model, kind), ignored[0])
        total = weigh(model, factor)
        for i, layout in enumerate(layouts):
            if placed[j] & ~layout:
                chances[i, j] = 0.0
            else:
                chances[i, j] = layout_weight(model, factor, layout & ~placed[j]) / total

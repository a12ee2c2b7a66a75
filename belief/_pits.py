"""Enumerating the pit layouts that fit the breezes.

The layouts are never listed. They are described by two masks: the `suspects`, where a pit may still be,
and the `breezy` squares, each of which needs a pit beside it.
"""

from __future__ import annotations

from belief._masks import count, first, only, without_first
from belief._model import Model
from wumpus._jit import Array, kernel


@kernel
def count_layouts(model: Model, suspects: int, breezy: int) -> int:
    return _count(model.neighbours, model.binomials, suspects, breezy, model.n_pits)


@kernel
def _count(neighbours: Array, binomials: Array, suspects: int, unexplained: int, n_pits: int) -> int:
    """Branch on which neighbour is the first to explain a breeze. With all explained, pits fall freely."""
    if unexplained == 0:
        return binomials[count(suspects), n_pits]
    total = 0
    causes = neighbours[first(unexplained)] & suspects if n_pits else 0
    while causes:
        pit = first(causes)
        causes = without_first(causes)
        suspects &= ~only(pit)
        total += _count(neighbours, binomials, suspects, unexplained & ~neighbours[pit], n_pits - 1)
    return total


@kernel
def nth_layout(model: Model, suspects: int, breezy: int, n: int) -> int:
    """The mask of the layout numbered `n` among those that `count_layouts` counts."""
    layout, n_pits = 0, model.n_pits
    while n_pits:
        square = first(suspects)
        suspects = without_first(suspects)
        unexplained = breezy & ~model.neighbours[square]
        with_pit_here = _count(model.neighbours, model.binomials, suspects, unexplained, n_pits - 1)
        if n < with_pit_here:
            layout, breezy, n_pits = layout | only(square), unexplained, n_pits - 1
        else:
            n -= with_pit_here
    return layout


@kernel
def fits(model: Model, layout: int, suspects: int, breezy: int) -> bool:
    if layout & ~suspects:
        return False
    while layout:
        breezy &= ~model.neighbours[first(layout)]
        layout = without_first(layout)
    return breezy == 0

"""The most probable state of a belief."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from belief import WumpusBelief
from belief.bitset import unpack
from belief.factored import UNSEEN
from belief.states import _shared
from wumpus import Heading, State
from wumpus.support.jit import Array
from wumpus.terms import CARRIED

MAX_WEIGHED = 20_000_000  # probabilities in memory, for one pose of the agent


def most_probable_state(belief: WumpusBelief) -> State:
    """A state's probability is a sum over the components with its pose, so all of them are weighed."""
    return max(_best_of_each_pose(belief), key=lambda best: best[0])[1]


def _best_of_each_pose(belief: WumpusBelief) -> Iterator[tuple[float, State]]:
    n, at = belief._board.n_squares, belief._board.square_at
    poses = np.column_stack([belief._components[name] for name in ("start", "square", "heading")])
    for pose in np.unique(poses, axis=0):
        components = belief._components[(poses == pose).all(axis=1)]
        layouts = _layouts(belief, components)  # [layout, square]
        wumpus_squares, gold_squares = unpack(components["wumpus"], n), unpack(components["gold"], n)
        p_wumpus = wumpus_squares / wumpus_squares.sum(axis=1, keepdims=True)  # [component, square]
        gold_at, places = components["gold_at"][:, None], np.array([*range(n), CARRIED])
        p_unseen = np.pad(gold_squares, ((0, 0), (0, 1))) / gold_squares.sum(axis=1, keepdims=True).clip(1)
        p_gold = np.where(gold_at == UNSEEN, p_unseen, gold_at == places)  # [component, place]
        p_pits = _layout_chances(belief, components, layouts) * components["weight"]
        chances = np.tensordot(
            p_pits, p_wumpus[:, :, None] * p_gold[:, None, :], 1
        )  # [layout, square, place]
        layout, wumpus, gold = map(int, np.unravel_index(chances.argmax(), chances.shape))
        start, square, heading = pose.tolist()
        pits = frozenset(map(at, np.flatnonzero(layouts[layout]).tolist()))
        placed = pits, at(wumpus), at(gold) if gold < n else None, at(start), at(square), Heading(heading)
        yield chances.max(), State._make((*placed, *_shared(belief), None))


def _layouts(belief: WumpusBelief, components: Array) -> Array:
    """Every way to put pits where some component has room for them."""
    n, n_pits = belief._board.n_squares, belief.rules.pits
    room = np.flatnonzero(unpack(components["pits"], n).any(axis=0)).tolist()
    counts = range(len(room) + 1) if n_pits is None else [n_pits]
    n_layouts = sum(math.comb(len(room), count) for count in counts)
    if (n_layouts + len(components)) * n * n + n_layouts * len(components) > MAX_WEIGHED:
        raise ValueError(
            f"mpe() would weigh over {MAX_WEIGHED:,} states on this board; use a smaller one, "
            "or random() for a draw"
        )
    layouts = np.zeros((n_layouts, n), np.bool_)
    for row, pits in enumerate(pits for count in counts for pits in combinations(room, count)):
        layouts[row, list(pits)] = True
    return layouts


def _layout_chances(belief: WumpusBelief, components: Array, layouts: Array) -> Array:
    """[layout, component]: the layout's probability, given the component."""
    n, chance = belief._board.n_squares, belief._model.pit_chance
    room, breezy = unpack(components["pits"], n), unpack(components["breezy"], n)
    beside_a_pit = layouts @ unpack(belief._model.neighbours, n)
    chances = ~(layouts @ ~room.T | ~beside_a_pit @ breezy.T) / components["layouts"]
    if belief.rules.pits is None:
        n_pits = layouts.sum(axis=1, keepdims=True)
        chances *= chance**n_pits * (1 - chance) ** (room.sum(axis=1) - n_pits).clip(0)
    return chances

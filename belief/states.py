"""The exact belief as a distribution over `wumpus.State`s."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, compress
from typing import TYPE_CHECKING

import numpy as np

from belief.bitset import unpack
from belief.factored import UNSEEN, Component, Components
from belief.queries import draw_worlds
from wumpus import Heading, State
from wumpus.support.checks import MAX_SEED, whole_number
from wumpus.support.jit import Array
from wumpus.terms import CARRIED, Square

if TYPE_CHECKING:
    from belief.mixture import WumpusBelief

MAX_DRAWS = 10_000_000  # on up to 64 squares
MAX_WEIGHED = 20_000_000  # probabilities in memory, for one pose of the agent

_DRAWS_AT_A_TIME = 10_000

Layouts = Array  # [layout, square]: whether it has a pit there


def sample_worlds(
    belief: WumpusBelief, n: int, rng: np.random.Generator
) -> Iterator[tuple[Component, list[Square], Square, Square]]:
    """Draws of a component, and from it of the pits, the wumpus and the square where the gold began."""
    squares = belief.rules.board.squares
    n = whole_number("n", n, 0, MAX_DRAWS * 64 // max(len(squares), 64))
    chosen = rng.choice(belief.n_parts, n, p=belief.components["weight"])
    for indices in np.split(chosen, range(_DRAWS_AT_A_TIME, n, _DRAWS_AT_A_TIME)):
        components, seeds = belief.components.take(indices), rng.integers(MAX_SEED, size=len(indices))
        pits, (wumpuses, golds) = (
            np.empty(len(seeds), belief.model.only.dtype),
            np.empty((2, len(seeds)), np.int64),
        )
        draw_worlds(components, belief.model, seeds, pits, wumpuses, golds)
        layouts = unpack(pits, len(squares)).tolist()
        for component, layout, wumpus, gold in zip(
            components, layouts, wumpuses.tolist(), golds.tolist(), strict=True
        ):
            yield component, list(compress(squares, layout)), squares[wumpus], squares[gold]


def sample_states(belief: WumpusBelief, n: int, rng: np.random.Generator) -> list[State]:
    squares, known, states = belief.rules.board.squares, belief.known_fields(), []
    for component, pits, wumpus, first_gold in sample_worlds(belief, n, rng):
        gold_at = component["gold_at"]
        gold = first_gold if gold_at == UNSEEN else None if gold_at == CARRIED else squares[gold_at]
        pose = squares[component["start"]], squares[component["square"]], Heading(component["heading"])
        states.append(State._make((frozenset(pits), wumpus, gold, *pose, *known)))
    return states


def state_probability(belief: WumpusBelief, state: State) -> float:
    board, known = belief.rules.board, belief.known_fields()
    components = _with_pose(
        belief, (board.index_of(state.start), board.index_of(state.square), state.heading)
    )
    if (
        state[-len(known) :] != known
        or not len(components)
        or belief.rules.pits not in (None, len(state.pits))
    ):
        return 0.0
    layout = np.array([[square in state.pits for square in board.squares]])
    p_pits, p_wumpus, p_gold = _factors(belief, components, layout)
    gold = CARRIED if state.gold is None else board.index_of(state.gold)
    return float(p_pits[0] @ (p_wumpus[:, board.index_of(state.wumpus)] * p_gold[:, gold]))


def most_probable_state(belief: WumpusBelief) -> State:
    """A state's probability is a sum over the components with its pose, so all states are weighed."""
    poses = np.column_stack([belief.components[name] for name in ("start", "square", "heading")])
    return max(
        (_best_with_pose(belief, pose) for pose in np.unique(poses, axis=0).tolist()),
        key=lambda best: best[0],
    )[1]


def _best_with_pose(belief: WumpusBelief, pose: list[int]) -> tuple[float, State]:
    components, squares = _with_pose(belief, pose), belief.rules.board.squares
    layouts = _all_layouts(belief, components)
    p_pits, p_wumpus, p_gold = _factors(belief, components, layouts)
    chances = np.tensordot(p_pits, p_wumpus[:, :, None] * p_gold[:, None, :], 1)
    layout, wumpus, gold = map(int, np.unravel_index(chances.argmax(), chances.shape))
    placed = frozenset(compress(squares, layouts[layout])), squares[wumpus], [*squares, None][gold]
    start, square, heading = pose
    return chances.max(), State._make(
        (*placed, squares[start], squares[square], Heading(heading), *belief.known_fields())
    )


def _with_pose(belief: WumpusBelief, pose: Sequence[int]) -> Components:
    components, (start, square, heading) = belief.components, pose
    return components[
        (components["start"] == start) & (components["square"] == square) & (components["heading"] == heading)
    ]


def _factors(belief: WumpusBelief, components: Components, layouts: Layouts) -> tuple[Array, Array, Array]:
    """The chance of [layout, component]; and given the component, [component, square] of wumpus and gold.

    The gold has one more column, the last, for CARRIED.
    """
    n, chance = belief.rules.board.n_squares, belief.model.rules.pit_chance
    suspects, breezy, wumpus, gold = (
        unpack(components[name], n) for name in ("pits", "breezy", "wumpus", "gold")
    )
    beside_a_pit = layouts @ unpack(belief.model.neighbours, n)
    p_pits = (
        ~(layouts @ ~suspects.T | ~beside_a_pit @ breezy.T) * components["weight"] / components["layouts"]
    )
    if belief.rules.pits is None:
        n_pits = layouts.sum(axis=1, keepdims=True)
        p_pits *= chance**n_pits * (1 - chance) ** (suspects.sum(axis=1) - n_pits).clip(0)
    gold_at, p_unseen = (
        components["gold_at"][:, None],
        np.pad(gold, ((0, 0), (0, 1))) / gold.sum(axis=1, keepdims=True).clip(1),
    )
    p_gold = np.where(gold_at == UNSEEN, p_unseen, gold_at == [*range(n), CARRIED])
    return p_pits, wumpus / wumpus.sum(axis=1, keepdims=True), p_gold


def _all_layouts(belief: WumpusBelief, components: Components) -> Layouts:
    """Every way to put pits where some component has room for them."""
    n, n_pits = belief.rules.board.n_squares, belief.rules.pits
    room = np.flatnonzero(unpack(components["pits"], n).any(axis=0)).tolist()
    counts = range(len(room) + 1) if n_pits is None else [n_pits]
    n_layouts = sum(math.comb(len(room), count) for count in counts)
    if (n_layouts + len(components)) * n * n + n_layouts * len(components) > MAX_WEIGHED:
        raise ValueError(
            f"finding the most probable state would weigh over {MAX_WEIGHED:,} of them on this board; "
            "use a smaller one, or draw a state"
        )
    layouts = np.zeros((n_layouts, n), np.bool_)
    for row, pits in enumerate(pits for count in counts for pits in combinations(room, count)):
        layouts[row, list(pits)] = True
    return layouts

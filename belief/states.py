"""The exact belief as a distribution over `wumpus.State`s."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from belief.apart import chance_apart, has_clash
from belief.bitset import Masks, emptied, pack, unpack
from belief.factored import Component, Components, placed_of
from belief.layouts import Layouts, count_layouts, layout_chances, list_layouts
from belief.model import BeliefModel
from belief.queries import draw_things
from wumpus import Heading, State
from wumpus.board import Board
from wumpus.dynamics import GOLDS, INDEPENDENT, PITS, WUMPUSES, square_flags
from wumpus.jit.kernels import Array, kernel
from wumpus.rules import refuse_settings
from wumpus.state import Things
from wumpus.support.checks import MAX_SEED, whole_number
from wumpus.terms import Seeds, Square

if TYPE_CHECKING:
    from belief.mixture import WumpusBelief

MAX_DRAWS = 10_000_000  # on up to 64 squares
MAX_WEIGHED = 20_000_000  # probabilities in memory, for one pose of the agent

_DRAWS_AT_A_TIME = 10_000
_POSE = ["board", "start", "square", "heading"]

# The columns of a drawn world.
_PITS, _LIVE, _DEAD, _GOLDS, _FIRST_GOLDS = _COLUMNS = range(5)


def sample_worlds(
    belief: WumpusBelief, n: int, rng: np.random.Generator
) -> Iterator[tuple[Component, list[frozenset[Square]]]]:
    """Draws of a component, and from it of the squares in each of the _COLUMNS."""
    board = belief.rules.bounding_board
    n = whole_number("n", n, 0, MAX_DRAWS * 64 // max(board.n_squares, 64))
    chosen, mask = rng.choice(belief.n_parts, n, p=belief.components["weight"]), belief.model.only.dtype
    for indices in np.split(chosen, range(_DRAWS_AT_A_TIME, n, _DRAWS_AT_A_TIME)):
        components, seeds = belief.components.take(indices), rng.integers(MAX_SEED, size=len(indices))
        worlds = np.zeros((len(seeds), len(_COLUMNS)), mask)
        _draw_worlds(components, belief.model, seeds, worlds)
        for component, masks in zip(components, worlds.view(f"V{mask.itemsize}").tolist(), strict=True):
            yield component, [_squares_in(each, board) for each in masks]


@kernel
def _draw_worlds(components: Components, model: BeliefModel, seeds: Seeds, worlds: Masks) -> None:
    for i, component in enumerate(components):
        pits, wumpuses, golds = draw_things(component, model, seeds[i])
        live = wumpuses if component.wumpus_alive else emptied(wumpuses)
        worlds[i, _PITS], worlds[i, _LIVE], worlds[i, _DEAD] = pits, live, wumpuses & ~live | component.dead
        worlds[i, _GOLDS] = golds | component.gold_lying
        worlds[i, _FIRST_GOLDS] = golds | placed_of(component, GOLDS)


@lru_cache(maxsize=4096)
def _squares_in(mask: bytes, board: Board) -> frozenset[Square]:
    flags = np.unpackbits(np.frombuffer(mask, np.uint8), bitorder="little")
    return frozenset(map(board.square_at, flags.nonzero()[0].tolist()))


def sample_states(belief: WumpusBelief, n: int, rng: np.random.Generator) -> list[State]:
    state_in = _StateMaker(belief)
    return [
        state_in(component, pits, Things(live, dead, golds, int(component["golds_held"])))
        for component, (pits, live, dead, golds, _) in sample_worlds(belief, n, rng)
    ]


class _StateMaker:
    def __init__(self, belief: WumpusBelief) -> None:
        self._squares, self._known = belief.rules.bounding_board.squares, belief.known_fields()
        self._sizes = [None] if belief.rules.size else [board.size for board in belief.rules.boards]

    def __call__(self, component: Component, pits: frozenset[Square], things: Things) -> State:
        pose = (
            self._squares[component["start"]],
            self._squares[component["square"]],
            Heading(component["heading"]),
        )
        return State.of(pits, things, *pose, size=self._sizes[component["board"]], **self._known)


def state_probability(belief: WumpusBelief, state: State) -> float:
    board, things, state_in = belief.rules.bounding_board, state.things, _StateMaker(belief)
    live, dead, golds, held = things
    if not all(board.holds(*square) for square in state.pits | live | dead | golds):
        return 0.0
    components = belief.components[belief.components["square"] == board.index_of(state.square)]
    _, firsts, which = np.unique(components[_POSE], return_index=True, return_inverse=True)
    has_pose = np.array([state_in(components[i], state.pits, things) == state for i in firsts], np.bool_)
    dead_flags = square_flags(board, dead)
    has_dead = np.where(
        components["wumpus_alive"],
        (unpack(components["dead"], board.n_squares) == dead_flags).all(axis=1),
        not live,
    )
    components = components[has_pose[which] & has_dead & (components["golds_held"] == held)]

    layouts = [square_flags(board, each)[None] for each in (state.pits, live | dead, golds)]
    chances = np.prod(
        [_chances_now(belief, components, kind, layouts[kind])[0] for kind in range(len(layouts))], axis=0
    )
    if belief.rules.apart:
        _given_no_clash(components, belief.model, pack(np.concatenate(layouts)), chances)
    return float(components["weight"] @ chances)


@kernel
def _given_no_clash(components: Components, model: BeliefModel, layouts: Masks, chances: Array) -> None:
    for i, component in enumerate(components):
        if has_clash(
            component, model, layouts[PITS], layouts[WUMPUSES], layouts[GOLDS] & ~component.gold_lying
        ):
            chances[i] = 0
        elif chances[i]:
            chances[i] /= chance_apart(model.clashes, model, component)


def _chances_now(belief: WumpusBelief, components: Components, kind: int, layouts: Layouts) -> Array:
    """[layout, component]: the probability that things of this kind now lie so, dead wumpuses included."""
    return layout_chances(components, belief.model, kind, layouts, _placed_now(components, kind))


def _placed_now(components: Components, kind: int) -> Masks:
    return (np.zeros_like(components["dead"]), components["dead"], components["gold_lying"])[kind]


def most_probable_state(belief: WumpusBelief) -> State:
    """A state's probability is a sum over the components that agree with it, so all states are weighed."""
    refuse_settings(belief.rules, ["apart"], "most_probable_state")
    components = belief.components
    dead = unpack(components["dead"], len(belief.model.only)) & components["wumpus_alive"][:, None]
    keys = np.column_stack([*(components[name] for name in (*_POSE, "golds_held")), dead])
    groups = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    return max(
        (_best_among(belief, components[groups == group]) for group in range(groups.max() + 1)),
        key=lambda best: best[0],
    )[1]


def _best_among(belief: WumpusBelief, components: Components) -> tuple[float, State]:
    """Of components that differ only in their factors."""
    squares, first = belief.rules.bounding_board.squares, components[0]
    layouts = _all_layouts(belief, components)
    p_pits, p_wumpuses, p_golds = (_chances_now(belief, components, *each) for each in enumerate(layouts))
    chances = np.tensordot(p_pits * components["weight"], p_wumpuses.T[:, :, None] * p_golds.T[:, None, :], 1)
    best = np.unravel_index(chances.argmax(), chances.shape)
    pits, wumpuses, golds = (
        frozenset(compress(squares, each[i])) for each, i in zip(layouts, best, strict=True)
    )
    dead = (
        frozenset(compress(squares, unpack(components["dead"], len(squares))[0]))
        if first["wumpus_alive"]
        else wumpuses
    )
    return chances.max(), _StateMaker(belief)(
        first, pits, Things(wumpuses - dead, dead, golds, int(first["golds_held"]))
    )


def _all_layouts(belief: WumpusBelief, components: Components) -> list[Layouts]:
    """For each kind, every way to put its things where some component has room for them."""
    n_squares, choices = len(belief.model.only), []
    for kind, (name, n) in enumerate(zip(("pits", "wumpus", "gold"), belief.model.rules.counts, strict=True)):
        room = unpack(components[name], n_squares) | unpack(_placed_now(components, kind), n_squares)
        room = room.max(axis=0)
        lying = n - int(components["golds_held"][0]) * (kind == GOLDS)
        choices.append((room, range(room.sum() + 1) if n == INDEPENDENT else range(lying, lying + 1)))
    n_pits, n_wumpuses, n_golds = (count_layouts(*each) for each in choices)
    if (n_pits + len(components)) * n_wumpuses * n_golds + n_pits * len(components) > MAX_WEIGHED:
        raise ValueError(
            f"finding the most probable state would weigh over {MAX_WEIGHED:,} of them on this board; "
            "use a smaller one, or draw a state"
        )
    return [np.concatenate(list(list_layouts(*each, MAX_WEIGHED))) for each in choices]

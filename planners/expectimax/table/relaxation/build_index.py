"""Building the state index: the visited sets, their factors, and the branches between them."""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations

import numpy as np

from belief.bayes_filter import observe_breeze, observe_stench
from belief.bitset import Masks
from belief.factored import Components, component_dtype
from belief.model import BeliefModel
from belief.priors import starting_poses
from planners.expectimax.table.relaxation.state_index import (
    ARMED,
    DEAD,
    VISITED_SET,
    StateIndex,
    members,
    n_knowledge_states,
    states_per_set,
)
from planners.expectimax.table.relaxation.symmetry import IDENTITY, Symmetries
from wumpus import Heading
from wumpus.board import Board
from wumpus.dynamics import PITS
from wumpus.jit.kernels import Array, kernel
from wumpus.terms import BREEZE, STENCH

MAX_STATES = 40_000_000

Order = Callable[[Masks, Masks], Array]  # from visited sets and keys, numbers to sort them by
Branches = tuple[Array, Array, Array]  # a hazard's successors, chances and rows, as in StateIndex


class TableTooLarge(ValueError):
    pass


def build_index(board: Board, model: BeliefModel) -> StateIndex:
    visited = _connected_sets(model)
    number_of = np.zeros(1 << board.n_squares, np.int32)  # only branches with no chance reach the other masks
    number_of[visited] = np.arange(len(visited))
    symmetries = Symmetries(board)
    symmetry = symmetries.canonical(visited)

    def order(sets: Masks, keys: Masks) -> Array:
        """Factors are sorted by their visited set, and then by their key's image in the canonical set."""
        image = symmetries.image(keys & ~ARMED, symmetry[number_of[sets]])
        return sets << ARMED.bit_length() | image | keys & ARMED

    pits, wumpuses = _pit_factors(visited, order, model), _wumpus_factors(visited, order, model)

    visited_sets = np.zeros(len(visited), VISITED_SET)
    visited_sets["visited"] = visited
    visited_sets["first_pit_factor"], visited_sets["n_pit_factors"] = pits.spans(visited)
    visited_sets["first_wumpus_factor"], visited_sets["n_wumpus_factors"] = wumpuses.spans(visited)
    visited_sets["canonical"] = symmetry == IDENTITY
    visited_sets["gold_chance"] = 1 / (~members(visited, board.n_squares)).sum(axis=1).clip(min=1)
    if (n_states := states_per_set(visited_sets).sum()) > MAX_STATES:
        raise TableTooLarge(f"{model.rules.counts[PITS]} pits on {board} make {n_states:,} states")

    canonical = number_of[symmetries.image(visited, symmetry)]
    return StateIndex(
        visited_sets,
        number_of,
        _rows(visited_sets, board)[canonical[:, None], symmetries.squares[symmetry]],
        symmetries.headings[symmetry].astype(np.int32),
        pits.keys.astype(np.int32),
        *_pit_branches(pits, model),
        wumpuses.keys.astype(np.int32),
        *_wumpus_branches(wumpuses, model),
        model.rules.adjacent,
        model.line_of_fire,
    )


class _Factors:
    """The distinct (visited set, key) pairs among those given, numbered in that `order`."""

    def __init__(self, visited: Masks, keys: Masks, order: Order) -> None:
        self._order = order
        self._codes, firsts, self.repeats = np.unique(
            self._order(visited, keys), return_index=True, return_counts=True
        )
        self.visited, self.keys = visited[firsts], keys[firsts]
        self.numbers = np.arange(len(firsts)) - np.searchsorted(self.visited, self.visited)

    def spans(self, visited: Masks) -> tuple[Array, Array]:
        """Where each visited set's factors begin, and how many there are."""
        first = np.searchsorted(self.visited, visited)
        return first, np.searchsorted(self.visited, visited, "right") - first

    def find(self, visited: Masks, keys: Masks) -> tuple[Array, Array]:
        """Each pair's position, and whether it is really there."""
        codes = self._order(visited, keys)
        positions = np.searchsorted(self._codes, codes).clip(max=len(self._codes) - 1)
        return positions, self._codes[positions] == codes


def _connected_sets(model: BeliefModel) -> Array:
    neighbours = model.neighbours.tolist()
    visited_sets = newest = {1 << square for square, _ in starting_poses(model)}
    for _ in range(len(neighbours) - model.rules.counts[PITS] - 1):
        newest = {
            visited_set | 1 << square
            for visited_set in newest
            for square, around in enumerate(neighbours)
            if visited_set & around and not visited_set >> square & 1
        }
        visited_sets = visited_sets | newest
    return np.array(sorted(visited_sets), np.int64)


def _pit_factors(visited: Masks, order: Order, model: BeliefModel) -> _Factors:
    layouts = np.array(list(combinations(range(len(model.neighbours)), model.rules.counts[PITS])), np.int64)
    pits = np.bitwise_or.reduce(1 << layouts, axis=1)
    breezes = np.bitwise_or.reduce(model.neighbours[layouts], axis=1)
    visited_set, layout = np.nonzero(visited[:, None] & pits == 0)
    return _Factors(visited[visited_set], visited[visited_set] & breezes[layout], order)


def _wumpus_factors(visited: Masks, order: Order, model: BeliefModel) -> _Factors:
    n_squares = len(model.neighbours)
    inside = members(visited, n_squares)
    visited_set, wumpus_square = np.nonzero(~inside)
    stenches = visited[:, None] & model.neighbours  # [visited set, the wumpus's square]
    smell_alike = ~inside[visited_set] & (
        stenches[visited_set] == stenches[visited_set, wumpus_square][:, None]
    )
    wumpus_squares = smell_alike @ (1 << np.arange(n_squares))
    armed = _Factors(visited[visited_set], wumpus_squares | ARMED, order)

    factor, shooter = np.nonzero(members(armed.visited, n_squares))
    after_miss = armed.keys[factor, None] & ~ARMED & ~model.line_of_fire[shooter]
    return _Factors(
        np.concatenate([visited, armed.visited, armed.visited[factor].repeat(len(Heading))]),
        np.concatenate([np.full_like(visited, DEAD), armed.keys, after_miss.ravel()]),
        order,
    )


def _pit_branches(pits: _Factors, model: BeliefModel) -> Branches:
    calm = members(pits.visited & ~pits.keys, len(model.only))
    components = np.zeros(len(pits.keys), component_dtype(model.only.dtype))
    components["pits"] = (
        model.only.sum() & ~pits.visited & ~np.bitwise_or.reduce(calm * model.neighbours, axis=1)
    )
    components["weight"], components["breezy"], components["layouts"] = 1, pits.keys, pits.repeats
    return _branches(pits, components, model, BREEZE)


def _wumpus_branches(wumpuses: _Factors, model: BeliefModel) -> Branches:
    components = np.zeros(len(wumpuses.keys), component_dtype(model.only.dtype))
    components["weight"], components["wumpus"] = 1, wumpuses.keys & ~ARMED
    components["n_wumpuses"] = components["wumpus_alive"] = wumpuses.keys != DEAD
    return _branches(wumpuses, components, model, STENCH)


def _branches(factors: _Factors, components: Components, model: BeliefModel, sense: int) -> Branches:
    """By the filter. `components` has one for each factor."""
    shape = len(components), len(model.only), 2
    successors, chances = np.zeros(shape, np.uint16), np.zeros(shape, np.float32)
    for square, sensed in np.ndindex(shape[1:]):
        after = components.view(np.uint8).copy().view(components.dtype)
        _observe_each(after, model, square, sense, bool(sensed))
        keys = after["breezy"] if sense == BREEZE else after["wumpus"] | factors.keys & ARMED
        positions, exists = factors.find(factors.visited | 1 << square, keys)
        is_dead = (sense == STENCH) & (factors.keys == DEAD)
        chances[:, square, sensed] = after["weight"] * (exists | is_dead)
        successors[:, square, sensed] = exists * factors.numbers[positions]
    as_bytes = chances.reshape(len(chances), -1).view(f"V{chances[0].nbytes}").ravel()
    _, firsts, rows = np.unique(as_bytes, return_index=True, return_inverse=True)
    return successors, chances[firsts], rows.astype(np.uint32)


@kernel
def _observe_each(components: Components, model: BeliefModel, square: int, sense: int, sensed: bool) -> None:
    for component in components:
        if sense == BREEZE:
            observe_breeze(component, model, square, sensed)
        else:
            observe_stench(component, model, square, sensed)


def _rows(visited_sets: Array, board: Board) -> Array:
    """[visited set, square]: where its states begin, if the set is canonical."""
    per_square = len(Heading) * n_knowledge_states(visited_sets) * visited_sets["canonical"]
    lengths = members(visited_sets["visited"], board.n_squares) * per_square[:, None]
    return (lengths.cumsum().reshape(lengths.shape) - lengths).astype(np.int32)

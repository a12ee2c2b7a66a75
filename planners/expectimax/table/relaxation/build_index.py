"""Building the state index, with whole arrays at a time.

1. List the visited sets: the connected sets of squares that hold a start.
2. Find each one's canonical image. Once its square is visited, where the game began has no bearing on the
   future. So a visited set is worth what its rotations and reflections are, and only one needs values.
3. List each visited set's factors: the breezes and stenches that some world would leave on it.
4. Run the Bayes filter on each factor, for a step to each square, to find its successors and their chances.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np

from belief.bitset import Masks
from belief.conditioning import observe_breeze, observe_stench
from belief.factored import Components, component_dtype
from belief.model import BeliefModel
from belief.priors import starting_poses
from planners.assumptions import MAX_TABLE_SQUARES
from planners.expectimax.table.relaxation.state_index import (
    ARMED,
    DEAD,
    VISITED_SET,
    StateIndex,
    members,
    states_per_set,
    states_per_square,
)
from wumpus import Heading
from wumpus.board import Board
from wumpus.dynamics import PITS, adjacency
from wumpus.jit.kernels import Array, kernel
from wumpus.terms import BREEZE, STENCH

MAX_STATES = 40_000_000

_IDENTITY = 0  # the symmetry that moves nothing

SortKey = Callable[[Masks, Masks], Array]  # from visited sets and factors' keys, numbers to sort them by


class TableTooLarge(ValueError):
    """The rules make more than MAX_STATES states."""


def build_index(board: Board, model: BeliefModel) -> StateIndex:
    """The state index for the model's rules. Raises TableTooLarge."""
    visited = _connected_sets(model)
    number_of = np.zeros(1 << board.n_squares, np.uint16)  # only branches with no chance reach other masks
    number_of[visited] = np.arange(len(visited))
    symmetries = _Symmetries(board)
    symmetry = symmetries.canonical(visited)

    def sort_key(sets: Masks, keys: Masks) -> Array:
        """Factors are sorted by their visited set, and then by their key's image in the canonical set."""
        image = symmetries.image(keys & ~ARMED, symmetry[number_of[sets]])
        return (sets << ARMED.bit_length()) | image | (keys & ARMED)

    pits = _pit_factors(visited, sort_key, model)
    wumpuses = _wumpus_factors(visited, sort_key, model)

    visited_sets = np.zeros(len(visited), VISITED_SET)
    visited_sets["visited"] = visited
    visited_sets["first_pit_factor"], visited_sets["n_pit_factors"] = pits.spans(visited)
    visited_sets["first_wumpus_factor"], visited_sets["n_wumpus_factors"] = wumpuses.spans(visited)
    visited_sets["canonical"] = symmetry == _IDENTITY
    n_unvisited = (~members(visited, board.n_squares)).sum(axis=1)
    visited_sets["gold_chance"] = 1 / n_unvisited.clip(min=1)
    n_states = states_per_set(visited_sets).sum()
    if n_states > MAX_STATES:
        raise TableTooLarge(f"{model.rules.counts[PITS]} pits on {board} make {n_states:,} states")

    canonical = number_of[symmetries.image(visited, symmetry)]
    pit_branches = _branches(pits, _pit_components(pits, model), model, BREEZE)
    wumpus_branches = _branches(wumpuses, _wumpus_components(wumpuses, model), model, STENCH)
    return StateIndex(
        visited_sets=visited_sets,
        number_of=number_of,
        rows=_canonical_rows(visited_sets, board)[canonical[:, None], symmetries.squares[symmetry]],
        headings=symmetries.headings[symmetry].astype(np.int32),
        pit_keys=pits.keys.astype(np.int32),
        pit_successors=pit_branches.successors,
        pit_chances=pit_branches.chances,
        pit_rows=pit_branches.rows,
        wumpus_keys=wumpuses.keys.astype(np.int32),
        wumpus_successors=wumpus_branches.successors,
        wumpus_chances=wumpus_branches.chances,
        wumpus_rows=wumpus_branches.rows,
        adjacent=model.rules.adjacent,
        line_of_fire=model.line_of_fire,
    )


def _connected_sets(model: BeliefModel) -> Masks:
    """The sorted masks of the sets of squares that an agent can have visited, leaving room for the pits."""
    neighbours = model.neighbours.tolist()
    newest = {1 << square for square, _ in starting_poses(model)}
    visited_sets = set(newest)
    for _ in range(len(neighbours) - model.rules.counts[PITS] - 1):
        newest = {
            visited_set | 1 << square
            for visited_set in newest
            for square, around in enumerate(neighbours)
            if visited_set & around and not visited_set >> square & 1
        }
        visited_sets |= newest
    return np.array(sorted(visited_sets), np.int64)


def _canonical_rows(visited_sets: Array, board: Board) -> Array:
    """[visited set, square]: where its states begin in a table, if the set is canonical."""
    lengths = members(visited_sets["visited"], board.n_squares) * states_per_square(visited_sets)[:, None]
    ends = lengths.cumsum().reshape(lengths.shape)
    return (ends - lengths).astype(np.int32)


class _Symmetries:
    """The board's rotations and reflections: eight of a square board, and four of another."""

    def __init__(self, board: Board) -> None:
        grid = np.arange(board.n_squares).reshape(board.height, board.width)
        images = [grid, grid[::-1], grid[:, ::-1], grid[::-1, ::-1]]
        if board.width == board.height:
            images += [image.T for image in images]
        self.squares = np.array([image.ravel() for image in images])  # [symmetry, square]: its image

        # A step north or east from (1, 1) shows where those headings go. South and west are their opposites.
        adjacent = adjacency(board)
        leads_there = self.squares[:, adjacent[0, :2], None] == adjacent[self.squares[:, 0], None]
        north_and_east = leads_there.argmax(axis=2)
        self.headings = np.hstack([north_and_east, (north_and_east + 2) % 4])  # [symmetry, heading]

        # A mask has two bytes, and its image is the union of their images.
        bits = np.zeros((MAX_TABLE_SQUARES, len(images)), np.int64)
        bits[: board.n_squares] = 1 << self.squares.T
        self._low, self._high = members(np.arange(256), 8) @ bits.reshape(2, 8, -1)  # [byte, symmetry]

    def image(self, masks: Masks, symmetries: Array) -> Masks:
        """Each mask's image under its symmetry."""
        return self._low[masks & 255, symmetries] | self._high[masks >> 8, symmetries]

    def canonical(self, visited: Masks) -> Array:
        """For each visited set, the symmetry that gives its least image, with (1, 1) in it if possible."""
        images = self.image(visited[:, None], np.arange(len(self.squares)))
        return np.where(images & 1, images, images | 1 << MAX_TABLE_SQUARES).argmin(axis=1)


class _Factors:
    """The distinct (visited set, key) pairs among those given, in the order of `sort_key`."""

    def __init__(self, visited: Masks, keys: Masks, sort_key: SortKey) -> None:
        self._sort_key = sort_key
        self._codes, firsts, repeats = np.unique(
            sort_key(visited, keys), return_index=True, return_counts=True
        )
        self.visited = visited[firsts]
        self.keys = keys[firsts]
        self.repeats = repeats  # how often each pair was given
        self.numbers = np.arange(len(firsts)) - np.searchsorted(self.visited, self.visited)  # within its set

    def spans(self, visited: Masks) -> tuple[Array, Array]:
        """Where each visited set's factors begin, and how many there are."""
        first = np.searchsorted(self.visited, visited)
        return first, np.searchsorted(self.visited, visited, "right") - first

    def find(self, visited: Masks, keys: Masks) -> tuple[Array, Array]:
        """Each pair's position, and whether it is really there."""
        codes = self._sort_key(visited, keys)
        positions = np.searchsorted(self._codes, codes).clip(max=len(self._codes) - 1)
        return positions, self._codes[positions] == codes


def _pit_factors(visited: Masks, sort_key: SortKey, model: BeliefModel) -> _Factors:
    """The breezes that each layout of pits leaves on each visited set that it does not overlap."""
    layouts = np.array(list(combinations(range(len(model.neighbours)), model.rules.counts[PITS])), np.int64)
    pits = np.bitwise_or.reduce(1 << layouts, axis=1)
    breezes = np.bitwise_or.reduce(model.neighbours[layouts], axis=1)
    visited_set, layout = np.nonzero((visited[:, None] & pits) == 0)
    return _Factors(visited[visited_set], visited[visited_set] & breezes[layout], sort_key)


def _wumpus_factors(visited: Masks, sort_key: SortKey, model: BeliefModel) -> _Factors:
    """For each visited set: the wumpus dead, its possible squares with the arrow left, and after a miss."""
    n_squares = len(model.neighbours)
    is_unvisited = ~members(visited, n_squares)
    stenches = visited[:, None] & model.neighbours  # [visited set, the wumpus's square]
    visited_set, wumpus_square = np.nonzero(is_unvisited)
    smells_alike = stenches[visited_set] == stenches[visited_set, wumpus_square][:, None]
    wumpus_squares = (is_unvisited[visited_set] & smells_alike) @ (1 << np.arange(n_squares))
    armed = _Factors(visited[visited_set], wumpus_squares | ARMED, sort_key)

    factor, agent_square = np.nonzero(members(armed.visited, n_squares))
    after_miss = armed.keys[factor, None] & ~ARMED & ~model.line_of_fire[agent_square]  # [pair, heading]
    return _Factors(
        np.concatenate([visited, armed.visited, armed.visited[factor].repeat(len(Heading))]),
        np.concatenate([np.full_like(visited, DEAD), armed.keys, after_miss.ravel()]),
        sort_key,
    )


def _pit_components(pits: _Factors, model: BeliefModel) -> Components:
    """A component for each pit factor, with the fields that the filter reads for a breeze."""
    is_calm = members(pits.visited & ~pits.keys, len(model.only))
    beside_calm = np.bitwise_or.reduce(np.where(is_calm, model.neighbours, 0), axis=1)
    components = np.zeros(len(pits.keys), component_dtype(model.only.dtype))
    components["weight"] = 1
    components["pits"] = model.only.sum() & ~pits.visited & ~beside_calm
    components["breezy"] = pits.keys
    components["layouts"] = pits.repeats
    return components


def _wumpus_components(wumpuses: _Factors, model: BeliefModel) -> Components:
    """A component for each wumpus factor, with the fields that the filter reads for a stench."""
    components = np.zeros(len(wumpuses.keys), component_dtype(model.only.dtype))
    components["weight"] = 1
    components["wumpus"] = wumpuses.keys & ~ARMED
    components["wumpus_alive"] = wumpuses.keys != DEAD
    components["n_wumpuses"] = components["wumpus_alive"]
    return components


class _Branches(NamedTuple):
    """What a step does to the factors of one hazard."""

    successors: Array  # [factor, square, sensed]
    chances: Array  # [row, square, sensed]
    rows: Array  # [factor]


def _branches(factors: _Factors, components: Components, model: BeliefModel, sense: int) -> _Branches:
    """Run the filter on each factor's component, for each square, with and without the BREEZE or STENCH."""
    shape = len(components), len(model.only), 2
    successors = np.zeros(shape, np.uint16)
    chances = np.zeros(shape, np.float32)
    for square, sensed in np.ndindex(shape[1:]):
        after = components.view(np.uint8).copy().view(components.dtype)  # bytes copy faster than records
        _observe_each(after, model, square, sense, bool(sensed))
        keys = after["breezy"] if sense == BREEZE else after["wumpus"] | (factors.keys & ARMED)
        positions, exists = factors.find(factors.visited | 1 << square, keys)
        successors[:, square, sensed] = np.where(exists, factors.numbers[positions], 0)
        if sense == STENCH:
            exists |= factors.keys == DEAD
        chances[:, square, sensed] = np.where(exists, after["weight"], 0)

    as_bytes = chances.reshape(len(chances), -1).view(f"V{chances[0].nbytes}").ravel()
    _, firsts, rows = np.unique(as_bytes, return_index=True, return_inverse=True)
    return _Branches(_narrowed(successors, np.uint8), chances[firsts], _narrowed(rows, np.uint16))


def _narrowed(numbers: Array, narrowest: type) -> Array:
    """The numbers in this unsigned type, so that more fit a processor's cache, or else in a wider one."""
    return numbers.astype(np.promote_types(narrowest, np.min_scalar_type(numbers.max())))


@kernel
def _observe_each(components: Components, model: BeliefModel, square: int, sense: int, sensed: bool) -> None:
    for component in components:
        if sense == BREEZE:
            observe_breeze(component, model, square, sensed)
        else:
            observe_stench(component, model, square, sensed)

"""Building the atlas: listing the regions and their factors, and working out the branches between them."""

from __future__ import annotations

from itertools import combinations

import numpy as np

from belief._model import Model
from planners._table.atlas import ARMED, BRANCH, DEAD, REGION, Atlas, members, n_charts, region_sizes
from wumpus import Heading
from wumpus._board import Board
from wumpus._jit import Array

MAX_STATES = 40_000_000


class TableTooLarge(ValueError):
    pass


def build_atlas(board: Board, model: Model) -> Atlas:
    visited = _connected_regions(model)
    mirror = _mirror_images(board)
    pits = _pit_factors(visited, mirror, model)
    wumpuses = _wumpus_factors(visited, mirror, model)

    regions = np.zeros(len(visited), REGION)
    regions["visited"] = visited
    regions["first_pit_factor"], regions["n_pit_factors"] = pits.spans(visited)
    regions["first_wumpus_factor"], regions["n_wumpus_factors"] = wumpuses.spans(visited)
    regions["mirrored"] = mirror[visited] < visited
    regions["gold_chance"] = 1 / (~members(visited, board.n_squares)).sum(axis=1).clip(min=1)
    if (n_states := region_sizes(regions).sum()) > MAX_STATES:
        raise TableTooLarge(f"{model.n_pits} pits on {board} make {n_states:,} states")

    # The entries for masks that are no region are reached only by branches with no chance.
    region_of = np.zeros(1 << board.n_squares, np.int32)
    region_of[visited] = np.arange(len(visited))
    return Atlas(
        regions,
        region_of,
        _rows(regions, region_of, mirror, board),
        pits.keys.astype(np.int32),
        _pit_branches(pits, board),
        wumpuses.keys.astype(np.int32),
        _wumpus_branches(wumpuses, model),
        model.adjacent,
        model.line_of_fire,
    )


class _Factors:
    """The distinct (region, key) pairs among those given, with mirror images numbered alike."""

    def __init__(self, visited: Array, keys: Array, mirror: Array) -> None:
        self._mirror = mirror
        self._codes, firsts, self.repeats = np.unique(
            self._encode(visited, keys), return_index=True, return_counts=True
        )
        self.visited, self.keys = visited[firsts], keys[firsts]
        self.numbers = np.arange(len(firsts)) - np.searchsorted(self.visited, self.visited)

    def _encode(self, visited: Array, keys: Array) -> Array:
        mirrored_keys = self._mirror[keys & ~ARMED] | keys & ARMED
        return visited << ARMED.bit_length() | np.where(self._mirror[visited] < visited, mirrored_keys, keys)

    def spans(self, visited: Array) -> tuple[Array, Array]:
        """Where each region's factors begin, and how many there are."""
        first = np.searchsorted(self.visited, visited)
        return first, np.searchsorted(self.visited, visited, "right") - first

    def find(self, visited: Array, keys: Array) -> tuple[Array, Array]:
        """Each pair's position, and whether it is really there."""
        codes = self._encode(visited, keys)
        positions = np.searchsorted(self._codes, codes).clip(max=len(self._codes) - 1)
        return positions, self._codes[positions] == codes


def _connected_regions(model: Model) -> Array:
    neighbours = model.neighbours.tolist()
    regions = newest = {1}
    for _ in range(len(neighbours) - model.n_pits - 1):
        newest = {
            region | 1 << square
            for region in newest
            for square, around in enumerate(neighbours)
            if region & around and not region >> square & 1
        }
        regions = regions | newest
    return np.array(sorted(regions), np.int64)


def _mirror_squares(board: Board) -> Array:
    squares = np.arange(board.n_squares)
    return squares.reshape(board).T.ravel() if board.width == board.height else squares


def _mirror_images(board: Board) -> Array:
    """[mask]: its image in the diagonal. Only a square board has one; on others each mask is its own."""
    return members(np.arange(1 << board.n_squares), board.n_squares) @ (1 << _mirror_squares(board))


def _pit_factors(visited: Array, mirror: Array, model: Model) -> _Factors:
    layouts = np.array(list(combinations(range(1, len(model.neighbours)), model.n_pits)), np.int64)
    pits = np.bitwise_or.reduce(1 << layouts, axis=1)
    breezes = np.bitwise_or.reduce(model.neighbours[layouts], axis=1)
    region, layout = np.nonzero(visited[:, None] & pits == 0)
    return _Factors(visited[region], visited[region] & breezes[layout], mirror)


def _wumpus_factors(visited: Array, mirror: Array, model: Model) -> _Factors:
    n_squares = len(model.neighbours)
    inside = members(visited, n_squares)
    region, lair = np.nonzero(~inside)
    stenches = visited[:, None] & model.neighbours  # [region, the wumpus's square]
    smell_alike = ~inside[region] & (stenches[region] == stenches[region, lair][:, None])
    lairs = smell_alike @ (1 << np.arange(n_squares))
    armed = _Factors(visited[region], lairs | ARMED, mirror)

    factor, shooter = np.nonzero(members(armed.visited, n_squares))
    after_miss = armed.keys[factor, None] & ~ARMED & ~model.line_of_fire[shooter]
    return _Factors(
        np.concatenate([visited, armed.visited, armed.visited[factor].repeat(len(Heading))]),
        np.concatenate([np.full_like(visited, DEAD), armed.keys, after_miss.ravel()]),
        mirror,
    )


def _pit_branches(pits: _Factors, board: Board) -> Array:
    n_layouts = pits.repeats
    branches = np.zeros((len(pits.keys), board.n_squares, 2), BRANCH)
    for square, breeze in np.ndindex(branches.shape[1:]):
        here = 1 << square
        after, exists = pits.find(pits.visited | here, pits.keys | here * breeze)
        exists &= pits.visited & here & (pits.keys ^ here * breeze) == 0  # a square always feels the same
        branches["chance"][:, square, breeze] = exists * n_layouts[after] / n_layouts
        branches["factor"][:, square, breeze] = exists * pits.numbers[after]
    return branches


def _wumpus_branches(wumpuses: _Factors, model: Model) -> Array:
    n_squares = len(model.neighbours)
    n_lairs = members(wumpuses.keys, n_squares).sum(axis=1)
    branches = np.zeros((len(wumpuses.keys), n_squares, 2), BRANCH)
    for square, stench in np.ndindex(branches.shape[1:]):
        here, around = 1 << square, model.neighbours[square]
        keys = wumpuses.keys & (around | ARMED if stench else ~(around | here))
        after, exists = wumpuses.find(wumpuses.visited | here, keys)
        chances = np.where(n_lairs, exists * n_lairs[after] / n_lairs.clip(min=1), not stench)
        branches["chance"][:, square, stench] = chances
        branches["factor"][:, square, stench] = exists * wumpuses.numbers[after]
    return branches


def _rows(regions: Array, region_of: Array, mirror: Array, board: Board) -> Array:
    inside = members(regions["visited"], board.n_squares)
    lengths = (inside * (n_charts(regions) * ~regions["mirrored"])[:, None]).repeat(len(Heading))
    rows = (lengths.cumsum() - lengths).reshape(len(regions), board.n_squares, len(Heading))
    mirror_headings = np.array([Heading.EAST, Heading.NORTH, Heading.WEST, Heading.SOUTH])
    images = region_of[mirror[regions["visited"][regions["mirrored"]]]]
    rows[regions["mirrored"]] = rows[np.ix_(images, _mirror_squares(board), mirror_headings)]
    return rows.astype(np.uint32)

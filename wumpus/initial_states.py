"""The states in which a game can begin: drawing one from a seed, and counting and listing them all.

The simulator deals its worlds through `sample_worlds`, and the general filter draws or lists its prior here.
Stored results replay through these draws, so the counters must never change.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import combinations, product

import numpy as np

from wumpus.board import Board
from wumpus.dynamics import (
    AT_START,
    HAS_GOLD,
    HAS_WUMPUS,
    INDEPENDENT,
    PITS,
    RuleTables,
    may_lie,
    rule_tables,
)
from wumpus.jit.kernels import Array, Record, kernel
from wumpus.rules import Rules
from wumpus.setting_checks import THINGS
from wumpus.state_batch import Caves, Records, StateBatch
from wumpus.support.random_streams import draw, uniform
from wumpus.terms import RUNNING, Heading, Seeds, Square

# The counters of a world's seed. `gym.vector` has -2 and -3, and `trial_rules` has -4 and -5.
_START, _HEADING = 0, 1
_FIRST_DRAW = (4, 3, 2)  # [kind]: of its first square. The pits' further draws follow on from theirs.
_OWN_STREAM = (0, -6, -7)  # [kind]: of the seed for the further draws of wumpuses and golds
_REDRAWS = -100  # from here down: of the seeds that replace one whose world had a clash


@kernel
def sample_worlds(games: Records, caves: Caves, rules: RuleTables, seeds: Seeds) -> None:
    """Lay out one world for each seed: its start, its heading and its cave."""
    for i, seed in enumerate(seeds):
        game, cave = games[i], caves[i]
        if rules.random_start:
            game.square = draw(seed, _START) % len(cave)
            game.heading = draw(seed, _HEADING) % 4
        else:
            game.square = rules.start
            game.heading = rules.heading
        sample_cave(game, cave, rules, seed)


@kernel
def sample_cave(game: Record, cave: Array, rules: RuleTables, seed: int) -> None:
    """Lay out the cave of a game whose board and square are set, drawing again while it has a clash."""
    cave_seed = seed
    n_redraws = 0
    while not _fill_cave(game, cave, rules, cave_seed):
        n_redraws += 1
        cave_seed = draw(seed, _REDRAWS - n_redraws)


@kernel
def _fill_cave(game: Record, cave: Array, rules: RuleTables, seed: int) -> bool:
    """Place each kind of thing independently. Return whether the things that must lie apart do."""
    for square in range(len(cave)):
        cave[square] = 0
    for kind in range(len(rules.counts)):
        _scatter(game, cave, rules, kind, seed)
    has_clash = False
    for things in cave:
        has_clash |= rules.clashes[things]
    return not has_clash


@kernel
def _scatter(game: Record, cave: Array, rules: RuleTables, kind: int, seed: int) -> None:
    """Place the things of one kind: on each square by chance, or on random squares until there are enough."""
    n_squares = len(cave)
    start = game.square
    bit = 1 << kind
    if kind == PITS:
        stream, counter = seed, _FIRST_DRAW[PITS]
    else:
        stream, counter = draw(seed, _OWN_STREAM[kind]), 0

    if rules.counts[kind] == INDEPENDENT:
        for square in range(n_squares):
            has_room = may_lie(rules, kind, game.board, start, square)
            if has_room and uniform(stream, counter + square) < rules.chances[kind]:
                cave[square] |= bit
        return

    n_placed = 0
    while n_placed < rules.counts[kind]:
        bits = draw(stream, counter) if counter else draw(seed, _FIRST_DRAW[kind])
        counter += 1
        if kind == PITS or rules.may_lie_on_start[kind]:
            square = bits % n_squares
        else:
            square = (start + 1 + bits % (n_squares - 1)) % n_squares
        if may_lie(rules, kind, game.board, start, square) and not cave[square] & bit:
            cave[square] |= bit
            n_placed += 1


@kernel
def begin_state(rules: RuleTables, state: Record, cave: Array) -> None:
    """Fill in the rest of a first state, whose board, square, heading and cave are set."""
    state.outcome = RUNNING
    state.score = state.steps = state.event = 0
    state.golds_held = state.golds_left = state.wumpuses_left = 0
    for things in cave:
        state.golds_left += things & HAS_GOLD != 0
        state.wumpuses_left += things & HAS_WUMPUS != 0
    state.arrows = rules.arrows
    state.start = state.square
    state.exit = state.square if rules.exit == AT_START else rules.exit


@kernel
def begin_states(rules: RuleTables, records: Records, caves: Caves) -> None:
    """Fill in the rest of each first state, whose board, square, heading and cave are set."""
    for i, state in enumerate(records):
        begin_state(rules, state, caves[i])


# Counting and listing.


def count_worlds(rules: Rules) -> int:
    """Return how many worlds the rules allow. Under `apart`, that includes the worlds that it rules out."""
    total = 0
    for board in rules.boards:
        pit_region = rules.region("pit", board)
        starts = [start for start, _ in starting_poses(rules, board)]
        # Two starts leave the same room for everything if both are in the pits' region, or neither is.
        for is_inside in True, False:
            alike = [start for start in starts if pit_region.holds(*start) == is_inside]
            if alike:
                total += len(alike) * _count_caves(rules, board, alike[0])
    return total


def list_states(rules: Rules) -> tuple[StateBatch, Array]:
    """Return every state in which a game can begin, and the probability of each. Count them first."""
    records, caves, chances = [], [], []
    total_weight = sum(rules.boards.values())
    for number, (board, board_weight) in enumerate(rules.boards.items()):
        poses = starting_poses(rules, board)
        for start, heading in poses:
            possible, weights = _list_caves(rules, board, start)
            alike = StateBatch.empty(rules, len(possible)).records
            alike["board"] = number
            alike["square"] = rules.bounding_board.index_of(start)
            alike["heading"] = heading
            records.append(alike)
            caves.append(possible)
            chances.append(weights * (board_weight / total_weight / len(poses) / math.fsum(weights)))
    states = StateBatch(rules, np.concatenate(records), np.concatenate(caves))
    begin_states(rule_tables(rules), states.records, states.caves)
    return states, np.concatenate(chances)


def starting_poses(rules: Rules, board: Board) -> list[tuple[Square, Heading]]:
    """Return each square and heading in which the agent may start on a board. All are equally likely."""
    if rules.random_start:
        return list(product(board.squares, Heading))
    return [(rules.start_square, rules.start_heading)]


def _possible_counts(rules: Rules, thing: str, n_squares: int) -> range:
    """Return how many of a thing there may be, with this many squares to lie on."""
    count, chance = rules.amount(thing)
    if count is not None:
        return range(count, count + 1)
    fewest = n_squares if chance == 1 else 0
    most = 0 if chance == 0 else n_squares
    return range(fewest, most + 1)


def _count_caves(rules: Rules, board: Board, start: Square) -> int:
    """Return the number of ways to place all the things, whether or not they lie apart."""
    total = 1
    for thing in THINGS:
        n_squares = len(rules.squares_for(thing, board, start))
        counts = _possible_counts(rules, thing, n_squares)
        total *= math.comb(n_squares, counts[0]) if len(counts) == 1 else 2**n_squares
    return total


def _list_caves(rules: Rules, board: Board, start: Square) -> tuple[Caves, Array]:
    """Return each way to place all the things, and for each a weight in proportion to its probability."""
    n_squares = rules.bounding_board.n_squares
    caves = np.zeros((1, n_squares), np.uint8)
    weights = np.ones(1)
    for kind, thing in enumerate(THINGS):
        layouts, layout_weights = zip(*_layouts_of(thing, rules, board, start), strict=True)
        bits = np.zeros((len(layouts), n_squares), np.uint8)
        for row, squares in zip(bits, layouts, strict=True):
            row[list(squares)] = 1 << kind
        caves = (caves[:, None] | bits).reshape(-1, n_squares)
        weights = np.outer(weights, layout_weights).ravel()
    lie_apart = ~rule_tables(rules).clashes[caves].any(axis=1)
    return caves[lie_apart], weights[lie_apart]


def _layouts_of(
    thing: str, rules: Rules, board: Board, start: Square
) -> Iterator[tuple[tuple[int, ...], float]]:
    """Yield each set of squares, as indices, that the things of one kind may be on, with its weight."""
    room = list(map(rules.bounding_board.index_of, rules.squares_for(thing, board, start)))
    _, chance = rules.amount(thing)
    for n in _possible_counts(rules, thing, len(room)):
        weight = chance**n * (1 - chance) ** (len(room) - n) if chance else 1.0
        for squares in combinations(room, n):
            yield squares, weight

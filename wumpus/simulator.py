"""Games as records in compiled code: sampling their worlds, drawing their slips, keeping clock and score.

A game is a record of type GAME, which has the fields of a state of `dynamics`, and a cave. All that is random
in it is a function of a seed and a counter (`support.random_streams`). Stored results replay through these
draws, so the counters must never change.
"""

from __future__ import annotations

import numpy as np

from wumpus.dynamics import (
    AT_START,
    GO_FORWARD,
    HAS_GOLD,
    HAS_WUMPUS,
    INDEPENDENT,
    PITS,
    RuleTables,
    act,
    draw_slip,
    is_out_of_time,
    may_lie,
    sense,
)
from wumpus.jit.kernels import Array, Record, kernel, widen
from wumpus.support.random_streams import draw, uniform
from wumpus.terms import RUNNING, TIMEOUT, ActionCodes, Indices, Seeds

UNFORCED = -1  # in place of a slip

GAME = np.dtype(
    [
        ("board", np.int64),
        ("square", np.int64),
        ("heading", np.int64),
        ("exit", np.int64),
        ("arrows", np.int64),
        ("golds_held", np.int64),
        ("golds_left", np.int64),
        ("wumpuses_left", np.int64),
        ("score", np.int64),
        ("steps", np.int64),
        ("slip_seed", np.int64),
        ("moves", np.int64),  # slips are drawn by move, not by step, so that two agents meet the same ones
        ("percept", np.uint8),
        ("outcome", np.uint8),
    ],
    align=True,
)

Games = Array  # [game] of GAME
Caves = Array  # [game, square] of uint8

# The counters of a world's seed. `gym.vector` has -2 and -3, and `trial_rules` has -4 and -5.
_START, _HEADING = 0, 1
_FIRST_DRAW = (4, 3, 2)  # [kind]: of its first square. The pits' further draws follow on from theirs.
_OWN_STREAM = (0, -6, -7)  # [kind]: of the seed for the further draws of wumpuses and golds
_REDRAWS = -100  # from here down: of the seeds that replace one whose world had a clash


@kernel
def sample_worlds(games: Games, caves: Caves, rules: RuleTables, seeds: Seeds) -> None:
    """Lay out one world for each seed: its start, its heading and its cave."""
    for i, seed in enumerate(seeds):
        game, cave = games[i], caves[i]
        if rules.random_start:
            game.square = draw(seed, _START) % len(cave)
            game.heading = draw(seed, _HEADING) % 4
        else:
            game.square = rules.start
            game.heading = rules.heading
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
def begin(games: Games, caves: Caves, rules: RuleTables) -> None:
    """Start each game in the world that is laid out for it."""
    for i, game in enumerate(games):
        game.outcome = RUNNING
        game.score = game.steps = game.moves = 0
        game.golds_held = game.golds_left = game.wumpuses_left = 0
        for things in caves[i]:
            game.golds_left += things & HAS_GOLD != 0
            game.wumpuses_left += things & HAS_WUMPUS != 0
        game.arrows = rules.arrows
        game.exit = game.square if rules.exit == AT_START else rules.exit
        game.percept = sense(rules, game.square, caves[i])


@kernel
def step(games: Games, caves: Caves, rules: RuleTables, i: int, action: int, slip: int) -> int:
    """Play an action in game `i`, with this slip or UNFORCED. Return the code of the next percept."""
    game, cave = games[i], caves[i]
    if action == GO_FORWARD:
        if slip == UNFORCED:
            slip = draw_slip(rules.slip_chances[0], uniform(game.slip_seed, game.moves))
        game.moves += 1
    event, reward = act(rules, game, cave, action, slip)
    game.percept = sense(rules, game.square, cave) | event
    game.score += reward
    game.steps += 1
    if game.outcome == RUNNING and is_out_of_time(rules, game.steps, game.score):
        game.outcome = TIMEOUT
    return game.percept


@kernel
def step_each(games: Games, caves: Caves, rules: RuleTables, which: Indices, actions: ActionCodes) -> None:
    """Play `actions[n]` in game `which[n]`, for every n."""
    for n, i in enumerate(which):
        step(games, caves, rules, i, actions[n], widen(UNFORCED))

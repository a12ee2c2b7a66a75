"""Games as records: sampling their worlds, drawing their slips, and keeping their clock and score."""

from __future__ import annotations

import numpy as np

from wumpus.dynamics import (
    AT_START,
    GO_FORWARD,
    GOLDS,
    HAS_GOLD,
    HAS_WUMPUS,
    INDEPENDENT,
    PITS,
    WUMPUSES,
    RuleTables,
    act,
    draw_slip,
    is_out_of_time,
    sense,
)
from wumpus.jit.kernels import Array, Record, kernel, widen
from wumpus.support.random_streams import draw, uniform
from wumpus.terms import RUNNING, TIMEOUT, ActionCodes, Indices, Seeds

UNFORCED = -1  # in place of a slip

GAME = np.dtype(
    [
        *((name, np.int64) for name in ("board", "square", "heading", "exit", "arrows")),
        *((name, np.int64) for name in ("golds_held", "golds_left", "wumpuses_left")),
        ("score", np.int64),
        ("steps", np.int64),
        ("slip_seed", np.int64),
        ("moves", np.int64),  # slips are drawn by move, not by step, so two agents share their luck
        ("percept", np.uint8),
        ("outcome", np.uint8),
    ],
    align=True,
)

Games = Array  # [game] of GAME
Caves = Array  # [game, square] of uint8

_REDRAWS = -100  # the counters, from here down, of the seeds that replace one whose world had a clash


@kernel
def sample_worlds(games: Games, caves: Caves, rules: RuleTables, seeds: Seeds) -> None:
    """Lay out one world for each seed. Stored results replay through this, so its draws must never change."""
    for i, seed in enumerate(seeds):
        game, cave = games[i], caves[i]
        game.square = draw(seed, 0) % len(cave) if rules.random_start else rules.start
        game.heading = draw(seed, 1) % 4 if rules.random_start else rules.heading
        attempt = 0
        while not _lay_out(game, cave, rules, draw(seed, _REDRAWS - attempt) if attempt else seed):
            attempt += 1


@kernel
def _lay_out(game: Record, cave: Array, rules: RuleTables, seed: int) -> bool:
    """Place each kind of thing independently. Returns whether those lie apart that must."""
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
    n_squares, placed = len(cave), 0
    stream, counter = (seed, 4) if kind == PITS else (draw(seed, -5 - kind), 0)
    for square in range(n_squares if rules.counts[kind] == INDEPENDENT else 0):
        if (
            _has_room(game, cave, rules, kind, square)
            and uniform(stream, counter + square) < rules.chances[kind]
        ):
            cave[square] |= 1 << kind
    while placed < rules.counts[kind]:
        bits = draw(stream, counter) if counter else draw(seed, 4 - kind)
        square, counter = bits % n_squares, counter + 1
        if kind == WUMPUSES or (kind == GOLDS and not rules.gold_may_be_on_start):
            square = (game.square + 1 + bits % (n_squares - 1)) % n_squares
        if _has_room(game, cave, rules, kind, square):
            cave[square] |= 1 << kind
            placed += 1


@kernel
def _has_room(game: Record, cave: Array, rules: RuleTables, kind: int, square: int) -> bool:
    if cave[square] & 1 << kind:
        return False
    if square == game.square:
        return kind == GOLDS and rules.gold_may_be_on_start
    return kind != PITS or rules.pit_region[game.board, square]


@kernel
def begin(games: Games, caves: Caves, rules: RuleTables) -> None:
    for i, game in enumerate(games):
        game.outcome = game.score = game.steps = game.moves = 0
        game.golds_held = game.golds_left = game.wumpuses_left = 0
        for things in caves[i]:
            game.golds_left += things & HAS_GOLD != 0
            game.wumpuses_left += things & HAS_WUMPUS != 0
        game.arrows, game.exit = rules.arrows, game.square if rules.exit == AT_START else rules.exit
        game.percept = sense(rules, game.square, caves[i])


@kernel
def step(games: Games, caves: Caves, rules: RuleTables, i: int, action: int, slip: int) -> int:
    """Play an action in game `i`. Returns the next percept."""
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
    for n, i in enumerate(which):
        step(games, caves, rules, i, actions[n], widen(UNFORCED))

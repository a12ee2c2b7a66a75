"""Games as records: sampling their worlds, drawing their slips, and keeping their clock and score."""

from __future__ import annotations

import numpy as np

from wumpus.dynamics import GO_FORWARD, INDEPENDENT, RuleTables, act, draw_slip, reward, sense
from wumpus.support.jit import Array, Record, kernel, widen
from wumpus.support.random_streams import draw, uniform
from wumpus.terms import RUNNING, TIMEOUT, ActionCodes, Heading, Indices, Seeds

UNFORCED = -1  # in place of a slip

GAME = np.dtype(
    [
        ("square", np.int64),
        ("heading", np.int64),
        ("wumpus", np.int64),
        ("gold", np.int64),  # a square, or CARRIED
        ("start", np.int64),
        ("score", np.int64),
        ("steps", np.int64),
        ("slip_seed", np.int64),
        ("moves", np.int64),  # slips are drawn by move, not by step, so two agents share their luck
        ("wumpus_alive", np.bool_),
        ("has_arrow", np.bool_),
        ("percept", np.uint8),
        ("outcome", np.uint8),
    ],
    align=True,
)

Games = Array  # [game] of GAME
PitFlags = Array  # [game, square]


@kernel
def sample_worlds(games: Games, pits: PitFlags, rules: RuleTables, seeds: Seeds) -> None:
    """Lay out one world for each seed. Stored results replay through this, so its draws must never change."""
    n_squares = pits.shape[1]
    for i, seed in enumerate(seeds):
        game = games[i]
        game.square = draw(seed, 0) % n_squares if rules.random_start else 0
        game.heading = draw(seed, 1) % 4 if rules.random_start else Heading.EAST.value
        gold = draw(seed, 2)
        game.gold = gold % n_squares if rules.gold_may_be_on_start else _elsewhere(game, n_squares, gold)
        game.wumpus = _elsewhere(game, n_squares, draw(seed, 3))
        placed, counter = 0, 4
        for square in range(n_squares):
            may_be_pit = rules.n_pits == INDEPENDENT and square != game.square
            pits[i, square] = may_be_pit and uniform(seed, counter + square) < rules.pit_chance
        while placed < rules.n_pits:
            square = draw(seed, counter) % n_squares
            counter += 1
            if square != game.square and not pits[i, square]:
                pits[i, square] = True
                placed += 1


@kernel
def _elsewhere(game: Record, n_squares: int, bits: int) -> int:
    """A random square other than the start."""
    return (game.square + 1 + bits % (n_squares - 1)) % n_squares


@kernel
def begin(games: Games, pits: PitFlags, rules: RuleTables) -> None:
    for i, game in enumerate(games):
        game.outcome = game.score = game.steps = game.moves = 0
        game.wumpus_alive = game.has_arrow = True
        game.start = game.square
        game.percept = sense(rules, game, pits[i])


@kernel
def step(games: Games, pits: PitFlags, rules: RuleTables, i: int, action: int, slip: int) -> int:
    """Play an action in game `i`. Returns the next percept."""
    game, had_arrow = games[i], games[i].has_arrow
    if action == GO_FORWARD:
        if slip == UNFORCED:
            slip = draw_slip(rules.slip_chances[0], uniform(game.slip_seed, game.moves))
        game.moves += 1
    event = act(rules, game, pits[i], action, slip)
    game.percept = sense(rules, game, pits[i]) | event
    game.score += reward(rules, action, had_arrow, event, game.outcome)
    game.steps += 1
    if game.outcome == RUNNING and game.steps == rules.max_steps:
        game.outcome = TIMEOUT
    return game.percept


@kernel
def step_each(games: Games, pits: PitFlags, rules: RuleTables, which: Indices, actions: ActionCodes) -> None:
    for n, i in enumerate(which):
        step(games, pits, rules, i, actions[n], widen(UNFORCED))

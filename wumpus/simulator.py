"""The game itself, as kernels. `Game` and `GameBatch` both play through these."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from wumpus.board import WALL, adjacency
from wumpus.rules import INDEPENDENT, PitLaw, Rewards, Rules, board_of, is_classic, rewards_of, slip_chances
from wumpus.support.jit import Array, Record, kernel, widen
from wumpus.support.random_streams import draw, uniform
from wumpus.terms import (
    BREEZE,
    BUMP,
    CARRIED,
    CLIMBED,
    DEATH,
    GLITTER,
    GOLD,
    LEFT_TURN,
    RIGHT_TURN,
    RUNNING,
    SCREAM,
    SLIP_TURNS,
    STENCH,
    TIMEOUT,
    Action,
    Heading,
    Slip,
)

UNFORCED = -1

# A game in progress. Its pits travel beside it, as one flag for each square.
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


class RuleTables(NamedTuple):
    """The rules in the form that kernels take."""

    adjacent: Array  # [square, heading]
    slip_chances: tuple[float, float, float]
    max_steps: int
    rewards: Rewards
    classic: bool


@lru_cache(maxsize=64)
def rule_tables(rules: Rules) -> RuleTables:
    if rules.fp is None:
        raise ValueError("a game needs a forward probability, but these rules have fp=None")
    adjacent = adjacency(board_of(rules))
    return RuleTables(adjacent, slip_chances(rules.fp), rules.max_steps, rewards_of(rules), is_classic(rules))


@kernel
def deal(
    games: Array, pits: Array, world_seeds: Array, law: PitLaw, random_start: bool, classic: bool
) -> None:
    """Lay out one world for each seed."""
    n_squares = pits.shape[1]
    for i, seed in enumerate(world_seeds):
        game = games[i]
        game.square = draw(seed, 0) % n_squares if random_start else 0
        game.heading = draw(seed, 1) % 4 if random_start else Heading.EAST.value
        game.gold = (
            _elsewhere(game.square, n_squares, draw(seed, 2)) if classic else draw(seed, 2) % n_squares
        )
        game.wumpus = _elsewhere(game.square, n_squares, draw(seed, 3))
        placed, counter = 0, 4
        if law.n_pits == INDEPENDENT:
            for square in range(n_squares):
                pits[i, square] = square != game.square and uniform(seed, counter + square) < law.chance
        while placed < law.n_pits:
            square = draw(seed, counter) % n_squares
            counter += 1
            if square != game.square and not pits[i, square]:
                pits[i, square] = True
                placed += 1


@kernel
def _elsewhere(start: int, n_squares: int, roll: int) -> int:
    return (start + 1 + roll % (n_squares - 1)) % n_squares


@kernel
def begin(games: Array, pits: Array, tables: RuleTables) -> None:
    for i, game in enumerate(games):
        game.wumpus_alive = game.has_arrow = True
        game.start = game.square
        game.percept = _sense(game, pits[i], tables)


@kernel
def step(games: Array, pits: Array, tables: RuleTables, i: int, action: int, slip: int) -> int:
    """Play an action in game `i`. Returns the next percept."""
    game, rewards = games[i], tables.rewards
    reward, event = rewards.step, 0
    if action == Action.GO_FORWARD:
        event = _move(game, tables, slip)
        if pits[i, game.square] or (game.wumpus_alive and game.square == game.wumpus):
            reward, game.outcome = rewards.death, DEATH
    elif action == Action.TURN_LEFT:
        game.heading = (game.heading + LEFT_TURN) % 4
    elif action == Action.TURN_RIGHT:
        game.heading = (game.heading + RIGHT_TURN) % 4
    elif action == Action.GRAB and game.square == game.gold:
        if tables.classic:
            game.gold = CARRIED
        else:
            reward, game.outcome = rewards.gold, GOLD
    elif action == Action.SHOOT and game.has_arrow:
        reward, event = rewards.arrow, _shoot(game, tables)
    elif action == Action.NO_OP:
        reward = rewards.no_op
    elif action == Action.RELEASE and game.gold == CARRIED:
        game.gold = game.square
    elif action == Action.CLIMB and game.square == game.start:
        reward, game.outcome = (rewards.gold, GOLD) if game.gold == CARRIED else (reward, CLIMBED)

    game.score += reward
    game.steps += 1
    if game.outcome == RUNNING and game.steps == tables.max_steps:
        game.outcome = TIMEOUT
    game.percept = _sense(game, pits[i], tables) | event
    return game.percept


@kernel
def step_each(games: Array, pits: Array, tables: RuleTables, which: Array, actions: Array) -> None:
    for n, i in enumerate(which):
        step(games, pits, tables, i, actions[n], widen(UNFORCED))


@kernel
def _move(game: Record, tables: RuleTables, slip: int) -> int:
    if slip == UNFORCED:
        ahead, left, _ = tables.slip_chances
        roll = uniform(game.slip_seed, game.moves)
        slip = (
            Slip.AHEAD.value if roll < ahead else Slip.LEFT.value if roll < ahead + left else Slip.RIGHT.value
        )
    game.moves += 1
    target = tables.adjacent[game.square, (game.heading + SLIP_TURNS[slip]) % 4]
    if target == WALL:
        return BUMP
    game.square = target
    return 0


@kernel
def _shoot(game: Record, tables: RuleTables) -> int:
    game.has_arrow = False
    square = game.square
    while square != WALL and square != game.wumpus:
        square = tables.adjacent[square, game.heading]
    if square == WALL:
        return 0
    game.wumpus_alive = False
    return SCREAM


@kernel
def _sense(game: Record, pits: Array, tables: RuleTables) -> int:
    percept = GLITTER if game.square == game.gold else 0
    if tables.classic and game.square == game.wumpus:
        percept |= STENCH
    for neighbour in tables.adjacent[game.square]:
        if neighbour != WALL and pits[neighbour]:
            percept |= BREEZE
        if neighbour == game.wumpus and (game.wumpus_alive or tables.classic):
            percept |= STENCH
    return percept

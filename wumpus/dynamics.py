"""The rules run forwards: what an action does to a state, what it earns, and what the agent then senses.

`Game`, the batches, POMCP and `Model` all play through these functions, and `belief.bayes_filter` runs the
same rules backwards. Kernels compile them, with squares as indices. `Model` runs them as plain Python, with
squares as (x, y). So they only compare squares and look them up.

A state has the fields square, heading, wumpus, wumpus_alive, has_arrow, gold, start and outcome. Its pits
travel beside it.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from wumpus.board import WALL, Board
from wumpus.presets import Rewards
from wumpus.rules import Rules
from wumpus.support.compiler import CALLEE_OPTIONS
from wumpus.support.jit import Array, portable_kernel
from wumpus.support.structs import Struct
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
    Action,
)

INDEPENDENT = -1  # in place of the number of pits

Adjacency = Any  # [square][heading]: the next square that way, or WALL
SlipChances = Array  # [slip]
AnyState = Any  # a record or an object with the fields of a state
Pits = Any  # a set of squares, a flag for each square, or a bit mask

# Plain integers, which Python compares faster than the members of an enum.
GO_FORWARD, TURN_LEFT, TURN_RIGHT, GRAB, SHOOT, NO_OP, RELEASE, CLIMB = map(int, Action)


@dataclass(frozen=True)
class RuleTables(Struct):
    """`Rules` in the form that kernels take."""

    adjacent: Adjacency
    slip_chances: Array  # [fp candidate, slip]
    rewards: Rewards
    max_steps: int
    n_pits: int  # or INDEPENDENT
    pit_chance: float  # on each square, if INDEPENDENT; otherwise 0
    random_start: bool
    wins_by_climbing: bool
    stench_outlives_wumpus: bool
    stench_on_wumpus_square: bool
    gold_may_be_on_start: bool


@lru_cache(maxsize=64)
def rule_tables(rules: Rules, fps: tuple[float, ...] | None = None) -> RuleTables:
    """With a row of slip chances for each of `fps`: by default for the rules' own fp, if they have one."""
    fps = fps or (() if rules.fp is None else (rules.fp,))
    derived = {
        "adjacent": adjacency(rules.board),
        "slip_chances": np.array([(fp, (1 - fp) / 2, (1 - fp) / 2) for fp in fps]).reshape(
            -1, len(SLIP_TURNS)
        ),
        "n_pits": INDEPENDENT if rules.pits is None else rules.pits,
        "pit_chance": rules.pit_probability or 0.0,
    }
    settings: dict[str, Any] = rules.to_dict() | rules.mechanics._asdict() | derived
    return RuleTables(*(settings[name] for name in RuleTables.names()))


@lru_cache(maxsize=64)
def adjacency(board: Board) -> Array:
    beside = [board.beside(square) for square in board.squares]
    return np.array([[board.index_of(each) if each else WALL for each in row] for row in beside], np.int64)


@lru_cache(maxsize=16)
def python_tables(rules: Rules) -> RuleTables:
    """For running the dynamics as plain Python, on squares that are (x, y)."""
    board = rules.board
    adjacent = {square: [each or WALL for each in board.beside(square)] for square in board.squares}
    return replace(rule_tables(rules), adjacent=adjacent)


@portable_kernel
def act(rules: RuleTables, state: AnyState, pits: Pits, action: int, slip: int) -> int:
    """Change the state, and its outcome if the game ends. Returns the percept's BUMP or SCREAM, or 0."""
    if action == GO_FORWARD:
        state.square, bump = destination(rules.adjacent, state.square, state.heading, slip)
        if has_pit(pits, state.square) or (state.wumpus_alive and state.square == state.wumpus):
            state.outcome = DEATH
        return bump
    if action == SHOOT and state.has_arrow:
        state.has_arrow = False
        if is_in_line(rules.adjacent, state.square, state.heading, state.wumpus):
            state.wumpus_alive = False
            return SCREAM
    elif action == GRAB and state.square == state.gold:
        state.gold = CARRIED
        if not rules.wins_by_climbing:
            state.outcome = GOLD
    elif action == RELEASE and state.gold == CARRIED:
        state.gold = state.square
    elif action == CLIMB and state.square == state.start:
        state.outcome = GOLD if state.gold == CARRIED else CLIMBED
    else:
        state.heading = heading_after(state.heading, action)
    return 0


@portable_kernel
def sense(rules: RuleTables, state: AnyState, pits: Pits) -> int:
    """The percept's STENCH, BREEZE and GLITTER."""
    square, wumpus, beside = state.square, state.wumpus, rules.adjacent[state.square]
    near_pit, near_wumpus = False, rules.stench_on_wumpus_square and square == wumpus
    for neighbour in beside[0], beside[1], beside[2], beside[3]:  # a fixed length lets the compiler unroll it
        near_wumpus |= neighbour == wumpus
        near_pit |= neighbour != WALL and has_pit(pits, neighbour)
    stench = near_wumpus & wumpus_smells(rules, state.wumpus_alive)
    return STENCH * stench | BREEZE * near_pit | GLITTER * (square == state.gold)


@portable_kernel
def reward(rules: RuleTables, action: int, had_arrow: bool, event: int, outcome: int) -> int:
    """What a step adds to the score. `event` is the percept's BUMP or SCREAM."""
    if outcome == DEATH:
        return rules.rewards.death
    if outcome == GOLD:
        return rules.rewards.gold
    if action == SHOOT and had_arrow:
        return rules.rewards.arrow
    return rules.rewards.no_op if action == NO_OP else rules.rewards.step


@portable_kernel
def move_reward(rules: RuleTables, bump: int) -> int:
    """The reward of a GO_FORWARD that the agent survives."""
    return reward(rules, GO_FORWARD, False, bump, RUNNING)


@portable_kernel
def destination(adjacent: Adjacency, square: int, heading: int, slip: int) -> tuple[int, int]:
    """Where GO_FORWARD ends, and BUMP if a wall stops it, or else 0."""
    target = adjacent[square][way_of(heading, slip)]
    return (square, BUMP) if target == WALL else (target, 0)


@portable_kernel
def way_of(heading: int, slip: int) -> int:
    return (heading + SLIP_TURNS[slip]) % 4


@portable_kernel
def draw_slip(chances: SlipChances, u: float) -> int:
    """The slip for a uniform draw `u` from [0, 1)."""
    return (u >= chances[0]) + (u >= chances[0] + chances[1])


@portable_kernel
def heading_after(heading: int, action: int) -> int:
    return (heading + (LEFT_TURN if action == TURN_LEFT else RIGHT_TURN if action == TURN_RIGHT else 0)) % 4


@portable_kernel
def is_in_line(adjacent: Adjacency, square: int, heading: int, target: int) -> bool:
    """Whether an arrow from this square crosses the target."""
    crossed = adjacent[square][heading]
    while crossed != WALL and crossed != target:
        crossed = adjacent[crossed][heading]
    return crossed != WALL


@portable_kernel
def wumpus_smells(rules: RuleTables, alive: bool) -> bool:
    return alive or rules.stench_outlives_wumpus


def has_pit(pits: Pits, square: int) -> bool:
    return square in pits


@overload(has_pit, jit_options=CALLEE_OPTIONS | {"_nrt": False}, strict=False)
def _has_pit_among_flags(pits: Any, square: Any) -> Any:
    return (lambda pits, square: pits[square]) if isinstance(pits, types.Array) else None

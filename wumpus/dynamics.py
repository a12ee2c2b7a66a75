"""The rules run forwards: what an action does to a state, what it earns, and what the agent then senses.

`Game`, the batches, POMCP and `Model` all play through these functions, and `belief.bayes_filter` runs the
same rules backwards. Kernels compile them, with squares as indices. `Model` runs them as plain Python, with
squares as (x, y). So they only compare squares and look them up.

A state has the fields board, square, heading, exit, arrows, golds_held, golds_left, wumpuses_left and
outcome. Its cave travels beside it, and has for each square the bits of the things that are there.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from wumpus.board import MAX_SIDE, WALL, Board
from wumpus.jit.kernels import Array, portable_kernel
from wumpus.jit.structs import Struct
from wumpus.mechanics import MAX_ARROWS, MAX_SIZES, THINGS, Rewards
from wumpus.rules import Rules, all_settings
from wumpus.settings import AMOUNTS
from wumpus.terms import (
    BREEZE,
    BUMP,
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
    Heading,
    Square,
)

INDEPENDENT = -1  # in place of the number of some kind of thing
AT_START = -1  # in place of the exit
UNLIMITED = MAX_ARROWS + 1  # in place of the number of arrows

PITS, WUMPUSES, GOLDS = range(len(THINGS))
HAS_PIT, HAS_WUMPUS, HAS_GOLD, HAS_DEAD_WUMPUS = 1, 2, 4, 8  # the first three in the order of THINGS

Adjacency = Any  # [square][heading]: the next square that way, or WALL
SlipChances = Array  # [slip]
AnyState = Any  # a record or an object with the fields of a state
Cave = Any  # [square]: an array, or a defaultdict

# Plain integers, which Python compares faster than the members of an enum.
GO_FORWARD, TURN_LEFT, TURN_RIGHT, GRAB, SHOOT, NO_OP, RELEASE, CLIMB = map(int, Action)


@dataclass(frozen=True)
class RuleTables(Struct):
    """`Rules` in the form that kernels take."""

    adjacent: Adjacency  # on the bounding board, whose squares all the tables count by
    adjacent_on: Any  # [one of the rules' boards]: its Adjacency
    slip_chances: Array  # [fp candidate, slip]
    rewards: Rewards
    max_steps: int
    least_score: int
    start: int
    heading: int
    random_start: bool
    exit: int  # or AT_START
    counts: tuple[int, ...]  # [one of THINGS]: how many there are, or INDEPENDENT
    chances: tuple[float, ...]  # [one of THINGS]: on each square, if INDEPENDENT; otherwise 0
    clashes: Array  # [the bits of some things]: whether the rules keep any two of them apart
    pit_region: Array  # [one of the rules' boards, square]
    gold_may_be_on_start: bool
    arrows: int
    arrow_range: int
    stench_outlives_wumpus: bool
    stench_on_wumpus_square: bool
    wins_by_climbing: bool
    wins_by_collecting: bool
    must_kill: bool  # collecting takes in the wumpuses
    may_climb: bool
    may_leave_without_gold: bool
    may_release: bool


@lru_cache(maxsize=256)
def rule_tables(rules: Rules, fps: tuple[float, ...] | None = None) -> RuleTables:
    """With a row of slip chances for each of `fps`: by default for the rules' own fp, if they have one."""
    fps, settings, board = (
        fps or (() if rules.fp is None else (rules.fp,)),
        all_settings(rules),
        rules.bounding_board,
    )
    if rules.start == "anywhere":
        raise ValueError('this needs the start, and these rules draw it (start="anywhere"); give them one')
    pairs = [sum(1 << THINGS.index(thing) for thing in pair.split("-")) for pair in rules.apart]
    settings |= {
        "adjacent": adjacency(board),
        "adjacent_on": np.array([_adjacency_within(each, board) for each in rules.boards]),
        "slip_chances": np.array([(fp, (1 - fp) / 2, (1 - fp) / 2) for fp in fps]).reshape(
            -1, len(SLIP_TURNS)
        ),
        "least_score": np.iinfo(np.int64).min if rules.least_score is None else rules.least_score,
        "start": board.index_of(rules.start),
        "heading": Heading[rules.heading.upper()].value,
        "exit": AT_START if rules.exit == "start" else board.index_of(rules.exit),
        "counts": tuple(INDEPENDENT if settings[name] is None else settings[name] for name in AMOUNTS),
        "chances": tuple(float(settings[name] or 0) for name in AMOUNTS.values()),
        "clashes": np.array(
            [any(things & pair == pair for pair in pairs) for things in range(HAS_DEAD_WUMPUS)]
        ),
        "pit_region": np.array(
            [square_flags(board, rules.mechanics.pit_squares(each)) for each in rules.boards]
        ),
        "arrows": UNLIMITED if rules.arrows == "unlimited" else rules.arrows,
        "arrow_range": MAX_SIDE if rules.arrow_range == "wall" else rules.arrow_range,
        "wins_by_climbing": rules.mechanics.wins_by_climbing,
        "wins_by_collecting": rules.ends_on_collecting != "nothing",
        "must_kill": rules.ends_on_collecting == "everything",
    }
    return RuleTables(*(settings[name] for name in RuleTables.names()))


@lru_cache(maxsize=64)
def adjacency(board: Board) -> Array:
    beside = [board.beside(square) for square in board.squares]
    return np.array([[board.index_of(each) if each else WALL for each in row] for row in beside], np.int64)


def square_flags(board: Board, squares: Iterable[Square]) -> Array:
    flags = np.zeros(board.n_squares, np.bool_)
    flags[list(map(board.index_of, squares))] = True
    return flags


def _adjacency_within(board: Board, bounding: Board) -> Array:
    inside, adjacent = square_flags(bounding, board.squares), adjacency(bounding)
    return np.where(inside[:, None] & inside[adjacent], adjacent, WALL)


@lru_cache(maxsize=MAX_SIZES)
def python_tables(rules: Rules) -> RuleTables:
    """For running the dynamics as plain Python, on one board whose squares are (x, y)."""
    board = rules.board
    adjacent = {square: [each or WALL for each in board.beside(square)] for square in board.squares}
    return replace(rule_tables(rules), adjacent=adjacent, adjacent_on=[adjacent])


def cave_of(*things: Iterable[Square]) -> Cave:
    """For those tables: from the squares of the pits, live wumpuses, golds and dead wumpuses."""
    cave: Cave = defaultdict(int)
    for kind, squares in enumerate(things):
        for square in squares:
            cave[square] |= 1 << kind
    return cave


@portable_kernel
def act(rules: RuleTables, state: AnyState, cave: Cave, action: int, slip: int) -> tuple[int, int]:
    """Change the state and the cave. Returns the percept's BUMP or SCREAM, or 0; and the step's reward."""
    event, n_paid, had_arrow = 0, 0, state.arrows > 0
    if action == GO_FORWARD:
        state.square, event = destination(rules.adjacent_on[state.board], state.square, state.heading, slip)
        if cave[state.square] & (HAS_PIT | HAS_WUMPUS):
            state.outcome = DEATH
    elif action == SHOOT and had_arrow:
        event = _shoot(rules, state, cave)
        if event and rules.must_kill and has_collected(rules, state.golds_left, state.wumpuses_left):
            state.outcome = GOLD
    elif action == GRAB and cave[state.square] & HAS_GOLD:
        _lift_gold(state, cave, 1)
        n_paid = 0 if rules.wins_by_climbing else 1
        if has_collected(rules, state.golds_left, state.wumpuses_left):
            state.outcome = GOLD
    elif action == RELEASE and rules.may_release and state.golds_held and not cave[state.square] & HAS_GOLD:
        _lift_gold(state, cave, -1)
    elif action == CLIMB and state.square == state.exit and may_leave(rules, state.golds_held > 0):
        n_paid = state.golds_held if rules.wins_by_climbing else 0
        state.outcome = GOLD if state.golds_held else CLIMBED
    else:
        state.heading = heading_after(state.heading, action)
    return event, reward(rules, action, had_arrow, event, state.outcome, n_paid)


@portable_kernel
def _shoot(rules: RuleTables, state: AnyState, cave: Cave) -> int:
    """The arrow stops in the first live wumpus."""
    state.arrows, square = arrows_after_shot(state.arrows), state.square
    for _ in range(rules.arrow_range):
        square = rules.adjacent[square][state.heading]
        if square == WALL:
            break
        if cave[square] & HAS_WUMPUS:
            cave[square] ^= HAS_WUMPUS | HAS_DEAD_WUMPUS
            state.wumpuses_left -= 1
            return SCREAM
    return 0


@portable_kernel
def _lift_gold(state: AnyState, cave: Cave, n: int) -> None:
    """Pick up one gold, or with -1 put one down."""
    cave[state.square] ^= HAS_GOLD
    state.golds_held += n
    state.golds_left -= n


@portable_kernel
def arrows_after_shot(arrows: int) -> int:
    return arrows - 1 if 0 < arrows < UNLIMITED else arrows


@portable_kernel
def has_collected(rules: RuleTables, golds_left: int, wumpuses_left: int) -> bool:
    """Whether the grab or the kill that leaves these wins the game."""
    return rules.wins_by_collecting and golds_left == 0 and (wumpuses_left == 0 or not rules.must_kill)


@portable_kernel
def may_leave(rules: RuleTables, has_gold: bool) -> bool:
    return has_gold or rules.may_leave_without_gold


@portable_kernel
def sense(rules: RuleTables, square: Any, cave: Cave) -> int:
    """The percept's STENCH, BREEZE and GLITTER."""
    here, beside = cave[square], rules.adjacent[square]
    near = here & 0
    for neighbour in beside[0], beside[1], beside[2], beside[3]:  # a fixed length lets the compiler unroll it
        if neighbour != WALL:
            near |= cave[neighbour]
    smelt = near | here if rules.stench_on_wumpus_square else near
    stench = smelt & HAS_WUMPUS or (smelt & HAS_DEAD_WUMPUS and wumpus_smells(rules, False))
    return (STENCH if stench else 0) | (BREEZE if near & HAS_PIT else 0) | (GLITTER if here & HAS_GOLD else 0)


@portable_kernel
def reward(rules: RuleTables, action: int, had_arrow: bool, event: int, outcome: int, n_paid: int) -> int:
    """What a step adds to the score. `event` is the percept's BUMP or SCREAM, and `n_paid` counts golds."""
    rewards = rules.rewards
    if action == GO_FORWARD:
        return rewards.death if outcome == DEATH else rewards.bump if event == BUMP else rewards.move
    if action == SHOOT:
        return rewards.kill if event == SCREAM else rewards.arrow if had_arrow else rewards.empty_shot
    if action == GRAB:
        return rewards.gold if n_paid else rewards.grab
    if action == CLIMB:
        return (
            rewards.climb if outcome == RUNNING else rewards.leave + n_paid * (rewards.gold - rewards.leave)
        )
    return rewards.no_op if action == NO_OP else rewards.release if action == RELEASE else rewards.turn


@portable_kernel
def is_out_of_time(rules: RuleTables, steps: int, score: int) -> bool:
    return steps == rules.max_steps or score < rules.least_score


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
def wumpus_smells(rules: RuleTables, alive: bool) -> bool:
    return alive or rules.stench_outlives_wumpus

"""The rules run forwards: what a step does to a state, what it earns, and what the agent then senses.

Start with `take_step` and `true_percept`. `Game`, `Model`, the general filter and the planners that simulate
games all play through those two, so a rule that is stated here holds in all of them. Kernels compile these
functions, with squares as indices. `Model` runs them as plain Python, with squares as (x, y). So they only
compare squares and look them up.

They take the rules as `RuleTables`, and make random choices through `chance`. A state has the fields of
`state_batch.STATE`. Its cave travels beside it, and has for each square the bits of the things there.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from wumpus.board import MAX_SIDE, WALL, Board, Rectangle, Wall
from wumpus.chance import UNFORCED, Draws, choose, option_at
from wumpus.jit.kernels import Array, portable_kernel
from wumpus.jit.structs import Struct
from wumpus.rules import MAX_ARROWS, Rewards, Rules
from wumpus.setting_checks import MAX_SIZES, THINGS
from wumpus.terms import (
    BREEZE,
    BUMP,
    CLIMBED,
    DEATH,
    GLITTER,
    GOLD,
    LEFT_TURN,
    N_SLIPS,
    PERCEPTS,
    RIGHT_TURN,
    RUNNING,
    SCREAM,
    SLIP_TURNS,
    STENCH,
    TIMEOUT,
    Action,
    Square,
)

INDEPENDENT = -1  # in place of the number of some kind of thing: each square has one by its own chance
AT_START = -1  # in place of the exit
UNLIMITED = MAX_ARROWS + 1  # in place of the number of arrows

PITS, WUMPUSES, GOLDS = range(len(THINGS))  # the kinds of thing
HAS_PIT, HAS_WUMPUS, HAS_GOLD, HAS_DEAD_WUMPUS = 1, 2, 4, 8  # the first three are 1 << kind
_HAS_MOVED = 16  # marks a wumpus while the others take their turns
_STAYS = 4  # in place of the heading along which a wumpus tries to move

Adjacency = Any  # [square][heading]: the next square that way, or WALL
SlipChances = Array  # [slip]
AnyState = Any  # a record or an object with the fields of a state
Cave = Any  # [square]: an array, or a PythonCave

# Plain integers, which Python compares faster than the members of an enum.
GO_FORWARD, TURN_LEFT, TURN_RIGHT, GRAB, SHOOT, NO_OP, RELEASE, CLIMB = map(int, Action)


@dataclass(frozen=True)
class RuleTables(Struct):
    """`Rules` in the form that kernels take.

    A "board" is an index into `Rules.boards`, of which there are several if the size is hidden. Squares are
    indices on the bounding board.
    """

    adjacent: Adjacency  # on the bounding board
    adjacent_on: Any  # [board]: its Adjacency
    squares: Any  # all of them, sorted by x and then y
    slip_chances: Any  # [fp candidate][slip]
    wumpus_move_chances: Any  # [heading, or _STAYS]
    wumpus_moves: float
    report_chances: Any  # [true percept][reported percept]: the sensor model
    is_noisy: bool
    rewards: Rewards
    max_steps: int
    least_score: int
    keeps_score: bool  # whether there is a least score, so that the score bears on the future
    start: int
    heading: int
    random_start: bool
    exit: int  # or AT_START
    counts: tuple[int, ...]  # [kind]: how many there are, or INDEPENDENT
    chances: tuple[float, ...]  # [kind]: on each square, if INDEPENDENT; otherwise 0
    clashes: Array  # [the bits of some things]: whether the rules keep any two of them apart
    regions: Array  # [board, kind, square]: whether it may lie there, if that is not the start
    may_lie_on_start: tuple[bool, ...]  # [kind]
    arrows: int  # or UNLIMITED
    arrow_range: int
    stench_outlives_wumpus: bool
    stench_on_wumpus_square: bool
    wins_by_climbing: bool
    wins_by_collecting: bool
    must_kill: bool  # a win by collecting also needs every wumpus dead
    may_climb: bool
    may_leave_without_gold: bool
    may_release: bool


@lru_cache(maxsize=256)
def rule_tables(rules: Rules, fps: tuple[float, ...] | None = None) -> RuleTables:
    """Return the rules' tables, with a row of slip chances for each of `fps`, or else for their own fp."""
    if not fps:
        fps = () if rules.fp is None else (rules.fp,)
    bounding = rules.bounding_board
    adjacent = adjacency(bounding, rules.walls)
    boards = rules.boards
    amounts = [rules.amount(thing) for thing in THINGS]
    regions = [[_flags_within(rules.region(thing, board), bounding) for thing in THINGS] for board in boards]
    converted = {
        "adjacent": adjacent,
        "adjacent_on": np.array([_adjacency_within(adjacent, board, bounding) for board in boards]),
        "squares": np.arange(bounding.n_squares).reshape(bounding.height, bounding.width).ravel("F"),
        "wumpus_move_chances": np.array([*[rules.wumpus_moves / 4] * 4, 1 - rules.wumpus_moves]),
        "report_chances": _report_chances(rules),
        "is_noisy": bool(rules.sensor_noise),
        "slip_chances": np.array([(fp, (1 - fp) / 2, (1 - fp) / 2) for fp in fps]).reshape(-1, N_SLIPS),
        "least_score": np.iinfo(np.int64).min if rules.least_score is None else rules.least_score,
        "keeps_score": rules.least_score is not None,
        "start": bounding.index_of(rules.start_square),
        "heading": rules.start_heading.value,
        "exit": AT_START if rules.exit == "start" else bounding.index_of(rules.exit),
        "counts": tuple(INDEPENDENT if count is None else count for count, _ in amounts),
        "chances": tuple(chance or 0.0 for _, chance in amounts),
        "clashes": _clashes(rules),
        "regions": np.array(regions),
        "may_lie_on_start": tuple(rules.may_lie_on_start(thing) for thing in THINGS),
        "arrows": arrows_at_start(rules),
        "arrow_range": MAX_SIDE if rules.arrow_range == "wall" else rules.arrow_range,
        "wins_by_collecting": rules.ends_on_collecting != "nothing",
        "must_kill": rules.ends_on_collecting == "everything",
    }
    copied = {name: getattr(rules, name) for name in RuleTables.names() if name not in converted}
    return RuleTables(**converted, **copied)  # type: ignore[arg-type]


def arrows_at_start(rules: Rules) -> int:
    """Return how many arrows the agent begins with, or UNLIMITED."""
    return UNLIMITED if rules.arrows == "unlimited" else rules.arrows


def _report_chances(rules: Rules) -> Array:
    """Return P(reported percept | true percept). Each sense is reversed independently of the others."""
    senses = np.array(PERCEPTS)  # [percept, sense]
    is_reversed = senses[:, None] != senses[None, :]
    noise = np.array(list(rules.noise_by_sense.values()))
    return np.where(is_reversed, noise, 1 - noise).prod(axis=2)


def _clashes(rules: Rules) -> Array:
    """Return, for each set of things on one square, whether the rules keep any two of them apart."""
    contents = np.arange(1 << len(THINGS))
    clashes = np.zeros(len(contents), np.bool_)
    for pair in rules.apart:
        both = sum(1 << THINGS.index(thing) for thing in pair.split("-"))
        clashes |= contents & both == both
    return clashes


@lru_cache(maxsize=64)
def adjacency(board: Board, walls: tuple[Wall, ...] = ()) -> Array:
    """Return the index of the next square at [square, heading], or WALL."""
    closed = frozenset(walls)
    rows = []
    for square in board.squares:
        rows.append([board.index_of(beyond) if beyond else WALL for beyond in board.beside(square, closed)])
    return np.array(rows, np.int64)


def _adjacency_within(adjacent: Array, board: Board, bounding: Board) -> Array:
    """Return the bounding board's adjacency, with a wall all round a smaller board."""
    inside = square_flags(bounding, board.squares)
    return np.where(inside[:, None] & inside[adjacent], adjacent, WALL)


def square_flags(board: Board, squares: Iterable[Square]) -> Array:
    """Return a flag for each index of the board, set for these squares."""
    flags = np.zeros(board.n_squares, np.bool_)
    flags[list(map(board.index_of, squares))] = True
    return flags


def _flags_within(rectangle: Rectangle, board: Board) -> Array:
    """Return a flag for each index of the board, set inside the rectangle."""
    columns, rows = rectangle
    grid = np.zeros((board.height, board.width), np.bool_)
    grid[rows.start - 1 : rows.stop - 1, columns.start - 1 : columns.stop - 1] = True
    return grid.ravel()


@lru_cache(maxsize=MAX_SIZES)
def python_tables(rules: Rules) -> RuleTables:
    """Return tables for running the dynamics as plain Python, on one board whose squares are (x, y)."""
    tables = rule_tables(rules)
    squares = sorted(rules.board.squares)
    adjacent = {square: [beyond or WALL for beyond in rules.beside(square)] for square in squares}
    return replace(
        tables,
        adjacent=adjacent,
        adjacent_on=[adjacent],
        squares=squares,
        slip_chances=tables.slip_chances.tolist(),
        wumpus_move_chances=tables.wumpus_move_chances.tolist(),
        report_chances=tables.report_chances.tolist(),
    )


class PythonCave(dict[Square, int]):
    """A cave by (x, y), which need not list its empty squares."""

    def __missing__(self, square: Square) -> int:
        return 0


def cave_of(*things: Iterable[Square]) -> Cave:
    """Return a cave by (x, y), from the squares of the pits, the live wumpuses, the golds and the dead."""
    cave = PythonCave()
    for kind, squares in enumerate(things):
        for square in squares:
            cave[square] |= 1 << kind
    return cave


@portable_kernel
def may_lie(rules: RuleTables, kind: int, board: Any, start: Any, square: Any) -> Any:
    """Return whether a thing of this kind may lie on a square when a game begins.

    From Python, the last three arguments may be arrays that broadcast together.
    """
    return rules.regions[board, kind, square] & ((square != start) | rules.may_lie_on_start[kind])


@portable_kernel
def take_step(rules: RuleTables, state: AnyState, cave: Cave, action: int, draws: Draws) -> int:
    """Change a running state and its cave by one step, and return the step's reward.

    The agent acts, the clock ticks, and if the game goes on the wumpuses move.
    """
    state.event, points = act(rules, state, cave, action, draws)
    state.steps += 1
    if state.outcome == RUNNING and is_out_of_time(rules, state.steps, state.score + points):
        state.outcome = TIMEOUT
    if state.outcome == RUNNING and rules.wumpus_moves > 0:
        _move_wumpuses(rules, state, cave, draws)
        if state.outcome == DEATH:
            points = rules.rewards.death
    state.score += points
    return points


@portable_kernel
def act(rules: RuleTables, state: AnyState, cave: Cave, action: int, draws: Draws) -> tuple[int, int]:
    """Change the state and the cave by an action. Return its event (BUMP, SCREAM or 0) and its reward."""
    event = 0
    n_paid = 0
    had_arrow = state.arrows > 0
    if action == GO_FORWARD:
        slip = draws.slip
        if slip == UNFORCED:
            slip = choose(draws, rules.slip_chances[state.candidate])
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
    """Fire an arrow, which stops in the first live wumpus. Return SCREAM if it hits one, or else 0."""
    state.arrows = arrows_after_shot(state.arrows)
    square = state.square
    for _ in range(rules.arrow_range):
        square = rules.adjacent[square][state.heading]
        if square == WALL:
            break
        if cave[square] & HAS_WUMPUS:
            cave[square] = cave[square] & ~HAS_WUMPUS | HAS_DEAD_WUMPUS
            state.wumpuses_left -= 1
            return SCREAM
    return 0


@portable_kernel
def _move_wumpuses(rules: RuleTables, state: AnyState, cave: Cave, draws: Draws) -> None:
    """Let each live wumpus in turn try to move. One that arrives on the agent's square ends the game."""
    n_waiting = state.wumpuses_left
    for square in rules.squares:
        if n_waiting == 0:
            break
        if cave[square] & (HAS_WUMPUS | _HAS_MOVED) != HAS_WUMPUS:
            continue
        n_waiting -= 1
        heading = choose(draws, rules.wumpus_move_chances)
        target = WALL if heading == _STAYS else rules.adjacent_on[state.board][square][heading]
        if target != WALL and not cave[target] & HAS_WUMPUS:
            cave[square] &= ~HAS_WUMPUS
            cave[target] |= HAS_WUMPUS | _HAS_MOVED if n_waiting else HAS_WUMPUS
    if state.wumpuses_left > 1:
        for square in rules.squares:
            if cave[square] & _HAS_MOVED:
                cave[square] &= ~_HAS_MOVED
    if cave[state.square] & HAS_WUMPUS:
        state.outcome = DEATH


@portable_kernel
def _lift_gold(state: AnyState, cave: Cave, n: int) -> None:
    """Pick up one gold, or with n = -1 put one down."""
    cave[state.square] ^= HAS_GOLD
    state.golds_held += n
    state.golds_left -= n


@portable_kernel
def arrows_after_shot(arrows: int) -> int:
    """Return how many arrows SHOOT leaves."""
    return arrows - 1 if 0 < arrows < UNLIMITED else arrows


@portable_kernel
def has_collected(rules: RuleTables, golds_left: int, wumpuses_left: int) -> bool:
    """Return whether a grab or a kill wins the game, if it leaves this many golds and live wumpuses."""
    return rules.wins_by_collecting and golds_left == 0 and (wumpuses_left == 0 or not rules.must_kill)


@portable_kernel
def may_leave(rules: RuleTables, has_gold: bool) -> bool:
    """Return whether CLIMB on the exit ends the game."""
    return has_gold or rules.may_leave_without_gold


@portable_kernel
def true_percept(rules: RuleTables, state: AnyState, cave: Cave) -> int:
    """Return the code of the percept that sensors with no noise give in a state."""
    return sense(rules, state.square, cave) | state.event


@portable_kernel
def reported(rules: RuleTables, percept: int, u: float) -> int:
    """Return what the sensors report of a true percept, for a uniform draw `u` from [0, 1)."""
    if not rules.is_noisy:
        return percept
    return option_at(rules.report_chances[percept], u)


@portable_kernel
def sense(rules: RuleTables, square: Any, cave: Cave) -> int:
    """Return the percept's bits STENCH, BREEZE and GLITTER for an agent on this square."""
    here = cave[square]
    beside = rules.adjacent[square]
    near = here & 0  # no bits, in the type that the cave's bits have
    for neighbour in beside[0], beside[1], beside[2], beside[3]:  # a fixed length lets the compiler unroll it
        if neighbour != WALL:
            near |= cave[neighbour]
    smelt = near | here if rules.stench_on_wumpus_square else near

    percept = 0
    if smelt & HAS_WUMPUS or (smelt & HAS_DEAD_WUMPUS and wumpus_smells(rules, False)):
        percept |= STENCH
    if near & HAS_PIT:
        percept |= BREEZE
    if here & HAS_GOLD:
        percept |= GLITTER
    return percept


@portable_kernel
def wumpus_smells(rules: RuleTables, alive: bool) -> bool:
    """Return whether a wumpus, alive or dead, gives off a stench."""
    return alive or rules.stench_outlives_wumpus


@portable_kernel
def reward(rules: RuleTables, action: int, had_arrow: bool, event: int, outcome: int, n_paid: int) -> int:
    """Return what a step adds to the score. `event` is BUMP, SCREAM or 0, and `n_paid` counts golds."""
    rewards = rules.rewards
    if outcome == DEATH:
        return rewards.death
    if action == GO_FORWARD:
        return rewards.bump if event == BUMP else rewards.move
    if action == SHOOT:
        if event == SCREAM:
            return rewards.kill
        return rewards.arrow if had_arrow else rewards.empty_shot
    if action == GRAB:
        return rewards.gold if n_paid else rewards.grab
    if action == CLIMB:
        if outcome == RUNNING:
            return rewards.climb
        return rewards.leave + n_paid * (rewards.gold - rewards.leave)
    if action == NO_OP:
        return rewards.no_op
    if action == RELEASE:
        return rewards.release
    return rewards.turn


@portable_kernel
def is_out_of_time(rules: RuleTables, steps: int, score: int) -> bool:
    """Return whether the step limit or the least score ends the game."""
    return steps == rules.max_steps or score < rules.least_score


@portable_kernel
def destination(adjacent: Adjacency, square: int, heading: int, slip: int) -> tuple[int, int]:
    """Return the square on which GO_FORWARD ends; and BUMP if a wall stops it, or else 0."""
    target = adjacent[square][way_of(heading, slip)]
    return (square, BUMP) if target == WALL else (target, 0)


@portable_kernel
def way_of(heading: int, slip: int) -> int:
    """Return the heading along which a move with this slip goes."""
    return (heading + SLIP_TURNS[slip]) % 4


@portable_kernel
def heading_after(heading: int, action: int) -> int:
    """Return the heading after any action. Only a turn changes it."""
    turn = 0
    if action == TURN_LEFT:
        turn = LEFT_TURN
    elif action == TURN_RIGHT:
        turn = RIGHT_TURN
    return (heading + turn) % 4

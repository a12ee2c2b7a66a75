"""Expectimax over the belief, with the told-position table and the critic at the leaves.

A move is to face some way and then step or shoot; stopping is always open, and worth 0. Values are not
normalised: a node's value is its expected score times its probability from the root.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief._parts import total_mass
from planners._moves import N_BRANCHES, N_MOVES, SHOT, STOP, TURNS_NEEDED, largest
from planners._table.load import Table
from planners._uba.leaves import NOTES, Critic, appraise, look_up
from planners._uba.spots import MAX_CHILDREN, SPOT, fire, gather, go_forward, is_armed
from wumpus._jit import Array, Record, inlined_kernel, kernel
from wumpus._terms import STENCH

ALL_MOVES = (1 << N_MOVES) - 1
_STEPS_ONLY = (1 << SHOT) - 1


class Settings(NamedTuple):
    depth: int = 1  # moves to look ahead
    grain: float = 0.02  # parts with less than this share of a node are pooled
    window: float = np.inf  # a move this many points behind the best by the table alone is dropped
    clear_lead: float = (
        np.inf
    )  # at the root, one this far ahead by the critic needs no search, and keeps its hope
    margin: float = 0.0  # how many points above its leaf a search may find a branch to be
    cut: float = 1.0  # a branch less likely than this, from the root, is a leaf at any depth
    trust: float = 1.0  # the weight of a branch's search; the rest stays with its leaf, and errors cancel


class Stack(NamedTuple):
    """All the memory of a search, with a row for each level."""

    spots: Array  # [level, spot]
    children: Array  # [level, move, child]
    notes: Array  # [level, move]
    hopes: Array  # [level, move]


def new_stack(levels: int, grain: float) -> Stack:
    n_spots = int(1 / grain) + 2
    return Stack(
        np.empty((levels, n_spots), SPOT),
        np.empty((levels, N_MOVES, MAX_CHILDREN * n_spots), SPOT),
        np.empty((levels, N_MOVES), NOTES),
        np.empty((levels, N_MOVES)),
    )


@kernel
def sensible_moves(percept: int) -> int:
    """A shot can nearly always wait until there is a stench."""
    return ALL_MOVES if percept & STENCH else _STEPS_ONLY


@kernel
def search(
    table: Table,
    critic: Critic,
    settings: Settings,
    stack: Stack,
    level: int,
    n: int,
    heading: int,
    steps: int,
    moves: int,
    best: float,
) -> tuple[float, int]:
    """The value of the first `n` spots on this level, and the best of the `moves`: STOP if none beats `best`.

    A move's hope is the most that a search may find it to be worth. So moves are tried in order of hope,
    and dropped as soon as they cannot win.
    """
    weigh_moves(table, critic, settings, stack, level, n, heading, steps, moves, best)
    hopes, best_move, below = stack.hopes[level], STOP, level + 1
    while True:
        move = largest(hopes)
        value, hopes[move], notes = hopes[move], -np.inf, stack.notes[level, move]
        if value <= best:
            return best, best_move
        if (
            level == 0
            and best == 0
            and value - settings.clear_lead > max(hopes[largest(hopes)], settings.margin)
        ):
            return value, move
        children = stack.children[level, move, : notes.n_children]
        faced, left = (heading + move) % 4, steps - TURNS_NEEDED[move % 4] - 1
        for branch in range(N_BRANCHES):
            if value > best and _deserves_search(settings, notes, level, branch):
                kept = gather(children, branch, settings.grain * notes.mass[branch], stack.spots[below])
                found, _ = search(
                    table, critic, settings, stack, below, kept, faced, left, sensible_moves(branch), 0.0
                )
                found += (1 - settings.trust) * (max(notes.leaf[branch], 0.0) - found)
                value -= max(_hope(settings, notes, level, branch) - found, 0.0)
        if value > best:
            best, best_move = value, move


@kernel
def weigh_moves(
    table: Table,
    critic: Critic,
    settings: Settings,
    stack: Stack,
    level: int,
    n: int,
    heading: int,
    steps: int,
    moves: int,
    floor: float,
) -> None:
    """Expand the moves and note their hopes: by the table first, and then the close ones by the critic."""
    spots, hopes = stack.spots[level, :n], stack.hopes[level]
    mass, armed = total_mass(spots), is_armed(table, spots[0])
    for move in range(N_MOVES):
        turns, faced = TURNS_NEEDED[move % 4], (heading + move) % 4
        children, notes, hopes[move] = stack.children[level, move], stack.notes[level, move], -np.inf
        if moves >> move & 1 and turns < steps and (move < SHOT or armed):
            if move < SHOT:
                notes.n_children, notes.reward = go_forward(table, spots, faced, steps - turns, children)
            else:
                notes.n_children, notes.reward = fire(table, spots, faced, children)
            notes.reward += mass * turns * table.rewards.step
            hopes[move] = notes.reward + look_up(
                table, children[: notes.n_children], faced, steps - turns - 1, notes
            )

    floor = max(floor, hopes[largest(hopes)] - settings.window * mass)
    for move in range(N_MOVES):
        if hopes[move] <= floor:
            hopes[move] = -np.inf
            continue
        notes, left = stack.notes[level, move], steps - TURNS_NEEDED[move % 4] - 1
        appraise(
            table, critic, stack.children[level, move, : notes.n_children], (heading + move) % 4, left, notes
        )
        hopes[move] = notes.reward
        for branch in range(N_BRANCHES):
            hopes[move] += _hope(settings, notes, level, branch)


@inlined_kernel
def _hope(settings: Settings, notes: Record, level: int, branch: int) -> float:
    room = settings.margin * notes.mass[branch] * _deserves_search(settings, notes, level, branch)
    return max(min(notes.leaf[branch] + room, notes.told[branch]), 0.0)


@inlined_kernel
def _deserves_search(settings: Settings, notes: Record, level: int, branch: int) -> bool:
    promising = notes.told[branch] > 0 and notes.leaf[branch] + settings.margin * notes.mass[branch] > 0
    return level + 1 < settings.depth and notes.mass[branch] >= settings.cut and promising

"""Expectimax over the belief, with the told-position table at the leaves.

A move is to face some way and then step or shoot; stopping is always open, and worth 0. Values are not
normalised: a node's value is its expected score times its probability from the root.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from planners._moves import N_BRANCHES, N_MOVES, SHOT, STOP, TURNS_NEEDED, largest
from planners._table.atlas import MAX_SQUARES
from planners._table.load import Table
from planners._uba.spots import (
    MAX_CHILDREN,
    SPOT,
    blend_for,
    fire,
    gather,
    go_forward,
    is_armed,
    told_value,
)
from wumpus._jit import Array, Record, kernel
from wumpus._terms import STENCH

ALL_MOVES = (1 << N_MOVES) - 1
_STEPS_ONLY = (1 << SHOT) - 1  # a shot can nearly always wait until there is a stench


class Settings(NamedTuple):
    depth: int  # moves to look ahead
    markdown: float  # points taken off every leaf
    doubt_markdown: float  # further points, times the chance that the agent is not on its likeliest square
    cut: float  # a branch less likely than this, from the root, is a leaf at any depth
    grain: float  # parts with less than this share of a node are pooled


_NOTES = np.dtype(
    [
        ("hopes", np.float64, (N_MOVES,)),
        ("mass", np.float64, (N_BRANCHES,)),
        ("leaf", np.float64, (N_BRANCHES,)),
        ("mass_by_square", np.float64, (N_BRANCHES, MAX_SQUARES)),
    ]
)


class Stack(NamedTuple):
    """All the memory of a search, with a row for each level."""

    spots: Array  # [level, spot]
    children: Array  # [level, child]: the outcomes of the move being tried
    notes: Array  # [level]


def new_stack(levels: int, grain: float) -> Stack:
    n_spots = int(1 / grain) + 2
    return Stack(
        np.empty((levels, n_spots), SPOT),
        np.empty((levels, MAX_CHILDREN * n_spots), SPOT),
        np.empty(levels, _NOTES),
    )


@kernel
def search(
    table: Table,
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

    A move's hope is its value with the table right behind it. Looking deeper is only allowed to lower
    that, so moves are tried in order of hope, and dropped as soon as they cannot win.
    """
    notes = stack.notes[level]
    for move in range(N_MOVES):
        possible = moves >> move & 1 and TURNS_NEEDED[move % 4] < steps
        if possible and (move < SHOT or is_armed(table, stack.spots[level, 0])):
            notes.hopes[move] = _try_move(table, settings, stack, level, n, heading, steps, move)[0]
        else:
            notes.hopes[move] = -np.inf

    best_move = STOP
    while True:
        move = largest(notes.hopes)
        value, notes.hopes[move] = notes.hopes[move], -np.inf
        if value <= best:
            return best, best_move
        if level + 1 < settings.depth:
            _, n_children = _try_move(table, settings, stack, level, n, heading, steps, move)
            children, below = stack.children[level, :n_children], level + 1
            faced, left = (heading + move) % 4, steps - TURNS_NEEDED[move % 4] - 1
            for branch in range(N_BRANCHES):
                if value > best and _deserves_search(settings, notes, level, branch):
                    kept = gather(children, branch, settings.grain * notes.mass[branch], stack.spots[below])
                    sensible = ALL_MOVES if branch & STENCH else _STEPS_ONLY
                    found, _ = search(table, settings, stack, below, kept, faced, left, sensible, 0.0)
                    value -= max(notes.leaf[branch] - found, 0.0)
        if value > best:
            best, best_move = value, move


@kernel
def _try_move(
    table: Table, settings: Settings, stack: Stack, level: int, n: int, heading: int, steps: int, move: int
) -> tuple[float, int]:
    """Expand a move and note each branch's mass and leaf value. Returns its hope and number of children."""
    spots, children, notes = stack.spots[level, :n], stack.children[level], stack.notes[level]
    turns, faced = TURNS_NEEDED[move % 4], (heading + move) % 4
    if move < SHOT:
        n_children, hope = go_forward(table, spots, faced, steps - turns, children)
    else:
        n_children, hope = fire(table, spots, faced, children)
    for spot in spots:
        hope += spot.mass * turns * table.rewards.step

    _clear(notes)
    blend = blend_for(table.rungs, steps - turns - 1)
    for child in children[:n_children]:
        notes.mass[child.branch] += child.mass
        notes.mass_by_square[child.branch, child.square] += child.mass
        notes.leaf[child.branch] += child.mass * told_value(table, child, faced, blend)
    for branch in range(N_BRANCHES):
        if notes.mass[branch] > 0:
            markdown = _markdown(settings, notes, branch)
            if _deserves_search(settings, notes, level, branch):
                markdown /= 2  # the search will find out the rest, so leave it room
            notes.leaf[branch] = max(notes.leaf[branch] - markdown * notes.mass[branch], 0.0)
            hope += notes.leaf[branch]
    return hope, n_children


@kernel
def _markdown(settings: Settings, notes: Record, branch: int) -> float:
    """The points that the table owes to being told the square: more the less sure the agent is of it."""
    by_square = notes.mass_by_square[branch]
    doubt = 1 - by_square[largest(by_square)] / notes.mass[branch]
    return settings.markdown + settings.doubt_markdown * doubt


@kernel
def _deserves_search(settings: Settings, notes: Record, level: int, branch: int) -> bool:
    return level + 1 < settings.depth and notes.mass[branch] >= settings.cut and notes.leaf[branch] > 0


@kernel
def _clear(notes: Record) -> None:
    for branch in range(N_BRANCHES):
        notes.mass[branch] = notes.leaf[branch] = 0
        for square in range(MAX_SQUARES):
            notes.mass_by_square[branch, square] = 0

"""Expectimax for an agent that can slip or does not know its square.

Each of the likeliest charts gets a field. The search then follows the agent's doubt about its square and its
chart through the next moves, by what it would sense. It reads the fields at its end, or at a new square.
Values are not normalised: a node's value is its expected score times its probability.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief._filter import senses_on, shoot
from belief._masks import has
from belief._model import Model
from belief._parts import same_chart, total_mass
from planners._moves import CLIMB, STOP, TURNS_NEEDED, largest
from planners._open.fields import Terms, fill_field
from planners._open.outlook import Outlook
from planners._pooling import pooled
from wumpus._board import WALL
from wumpus._jit import Array, allocating_kernel, kernel
from wumpus._terms import BUMP, CARRIED, GLITTER, SLIP_TURNS

_N_PERCEPTS = 2 * BUMP
_CUT = 0.03  # a branch less likely than this is a leaf at any depth

_MOVES = (CLIMB, 0, 1, 2, 3)

_SPOT = np.dtype(
    [("mass", np.float64), *((name, np.int64) for name in ("chart", "square", "heading", "percept"))]
)


class Atlas(NamedTuple):
    charts: Array  # [chart]: a part
    fields: Array  # [chart, square, heading]


@allocating_kernel
def representatives(parts: Array, grain: float) -> Array:
    """At most 1 / grain parts. Light ones pool their mass, and whichever fills the pool stands for it."""
    chosen, n, pool = np.empty(int(1 / grain) + 2, parts.dtype), 0, 0.0
    for part in parts:
        mass, pool = pooled(part.mass, pool, grain)
        if mass > 0:
            chosen[n] = part
            chosen[n].mass = mass
            n += 1
    chosen[n - 1].mass += pool
    return chosen[:n]


@allocating_kernel
def aftermath(parts: Array, model: Model, turns: int, hit: bool) -> Array:
    """The parts in which a shot, after these clockwise quarter turns, hits or misses."""
    after, n = np.empty(len(parts), parts.dtype), 0
    for part in parts:
        after[n] = part
        after[n].heading = (part.heading + turns) % 4
        shoot(after[n], model, hit)
        n += after[n].mass > 0
    return after[:n]


@allocating_kernel
def mixture_value(
    parts: Array, model: Model, outlook: Outlook, terms: Terms, depth: int
) -> tuple[float, int]:
    """The expected score to come, and the best step, CLIMB or STOP."""
    charts, spots, n = np.empty(len(parts), parts.dtype), np.empty(len(parts), _SPOT), 0
    for i, part in enumerate(parts):
        chart = 0
        while chart < n and not same_chart(charts[chart], part):
            chart += 1
        charts[chart], n = part, max(n, chart + 1)
        spot = spots[i]
        spot.mass, spot.chart, spot.square, spot.heading = part.mass, chart, part.square, part.heading
    fields = np.empty((n, len(model.only), 4))
    for chart in range(n):
        fill_field(charts[chart], model, outlook, terms, fields[chart])
    return _search(Atlas(charts, fields), model, terms, spots, depth)


@allocating_kernel
def _search(atlas: Atlas, model: Model, terms: Terms, spots: Array, depth: int) -> tuple[float, int]:
    """Looking deeper may only lower a move's hope, so moves are tried in order of it until none can win."""
    best, best_move = total_mass(spots) * terms.waiting, STOP
    children, sibling = (
        np.empty(len(SLIP_TURNS) * len(spots), _SPOT),
        np.empty(len(SLIP_TURNS) * len(spots), _SPOT),
    )
    hopes = np.empty(len(_MOVES))
    for i, move in enumerate(_MOVES):
        hopes[i], _ = _try_move(atlas, model, terms, spots, move, children)
    while True:
        i = largest(hopes)
        value, hopes[i] = hopes[i], -np.inf
        if value <= best:
            return best, best_move
        _, n_children = _try_move(atlas, model, terms, spots, _MOVES[i], children)
        for percept in range(_N_PERCEPTS if depth > 1 else 0):
            n, leaf = 0, 0.0
            for child in children[:n_children]:
                if child.percept == percept:
                    sibling[n] = child
                    n, leaf = (
                        n + 1,
                        leaf + child.mass * atlas.fields[child.chart, child.square, child.heading],
                    )
            if value > best and not percept & GLITTER and total_mass(sibling[:n]) >= _CUT:
                value -= max(leaf - _search(atlas, model, terms, sibling[:n], depth - 1)[0], 0.0)
        if value > best:
            best, best_move = value, _MOVES[i]


@kernel
def _try_move(
    atlas: Atlas, model: Model, terms: Terms, spots: Array, move: int, children: Array
) -> tuple[float, int]:
    """A move's value by the fields, and the number of `children`: the outcomes on visited squares."""
    if move == CLIMB:
        return _try_climbing(atlas, model, terms, spots, children)
    value, n, goes_anywhere = 0.0, 0, False
    for spot in spots:
        chart, faced = atlas.charts[spot.chart], (spot.heading + move) % 4
        value += spot.mass * (TURNS_NEEDED[move] + 1) * terms.step
        for slip, turn in enumerate(SLIP_TURNS):
            mass = spot.mass * model.slip_chances[chart.candidate, slip]
            target = model.adjacent[spot.square, (faced + turn) % 4]
            square, bump = (spot.square, BUMP) if target == WALL else (target, 0)
            value += mass * atlas.fields[spot.chart, square, faced]
            goes_anywhere |= mass > 0 and not bump
            if mass > 0 and has(chart.visited, square):
                child = children[n]
                child.mass, child.chart, child.square, child.heading = mass, spot.chart, square, faced
                child.percept = senses_on(chart, model, square) | bump
                n += 1
    return value if goes_anywhere else -np.inf, n  # a certain bump would only put the choice off


@kernel
def _try_climbing(
    atlas: Atlas, model: Model, terms: Terms, spots: Array, children: Array
) -> tuple[float, int]:
    """Away from the start this costs a step, and tells the agent where it is not."""
    value, n = 0.0, 0
    for spot in spots:
        chart = atlas.charts[spot.chart]
        if spot.square == chart.start:
            value += spot.mass * (terms.gold if chart.gold_at == CARRIED else terms.step)
        else:
            value += spot.mass * (terms.step + atlas.fields[spot.chart, spot.square, spot.heading])
            children[n] = spot
            children[n].percept = 0
            n += 1
    return value if model.classic and n < len(spots) else -np.inf, n

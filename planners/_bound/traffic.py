"""Lowering the table's entries, each with an effort that suits how often play comes its way."""

from __future__ import annotations

import numpy as np

from belief._masks import count, has
from belief._parts import total_mass
from planners._bound.ceilings import UNITS_PER_POINT
from planners._bound.tighten import Workspace, bound, expand
from planners._moves import N_MOVES, SHOT, TURNS_NEEDED
from planners._table.load import Table
from planners._uba.spots import is_armed, state_of
from wumpus._dice import draw, uniform
from wumpus._jit import Array, Record, kernel, widen

MAX_EFFORT = 40.0
_TEMPERATURE = 10.0  # points; an agent that is not told takes moves about this much worse


@kernel
def count_visits(
    table: Table,
    ceilings: Array,
    work: Workspace,
    start: Record,
    heading: int,
    games: int,
    seed: int,
    visits: Array,
) -> None:
    """Play by the ceilings, with some noise, and count the visits to each state. It only guides the work."""
    root, spots, children = widen(0), work.spots[0, :1], work.children[0]
    for game in range(games):
        spots[0], faced, steps = start, heading, ceilings.shape[1] - 1
        while steps > 1:
            spots[0].mass, dice = 1.0, draw(draw(seed, game), steps)
            for way in range(4):
                visits[state_of(table, spots[0], way)] += 1
            bound(table, ceilings, work, root, widen(1), faced, steps, steps + 1, 0.0, widen(0))
            chosen, fancy = -1, 0.0
            for move in range(N_MOVES if is_armed(table, spots[0]) else SHOT):
                noise = -_TEMPERATURE * (np.log(-np.log(uniform(dice, move))) + 2 * (move >= SHOT))
                if work.hopes[0, move, steps] + noise > fancy:
                    chosen, fancy = move, work.hopes[0, move, steps] + noise
            if chosen < 0:
                break
            faced, steps = (faced + chosen) % 4, steps - TURNS_NEEDED[chosen % 4] - 1
            n, roll = expand(table, spots, faced, chosen, children)[0], uniform(dice, N_MOVES)
            if roll >= total_mass(children[:n]):
                break
            for child in children[:n]:
                if roll >= 0:
                    spots[0] = child
                roll -= child.mass


@kernel
def lower_region(
    table: Table, ceilings: Array, work: Workspace, number: int, visits: Array, scale: float
) -> None:
    """Search from each state of a region that has `visits`, with an effort of about `scale` for each."""
    region, spot, values = table.atlas.regions[number], work.spots[0, 0], work.values[0]
    low, high = widen(2), ceilings.shape[1] + 1 - count(region.visited)  # each new square took a step
    spot.mass, spot.region, spot.candidate = 1.0, number, 0
    for wumpus in range(region.n_wumpus_factors * (low < high)):  # shots lead to lower numbers
        for pit in range(region.n_pit_factors):
            for pose in range(4 * len(table.atlas.adjacent)):
                if not has(region.visited, pose // 4):
                    continue
                spot.wumpus, spot.pit, spot.square = wumpus, pit, pose // 4
                state = state_of(table, spot, pose % 4)
                if visits[state]:
                    effort = min(1 + scale * visits[state], MAX_EFFORT)
                    bound(table, ceilings, work, widen(0), widen(1), pose % 4, low, high, effort, widen(1))
                    for t in range(low, high):
                        ceilings[state, t] = min(ceilings[state, t], np.ceil(values[t] * UNITS_PER_POINT))

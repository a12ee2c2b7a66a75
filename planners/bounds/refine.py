"""Lowering the table's entries, each with an effort that grows with how often play visits it."""

from __future__ import annotations

import numpy as np

from belief.bitset import count, has
from belief.factored import total_weight
from planners.bounds.search import Span, Workspace, bound, expand
from planners.bounds.table import UNITS_PER_POINT
from planners.expectimax.table.relaxation.sweep import StateValues
from planners.expectimax.table.successors import IndexedComponent, is_armed, state_of
from planners.macro_actions import N_MACROS, SHOT, TURNS_NEEDED
from wumpus.jit.kernels import kernel, widen
from wumpus.support.random_streams import draw, uniform

MAX_EFFORT = 40.0
_TEMPERATURE = 10.0  # points; an agent that is not told takes macro-actions about this much worse


@kernel
def count_visits(
    work: Workspace, start: IndexedComponent, heading: int, games: int, seed: int, visits: StateValues
) -> None:
    """Play by the upper bounds, with some noise, and count each state's visits. It only guides the work."""
    table, components, children = work.table, work.components[0, :1], work.children[0]
    for game in range(games):
        components[0], faced, steps = start, heading, work.bounds.shape[1] - 1
        while steps > 1:
            components[0].weight, stream = 1.0, draw(draw(seed, game), steps)
            for way in range(4):
                visits[state_of(table, components[0], way)] += 1
            bound(work, Span(widen(0), widen(1), faced, steps, steps + 1), 0.0, widen(0))
            chosen, best_score = -1, 0.0
            for macro in range(N_MACROS if is_armed(table, components[0]) else SHOT):
                noise = -_TEMPERATURE * (np.log(-np.log(uniform(stream, macro))) + 2 * (macro >= SHOT))
                if work.upper_bounds[0, macro, steps] + noise > best_score:
                    chosen, best_score = macro, work.upper_bounds[0, macro, steps] + noise
            if chosen < 0:
                break
            faced, steps = (faced + chosen) % 4, steps - TURNS_NEEDED[chosen % 4] - 1
            n, u = expand(table, components, faced, chosen, children)[0], uniform(stream, N_MACROS)
            if u >= total_weight(children[:n]):
                break
            for child in children[:n]:
                if u >= 0:
                    components[0] = child
                u -= child.weight


@kernel
def lower_visited_set(work: Workspace, number: int, visits: StateValues, scale: float) -> None:
    """Search from each state of a visited set that has `visits`, with an effort of about `scale` for each."""
    table, bounds = work.table, work.bounds
    visited_set, component, values = table.states.visited_sets[number], work.components[0, 0], work.values[0]
    low, high = widen(2), bounds.shape[1] + 1 - count(visited_set.visited)  # each new square took a step
    component.weight, component.visited_set, component.candidate = 1.0, number, 0
    for wumpus in range(visited_set.n_wumpus_factors * (low < high)):  # shots lead to lower numbers
        for pit in range(visited_set.n_pit_factors):
            for pose in range(4 * len(table.states.adjacent)):
                if not has(visited_set.visited, pose // 4):
                    continue
                component.wumpus, component.pit, component.square = wumpus, pit, pose // 4
                state = state_of(table, component, pose % 4)
                if visits[state]:
                    effort = min(1 + scale * visits[state], MAX_EFFORT)
                    bound(work, Span(widen(0), widen(1), pose % 4, low, high), effort, widen(1))
                    for t in range(low, high):
                        bounds[state, t] = min(bounds[state, t], np.ceil(values[t] * UNITS_PER_POINT))

"""The table of upper bounds: where it begins, and how it is lowered.

`bounds[state, t]` bounds the score to come from a step in the state's heading, with t steps left, for an
agent that knows the state's knowledge state and square now and is told no more. It begins as the relaxed
value, that of an agent which is told its square after every move. A search from the state then lowers it,
with an effort that grows with how often simulated games visit the state.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, product

import numpy as np

from belief.bitset import count, has
from belief.factored import total_weight
from planners.assumptions import MAX_TABLE_SQUARES
from planners.bounds.from_start import BeliefNode
from planners.bounds.search import (
    SLACK,
    UNITS_PER_POINT,
    BoundTable,
    SearchThreads,
    Span,
    Workspace,
    bound_belief,
    expand,
    n_macros_of,
)
from planners.expectimax.table.relaxation.solve import layers
from planners.expectimax.table.relaxation.state_index import members, states_per_set
from planners.expectimax.table.relaxation.table import Table, table_without_values
from planners.expectimax.table.successors import IndexedComponent, state_of
from planners.macro_actions import N_MACROS, SHOT, STOP, TURNS_NEEDED
from wumpus import Rules
from wumpus.jit.kernels import Array, kernel, widen
from wumpus.support.progress import Progress
from wumpus.support.random_streams import draw, uniform

MAX_TABLE_BYTES = 3_000_000_000
MAX_STEPS = 1000

_LAYERS_AT_A_TIME = 10  # writing one alone would pass over the whole table

_SCALES = (0.0, *(0.004 * 2**n for n in range(12)))  # the effort for each visit, round by round
_MAX_EFFORT = 40.0  # for one state
_ROUND_GROWTH = 2.0  # about how much longer each round takes than the last
_GAMES = 200_000  # that count the visits after a round
_TASKS = 8  # into which those games are split
_TEMPERATURE = 10.0  # points; an agent that is not told takes macro-actions about this much worse

Visits = Array  # [state]


def table_for(rules: Rules) -> Table | None:
    """Return the game's states; or None if it has no table, or no room for an entry at each step."""
    if rules.fp is None or rules.rewards != Rules().rewards:  # SLACK and the 16 bits suit these rewards
        return None
    table = table_without_values(rules, (rules.fp,))
    if table is None:
        return None
    bytes_a_step = 2 * states_per_set(table.states.visited_sets).sum()
    longest = min(MAX_TABLE_BYTES // bytes_a_step - 1, MAX_STEPS)
    return table if rules.max_steps <= longest else None


def relaxed_bounds(table: Table, max_steps: int, workers: int, progress: Progress) -> BoundTable:
    """Return the bounds to begin with: the relaxed values, for every number of steps left, rounded up."""
    n_states = states_per_set(table.states.visited_sets).sum()
    bounds = np.zeros((n_states, max_steps + 1), np.int16)
    buffer = np.empty((_LAYERS_AT_A_TIME, n_states), np.int16)
    sweeps = layers(table.states, table.rules, workers)
    for first in range(2, max_steps + 1, _LAYERS_AT_A_TIME):
        n = min(_LAYERS_AT_A_TIME, max_steps + 1 - first)
        for steps, layer in islice(sweeps, n):
            _round_up(layer, SLACK * steps, buffer[steps - first])
            progress("Solving the told-position table", steps, max_steps)
        _transpose(buffer[:n], bounds, first)
    return bounds


@kernel
def _round_up(values: Array, slack: float, units: Array) -> None:
    for i, value in enumerate(values):
        units[i] = np.ceil((value + slack) * UNITS_PER_POINT)


@kernel
def _transpose(buffer: Array, bounds: BoundTable, first: int) -> None:
    """Copy the buffer's layers into the table's columns, from the column `first` on."""
    for state in range(len(bounds)):
        for i in range(len(buffer)):
            bounds[state, first + i] = buffer[i, state]


def lower_table(
    threads: SearchThreads, roots: list[BeliefNode], time_used: Callable[[], float]
) -> Iterator[None]:
    """Lower the entries in rounds of growing effort, until `time_used` would pass 1. Yield after each task.

    Threads read entries that others are lowering. That is safe, since either value is a bound.
    """
    visited_sets = _largest_first(threads.table.states.visited_sets)
    visits = np.ones(len(threads.bounds), np.float32)  # the first round takes every state
    games_a_task = min(_GAMES, len(threads.bounds)) // _TASKS

    def lower(scale: float, visited_set: int, work: Workspace) -> None:
        _lower_visited_set(work, visited_set, visits, scale)

    def simulate(task: tuple[BeliefNode, int], work: Workspace) -> None:
        root, seed = task
        for start in root.components:
            _count_visits(work, start, root.heading, int(games_a_task * start["weight"]), seed, visits)

    for number, scale in enumerate(_SCALES):
        before = time_used()
        yield from threads.map(partial(lower, scale), visited_sets, time_used)
        after = time_used()
        if number == 0:  # which took every state, and so says nothing of the next round
            next_round = 0.0
            visits[:] = 0
        else:
            next_round = _ROUND_GROWTH * (after - before)
            visits *= 0.5  # the play changes as the bounds fall, so older visits count for less
        if after + next_round > 1:
            break
        seeds = range(number * _TASKS, (number + 1) * _TASKS)
        yield from threads.map(simulate, product(roots, seeds), time_used)


def _largest_first(visited_sets: Array) -> list[int]:
    """Return the visited sets that have rows. The largest come first, as the others' values rest on them."""
    sizes = members(visited_sets["visited"], MAX_TABLE_SQUARES).sum(axis=1)
    return [number for number in np.argsort(-sizes).tolist() if visited_sets["canonical"][number]]


@kernel
def _lower_visited_set(work: Workspace, number: int, visits: Visits, scale: float) -> None:
    """Search from each state of a visited set that has visits, with an effort of `scale` for each visit."""
    table = work.table
    bounds = work.bounds
    visited_set = table.states.visited_sets[number]
    low = widen(2)
    high = bounds.shape[1] + 1 - count(visited_set.visited)  # each new square took a step
    if low >= high:
        return

    values = work.values[0]
    component = work.components[0, 0]
    component.weight = 1.0
    component.visited_set = number
    component.candidate = 0
    for wumpus in range(visited_set.n_wumpus_factors):  # shots lead to lower numbers, which are done first
        for pit in range(visited_set.n_pit_factors):
            for pose in range(4 * len(table.states.adjacent)):
                square, heading = pose // 4, pose % 4
                if not has(visited_set.visited, square):
                    continue
                component.wumpus = wumpus
                component.pit = pit
                component.square = square
                state = state_of(table, component, heading)
                if visits[state]:
                    effort = min(1 + scale * visits[state], _MAX_EFFORT)
                    bound_belief(work, Span(widen(0), widen(1), heading, low, high), effort, widen(1))
                    for t in range(low, high):
                        bounds[state, t] = min(bounds[state, t], np.ceil(values[t] * UNITS_PER_POINT))


@kernel
def _count_visits(
    work: Workspace, start: IndexedComponent, heading: int, games: int, seed: int, visits: Visits
) -> None:
    """Play games by the upper bounds, with some noise, and count each state's visits.

    The counts only guide the effort, so no bound depends on them being right.
    """
    table = work.table
    components = work.components[0, :1]
    children = work.children[0]
    for game in range(games):
        components[0] = start
        faced = heading
        steps = work.bounds.shape[1] - 1
        while steps > 1:
            components[0].weight = 1.0
            for way in range(4):
                visits[state_of(table, components[0], way)] += 1
            stream = draw(draw(seed, game), steps)
            macro = _noisy_best_macro(work, faced, steps, stream)
            if macro == STOP:
                break
            faced = (faced + macro) % 4
            steps -= TURNS_NEEDED[macro % 4] + 1

            n_children, _ = expand(table, components, faced, macro, children)
            u = uniform(stream, N_MACROS)
            if u >= total_weight(children[:n_children]):
                break  # the game has ended, in death or with the gold
            for child in children[:n_children]:
                if u >= 0:
                    components[0] = child
                u -= child.weight


@kernel
def _noisy_best_macro(work: Workspace, heading: int, steps: int, stream: int) -> int:
    """Draw a macro-action or STOP for the workspace's first component, by a softmax of the upper bounds."""
    bound_belief(work, Span(widen(0), widen(1), heading, steps, steps + 1), 0.0, widen(0))
    best_macro = STOP
    best_score = 0.0
    for macro in range(n_macros_of(work.table, work.components[0, 0])):
        gumbel = -np.log(-np.log(uniform(stream, macro)))
        handicap = 2 if macro >= SHOT else 0  # shots are drawn less often
        score = work.upper_bounds[0, macro, steps] + _TEMPERATURE * (gumbel - handicap)
        if score > best_score:
            best_macro = macro
            best_score = score
    return best_macro

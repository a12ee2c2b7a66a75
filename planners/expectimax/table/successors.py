"""A belief as indexed components, which are placed in the state index, and its successors from that index."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief.bitset import has
from belief.factored import Components
from planners.expectimax.table.relaxation.solve import UNITS_PER_POINT
from planners.expectimax.table.relaxation.state_index import ARMED, DEAD, find_factor, shot
from planners.expectimax.table.relaxation.table import Table
from planners.macro_actions import EVENT
from planners.merging import merge_light
from wumpus.dynamics import destination
from wumpus.jit.kernels import Array, Record, inlined_kernel, kernel, widen
from wumpus.terms import BREEZE, N_SLIPS, STENCH

INDEXED_COMPONENT = np.dtype(
    [
        ("weight", np.float64),  # probability from the root of the search
        ("relaxed", np.float32),  # its value in the table, once looked up
        ("visited_set", np.uint16),
        ("pit", np.uint16),
        ("wumpus", np.uint8),
        ("square", np.uint8),
        ("candidate", np.uint8),
        ("branch", np.uint8),  # the percept that leads here
    ],
    align=True,
)

IndexedComponent = Record
IndexedComponents = Array  # [component] of INDEXED_COMPONENT

MAX_CHILDREN = 12  # of one component: three slips, and four percepts on a square


class Interpolation(NamedTuple):
    """How to read the table between two stored horizons."""

    lower: int
    upper: int
    lower_weight: float
    upper_weight: float


@kernel
def interpolation_for(horizons: Array, steps: int) -> Interpolation:
    upper = 0
    while upper < len(horizons) - 1 and horizons[upper] < steps:
        upper += 1
    below = horizons[upper - 1] if upper else 1  # with one step left every value is 0, and is not stored
    share = (_levelled(steps) - _levelled(below)) / (_levelled(horizons[upper]) - _levelled(below))
    share = min(max(share, 0.0), 1.0)
    return Interpolation(
        max(upper - 1, 0), upper, (1 - share) / UNITS_PER_POINT * (upper > 0), share / UNITS_PER_POINT
    )


@kernel
def _levelled(steps: int) -> float:
    """Each further step is worth less than the last, so values are more nearly linear in this."""
    return 1 / (steps + 8)


@kernel
def state_of(table: Table, component: IndexedComponent, heading: int) -> int:
    knowledge = (
        component.pit * table.states.visited_sets[component.visited_set].n_wumpus_factors + component.wumpus
    )
    row = table.states.rows[component.visited_set, component.square]
    return row + 4 * knowledge + table.states.headings[component.visited_set, heading]


@kernel
def relaxed_value(
    table: Table, component: IndexedComponent, heading: int, interpolation: Interpolation
) -> float:
    state = state_of(table, component, heading)
    return (
        interpolation.lower_weight * table.values[component.candidate, state, interpolation.lower]
        + interpolation.upper_weight * table.values[component.candidate, state, interpolation.upper]
    )


@kernel
def locate(table: Table, components: Components, merge_threshold: float, located: IndexedComponents) -> int:
    """Place a belief in the state index, with its light components merged. Returns their number.

    It leaves out those that the index lacks, which only an approximate belief that has recovered can hold.
    """
    index = table.states
    n, carried = 0, 0.0
    for component in components:
        weight, carried = merge_light(component.weight, carried, merge_threshold)
        if weight > 0:
            indexed = located[n]
            indexed.weight, indexed.square, indexed.candidate, indexed.branch = (
                weight,
                component.square,
                component.candidate,
                0,
            )
            indexed.visited_set = index.number_of[component.visited]
            visited_set = index.visited_sets[indexed.visited_set]
            wumpus_key = (component.wumpus | ARMED * component.arrows) if component.wumpus_alive else DEAD
            n_pits, n_wumpuses = visited_set.n_pit_factors, visited_set.n_wumpus_factors
            pit = find_factor(index.pit_keys, visited_set.first_pit_factor, n_pits, component.breezy)
            wumpus = find_factor(index.wumpus_keys, visited_set.first_wumpus_factor, n_wumpuses, wumpus_key)
            indexed.pit, indexed.wumpus = pit, wumpus
            n += visited_set.visited == component.visited and pit < n_pits and wumpus < n_wumpuses
    if n:
        located[n - 1].weight += carried
    return n


@kernel
def gather(
    children: IndexedComponents, branch: int, merge_threshold: float, components: IndexedComponents
) -> int:
    """Collect the children on one branch, merging the light ones as `locate` does."""
    n, carried = 0, 0.0
    for child in children:
        if child.branch == branch:
            weight, carried = merge_light(child.weight, carried, merge_threshold)
            if weight > 0:
                components[n] = child
                components[n].weight = weight
                n += 1
    if n:
        components[n - 1].weight += carried
    return n


@inlined_kernel
def successors(
    table: Table,
    components: IndexedComponents,
    shoots: bool,
    heading: int,
    steps: int,
    children: IndexedComponents,
) -> tuple[int, float]:
    """Fill in the components where the game goes on. Returns their number and the reward, with the gold."""
    if shoots:
        return _after_shot(table, components, heading, children)
    return _after_step(table, components, heading, steps, children)


@kernel
def _after_step(
    table: Table, components: IndexedComponents, heading: int, steps: int, children: IndexedComponents
) -> tuple[int, float]:
    index, rewards = table.states, table.rules.rewards
    prize = rewards.gold if steps > 1 else 0  # the grab takes a step too
    n, reward = 0, 0.0
    for component in components:
        visited_set = index.visited_sets[component.visited_set]
        pit = np.uint32(visited_set.first_pit_factor + component.pit)
        wumpus = np.uint32(visited_set.first_wumpus_factor + component.wumpus)
        pit_chances, wumpus_chances = (
            index.pit_chances[index.pit_rows[pit]],
            index.wumpus_chances[index.wumpus_rows[wumpus]],
        )
        for slip in range(N_SLIPS):
            weight = component.weight * table.rules.slip_chances[component.candidate, slip]
            if weight == 0:
                continue
            square, bump = destination(index.adjacent, widen(component.square), heading, slip)
            gold_chance = 0.0 if has(visited_set.visited, square) else visited_set.gold_chance
            beyond = index.number_of[visited_set.visited | 1 << square]
            survival = 0.0
            for breeze in range(2):
                for stench in range(2):
                    chance, child = pit_chances[square, breeze] * wumpus_chances[square, stench], children[n]
                    survival += chance
                    child.weight = weight * chance * (1 - gold_chance)
                    child.visited_set, child.pit = beyond, index.pit_successors[pit, square, breeze]
                    child.wumpus = index.wumpus_successors[wumpus, square, stench]
                    child.square, child.candidate = square, component.candidate
                    child.branch = STENCH * stench | BREEZE * breeze | (EVENT if bump else 0)
                    n += chance > 0  # writing it first costs less than a mispredicted branch
            reward += weight * (
                survival * (rewards.step + gold_chance * prize) + (1 - survival) * rewards.death
            )
    return n, reward


@kernel
def _after_shot(
    table: Table, components: IndexedComponents, heading: int, children: IndexedComponents
) -> tuple[int, float]:
    """A miss leaves the stench as it was, so only the scream tells."""
    index = table.states
    n, reward = 0, 0.0
    for component in components:
        line = index.line_of_fire[component.square, heading]
        hit_chance, missed = shot(
            index.wumpus_keys, index.visited_sets[component.visited_set], component.wumpus, line
        )
        reward += component.weight * table.rules.rewards.arrow
        for chance, wumpus, branch in (hit_chance, DEAD, EVENT), (1 - hit_chance, missed, 0):
            if chance > 0:
                children[n] = component
                children[n].weight, children[n].wumpus, children[n].branch = (
                    component.weight * chance,
                    wumpus,
                    branch,
                )
                n += 1
    return n, reward


@kernel
def is_armed(table: Table, component: IndexedComponent) -> bool:
    first = table.states.visited_sets[component.visited_set].first_wumpus_factor
    return table.states.wumpus_keys[first + component.wumpus] & ARMED != 0

"""Beliefs in terms of the state index, and their successors after a step or a shot.

`locate` turns a belief's components into indexed components, which hold only their numbers in the index.
From then on the search needs no Bayes filter: the index has each step's successors and their probabilities,
and an indexed component leads straight to its relaxed value in the table.
"""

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
        ("state", np.uint32),  # where that value lies
        ("visited_set", np.uint16),
        ("pit", np.uint16),  # which of the visited set's pit factors
        ("wumpus", np.uint8),  # which of its wumpus factors
        ("square", np.uint8),
        ("candidate", np.uint8),  # which fp
        ("branch", np.uint8),  # the percept that leads here
    ],
    align=True,
)

IndexedComponent = Record
IndexedComponents = Array  # [component] of INDEXED_COMPONENT

MAX_CHILDREN = 12  # of one component: three slips, and four percepts on a square


class Interpolation(NamedTuple):
    """How to read the table between two stored horizons. The weights also turn its units into points."""

    lower: int
    upper: int
    lower_weight: float
    upper_weight: float


@kernel
def interpolation_for(horizons: Array, steps: int) -> Interpolation:
    """How to read the table with so many steps left."""
    upper = 0
    while upper < len(horizons) - 1 and horizons[upper] < steps:
        upper += 1
    below = horizons[upper - 1] if upper else 1
    share = (_position(steps) - _position(below)) / (_position(horizons[upper]) - _position(below))
    share = min(max(share, 0.0), 1.0)
    # With one step left every value is 0, so that horizon is not stored.
    lower_weight = (1 - share) / UNITS_PER_POINT if upper else 0.0
    return Interpolation(max(upper - 1, 0), upper, lower_weight, share / UNITS_PER_POINT)


@kernel
def _position(steps: int) -> float:
    """A scale on which values are nearly linear, although each further step is worth less than the last."""
    return 1 / (steps + 8)


@kernel
def state_of(table: Table, component: IndexedComponent, heading: int) -> int:
    """The index in the table of this component, facing this way."""
    index = table.states
    knowledge = component.pit * index.visited_sets[component.visited_set].n_wumpus_factors + component.wumpus
    row = index.rows[component.visited_set, component.square]
    return row + 4 * knowledge + index.headings[component.visited_set, heading]


@kernel
def relaxed_value(table: Table, candidate: int, state: int, interpolation: Interpolation) -> float:
    """A state's value in the table of this fp candidate, in points."""
    values = table.values[candidate, state]
    lower, upper, lower_weight, upper_weight = interpolation
    return lower_weight * values[lower] + upper_weight * values[upper]


@kernel
def is_armed(table: Table, component: IndexedComponent) -> bool:
    """Whether the agent has its arrow, and the wumpus is alive."""
    first = table.states.visited_sets[component.visited_set].first_wumpus_factor
    return table.states.wumpus_keys[first + component.wumpus] & ARMED != 0


@kernel
def locate(table: Table, components: Components, merge_threshold: float, located: IndexedComponents) -> int:
    """Write a belief into `located`, with its light components merged. Returns the number written.

    It leaves out those that the index lacks, which only an approximate belief can hold, by merging.
    """
    index = table.states
    n = 0
    carried = 0.0
    for component in components:
        weight, carried = merge_light(component.weight, carried, merge_threshold)
        if weight == 0:
            continue
        number = index.number_of[component.visited]
        visited_set = index.visited_sets[number]
        wumpus_key = DEAD
        if component.wumpus_alive:
            wumpus_key = component.wumpus | (ARMED if component.arrows else 0)
        n_pits, n_wumpuses = visited_set.n_pit_factors, visited_set.n_wumpus_factors
        pit = find_factor(index.pit_keys, visited_set.first_pit_factor, n_pits, component.breezy)
        wumpus = find_factor(index.wumpus_keys, visited_set.first_wumpus_factor, n_wumpuses, wumpus_key)
        if visited_set.visited == component.visited and pit < n_pits and wumpus < n_wumpuses:
            indexed = located[n]
            indexed.weight = weight
            indexed.visited_set = number
            indexed.pit = pit
            indexed.wumpus = wumpus
            indexed.square = component.square
            indexed.candidate = component.candidate
            indexed.branch = 0
            n += 1
    if n:
        located[n - 1].weight += carried
    return n


@kernel
def gather(
    children: IndexedComponents, branch: int, merge_threshold: float, components: IndexedComponents
) -> int:
    """Copy the children on one branch into `components`, with the light ones merged. Returns their number."""
    n = 0
    carried = 0.0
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
    """Fill in the `children` of a step or a shot, which are the components in which the game goes on.

    Returns their number, and the expected reward. That counts the gold as soon as it is found.
    """
    if shoots:
        return _after_shot(table, components, heading, children)
    return _after_step(table, components, heading, steps, children)


@kernel
def _after_step(
    table: Table, components: IndexedComponents, heading: int, steps: int, children: IndexedComponents
) -> tuple[int, float]:
    """Fill in a child for each slip and percept. Returns their number and the expected reward."""
    index = table.states
    rewards = table.rules.rewards
    gold = rewards.gold if steps > 1 else 0  # the grab takes a step too
    # Indices are unsigned, which spares numba's test for negative ones.
    n = np.uint64(0)
    reward = 0.0
    for component in components:
        candidate = component.candidate
        visited_set = index.visited_sets[component.visited_set]
        pit = np.uint32(visited_set.first_pit_factor + component.pit)
        wumpus = np.uint32(visited_set.first_wumpus_factor + component.wumpus)
        pit_chances = index.pit_chances[index.pit_rows[pit]]
        wumpus_chances = index.wumpus_chances[index.wumpus_rows[wumpus]]
        pits_after = index.pit_successors[pit]
        wumpuses_after = index.wumpus_successors[wumpus]
        for slip in range(N_SLIPS):
            weight = component.weight * table.rules.slip_chances[candidate, slip]
            if weight == 0:
                continue
            target, bump = destination(index.adjacent, widen(component.square), heading, slip)
            square = np.uint8(target)
            p_gold = visited_set.gold_chance * (not has(visited_set.visited, target))
            visited_after = index.number_of[np.uint32(visited_set.visited | 1 << square)]
            survival = 0.0
            for breeze in range(2):
                for stench in range(2):
                    chance = pit_chances[square, breeze] * wumpus_chances[square, stench]
                    survival += chance
                    child = children[n]
                    child.weight = weight * chance * (1 - p_gold)
                    child.visited_set = visited_after
                    child.pit = pits_after[square, breeze]
                    child.wumpus = wumpuses_after[square, stench]
                    child.square = square
                    child.candidate = candidate
                    child.branch = STENCH * stench | BREEZE * breeze | (EVENT if bump else 0)
                    n += np.uint64(chance > 0)  # cheaper than an `if`, which is often mispredicted
            reward += weight * (survival * (rewards.step + p_gold * gold) + (1 - survival) * rewards.death)
    return widen(n), reward


@kernel
def _after_shot(
    table: Table, components: IndexedComponents, heading: int, children: IndexedComponents
) -> tuple[int, float]:
    """Fill in a child for a hit and one for a miss. Returns their number and the expected reward.

    A miss leaves the stench as it was, so the scream alone tells the branches apart.
    """
    index = table.states
    n = 0
    reward = 0.0
    for component in components:
        line = index.line_of_fire[component.square, heading]
        visited_set = index.visited_sets[component.visited_set]
        p_hit, after_miss = shot(index.wumpus_keys, visited_set, component.wumpus, line)
        reward += component.weight * table.rules.rewards.arrow
        for chance, wumpus, branch in (p_hit, DEAD, EVENT), (1 - p_hit, after_miss, 0):
            if chance > 0:
                children[n] = component
                child = children[n]
                child.weight = component.weight * chance
                child.wumpus = wumpus
                child.branch = branch
                n += 1
    return n, reward

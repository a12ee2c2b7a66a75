"""A rough belief that costs next to nothing to update: the chance of each kind of thing on each square.

A simulated agent begins with the real belief's marginals, and updates them as if the squares were
independent, like a robot's occupancy grid (Thrun, Burgard and Fox, 2005, chapter 9). It is told its square
and its kills. This belief only guides the default policy, so under a rule that it does not know, simulated
games are still true, and are only played less well.
"""

from __future__ import annotations

import numpy as np

from belief import Belief
from belief.base import AGENT, GOLD
from wumpus import Action, Heading
from wumpus.board import WALL
from wumpus.dynamics import GOLDS, GRAB, INDEPENDENT, PITS, SHOOT, WUMPUSES, RuleTables
from wumpus.jit.kernels import Array, Record, inlined_kernel, kernel, widen
from wumpus.terms import BREEZE, GLITTER, STENCH

# [PITS, WUMPUSES or GOLDS, square]. In one more column, HERE: that such a thing is beside the agent.
ChanceMaps = Array
HERE = -1

_STATES_TO_COUNT = 1500

CLUES = (BREEZE, STENCH, GLITTER)  # [kind]: the sense that tells of it


def maps_by_pose(belief: Belief, seed: int) -> tuple[Array, Array]:
    """Return the maps with which simulations begin, and at [square, heading] the index of that pose's maps.

    If the agent knows its pose they are the belief's marginals. Otherwise each is conditioned on one pose, by
    counting in a sample. A pose that the sample lacks gets the marginals.
    """
    marginals = belief.marginals()
    n_squares = marginals.shape[1]
    index = np.zeros((n_squares, len(Heading)), np.int64)
    maps = np.zeros((1, GOLDS + 1, n_squares + 1))
    maps[0, :, :HERE] = marginals[: GOLD + 1]
    if marginals[AGENT].max() < 1 or belief.rules.random_start:
        states = belief.sample_batch(_STATES_TO_COUNT, seed)
        poses, pose_of = np.unique(
            states.records["square"] * len(Heading) + states.heading, return_inverse=True
        )
        index.flat[poses] = 1 + np.arange(len(poses))
        counts = np.zeros((len(poses), *maps.shape[1:]))
        _count_things(states.caves, pose_of, counts)
        maps = np.vstack([maps, counts / np.bincount(pose_of)[:, None, None]])

    percept = belief.last_percept
    noise = belief.rules.noise_by_sense
    predicted = belief.percept_probabilities(Action.NO_OP) if belief.rules.sensor_noise else {}
    for kind, sense in (PITS, "breeze"), (WUMPUSES, "stench"):
        if predicted and noise[sense] not in (0, 0.5):
            # Undo the sensor model: P(reported) = noise + (1 - 2 noise) P(true).
            p_reported = sum(p for seen, p in predicted.items() if getattr(seen, sense))
            p_reported /= sum(predicted.values())
            maps[:, kind, HERE] = np.clip((p_reported - noise[sense]) / (1 - 2 * noise[sense]), 0, 1)
        else:
            maps[:, kind, HERE] = bool(percept and getattr(percept, sense))
    return maps, index


@kernel
def _count_things(caves: Array, groups: Array, counts: Array) -> None:
    """Count at [group, kind, square] the caves of each group that have such a thing there."""
    for i, group in enumerate(groups):
        for kind in PITS, WUMPUSES, GOLDS:
            for square in range(caves.shape[1]):
                counts[group, kind, square] += caves[i, square] >> kind & 1


@kernel
def update_maps(
    rules: RuleTables,
    noise: tuple[float, ...],
    maps: ChanceMaps,
    state: Record,
    action: int,
    has_moved: bool,
    percept: int,
    scratch: Array,
) -> None:
    """Update the maps after a step that the agent has survived. `scratch` has room for one map."""
    square = widen(state.square)
    wumpuses = maps[WUMPUSES, :HERE]
    if action == SHOOT:
        _clear_line_of_fire(rules, wumpuses, square, widen(state.heading))
    if action == GRAB:
        maps[GOLDS, square] = 0
    if has_moved:
        maps[PITS, square] = 0
        maps[PITS, HERE] = chance_beside(rules, maps[PITS], square)
    if rules.wumpus_moves > 0 and state.wumpuses_left:
        _diffuse(rules, wumpuses, scratch)
    if has_moved or action == SHOOT or rules.wumpus_moves > 0:
        wumpuses[square] = 0
        _rescale(rules, WUMPUSES, wumpuses, float(state.wumpuses_left))
        maps[WUMPUSES, HERE] = chance_beside(rules, wumpuses, square)

    for kind in PITS, WUMPUSES:
        prior = maps[kind, HERE]
        if prior > 0:
            maps[kind, HERE] = posterior(prior, noise[kind], percept & CLUES[kind] != 0)
            for neighbour in rules.adjacent[square]:
                if neighbour != WALL:
                    maps[kind, neighbour] = min(maps[kind, neighbour] * maps[kind, HERE] / prior, 1.0)
    if state.wumpuses_left == 1 and rules.counts[WUMPUSES] != INDEPENDENT and percept & STENCH:
        _confine(rules, wumpuses, square, maps[WUMPUSES, HERE])
    if maps[GOLDS, square] > 0 or action == GRAB:
        maps[GOLDS, square] = posterior(maps[GOLDS, square], noise[GOLDS], percept & GLITTER != 0)
        _rescale_others(rules, maps[GOLDS, :HERE], square, widen(state.golds_left))


@inlined_kernel
def posterior(prior: float, noise: float, is_reported: bool) -> float:
    """Return the chance that something is so, once a sensor has reported whether it is: Bayes' rule."""
    likelihood = 1 - noise if is_reported else noise
    if_so = prior * likelihood
    if_not = (1 - prior) * (1 - likelihood)
    return if_so / (if_so + if_not) if if_so + if_not > 0 else likelihood


@inlined_kernel
def chance_beside(rules: RuleTables, chances: Array, square: int) -> float:
    """Return the chance of a thing on any neighbour of a square."""
    p_none = 1.0
    for neighbour in rules.adjacent[square]:
        if neighbour != WALL:
            p_none *= 1 - chances[neighbour]
    return 1 - p_none


@inlined_kernel
def chance_in_line(rules: RuleTables, wumpuses: Array, square: int, heading: int) -> float:
    """Return about the chance that an arrow from this pose hits."""
    total = 0.0
    for _ in range(rules.arrow_range):
        square = rules.adjacent[square, heading]
        if square == WALL:
            break
        total += wumpuses[square]
    return total


@inlined_kernel
def _clear_line_of_fire(rules: RuleTables, wumpuses: Array, square: int, heading: int) -> None:
    for _ in range(rules.arrow_range):
        square = rules.adjacent[square, heading]
        if square == WALL:
            break
        wumpuses[square] = 0


@inlined_kernel
def _diffuse(rules: RuleTables, wumpuses: Array, before: Array) -> None:
    """Spread the wumpuses' chances by one random move."""
    for square in range(len(wumpuses)):
        before[square] = wumpuses[square]
    for square in range(len(wumpuses)):
        for neighbour in rules.adjacent[square]:
            if neighbour != WALL:
                wumpuses[square] += rules.wumpus_moves / 4 * (before[neighbour] - before[square])


@inlined_kernel
def _rescale(rules: RuleTables, kind: int, chances: Array, n_left: float) -> None:
    """Scale the chances to add up to the number of things that are left, if the rules count them."""
    if rules.counts[kind] == INDEPENDENT:
        return
    total = 0.0
    for chance in chances:
        total += chance
    if total > 0:
        scale = n_left / total
        for square in range(len(chances)):
            chances[square] = min(chances[square] * scale, 1.0)


@inlined_kernel
def _rescale_others(rules: RuleTables, golds: Array, square: int, n_left: int) -> None:
    """Scale the chances of gold on all other squares to what this square's leaves of their number."""
    here = golds[square]
    golds[square] = 0
    _rescale(rules, GOLDS, golds, max(n_left - here, 0.0))
    golds[square] = here


@inlined_kernel
def _confine(rules: RuleTables, wumpuses: Array, square: int, p_beside: float) -> None:
    """Give the one wumpus this chance of being beside a square, and the rest of its chance elsewhere."""
    beside = total = 0.0
    for chance in wumpuses:
        total += chance
    for neighbour in rules.adjacent[square]:
        if neighbour != WALL:
            beside += wumpuses[neighbour]
    if beside == 0:
        return
    far = (1 - p_beside) / (total - beside) if total > beside + 1e-12 else 0.0
    for other in range(len(wumpuses)):
        adjacent = rules.adjacent[square]
        is_beside = other in (adjacent[0], adjacent[1], adjacent[2], adjacent[3])
        wumpuses[other] *= p_beside / beside if is_beside else far

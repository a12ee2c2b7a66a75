"""The mixture that a belief starts from: a component for each board, start and fp that the rules allow."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import product

import numpy as np

from belief.bayes_filter import update
from belief.bitset import pack, unpack
from belief.conditioning import N_SQUARE_PERCEPTS
from belief.factored import Components, component_dtype, joined
from belief.model import BeliefModel
from wumpus import Heading
from wumpus.dynamics import AT_START, GOLDS, INDEPENDENT, NO_OP, PITS, WUMPUSES, may_lie
from wumpus.jit.kernels import Array

Pose = tuple[int, int]  # a square and a heading


def starting_poses(model: BeliefModel) -> list[Pose]:
    """Return every pose in which the agent may start."""
    if model.rules.random_start:
        return list(product(range(len(model.only)), Heading))
    return [(model.rules.start, model.rules.heading)]


def initial_components(model: BeliefModel, poses: list[Pose], board_weights: Iterable[int]) -> Components:
    """Return a component for each board, each of these starts that is on it, and each candidate for fp.

    They have sensed nothing, not even on the start. `about_to_sense` makes them a belief.
    """
    rules = model.rules
    squares = np.arange(len(model.only))
    inside = unpack(model.inside, len(squares))
    cases = [
        (board, start, heading, candidate)
        for board in range(len(inside))
        for start, heading in poses
        for candidate in range(len(rules.slip_chances))
        if inside[board, start]
    ]
    boards, starts, headings, candidates = np.array(cases, np.int64).T

    components = np.zeros(len(cases), component_dtype(model.only.dtype))
    components["weight"] = np.fromiter(board_weights, float)[boards]
    if rules.random_start:
        components["weight"] /= inside.sum(axis=1)[boards]
    components["board"] = boards
    components["candidate"] = candidates
    components["start"] = components["square"] = starts
    components["start_heading"] = components["heading"] = headings
    components["exit"] = starts if rules.exit == AT_START else rules.exit
    components["arrows"] = rules.arrows

    def room_for(kind: int) -> Array:
        """Return at [component, square] whether a thing of this kind may lie there."""
        return may_lie(rules, kind, boards[:, None], starts[:, None], squares)

    n_pits, n_wumpuses, n_golds = rules.counts
    pit_squares = room_for(PITS)
    components["pits"] = pack(pit_squares)
    components["layouts"] = 1 if n_pits == INDEPENDENT else model.binomials[pit_squares.sum(axis=1), n_pits]
    components["n_wumpuses"] = n_wumpuses
    components["n_golds"] = n_golds
    if n_wumpuses != 0:
        components["wumpus"] = pack(room_for(WUMPUSES))
        components["wumpus_alive"] = True
    if n_golds != 0:
        components["gold"] = pack(room_for(GOLDS))
    return normalised(components)


def normalised(components: Components) -> Components:
    """Return the components that have any weight, scaled so that their weights add up to 1."""
    kept = components[components["weight"] > 0]
    kept["weight"] /= kept["weight"].sum()
    return kept


def about_to_sense(components: Components, model: BeliefModel) -> Components:
    """Split components that have not sensed their square yet by the percept that will come."""
    cases = []
    for percept in range(N_SQUARE_PERCEPTS):
        after, chance = update(components, model, NO_OP, percept)
        after["weight"] *= chance
        cases.append(after)
    return normalised(joined(cases))


def put_on(components: Components, model: BeliefModel, square: int) -> Components:
    """Return the components with the agent moved to a square, without those whose board lacks that square."""
    moved = components.copy()
    moved["square"] = square
    inside = unpack(model.inside, len(model.only))
    return moved[inside[moved["board"], square]]

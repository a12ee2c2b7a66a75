"""The mixtures that a belief starts from.

The prior has a component for each board, start and fp that the rules allow. A belief can also start afresh in
the middle of a game, when an approximation has dropped the truth.
"""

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


def put_on(components: Components, model: BeliefModel, squares: Array | int) -> Components:
    """Return the components with the agent moved to a square: the same for all, or one for each.

    A component whose board has no such square is left out.
    """
    moved = components.copy()
    moved["square"] = squares
    inside = unpack(model.inside, len(model.only))
    return moved[inside[moved["board"], moved["square"]]]


def lost(components: Components, model: BeliefModel) -> Components:
    """Return a mixture that has forgotten the map, the board and the agent's square.

    It keeps, from the heaviest component, the start, the arrows, the kills and the golds held. It also keeps
    the heading, unless the start was random.
    """
    heaviest = components["weight"].argmax()
    known = components[heaviest : heaviest + 1]
    n_squares = len(model.only)

    start = known["start"][0], known["start_heading"][0]
    fresh = initial_components(model, [start], board_weights=[1] * len(model.inside))
    for name in "arrows", "wumpus_alive", "dead", "golds_held":
        fresh[name] = known[name]
    dead = unpack(known["dead"], n_squares)
    fresh["wumpus"] = pack(unpack(fresh["wumpus"], n_squares) & ~dead)
    if model.rules.counts[WUMPUSES] != INDEPENDENT:
        fresh["n_wumpuses"] -= dead.sum()
    if model.rules.counts[GOLDS] != INDEPENDENT:
        fresh["n_golds"] -= known["golds_held"]

    possible_headings = list(Heading) if model.rules.random_start else known["heading"]
    squares, headings = np.array(list(product(range(n_squares), possible_headings))).T
    everywhere = fresh.repeat(len(squares))
    everywhere["heading"] = np.tile(headings, len(fresh))
    return about_to_sense(put_on(everywhere, model, np.tile(squares, len(fresh))), model)

"""Where a belief begins."""

from __future__ import annotations

from itertools import product

import numpy as np

from belief.bayes_filter import SENSES, enter
from belief.bitset import pack
from belief.factored import UNSEEN, Components, component_dtype
from belief.model import BeliefModel
from wumpus import Heading
from wumpus.dynamics import AT_START, INDEPENDENT
from wumpus.support.jit import Array, kernel
from wumpus.terms import CARRIED, PerceptCodes

N_SQUARE_PERCEPTS = SENSES + 1  # the percepts that a square can give

Pose = tuple[int, int]  # a square and a heading


def starting_poses(model: BeliefModel) -> list[Pose]:
    rules = model.rules
    return (
        list(product(range(len(model.only)), Heading))
        if rules.random_start
        else [(rules.start, rules.heading)]
    )


def initial_components(model: BeliefModel, poses: list[Pose]) -> Array:
    """A component for each of these starts and each fp. They know the rules and have sensed nothing."""
    cases = [(*pose, candidate) for pose in poses for candidate in range(len(model.rules.slip_chances))]
    starts, headings, candidates = np.array(cases, np.int64).T
    n_squares = len(model.only)
    others = ~np.eye(n_squares, dtype=np.bool_)
    elsewhere, pit_squares = pack(others)[starts], others & model.rules.pit_region
    components = np.zeros(len(cases), component_dtype(model.only.dtype))
    components["start"] = components["square"] = starts
    components["start_heading"] = components["heading"] = headings
    components["candidate"] = candidates
    components["exit"] = starts if model.rules.exit == AT_START else model.rules.exit
    components["pits"], components["wumpus"] = pack(pit_squares)[starts], elsewhere
    components["gold"] = (
        pack(np.ones((1, n_squares), np.bool_)) if model.rules.gold_may_be_on_start else elsewhere
    )
    components["gold_at"] = UNSEEN
    components["layouts"] = (
        1
        if model.rules.n_pits == INDEPENDENT
        else model.binomials[pit_squares.sum(axis=1)[starts], model.rules.n_pits]
    )
    components["arrows"], components["wumpus_alive"] = model.rules.arrows, True
    components["weight"] = 1 / len(components)
    return components


def about_to_sense(components: Components, model: BeliefModel) -> Array:
    """Split components that have not sensed their square yet by the percept that will come."""
    split = components.repeat(N_SQUARE_PERCEPTS)
    enter_each(split, model, split["square"].astype(np.int64), np.arange(len(split)) % N_SQUARE_PERCEPTS)
    split = split[split["weight"] > 0]
    split["weight"] /= split["weight"].sum()
    return split


@kernel
def enter_each(components: Components, model: BeliefModel, squares: Array, percepts: PerceptCodes) -> None:
    for i, component in enumerate(components):
        enter(component, model, squares[i], percepts[i])


def lost(components: Components, model: BeliefModel) -> Array:
    """Forget the map and the agent's square. What stays is its likeliest start, and what it has done."""
    known = components[components["weight"].argmax()]
    headings = list(Heading) if model.rules.random_start else [known["heading"]]
    squares, headings = np.array(list(product(range(len(model.only)), headings))).T
    fresh = initial_components(model, [(known["start"], known["start_heading"])])
    everywhere = fresh.repeat(len(squares))
    everywhere["square"], everywhere["heading"] = np.tile([squares, headings], len(fresh))
    everywhere["arrows"], everywhere["wumpus_alive"] = known["arrows"], known["wumpus_alive"]
    everywhere["gold_at"] = CARRIED if known["gold_at"] == CARRIED else UNSEEN
    return about_to_sense(everywhere, model)

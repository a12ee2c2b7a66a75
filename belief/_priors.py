"""Where a belief begins."""

from __future__ import annotations

from itertools import product

import numpy as np

from belief._filter import SENSES, enter
from belief._masks import pack
from belief._model import Model
from belief._parts import UNSEEN, part_dtype
from wumpus import Heading
from wumpus._jit import Array, kernel
from wumpus._rules import INDEPENDENT
from wumpus._terms import CARRIED

N_FEELINGS = SENSES + 1  # the ways that a square can feel

Pose = tuple[int, int]  # a square and a heading


def starting_poses(model: Model, random_start: bool) -> list[Pose]:
    return list(product(range(len(model.only)), Heading)) if random_start else [(0, Heading.EAST)]


def as_dealt(model: Model, poses: list[Pose]) -> Array:
    """A part for each of these starts and each fp. They know the rules and have sensed nothing."""
    cases = [(*pose, candidate) for pose in poses for candidate in range(len(model.slip_chances))]
    starts, headings, candidates = np.array(cases, np.int64).T
    n_squares = len(model.only)
    elsewhere = pack(~np.eye(n_squares, dtype=np.bool_))[starts]
    parts = np.zeros(len(cases), part_dtype(model.only.dtype))
    parts["start"] = parts["square"] = starts
    parts["start_heading"] = parts["heading"] = headings
    parts["candidate"] = candidates
    parts["pits"] = parts["wumpus"] = elsewhere
    parts["gold"] = elsewhere if model.classic else pack(np.ones((1, n_squares), np.bool_))
    parts["gold_at"] = UNSEEN
    parts["layouts"] = 1 if model.n_pits == INDEPENDENT else model.binomials[n_squares - 1, model.n_pits]
    parts["has_arrow"] = parts["wumpus_alive"] = True
    parts["mass"] = 1 / len(parts)
    return parts


def about_to_sense(parts: Array, model: Model) -> Array:
    """Split parts that have not sensed their square yet by the percept that will come."""
    split = parts.repeat(N_FEELINGS)
    enter_each(split, model, split["square"].astype(np.int64), np.arange(len(split)) % N_FEELINGS)
    split = split[split["mass"] > 0]
    split["mass"] /= split["mass"].sum()
    return split


@kernel
def enter_each(parts: Array, model: Model, squares: Array, percepts: Array) -> None:
    for i, part in enumerate(parts):
        enter(part, model, squares[i], percepts[i])


def lost(parts: Array, model: Model, random_start: bool) -> Array:
    """Forget the map and the agent's square. What stays is its likeliest start, and what it has done."""
    known = parts[parts["mass"].argmax()]
    headings = list(Heading) if random_start else [known["heading"]]
    squares, headings = np.array(list(product(range(len(model.only)), headings))).T
    fresh = as_dealt(model, [(known["start"], known["start_heading"])])
    everywhere = fresh.repeat(len(squares))
    everywhere["square"], everywhere["heading"] = np.tile([squares, headings], len(fresh))
    everywhere["has_arrow"], everywhere["wumpus_alive"] = known["has_arrow"], known["wumpus_alive"]
    everywhere["gold_at"] = CARRIED if known["gold_at"] == CARRIED else UNSEEN
    return about_to_sense(everywhere, model)

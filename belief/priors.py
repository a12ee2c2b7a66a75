"""Where a belief begins."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import product

import numpy as np

from belief.bayes_filter import SENSES, update
from belief.bitset import pack, unpack
from belief.factored import Components, component_dtype, joined
from belief.model import BeliefModel
from wumpus import Heading
from wumpus.dynamics import AT_START, INDEPENDENT, NO_OP
from wumpus.jit.kernels import Array

N_SQUARE_PERCEPTS = SENSES + 1  # the percepts that a square can give

Pose = tuple[int, int]  # a square and a heading


def starting_poses(model: BeliefModel) -> list[Pose]:
    rules = model.rules
    return (
        list(product(range(len(model.only)), Heading))
        if rules.random_start
        else [(rules.start, rules.heading)]
    )


def initial_components(model: BeliefModel, poses: list[Pose], board_weights: Iterable[int]) -> Array:
    """A component for each board, each of these starts on it and each fp. They have sensed nothing."""
    rules, n_squares = model.rules, len(model.only)
    inside, fps = unpack(model.inside, n_squares), range(len(rules.slip_chances))
    cases = [
        (board, *pose, fp)
        for board, pose, fp in product(range(len(inside)), poses, fps)
        if inside[board, pose[0]]
    ]
    boards, starts, headings, candidates = np.array(cases, np.int64).T
    others = inside[boards] & (np.arange(n_squares) != starts[:, None])
    (n_pits, n_wumpuses, n_golds), pit_squares = rules.counts, others & rules.pit_region[boards]
    fields = {
        "board": boards,
        "start": starts,
        "square": starts,
        "start_heading": headings,
        "heading": headings,
        "candidate": candidates,
        "exit": starts if rules.exit == AT_START else rules.exit,
        "arrows": rules.arrows,
        "pits": pack(pit_squares),
        "layouts": 1 if n_pits == INDEPENDENT else model.binomials[pit_squares.sum(axis=1), n_pits],
        "wumpus": pack(others & bool(n_wumpuses)),
        "n_wumpuses": n_wumpuses,
        "wumpus_alive": bool(n_wumpuses),
        "gold": pack((inside[boards] if rules.gold_may_be_on_start else others) & bool(n_golds)),
        "n_golds": n_golds,
        "weight": np.fromiter(board_weights, float)[boards]
        / (inside.sum(axis=1)[boards] if rules.random_start else 1),
    }
    components = np.zeros(len(cases), component_dtype(model.only.dtype))
    for name, values in fields.items():
        components[name] = values
    return normalised(components)


def normalised(components: Components) -> Array:
    """Those that have any weight."""
    kept = components[components["weight"] > 0]
    kept["weight"] /= kept["weight"].sum()
    return kept


def about_to_sense(components: Components, model: BeliefModel) -> Array:
    """Split components that have not sensed their square yet by the percept that will come."""
    cases = [update(components, model, NO_OP, percept) for percept in range(N_SQUARE_PERCEPTS)]
    for after, chance in cases:
        after["weight"] *= chance
    return normalised(joined([after for after, _ in cases]))


def put_on(components: Components, model: BeliefModel, squares: Array | int) -> Array:
    """With the agent of each on its one of these squares, less those whose board has no such square."""
    moved = components.copy()
    moved["square"] = squares
    return moved[unpack(model.inside, len(model.only))[moved["board"], moved["square"]]]


def lost(components: Components, model: BeliefModel) -> Array:
    """Forget the map, the board and the agent's square. Its likeliest start stays, and what it has done."""
    known, n_squares = components[components["weight"].argmax() :][:1], len(model.only)
    headings = list(Heading) if model.rules.random_start else known["heading"]
    squares, headings = np.array(list(product(range(n_squares), headings))).T
    fresh = initial_components(
        model, [(known["start"][0], known["start_heading"][0])], [1] * len(model.inside)
    )
    for name in "arrows", "wumpus_alive", "dead", "golds_held":
        fresh[name] = known[name]
    dead = unpack(known["dead"], n_squares)
    fresh["wumpus"] = pack(unpack(fresh["wumpus"], n_squares) & ~dead)
    for name, n_gone in ("n_wumpuses", dead.sum()), ("n_golds", known["golds_held"][0]):
        fresh[name] -= n_gone * (fresh[name] != INDEPENDENT)
    everywhere = fresh.repeat(len(squares))
    squares, everywhere["heading"] = np.tile([squares, headings], len(fresh))
    return about_to_sense(put_on(everywhere, model, squares), model)

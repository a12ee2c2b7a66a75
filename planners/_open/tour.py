"""In which order to visit safe squares.

All of them will be visited sooner or later, so the order decides only how many steps that takes. The leaf's
errors are larger than such differences, which is why the order has a search of its own.
"""

from __future__ import annotations

from typing import NamedTuple

from belief._masks import Mask, by_value, count
from belief._model import Model, around
from planners._open.walks import ANY_WALK, safe_squares, survey
from wumpus._jit import Array, Record, kernel, widen


class Touring(NamedTuple):
    """Chosen with benchmarks/tune_open.py."""

    length: int = 5  # new squares to look ahead
    slack: int = 2  # how many steps further than the nearest new square the next may be
    calm: float = 0.8  # the chance that a new square lets the tour go on as planned
    edge_price: float = 0.3  # steps for each edge between visited and open squares: gaps cost a walk back
    usual_steps: float = 2.5  # for a new square beyond a dead end


@kernel
def favoured_entry(
    part: Record, model: Model, touring: Touring, chances: Array, seen: Array, walks: Array
) -> int:
    """The safe square to enter next, as 4 * square + heading, or ANY_WALK if there is none."""
    frontier = around(model, part.visited) & ~part.visited
    open_ = ~part.visited & (safe_squares(part, model, chances) | ~frontier)
    square, heading = widen(part.square), widen(part.heading)
    _, i = _best_tour(
        model, touring, by_value(part.visited), open_, square, heading, seen, walks[: touring.length]
    )
    return ANY_WALK if i < 0 else 4 * walks[0, i].square + walks[0, i].heading


@kernel
def _best_tour(
    model: Model,
    touring: Touring,
    visited: Mask,
    open_: Mask,
    square: int,
    heading: int,
    seen: Array,
    walks: Array,
) -> tuple[float, int]:
    """The least cost of entering an `open_` square for each row of `walks`, and the first walk, in row 0."""
    if len(walks) == 0:
        return 0.0, -1
    best, best_walk = touring.usual_steps * len(walks), -1
    for i in range(survey(model, visited, open_, square, heading, touring.slack, seen, walks[0])):
        walk = walks[0, i]
        if walk.arrives:
            here, beside = model.only[walk.square], model.neighbours[walk.square]
            edges = count(beside & open_) - count(beside & visited)
            pose = widen(walk.square), widen(walk.heading)
            later, _ = _best_tour(
                model, touring, visited | here, open_ & ~here, pose[0], pose[1], seen, walks[1:]
            )
            cost = walk.steps + touring.edge_price * edges + touring.calm * later
            if cost < best or best_walk < 0:
                best, best_walk = cost, i
    return best, best_walk

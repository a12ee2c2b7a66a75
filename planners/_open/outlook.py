"""The cheap leaf: what there is still to gain from exploring a chart."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief._masks import count, first, has, without_first
from belief._model import Model, around
from belief._parts import part_dtype, total_mass
from belief._pits import fill_pit_chances
from belief._queries import wumpus_chance
from wumpus._board import WALL
from wumpus._jit import Array, Record, kernel
from wumpus._rules import Rewards

_SURE = 1e-9
_FADED = 0.01  # a square less likely than this to be reached leads nowhere


class Guesses(NamedTuple):
    """Chosen with benchmarks/tune_open.py."""

    overlap: float = 0.5  # how far two ways into a square count as independent chances
    armed_threat: float = 0.3  # what is left of the wumpus as an obstacle while the agent has its arrow
    steps_per_square: float = 2.2  # without slip
    slip_delay: float = 0.7  # how much slower exploring is if every move slips
    slip_price: float = 600.0  # points for each new square, times the chances of a slip and of a hazard
    exposure: float = 0.3  # the share of slips that go towards any one neighbour
    restlessness: float = 2.0  # the least price of time, so that putting a risk off is never free


_PLOT = np.dtype([("reach", np.float64), ("queued", np.bool_), ("queue", np.int64)], align=True)


class Outlook(NamedTuple):
    guesses: Guesses
    rewards: Rewards
    dangers: Array  # [square]
    plots: Array  # [square]
    imagined: Array  # [1]: room for a part


def new_outlook(model: Model, rewards: Rewards, guesses: Guesses) -> Outlook:
    n_squares, part = len(model.only), part_dtype(model.only.dtype)
    return Outlook(guesses, rewards, np.empty(n_squares), np.empty(n_squares, _PLOT), np.empty(1, part))


@kernel
def prospect(outlook: Outlook, part: Record, model: Model, steps: int) -> float:
    """The points to be had by exploring for at most this many steps, over leaving now. The gold is unseen."""
    n_unvisited = count(part.gold)
    if n_unvisited == 0 or steps < 2:
        return 0.0
    guesses, fp = outlook.guesses, model.slip_chances[part.candidate, 0]
    density = _fill_dangers(outlook, part, model) / n_unvisited
    pace = guesses.steps_per_square * (1 + guesses.slip_delay * (1 - fp))
    exposure = 0.0  # the risk of slipping into danger on the way off this square
    for beside in model.adjacent[part.square]:
        exposure += 0.0 if beside == WALL else guesses.exposure * (1 - fp) * outlook.dangers[beside]
    n_squares = min(_expected_reach(outlook, part, model), (steps - 1) / pace)
    price = pace + guesses.slip_price * (1 - fp) * density
    found = n_squares / n_unvisited
    gain = found * outlook.rewards.gold - price * n_squares * (1 - found / 2)
    # In the classic game that risk is run anyway, to get home.
    return max((1 - exposure) * gain + (0.0 if model.classic else exposure * outlook.rewards.death), 0.0)


@kernel
def price_of_time(outlook: Outlook, parts: Array, model: Model, steps: int) -> float:
    """The points of prospect that each step uses up, which is much where the step limit presses."""
    price = 0.0
    for part in parts:
        price += (
            part.mass
            * (prospect(outlook, part, model, steps + 2) - prospect(outlook, part, model, steps - 2))
            / 4
        )
    return max(price / total_mass(parts), outlook.guesses.restlessness)


@kernel
def _fill_dangers(outlook: Outlook, part: Record, model: Model) -> float:
    """How likely each square is to make its neighbours dead ends. Returns the sum."""
    dangers, total = outlook.dangers, 0.0
    fill_pit_chances(model, part.pits, part.breezy, dangers)
    threat = outlook.guesses.armed_threat if part.has_arrow else 1.0
    for square in range(len(dangers)):
        dangers[square] += (1 - dangers[square]) * threat * wumpus_chance(part, square)
        total += dangers[square]
    return total


@kernel
def _expected_reach(outlook: Outlook, part: Record, model: Model) -> float:
    """How many new squares safe steps will reach, as a wave that spreads wherever a square turns out calm."""
    dangers, plots = outlook.dangers, outlook.plots
    for plot in plots:
        plot.reach, plot.queued = 0.0, False
    frontier, n_queued = around(model, part.visited) & ~part.visited, 0
    while frontier:
        square, frontier = first(frontier), without_first(frontier)
        if dangers[square] < _SURE or (
            part.has_arrow and has(part.wumpus, square) and not has(part.pits, square)
        ):
            plots[square].reach, plots[square].queued, plots[n_queued].queue = 1.0, True, square
            n_queued += 1

    total, n_done = 0.0, 0
    while n_done < n_queued:
        square = plots[n_done].queue
        n_done += 1
        onward = plots[square].reach * (1 - dangers[square])
        total += onward
        dangers[square] = 0  # whoever comes by way of it knows it to be clear
        for beside in model.adjacent[square]:
            onward *= 1.0 if beside == WALL else 1 - dangers[beside]
        for beside in model.adjacent[square]:
            if onward > _FADED and beside != WALL and not has(part.visited, beside):
                plot, chance = plots[beside], onward / (1 - dangers[beside])
                better, worse = max(plot.reach, chance), min(plot.reach, chance)
                plot.reach = better + outlook.guesses.overlap * worse * (1 - better)
                if not plot.queued:
                    plot.queued, plots[n_queued].queue = True, beside
                    n_queued += 1
    return total

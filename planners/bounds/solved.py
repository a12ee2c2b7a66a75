"""An upper bound on a small game without slip, from its exact solution.

uba's solution of such a game leaves out options that are almost never best, so it is a policy and no bound.
Here the same search runs with every option, and may take the shortest way home over any squares at no risk.
"""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Executor, wait
from dataclasses import replace

import numpy as np

from belief import WumpusBelief
from belief.bitset import pack
from belief.factored import Component
from planners.expectimax.deterministic.search import new_search
from planners.expectimax.deterministic.solved_games import solve
from planners.expectimax.deterministic.transpositions import new_transpositions
from wumpus import Rules
from wumpus.coverage import BASIC_SETTINGS, Coverage

COVERAGE = Coverage("the bound from a solved game", BASIC_SETTINGS | {"walls"})

_MORE_SLOTS = 16  # times as many as uba's solution takes
_ROUNDING = 1e-6  # added, so that rounding cannot take the bound below the optimum


def solved_bound(rules: Rules, pool: Executor, has_time: Callable[[], bool]) -> float | None:
    """Return the bound, or None if the time or the room in the transposition table runs out first."""
    prior = WumpusBelief(rules.replace(hide_size=False))  # being told the size can only help the agent
    n_squares = rules.board.n_squares
    transpositions = new_transpositions(n_squares, _MORE_SLOTS)
    search = new_search(prior.model, cut=0.0)
    search = replace(search, trusted=pack(np.ones((1, n_squares), bool)))

    def value_of(opening: Component) -> float:
        if not opening["gold_lying"]:
            return solve(search, transpositions, opening)[0]
        if rules.wins_by_climbing:
            return rules.rewards.gold + rules.rewards.step  # grab it, and climb
        return rules.rewards.gold

    def expected_value() -> float:
        return sum(opening["weight"] * value_of(opening) for opening in prior.components)

    # The search cannot read the clock, so it runs on another thread while this one does.
    solving = pool.submit(expected_value)
    try:
        while not wait([solving], 0.1).done:
            if not has_time():
                return None
        if transpositions.has_overflowed():
            return None
        return solving.result() + _ROUNDING
    finally:
        while not wait([solving], 0.01).done:
            transpositions.room[0] = -1  # which ends the search

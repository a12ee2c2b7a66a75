"""An upper bound on a small game without slip: its solution with every option, and the shortest way home."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, wait
from dataclasses import replace

import numpy as np

from belief import WumpusBelief
from belief.bitset import pack
from belief.factored import Component
from planners.expectimax.deterministic.search import new_search
from planners.expectimax.deterministic.solved_games import solve
from planners.expectimax.deterministic.transpositions import new_transpositions
from planners.heuristics.frontier import HeuristicParameters, new_heuristic
from wumpus import Rules

_MORE_SLOTS = 16  # than the solution that uba plays takes
_ROUNDING = 1e-6


def solved_bound(rules: Rules, pool: Executor, has_time: Callable[[], bool]) -> Iterator[float]:
    """None comes if the time or the room runs out. The agent is told the size, which can only help it."""
    prior, n_squares = WumpusBelief(rules.replace(hide_size=False)), rules.board.n_squares
    transpositions = new_transpositions(n_squares, _MORE_SLOTS)
    search = new_search(prior.model, new_heuristic(prior.model, HeuristicParameters()), cut=0.0)
    search = replace(search, trusted=pack(np.ones((1, n_squares), bool)))
    rewards = rules.rewards

    def value_of(opening: Component) -> float:
        if opening["gold_lying"]:
            return rewards.gold + rewards.step * rules.mechanics.wins_by_climbing
        return solve(search, transpositions, opening)[0]

    solving = pool.submit(lambda: sum(each["weight"] * value_of(each) for each in prior.components))
    try:
        while not wait([solving], 0.1).done and has_time():
            pass
        if solving.done() and transpositions.room[0] >= 0:
            yield solving.result() + _ROUNDING
    finally:
        while not wait([solving], 0.01).done:
            transpositions.room[0] = -1  # which ends the search

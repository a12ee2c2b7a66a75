"""Small games without slip, solved by one exact search whose transposition table is then cached.

The solution ignores time, which keeps the steps left out of its keys. So it is only for games with a generous
step limit, and is used only while AMPLE_STEPS are left.
"""

from __future__ import annotations

import threading
from dataclasses import replace

from belief import WumpusBelief
from belief.factored import Component
from planners.cache import Arrays, RecentArrays, cached
from planners.expectimax.deterministic import search as deterministic
from planners.expectimax.deterministic.search import DeterministicSearch, deterministic_value
from planners.expectimax.deterministic.transpositions import (
    MAX_SQUARES,
    NO_TRANSPOSITIONS,
    TranspositionTable,
    new_transpositions,
)
from wumpus import Rules
from wumpus.rules import settings_except
from wumpus.support.progress import Progress

SOLVER_VERSION = 2  # part of the cache key: raise it when the solution's keys or values change

AMPLE_STEPS = 100  # no game that follows a solution lasts this long
_UNLIMITED_STEPS = 100 * AMPLE_STEPS

_recent = RecentArrays(2)
_lock = threading.Lock()  # a knowledge state that the solution never reached is added when it is asked for


def is_solvable(rules: Rules) -> bool:
    """Whether the game with these rules and no slip is one to solve. It may still have too many states."""
    if rules.size is None or rules.board.n_squares > MAX_SQUARES or rules.random_start:
        return False
    if not rules.may_leave_without_gold:  # the price of giving up then depends on the time
        return False
    return deterministic.supports(rules) and rules.max_steps >= 2 * AMPLE_STEPS and _has_cheap_steps(rules)


def _has_cheap_steps(rules: Rules) -> bool:
    """Whether no way home costs more than a death or the gold, and the least score leaves ample steps."""
    rewards = rules.rewards
    longest_walk = AMPLE_STEPS * rewards.step
    if rules.least_score is not None and rules.least_score > 2 * longest_walk + rewards.arrow:
        return False
    return max(rewards.death, -rewards.gold) <= longest_walk


def solved_game(
    search: DeterministicSearch, prior: WumpusBelief, progress: Progress
) -> TranspositionTable | None:
    """The game's solution, from the cache or by `search`; None if it is not solvable or is too large."""
    rules = prior.rules
    if not is_solvable(rules) or 1 not in prior.fp_candidates:
        return None

    def build() -> Arrays:
        task = f"Solving the {rules.board} game"
        transpositions = new_transpositions(rules.bounding_board.n_squares)
        openings = WumpusBelief(replace(rules, fp=1.0)).components
        for i, opening in enumerate(openings):
            progress(task, i, len(openings))
            solve(search, transpositions, opening)
        progress(task, len(openings), len(openings))
        if transpositions.has_overflowed():
            return NO_TRANSPOSITIONS.to_dict()  # so that the cache remembers the failure
        return transpositions.to_dict()

    key = f"solved v{SOLVER_VERSION} {settings_except(rules, ('fp', 'max_steps'))}"
    arrays = _recent.get(key, lambda: cached(key, TranspositionTable.names(), build))
    if len(arrays["keys"]) == 0:
        return None
    return TranspositionTable(**arrays)


def exact_value(
    search: DeterministicSearch, solution: TranspositionTable, component: Component
) -> tuple[float, int] | None:
    """A component's value and best option by a solution that threads share; None if that has overflowed."""
    with _lock:
        found = solve(search, solution, component)
        return None if solution.has_overflowed() else found


def solve(
    search: DeterministicSearch, transpositions: TranspositionTable, component: Component
) -> tuple[float, int]:
    """Search to the end of the game, adding to `transpositions`. Returns the value and the best option."""
    exact = replace(search, transpositions=transpositions, cut=0.0)
    return deterministic_value(exact, component, _UNLIMITED_STEPS, 1, 1.0)

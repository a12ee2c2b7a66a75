"""Small games without slip, solved by one exact search whose transposition table is then cached."""

from __future__ import annotations

import threading
from dataclasses import replace

from belief import WumpusBelief
from belief.factored import Component, Components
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

SOLVER_VERSION = 2

# The solution ignores time. None of its games lasts this long, so it holds while this much is left.
AMPLE_STEPS = 100

_recent = RecentArrays(2)
_lock = threading.Lock()  # a knowledge state that the solution never reached is added when it is asked for


def solved_game(
    search: DeterministicSearch, belief: WumpusBelief, progress: Progress
) -> TranspositionTable | None:
    """None if these rules are not for solving, or have too many knowledge states."""
    rules, n_squares = belief.rules, belief.rules.bounding_board.n_squares
    if not is_solvable(rules) or 1 not in belief.fp_candidates:
        return None

    def build() -> Arrays:
        transpositions, components = (
            new_transpositions(n_squares),
            WumpusBelief(replace(rules, fp=1.0)).components,
        )
        for i, component in enumerate(components):
            progress(f"Solving the {belief.rules.board} game", i, len(components))
            solve(search, transpositions, component)
        progress(f"Solving the {belief.rules.board} game", len(components), len(components))
        return (transpositions if transpositions.room[0] >= 0 else NO_TRANSPOSITIONS).to_dict()

    key = f"solved v{SOLVER_VERSION} {settings_except(rules, ('fp', 'max_steps'))}"
    transpositions = TranspositionTable(
        **_recent.get(key, lambda: cached(key, TranspositionTable.names(), build))
    )
    return transpositions if len(transpositions.keys) else None


def is_solvable(rules: Rules) -> bool:
    """If fp is 1."""
    is_small = rules.size is not None and rules.board.n_squares <= MAX_SQUARES
    is_plain = not rules.random_start and deterministic.supports(rules)
    return is_small and is_plain and rules.max_steps >= 2 * AMPLE_STEPS and _is_worth_playing_out(rules)


def _is_worth_playing_out(rules: Rules) -> bool:
    """The search is exact only if no way home costs more than a death, the gold or the least score."""
    rewards, least = rules.rewards, rules.least_score
    longest = AMPLE_STEPS * rewards.step
    has_room = least is None or least <= longest + rewards.arrow
    return has_room and max(rewards.death, -rewards.gold) <= longest


def exact_value(
    search: DeterministicSearch, transpositions: TranspositionTable, components: Components
) -> tuple[float, int] | None:
    """As `deterministic_value`; None if the transposition table has run out of room."""
    with _lock:
        found = solve(search, transpositions, components[0])
        return found if transpositions.room[0] >= 0 else None


def solve(
    search: DeterministicSearch, transpositions: TranspositionTable, component: Component
) -> tuple[float, int]:
    return deterministic_value(
        replace(search, transpositions=transpositions, cut=0.0), component, 100 * AMPLE_STEPS
    )

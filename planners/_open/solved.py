"""Small games without slip, solved outright: a memo filled by one exact search, and kept in the cache."""

from __future__ import annotations

import threading

from belief import WumpusBelief
from planners._open.memo import MAX_SQUARES, NO_MEMO, Memo, new_memo
from planners._open.sure import Search, chart_value
from planners._table.cache import Arrays, cached
from wumpus._jit import Array, Record
from wumpus._rules import pit_law_of
from wumpus._work import Progress

SOLVER_VERSION = 1

# The solution ignores time. None of its games lasts this long, so it holds while this much is left.
AMPLE_STEPS = 100

_KEPT_IN_MEMORY = 2

_recent: dict[str, Memo] = {}
_lock = threading.Lock()  # a chart that the solution never reached is added when it is asked for


def solved_memo(search: Search, belief: WumpusBelief, progress: Progress) -> Memo | None:
    """None if these rules are not for solving, or have too many charts."""
    rules, n_squares = belief.rules, belief._board.n_squares
    if (
        n_squares > MAX_SQUARES
        or rules.max_steps < 2 * AMPLE_STEPS
        or rules.random_start
        or 1 not in belief._candidates
    ):
        return None

    def build() -> Arrays:
        memo, parts = new_memo(n_squares), WumpusBelief(rules, None if rules.fp else [1])._parts
        for i, part in enumerate(parts):
            progress(f"Solving the {belief._board} game", i, len(parts))
            _solve(search, memo, part)
        progress(f"Solving the {belief._board} game", len(parts), len(parts))
        return (memo if memo.room[0] >= 0 else NO_MEMO)._asdict()

    key = f"charts v{SOLVER_VERSION} {belief._board} {rules.game} {pit_law_of(rules)}"
    with _lock:
        memo = _recent.pop(key, None) or Memo(**cached(key, Memo._fields, build))
        while len(_recent) >= _KEPT_IN_MEMORY:
            del _recent[next(iter(_recent))]
        _recent[key] = memo
    return memo if len(memo.keys) else None


def exact_value(search: Search, memo: Memo, parts: Array) -> tuple[float, int] | None:
    """As `chart_value`; None if the memo has run out of room."""
    with _lock:
        found = _solve(search, memo, parts[0])
        return found if memo.room[0] >= 0 else None


def _solve(search: Search, memo: Memo, part: Record) -> tuple[float, int]:
    return chart_value(search._replace(memo=memo, cut=0.0), part, 0.0, 0, 100 * AMPLE_STEPS, 1.0)

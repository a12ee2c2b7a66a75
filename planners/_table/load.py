"""Getting the table for some rules: from memory, from the cache, or by solving it."""

from __future__ import annotations

import threading
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from belief._model import model_of
from planners._table.atlas import MAX_SQUARES, Atlas, region_sizes
from planners._table.cache import Arrays, cached
from planners._table.solve import LADDER, SOLVER_VERSION, rungs_needed, solve
from planners._table.survey import TableTooLarge, build_atlas
from wumpus import Rules
from wumpus._board import Board
from wumpus._jit import Array
from wumpus._rules import Rewards, board_of, is_classic, rewards_of, slip_chances
from wumpus._work import Progress

MAX_FP_CANDIDATES = 8

_KEPT_IN_MEMORY = 2


class Table(NamedTuple):
    atlas: Atlas
    values: Array  # [fp candidate, rung, state], in UNITS_PER_POINT
    rungs: Array  # [rung]: steps left
    slip_chances: Array  # [fp candidate, slip]
    rewards: Rewards


_recent: dict[tuple[object, ...], Table] = {}
_loading = threading.Lock()


def may_have_table(rules: Rules, fp_candidates: tuple[float, ...]) -> bool:
    """Whether these rules are of the kind that tables are for. One may still turn out too large."""
    small = board_of(rules).n_squares <= MAX_SQUARES and len(fp_candidates) <= MAX_FP_CANDIDATES
    return small and not is_classic(rules) and rules.pits is not None and not rules.random_start


def load_table(
    rules: Rules, fp_candidates: tuple[float, ...], workers: int, progress: Progress
) -> Table | None:
    """None if no table fits these rules."""
    if not may_have_table(rules, fp_candidates):
        return None
    rungs = LADDER[: rungs_needed(rules.max_steps)]
    key = (board_of(rules), rules.pits, rewards_of(rules), rungs, fp_candidates)
    with _loading:
        if (atlas := _load_atlas(board_of(rules), rules.pits)) is None:
            return None
        table = _recent.pop(key, None)
        while len(_recent) >= _KEPT_IN_MEMORY:
            del _recent[next(iter(_recent))]
        _recent[key] = table = table or _assemble(atlas, rules, rungs, fp_candidates, workers, progress)
    return table


def table_without_values(rules: Rules, fp: float) -> Table | None:
    """For those who only move about the atlas."""
    if not may_have_table(rules, (fp,)) or (atlas := _load_atlas(board_of(rules), rules.pits)) is None:
        return None
    no_values = np.empty((1, 0, 0), np.uint16)
    return Table(atlas, no_values, np.array(LADDER[:0], int), np.array([slip_chances(fp)]), rewards_of(rules))


def _assemble(
    atlas: Atlas,
    rules: Rules,
    rungs: tuple[int, ...],
    fps: tuple[float, ...],
    workers: int,
    progress: Progress,
) -> Table:
    board, rewards = board_of(rules), rewards_of(rules)
    shape = len(rungs), region_sizes(atlas.regions).sum()

    def values_at(fp: float) -> Array:
        def build() -> Arrays:
            values = np.empty(shape, np.uint16)
            solve(atlas, fp, rewards, values, workers, progress)
            return {"values": values}

        key = f"values v{SOLVER_VERSION} {board} pits={rules.pits} {rewards} fp={fp!r} rungs={rungs}"
        return cached(key, ["values"], build)["values"]

    if len(fps) == 1:
        values = values_at(fps[0])[None]
    else:
        values = np.empty((len(fps), *shape), np.uint16)
        for candidate, fp in enumerate(fps):
            values[candidate] = values_at(fp)
    return Table(atlas, values, np.array(rungs), np.array([slip_chances(fp) for fp in fps]), rewards)


@lru_cache(maxsize=4)
def _load_atlas(board: Board, n_pits: int) -> Atlas | None:
    def build() -> Arrays:
        return build_atlas(board, model_of(Rules(size=board.size, pits=n_pits), (1.0,)))._asdict()

    try:
        return Atlas(**cached(f"atlas v{SOLVER_VERSION} {board} pits={n_pits}", Atlas._fields, build))
    except TableTooLarge:
        return None

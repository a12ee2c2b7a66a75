"""Getting the table for some rules: from memory, from the cache, or by solving it."""

from __future__ import annotations

import threading
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from belief.model import belief_model
from planners.cache import Arrays, cached
from planners.heuristics.relaxation.build_index import TableTooLarge, build_index
from planners.heuristics.relaxation.solve import SOLVER_VERSION, STORED_HORIZONS, horizons_needed, solve
from planners.heuristics.relaxation.state_index import MAX_SQUARES, StateIndex, states_per_set
from wumpus import Rules
from wumpus.board import Board
from wumpus.presets import Rewards
from wumpus.support.jit import Array
from wumpus.support.parallel import Progress

MAX_FP_CANDIDATES = 8

_KEPT_IN_MEMORY = 2


class Table(NamedTuple):
    states: StateIndex
    values: Array  # [fp candidate, stored horizon, state], in UNITS_PER_POINT
    horizons: Array  # [stored horizon]: steps left
    slip_chances: Array  # [fp candidate, slip]
    rewards: Rewards


_recent: dict[tuple[object, ...], Table] = {}
_loading = threading.Lock()


def may_have_table(rules: Rules, fp_candidates: tuple[float, ...]) -> bool:
    """Whether these rules are of the kind that tables are for. One may still turn out too large."""
    small = rules.board.n_squares <= MAX_SQUARES and len(fp_candidates) <= MAX_FP_CANDIDATES
    return (
        small and not rules.mechanics.wins_by_climbing and rules.pits is not None and not rules.random_start
    )


def load_table(
    rules: Rules, fp_candidates: tuple[float, ...], workers: int, progress: Progress
) -> Table | None:
    """None if no table fits these rules."""
    if not may_have_table(rules, fp_candidates):
        return None
    horizons = STORED_HORIZONS[: horizons_needed(rules.max_steps)]
    key = (rules.board, rules.pits, rules.mechanics.rewards, horizons, fp_candidates)
    with _loading:
        if (index := _load_index(rules.board, rules.pits)) is None:
            return None
        table = _recent.pop(key, None)
        while len(_recent) >= _KEPT_IN_MEMORY:
            del _recent[next(iter(_recent))]
        _recent[key] = table = table or _assemble(index, rules, horizons, fp_candidates, workers, progress)
    return table


def table_without_values(rules: Rules, fp: float) -> Table | None:
    """For those who only move about the state index."""
    if not may_have_table(rules, (fp,)) or (index := _load_index(rules.board, rules.pits)) is None:
        return None
    no_values = np.empty((1, 0, 0), np.uint16)
    return Table(
        index,
        no_values,
        np.array(STORED_HORIZONS[:0], int),
        np.array([slip_chances(fp)]),
        rules.mechanics.rewards,
    )


def _assemble(
    index: StateIndex,
    rules: Rules,
    horizons: tuple[int, ...],
    fps: tuple[float, ...],
    workers: int,
    progress: Progress,
) -> Table:
    board, rewards = rules.board, rules.mechanics.rewards
    shape = len(horizons), states_per_set(index.visited_sets).sum()

    def values_at(fp: float) -> Array:
        def build() -> Arrays:
            values = np.empty(shape, np.uint16)
            solve(index, fp, rewards, values, workers, progress)
            return {"values": values}

        key = f"values v{SOLVER_VERSION} {board} pits={rules.pits} {rewards} fp={fp!r} rungs={horizons}"
        return cached(key, ["values"], build)["values"]

    if len(fps) == 1:
        values = values_at(fps[0])[None]
    else:
        values = np.empty((len(fps), *shape), np.uint16)
        for candidate, fp in enumerate(fps):
            values[candidate] = values_at(fp)
    return Table(index, values, np.array(horizons), np.array([slip_chances(fp) for fp in fps]), rewards)


@lru_cache(maxsize=4)
def _load_index(board: Board, n_pits: int) -> StateIndex | None:
    def build() -> Arrays:
        return build_index(board, belief_model(Rules(size=board.size, pits=n_pits), (1.0,)))._asdict()

    try:
        return StateIndex(
            **cached(f"atlas v{SOLVER_VERSION} {board} pits={n_pits}", StateIndex._fields, build)
        )
    except TableTooLarge:
        return None

"""Getting the table of relaxed values for some rules: from memory, from the cache, or by solving it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from belief.model import belief_model
from planners.assumptions import fits_a_table
from planners.cache import Arrays, RecentArrays, cached
from planners.expectimax.table.relaxation.build_index import TableTooLarge, build_index
from planners.expectimax.table.relaxation.solve import SOLVER_VERSION, solve, stored_horizons
from planners.expectimax.table.relaxation.state_index import StateIndex
from wumpus import Rules
from wumpus.dynamics import RuleTables, rule_tables
from wumpus.jit.kernels import Array
from wumpus.jit.structs import Struct
from wumpus.rules import settings_except
from wumpus.support.progress import Progress

_recent = RecentArrays(2)


@dataclass(frozen=True)
class Table(Struct):
    """The relaxed value of every state, at some numbers of steps left."""

    states: StateIndex
    values: Array  # [fp candidate, state, stored horizon], in UNITS_PER_POINT
    horizons: Array  # [stored horizon]: steps left
    rules: RuleTables


def load_table(
    rules: Rules, fp_candidates: tuple[float, ...], workers: int, progress: Progress
) -> Table | None:
    """The table for these rules, with values for each fp candidate; None if no table fits them."""
    table = table_without_values(rules, fp_candidates)
    if table is None:
        return None
    horizons = stored_horizons(rules.max_steps, fp_candidates)
    key = f"values v{SOLVER_VERSION} {settings_except(rules, ('fp', 'max_steps'))} {horizons}"

    def values_at(fp: float) -> Array:
        def build() -> Arrays:
            return {"values": solve(table.states, rule_tables(rules, (fp,)), horizons, workers, progress)}

        return cached(f"{key} {fp!r}", ["values"], build)["values"]

    def values_of_all() -> Arrays:
        """The candidates' values, copied in one at a time: np.stack would hold them all twice."""
        values = values_at(fp_candidates[0])[None]
        if len(fp_candidates) > 1:
            values = np.broadcast_to(values, (len(fp_candidates), *values.shape[1:])).copy()
            for candidate in range(1, len(fp_candidates)):
                values[candidate] = values_at(fp_candidates[candidate])
        return {"values": values}

    values = _recent.get(f"{key} {fp_candidates}", values_of_all)["values"]
    return replace(table, values=values, horizons=np.array(horizons))


def table_without_values(rules: Rules, fp_candidates: tuple[float, ...]) -> Table | None:
    """A table that has only its states and their successors; None if no table fits these rules."""
    if not fits_a_table(rules, fp_candidates):
        return None
    index = _load_index(index_rules(rules))
    if index is None:
        return None
    return Table(index, np.empty((1, 0, 0), np.uint16), np.empty(0, int), rule_tables(rules, fp_candidates))


def index_rules(rules: Rules) -> Rules:
    """The standard game, with those of these rules' settings that the state index depends on."""
    return Rules(size=rules.size, pits=rules.pits or 0, random_start=rules.random_start)


@lru_cache(maxsize=4)
def _load_index(rules: Rules) -> StateIndex | None:
    """The state index, from the cache or built anew; None if it would have too many states."""

    def build() -> Arrays:
        return build_index(rules.board, belief_model(rules, (1.0,))).to_dict()

    key = f"index v{SOLVER_VERSION} {settings_except(rules, ())}"
    try:
        return StateIndex(**cached(key, StateIndex.names(), build))
    except TableTooLarge:
        return None

"""The search over a table, ready to run: its table, its value network, its settings and its memory."""

from __future__ import annotations

from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from belief import WumpusBelief
from planners.expectimax.action_values import action_values
from planners.expectimax.between_horizons import LEVELS_NEEDED
from planners.expectimax.decide import decide_many, evaluate
from planners.expectimax.leaves import ValueNetwork
from planners.expectimax.search import Settings, Stack, new_stack
from planners.heuristics.relaxation.table import Table, table_without_values
from planners.heuristics.value_network.features import SIDE, Maps, maps_of
from planners.heuristics.value_network.network import NO_NETWORK, read_network
from wumpus import Action, Rules
from wumpus.board import Size
from wumpus.presets import DEFAULT_PITS
from wumpus.support.jit import Array

# (fp, markdown, doubt markdown), for boards without the network.
_MARKDOWNS = (
    (0.0, 40, 30),
    (0.15, 50, 120),
    (1 / 3, 35, 100),
    (0.6, 55, 75),
    (0.8, 80, 25),
    (0.9, 80, 40),
    (0.97, 30, 20),
    (1.0, 0, 0),
)


class TablePlanner(NamedTuple):
    """A Planner whose fields are the first four arguments of the kernels in `decide`."""

    table: Table
    value_network: ValueNetwork
    settings: Settings
    stack: Stack

    @classmethod
    def of(cls, table: Table, belief: WumpusBelief, depth: int, high_effort: bool) -> TablePlanner:
        rules = belief.rules
        fitted = (rules.size, rules.pits) == (SIDE, DEFAULT_PITS)
        value_network = ValueNetwork(
            read_network() if fitted else NO_NETWORK, _maps_for(rules.size, rules.pits), 0.0, 0.0
        )
        settings = _settings(depth, high_effort)
        planner = cls(
            table,
            value_network,
            settings,
            new_stack(max(settings.depth, LEVELS_NEEDED), settings.merge_threshold),
        )
        return planner.assuming(float(np.mean(belief.fp_candidates)), rules)

    def twin(self) -> TablePlanner:
        return self._replace(stack=Stack(*map(np.empty_like, self.stack)))

    def assuming(self, fp: float, rules: Rules) -> TablePlanner:
        if len(self.value_network.network):
            return self  # it reads fp off the belief
        fps, *columns = zip(*_MARKDOWNS, strict=True)
        scale = min(rules.max_steps / 50, 1)  # in a shorter game, being told the square is worth less
        flat, doubt = (scale * float(np.interp(fp, fps, column)) for column in columns)
        return self._replace(
            value_network=self.value_network._replace(markdown=flat, doubt_markdown=doubt),
            settings=self.settings._replace(margin=flat / 2 + doubt / 6),
        )

    def think(self, components: Array, offsets: Array, steps_left: int, memories: Array) -> None:
        decide_many(*self, components, offsets, steps_left, memories)

    def is_exact(self, belief: WumpusBelief) -> bool:
        return belief.fp_candidates == (1,)

    def action_values(self, belief: WumpusBelief) -> dict[Action, float]:
        patient = self._replace(settings=self.settings._replace(clear_lead=np.inf))
        return action_values(partial(evaluate, *patient), partial(evaluate, *self), belief)


@lru_cache(maxsize=4)
def _maps_for(size: Size, pits: int) -> Maps:
    """Kept, since `action_values(belief)` makes a planner at every call."""
    table = table_without_values(Rules(size=size, pits=pits), 1.0)
    assert table
    return maps_of(table.states)


def _settings(depth: int, high_effort: bool) -> Settings:
    """Chosen with benchmarks/tune.py."""
    if high_effort:
        return Settings(depth + 2, merge_threshold=0.01, margin=20.0, cut=0.04, trust=0.8)
    return Settings(
        depth, merge_threshold=0.02, window=45.0, clear_lead=8.0, margin=15.0, cut=0.4 / depth, trust=0.7
    )

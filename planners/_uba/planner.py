"""The search over a table, ready to run: its table, its settings and its memory."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from belief import WumpusBelief
from planners._table.load import Table
from planners._uba.action_values import action_values
from planners._uba.decide import decide_many, evaluate
from planners._uba.exact import LEVELS_NEEDED
from planners._uba.search import Settings, Stack, new_stack
from wumpus import Action, Rules
from wumpus._jit import Array

# (fp, markdown, doubt markdown), chosen at the default depth with benchmarks/tune.py.
_TUNED = (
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
    """A Planner whose fields are the first three arguments of the kernels in `decide`."""

    table: Table
    settings: Settings
    stack: Stack

    @classmethod
    def of(cls, table: Table, belief: WumpusBelief, depth: int) -> TablePlanner:
        settings = tuned_settings(float(np.mean(belief._candidates)), belief.rules.max_steps, depth)
        return cls(table, settings, new_stack(max(depth, LEVELS_NEEDED), settings.grain))

    def twin(self) -> TablePlanner:
        return self._replace(stack=Stack(*map(np.empty_like, self.stack)))

    def assuming(self, fp: float, rules: Rules) -> TablePlanner:
        return self._replace(settings=tuned_settings(fp, rules.max_steps, self.settings.depth))

    def think(self, parts: Array, bounds: Array, steps_left: int, minds: Array) -> None:
        decide_many(*self, parts, bounds, steps_left, minds)

    def is_exact(self, belief: WumpusBelief) -> bool:
        return belief._candidates == (1,)

    def action_values(self, belief: WumpusBelief) -> dict[Action, float]:
        return action_values(partial(evaluate, *self), belief)


def tuned_settings(fp: float, max_steps: int, depth: int) -> Settings:
    fps, markdowns, doubt_markdowns = zip(*_TUNED, strict=True)
    scale = min(max_steps / 50, 1)  # in a shorter game, being told the square is worth less
    return Settings(
        depth,
        markdown=scale * float(np.interp(fp, fps, markdowns)),
        doubt_markdown=scale * float(np.interp(fp, fps, doubt_markdowns)),
        cut=0.2 / depth,
        grain=0.02,
    )

"""A search, ready to run: its table, its settings and its memory."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief import WumpusBelief
from planners._table.load import Table, load_table
from planners._uba.exact import LEVELS_NEEDED
from planners._uba.search import Settings, Stack, new_stack
from wumpus._work import Progress

DEFAULT_DEPTH = 2
MAX_DEPTH = 8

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


class Planner(NamedTuple):
    """The first three arguments of the kernels in `decide`."""

    table: Table
    settings: Settings
    stack: Stack

    def twin(self) -> Planner:
        """The same planner with memory of its own, for another thread."""
        return self._replace(stack=Stack(*map(np.empty_like, self.stack)))


def planner_for(belief: WumpusBelief, depth: int, workers: int, progress: Progress) -> Planner:
    table = load_table(belief.rules, belief._candidates, workers, progress)
    settings = tuned_settings(float(np.mean(belief._candidates)), belief.rules.max_steps, depth)
    return Planner(table, settings, new_stack(max(depth, LEVELS_NEEDED), settings.grain))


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

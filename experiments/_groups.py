"""Splitting a result table into the sets of trials that belong together."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd


class Group(NamedTuple):
    agent: str
    fp: float  # nan where the results do not say
    rows: pd.DataFrame

    @property
    def label(self) -> str:
        return self.agent if math.isnan(self.fp) else f"{self.agent}, fp {self.fp:.4g}"


def by_agent(table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """An agent with two sets of options counts as two."""
    for name, rows in table.groupby("agent", sort=False):
        if "options" in rows and rows["options"].nunique() > 1:
            yield from ((f"{name} {options}", part) for options, part in rows.groupby("options", sort=False))
        else:
            yield name, rows


def by_agent_and_fp(table: pd.DataFrame) -> list[Group]:
    return [
        Group(str(agent), float(fp), part)
        for agent, rows in by_agent(table)
        for fp, part in rows.groupby("fp", sort=False, dropna=False)
    ]

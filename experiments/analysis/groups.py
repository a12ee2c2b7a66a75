"""Splitting result tables by configuration, so that nothing mixes two games or counts a trial twice."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from experiments.analysis.configuration import (
    CONFIGURATION_COLUMNS,
    Configuration,
    fp_text,
    labels_of,
    worlds_name,
)
from experiments.analysis.statistics import Estimate, ratio_with_interval
from experiments.results.settings import CHANGES, DRAWN
from experiments.runner.results import n_decisions
from wumpus.jit.kernels import Array

_PLAY = ("score", "steps", "outcome", "actions", "world")
_MIN_COPIED_SCORES = 10  # where no seed is recorded, this many equal scores in a row are a copy


class Group(NamedTuple):
    configuration: Configuration
    label: str  # the agent's name, with what sets it apart from the other groups but for fp
    rows: pd.DataFrame

    @property
    def fp(self) -> float:
        return math.nan if self.configuration.fp is None else self.configuration.fp

    @property
    def title(self) -> str:
        return self.label if math.isnan(self.fp) else f"{self.label}, fp {fp_text(self.fp)}"

    @property
    def tries(self) -> int:
        return int(dict(self.configuration.options).get("tries", 1)) if "tries" in self.rows else 1

    def independent_scores(self) -> Array:
        """Each trial's; or under several tries, the mean of each world's."""
        scores = self.rows["score"].astype(float)
        if self.tries > 1:
            scores = scores.groupby(
                [_column(self.rows, "seed").array, self.rows["trial"].array // self.tries], dropna=False
            ).mean()
        return scores.to_numpy()

    def ms_per_decision(self) -> Estimate:
        """Over all its timed decisions. Trials differ in their number, so it is a ratio estimate."""
        timed = self.rows[_column(self.rows, "ms_per_decision").notna().to_numpy()]
        if timed.empty:
            return Estimate(*[math.nan] * len(Estimate._fields))
        counts = np.array(list(map(n_decisions, timed["actions"].fillna(""), timed["steps"])))
        return ratio_with_interval(timed["ms_per_decision"].to_numpy(float) * counts, counts)


def by_configuration(table: pd.DataFrame, file: str = "") -> list[Group]:
    """In the order of their first rows. `file` goes in a label if another file has the same configuration."""
    groups = [
        Group(configuration._replace(origin=(("file", file), ("run", f"run {number}"))), "", run)
        for configuration, rows in _split(table)
        for number, run in enumerate(_without_copies(configuration, rows), 1)
    ]
    return labelled(groups)


def groups_in_files(tables: Mapping[str, pd.DataFrame]) -> list[Group]:
    return labelled([group for name, table in tables.items() for group in by_configuration(table, name)])


def labelled(groups: Sequence[Group]) -> list[Group]:
    """With labels that show what differs among these groups."""
    labels = labels_of([group.configuration for group in groups])
    return [group._replace(label=label) for group, label in zip(groups, labels, strict=True)]


def chosen_groups(
    groups: Sequence[Group], name: str | None, fps: Sequence[float] | None = None
) -> list[Group]:
    """Those with this label, or else this agent, at any of these fps. None stands for all."""
    named = [each for each in groups if name in (None, each.label)]
    named = named or [each for each in groups if each.configuration.agent == name]
    exact = [each for each in named if not fps or each.fp in fps]
    near = [fp for fp in fps or () if all(each.fp != fp for each in exact)]
    return [
        each for each in named if not fps or each.fp in fps or any(abs(each.fp - fp) < 1e-4 for fp in near)
    ]


def world_keys(rows: pd.DataFrame) -> pd.DataFrame:
    """What decides each trial's world, given the rules. The seed is missing where the results do not say."""
    seeds, references, trials = (
        _column(rows, name).astype("Int64") for name in ("seed", "reference_seed", "trial")
    )
    return pd.DataFrame(
        {
            "seed": seeds.where(references.isna(), -1),
            "number": trials + references.fillna(0),
            "world": _column(rows, "world").fillna(""),
        }
    )


def _column(rows: pd.DataFrame, name: str) -> pd.Series:
    return rows[name] if name in rows else pd.Series(None, rows.index, object)


def _split(table: pd.DataFrame) -> Iterator[tuple[Configuration, pd.DataFrame]]:
    columns = {
        name: _column(table, name).reset_index(drop=True)
        for name in (*CONFIGURATION_COLUMNS, "seed", "world")
    }
    worlds = columns.pop("world").fillna("")
    # Given worlds bring their own sizes. Theseus's worlds are recorded too, with no seed, but are random.
    columns["given"] = (worlds != "") & columns["seed"].notna()
    columns["given"] &= (
        ~(columns["tries"].fillna(1) > 1) | (_column(table, "world_file").fillna("") != "").to_numpy()
    )
    changes = columns[CHANGES]
    is_drawn = changes.isin([each for each in changes.dropna().unique() if DRAWN in each])
    columns["size"] = columns["size"].where(~columns["given"] & ~is_drawn)
    settings = pd.DataFrame(columns)
    numbers = settings.groupby(list(settings), sort=False, dropna=False).ngroup().to_numpy()
    order = np.argsort(numbers, kind="stable")
    places: dict[Configuration, list[Any]] = {}
    for run in np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1) if len(table) else ():
        (first,) = settings.iloc[run[:1]].to_dict("records")
        row = {name: value for name, value in first.items() if not pd.isna(value)}
        if row["given"]:
            row["worlds"] = worlds_name(worlds.iloc[run].unique().tolist())
        places.setdefault(Configuration.of(row), []).append(run)
    for configuration, runs in places.items():
        yield configuration, table if len(places) == 1 else table.iloc[np.sort(np.concatenate(runs))]


def _without_copies(configuration: Configuration, rows: pd.DataFrame) -> list[pd.DataFrame]:
    """Trials that were joined twice count once. Other play of the same trials makes a run of its own."""
    if "trial" not in rows:
        return [rows]
    keys = world_keys(rows).reset_index(drop=True)
    keys["slips"] = _column(rows, "seed").array
    if not keys.duplicated().any():
        return [rows]
    by_trial = keys.groupby(list(keys), sort=False, dropna=False)
    repeats = by_trial.cumcount().to_numpy()
    plays = rows.reindex(columns=list(_PLAY)).reset_index(drop=True).assign(trial=by_trial.ngroup())
    seen, is_known = plays.duplicated().to_numpy(), (keys["seed"].notna() | (keys["world"] != "")).to_numpy()
    runs, n_copies = [repeats == 0], 0
    for run in (repeats == n for n in range(1, repeats.max() + 1)):
        if seen[run].all() and (is_known[run].all() or run.sum() >= _MIN_COPIED_SCORES):
            n_copies += run.sum()
        elif is_known[run].all():
            runs.append(run)
        else:
            runs[0] = runs[0] | run
    if n_copies:
        warnings.warn(
            f"{n_copies:,} rows of {configuration.agent} repeat trials; each counts once", stacklevel=2
        )
    return [rows[run] for run in runs]

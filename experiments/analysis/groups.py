"""Splitting result tables by configuration, so that nothing mixes two games or counts a trial twice.

A `Group` is one configuration's rows, with its label. Rows that repeat a trial with the same play are a copy,
and are dropped. Rows that repeat a trial with other play are a second run, and get a group of their own.
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from experiments.analysis.configuration import CONFIGURATION_COLUMNS, Configuration, labels_of, worlds_name
from experiments.analysis.formats import fp_text
from experiments.analysis.statistics import Estimate, ratio_with_interval, summarize_trials
from experiments.results.columns import CHANGES, DRAWN, KNOWN_LIST
from experiments.runner.known_worlds import WorldList
from experiments.runner.results import n_decisions
from wumpus.jit.kernels import Array

_PLAY = ("score", "steps", "outcome", "actions", "world")
_MIN_COPIED_SCORES = 10  # where no seed is recorded, this many equal scores in a row are a copy
_NEAR_FP = 1e-4  # so that --fp 0.3333 chooses 1/3


class Group(NamedTuple):
    """The trials of one configuration."""

    configuration: Configuration
    label: str  # the agent's name, with what sets it apart from the other groups but for fp
    rows: pd.DataFrame

    @property
    def fp(self) -> float:
        """The true fp, or NaN if the results do not record it."""
        return math.nan if self.configuration.fp is None else self.configuration.fp

    @property
    def title(self) -> str:
        """The label with the fp."""
        return self.label if math.isnan(self.fp) else f"{self.label}, fp {fp_text(self.fp)}"

    @property
    def tries(self) -> int:
        """How many trials in a row share a world."""
        return dict(self.configuration.options).get("tries", 1)

    def independent_scores(self) -> Array:
        """Return each trial's score; or under several tries, the mean score in each world."""
        if self.tries == 1:
            return self.rows["score"].to_numpy(float)
        trials = self.rows.reindex(columns=["seed", "trial", "score"])
        trials["world"] = trials["trial"] // self.tries
        return trials.groupby(["seed", "world"], dropna=False)["score"].mean().to_numpy(float)

    def summary(self) -> dict[str, Any]:
        """Return the figures of `summarize_trials`, after the label, the agent and fp."""
        outcomes = _column(self.rows, "outcome").value_counts().to_dict()
        figures = summarize_trials(self.rows["score"].to_numpy(float), outcomes, self.independent_scores())
        return {"label": self.label, "agent": self.configuration.agent, "fp": self.fp, **figures}

    def ms_per_decision(self) -> Estimate:
        """Return the mean time of its timed decisions. Trials differ in their number, so it is a ratio."""
        timed = self.rows[_column(self.rows, "ms_per_decision").notna().to_numpy()]
        if timed.empty:
            return Estimate(math.nan, math.nan, math.nan, math.nan)
        counts = np.array(list(map(n_decisions, timed["actions"].fillna(""), timed["steps"])))
        return ratio_with_interval(timed["ms_per_decision"].to_numpy(float) * counts, counts)


def by_configuration(table: pd.DataFrame, file: str = "") -> list[Group]:
    """Return the table's groups, in the order of their first rows.

    `file` goes in a label if the group is later set beside one of the same configuration from another file.
    """
    groups = []
    for configuration, rows in _split(with_known_worlds(table)):
        for number, run in enumerate(_runs_without_copies(rows, configuration.agent), 1):
            origin = ("file", file), ("run", f"run {number}")
            groups.append(Group(configuration._replace(origin=origin), "", run))
    return labelled(groups)


def with_known_worlds(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table with the list of known worlds in each row that names one, so that a row stands alone.

    The column is KNOWN_LIST. It is None in a row whose list the table no longer holds in full.
    """
    names = _column(table, "known_worlds").fillna("")
    if KNOWN_LIST in table or not (names != "").any():
        return table
    lists = {}
    for name in set(names.unique()) - {""}:
        cells = table[(names == name).to_numpy()].reindex(columns=["world", "more_known_worlds"]).fillna("")
        known = WorldList.recorded(cells["world"].unique(), cells["more_known_worlds"].unique())
        if known.name == name:
            lists[name] = known
    return table.assign(**{KNOWN_LIST: [lists.get(name) for name in names.tolist()]})


def groups_in_files(tables: Mapping[str, pd.DataFrame]) -> list[Group]:
    """Return the groups of several tables, which go by the names of their files."""
    return labelled([group for file, table in tables.items() for group in by_configuration(table, file)])


def labelled(groups: Sequence[Group]) -> list[Group]:
    """Return the groups with labels that show what differs among them."""
    labels = labels_of([group.configuration for group in groups])
    return [group._replace(label=label) for group, label in zip(groups, labels, strict=True)]


def chosen_groups(
    groups: Sequence[Group], name: str | None, fps: Sequence[float] | None = None
) -> list[Group]:
    """Return the groups with this label, or else this agent, at any of these fps. None stands for all."""
    named = [group for group in groups if name in (None, group.label)]
    if not named:
        named = [group for group in groups if group.configuration.agent == name]
    if not fps:
        return named
    unmatched = set(fps) - {group.fp for group in named}
    return [
        group for group in named if group.fp in fps or any(abs(group.fp - fp) < _NEAR_FP for fp in unmatched)
    ]


def world_keys(rows: pd.DataFrame) -> pd.DataFrame:
    """Return what decides each trial's world, given the rules: its `seed`, `number` and `world`.

    The reference's worlds all have the seed -1, and their own seed for a number. The seed is missing where
    the results do not record one.
    """
    seeds = _column(rows, "seed").astype("Int64")
    reference_seeds = _column(rows, "reference_seed").astype("Int64")
    return pd.DataFrame(
        {
            "seed": seeds.where(reference_seeds.isna(), -1),
            "number": _column(rows, "trial").astype("Int64") + reference_seeds.fillna(0),
            "world": _column(rows, "world").fillna(""),
        }
    )


def _column(rows: pd.DataFrame, name: str) -> pd.Series:
    """Return a column, with every cell missing if the table lacks it."""
    return rows[name] if name in rows else pd.Series(None, rows.index, object)


def _split(table: pd.DataFrame) -> Iterator[tuple[Configuration, pd.DataFrame]]:
    """Yield each configuration with its rows. Only one row of each seed's is read cell by cell."""
    if not len(table):
        return
    settings = _settings_of(table)
    worlds = _column(table, "world")
    numbers = settings.groupby(list(settings), sort=False, dropna=False).ngroup().to_numpy()
    order = np.argsort(numbers, kind="stable")
    positions: dict[Configuration, list[Array]] = {}
    for alike in np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1):
        (first,) = settings.iloc[alike[:1]].to_dict("records")
        row = {name: cell for name, cell in first.items() if not pd.isna(cell)}
        if row["is_given"]:
            row["worlds"] = worlds_name(worlds.iloc[alike].unique().tolist())
        positions.setdefault(Configuration.of(row), []).append(alike)
    for configuration, parts in positions.items():
        yield configuration, table if len(positions) == 1 else table.iloc[np.sort(np.concatenate(parts))]


def _settings_of(table: pd.DataFrame) -> pd.DataFrame:
    """Return each row's configuration columns and seed, and `is_given`: whether the user gave its world."""

    def column(name: str) -> pd.Series:
        return _column(table, name).reset_index(drop=True)

    settings = {name: column(name) for name in (*CONFIGURATION_COLUMNS, "seed")}
    # Random worlds are recorded too: Theseus's, which have no seed, and those that had several tries.
    is_tried_random = (settings["tries"].fillna(1) > 1) & (column("world_file").fillna("") == "")
    is_given = (column("world").fillna("") != "") & settings["seed"].notna() & ~is_tried_random
    changes = settings[CHANGES]
    is_drawn = changes.isin([text for text in changes.dropna().unique() if DRAWN in text])
    settings["size"] = settings["size"].where(~is_given & ~is_drawn)  # each trial has a size of its own
    return pd.DataFrame({**settings, "is_given": is_given})


def _runs_without_copies(rows: pd.DataFrame, agent: str) -> list[pd.DataFrame]:
    """Return one configuration's rows run by run. Trials that were joined twice count once."""
    if "trial" not in rows:
        return [rows]
    keys = world_keys(rows).reset_index(drop=True)
    keys["slips"] = _column(rows, "seed").array
    if not keys.duplicated().any():
        return [rows]

    by_trial = keys.groupby(list(keys), sort=False, dropna=False)
    n_earlier = by_trial.cumcount().to_numpy()  # rows of the same trial
    plays = rows.reindex(columns=list(_PLAY)).reset_index(drop=True).assign(trial=by_trial.ngroup())
    is_seen = plays.duplicated().to_numpy()
    has_known_world = (keys["seed"].notna() | (keys["world"] != "")).to_numpy()
    runs = [n_earlier == 0]
    n_copies = 0
    for repeat in range(1, n_earlier.max() + 1):
        run = n_earlier == repeat
        if is_seen[run].all() and (has_known_world[run].all() or run.sum() >= _MIN_COPIED_SCORES):
            n_copies += run.sum()
        elif has_known_world[run].all():
            runs.append(run)
        else:  # only the trials' numbers repeat, so these are further trials
            runs[0] = runs[0] | run
    if n_copies:
        warnings.warn(f"{n_copies:,} rows of {agent} repeat trials; each counts once", stacklevel=2)
    return [rows[run] for run in runs]

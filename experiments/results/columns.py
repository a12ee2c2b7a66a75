"""The result format: a row for each trial, which carries all that is needed to show that trial again.

`COLUMNS` lists the columns. Most are the same in all of a job's rows (`job_columns`), and the rest say how
one trial went (`trial_columns`). Each of the main settings of `Rules` has a column. Any other that was
changed is in `rule_changes`, so a new rule needs no edit here.
"""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import PurePath
from typing import Any

import numpy as np

from experiments import __version__
from experiments.results.csv_table import (
    CellReader,
    is_missing,
    read_flag,
    read_number,
    read_string,
    read_whole,
)
from experiments.runner.job import Job
from experiments.runner.known_worlds import SEPARATOR
from experiments.runner.results import FAILED, Results
from experiments.runner.worlds import world_text
from wumpus.board import Board, parse_size
from wumpus.presets import DEFAULT_GAME
from wumpus.rules import SETTINGS, Rules
from wumpus.settings import spelling
from wumpus.terms import OUTCOMES

FORMAT_VERSION = 5

COLUMN_OF = {name: "rules" if name == "game" else name for name in ("fp", "game", *SETTINGS)}  # by setting
CHANGES = "rule_changes"
DRAWN = '"size": "drawn"'  # among the changes, it says that the size column differs from trial to trial
KNOWN_LIST = "known_list"  # a column in memory only: see `analysis.groups.with_known_worlds`
WORLDS_DIGEST = "the worlds' digest"  # a journal has this in place of the world column

# The columns in order, each with its pandas type. An "Int64" and a "boolean" can be missing.
COLUMNS = {
    "agent": "str",
    "fp": "float64",
    "trial": "int64",
    "score": "int64",
    "steps": "int64",
    "outcome": "str",
    "actions": "str",
    "fp_estimate": "float64",
    "estimate_step": "Int64",
    "error": "str",
    "seed": "int64",
    "reference_seed": "Int64",
    "options": "str",
    "hide_fp": "bool",
    "rules": "str",
    "size": "str",
    "pits": "Int64",
    "max_steps": "int64",
    "random_start": "bool",
    "version": "str",
    "format_version": "int64",
    "pit_probability": "float64",
    "world": "str",
    "world_file": "str",
    "notes": "str",
    "agent_digest": "str",
    CHANGES: "str",
    "tries": "int64",
    "ms_per_decision": "float64",
    "belief_exact": "boolean",
    "known_worlds": "str",
    "more_known_worlds": "str",
}

Row = Mapping[str, Any]  # cells by column


# From a job to cells


def job_columns(job: Job) -> dict[str, Any]:
    """Return the cells that all of a job's rows share, unless `trial_columns` has that column too."""
    options = job.built_in.recorded_options(job.options) if job.built_in else dict(job.options)
    return {
        "agent": job.name,
        "seed": job.seed,
        "reference_seed": job.reference_seed,
        "options": json.dumps(options, sort_keys=True, default=_for_json),
        "hide_fp": job.hide_fp,
        **rules_columns(job.rules),
        "version": __version__,
        "format_version": FORMAT_VERSION,
        "world": "",
        "world_file": "",
        "agent_digest": job.agent_digest,
        "tries": job.tries,
        "known_worlds": job.known.name if job.known else "",
        "more_known_worlds": "",
    }


def trial_columns(job: Job, results: Results) -> dict[str, Any]:
    """Return the columns that differ from trial to trial, each with a cell for every trial of the chunk."""
    columns = {"trial": results.trials, **results.columns}
    if job.records_worlds:
        worlds = [job.given_world(trial) for trial in results.trials]
        columns["size"] = [str(Board.of(given.world.size)) for given in worlds]
        columns["world"] = [world_text(given.world) for given in worlds]
        columns["world_file"] = [
            PurePath(given.path).name.encode(errors="replace").decode() for given in worlds
        ]
    elif job.rules.size is None:
        columns["size"] = [str(job.rules_of(trial).board) for trial in results.trials]
    if job.more_known_worlds:  # shared out among the rows, since a spreadsheet would cut a long cell short
        shares = (job.more_known_worlds[trial :: job.trials] for trial in results.trials)
        columns["more_known_worlds"] = [SEPARATOR.join(share) for share in shares]
    return columns


def rules_columns(rules: Rules) -> dict[str, Any]:
    """Return the cells that record these rules. `rules_in` reads them back."""
    cells = {column: getattr(rules, name) for name, column in COLUMN_OF.items()}
    changes = dict(rules.changes)
    if rules.size is None:
        changes = {"size": spelling("size", None), **changes}
    else:
        cells["size"] = str(rules.board)
    cells[CHANGES] = json.dumps(changes) if changes else ""
    return cells


def digest_of(texts: Iterable[str]) -> str | None:
    """Return a short hash of the distinct texts, in their order, or None if they are all empty."""
    text = "\n".join(dict.fromkeys(texts)).strip()
    if not text:
        return None
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _for_json(option: object) -> object:
    return option.tolist() if isinstance(option, np.generic | np.ndarray) else repr(option)


# From cells back to values


def rules_in(row: Row) -> Rules:
    """Return the rules that a row records. Its missing cells must be left out."""
    settings = {name: row[column] for name, column in COLUMN_OF.items() if column in row}
    changes = changes_in(row)
    is_drawn = changes.pop("size", None)
    if is_drawn:
        settings["size"] = None
    optional = ("game", "pits" if "pit_probability" in settings else "pit_probability")
    for name in COLUMN_OF:
        if name not in settings and name not in optional:
            raise ValueError(f"these results do not record the {name}, so their trials cannot be replayed")
    if not is_drawn:
        settings["size"] = board_in(row).size
    settings["game"] = settings.get("game", DEFAULT_GAME).lower()
    return Rules(**settings | changes)


def board_in(row: Row) -> Board:
    """Return the board that a row's size column names."""
    text = str(row["size"])
    try:
        return Board.of(parse_size(text))
    except ValueError:
        raise ValueError(f"the size column is damaged: it has {text[:30]!r}") from None


def changes_in(row: Row) -> dict[str, Any]:
    """Return the settings in a row's rule_changes column, by name."""
    try:
        return dict(json.loads(row.get(CHANGES) or "{}"))
    except (ValueError, TypeError, RecursionError):
        raise ValueError(f"the {CHANGES} column is damaged: it has {row[CHANGES][:60]!r}") from None


def _read_outcome(cell: str, mark: str) -> str:
    known = (*OUTCOMES[1:], FAILED)
    outcome = cell.strip().lower()
    if outcome not in known:
        raise ValueError(f"it is none of {', '.join(map(str, known))}")
    return outcome


def _read_probability(setting: str, cell: str, mark: str) -> float:
    value = read_number(cell, mark)
    return value if math.isnan(value) else SETTINGS[setting].check(setting, value)


def _read_optional_flag(cell: str, mark: str) -> bool | None:
    return None if is_missing(cell) else read_flag(cell, mark)


_READER_OF_TYPE = {
    "str": read_string,
    "int64": read_whole,
    "float64": read_number,
    "bool": read_flag,
    "boolean": _read_optional_flag,
}

# How each column's cells are read from text.
CELL_READERS: dict[str, CellReader] = {
    **{name: _READER_OF_TYPE[kind.lower()] for name, kind in COLUMNS.items()},
    "outcome": _read_outcome,
    "fp": partial(_read_probability, "fp"),
    "pit_probability": partial(_read_probability, "pit_probability"),
    "estimate_step": read_number,  # see `migrations.estimate_step_type`
}

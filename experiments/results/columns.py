"""The result format: a row for each trial, which carries all that is needed to show that trial again."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any

import numpy as np

from experiments import __version__
from experiments.submissions.agent_loading import UserAgent
from experiments.runner.job import Job
from experiments.runner.language_model import uses_language_model
from experiments.runner.results import Results
from experiments.runner.worlds import world_text
from experiments.results.settings import CHANGES, COLUMN_OF, dtype_of, rules_columns
from planners.agents.language.agent import LOGISTICS
from wumpus.board import Board

FORMAT_VERSION = 4

# The columns in order, each with its pandas type. An "Int64", unlike an "int64", can be missing.
_SETTING_TYPES = {column: dtype_of(name) for name, column in COLUMN_OF.items()}
COLUMNS = {
    "agent": "str",
    "fp": _SETTING_TYPES["fp"],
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
    **{name: _SETTING_TYPES[name] for name in ("rules", "size", "pits", "max_steps", "random_start")},
    "version": "str",
    "format_version": "int64",
    "pit_probability": _SETTING_TYPES["pit_probability"],
    "world": "str",
    "world_file": "str",
    "notes": "str",
    "agent_digest": "str",
    CHANGES: "str",
    "tries": "int64",
    "ms_per_decision": "float64",
}

# The columns that each format added, and what they read as in the files from before it.
_ADDED_COLUMNS: dict[int, dict[str, Any]] = {
    2: {"pit_probability": None, "world": "", "world_file": "", "notes": ""},
    3: {"agent_digest": "", CHANGES: ""},
    4: {"tries": 1, "ms_per_decision": None},
}

# Options that built-in agents have gained, and how the agents played before they had them.
_ADDED_OPTIONS: dict[str, dict[str, Any]] = {
    "uba": {"effort": "normal"},
    "rla": {"effort": "normal"},
    "lba": {"thinking": None, "template": None, "extra": None},
}

# A spreadsheet runs a cell that starts with one of these as a formula, unless an apostrophe comes first.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def job_columns(job: Job) -> dict[str, Any]:
    """The columns that are the same in all of a job's rows, unless `trial_columns` has them too."""
    options = {
        name: value
        for name, value in job.options.items()
        if not (uses_language_model(job) and name in LOGISTICS)
    }
    return {
        "agent": job.name,
        "seed": job.seed,
        "reference_seed": job.reference_seed,
        "options": json.dumps(options, sort_keys=True, default=_plain),
        "hide_fp": job.hide_fp,
        **rules_columns(job.rules),
        "version": __version__,
        "format_version": FORMAT_VERSION,
        "world": "",
        "world_file": "",
        "agent_digest": job.source.digest if isinstance(job.source, UserAgent) else "",
        "tries": job.tries,
    }


def columns_added_since(version: int) -> dict[str, Any]:
    """What a file of this format may lack, with the values that its trials had."""
    added = (columns for since, columns in _ADDED_COLUMNS.items() if since > version)
    return {name: value for columns in added for name, value in columns.items()}


def with_later_options(agent: str, options: dict[str, Any]) -> dict[str, Any]:
    return dict(sorted((_ADDED_OPTIONS.get(agent, {}) | options).items()))


def digest_of(world_texts: Iterable[str]) -> str | None:
    text = "\n".join(dict.fromkeys(world_texts)).strip()
    return hashlib.sha256(text.encode()).hexdigest()[:16] if text else None


def trial_columns(job: Job, results: Results) -> dict[str, Any]:
    columns = {"trial": results.trials, **results.columns}
    if job.rules.size is None:
        columns["size"] = [str(job.rules_of(trial).board) for trial in results.trials]
    if job.records_worlds:
        given = [job.given_world(trial) for trial in results.trials]
        columns["size"] = [str(Board.of(each.world.size)) for each in given]
        columns["world"] = [world_text(each.world) for each in given]
        columns["world_file"] = [PurePath(each.path).name.encode(errors="replace").decode() for each in given]
    return columns


def escape_formula(text: str) -> str:
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def unescape_formula(text: str) -> str:
    return text[1:] if text.startswith("'") and text[1:].startswith(_FORMULA_STARTS) else text


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else repr(value)

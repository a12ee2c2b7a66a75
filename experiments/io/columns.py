"""The result format: a row for each trial, which carries all that is needed to show that trial again."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any

import numpy as np

from experiments import __version__
from experiments.runner.agent_loading import UserAgent
from experiments.runner.job import Job
from experiments.runner.language_model import uses_language_model
from experiments.runner.results import Results, Trial
from experiments.runner.worlds import world_text
from planners.agents.language.agent import LOGISTICS
from wumpus import Rules
from wumpus.board import Board

FORMAT_VERSION = 3

# Each column's pandas type. An "Int64", unlike an "int64", can be missing.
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
}

# What the rows of earlier formats read as. Format 2 added the first four, and format 3 the last.
ADDED_COLUMNS = {"pit_probability": None, "world": "", "world_file": "", "notes": "", "agent_digest": ""}

# Options that built-in agents have gained, and how the agents played before they had them.
_ADDED_OPTIONS: dict[str, dict[str, Any]] = {
    "uba": {"effort": "normal"},
    "rla": {"effort": "normal"},
    "lba": {"thinking": None},
}

TRIAL_COLUMNS = ("trial", *Trial._fields)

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
    }


def rules_columns(rules: Rules) -> dict[str, Any]:
    return {
        "fp": rules.fp,
        "rules": rules.game,
        "size": str(rules.board),
        "pits": rules.pits,
        "pit_probability": rules.pit_probability,
        "max_steps": rules.max_steps,
        "random_start": rules.random_start,
    }


def with_later_options(agent: str, options: dict[str, Any]) -> dict[str, Any]:
    return dict(sorted((_ADDED_OPTIONS.get(agent, {}) | options).items()))


def digest_of(world_texts: Iterable[str]) -> str | None:
    text = "\n".join(dict.fromkeys(world_texts)).strip()
    return hashlib.sha256(text.encode()).hexdigest()[:16] if text else None


def trial_columns(job: Job, results: Results) -> dict[str, Any]:
    columns = {"trial": results.trials, **results.columns}
    if job.worlds:
        given = [job.given_world(trial) for trial in results.trials]
        columns["size"] = [str(Board.of(each.world.size)) for each in given]
        columns["world"] = [world_text(each.world) for each in given]
        columns["world_file"] = [PurePath(each.path).name.encode(errors="replace").decode() for each in given]
    return columns


def shield_text(text: str) -> str:
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def unshield_text(text: str) -> str:
    return text[1:] if text.startswith("'") and text[1:].startswith(_FORMULA_STARTS) else text


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else repr(value)

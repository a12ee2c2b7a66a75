"""The result format: a row for each trial, which carries all that is needed to play that trial again."""

from __future__ import annotations

import json
from typing import Any

import numpy as np

from experiments._job import Job
from experiments._play import Results
from wumpus._jit import Array
from wumpus._rules import board_of
from wumpus._terms import OUTCOMES

FORMAT_VERSION = 1

COLUMNS: dict[str, type] = {
    "agent": str,
    "fp": float,
    "trial": int,
    "score": int,
    "steps": int,
    "outcome": str,
    "seed": int,
    "options": str,
    "hide_fp": bool,
    "rules": str,
    "size": str,
    "pits": int,
    "max_steps": int,
    "random_start": bool,
    "format_version": int,
}

# A spreadsheet runs a cell that starts with one of these as a formula, unless an apostrophe comes first.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")

_OUTCOME_NAMES = np.array(OUTCOMES, object)


def job_columns(job: Job) -> dict[str, Any]:
    """The columns that are the same in all of a job's rows."""
    return {
        "agent": job.name,
        "fp": job.rules.fp,
        "seed": job.seed,
        "options": json.dumps(dict(job.options), sort_keys=True, default=_plain),
        "hide_fp": job.hide_fp,
        "rules": "standard",
        "size": str(board_of(job.rules)),
        "pits": job.rules.pits,
        "max_steps": job.rules.max_steps,
        "random_start": job.rules.random_start,
        "format_version": FORMAT_VERSION,
    }


def trial_columns(results: Results) -> dict[str, Array]:
    return {
        "trial": np.arange(results.trials.start, results.trials.stop, dtype=np.int64),
        "score": results.scores,
        "steps": results.steps,
        "outcome": _OUTCOME_NAMES[results.outcomes],
    }


def shield_text(text: str) -> str:
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def unshield_text(text: str) -> str:
    return text[1:] if text.startswith("'") and text[1:].startswith(_FORMULA_STARTS) else text


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else repr(value)

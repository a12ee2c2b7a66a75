"""All that is known of files in earlier formats, so that they open as if they had been written today.

A format only ever adds columns, and a release only ever adds options. So a migration fills in what was added
since, with the values by which the old trials were played.
"""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from experiments.results.columns import CHANGES, COLUMNS, WORLDS_DIGEST
from experiments.runner.results import Failure
from wumpus.support.files import decode_text

if TYPE_CHECKING:
    import pandas as pd

# The columns that each format added, and what they read as in the files from before it.
_ADDED_COLUMNS: dict[int, dict[str, Any]] = {
    2: {"pit_probability": None, "world": "", "world_file": "", "notes": ""},
    3: {"agent_digest": "", CHANGES: ""},
    4: {"tries": 1, "ms_per_decision": None},
    5: {"belief_exact": None, "known_worlds": "", "more_known_worlds": ""},
}

# Options that built-in agents have gained, and how the agents played before they had them.
_ADDED_OPTIONS: dict[str, dict[str, Any]] = {
    "uba": {"effort": "normal"},
    "rla": {"effort": "normal"},
    "lba": {"thinking": None, "template": None, "extra": None},
}

# What an older journal leaves out of a job's settings, and of a chunk of its trials.
_ADDED_SETTINGS = {"pit_probability": None, WORLDS_DIGEST: None, CHANGES: "", "tries": 1, "known_worlds": ""}
_ADDED_TRIAL_FIELDS = {"notes": "", "ms_per_decision": math.nan, "belief_exact": None}

# How a failed trial's error began in a journal of version 1, which had no other record of its kind.
_FAILURE_PREFIXES = {
    "could not start": Failure.NO_START,
    "ran past the time limit": Failure.TIME_LIMIT,
    "passed the memory limit": Failure.MEMORY_LIMIT,
    "ended its process": Failure.PROCESS_ENDED,
    "not played": Failure.FORFEIT,
}

FILE_DIGEST = "agent file's digest"  # journals of formats 1 and 2 have this setting in place of agent_digest


# Result files


def upgraded_table(table: pd.DataFrame, version: int) -> pd.DataFrame:
    """Return a table of this format version with the columns that were added since."""
    added = {
        name: value
        for since, columns in _ADDED_COLUMNS.items()
        for name, value in columns.items()
        if since > version and name not in table
    }
    if not added:
        return table
    return table.assign(**added).astype({name: COLUMNS[name] for name in added})


def upgraded_options(agent: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Return an agent's recorded options with those that it has gained since, sorted by name."""
    return dict(sorted({**_ADDED_OPTIONS.get(agent, {}), **options}.items()))


def estimate_step_type(values: Iterable[float]) -> str:
    """Return the pandas type for an estimate_step column. Formats 1 and 2 stored any number in it."""
    if all(math.isnan(value) or (abs(value) < 2**53 and value % 1 == 0) for value in values):
        return COLUMNS["estimate_step"]
    return "float64"


# Journals


def upgraded_settings(saved: Mapping[str, Any], agent: str) -> dict[str, Any]:
    """Return one job's settings from a journal, with the settings and options that were added since."""
    options = upgraded_options(agent, json.loads(saved.get("options") or "{}"))
    return {**_ADDED_SETTINGS, **saved, "options": json.dumps(options)}


def upgraded_chunk(columns: Mapping[str, list[Any]]) -> dict[str, list[Any]]:
    """Return the columns of a chunk of trials from a journal, with those that were added since."""
    n_trials = len(columns["score"])
    return {**{name: [value] * n_trials for name, value in _ADDED_TRIAL_FIELDS.items()}, **columns}


def failures_in(errors: Sequence[str], first_trial: int) -> dict[int, Failure]:
    """Return each failed trial's kind, by its number, from an error column that begins at `first_trial`."""
    failures = {}
    for number, error in enumerate(errors, first_trial):
        if error:
            kinds = (kind for prefix, kind in _FAILURE_PREFIXES.items() if error.startswith(prefix))
            failures[number] = next(kinds, Failure.ERROR)
    return failures


def old_file_digests(source: bytes) -> list[str]:
    """Return what `FILE_DIGEST` may be for an agent's source. The second is for a file in UTF-16."""
    return [hashlib.sha256(data).hexdigest()[:16] for data in (source, decode_text(source).encode())]

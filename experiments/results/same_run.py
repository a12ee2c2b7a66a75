"""Whether a saved run had the same settings and code as the run that would resume it."""

from __future__ import annotations

import hashlib
import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from experiments.results.columns import digest_of, job_columns, with_later_options
from experiments.submissions.agent_loading import UserAgent
from experiments.runner.job import Job
from experiments.runner.worlds import world_text
from experiments.results.settings import CHANGES
from wumpus.support.files import decode_text

WORLDS = "the worlds' digest"
_FILE_DIGEST = "agent file's digest"

# What an older journal leaves out, and what may change between a run and its resumption.
_UNRECORDED = {"pit_probability": None, WORLDS: None, CHANGES: "", "tries": 1}
_NOT_COMPARED = ("version", "format_version", "agent_digest", _FILE_DIGEST)

_log = logging.getLogger("experiments")


def settings_of(job: Job) -> dict[str, Any]:
    """Which worlds are played, and in what order, matters; what their files are called does not."""
    worlds = digest_of(world_text(given.world) for given in job.worlds[: job.trials // job.tries])
    limits = {"trials": job.trials, "time_limit": job.time_limit, "memory_limit": job.memory_limit}
    return job_columns(job) | {WORLDS: worlds, "timing": job.timing} | limits


def refuse_other_settings(path: Path, saved: Sequence[dict[str, Any]], jobs: Sequence[Job]) -> None:
    """Compare each job's settings, as far as they were saved."""
    advice = f"cannot resume from {path}: it was made with other settings"
    if len(saved) != len(jobs):
        raise ValueError(f"{advice} ({len(saved)} configurations, not {len(jobs)})")
    for then, job in zip(saved, jobs, strict=True):
        now, then = settings_of(job), _UNRECORDED | then
        then["options"] = json.dumps(with_later_options(job.name, json.loads(then.get("options") or "{}")))
        for name, value in then.items():
            if value != now.get(name) and name not in _NOT_COMPARED:
                raise ValueError(f"{advice} ({name} was {value}, not {now.get(name)})")
        if isinstance(job.source, UserAgent):
            _refuse_other_code(path, then, job.source)


def _refuse_other_code(path: Path, saved: dict[str, Any], agent: UserAgent) -> None:
    if saved.get("agent_digest"):
        is_edited = saved["agent_digest"] != agent.digest
    else:
        is_edited = bool(saved.get(_FILE_DIGEST)) and saved[_FILE_DIGEST] not in _file_digests(
            agent.source or b""
        )
        unchecked = f"the modules that {agent.name} imports" if saved.get(_FILE_DIGEST) else agent.name
        _log.warning("%s does not record the code of %s, so an edit to it goes unnoticed.", path, unchecked)
    if is_edited:
        raise ValueError(
            f"cannot resume from {path}: {agent.name}, or a module that it imports from its folder, has been "
            "edited since; undo the edit, or run without --resume"
        )


def _file_digests(source: bytes) -> list[str]:
    """Journals of result formats 1 and 2 hold one of these: the second for a file in UTF-16."""
    return [hashlib.sha256(each).hexdigest()[:16] for each in (source, decode_text(source).encode())]

# MOVED: a stand-in until experiments/results/migrations.py has these
import hashlib
import json
import math

from experiments.results.columns import with_later_options
from experiments.runner.results import Failure
from wumpus.support.files import decode_text

WORLDS_DIGEST = "the worlds' digest"
FILE_DIGEST = "agent file's digest"
_PREFIXES = {
    "could not start": Failure.NO_START,
    "ran past the time limit": Failure.TIME_LIMIT,
    "passed the memory limit": Failure.MEMORY_LIMIT,
    "ended its process": Failure.PROCESS_ENDED,
    "not played": Failure.FORFEIT,
}


def failures_in(errors, first):  # type: ignore
    return {
        number: next((kind for text, kind in _PREFIXES.items() if error.startswith(text)), Failure.ERROR)
        for number, error in enumerate(errors, first)
        if error
    }


def upgraded_settings(saved, agent):  # type: ignore
    options = json.dumps(with_later_options(agent, json.loads(saved.get("options") or "{}")))
    added = {"pit_probability": None, WORLDS_DIGEST: None, "rule_changes": "", "tries": 1}
    return {**added, **saved, "options": options}


def upgraded_chunk(columns):  # type: ignore
    n = len(columns["score"])
    return {"notes": [""] * n, "ms_per_decision": [math.nan] * n, **columns}


def old_file_digests(source):  # type: ignore
    return [hashlib.sha256(data).hexdigest()[:16] for data in (source, decode_text(source).encode())]

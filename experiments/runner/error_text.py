"""An agent's exception in words: one line for the error column, and a traceback through its own code."""

from __future__ import annotations

import json
import os
import re
import sysconfig
import traceback
from pathlib import Path

from experiments.runner.limits import Overran
from experiments.runner.results import DIED, MISCONFIGURED, OUTAGE
from experiments.submissions.agent_loading import SUBMISSION_PREFIX
from experiments.submissions.program import ProgramEnded
from experiments.submissions.protocols import IllegalAction
from planners import ModelError
from wumpus.jit.cache import LAYERS

_MAX_ERROR_LENGTH = 500
_MAX_FRAMES = 12
_NOT_USERS = (
    *(f"{Path(__file__).parents[2] / layer}{os.sep}" for layer in LAYERS),
    *(sysconfig.get_path(libraries) for libraries in ("stdlib", "purelib")),
    "<frozen",
)
_PYTHON_2 = re.compile(
    r"Missing parentheses in call to|exception types must be parenthesized|^TabError"
    r"|'(xrange|raw_input|unicode|basestring|long|cmp)' is not defined"
    r"|attribute '(has_key|iteritems|itervalues|iterkeys|maxint)'"
    r"|module named '(Queue|sets|cPickle|StringIO)'"
)


def describe_failure(error: BaseException) -> str:
    """The rest of a sentence that begins with the agent's name."""
    if isinstance(error, ModelError):
        return f"{MISCONFIGURED if isinstance(error, ValueError) else OUTAGE}{error}"
    if isinstance(error, ProgramEnded):
        return f"{DIED} with status {error}"
    return str(error) if isinstance(error, IllegalAction | Overran) else f"raised {describe(error)}"


def describe(error: BaseException) -> str:
    """The error on one line, with the last place in the user's own code that it passed through."""
    place = "".join(f" at {each.filename}, line {each.lineno}" for each in _users_frames(error)[-1:])
    text = " ".join(f"{type(error).__name__}: {error}".removesuffix(": ").split())[:_MAX_ERROR_LENGTH]
    place += "; this looks like Python 2, and only Python 3 is played" * bool(_PYTHON_2.search(text))
    return "".join(char if char.isprintable() else "?" for char in _relative(text + place))


def traceback_notes(error: BaseException) -> str:
    """For the notes column. It is empty if none of the user's code is involved."""
    frames = _users_frames(error)
    if isinstance(error, ModelError) or not (frames or isinstance(error, SyntaxError)):
        return ""
    ending = [f"It {error} here."] if isinstance(error, Overran) else traceback.format_exception_only(error)
    lines = ["Traceback (most recent call last):\n", *traceback.format_list(frames[-_MAX_FRAMES:]), *ending]
    return json.dumps({"traceback": _relative("".join(each[: 2 * _MAX_ERROR_LENGTH] for each in lines))})


def _users_frames(error: BaseException) -> list[traceback.FrameSummary]:
    return [
        each for each in traceback.extract_tb(error.__traceback__) if not each.filename.startswith(_NOT_USERS)
    ]


def _relative(text: str) -> str:
    """A submission plays in a temporary folder, whose name would differ from run to run."""
    folders = [each for each in (Path.cwd(), *Path.cwd().parents) if each.name.startswith(SUBMISSION_PREFIX)]
    return text.replace(f"{folders[0]}{os.sep}", "") if folders else text

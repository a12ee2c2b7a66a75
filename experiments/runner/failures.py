"""An agent that fails: interrupting it, the failure in words, and what the run does about it.

A failure becomes a trial's result, with one line for the error column and a traceback through the user's own
code. Without `keep_going` that trial ends the run, with a message that says how to replay it. With
`keep_going` the run goes on, until the `FailurePolicy` sees no point in playing the agent any further.
"""

from __future__ import annotations

import json
import os
import re
import signal
import sysconfig
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from experiments.isolation.working_copy import SUBMISSION_PREFIX
from experiments.runner.flags import rules_flags
from experiments.runner.job import Job
from experiments.runner.results import Failure, Results, Trial, failed_trial
from experiments.submissions.actions import IllegalAction
from experiments.submissions.program import ProgramEnded, ProgramFailed
from experiments.submissions.user_agent import UserAgent
from planners import ModelError
from planners.llm.exchange import ModelMisconfigured, ModelUnavailable
from wumpus import Action
from wumpus.jit.cache import LAYERS
from wumpus.support.text import command_line, printable

# Each hang costs the time limit and a new process, so an agent that always hangs is not played on.
MAX_LOSSES_IN_A_ROW = 5

_FORFEITS_IN_A_CHUNK = 20_000
_MAX_ERROR_LENGTH = 500
_MAX_FRAMES = 12
_MAX_DETAILS_LENGTH = 20_000

# A frame whose file begins with one of these is not in the user's own code.
_LIBRARY_PATHS = (
    *(f"{Path(__file__).parents[2] / layer}{os.sep}" for layer in LAYERS),
    sysconfig.get_path("stdlib"),
    sysconfig.get_path("purelib"),
    "<frozen",
)
_SIGNS_OF_PYTHON_2 = re.compile(
    r"Missing parentheses in call to|exception types must be parenthesized|^TabError"
    r"|'(xrange|raw_input|unicode|basestring|long|cmp)' is not defined"
    r"|attribute '(has_key|iteritems|itervalues|iterkeys|maxint)'"
    r"|module named '(Queue|sets|cPickle|StringIO)'"
)


class AgentError(RuntimeError):
    """An agent raised, returned no action, ran out of time or memory, or ended its process.

    In a run, the message names the trial and the step, and says how to replay that trial.
    """


# Interrupting an agent whose time is up. Its worker's parent keeps the time, and sends the signal.

TIME_IS_UP = getattr(signal, "SIGXCPU", None)  # Windows has none, so there the parent kills the worker


class OutOfTime(BaseException):
    """Raised wherever the agent is when its time is up, so that the traceback shows where it hung."""


@contextmanager
def interruptible() -> Iterator[None]:
    """Raise OutOfTime in the block when the signal TIME_IS_UP comes. It works only on the main thread."""
    if TIME_IS_UP is None:
        yield
        return
    interruptions: list[OutOfTime] = []

    def interrupt(*_: object) -> None:
        interruptions.append(OutOfTime("ran past the time limit"))
        raise interruptions[-1]

    previous = signal.signal(TIME_IS_UP, interrupt)
    try:
        yield
    finally:
        signal.signal(TIME_IS_UP, previous)
        if interruptions:  # even if the agent caught it
            raise interruptions[0]


# A failure in words


def trial_ended_by(error: BaseException, actions: Sequence[Action] = ()) -> Trial:
    """The result of a trial that this exception ended after these actions."""
    if isinstance(error, ModelError):  # never scored, so its text is only for the message that ends the run
        kind = Failure.MODEL_MISCONFIGURED if isinstance(error, ValueError) else Failure.MODEL_UNAVAILABLE
        return failed_trial(kind, str(error), actions)
    return failed_trial(_kind_of(error), describe_failure(error), actions, _traceback_notes(error))


def not_started(cause: str | BaseException) -> Trial:
    """The result of every trial of an agent that cannot be built."""
    if isinstance(cause, str):
        return failed_trial(Failure.NO_START, f"could not start: {cause}")
    line = describe_failure(cause) if isinstance(cause, ProgramFailed) else _on_one_line(cause)
    return not_started(line)._replace(notes=_traceback_notes(cause))


def describe_failure(error: BaseException) -> str:
    """What an agent did, as the rest of a sentence that begins with its name."""
    if isinstance(error, IllegalAction | OutOfTime | ProgramEnded):
        return str(error)
    if isinstance(error, ProgramFailed):
        return printable(_without_temporary_folder(str(error))[:_MAX_ERROR_LENGTH])
    return f"raised {_on_one_line(error)}"


def _kind_of(error: BaseException) -> Failure:
    if isinstance(error, ProgramEnded):
        return Failure.PROCESS_ENDED
    if isinstance(error, OutOfTime):
        return Failure.TIME_LIMIT
    return Failure.ERROR


def _on_one_line(error: BaseException) -> str:
    """An exception's type and message, with the last place in the user's own code that it passed through."""
    message = f"{type(error).__name__}: {error}".removesuffix(": ")
    message = " ".join(message.split())[:_MAX_ERROR_LENGTH]
    line = message
    if frames := _users_frames(error):
        line += f" at {frames[-1].filename}, line {frames[-1].lineno}"
    if _SIGNS_OF_PYTHON_2.search(message):
        line += "; this looks like Python 2, and only Python 3 is played"
    return printable(_without_temporary_folder(line))


def _traceback_notes(error: BaseException) -> str:
    """A traceback through the user's code, as JSON for the notes column; empty if none of it is involved."""
    if isinstance(error, ProgramFailed) and error.details:
        return json.dumps({"traceback": _without_temporary_folder(error.details)[:_MAX_DETAILS_LENGTH]})
    frames = _users_frames(error)
    if isinstance(error, ModelError) or not (frames or isinstance(error, SyntaxError)):
        return ""
    entries = ["Traceback (most recent call last):\n", *traceback.format_list(frames[-_MAX_FRAMES:])]
    if isinstance(error, OutOfTime):
        entries.append(f"It {error} here.")
    else:
        entries += traceback.format_exception_only(error)
    text = "".join(entry[: 2 * _MAX_ERROR_LENGTH] for entry in entries)
    return json.dumps({"traceback": _without_temporary_folder(text)})


def _users_frames(error: BaseException) -> list[traceback.FrameSummary]:
    frames = traceback.extract_tb(error.__traceback__)
    return [frame for frame in frames if not frame.filename.startswith(_LIBRARY_PATHS)]


def _without_temporary_folder(text: str) -> str:
    """Drop from paths the folder in which a submission plays, whose name differs from run to run."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        if folder.name.startswith(SUBMISSION_PREFIX):
            return text.replace(f"{folder}{os.sep}", "")
    return text


# Going on after failures


class FailurePolicy:
    """Decides when an agent forfeits the rest of its trials.

    It reviews a job's trials in order, so its verdict depends on neither the workers nor a resume.

    Attributes:
        next_trial: The first trial that it has not seen.
        forfeit: The result of every trial from there on, once there is no point in playing them.
    """

    def __init__(self, job: Job) -> None:
        self._n_trials = job.trials
        self._losses_in_a_row = 0
        self.next_trial = 0
        self.forfeit: Trial | None = None

    def review(self, results: Results) -> None:
        """Take in the job's next chunk."""
        self.next_trial = results.trials.stop
        if not results.failures:
            self._losses_in_a_row = 0
            return
        for trial in results.rows():
            self._losses_in_a_row = self._losses_in_a_row + 1 if trial.lost_process else 0
            if trial.failure is Failure.NO_START:
                self.forfeit = trial
            elif self._losses_in_a_row == MAX_LOSSES_IN_A_ROW:
                cause = f"passed a limit or ended its process in {MAX_LOSSES_IN_A_ROW} trials in a row"
                self.forfeit = failed_trial(Failure.FORFEIT, f"not played: the agent {cause}")

    def forfeited_chunks(self) -> Iterator[Results]:
        """The results of the trials that the agent has forfeited, if any."""
        if self.forfeit is None:
            return
        for first in range(self.next_trial, self._n_trials, _FORFEITS_IN_A_CHUNK):
            yield Results.of(first, [self.forfeit] * min(_FORFEITS_IN_A_CHUNK, self._n_trials - first))


# Ending the run


def ends_the_run(job: Job, trial: Trial) -> bool:
    """Whether the run stops at this trial, and leaves it unscored."""
    if trial.failure is None:
        return False
    return trial.is_model_fault or not job.keep_going


def error_for(job: Job, number: int, trial: Trial) -> Exception:
    """The exception that ends a run at a failed trial, which has this number."""
    if trial.failure is Failure.NO_START:
        return ValueError(f"{job.name} {trial.error}")
    if trial.failure is Failure.MODEL_MISCONFIGURED:
        return ModelMisconfigured(trial.error)
    if trial.failure is Failure.MODEL_UNAVAILABLE:
        return ModelUnavailable(f"{trial.error}. Trial {number} is not scored")

    place = f"trial {number}" if trial.lost_process else f"trial {number}, step {trial.steps}"
    has_unsaved_world = job.worlds and not job.given_world(number).path
    if callable(job.source) or has_unsaved_world:
        replay = f"play the agent in {_replay_call(job, number)}"
    else:
        replay = _replay_command(job, number)
    return AgentError(f"in {place}, {job.name} {trial.error}\nTo replay it: {replay}")


def _replay_call(job: Job, number: int) -> str:
    """The Python call that returns a trial's game."""
    arguments = [str(job.rules_of(number)), f"seed={job.seed}", f"trial={number}"]
    if job.reference_seed is not None:
        arguments.append(f"reference_seed={job.reference_seed}")
    if job.worlds:
        arguments.append(f"world={job.given_world(number).world!r}")
    return f"experiments.trial_game({', '.join(arguments)})"


def _replay_command(job: Job, number: int) -> str:
    """The command that shows a trial board by board."""
    agent = job.source.spec if isinstance(job.source, UserAgent) else job.name
    words = ["python", "-m", "experiments.run", "--agent", agent]
    for name, value in job.options.items():
        words += ["--set", f"{name}={_option_text(value)}"]
    words += [*rules_flags(job.rules_of(number)), "--seed", str(job.seed)]
    if job.hide_fp:
        words.append("--hide-fp")
    if job.worlds:
        given = job.given_world(number)
        words += ["--world", given.path]
        if given.orientation:
            words += ["--orientation", given.orientation]
    if job.reference_seed is not None:
        words += ["-r", str(job.reference_seed)]
    if job.tries > 1:
        words += ["--tries", str(job.tries)]
    return command_line([*words, "--show", str(number)])


def _option_text(value: object) -> str:
    """An option's value as --set reads it: as JSON, unless it is text that can go without quotes.

    Quotes within an argument cannot be written so that both of Windows's shells pass them on.
    """
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, str) and value == printable(value).strip() and value not in ("True", "False"):
        try:
            json.loads(value)
        except ValueError:
            return value
    return json.dumps(value, default=str)

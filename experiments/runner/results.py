"""The result of a trial, and of a chunk of consecutive trials.

A chunk is held as columns, which is how a batch of games produces it and how files store it. A trial's
actions are recorded as letters, so that it can be shown again without its agent.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple

from wumpus import Action

# A letter for each action. NO_OPs at the end of a trial are left off, since the step count implies them.
LETTERS = "FLRGSNDC"
NO_OP_LETTER = LETTERS[Action.NO_OP]
_ACTION_OF_LETTER = dict(zip(LETTERS, Action, strict=True))

FAILED = "error"  # the outcome of a trial in which the agent failed
FAILURE_SCORE = -1000

MAX_NOTES = 1_000_000  # characters


class Failure(Enum):
    """Why a trial was not played to its end. Journals store these values."""

    NO_START = "no_start"  # the agent could not be built
    ERROR = "error"  # it raised an exception, or returned no action
    TIME_LIMIT = "time_limit"
    MEMORY_LIMIT = "memory_limit"
    PROCESS_ENDED = "process_ended"
    FORFEIT = "forfeit"  # it had lost its process too often to be played on
    MODEL_UNAVAILABLE = "model_unavailable"
    MODEL_MISCONFIGURED = "model_misconfigured"


class Trial(NamedTuple):
    """How one game went. Every field but `failure` is a column of the results."""

    score: int
    steps: int
    outcome: str
    actions: str
    fp_estimate: float = math.nan
    estimate_step: float = math.nan
    error: str = ""  # the rest of a sentence that begins with the agent's name
    notes: str = ""  # as JSON: the agent's `trial_notes`, or the traceback of its error
    ms_per_decision: float = math.nan
    belief_exact: bool | None = None  # whether the agent's belief stayed exact; None if it shows none
    failure: Failure | None = None

    @property
    def is_model_fault(self) -> bool:
        """Whether a language model's service failed. Such a trial is never scored."""
        return self.failure in (Failure.MODEL_UNAVAILABLE, Failure.MODEL_MISCONFIGURED)

    @property
    def lost_process(self) -> bool:
        """Whether the agent hung, outgrew its memory or exited."""
        return self.failure in (Failure.TIME_LIMIT, Failure.MEMORY_LIMIT, Failure.PROCESS_ENDED)


TRIAL_COLUMNS = tuple(name for name in Trial._fields if name != "failure")


@dataclass(frozen=True)
class Results:
    """A chunk of consecutive trials.

    Attributes:
        first: The number of its first trial.
        columns: A list for each of TRIAL_COLUMNS.
        failures: The kind of failure of each trial that failed, by the trial's number.
        opened_files: The files that the agent's process opened, and for each whether it wrote to it.
    """

    first: int
    columns: dict[str, list[Any]]
    failures: dict[int, Failure] = field(default_factory=dict)
    opened_files: dict[str, bool] = field(default_factory=dict)

    @classmethod
    def of(cls, first: int, trials: Sequence[Trial], opened_files: dict[str, bool] | None = None) -> Results:
        """The chunk of these trials, of which there is at least one."""
        by_field = dict(zip(Trial._fields, zip(*trials, strict=True), strict=True))
        columns = {name: list(by_field[name]) for name in TRIAL_COLUMNS}
        failures = {number: kind for number, kind in enumerate(by_field["failure"], first) if kind}
        return cls(first, columns, failures, opened_files or {})

    @property
    def trials(self) -> range:
        """The numbers of its trials."""
        return range(self.first, self.first + len(self.columns["score"]))

    def rows(self) -> list[Trial]:
        """Its trials, in order."""
        columns = [self.columns[name] for name in TRIAL_COLUMNS]
        failures = map(self.failures.get, self.trials)
        return [Trial(*row) for row in zip(*columns, failures, strict=True)]


def failed_trial(kind: Failure, error: str, actions: Sequence[Action] = (), notes: str = "") -> Trial:
    """The result of a trial in which the agent failed after these actions."""
    letters = letters_of(actions)
    return Trial(FAILURE_SCORE, len(actions), FAILED, letters, error=error, notes=notes, failure=kind)


def letters_of(actions: Sequence[Action]) -> str:
    """A trial's actions as the actions column records them."""
    return "".join([LETTERS[action] for action in actions]).rstrip(NO_OP_LETTER)


def actions_in(letters: str, steps: int) -> list[Action]:
    """The actions of a trial of `steps` steps, from its cell in the actions column."""
    if unknown := set(letters) - set(LETTERS):
        raise ValueError(f"{min(unknown)!r} in the actions column is no action; the letters are {LETTERS}")
    return [_ACTION_OF_LETTER[letter] for letter in letters.ljust(steps, NO_OP_LETTER)]


def n_decisions(letters: str, steps: int) -> int:
    """How many decisions a trial took. Waiting until the end counts as one."""
    return min(len(letters) + 1, steps)

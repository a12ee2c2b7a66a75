"""The result of a trial, and of a chunk of trials."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from wumpus import Action

# A trial's actions are recorded as these letters. NO_OPs at the end are left off; the step count has them.
LETTERS = "FLRGSNDC"
NO_OP_LETTER = LETTERS[Action.NO_OP]
_ACTIONS = dict(zip(LETTERS, Action, strict=True))

FAILED = "error"  # the outcome of a trial in which the agent failed
FAILURE_SCORE = -1000

# How an error begins tells the run what kind it is.
NO_START = "could not start"
LOST_PROCESS = OVERRAN, OVERGREW, DIED = (
    "ran past the time limit",
    "passed the memory limit",
    "ended its process",
)
MODEL_FAULTS = OUTAGE, MISCONFIGURED = "lost its model: ", "cannot use its model: "  # these are never scored

MAX_NOTES = 1_000_000  # characters


class Trial(NamedTuple):
    score: int
    steps: int
    outcome: str
    actions: str
    fp_estimate: float = math.nan
    estimate_step: float = math.nan
    error: str = ""
    notes: str = ""  # as JSON: the agent's `trial_notes`, or the traceback of its error
    ms_per_decision: float = math.nan


class Results(NamedTuple):
    """A chunk of consecutive trials. `columns` has a list for each field of Trial."""

    first: int
    columns: dict[str, list[Any]]

    @classmethod
    def of(cls, first: int, trials: Sequence[Trial]) -> Results:
        return cls(first, dict(zip(Trial._fields, map(list, zip(*trials, strict=True)), strict=True)))

    @property
    def trials(self) -> range:
        return range(self.first, self.first + len(self.columns["score"]))

    def rows(self) -> list[Trial]:
        return [Trial(*row) for row in zip(*(self.columns[name] for name in Trial._fields), strict=True)]


def failure(error: str, actions: Sequence[Action] = (), notes: str = "") -> Trial:
    return Trial(FAILURE_SCORE, len(actions), FAILED, letters_of(actions), error=error, notes=notes)


def letters_of(actions: Sequence[Action]) -> str:
    return "".join([LETTERS[action] for action in actions]).rstrip(NO_OP_LETTER)


def n_decisions(letters: str, steps: int) -> int:
    """Waiting until the end counts as one."""
    return min(len(letters) + 1, steps)


def actions_in(letters: str, steps: int) -> list[Action]:
    if unknown := set(letters) - set(LETTERS):
        raise ValueError(f"{min(unknown)!r} in the actions column is no action; the letters are {LETTERS}")
    return [_ACTIONS[letter] for letter in letters.ljust(steps, NO_OP_LETTER)]

"""Choosing the trials that a report replays: those from which there is something to learn.

For each configuration they are the worst trial, a typical win, the costliest decision, the death at the best
odds and the first error, as far as it has them.
"""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from typing import NamedTuple

import pandas as pd

from experiments.decisions.mistakes import MistakeFinder
from experiments.decisions.replay import belief_for, hides_fp, known_worlds_in, recording_in
from experiments.results.columns import Row
from experiments.runner.results import FAILED

_SEARCHED = 12  # the costliest decision is sought in this many first trials, and as many of the worst
_DEATHS_SEARCHED = 30
_GOOD_ODDS = 0.5
_LEAST_REGRET = 1.0


class Lesson(NamedTuple):
    """A trial that is worth replaying, and why."""

    title: str
    row: Row
    reasons: list[str]
    step: int = 0  # at which its replay opens


def lessons_in(trials: pd.DataFrame, finder: MistakeFinder) -> list[Lesson]:
    """Return the lessons in one configuration's trials."""
    lessons = [_worst_trial(trials), _typical_win(trials)]
    # Results may record no actions, and the planner or the belief may not cover their rules.
    with suppress(ValueError):
        lessons.append(_costliest_decision(trials, finder))
    with suppress(ValueError):
        lessons.append(_least_risky_death(trials))
    lessons.append(_first_error(trials))
    return [lesson for lesson in lessons if lesson is not None]


def _worst_trial(trials: pd.DataFrame) -> Lesson:
    return Lesson("the worst trial", _row_at(trials, trials["score"].to_numpy().argmin()), [])


def _typical_win(trials: pd.DataFrame) -> Lesson | None:
    wins = _with_outcome(trials, "gold")
    if "actions" in wins:  # a game with the gold on the start square shows nothing
        wins = wins[wins["actions"].fillna("F").astype(str).str.contains("F")]
    if wins.empty:
        return None
    return Lesson("a typical win", _median(wins), [])


def _costliest_decision(trials: pd.DataFrame, finder: MistakeFinder) -> Lesson | None:
    rows = trials.head(_SEARCHED).to_dict("records") + trials.nsmallest(_SEARCHED, "score").to_dict("records")
    games = {}
    for i, row in enumerate(rows):
        recording = recording_in(row)
        if belief_for(row, recording.game) is not None:
            games[i] = recording
    mistakes = finder.costliest(games, 1, hides_fp(rows[0]), partial(known_worlds_in, rows[0]))
    if not mistakes or mistakes[0].verdict.regret.mean < _LEAST_REGRET:
        return None
    mistake = mistakes[0]
    reasons = [f"After step {mistake.step} it chose {mistake.action.name}.", *mistake.reasons()]
    return Lesson("the costliest decision", rows[mistake.trial], reasons, mistake.step)


def _least_risky_death(trials: pd.DataFrame) -> Lesson | None:
    risks = []
    for row in _with_outcome(trials, "death").head(_DEATHS_SEARCHED).to_dict("records"):
        recording = recording_in(row)
        prior = belief_for(row, recording.game)
        if prior is not None:
            *_, (last_belief, fatal_action) = recording.decisions(prior)
            risks.append((last_belief.p_death(fatal_action), row))
    if not risks:
        return None
    risk, row = min(risks, key=lambda pair: pair[0])
    reason = f"Given its percepts, its last step had a {100 * risk:.3g}% chance of being fatal."
    return Lesson("a death at good odds" if risk < _GOOD_ODDS else "a death", row, [reason])


def _first_error(trials: pd.DataFrame) -> Lesson | None:
    failures = _with_outcome(trials, FAILED)
    if failures.empty:
        return None
    return Lesson("its first error", _row_at(failures, 0), [])


def _with_outcome(trials: pd.DataFrame, outcome: str) -> pd.DataFrame:
    return trials[(trials["outcome"] == outcome).to_numpy(bool, na_value=False)]


def _median(trials: pd.DataFrame) -> Row:
    by_score = trials["score"].to_numpy().argsort(kind="stable")
    return _row_at(trials, by_score[len(trials) // 2])


def _row_at(trials: pd.DataFrame, position: int) -> Row:
    """Return a row with Python's own types for its cells."""
    return trials.iloc[[position]].to_dict("records")[0]

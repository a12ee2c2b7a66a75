"""The trials that a report replays: those from which there is something to learn."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import pandas as pd

from experiments.decisions.frames import belief_for
from experiments.decisions.mistakes import MistakeFinder
from experiments.decisions.replay import recording_in
from experiments.runner.results import FAILED

_SEARCHED = 12  # of the first trials, and again of the worst, for the costliest decision
_DEATHS_SEARCHED = 30
_GOOD_ODDS = 0.5
_LEAST_REGRET = 1.0

Row = Mapping[str, Any]


class Lesson(NamedTuple):
    title: str
    row: Row
    reasons: list[str]
    step: int = 0  # at which its replay opens


def lessons_in(trials: pd.DataFrame, finder: MistakeFinder) -> list[Lesson]:
    lessons = list(_typical_win(trials))
    for search in (lambda: _costliest_decision(trials, finder)), (lambda: _least_risky_death(trials)):
        with suppress(
            ValueError
        ):  # results with no actions, or rules that the planner or the belief do not cover
            lessons += search()
    lessons += [
        Lesson("its first error", row, []) for row in _with_outcome(trials, FAILED).head(1).to_dict("records")
    ]
    return lessons or [Lesson("a typical trial", _median(trials), [])]


def _typical_win(trials: pd.DataFrame) -> Iterator[Lesson]:
    """A game with the gold on the start square shows nothing."""
    wins = _with_outcome(trials, "gold")
    wins = wins[wins["actions"].fillna("F").astype(str).str.contains("F")] if "actions" in wins else wins
    if len(wins):
        yield Lesson("a typical win", _median(wins), [])


def _costliest_decision(trials: pd.DataFrame, finder: MistakeFinder) -> Iterator[Lesson]:
    rows = [
        *trials.head(_SEARCHED).to_dict("records"),
        *trials.nsmallest(_SEARCHED, "score").to_dict("records"),
    ]
    games = {i: game for i, row in enumerate(rows) if belief_for(row, (game := recording_in(row)).game)}
    for mistake in finder.costliest(games, 1, rows[0].get("hide_fp") is True):
        if mistake.regret >= _LEAST_REGRET:
            reasons = [f"After step {mistake.step} it chose {mistake.action.name}.", *mistake.reasons()]
            yield Lesson("the costliest decision", rows[mistake.trial], reasons, mistake.step)


def _least_risky_death(trials: pd.DataFrame) -> Iterator[Lesson]:
    risks = []
    for row in _with_outcome(trials, "death").head(_DEATHS_SEARCHED).to_dict("records"):
        recording = recording_in(row)
        if belief := belief_for(row, recording.game):
            *_, (before, fatal) = recording.decisions(belief)
            risks.append((before.p_death(fatal), row))
    if risks:
        risk, row = min(risks, key=lambda pair: pair[0])
        reason = f"Given its percepts, its last step had a {100 * risk:.3g}% chance of being fatal."
        yield Lesson("a death at good odds" if risk < _GOOD_ODDS else "a death", row, [reason])


def _with_outcome(trials: pd.DataFrame, outcome: str) -> pd.DataFrame:
    return trials[(trials["outcome"] == outcome).to_numpy(bool, na_value=False)]


def _median(trials: pd.DataFrame) -> Row:
    return trials.iloc[[trials["score"].to_numpy().argsort(kind="stable")[len(trials) // 2]]].to_dict(
        "records"
    )[0]

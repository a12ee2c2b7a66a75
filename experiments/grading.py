"""Grading recorded games, decision by decision, against the belief and the planner."""

from __future__ import annotations

import json
import math
import warnings
from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

import pandas as pd
from cachetools import LRUCache

from belief import WumpusBelief
from experiments.groups import by_configuration
from experiments.replay import Recording, recording_in, told_rules
from planners.agents.utility import planner_for
from planners.base import default_belief
from wumpus import Action, Rules
from wumpus.support.parallel import worker_count
from wumpus.support.progress import LoggedProgress, Progress

BLUNDERS = ("certain_death", "gold_left", "wasted_arrow", "loop")

_TIE = 0.05  # points; the planner's table is rounded
_CACHED_DECISIONS = 200_000


class Verdict(NamedTuple):
    """A row of `grade`."""

    agent: str
    fp: float
    trial: int
    step: int
    action: str
    best_action: str
    regret: float
    exact: bool
    certain_death: bool
    gold_left: bool
    wasted_arrow: bool
    loop: bool
    forecasts: int
    brier: float
    belief: str


def grade(table: pd.DataFrame, *, beliefs: bool = False, progress: Progress | None = None) -> pd.DataFrame:
    """A row for each decision in these trials, with its regret and blunders. See docs/teacher/grading.md.

    With `beliefs`, each row also has the map of what the agent could have known then.
    """
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"grade takes a table from run_trials or load, not {table!r}")
    groups = by_configuration(table.reset_index(drop=True))
    rows = (
        pd.concat([each.rows.assign(label=each.label) for each in groups]).sort_index() if groups else table
    )
    graded = grade_rows(rows, beliefs=beliefs, progress=progress)
    return graded.assign(label=rows["label"].repeat(rows["steps"]).array if groups else "")


def grade_rows(
    table: pd.DataFrame, *, beliefs: bool = False, progress: Progress | None = None
) -> pd.DataFrame:
    progress = progress or LoggedProgress()
    graders: dict[Rules, _Grader] = {}
    verdicts: list[Verdict] = []
    for n, row in enumerate(table.to_dict("records")):
        recording = recording_in(row)
        told = told_rules(row, recording.game.rules)
        if told not in graders:
            # Each fp has a large table, so the graders of other fps are let go.
            graders = {rules: grader for rules, grader in graders.items() if rules.fp == told.fp}
            graders[told] = _Grader(told, progress)
        verdicts += graders[told].verdicts(row, recording, beliefs)
        progress("Grading", n + 1, len(table))
    graded = pd.DataFrame(verdicts, columns=Verdict._fields)
    return graded if beliefs else graded.drop(columns="belief")


class _Grader:
    """Grades by the rules that the agent was told, which under --hide-fp leave out fp."""

    def __init__(self, told: Rules, progress: Progress) -> None:
        self._prior = default_belief(told)
        self._planner = planner_for(self._prior, worker_count(None), progress)
        self._known: LRUCache[Hashable, tuple[dict[Action, float], bool]] = LRUCache(_CACHED_DECISIONS)

    def verdicts(self, row: dict[str, Any], recording: Recording, beliefs: bool) -> Iterator[Verdict]:
        game, belief = recording.game, self._prior.copy()
        forecasts, smelt, visited, situations = _forecasts_in(row, game.rules), False, set(), set()
        # The replay is one action behind: it stops where each of these was chosen.
        for (step, action), _ in zip(enumerate(recording.actions), recording.replay(belief), strict=False):
            percept = game.percept
            values, exact = self._values(belief)
            best, regret = best_and_regret(values, action)
            smelt |= percept.stench
            visited.add(game.square)
            situation = action, game.square, game.heading, game.has_arrow, game.gold, len(visited)
            leaves = action in (Action.GO_FORWARD, Action.CLIMB) or (
                belief.steps_left == 1 and action != Action.GRAB
            )
            errors = [
                (chance - getattr(belief, f"p_{hazard}")(square)) ** 2
                for hazard, square, chance in forecasts[step]
            ]
            yield Verdict(
                agent=row["agent"],
                fp=row["fp"],
                trial=row["trial"],
                step=step,
                action=action.name,
                best_action=best.name,
                regret=regret,
                exact=exact,
                certain_death=belief.p_death(action) == 1,
                gold_left=percept.glitter and leaves,
                wasted_arrow=action == Action.SHOOT and belief.has_arrow and not (smelt and _may_hit(belief)),
                loop=action != Action.NO_OP and situation in situations,
                forecasts=len(errors),
                brier=sum(errors) / len(errors) if errors else math.nan,
                belief=f"{belief}\n{_status(belief)}" if beliefs else "",
            )
            situations.add(situation)

    def _values(self, belief: WumpusBelief) -> tuple[dict[Action, float], bool]:
        """Games share their openings, so each history is valued once."""
        history = belief.history
        if history not in self._known:
            self._known[history] = self._planner.action_values(belief), self._planner.is_exact(belief)
        return self._known[history]


def best_and_regret(values: dict[Action, float], action: Action) -> tuple[Action, float]:
    """The best action, which is this one if it ties, and what this one gives up."""
    best = max(values, key=values.__getitem__)
    return (best, values[best] - values[action]) if values[best] - values[action] > _TIE else (action, 0.0)


def _may_hit(belief: WumpusBelief) -> bool:
    return any(percept.scream for percept in belief.percept_probabilities(Action.SHOOT))


def _status(belief: WumpusBelief) -> str:
    facing = "Heading unknown" if belief.heading is None else f"Facing {belief.heading.name.lower()}"
    load = " and ".join(["the arrow"] * belief.has_arrow + ["the gold"] * belief.has_gold) or "no arrow"
    return f"{facing}, with {load} and {belief.steps_left} steps left."


def _forecasts_in(row: dict[str, Any], rules: Rules) -> dict[int, list[tuple[str, tuple[int, int], float]]]:
    """One agent's malformed forecasts must not keep a whole class from being graded."""
    by_step = defaultdict(list)
    try:
        notes = json.loads(row["notes"]) if isinstance(row.get("notes"), str) and row["notes"] else {}
        for step, hazard, x, y, chance in notes.get("forecasts", ()) if isinstance(notes, dict) else ():
            if hazard not in ("pit", "wumpus") or not 0 <= chance <= 1:
                raise ValueError("a forecast is [step, 'pit' or 'wumpus', x, y, probability]")
            by_step[step].append((hazard, rules.board.checked("its square", (x, y)), chance))
    except (ValueError, TypeError) as error:
        warnings.warn(f"some forecasts of {row['agent']} are left out: {error}", stacklevel=2)
    return by_step

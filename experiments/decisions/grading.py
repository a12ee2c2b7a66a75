"""Grading recorded games, decision by decision, against the belief and the planner."""

from __future__ import annotations

import json
import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from belief import WumpusBelief
from experiments.analysis.groups import by_configuration
from experiments.decisions.replay import Recording, replay_together, told_rules, unchecked_recording_in
from experiments.runner.worlds import GivenWorld, check_possible
from planners.agents.utility import planner_for
from planners.base import default_belief, update_belief
from planners.batch import beliefs_in_a_batch
from wumpus import Action, Rules
from wumpus.dynamics import HAS_GOLD, HAS_WUMPUS
from wumpus.jit.kernels import Array
from wumpus.support.parallel import worker_count
from wumpus.support.progress import LoggedProgress, Progress
from wumpus.terms import GLITTER, PERCEPTS, STENCH, Indices, Square

BLUNDERS = ("certain_death", "gold_left", "wasted_arrow", "loop")

_COLUMNS = ["agent", "fp", "trial", "step", "action", "best_action", "regret", "exact", *BLUNDERS]
_COLUMNS += ["forecasts", "brier"]
_STATE = ("steps", "square", "heading", "arrows", "percept")  # the fields of a game used here
_ROWS_AT_A_TIME = 10_000
_VERDICTS_PER_REPORT = 50
_NAMES = np.array([action.name for action in Action], object)

Row = dict[str, Any]


class Verdict(NamedTuple):
    """What can be said of an action from the belief alone, so games with the same history share it."""

    best_action: str
    regret: float
    exact: bool
    certain_death: bool
    sure_miss: bool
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
    parts, n_graded, n_decisions = [], 0, int(table["steps"].sum()) if len(table) else 0

    def count(n: int) -> None:
        nonlocal n_graded
        n_graded += n
        progress("Grading decisions", n_graded, n_decisions)

    for first in range(0, len(table), _ROWS_AT_A_TIME):
        count(0)
        by_rules: dict[tuple[Rules, Rules], list[tuple[Row, Recording]]] = defaultdict(list)
        for place, row in enumerate(table.iloc[first : first + _ROWS_AT_A_TIME].to_dict("records"), first):
            recording = unchecked_recording_in(row)
            if recording.actions:
                if row.get("world"):
                    check_possible(GivenWorld(recording.game.world, ""), recording.game.rules)
                rules = recording.game.rules
                by_rules[rules, told_rules(row, rules)].append((row | {"place": place}, recording))
        for (_, told), trials in by_rules.items():
            grader = _Grader(told, beliefs, progress)
            for i in range(0, len(trials), grader.batch_size):
                parts.append(grader.grade(trials[i : i + grader.batch_size], count))
    columns = _COLUMNS + ["belief"] * beliefs
    if not parts:
        return pd.DataFrame(columns=columns)
    return pd.concat(parts).sort_values(["place", "step"], ignore_index=True)[columns]


class _Grader:
    """Grades by the rules that the agent was told, which under --hide-fp leave out fp."""

    def __init__(self, told: Rules, with_maps: bool, progress: Progress) -> None:
        self._prior, self._with_maps = default_belief(told), with_maps
        self._planner = planner_for(self._prior, worker_count(None), progress)
        self.batch_size = beliefs_in_a_batch(self._prior)

    def grade(self, trials: list[tuple[Row, Recording]], count: Callable[[int], None]) -> pd.DataFrame:
        """The games go in lockstep, and each distinct history is updated and judged once."""
        rows, recordings = zip(*trials, strict=True)
        forecasts = _forecasts_by_step(rows, self._prior.rules)
        beliefs, belief_of, last = [self._prior], np.zeros(len(rows), np.int64), np.zeros(len(rows), np.int64)
        verdicts: list[Verdict] = []
        steps = []
        for step, (games, batch, actions) in enumerate(replay_together(rows, recordings)):
            states, caves = batch.games[games], batch.caves[games]
            histories, belief_of[games] = _distinct(belief_of[games], last[games], states["percept"])
            beliefs = [
                _after(beliefs[i], Action(action) if step else None, code) for i, action, code in histories
            ]
            decisions, verdict_of = _distinct(belief_of[games], actions)
            verdict_of += len(verdicts)
            for i, action in decisions:
                verdicts.append(self._verdict(beliefs[i], Action(action)))
                if len(verdicts) % _VERDICTS_PER_REPORT == 0:
                    count(0)
            n_forecasts, errors = np.zeros(len(rows), np.int64), np.zeros(len(rows))
            for game, hazard, square, chance in forecasts[step]:
                if step < len(recordings[game].actions):
                    n_forecasts[game] += 1
                    errors[game] += (chance - getattr(beliefs[belief_of[game]], f"p_{hazard}")(square)) ** 2
            columns = {"game": games, "action": actions, "verdict": verdict_of}
            columns["things"] = np.array([each.tobytes() for each in caves & (HAS_GOLD | HAS_WUMPUS)], object)
            steps.append(
                {name: states[name] for name in _STATE}
                | columns
                | {"forecasts": n_forecasts[games], "errors": errors[games]}
            )
            last[games] = actions
            count(len(games))

        decided = pd.DataFrame({name: np.concatenate([each[name] for each in steps]) for name in steps[0]})
        decided = decided.join(pd.DataFrame(verdicts), on="verdict")
        decided = decided.join(pd.DataFrame(list(rows), columns=["agent", "fp", "trial", "place"]), on="game")
        return decided.assign(
            **_blunders(decided, self._prior.rules.max_steps),
            step=decided["steps"],
            action=_NAMES[decided["action"]],
            brier=decided["errors"] / decided["forecasts"],
        )

    def _verdict(self, belief: WumpusBelief, action: Action) -> Verdict:
        best, regret = self._planner.regret(belief, action)
        return Verdict(
            best_action=best.name,
            regret=regret,
            exact=self._planner.is_exact(belief),
            certain_death=belief.p_death(action) == 1,
            sure_miss=action == Action.SHOOT and not _may_hit(belief),
            belief=f"{belief}\n{_status(belief)}" if self._with_maps else "",
        )


def _distinct(*columns: Array) -> tuple[list[list[int]], Indices]:
    """The distinct rows of these columns, and which of them each row is."""
    shape = [int(each.max()) + 1 for each in columns]
    codes, which = np.unique(np.ravel_multi_index(columns, shape), return_inverse=True)
    return np.transpose(np.unravel_index(codes, shape)).tolist(), which


def _after(belief: WumpusBelief, action: Action | None, percept: int) -> WumpusBelief:
    after = belief.copy()
    update_belief(after, action, PERCEPTS[percept])
    return after


def _blunders(decided: pd.DataFrame, max_steps: int) -> dict[str, pd.Series]:
    """Those that depend on the game so far. Each game's rows come in the order of its steps."""
    action, percept, game = decided["action"], decided["percept"], decided["game"]
    has_smelt = (percept & STENCH != 0).groupby(game).cummax()
    n_visited = (~decided.duplicated(["game", "square"])).groupby(game).cumsum()
    situations = decided[["game", "action", "square", "heading", "arrows", "things"]].assign(n=n_visited)
    leaves = action.isin([Action.GO_FORWARD, Action.CLIMB]) | (decided["steps"] == max_steps - 1)
    return {
        "gold_left": (percept & GLITTER != 0) & leaves & (action != Action.GRAB),
        "wasted_arrow": (action == Action.SHOOT)
        & (decided["arrows"] > 0)
        & (decided["sure_miss"] | ~has_smelt),
        "loop": (action != Action.NO_OP) & situations.duplicated(),
    }


def _may_hit(belief: WumpusBelief) -> bool:
    return any(percept.scream for percept in belief.percept_probabilities(Action.SHOOT))


def _status(belief: WumpusBelief) -> str:
    facing = "Heading unknown" if belief.heading is None else f"Facing {belief.heading.name.lower()}"
    load = " and ".join(["the arrow"] * belief.has_arrow + ["the gold"] * belief.has_gold) or "no arrow"
    return f"{facing}, with {load} and {belief.steps_left} steps left."


def _forecasts_by_step(rows: Sequence[Row], rules: Rules) -> dict[int, list[tuple[int, str, Square, float]]]:
    """One agent's malformed forecasts must not keep a whole class from being graded."""
    by_step = defaultdict(list)
    for game, row in enumerate(rows):
        try:
            notes = json.loads(row["notes"]) if isinstance(row.get("notes"), str) and row["notes"] else {}
            for step, hazard, x, y, chance in notes.get("forecasts", ()) if isinstance(notes, dict) else ():
                if hazard not in ("pit", "wumpus") or not 0 <= chance <= 1:
                    raise ValueError("a forecast is [step, 'pit' or 'wumpus', x, y, probability]")
                by_step[step].append(
                    (game, hazard, rules.bounding_board.checked("its square", (x, y)), chance)
                )
        except (ValueError, TypeError) as error:
            warnings.warn(f"some forecasts of {row['agent']} are left out: {error}", stacklevel=2)
    return by_step

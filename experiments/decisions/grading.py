"""Grading recorded games: each decision's regret, its blunders, and how good its forecasts were.

Games of the same rules are replayed in lockstep. Those with the same actions and percepts so far share one
belief, so each distinct history is updated once, and each distinct decision on it is judged once, on a few
paths for each game that shares it. One regret is then noisy, but the noise cancels in a mean. `grade` returns
a row for each decision, and `grade_report` sums up one configuration for the grade command.
"""

from __future__ import annotations

import json
import math
import warnings
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from belief import WumpusBelief
from experiments.analysis.formats import Cells, cells, side_by_side
from experiments.analysis.groups import Group, by_configuration
from experiments.analysis.statistics import mean_with_interval, none_if_nan
from experiments.decisions.judge import Judge, points_text
from experiments.decisions.reasons import p_hit
from experiments.decisions.replay import (
    Recording,
    hides_fp,
    known_worlds_in,
    recording_in,
    replay_together,
    unchecked_recording_in,
)
from experiments.results.columns import Row
from experiments.runner.worlds import GivenWorld, check_possible
from planners.base import update_belief
from planners.batch import beliefs_in_a_batch
from planners.values import MAX_PATHS, MIN_PATHS, Position, Sampling
from wumpus import Action, Rules
from wumpus.board import Board
from wumpus.dynamics import HAS_GOLD, HAS_WUMPUS
from wumpus.jit.kernels import Array
from wumpus.support.checks import whole_number
from wumpus.support.progress import LoggedProgress, Progress
from wumpus.terms import GLITTER, PERCEPTS, STENCH, Indices, Square

BLUNDERS = ("certain_death", "gold_left", "wasted_arrow", "loop")

_COLUMNS = ["agent", "fp", "trial", "step", "action", "best_action", "regret", "regret_se", "clear", "exact"]
_COLUMNS += [*BLUNDERS, "forecasts", "brier"]
_STATE = ("steps", "square", "heading", "arrows", "percept")  # the fields of a game that are used here
_ROWS_AT_A_TIME = 10_000
_LISTED_BELIEFS_AT_A_TIME = 20  # each may take megabytes
_MAX_SHARING = 100  # a decision gets no more paths for being shared by more games than this
_JUDGEMENTS_PER_REPORT = 10  # between two reports of progress
_ACTION_NAMES = np.array([action.name for action in Action], object)


class _Judgement(NamedTuple):
    """What can be said of an action from the belief alone, so games with the same history share it."""

    best_action: str
    regret: float
    regret_se: float
    clear: bool
    exact: bool
    n_sharing: int  # games, which all have this one estimate
    is_ubas: bool  # uba takes this action too, so it is no blunder to shoot early or to try again
    certain_death: bool
    sure_miss: bool  # it is a shot that cannot hit
    belief: str  # its map as text, if maps were asked for


class _Forecast(NamedTuple):
    """A probability that an agent stated."""

    game: int
    hazard: str  # "pit" or "wumpus"
    square: Square
    chance: float


def grade(
    table: pd.DataFrame, *, beliefs: bool = False, paths: int = MIN_PATHS, progress: Progress | None = None
) -> pd.DataFrame:
    """Grade each decision in these trials against the belief and against uba's action values.

    Args:
        table: Trials from `run_trials`, `run_sweep` or `load`.
        beliefs: Add the column `belief`, with the map of what the agent could have known at each decision.
        paths: How many times to play out a decision that is not uba's own, where that is needed.
        progress: Called now and then with (task, done, total).

    Returns:
        A row for each decision: its `agent`, `label`, `fp`, `trial`, `step` and `action`; uba's action as
        `best_action`; the `regret`, its standard error `regret_se`, whether it is `clear` of that noise and
        whether it is `exact`; the blunders `certain_death`, `gold_left`, `wasted_arrow` and `loop`; and the
        number of the agent's `forecasts`, with their `brier` score.

    Raises:
        TypeError: `table` is no table.
        ValueError: A trial cannot be replayed, uba does not cover its game, or `paths` is below 2.
    """
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"grade takes a table from run_trials or load, not {table!r}")
    columns = [*_COLUMNS, "belief", "label"] if beliefs else [*_COLUMNS, "label"]
    groups = by_configuration(table.reset_index(drop=True))
    if not groups:
        return pd.DataFrame(columns=columns)
    trials = pd.concat([group.rows.assign(label=group.label) for group in groups]).sort_index()
    decisions = _grade_rows(trials, Judge(progress or LoggedProgress(), max_searches=1), paths, beliefs)
    return decisions.assign(label=trials["label"].repeat(trials["steps"]).array)[columns]


def _grade_rows(trials: pd.DataFrame, judge: Judge, paths: int, with_maps: bool) -> pd.DataFrame:
    """Return the table of `grade` without its labels, for every one of these rows and in their order."""
    columns = [*_COLUMNS, "belief", "n_sharing"]
    paths = whole_number("paths", paths, MIN_PATHS, MAX_PATHS // _MAX_SHARING)
    grader = _Grader(judge, int(trials["steps"].sum()), paths, with_maps)
    parts = []
    for first in range(0, len(trials), _ROWS_AT_A_TIME):
        rows = trials.iloc[first : first + _ROWS_AT_A_TIME].to_dict("records")
        parts += grader.grade([row | {"position": position} for position, row in enumerate(rows, first)])
    if not parts:
        return pd.DataFrame(columns=columns)
    return pd.concat(parts).sort_values(["position", "step"], ignore_index=True)[columns]


class _Grader:
    """Grades by the rules that each agent was told, which under --hide-fp leave out fp."""

    def __init__(self, judge: Judge, n_decisions: int, paths: int, with_maps: bool) -> None:
        self._judge = judge
        self._paths = paths
        self._with_maps = with_maps
        self._n_decisions = n_decisions
        self._n_graded = 0

    def grade(self, rows: Sequence[Row]) -> list[pd.DataFrame]:
        """Return the decisions of these trials, in a table for each batch that was replayed together."""
        self._report_progress()
        by_rules: dict[tuple[Rules, bool, str], list[tuple[Row, Recording]]] = defaultdict(list)
        for row in rows:
            recording = unchecked_recording_in(row)
            if not recording.actions:
                continue
            known = row["known_worlds"] if known_worlds_in(row, recording.game.rules) else ""
            if row.get("world") and not known:
                check_possible(GivenWorld(recording.game.world, ""), recording.game.rules)
            by_rules[recording.game.rules, hides_fp(row), known].append((row, recording))

        tables = []
        for (rules, hide_fp, _), trials in by_rules.items():
            first_row, _ = trials[0]
            prior = self._judge.prior(rules, hide_fp, known_worlds_in(first_row, rules))
            batch_size = beliefs_in_a_batch(prior) if prior.is_factored else _LISTED_BELIEFS_AT_A_TIME
            for first in range(0, len(trials), batch_size):
                batch_rows, recordings = zip(*trials[first : first + batch_size], strict=True)
                tables.append(self._grade_batch(batch_rows, recordings, prior))
        return tables

    def _grade_batch(
        self, rows: Sequence[Row], recordings: Sequence[Recording], prior: WumpusBelief
    ) -> pd.DataFrame:
        forecasts = _forecasts_by_step(rows, prior.rules.bounding_board)
        positions = [Position(prior)]  # one for each distinct history
        position_of = np.zeros(len(rows), np.int64)  # [game]: an index into `positions`
        last_actions = np.zeros(len(rows), np.int64)  # [game]
        judgements: list[_Judgement] = []
        steps = []
        for step, (games, batch, actions) in enumerate(replay_together(rows, recordings)):
            states = batch.games[games]
            histories, position_of[games] = _distinct(
                position_of[games], last_actions[games], states["percept"]
            )
            positions = [
                self._after(positions[i], Action(action) if step else None, percept)
                for i, action, percept in histories
            ]

            decisions, judgement_of = _distinct(position_of[games], actions)
            _, firsts, counts = np.unique(judgement_of, return_index=True, return_counts=True)
            judgement_of += len(judgements)
            for (i, action), game, n_sharing in zip(decisions, games[firsts], counts.tolist(), strict=True):
                judgements.append(self._judged(positions[i], Action(action), rows[game]["trial"], n_sharing))
                if len(judgements) % _JUDGEMENTS_PER_REPORT == 0:
                    self._report_progress()

            n_forecasts = np.zeros(len(rows), np.int64)
            squared_errors = np.zeros(len(rows))
            for game, hazard, square, chance in forecasts[step]:
                if step < len(recordings[game].actions):
                    belief = positions[position_of[game]].belief
                    truth = belief.p_pit(square) if hazard == "pit" else belief.p_wumpus(square)
                    n_forecasts[game] += 1
                    squared_errors[game] += (chance - truth) ** 2

            movable_things = batch.caves[games] & (HAS_GOLD | HAS_WUMPUS)
            steps.append(
                {
                    **{name: states[name] for name in _STATE},
                    "game": games,
                    "action": actions,
                    "judgement": judgement_of,
                    "is_on_gold": batch.caves[games, states["square"]] & HAS_GOLD != 0,
                    "things": np.array([cave.tobytes() for cave in movable_things], object),
                    "forecasts": n_forecasts[games],
                    "squared_errors": squared_errors[games],
                }
            )
            last_actions[games] = actions
            self._n_graded += len(games)
            self._report_progress()

        table = pd.DataFrame({name: np.concatenate([step[name] for step in steps]) for name in steps[0]})
        table = table.join(pd.DataFrame(judgements), on="judgement")
        table = table.join(pd.DataFrame(list(rows), columns=["agent", "fp", "trial", "position"]), on="game")
        return table.assign(
            **_blunders(table, prior.rules.max_steps),
            step=table["steps"],
            action=_ACTION_NAMES[table["action"]],
            brier=table["squared_errors"] / table["forecasts"],
        )

    def _after(self, position: Position, action: Action | None, percept_code: int) -> Position:
        belief = position.belief.copy()
        update_belief(belief, action, PERCEPTS[percept_code])
        if action is None:
            return Position(belief)
        return Position(belief, self._judge.evaluator(belief).memory_after(position, action))

    def _judged(self, position: Position, action: Action, trial: int, n_sharing: int) -> _Judgement:
        """Judge a decision on the paths of a trial. Along one game the same paths let most noise cancel."""
        belief = position.belief
        sampling = Sampling(self._paths * min(n_sharing, _MAX_SHARING), seed=int(trial))
        verdict = self._judge.verdict(position, action, sampling)
        return _Judgement(
            best_action=verdict.best_action.name,
            regret=verdict.regret.mean,
            regret_se=verdict.regret.se,
            clear=verdict.is_clear,
            exact=verdict.exact,
            n_sharing=n_sharing,
            is_ubas=action == self._judge.evaluator(belief).choice(position),
            certain_death=belief.p_death(action) == 1,
            sure_miss=action == Action.SHOOT and p_hit(belief) == 0,
            belief=_map_of(belief) if self._with_maps else "",
        )

    def _report_progress(self) -> None:
        self._judge.progress("Grading decisions", self._n_graded, self._n_decisions)


def _distinct(*columns: Array) -> tuple[list[list[int]], Indices]:
    """Return the distinct rows of these columns, and which of them each row is."""
    shape = [int(column.max()) + 1 for column in columns]
    codes, which = np.unique(np.ravel_multi_index(columns, shape), return_inverse=True)
    return np.transpose(np.unravel_index(codes, shape)).tolist(), which


def _blunders(decisions: pd.DataFrame, max_steps: int) -> dict[str, pd.Series]:
    """Return the blunders that depend on the game so far. Each game's rows come in the order of its steps."""
    game = decisions["game"]
    action = decisions["action"]

    sees_gold = (decisions["percept"] & GLITTER != 0) & decisions["is_on_gold"]  # noise can feign a glitter
    is_last_step = decisions["steps"] == max_steps - 1
    leaves = action.isin([Action.GO_FORWARD, Action.CLIMB]) | is_last_step

    fires = (action == Action.SHOOT) & (decisions["arrows"] > 0)
    has_smelt = (decisions["percept"] & STENCH != 0).groupby(game).cummax()

    n_visited = (~decisions.duplicated(["game", "square"])).groupby(game).cumsum()
    situation = decisions[["game", "action", "square", "heading", "arrows", "things"]].assign(n=n_visited)
    return {
        "gold_left": sees_gold & leaves & (action != Action.GRAB),
        "wasted_arrow": fires & (decisions["sure_miss"] | ~has_smelt) & ~decisions["is_ubas"],
        "loop": (action != Action.NO_OP) & situation.duplicated() & ~decisions["is_ubas"],
    }


def _map_of(belief: WumpusBelief) -> str:
    """Return the textbook's map, with a line on the agent below it."""
    facing = "Heading unknown" if belief.heading is None else f"Facing {belief.heading.name.lower()}"
    held = []
    if belief.has_arrow:
        held.append("the arrow")
    if belief.has_gold:
        held.append("the gold")
    return f"{belief}\n{facing}, with {' and '.join(held) or 'no arrow'} and {belief.steps_left} steps left."


def _forecasts_by_step(rows: Sequence[Row], board: Board) -> dict[int, list[_Forecast]]:
    """Return the forecasts in the trials' notes. Malformed ones must not keep a class from being graded."""
    by_step = defaultdict(list)
    for game, row in enumerate(rows):
        if not (isinstance(row.get("notes"), str) and row["notes"]):
            continue
        try:
            notes = json.loads(row["notes"])
            if not isinstance(notes, dict):
                continue
            for step, hazard, x, y, chance in notes.get("forecasts", ()):
                if hazard not in ("pit", "wumpus") or not 0 <= chance <= 1:
                    raise ValueError("a forecast is [step, 'pit' or 'wumpus', x, y, probability]")
                by_step[step].append(_Forecast(game, hazard, board.checked("its square", (x, y)), chance))
        except (ValueError, TypeError) as error:
            warnings.warn(f"some forecasts of {row['agent']} are left out: {error}", stacklevel=2)
    return by_step


# One configuration's totals


def grade_report(group: Group, n_worst: int, paths: int, progress: Progress) -> dict[str, Any]:
    """Return what `grade --json` prints of a configuration: its totals, and its `n_worst` worst decisions."""
    trials = group.rows
    # Decisions are tied to their row, since joined files can repeat a trial's number.
    judge = Judge(progress, max_searches=1)
    decisions = _grade_rows(trials, judge, paths, with_maps=False).assign(
        row=trials.index.repeat(trials["steps"])
    )
    score = mean_with_interval(trials["score"].to_numpy(float))
    regrets = decisions.groupby("row")["regret"].sum().reindex(trials.index, fill_value=0.0)
    regret = mean_with_interval(regrets.to_numpy(float))
    # Games that share a decision share its estimate's error, which their spread does not show.
    shared_variance = ((decisions["n_sharing"] - 1) * decisions["regret_se"] ** 2).sum() / len(trials) ** 2
    n_forecasts = int(decisions["forecasts"].sum())
    squared_errors = float((decisions["brier"] * decisions["forecasts"]).sum())
    return {
        "agent": trials["agent"].iloc[0],
        "fp": float(trials["fp"].iloc[0]),
        "trials": len(trials),
        "decisions": len(decisions),
        "mean": score.mean,
        "se": none_if_nan(score.se),
        "regret": regret.mean,
        "regret_se": none_if_nan(math.sqrt(regret.se**2 + shared_variance)),
        "exact": bool(decisions["exact"].all()),
        "mistakes": int(decisions["clear"].sum()),
        **{name: int(decisions[name].sum()) for name in BLUNDERS},
        "forecasts": n_forecasts,
        "brier": squared_errors / n_forecasts if n_forecasts else None,
        "label": group.label,
        "worst": [
            {"label": group.label, **decision} for decision in _worst(trials, decisions, n_worst, judge)
        ],
    }


def _worst(trials: pd.DataFrame, decisions: pd.DataFrame, n: int, judge: Judge) -> list[dict[str, Any]]:
    """Return up to n decisions of highest regret. They are judged again, and kept if it is then clear."""
    suspects = decisions[decisions["regret"] > 0].sort_values("regret", ascending=False, kind="stable")
    worst = []
    for decision in suspects.head(2 * n).to_dict("records"):
        row = trials.loc[[decision["row"]]].to_dict("records")[0]
        recording = recording_in(row)
        rules = recording.game.rules
        prior = judge.prior(rules, hides_fp(row), known_worlds_in(row, rules))
        positions = judge.positions(recording.decisions(prior))
        position, action = next(islice(positions, decision["step"], None))
        verdict = judge.verdict(position, action, judge.closer_look(position.belief))
        if verdict.is_clear:
            worst.append(
                {
                    **{name: decision[name] for name in ("agent", "fp", "trial", "step", "action")},
                    "best_action": verdict.best_action.name,
                    "regret": verdict.regret.mean,
                    "regret_se": verdict.regret.se,
                    "exact": verdict.exact,
                    "belief": _map_of(position.belief),
                }
            )
    return sorted(worst, key=lambda decision: -decision["regret"])[:n]


def grade_reports_text(reports: Sequence[dict[str, Any]]) -> str:
    """Return what the grade command prints: the reports' totals side by side, and their worst decisions."""
    paragraphs = [side_by_side([_totals(report) for report in reports])]
    for report in reports:
        for worst in report["worst"]:
            regret = points_text(worst["regret"], worst["regret_se"])
            when = f"trial {worst['trial']}, after {worst['step']} steps"
            paragraphs.append(
                f"{worst['label']} at fp {worst['fp']:.4g}, {when}\n"
                f"{worst['action']}, where {worst['best_action']} was better (regret {regret})\n"
                f"{worst['belief']}"
            )
    return "\n\n".join(paragraphs)


def _totals(report: dict[str, Any]) -> Cells:
    blunders = "steps into certain death", "gold left lying", "wasted arrows", "steps in loops"
    return {
        **cells(report, ("agent", "fp", "trials", "mean score", "regret a trial")),
        "regrets are": "exact" if report["exact"] else "estimates",
        **cells(report, ("decisions", "with regret", *blunders, "forecasts", "Brier score")),
    }

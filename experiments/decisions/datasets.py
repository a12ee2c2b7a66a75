"""A row for each decision of an agent: what it knew, what was true, and what each action was worth."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from cachetools import LRUCache

from belief import WumpusBelief
from belief.base import MARGINALS
from experiments.decisions.replay import Recording
from experiments.results.columns import job_columns
from experiments.results.histories import step_record
from experiments.results.json_lines import write_json_lines
from experiments.runner.job import Job
from experiments.runner.results import Results, actions_in
from planners.agents.utility import Search, planner_for
from planners.base import default_belief
from planners.expectimax.reference import best_and_regret
from planners.progress_actions import with_progress_first
from wumpus import Game, Rules
from wumpus.dealing import as_told
from wumpus.support.extras import import_extra
from wumpus.support.files import atomic_write
from wumpus.support.parallel import worker_count
from wumpus.support.progress import Progress

DATASET_VERSION = 1

_REMEMBERED_SQUARES = 500_000  # of the beliefs whose columns are kept for other games
_CELLS_AT_A_TIME = 500_000  # steps of history and squares, in one row group of a Parquet file

Row = dict[str, Any]


def decision_rows(job: Job, played: Iterable[Results], progress: Progress) -> Iterator[Row]:
    """The trials are replayed from their actions, so the agent never comes near the true state."""
    planners: LRUCache[Rules, tuple[WumpusBelief, Search]] = LRUCache(128)
    known: LRUCache[object, Row] = LRUCache(_REMEMBERED_SQUARES // job.all_rules[0].bounding_board.n_squares)
    shared = {name: job_columns(job)[name] for name in ("agent", "options", "seed", "hide_fp")}
    shared = {
        "dataset_version": DATASET_VERSION,
        **shared,
        "fp": job.rules.fp,
        "rules": json.dumps(job.rules.to_dict()),
    }
    for results in played:
        for number, trial in zip(results.trials, results.rows(), strict=True):
            progress("Writing decisions, by trial", number, job.trials)
            game, history, last = job.game(number), list[Row](), None
            if (told := as_told(game.rules, job.hide_fp)) not in planners:
                planners[told] = (
                    (prior := default_belief(told)),
                    planner_for(prior, worker_count(None), progress),
                )
            prior, planner = planners[told]
            for belief, action in Recording(game, actions_in(trial.actions, trial.steps)).decisions(
                prior.copy()
            ):
                history, last = [*history, step_record(last, game.percept)], action
                key = (
                    told,
                    belief.components.tobytes(),
                    belief.steps_left,
                    game.percept,
                    told.least_score and game.score,
                )
                if (columns := known.get(key)) is None:
                    columns = known[key] = _belief_columns(belief, planner)
                own = {"trial": number, "step": len(history) - 1, "history": history, "action": action.name}
                yield (
                    shared
                    | own
                    | columns
                    | {"state": _true_state(game), "score": game.score, "final_score": trial.score}
                )


def _belief_columns(belief: WumpusBelief, planner: Search) -> Row:
    ranked = with_progress_first(belief, planner.action_values(belief))
    progress, values = next(iter(ranked)), dict(sorted(ranked.items()))
    best = [action.name for action in values if not best_and_regret(values, action)[1]]
    grids = belief.marginals().reshape(len(MARGINALS), -1, belief.rules.bounding_board.width).tolist()
    return {
        **{f"p_{name}": grid for name, grid in zip(MARGINALS, grids, strict=True)},
        "belief_exact": not belief.dropped_mass,
        "values": {action.name: round(float(value), 3) for action, value in values.items()},
        "values_exact": planner.is_exact(belief),
        "best_actions": best,
        "progress_action": progress.name,
    }


def _true_state(game: Game) -> Row:
    return {
        "square": game.square,
        "heading": game.heading.name,
        "pits": game.world.pits,
        "wumpuses": game.wumpuses,
        "golds": game.golds,
        "has_arrow": game.has_arrow,
        "golds_held": game.golds_held,
        "size": tuple(game.rules.board),
    }


def write_dataset(path: Path, rows: Iterable[Row], rules: Rules) -> None:
    if path.suffix.lower() != ".parquet":
        return write_json_lines(path, rows)
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    schema = _schema(arrow, rules)
    with atomic_write(path) as file, parquet.ParquetWriter(file, schema) as writer:
        for group in _row_groups(rows, rules.bounding_board.n_squares):
            writer.write_table(arrow.Table.from_pylist(group, schema))


def _row_groups(rows: Iterable[Row], n_squares: int) -> Iterator[list[Row]]:
    group, n_cells = list[Row](), 0
    for row in rows:
        group.append(row)
        if (n_cells := n_cells + len(row["history"]) + n_squares) > _CELLS_AT_A_TIME:
            yield group
            group, n_cells = [], 0
    yield from [group] * bool(group)


def _schema(arrow: Any, rules: Rules) -> Any:
    whole, number, text, flag, many = (
        arrow.int64(),
        arrow.float64(),
        arrow.string(),
        arrow.bool_(),
        arrow.list_,
    )
    state = {
        "square": many(whole),
        "heading": text,
        **dict.fromkeys(("pits", "wumpuses", "golds"), many(many(whole))),
    }
    return arrow.schema(
        {
            "dataset_version": whole,
            "agent": text,
            "options": text,
            "seed": whole,
            "hide_fp": flag,
            "fp": number,
        }
        | {"rules": text, "trial": whole, "step": whole}
        | {"history": many(arrow.struct({"action": text, "percept": many(text)})), "action": text}
        | {f"p_{name}": many(many(number)) for name in MARGINALS}
        | {"belief_exact": flag, "values": arrow.struct({action.name: number for action in rules.actions})}
        | {"values_exact": flag, "best_actions": many(text), "progress_action": text}
        | {"state": arrow.struct(state | {"has_arrow": flag, "golds_held": whole, "size": many(whole)})}
        | {"score": whole, "final_score": whole}
    )

"""A row for each decision of an agent: what it knew, what was true, and what each action was worth.

The trials are played first, and then replayed from their actions. So the agent never comes near the true
state. Rows are made and written as the trials come in, and memory does not grow with their number.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from cachetools import LRUCache

from belief.base import MARGINALS
from experiments.decisions.judge import Judge, is_clearly_positive
from experiments.decisions.replay import Recording, step_record
from experiments.results.columns import job_columns
from experiments.results.json_lines import write_json_lines
from experiments.runner.job import Job
from experiments.runner.results import Results, actions_in
from planners.values import Position, Sampling
from wumpus import Game, Rules
from wumpus.support.files import atomic_write
from wumpus.support.progress import Progress
from wumpus.support.runtime import import_extra

DATASET_VERSION = 2

_MAX_SEARCHES = 128  # trials come in no order of size or start, and each of those has a search
_REMEMBERED_SQUARES = 500_000  # of the beliefs whose columns are kept for other games
_CELLS_AT_A_TIME = 500_000  # steps of history and squares, in one row group of a Parquet file

Row = dict[str, Any]


def decision_rows(job: Job, played: Iterable[Results], paths: int, progress: Progress) -> Iterator[Row]:
    """Yield a row for each decision in a job's trials. Where a value is played out, it gets `paths` paths."""
    judge = Judge(progress, _MAX_SEARCHES)
    n_squares = job.all_rules[0].bounding_board.n_squares
    columns_by_knowledge: LRUCache[object, Row] = LRUCache(_REMEMBERED_SQUARES // n_squares)
    settings = _settings_columns(job)
    for results in played:
        for number, trial in zip(results.trials, results.rows(), strict=True):
            progress("Writing decisions, by trial", number, job.trials)
            game = job.game(number)
            recording = Recording(game, actions_in(trial.actions, trial.steps))
            history: list[Row] = []
            last_action = None
            decisions = recording.decisions(judge.prior(game.rules, job.hide_fp, job.worlds_told(game.rules)))
            for step, (position, action) in enumerate(judge.positions(decisions)):
                history = [*history, step_record(last_action, game.percept)]
                last_action = action
                # Many histories lead to the same knowledge.
                knowledge = position.belief.key(), position.memory, game.percept
                belief_columns = columns_by_knowledge.get(knowledge)
                if belief_columns is None:
                    belief_columns = _belief_columns(position, judge, Sampling(paths, seed=number))
                    columns_by_knowledge[knowledge] = belief_columns
                yield {
                    **settings,
                    "trial": number,
                    "step": step,
                    "history": history,
                    "action": action.name,
                    **belief_columns,
                    "state": _true_state(game),
                    "score": game.score,
                    "final_score": trial.score,
                }


def _settings_columns(job: Job) -> Row:
    recorded = job_columns(job)
    return {
        "dataset_version": DATASET_VERSION,
        **{name: recorded[name] for name in ("agent", "options", "seed", "hide_fp", "known_worlds", "fp")},
        "rules": json.dumps(job.rules.to_dict()),
    }


def _belief_columns(position: Position, judge: Judge, sampling: Sampling) -> Row:
    belief = position.belief
    evaluator = judge.evaluator(belief)
    values = evaluator.values(position, sampling)
    choice = evaluator.choice(position)
    worse = {action for action, value in values.items() if is_clearly_positive(values[choice].minus(value))}
    grids = belief.marginals().reshape(len(MARGINALS), -1, belief.rules.bounding_board.width).tolist()
    return {
        **{f"p_{name}": grid for name, grid in zip(MARGINALS, grids, strict=True)},
        "belief_exact": belief.is_exact,
        "values": {action.name: round(value.mean, 3) for action, value in values.items()},
        "values_se": {action.name: round(value.se, 3) for action, value in values.items()},
        "values_exact": evaluator.policy.is_solved and all(value.exact for value in values.values()),
        "best_actions": [action.name for action in values if action not in worse],
        "progress_action": choice.name,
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
    """Write the rows: as Parquet if the file's name ends in .parquet, and otherwise as JSON Lines."""
    if path.suffix.lower() != ".parquet":
        write_json_lines(path, rows)
        return
    arrow = import_extra("pyarrow", "parquet")
    parquet = import_extra("pyarrow.parquet", "parquet")
    schema = _schema(arrow, rules)
    with atomic_write(path) as file, parquet.ParquetWriter(file, schema) as writer:
        for group in _row_groups(rows, rules.bounding_board.n_squares):
            writer.write_table(arrow.Table.from_pylist(group, schema))


def _row_groups(rows: Iterable[Row], n_squares: int) -> Iterator[list[Row]]:
    group = []
    n_cells = 0
    for row in rows:
        group.append(row)
        n_cells += len(row["history"]) + n_squares
        if n_cells > _CELLS_AT_A_TIME:
            yield group
            group = []
            n_cells = 0
    if group:
        yield group


def _schema(arrow: Any, rules: Rules) -> Any:
    """Return the columns' Parquet types. `arrow` is the pyarrow module."""
    whole = arrow.int64()
    number = arrow.float64()
    text = arrow.string()
    flag = arrow.bool_()
    pair = arrow.list_(whole)
    by_action = arrow.struct({action.name: number for action in rules.actions})
    state = {
        "square": pair,
        "heading": text,
        "pits": arrow.list_(pair),
        "wumpuses": arrow.list_(pair),
        "golds": arrow.list_(pair),
        "has_arrow": flag,
        "golds_held": whole,
        "size": pair,
    }
    return arrow.schema(
        {
            "dataset_version": whole,
            "agent": text,
            "options": text,
            "seed": whole,
            "hide_fp": flag,
            "known_worlds": text,
            "fp": number,
            "rules": text,
            "trial": whole,
            "step": whole,
            "history": arrow.list_(arrow.struct({"action": text, "percept": arrow.list_(text)})),
            "action": text,
            **{f"p_{name}": arrow.list_(arrow.list_(number)) for name in MARGINALS},
            "belief_exact": flag,
            "values": by_action,
            "values_se": by_action,
            "values_exact": flag,
            "best_actions": arrow.list_(text),
            "progress_action": text,
            "state": arrow.struct(state),
            "score": whole,
            "final_score": whole,
        }
    )

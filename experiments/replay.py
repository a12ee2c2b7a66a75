"""From a row of results back to its game. No code that a row names is ever run."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from experiments.runner.results import FAILED, actions_in
from experiments.runner.seeds import trial_game
from experiments.runner.worlds import world_in
from experiments.settings import rules_in
from wumpus import Action, Game, Rules
from wumpus.support.checks import whole_number


def recorded_game(cells: Mapping[str, Any]) -> tuple[Game, list[Action]]:
    """A trial's game, not yet played, and its actions, which are checked against its score."""
    row = {name: value for name, value in cells.items() if not pd.isna(value)}
    game = _game_of(row)
    actions = actions_in(row["actions"], whole_number("steps", row["steps"], 0, game.rules.max_steps))
    for action in actions:
        game.step(action)
    if row["outcome"] != FAILED and (game.score, game.outcome) != (row["score"], row["outcome"]):
        raise ValueError(
            f"trial {row['trial']} does not replay to its recorded score; has its row been edited?"
        )
    return _game_of(row), actions


def told_rules(row: Mapping[str, Any], rules: Rules) -> Rules:
    """The rules as this trial's agent was given them."""
    return replace(rules, fp=None) if row.get("hide_fp") is True else rules


def _game_of(row: dict[str, Any]) -> Game:
    if "actions" not in row:
        raise ValueError("these results do not record the actions, so their trials cannot be replayed")
    rules = rules_in(row)
    if "seed" not in row and row["fp"] < 1:
        raise ValueError(
            "these results do not record the seed of the slips, so their trials cannot be replayed"
        )
    if not ("seed" in row or "reference_seed" in row or row.get("world")):
        raise ValueError("these results record neither seeds nor boards, so their trials cannot be replayed")
    world = world_in(row["world"]) if row.get("world") else None
    return trial_game(rules, row.get("seed", 0), row["trial"], row.get("reference_seed"), world)

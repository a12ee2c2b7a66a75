"""The replay command. It plays the recorded actions, so it never runs code that a file names."""

from __future__ import annotations

import argparse
from typing import Any

import pandas as pd

from experiments import load, trial_game
from experiments._boards import narrate
from experiments._cli.flags import size
from experiments._run.results import FAILED, actions_in
from experiments._run.worlds import world_in
from wumpus import Game, Rules
from wumpus._checks import whole_number


def replay(args: argparse.Namespace) -> None:
    row = _chosen_row(load(args.file), args)
    game = _game_of(row)
    actions = actions_in(row["actions"], whole_number("steps", row["steps"], 0, game.rules.max_steps))
    paragraphs = list(narrate(game, actions, row["agent"]))
    if row["outcome"] != FAILED and (game.score, game.outcome) != (row["score"], row["outcome"]):
        raise ValueError(
            f"trial {args.trial} does not replay to its recorded score; has its row been edited?"
        )
    print(f"Trial {args.trial} of {row['agent']} at fp {row['fp']:.4g}")
    print(*paragraphs, sep="")
    if row["outcome"] == FAILED:
        print(f"The agent failed here, which scores {row['score']}: {row.get('error')}")


def _chosen_row(table: pd.DataFrame, args: argparse.Namespace) -> dict[str, Any]:
    if args.fp and len(args.fp) > 1:
        raise ValueError("replay takes one --fp")
    matches = {
        "agent": table["agent"] == args.agent if args.agent else None,
        "fp": abs(table["fp"] - args.fp[0]) < 1e-4 if args.fp else None,
    }
    for name, match in matches.items():
        choices = ", ".join(f"{each:.4g}" if name == "fp" else each for each in table[name].unique())
        table = table if match is None else table[match[table.index]]
        if table[name].nunique(dropna=False) != 1:
            raise ValueError(f"choose with --{name} from what {args.file} has: {choices}")
    rows = table[table["trial"] == args.trial]
    if rows.empty:
        raise ValueError(
            f"there is no trial {args.trial}; they run from {table['trial'].min()} to {table['trial'].max()}"
        )
    if len(rows.drop_duplicates()) > 1:
        raise ValueError(
            f"{args.file} joins several runs that each have a trial {args.trial}; replay from one of them"
        )
    return {name: value for name, value in rows.to_dict("records")[0].items() if not pd.isna(value)}


def _game_of(row: dict[str, Any]) -> Game:
    pits = "pit_probability" if "pit_probability" in row else "pits"
    if missing := [
        name for name in ("actions", "size", pits, "max_steps", "random_start") if name not in row
    ]:
        raise ValueError(f"this file does not record the {missing[0]}, so its trials cannot be replayed")
    if "seed" not in row and (row["fp"] < 1 or "reference_seed" not in row):
        raise ValueError("this file does not record the seed of the slips, so its trials cannot be replayed")
    try:
        settings = {name: row[name] for name in (pits, "max_steps", "random_start")}
        rules = Rules(row["fp"], size(row["size"]), game=row.get("rules", "standard").lower(), **settings)
    except argparse.ArgumentTypeError as error:
        raise ValueError(f"the size column is damaged: {error}") from error
    world = world_in(row["world"]) if row.get("world") else None
    return trial_game(rules, row.get("seed", 0), row["trial"], row.get("reference_seed"), world)

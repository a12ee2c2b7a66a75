"""The replay command. It plays the recorded actions, so it never runs code that a file names."""

from __future__ import annotations

import argparse
from typing import Any

import pandas as pd

from experiments import load
from experiments._boards import narrate
from experiments._files.write import check_output
from experiments._frames import write_gif
from experiments._recorded import recorded_game
from experiments._run.results import FAILED


def replay(args: argparse.Namespace) -> None:
    if args.gif:
        check_output(args.gif, ".gif")
    row = _chosen_row(load(args.file), args)
    if args.gif:
        write_gif(row, args.gif)
        return print(f"The picture is in {args.gif}")
    paragraphs = narrate(*recorded_game(row), row["agent"])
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
    return rows.to_dict("records")[0]

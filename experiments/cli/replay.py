"""The replay command. It plays the recorded actions, so it never runs code that a file names."""

from __future__ import annotations

import argparse
from typing import Any

import pandas as pd

from experiments import load
from experiments.analysis.groups import Group, by_configuration, chosen_groups
from experiments.decisions.frames import write_gif
from experiments.decisions.replay import recording_in
from experiments.results.outputs import check_output
from experiments.results.theseus_boards import narrate
from experiments.runner.results import FAILED
from wumpus.support.progress import waiting


def replay(args: argparse.Namespace) -> None:
    if args.gif:
        check_output(args.gif, ".gif")
    group = _chosen_group(by_configuration(load(args.file)), args)
    row = _chosen_row(group.rows, args)
    if args.gif:
        with waiting(f"Drawing {args.gif}"):
            write_gif(row, args.gif)
        return print(f"The picture is in {args.gif}")
    paragraphs = narrate(recording_in(row), row["agent"])
    print(f"Trial {args.trial} of {group.label} at fp {row['fp']:.4g}")
    print(*paragraphs, sep="")
    if row["outcome"] == FAILED:
        print(f"The agent failed here, which scores {row['score']}: {row.get('error')}")


def _chosen_group(groups: list[Group], args: argparse.Namespace) -> Group:
    if args.fp and len(args.fp) > 1:
        raise ValueError("replay takes one --fp")
    named = chosen_groups(groups, args.agent)
    chosen = chosen_groups(named, None, args.fp)
    if not named or len({each.label for each in chosen}) > 1:
        labels = ", ".join(dict.fromkeys(each.label for each in chosen or groups))
        raise ValueError(f"choose with --agent from what {args.file} has: {labels}")
    if len(chosen) != 1:
        fps = ", ".join(dict.fromkeys(f"{each.fp:.4g}" for each in named))
        raise ValueError(f"choose with --fp from what {args.file} has: {fps}")
    return chosen[0]


def _chosen_row(table: pd.DataFrame, args: argparse.Namespace) -> dict[str, Any]:
    rows = table[table["trial"] == args.trial]
    if rows.empty:
        raise ValueError(
            f"there is no trial {args.trial}; they run from {table['trial'].min()} to {table['trial'].max()}"
        )
    if len(rows) > 1:
        raise ValueError(
            f"{args.file} joins several runs that each have a trial {args.trial}; replay from one of them"
        )
    return rows.to_dict("records")[0]

"""The commands that play or solve a game."""

from __future__ import annotations

import argparse
from pathlib import Path

from experiments.cli import readers
from experiments.cli.flags.common import (
    add_long_run_flags,
    add_one_agent_flags,
    add_options_flag,
    add_rules_flags,
    add_trial_flags,
    add_tries_flag,
    add_world_flags,
)
from experiments.cli.readers import megabytes, path, probabilities, probability, seconds, whole
from experiments.results.settings import flags_of


def add_run_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what to play").add_argument
    add(
        "--agent",
        default="uba",
        metavar="A,B",
        help="sra, mra, kba, uba (the default), expectimax, pomcp, rla, lba or random; or one "
        "of your own, as FILE.py, FILE.py:Name, module:Name, exec:COMMAND, policy.json or a folder",
    )
    add(
        "--sweep",
        type=readers.sweep,
        action="append",
        default=[],
        metavar="KEY=A,B",
        help="play each value of an option or a rule, such as uba.depth=1,2,3 or rule.arrows=0,1",
    )
    add_options_flag(add, "an agent's option, such as depth=3, or uba.depth=3 for that agent alone")
    add(
        *flags_of("fp"),
        type=probabilities,
        metavar="P",
        help="the probability that a move goes ahead and does not slip, or a list: 1,0.8,1/3 (default: 1)",
    )
    add_trial_flags(add)
    add_tries_flag(add)
    add_rules_flags(add, but="fp")

    add = parser.add_argument_group("how to play it").add_argument
    add(
        "--exact",
        action="store_true",
        help="score a deterministic agent over its percept tree, for the work of --trials (64000)",
    )
    add_long_run_flags(add)
    add(
        "--timing",
        action="store_true",
        help="record the processor time of each decision; it plays more slowly",
    )
    add("--keep-going", action="store_true", help="record an agent's failures against it, and go on")
    add("--time-limit", type=seconds, metavar="SECONDS", help="for each trial of a user's agent")
    add("--memory-limit", type=megabytes, metavar="MB", help="for a user's agent (with --keep-going: 4000)")
    add("--show", type=whole, metavar="N", help="play only trial N, from 0, and print it board by board")

    add = parser.add_argument_group("output").add_argument
    add("--out", type=path, metavar="FILE", help="a .csv or .parquet file (default: a new CSV in results/)")
    add("--json", action="store_true", help="print the statistics as JSON")
    add(
        "--plot",
        type=path,
        metavar="FILE",
        help="a .pdf, .svg or .png of score against time, the first sweep or fp",
    )
    add("--scores", type=path, metavar="FILE", help="also write the scores, one a line")

    add = parser.add_argument_group("as in Theseus, with -n, -t, -s and -d above").add_argument
    add("-f", type=path, dest="theseus_file", metavar="FILE", help="also write the layout of wumpus_out.txt")
    add("--transcript", action="store_true", help="put every step's board in it (implies -f wumpus_out.txt)")
    add(
        "-r",
        type=readers.reference_seed,
        dest="reference_seed",
        metavar="SEED",
        help="replay the reference simulator's worlds, which are biased; use --seed to measure",
    )


def add_play_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--belief", action="store_true", help="begin with the belief shown; b toggles it")
    add("--hints", "--hint", action="store_true", help="begin with the planner's advice shown; h toggles it")
    add("--seed", type=whole, metavar="N", help="decides the world and the slips (default: a fresh one)")
    add_world_flags(add, "play this world file, or one from this folder")
    add_rules_flags(add)


def add_bound_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--seconds", type=seconds, default=60.0, metavar="N", help="how long to work (default: 60)")
    add("--workers", type=whole, metavar="N", help="cores to use (default: all)")
    add("--json", action="store_true", help="print the bound as JSON")
    add_rules_flags(add)


def add_export_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=path, nargs="?", metavar="FILE", help="where to write (default: wumpus.pomdp)")
    add("--out", "-o", type=path, metavar="FILE", help="the same")
    add("--discount", type=probability, default=1.0, metavar="D", help="(default: 1, as in the game)")
    add_rules_flags(add)
    parser.epilog = (
        "SARSOP stops on a discount of 1, so give it one below 1. "
        "POMDPFiles.jl ignores the file's start: line, which is the initial belief."
    )


def add_policy_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_one_agent_flags(add)
    add("--hide-fp", action="store_true", help="do not tell the agent fp")
    add(
        "--coverage",
        type=probability,
        metavar="P",
        help="the share of games to cover (default: all, if that is quick)",
    )
    add(
        "--out",
        "-o",
        type=path,
        default=Path("policy.json"),
        metavar="FILE",
        help=".json or .dot (default: policy.json)",
    )
    add_rules_flags(add)

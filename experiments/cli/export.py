"""The export command."""

from __future__ import annotations

import argparse
from pathlib import Path

from experiments.cli.jobs import rules_from
from experiments.exact.pomdp_format import solver_notes, write_pomdp
from experiments.results.outputs import check_output


def export(args: argparse.Namespace) -> None:
    if args.file and args.out:
        raise ValueError("name the file once: as FILE or with --out")
    rules, path = rules_from(args, args.fp), args.file or args.out or Path("wumpus.pomdp")
    check_output(path, ".pomdp")
    n_states = write_pomdp(rules, path, args.discount)
    print(f"{path} has {n_states:,} states. Solve it for a horizon of {rules.max_steps + 1}.")
    print(*solver_notes(args.discount), sep="\n")

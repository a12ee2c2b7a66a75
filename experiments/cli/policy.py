"""The policy command."""

from __future__ import annotations

import argparse

from experiments.cli.jobs import single_job
from experiments.cli.progress import progress_on_stderr
from experiments.exact.policy import policy_of
from experiments.results.outputs import check_output
from planners.agents.policy_graph import OFF_THE_GRAPH
from wumpus.support.checks import positive_number
from wumpus.support.files import atomic_write
from wumpus.support.parallel import worker_count


def policy(args: argparse.Namespace) -> None:
    check_output(args.out, ".json", ".dot", ".gv")
    coverage = None if args.coverage is None else positive_number("--coverage", args.coverage)
    with progress_on_stderr() as progress:
        graph = policy_of(single_job(args, trials=1, seed=0), coverage, worker_count(None), progress)
    with atomic_write(args.out) as file:
        file.write((graph.to_json() if args.out.suffix.lower() == ".json" else graph.to_dot()).encode())
    print(f"The policy is in {args.out}, with {len(graph.nodes):,} nodes.")
    if graph.coverage == 1:
        print("It covers every game: 100% of the probability.")
    else:
        print(f"It covers {int(10_000 * graph.coverage) / 100}% of the probability. Other games leave it.")
        print(OFF_THE_GRAPH)

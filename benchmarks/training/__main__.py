"""Fit uba's value network from nothing, and write its weights.json. `make fit` runs this.

It draws percepts from beliefs and plays no world, so no seed of `experiments.run` is flattered by it.
"""

from __future__ import annotations

import argparse
import os
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the cores are busy playing

from benchmarks.training.fit import fit
from experiments.cli.progress import progress_on_stderr
from planners.expectimax.table.value_network.network import weights_file, write_network
from wumpus import Rules
from wumpus.support.runtime import worker_count

# What is played in each round: one fp, or a mixture of candidates as rla has it.
FP_SETTINGS = [*[(1.0, 0.8, 1 / 3), (0.8,), (1 / 3,)] * 2, (0.0,), (0.15,), (0.55,), (0.9,), (0.97,)]
RANDOM_START_FP_SETTINGS = [(1.0, 0.8, 1 / 3), (1.0,), (0.9,), (0.75,), (0.55,), (0.35,), (0.1,)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.training", description=__doc__)
    parser.add_argument("--rounds", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--random-start", action="store_true", help="fit the network for a random start")
    parser.add_argument("--out", type=Path)
    args = parser.parse_args()
    rules = Rules(random_start=args.random_start)
    fp_settings = RANDOM_START_FP_SETTINGS if args.random_start else FP_SETTINGS
    with progress_on_stderr() as progress:
        network = fit(rules, fp_settings, args.rounds, args.seed, worker_count(None), progress)
    write_network(network, args.out or weights_file(rules))


if __name__ == "__main__":
    main()

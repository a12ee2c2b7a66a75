"""Fit uba's value network from nothing, and write its weights.json. `make fit` runs this.

It plays no dealt world, so no seed of `experiments.run` is flattered by it. It holds 3.1 GB of tables.
"""

from __future__ import annotations

import argparse
import os
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the cores are busy playing

from experiments.cli.progress import progress_on_stderr
from planners.heuristics.value_network.network import WEIGHTS_FILE, write_network
from planners.training.fit import fit
from wumpus.support.parallel import worker_count

SYLLABUS = [*[(1.0, 0.8, 1 / 3), (0.8,), (1 / 3,)] * 2, (0.0,), (0.15,), (0.55,), (0.9,), (0.97,)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=WEIGHTS_FILE)
    args = parser.parse_args()
    with progress_on_stderr() as progress:
        write_network(fit(SYLLABUS, args.rounds, args.seed, worker_count(None), progress), args.out)


if __name__ == "__main__":
    main()

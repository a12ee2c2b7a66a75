"""The bound command."""

from __future__ import annotations

import argparse
import json
import math
import time

from experiments.cli.interrupts import on_interrupt_say
from experiments.cli.jobs import rules_from
from experiments.cli.progress import progress_on_stderr
from planners.bounds.prove import falling_bounds
from wumpus.support.parallel import worker_count


def bound(args: argparse.Namespace) -> None:
    rules, began = rules_from(args, args.fp), time.perf_counter()
    bounds: list[float] = []  # the first, and the latest
    with progress_on_stderr() as progress:
        for each in falling_bounds(rules, args.seconds, worker_count(args.workers), progress):
            bounds[1:] = [math.ceil(each * 1000) / 1000]  # rounded down, it would be no bound
            verdict = f"No agent's expected score at fp {rules.fp:.4g} is above {bounds[-1]:.3f}."
            on_interrupt_say(verdict)
    seconds = round(time.perf_counter() - began, 3)
    if args.json:
        print(
            json.dumps(
                {"fp": rules.fp, "bound": bounds[-1], "told_position": bounds[0], "seconds": seconds},
                indent=2,
            )
        )
    else:
        print(verdict)

"""Score settings of the planner that needs no table, against mra on the same worlds.

    python benchmarks/tune_frontier.py --rules classic --size 7 steps_per_square=2,2.5 overlap=0,0.5

A name is a field of Guesses. Each layout of pits and wumpus is played with the gold on every
square. Those games share their decisions until it glitters, so this removes much noise at little cost.
"""

from __future__ import annotations

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from belief import WumpusBelief
from planners import make_agent
from planners.expectimax.frontier_planner import FrontierPlanner
from planners.heuristics.frontier import HeuristicParameters
from wumpus import Rules, World
from wumpus.batch import GameBatch
from wumpus.support.jit import Array
from wumpus.support.parallel import worker_count
from wumpus.support.progress import no_progress

LAYOUTS_IN_A_BATCH = 250


def mean_by_layout(agent: Any, rules: Rules, seeds: Array) -> Array:
    squares = list(product(range(1, rules.width + 1), range(1, rules.height + 1)))
    layouts = [World.random(rules, seed) for seed in seeds.tolist()]
    worlds = [
        replace(world, gold=gold)
        for world in layouts
        for gold in squares
        if gold != world.start or rules.mechanics.gold_may_be_on_start
    ]
    slip_seeds = seeds.repeat(len(worlds) // len(seeds)) + 1
    batch, agents = GameBatch(rules, worlds, slip_seeds), agent.new_batch(slip_seeds)
    while len(games := batch.running()):
        batch.step(games, agents.process(games, batch.percepts(games)))
    return batch.games["score"].reshape(len(seeds), -1).mean(axis=1)


def scores(agent: Any, rules: Rules, seeds: Array) -> Array:
    shares = np.array_split(seeds, -(-len(seeds) // LAYOUTS_IN_A_BATCH))
    with ThreadPoolExecutor(worker_count(None)) as pool:
        return np.concatenate(list(pool.map(lambda share: mean_by_layout(agent, rules, share), shares)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("settings", nargs="*", metavar="NAME=A,B", help="every combination is tried")
    parser.add_argument("--rules", default="classic")
    for flag, default in {"size": 7, "fp": 1.0, "depth": 2, "layouts": 2000, "seed": 0}.items():
        parser.add_argument(f"--{flag}", type=type(default), default=default)
    args = parser.parse_args()

    rules = (Rules.classic if args.rules == "classic" else Rules)(size=args.size, fp=args.fp)
    seeds = np.random.default_rng(args.seed).integers(2**62, size=args.layouts)
    baseline, agent = scores(make_agent("mra", rules), rules, seeds), make_agent("uba", rules)
    print(f"mra: {baseline.mean():.1f}")
    grid = dict(setting.split("=") for setting in args.settings)
    for values in product(*(choices.split(",") for choices in grid.values())):
        changes = dict(zip(grid, map(float, values), strict=True))
        agent.planner.search = FrontierPlanner(
            WumpusBelief(rules), args.depth, no_progress, HeuristicParameters(**changes)
        )
        began = time.perf_counter()
        gains = scores(agent, rules, seeds) - baseline
        error, seconds = gains.std(ddof=1) / np.sqrt(len(gains)), time.perf_counter() - began
        print(f"{changes}: {gains.mean():+.2f} (se {error:.2f}), {seconds:.0f} s", flush=True)


if __name__ == "__main__":
    main()

"""uba against mra where no table fits, on the same worlds. The figures in docs/reference/scores.md."""

from __future__ import annotations

import argparse
from dataclasses import replace

import numpy as np

from experiments import compare, run_trials
from wumpus import Rules, World
from wumpus.board import Board

GAMES = {
    "classic 4x4": (Rules.classic(4), 100_000),
    "classic 5x5": (Rules.classic(5), 50_000),
    "classic 7x7": (Rules.classic(7), 40_000),
    "standard 6x6": (Rules(size=6), 10_000),
    "classic 4x4, fp 0.8": (Rules.classic(4, fp=0.8), 20_000),
    "UC Irvine's mix": (Rules.classic(), 40_000),
    "that mix, pits swapped": (Rules.classic(), 15_000),
}


def irvine_mix(n: int, seed: int) -> list[World]:
    """Classic worlds whose width and height are each drawn from 4 to 7."""
    rng = np.random.default_rng(seed)
    return [World.random(Rules.classic(tuple(size)), rng) for size in rng.integers(4, 8, (n, 2)).tolist()]


def with_pits_swapped(world: World) -> World:
    """As the tournament's generator writes a world, and as its reader then takes it."""
    width, height = Board.of(world.size)
    return replace(world, pits=[(y, x) for x, y in world.pits if y <= width and x <= height])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="play only the games with this in their name")
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--share", type=float, default=1.0, help="of the usual number of trials")
    args = parser.parse_args()
    print("| game | `uba` | `mra` | paired gain | trials |\n|---|---|---|---|---|")
    for name, (rules, usual) in GAMES.items():
        if args.only not in name:
            continue
        n = max(round(usual * args.share), 2)
        worlds = irvine_mix(n, args.seed) if "mix" in name else None
        worlds = list(map(with_pits_swapped, worlds)) if "swapped" in name else worlds
        uba, mra = (run_trials(agent, rules, n, args.seed, worlds=worlds) for agent in ("uba", "mra"))
        gain = compare(uba, mra).iloc[0]
        means = " | ".join(
            f"{table['score'].mean():.1f} ({table['score'].sem():.1f})" for table in (uba, mra)
        )
        print(f"| {name} | {means} | {gain['difference']:+.1f} ({gain['se']:.2f}) | {n:,} |", flush=True)


if __name__ == "__main__":
    main()

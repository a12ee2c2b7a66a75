"""Do things that the belief gives probability p happen that often? The table in docs/reference/scores.md."""

from __future__ import annotations

import argparse
from typing import NamedTuple

import numpy as np

from belief import WumpusBelief
from wumpus import Action, Game, Rules, World

WALK = [Action.GO_FORWARD] * 5 + [Action.TURN_LEFT, Action.TURN_RIGHT]
N_STEPS = 8
EDGES = [
    1e-12,
    0.1,
    0.2 - 1e-9,
    0.3,
    0.4,
    0.5 - 1e-9,
    0.6,
    0.7,
    0.8,
    0.9,
    1 - 1e-12,
]  # 0 and 1 get bins of their own


class Bin(NamedTuple):
    forecasts: int
    stated: float
    happened: float
    se: float  # of their difference, with each game as one observation


def reliability(rules: Rules, n_games: int, seed: int) -> list[Bin]:
    """Walk at random, and take the last belief's forecasts of pit, wumpus, gold and agent on every square."""
    rng = np.random.default_rng(seed)
    totals = np.zeros((3, n_games, len(EDGES) + 1))
    for n in range(n_games):
        stated, happened = forecasts(rules, rng)
        for total, weights in zip(totals, (None, stated, happened), strict=True):
            total[n] = np.bincount(np.digitize(stated, EDGES), weights, len(EDGES) + 1)
    return [
        Bin(int(n.sum()), p.sum() / n.sum(), hits.sum() / n.sum(), np.linalg.norm(hits - p) / n.sum())
        for n, p, hits in totals.transpose(2, 0, 1)
        if n.sum() >= 30
    ]


def forecasts(rules: Rules, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    while True:  # staying alive is part of the evidence, so games that end are dealt again
        game, belief = Game(World.random(rules, rng), rules, rng), WumpusBelief(rules)
        belief.observe(game.percept)
        while game.steps < N_STEPS:
            action = WALK[rng.integers(len(WALK))]
            percept = game.step(action)
            if game.outcome:
                break
            belief.update(action, percept)
        else:
            break
    world = game.world
    truths = {"pit": world.pits, "wumpus": [world.wumpus], "gold": [world.gold], "agent": [game.square]}
    happened = np.zeros((len(truths), rules.height, rules.width))
    for grid, squares in zip(happened, truths.values(), strict=True):
        for x, y in squares:
            grid[y - 1, x - 1] = 1
    return np.array([belief.grid(what) for what in truths]).ravel(), happened.ravel()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=2026)
    args = parser.parse_args()
    print("| forecasts | mean probability | share that came true | standard error |\n|---|---|---|---|")
    for row in reliability(Rules.classic(5, fp=0.8), args.games, args.seed):
        print(f"| {row.forecasts:,} | {row.stated:.4f} | {row.happened:.4f} | {row.se:.4f} |")

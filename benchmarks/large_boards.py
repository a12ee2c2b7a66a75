"""The time of a belief update on 16x16 and 10x10, and of uba's decisions on 7x7 and 10x10, on one core."""

from __future__ import annotations

import time

import numpy as np

from belief import WumpusBelief
from experiments import trial_game
from planners import make_agent
from wumpus import Action, Game, Rules, World
from wumpus.board import STRIDES


def entry_times(rules: Rules, seed: int) -> list[tuple[float, float]]:
    """For each new square, the seconds for the update and for all marginals after it.

    The walker is shown the world, so it goes past breezes and leaves a longer frontier than an agent.
    """
    rng = np.random.default_rng(seed)
    game, belief, times = Game(World.random(rules, rng), rules), WumpusBelief(rules), []
    belief.observe(game.percept)
    closed, path = {*game.world.pits, *game.world.wumpuses, game.square}, []
    while True:
        x, y = game.square
        ahead = {way: (x + dx, y + dy) for way, (dx, dy) in STRIDES.items()}
        ways = [
            way for way, to in ahead.items() if to not in closed and min(to) > 0 and max(to) <= rules.width
        ]
        if not ways and not path:
            return times
        way = ways[rng.integers(len(ways))] if ways else (path.pop() + 2) % 4
        while game.heading != way:
            belief.update(Action.TURN_RIGHT, game.step(Action.TURN_RIGHT))
        percept, began = game.step(Action.GO_FORWARD), time.perf_counter()
        belief.update(Action.GO_FORWARD, percept)
        if ways:
            updated = time.perf_counter()
            belief.grid("pit")
            times.append((updated - began, time.perf_counter() - updated))
            closed.add(game.square)
            path.append(way)


def decision_times(rules: Rules, n_games: int) -> list[float]:
    agent, times = make_agent("uba", rules), []
    for trial in range(n_games):
        game = trial_game(rules, 0, trial)
        agent.reset()
        while game.outcome is None:
            began = time.perf_counter()
            action = agent.process(game.percept)
            times.append(time.perf_counter() - began)
            game.step(action)
    return times


def spread(seconds: list[float] | np.ndarray) -> str:
    return " | ".join(
        f"{figure * 1e3:.3g}" for figure in (np.mean(seconds), np.quantile(seconds, 0.99), max(seconds))
    )


def main() -> None:
    print("| what | times taken | mean ms | 99th percentile | slowest |\n|---|---|---|---|---|")
    large = Rules.classic(16, max_steps=10_000)
    several = large.replace(size=10, pits=12, wumpuses=3, golds=3, arrows=3)
    boards = {
        "16x16, pit probability 0.2": large,
        "16x16, 51 pits": large.replace(pits=51),
        "10x10, 12 pits, 3 wumpuses, 3 golds": several,
        "the same, all apart": several.replace(apart=["pit-wumpus", "pit-gold", "wumpus-gold"]),
    }
    for name, rules in boards.items():
        entry_times(rules, 0)  # compile
        updates, marginals = np.concatenate(
            [times for seed in range(50) if (times := entry_times(rules, seed))]
        ).T
        print(f"| update onto a new square, {name} | {len(updates):,} | {spread(updates)} |")
        print(f"| all marginals after it | {len(updates):,} | {spread(marginals)} |")
    games = {
        "7x7, classic": Rules.classic(7),
        "7x7, standard": Rules(size=7),
        "7x7, standard, fp 0.8": Rules(0.8, 7),
        "10x10, classic": Rules.classic(10),
        "10x10, standard": Rules(size=10),
        "10x10, standard, fp 0.8": Rules(0.8, 10),
        "10x10, standard, fp 0.8, random start": Rules(0.8, 10, random_start=True),
        "10x10, standard, 8 pits, 3 wumpuses, 3 arrows": Rules(1, 10, 8).replace(wumpuses=3, arrows=3),
    }
    for name, rules in games.items():
        decision_times(rules, 5)
        times = decision_times(rules, 60)
        print(f"| `uba`'s `process`, {name} | {len(times):,} | {spread(times)} |", flush=True)


if __name__ == "__main__":
    main()

"""uba against mra under random rules, on the same worlds. It lists the games in which uba is behind."""

from __future__ import annotations

import argparse
import logging

import numpy as np

from experiments import compare, run_trials
from wumpus import Rules
from wumpus.support.progress import no_progress

BASICS = {
    "game": ["standard", "classic"],
    "fp": [1, 1, 1, 0.9, 0.8, 0.5, 1 / 3],
    "size": [3, 4, 4, (5, 3), 5, (4, 6)],
    "max_steps": [8, 20, 40, 100, 300],
    "random_start": [False] * 5 + [True],
}
PITS = [{"pits": 1}, {"pits": 2}, {"pits": 3}, {"pit_probability": 0.08}, {"pit_probability": 0.2}]

# Each game gets a few of these.
CHANGES = [
    {"rewards": {"death": -100}},
    {"rewards": {"death": -5000}},
    {"rewards": {"gold": 200, "arrow": -50}},
    {"rewards": {"step": -10}},
    {"rewards": {"move": -5, "turn": 0, "bump": -20, "kill": 100}},
    {"rewards": {"no_op": -3}},
    {"rewards": {"no_op": 0}},
    {"rewards": {"leave": 50}},
    {"rewards": {"gold": 10_000}},
    {"rewards": {"step": 0}},
    {"sizes": "3..5", "hide_size": True, "size": None},
    {"gold_may_be_on_start": False, "pit_region": (2, 2, 3, 3)},
    {"arrows": 0},
    {"arrows": "unlimited", "arrow_range": 1},
    {"wumpuses": 0},
    {"wumpuses": 2, "arrows": 2},
    {"wumpus_probability": 0.1},
    {"golds": 2},
    {"gold_probability": 0.15},
    {"apart": ["pit-gold"]},
    {"apart": ["pit-wumpus", "pit-gold", "wumpus-gold"]},
    {"start": (2, 2), "heading": "south"},
    {"exit": (3, 1)},
    {"may_leave_without_gold": False},
    {"may_climb": True},
    {"ends_on_collecting": "everything"},
    {"stench_outlives_wumpus": True},
    {"least_score": -15},
    {"least_score": -60},
    {"walls": [((1, 2), (2, 2)), ((2, 1), (2, 2)), ((2, 3), (3, 3))]},
]
MOST_CHANGES = 4


def random_rules(rng: np.random.Generator) -> Rules:
    """Draw rules, again and again until they do not contradict each other."""
    while True:
        basics = {name: values[rng.integers(len(values))] for name, values in BASICS.items()}
        try:
            rules = Rules.named(basics.pop("game"), **basics, **PITS[rng.integers(len(PITS))])
            for i in rng.choice(len(CHANGES), rng.integers(1, MOST_CHANGES + 1), replace=False):
                rules = rules.replace(**CHANGES[i])
        except ValueError:
            continue
        return rules


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--seed", type=int, default=2026)
    args = parser.parse_args()
    logging.disable(logging.WARNING)

    rng = np.random.default_rng(args.seed)
    gains, n_ahead, n_behind = [], 0, 0
    for _ in range(args.games):
        rules = random_rules(rng)
        played = [
            run_trials(name, rules, args.trials, args.seed, progress=no_progress) for name in ("uba", "mra")
        ]
        gain, se = compare(*played).iloc[0][["difference", "se"]]
        gains.append(gain)
        if gain > 2 * se:
            n_ahead += 1
        elif gain < -2 * se:
            n_behind += 1
            print(f"{gain:+.1f} ({se:.1f}) under {rules}", flush=True)
    print(f"By two standard errors, uba is ahead in {n_ahead} games and behind in {n_behind}.")
    print(f"Its mean gain is {np.mean(gains):.1f} ({np.std(gains, ddof=1) / np.sqrt(len(gains)):.1f}).")


if __name__ == "__main__":
    main()

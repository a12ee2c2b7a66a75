"""How long a knowledge base takes to answer, along kba's games."""

from __future__ import annotations

import time
from collections import defaultdict

import numpy as np

from belief.logic.symbols import symbol
from experiments import trial_game
from planners import make_agent
from wumpus import Rules


def main() -> None:
    rng = np.random.default_rng(0)
    for size in 4, 10:
        rules, seconds = Rules.classic(size, pit_probability=0.1), defaultdict(list)
        for trial in range(40):
            game, agent = trial_game(rules, seed=2026, trial=trial), make_agent("kba", rules)
            while game.outcome is None:
                began = time.perf_counter()
                action = agent.process(game.percept)
                seconds["a decision of kba"].append(time.perf_counter() - began)
                pit, wumpus = (symbol(kind, tuple(rng.integers(1, size + 1, 2))) for kind in "PW")
                for name, sentence in ("ask a symbol", pit), ("ask a disjunction", f"{pit} | {wumpus}"):
                    began = time.perf_counter()
                    agent.kb.ask(sentence)
                    seconds[name].append(time.perf_counter() - began)
                began = time.perf_counter()
                if agent.proof():
                    seconds["prove a step"].append(time.perf_counter() - began)
                game.step(action)
        for name, times in seconds.items():
            median, slow = 1000 * np.percentile(times, [50, 99])
            print(f"{size}x{size}, {name}: median {median:.2f} ms, 99th percentile {slow:.2f} ms")


if __name__ == "__main__":
    main()

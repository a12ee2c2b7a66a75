"""Steps a second of the Gymnasium environments, on one core, with random actions drawn beforehand."""

from __future__ import annotations

import time
from typing import Any

import gymnasium
import numpy as np

from belief.gym import BeliefObservation


def vector_rate(name: str, n: int) -> float:
    envs = gymnasium.make_vec(name, n, fp=0.8)
    actions = np.random.default_rng(0).integers(
        envs.single_action_space.n, size=(min(5_000_000 // n, 20_000), n)
    )
    envs.reset(seed=0)
    began = time.perf_counter()
    for row in actions:
        envs.step(row)
    return actions.size / (time.perf_counter() - began)


def single_rate(env: Any, n: int = 10_000) -> float:
    env.reset(seed=0)
    env.step(1)
    began = time.perf_counter()
    for action in np.random.default_rng(0).integers(env.action_space.n, size=n):
        if any(env.step(action)[2:4]):
            env.reset()
    return n / (time.perf_counter() - began)


def main() -> None:
    for name in "wumpus.gym:Wumpus-v0", "wumpus.gym:WumpusClassic-v0":
        print(f"{name}, one game: {single_rate(gymnasium.make(name, fp=0.8)):,.0f}")
        print(f"{name}, with the belief: {single_rate(BeliefObservation(gymnasium.make(name, fp=0.8))):,.0f}")
        for n in 64, 256, 4096:
            print(f"{name}, {n} games: {vector_rate(name, n):,.0f}")


if __name__ == "__main__":
    main()

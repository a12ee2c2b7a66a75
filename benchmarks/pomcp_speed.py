"""pomcp's time for a decision and simulations a second, on one core, over its own games."""

from __future__ import annotations

import time

import numpy as np

from experiments import trial_game
from planners import make_agent
from planners.agents.pomcp import FACTORED_SIMULATIONS
from planners.macro_actions import UNDECIDED
from wumpus import Rules


def search_times(rules: Rules, n_games: int) -> list[float]:
    """Return the seconds of each decision for which pomcp searched."""
    agent = make_agent("pomcp", rules, seed=0)
    times = []
    for trial in range(n_games):
        game = trial_game(rules, 0, trial)
        agent.reset()
        while game.outcome is None:
            (memory,) = agent.planner.memory
            searches = (
                memory["pending_macro"] == UNDECIDED and not memory["leaving"] and not game.percept.glitter
            )
            began = time.perf_counter()
            action = agent.process(game.percept)
            if searches:
                times.append(time.perf_counter() - began)
            game.step(action)
    return times


def main() -> None:
    search_times(Rules(), 5)  # compile
    for fp in 1, 0.8, 1 / 3:
        times = search_times(Rules(fp=fp), 100)
        mean = np.mean(times)
        slow = np.quantile(times, 0.95)
        print(
            f"fp {fp:.4g}: {len(times):,} searches, mean {mean * 1e3:.2f} ms, "
            f"95th percentile {slow * 1e3:.2f} ms, "
            f"{FACTORED_SIMULATIONS / mean / 1e6:.2f} million simulations a second"
        )


if __name__ == "__main__":
    main()

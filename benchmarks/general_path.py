"""uba, pomcp, despot and qmdp under noise, walls and a moving wumpus, on the same worlds.

    python benchmarks/general_path.py [--trials N] [--seconds S]

With --seconds, each planner gets that much processor time for a decision. Most of a score's variance is the
luck of the world, so each mean is corrected by a control variate: what the optimal agent scores in the same
world under the standard rules, whose exact mean is known.
"""

import argparse
import time

import numpy as np

from experiments import expected_score, run_sweep, run_trials
from wumpus import Rules

WALLS = [((1, 1), (2, 1)), ((2, 2), (2, 3)), ((3, 3), (4, 3))]
GAMES = {
    "noise": Rules(sensor_noise=0.05),
    "walls": Rules(walls=WALLS),
    "moves": Rules(wumpus_moves=0.2),
    "all": Rules(sensor_noise=0.05, walls=WALLS, wumpus_moves=0.2),
    "standard": Rules(),
    "slip": Rules(fp=0.8),
    "much-slip": Rules(fp=1 / 3),
}
SEED = 2026


def standard_error(values: np.ndarray) -> float:
    return values.std(ddof=1) / len(values) ** 0.5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=500)
    parser.add_argument("--seconds", type=float)
    parser.add_argument("--games", default="noise,walls,moves", help=f"some of {', '.join(GAMES)}")
    parser.add_argument("--agents", default="uba,pomcp,despot,qmdp")
    given = parser.parse_args()
    options = {"seconds": given.seconds} if given.seconds else {}
    luck = run_trials("uba", Rules(), given.trials, SEED)["score"].to_numpy() - expected_score("uba").mean

    print("| game | agent | mean | behind the first | ms a decision | trials a minute |")
    print("|---|---|---|---|---|---|")
    for game in given.games.split(","):
        first = None
        for agent in given.agents.split(","):
            run_trials(agent, GAMES[game], 1, SEED, workers=1, **options)  # so that compiling is not timed
            began = time.perf_counter()
            table = run_sweep(agent, None, GAMES[game], given.trials, SEED, options=options, timing=True)
            a_minute = 60 * given.trials / (time.perf_counter() - began)
            scores = table["score"].to_numpy()
            corrected = scores - np.polyfit(luck, scores, 1)[0] * luck
            first = scores if first is None else first
            print(
                f"| {game} | `{agent}` | {corrected.mean():.0f} ({standard_error(corrected):.0f}) "
                f"| {(first - scores).mean():.0f} ({standard_error(first - scores):.0f}) "
                f"| {table['ms_per_decision'].mean():.1f} | {a_minute:,.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()

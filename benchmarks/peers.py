"""uba, pomcp and pomdp-py's two planners on the same worlds, at several budgets, on one core each.

It prints a table, and plots score against time for a decision. `--tune` instead tries pomdp-py's settings, on
other worlds. A decision is a call of `process` in a game that the agent has not given up.
"""

from __future__ import annotations

import argparse
import math
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from experiments import run_trials, trial_game
from experiments.analysis.plots.common import colours_for
from experiments.cli.values import probability
from planners import make_agent
from planners.macro_actions import UNDECIDED
from wumpus import Action, Rules
from wumpus.support.runtime import worker_count

LINE_UP: dict[str, tuple[str, list[dict[str, Any]]]] = {
    "uba": ("uba", [{"depth": 1}, {"depth": 2}, {"effort": "high"}]),
    "pomcp": ("pomcp", [{"simulations": n} for n in (300, 1500, 6000)]),
    **{
        f"pomdp-py {planner.upper()}": (
            "pomdp-py",
            [{"planner": planner, "simulations": n} for n in (100, 300, 1000)],
        )
        for planner in ("pouct", "pomcp")
    },
}
TUNING = {"max_depth": (6, 15, 30), "exploration": (25, 100, 400), "discount": (0.9, 0.98)}
TUNING_SEED, REPORTING_SEED = 1, 2026
_SHARES = 8


def timed_games(
    name: str, options: dict[str, Any], rules: Rules, seed: int, trials: range
) -> list[dict[str, float]]:
    """Play these trials, and return each one's score, seconds, decisions and simulations."""
    agent = make_agent(name, rules, **options)
    rows = []
    for trial in [trials[0], *trials]:  # the first is played twice, so that loading is not timed
        game = trial_game(rules, seed, trial)
        row = dict.fromkeys(("seconds", "decisions", "simulations"), 0.0)
        agent.reset(np.random.default_rng([seed, trial]))
        action = None
        while game.outcome is None and action != Action.NO_OP:
            # pomcp searches once for a whole move, turns included.
            searches = name != "pomcp" or (
                agent.planner.memory["pending_macro"] == UNDECIDED and not game.percept.glitter
            )
            began = time.process_time()
            action = agent.process(game.percept)
            row["seconds"] += time.process_time() - began
            row["decisions"] += 1
            if searches:
                row["simulations"] += options.get("simulations", 0)
            game.step(action)
        rows.append(row | {"score": game.score})
    return rows[1:]


def measure(
    pool: Any, name: str, options: dict[str, Any], rules: Rules, seed: int, trials: int
) -> pd.DataFrame:
    """Return a row for each trial, played in shares by the pool's processes."""
    length = math.ceil(trials / _SHARES)
    shares = [
        pool.submit(timed_games, name, options, rules, seed, range(trials)[i : i + length])
        for i in range(0, trials, length)
    ]
    return pd.DataFrame([row for share in shares for row in share.result()])


def summary(games: pd.DataFrame, baseline: pd.Series) -> dict[str, float]:
    """Return one row of the table. `baseline` has uba's scores on the same worlds."""
    seconds = games["seconds"].sum()
    behind = baseline - games["score"]
    return {
        "score": games["score"].mean(),
        "se": games["score"].sem(),
        "behind uba": behind.mean(),
        "paired se": behind.sem(),
        "ms a decision": 1e3 * seconds / games["decisions"].sum(),
        "trials a second": len(games) / seconds,
        "simulations a second": games["simulations"].sum() / seconds,
    }


def plot(table: pd.DataFrame, title: str, path: Path) -> None:
    figure = Figure((7.5, 4.2), layout="constrained")
    ax = figure.subplots()
    for (label, colour), marker in zip(colours_for(table["agent"]).items(), "os^D", strict=False):
        rows = table[table["agent"] == label]
        style = {"color": colour, "marker": marker, "capsize": 3, "label": label}
        ax.errorbar(rows["ms a decision"], rows["score"], rows["paired se"], **style)
    ax.set(xscale="log", xlabel="milliseconds a decision", ylabel="mean score", title=title)
    ax.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fp", type=probability, default=0.8)
    parser.add_argument("--trials", type=int, default=300)
    parser.add_argument("--tune", action="store_true")
    parser.add_argument("--plot", type=Path, default=Path("results/peers.png"))
    args = parser.parse_args()

    rules = Rules(fp=args.fp)
    seed = REPORTING_SEED
    line_up = LINE_UP
    if args.tune:
        seed = TUNING_SEED
        grid = [
            dict(zip(TUNING, values, strict=True), simulations=200) for values in product(*TUNING.values())
        ]
        line_up = {"pomdp-py": ("pomdp-py", grid)}
    baseline = run_trials("uba", rules, args.trials, seed)["score"]
    rows = []
    with ProcessPoolExecutor(worker_count(None), get_context("spawn")) as pool:
        for label, (name, budgets) in line_up.items():
            for options in budgets:
                shown = " ".join(f"{key}={value}" for key, value in options.items() if key != "planner")
                games = measure(pool, name, options, rules, seed, args.trials)
                rows.append({"agent": label, "options": shown, **summary(games, baseline)})
    table = pd.DataFrame(rows)
    print(
        table.to_string(
            index=False, float_format=lambda value: f"{value:.3g}" if abs(value) < 10 else f"{value:,.0f}"
        )
    )
    if not args.tune:
        for trials in 10_000, 100_000:
            began = time.process_time()
            run_trials("uba", rules, trials, seed, workers=1)
            rate = trials / (time.process_time() - began)
            print(f"uba, {trials:,} trials in lockstep: {rate:,.0f} trials a second")
        plot(
            table,
            f"The same {args.trials:,} worlds at fp {args.fp:.4g}; bars are paired standard errors",
            args.plot,
        )
        print(f"The plot is in {args.plot}")


if __name__ == "__main__":
    main()

"""uba against mra under many rules. The figures in docs/reference/scores.md.

No setting of uba's was chosen on these games or on the default seed: `--tuning` plays the ones that served
for that.
"""

from __future__ import annotations

import argparse
import logging
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from math import ceil, hypot
from typing import Any, NamedTuple

import numpy as np

from belief.batch import BeliefBatch
from belief.queries import risk_of_moving
from experiments import compare, expected_score, run_trials
from planners import make_agent
from wumpus import Action, Rules
from wumpus.batch import GameBatch
from wumpus.jit.kernels import Array
from wumpus.support.progress import no_progress
from wumpus.support.runtime import worker_count
from wumpus.terms import GLITTER

classic, named = Rules.classic, Rules.named

Estimate = tuple[float, float]  # a mean and its standard error


class Row(NamedTuple):
    rules: Rules
    paths: int = 2500  # of the percept tree
    trials: int = 1000  # on the same worlds for uba and mra
    hide_fp: bool = False
    is_smoothed: bool = False  # scored by `smoothed_scores`, since the tree is slow


GAMES_AT_A_TIME = 500

GAMES = {
    "standard, fp 0.8": Row(Rules(0.8)),
    "standard, random start": Row(Rules(random_start=True)),
    "standard, random start, fp 0.8": Row(Rules(0.8, random_start=True)),
    "standard, random start, fp 1/3": Row(Rules(1 / 3, random_start=True), trials=6000, is_smoothed=True),
    "standard 5x5, fp 0.8": Row(Rules(0.8, 5), trials=6000, is_smoothed=True),
    "standard 5x5, fp 0.8, not told": Row(Rules(0.8, 5), 1500, hide_fp=True),
    "standard 6x6": Row(Rules(size=6), trials=1000, is_smoothed=True),
    "standard 6x6, fp 0.8": Row(Rules(0.8, 6), trials=2000, is_smoothed=True),
    "standard 8x8, fp 0.8": Row(Rules(0.8, 8), trials=2500, is_smoothed=True),
    "standard 10x10": Row(Rules(size=10), trials=300, is_smoothed=True),
    "standard 10x10, fp 0.8": Row(Rules(0.8, 10), trials=1200, is_smoothed=True),
    "standard, least score -20": Row(Rules(least_score=-20)),
    "standard 6x6, 3 wumpuses, 3 arrows": Row(Rules(size=6).replace(wumpuses=3, arrows=3)),
    "standard 5x5, a step -20, a death -200": Row(Rules(size=5, rewards={"step": -20, "death": -200})),
    "standard, fp 0.9, free turns, a kill 300": Row(Rules(0.9, rewards={"turn": 0, "kill": 300})),
    "classic": Row(classic()),
    "classic, fp 0.8": Row(classic(4, 0.8)),
    "classic, random start": Row(classic(random_start=True)),
    "classic 5x5": Row(classic(5), trials=10_000),
    "classic 7x7": Row(classic(7), trials=3000),
    "classic 10x10": Row(classic(10), 1500, 1500),
    "classic 6x6, 2 golds, pits 0.1": Row(classic(6, pit_probability=0.1).replace(golds=2), 1500, 2000),
    "`uci`": Row(named("uci"), trials=5000),
    "`holder`": Row(named("holder")),
    "`aima`": Row(named("aima")),
    "`hcmus`, from (5, 5)": Row(named("hcmus", start=(5, 5)), 300, 200),
    "`toronto`": Row(named("toronto"), 100_000, 2000),
}

TUNING = {
    "standard 5x5": Row(Rules(size=5)),
    "standard 7x7": Row(Rules(size=7)),
    "standard 5x5, fp 0.7": Row(Rules(0.7, 5)),
    "standard 5x5, fp 0.4": Row(Rules(0.4, 5)),
    "standard 6x5, fp 0.85": Row(Rules(0.85, (6, 5))),
    "standard, random start, fp 0.75": Row(Rules(0.75, random_start=True)),
    "standard, random start, fp 0.4": Row(Rules(0.4, random_start=True)),
    "standard 5x4, random start": Row(Rules(size=(5, 4), random_start=True)),
    "standard 5x5, 2 wumpuses, 2 arrows": Row(Rules(size=5).replace(wumpuses=2, arrows=2)),
    "classic 6x6": Row(classic(6), trials=10_000),
    "classic 8x8, pits 0.04": Row(classic(8, pit_probability=0.04)),
    "classic, fp 0.9": Row(classic(4, 0.9)),
    "classic 5x5, fp 0.7": Row(classic(5, 0.7)),
    "classic 4x3, random start": Row(classic((4, 3), random_start=True)),
    "classic 5x5, 3 golds, pits 0.1": Row(classic(5, pit_probability=0.1).replace(golds=3)),
    "`hcmus` 7x7, from (3, 4)": Row(named("hcmus", size=7, start=(3, 4))),
    "`toronto` 5x4": Row(named("toronto", size=(5, 4))),
}


def smoothed_scores(agent: Any, rules: Rules, seeds: Array) -> Array:
    """Return each trial's score in a standard game, with most of its luck taken out.

    The agent never senses the glitter. It earns the gold's share of each new square, and each step counts
    with the chance that the gold has not been found before it. A move costs its risk by the agent's belief,
    whether or not it is fatal. So the mean is the expected score, if that belief is exact.
    """
    rewards, n_squares, n_games = rules.rewards, rules.board.n_squares, seeds.shape[1]
    batch, agents, beliefs = (
        GameBatch(rules, *seeds),
        agent.new_batch(seeds[0]),
        BeliefBatch(agent.prior, n_games),
    )
    visited = np.zeros((n_games, n_squares), np.bool_)
    scores = np.zeros(n_games)
    games, actions = np.arange(n_games), np.full(n_games, Action.NO_OP)
    while True:
        squares = batch.games["square"][games]
        scores[games] += ~visited[games, squares] * rewards.gold / n_squares
        visited[games, squares] = True
        games = games[~visited[games].all(axis=1)]
        if not len(games):
            return scores
        percepts = batch.percepts(games) & ~np.uint8(GLITTER)
        beliefs.update(games, actions[games], percepts)
        actions[games] = chosen = agents.process(games, percepts)

        step_rewards = np.select(
            [chosen == Action.NO_OP, chosen == Action.SHOOT], [0.0, rewards.arrow], rewards.step
        )
        mixtures = beliefs.arrays(agents.steps_left)
        for i in np.flatnonzero(chosen == Action.GO_FORWARD):
            risk = risk_of_moving(mixtures.at(beliefs.belief_of[games[i]]), agent.prior.model)
            step_rewards[i] += risk * (rewards.death - rewards.step)
        scores[games] += (1 - visited[games].mean(axis=1)) * step_rewards
        batch.step(games, chosen)
        games = np.intersect1d(games[chosen != Action.NO_OP], batch.running())


def by_smoothed_trials(rules: Rules, trials: int, seed: int) -> list[Estimate]:
    """Return the scores of uba and of mra, and their difference on the same worlds."""
    seeds = np.random.default_rng(seed).integers(2**63, size=(2, trials))
    n_shares = max(worker_count(None), trials // GAMES_AT_A_TIME)
    shares = [share.copy() for share in np.array_split(seeds, n_shares, axis=1)]
    scores = []
    for name in "uba", "mra":
        agent = make_agent(name, rules)
        agent.prepare(worker_count(None), no_progress)
        with ThreadPoolExecutor(worker_count(None)) as pool:
            scores.append(np.concatenate(list(pool.map(partial(smoothed_scores, agent, rules), shares))))
    uba, mra = scores
    return [(sample.mean(), sample.std(ddof=1) / np.sqrt(trials)) for sample in (uba, mra, uba - mra)]


def by_percept_trees(row: Row, paths: int, trials: int, seed: int) -> list[Estimate]:
    """Return the scores of uba and of mra, and their difference."""
    how = {"seed": seed, "hide_fp": row.hide_fp, "progress": no_progress}
    uba, mra = (expected_score(agent, row.rules, paths, **how) for agent in ("uba", "mra"))
    gain = uba.mean - mra.mean, hypot(uba.se, mra.se)
    if gain[1] > 0:  # where the two agents mostly agree, paired trials have less noise than the two trees
        paired = compare(*(run_trials(agent, row.rules, trials, **how) for agent in ("uba", "mra"))).iloc[0]
        if paired["se"] < gain[1]:
            gain = paired["difference"], paired["se"]
    return [(uba.mean, uba.se), (mra.mean, mra.se), gain]


def cells(row: Row, share: float, seed: int) -> list[str]:
    paths, trials = ceil(row.paths * share), ceil(row.trials * share)
    if row.is_smoothed:
        uba, mra, gain = by_smoothed_trials(row.rules, trials, seed)
    else:
        uba, mra, gain = by_percept_trees(row, paths, trials, seed)
    method = "trials" if row.is_smoothed else "trees"
    return [
        "{:.1f} ({:.1f})".format(*uba),
        "{:.1f} ({:.1f})".format(*mra),
        "{:+.1f} ({:.1f})".format(*gain),
        method,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="play only the games with this in their name")
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--share", type=float, default=1.0, help="of the usual paths and trials")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    print("| game | `uba` | `mra` | gain on `mra` | by |")
    print("|---" * 5 + "|")
    for name, row in (TUNING if args.tuning else GAMES).items():
        if args.only in name:
            print("|", " | ".join([name, *cells(row, args.share, args.seed)]), "|", flush=True)


if __name__ == "__main__":
    main()

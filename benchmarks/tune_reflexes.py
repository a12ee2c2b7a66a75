"""Search for sra's odds by coordinate ascent, on one fixed set of sampled worlds.

python benchmarks/tune_reflexes.py --fp 1
"""

from __future__ import annotations

import argparse
from itertools import permutations

import numpy as np

from planners import make_agent
from planners.agents.reflex import ReflexAgent
from wumpus import Action, Rules
from wumpus.batch import GameBatch
from wumpus.jit.kernels import Array


def mean_score(agent: ReflexAgent, seeds: Array) -> float:
    batch, agents = GameBatch(agent.rules, seeds[0], seeds[1]), agent.new_batch(seeds[2])
    while len(games := batch.running()):
        batch.step(games, agents.process(games, batch.percepts(games)))
    return batch.games["score"].mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fp", type=float, default=1.0)
    parser.add_argument("--trials", type=int, default=100_000)
    args = parser.parse_args()
    rules, seeds = Rules(fp=args.fp), np.random.default_rng(0).integers(2**63, size=(3, args.trials))
    reflexes = list(make_agent("sra", rules).reflexes)
    best = mean_score(ReflexAgent(rules, reflexes, 0), seeds)
    useful = [action for action in rules.actions if action != Action.GRAB]
    for shift in 0.4, 0.2, 0.1, 0.1, 0.05, 0.05:
        for i in range(1, len(reflexes)):
            for giver, taker in permutations(useful, 2):
                odds = dict(reflexes[i].odds)
                if moved := min(shift, odds.get(giver, 0)):
                    odds[giver], odds[taker] = (
                        round(odds[giver] - moved, 2),
                        round(odds.get(taker, 0) + moved, 2),
                    )
                    trial = [*reflexes[:i], reflexes[i]._replace(odds=odds), *reflexes[i + 1 :]]
                    if (score := mean_score(ReflexAgent(rules, trial, 0), seeds)) > best + 0.1:
                        best, reflexes = score, trial
    print(f"{best:.1f} on the worlds tuned on")
    for reflex in reflexes:
        print(f"{reflex.name}:", {action.name: odds for action, odds in reflex.odds.items() if odds})


if __name__ == "__main__":
    main()

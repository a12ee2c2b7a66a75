"""Search for sra's odds by coordinate ascent, on one fixed set of sampled worlds.

python benchmarks/tune_reflexes.py --fp 1
"""

from __future__ import annotations

import argparse
from itertools import permutations

import numpy as np

from planners import make_agent
from planners.agents.reflex import Reflex, ReflexAgent
from wumpus import Action, Rules
from wumpus.batch import GameBatch
from wumpus.jit.kernels import Array


def mean_score(agent: ReflexAgent, seeds: Array) -> float:
    """Return the agent's mean score. `seeds` has a row each for the worlds, the slips and the agent."""
    world_seeds, slip_seeds, agent_seeds = seeds
    batch = GameBatch(agent.rules, world_seeds, slip_seeds)
    agents = agent.new_batch(agent_seeds)
    while len(games := batch.running()):
        batch.step(games, agents.process(games, batch.percepts(games)))
    return batch.games["score"].mean()


def shifted(reflex: Reflex, giver: Action, taker: Action, shift: float) -> Reflex:
    """Return the reflex with up to `shift` of one action's odds moved to another."""
    odds = dict(reflex.odds)
    moved = min(shift, odds[giver])
    odds[giver] = round(odds[giver] - moved, 2)
    odds[taker] = round(odds.get(taker, 0) + moved, 2)
    return reflex._replace(odds=odds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fp", type=float, default=1.0)
    parser.add_argument("--trials", type=int, default=100_000)
    args = parser.parse_args()
    rules = Rules(fp=args.fp)
    seeds = np.random.default_rng(0).integers(2**63, size=(3, args.trials))
    reflexes = list(make_agent("sra", rules).reflexes)
    best = mean_score(ReflexAgent(rules, reflexes, 0), seeds)
    useful = [action for action in rules.actions if action != Action.GRAB]
    for shift in 0.4, 0.2, 0.1, 0.1, 0.05, 0.05:
        for i in range(1, len(reflexes)):  # the first one grabs the gold
            for giver, taker in permutations(useful, 2):
                if not reflexes[i].odds.get(giver):
                    continue
                candidate = reflexes.copy()
                candidate[i] = shifted(reflexes[i], giver, taker, shift)
                score = mean_score(ReflexAgent(rules, candidate, 0), seeds)
                if score > best + 0.1:
                    best = score
                    reflexes = candidate
    print(f"{best:.1f} on the worlds tuned on")
    for reflex in reflexes:
        print(f"{reflex.name}:", {action.name: odds for action, odds in reflex.odds.items() if odds})


if __name__ == "__main__":
    main()

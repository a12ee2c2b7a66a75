"""How long a belief on 10x10 takes over a sentence, and over hindsight. The table in scores.md."""

from __future__ import annotations

import argparse
import logging
import time
from collections.abc import Callable

import numpy as np

from belief import BeliefTooLarge, WumpusBelief
from experiments import trial_game
from planners import make_agent
from wumpus import Action, Rules

N_STEPS = 14

GAMES = {
    "classic": Rules.classic(10, pit_probability=0.1),
    "classic, fp 0.8": Rules.classic(10, 0.8, pit_probability=0.1),
    "standard, fp 1/3": Rules(1 / 3, 10),
}

_ROW = ", ".join(f"P{x}5" for x in range(1, 10))
_PAIRS = " & ".join(f"(P{x}{y} | P{x}{y + 1})" for x in range(1, 10) for y in (4, 6, 8))

QUESTIONS: dict[str, Callable[[WumpusBelief], object]] = {
    "`P45 & ~P54`": lambda belief: belief.probability("P45 & ~P54"),
    "`OK45 & B54`, given `~G55 ==> S55`": lambda belief: belief.probability("OK45 & B54", "~G55 ==> S55"),
    "exactly 2 pits among 9 squares": lambda belief: belief.probability(f"exactly 2 of {_ROW}"),
    "a pit in each of 27 pairs of squares": lambda belief: belief.probability(_PAIRS),
    f"hindsight to step {N_STEPS // 2}": lambda belief: belief.copy().grid("agent", step=N_STEPS // 2),
}


def beliefs_in_play(rules: Rules, n: int, seed: int) -> list[WumpusBelief]:
    """Return the exact beliefs after N_STEPS in mra's first n games that last so long."""
    agent = make_agent("mra", rules)
    beliefs: list[WumpusBelief] = []
    trial = 0
    while len(beliefs) < n:
        game = trial_game(rules, seed, trial)
        trial += 1
        agent.reset()
        belief = WumpusBelief(rules)
        belief.observe(game.percept)
        while game.steps < N_STEPS:
            action = agent.process(game.percept)
            percept = game.step(action)
            if game.outcome or action == Action.NO_OP:
                break
            belief.update(action, percept)
        else:
            beliefs.append(belief)
    return beliefs


def timed(ask: Callable[[WumpusBelief], object], beliefs: list[WumpusBelief]) -> str:
    """Return the median and the longest processor time in ms, and how often the question was refused."""
    milliseconds = []
    n_refused = 0
    for belief in beliefs:
        began = time.process_time()
        try:
            ask(belief)
        except BeliefTooLarge:
            n_refused += 1
        milliseconds.append(1000 * (time.process_time() - began))
    times = f"{np.median(milliseconds):,.1f} ({max(milliseconds):,.1f})"
    return f"{times}, {n_refused} refused" if n_refused else times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beliefs", type=int, default=5, help="for each game")
    parser.add_argument("--seed", type=int, default=2026)
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    beliefs = [beliefs_in_play(rules, args.beliefs, args.seed) for rules in GAMES.values()]
    beliefs[0][0].probability("P99")  # which loads the kernels

    print("| |", " | ".join(GAMES), "|")
    print("|---" * (1 + len(GAMES)) + "|")
    sizes = ([belief.n_parts for belief in some] for some in beliefs)
    print("| components |", " | ".join(f"{np.median(n):,.0f} ({max(n):,})" for n in sizes), "|")
    for name, ask in QUESTIONS.items():
        print(f"| {name} |", " | ".join(timed(ask, some) for some in beliefs), "|", flush=True)


if __name__ == "__main__":
    main()

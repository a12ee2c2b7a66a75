"""How long a knowledge base takes to answer along kba's games, and how its cost grows with its input."""

from __future__ import annotations

import contextlib
import time
from collections import defaultdict
from collections.abc import Callable
from itertools import combinations

import numpy as np

from belief.logic import KnowledgeBase
from belief.logic.symbols import symbol
from experiments import trial_game
from planners import make_agent
from wumpus import Rules

Job = Callable[[], object]


def along_games() -> None:
    rng = np.random.default_rng(0)
    for size in 4, 10:
        rules = Rules.classic(size, pit_probability=0.1)
        seconds = defaultdict(list)
        for trial in range(40):
            game = trial_game(rules, seed=2026, trial=trial)
            agent = make_agent("kba", rules)
            while game.outcome is None:
                began = time.process_time()
                action = agent.process(game.percept)
                seconds["a decision of kba"].append(time.process_time() - began)
                pit, wumpus = (symbol(kind, tuple(rng.integers(1, size + 1, 2))) for kind in "PW")
                for name, sentence in ("ask a symbol", pit), ("ask a disjunction", f"{pit} | {wumpus}"):
                    began = time.process_time()
                    agent.kb.ask(sentence)
                    seconds[name].append(time.process_time() - began)
                began = time.process_time()
                if agent.proof():
                    seconds["prove a step"].append(time.process_time() - began)
                game.step(action)
        for name, times in seconds.items():
            median, slow = 1000 * np.percentile(times, [50, 99])
            print(f"{size}x{size}, {name}: median {median:.2f} ms, 99th percentile {slow:.2f} ms")


def told(sentences: list[str]) -> KnowledgeBase:
    kb = KnowledgeBase()
    for sentence in sentences:
        kb.tell(sentence)
    return kb


def chain(n: int) -> list[str]:
    return ["X0", *(f"X{i} ==> X{i + 1}" for i in range(n))]


def tell_a_chain(n: int) -> Job:
    return lambda: told(chain(n))


def tell_choices_and_then_facts(n: int) -> Job:
    return lambda: told([f"A{i} | B{i}" for i in range(n)] + [f"~{'AB'[i % 2]}{i}" for i in range(n)])


def tell_random_clauses(n: int) -> Job:
    rng = np.random.default_rng(0)
    literals = [f"{sign}X{i}" for i in range(n // 2) for sign in ("", "~")]
    clauses = [" | ".join(literals[i] for i in row) for row in rng.integers(n, size=(n, 3))]
    return lambda: told(clauses)


def tell_one_long_disjunction(n: int) -> Job:
    return lambda: told([" | ".join(f"(A{i} & B{i})" for i in range(n))])


def cnf_of_a_board(n_squares: int) -> Job:
    return KnowledgeBase(Rules(size=(10, n_squares // 10))).cnf


def prove_a_chain(n: int) -> Job:
    kb = told(chain(n))
    return lambda: kb.prove(f"X{n}")


def prove_a_conjunction(n: int) -> Job:
    """Resolution shortens a clause by one literal a step, so the text of this proof is quadratic itself."""
    kb = told([f"X{i}" for i in range(n)])
    return lambda: kb.prove(" & ".join(f"X{i}" for i in range(n)))


def prove_one_step_among_many(n: int) -> Job:
    kb = told(chain(n))
    return lambda: kb.prove("X1")


def refuse_a_chain(n: int) -> Job:
    return _refused(told(chain(n)), f"X{n}")


def refuse_pigeons_in_holes(n_holes: int) -> Job:
    pigeons = range(n_holes + 1)
    holes = range(n_holes)
    kb = told([f"~In{a}_{hole} | ~In{b}_{hole}" for a, b in combinations(pigeons, 2) for hole in holes])
    housed = ["(" + " | ".join(f"In{pigeon}_{hole}" for hole in holes) + ")" for pigeon in pigeons]
    return _refused(kb, f"~({' & '.join(housed)})")


def _refused(kb: KnowledgeBase, sentence: str) -> Job:
    def job() -> None:
        with contextlib.suppress(ValueError):
            kb.prove(sentence)
            raise AssertionError("it was proved")

    return job


def seconds_for(job: Job, tries: int) -> float:
    """Return the least processor time of some tries."""
    times = []
    for _ in range(tries):
        began = time.process_time()
        job()
        times.append(time.process_time() - began)
    return min(times)


def growth() -> None:
    for make_job, n in (
        (tell_a_chain, 1000),
        (tell_choices_and_then_facts, 500),
        (tell_random_clauses, 1000),
        (tell_one_long_disjunction, 1000),
        (cnf_of_a_board, 100),
        (prove_a_chain, 190),
        (prove_a_conjunction, 190),
        (prove_one_step_among_many, 1000),
    ):
        small, large = (1000 * seconds_for(make_job(size), tries=3) for size in (n, 10 * n))
        times = f"{n:,} in {small:.1f} ms, {10 * n:,} in {large:.0f} ms"
        print(f"{make_job.__name__}: {times}, {large / small:.1f} times as long")
    for make_job, n in (refuse_a_chain, 20_000), (refuse_pigeons_in_holes, 12):
        print(f"{make_job.__name__}: {n:,} in {seconds_for(make_job(n), tries=1):.1f} s")


if __name__ == "__main__":
    along_games()
    growth()

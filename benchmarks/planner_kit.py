"""How fast the kit for writers of planners is, and how long an exact update takes under the new rules.

    python benchmarks/planner_kit.py

All times are processor time on one core. The beliefs are those along games of mra's, at fp 0.8.
"""

import time
from collections.abc import Callable

import numpy as np

from belief import ParticleBelief, WumpusBelief
from experiments import trial_game
from planners import make_agent
from wumpus import Action, Model, Percept, Rules

RULES = Rules(fp=0.8)
SECONDS = 1.0  # for each figure

NEW_RULES = {
    "sensor_noise=0.05": {"sensor_noise": 0.05},
    "noise on all five senses": {"sensor_noise": dict.fromkeys(Percept._fields, 0.05)},
    "walls": {"walls": [((1, 1), (2, 1)), ((2, 2), (2, 3))]},
    "wumpus_moves=0.2": {"wumpus_moves": 0.2},
    "all three": {"sensor_noise": 0.05, "walls": [((1, 1), (2, 1)), ((2, 2), (2, 3))], "wumpus_moves": 0.2},
}

History = tuple[Percept, list[tuple[Action, Percept]]]


def histories_of_mra(n_games: int) -> list[History]:
    """Return the first percept and the steps of some games, up to where mra stops."""
    agent = make_agent("mra", RULES)
    histories = []
    for trial in range(n_games):
        game = trial_game(RULES, 2026, trial)
        agent.reset()
        first, steps = game.percept, []
        while True:
            action = agent.process(game.percept)
            game.step(action)
            if game.outcome or action is Action.NO_OP:
                break
            steps.append((action, game.percept))
        histories.append((first, steps))
    return histories


def rate(work: Callable[[], int]) -> float:
    """Return how many things a second `work` does. It returns how many it did, and first has a free run."""
    work()
    start = time.process_time()
    n_done = 0
    while time.process_time() - start < SECONDS:
        n_done += work()
    return n_done / (time.process_time() - start)


def kit_rates() -> dict[str, float]:
    histories = histories_of_mra(30)
    steps = []
    for first, history in histories:
        belief = WumpusBelief(RULES)
        belief.observe(first)
        for action, percept in history:
            steps.append((belief, action, percept))
            belief = belief.updated(action, percept)
    model = Model(RULES)
    rng = np.random.default_rng(0)
    states = WumpusBelief(RULES).sample_states(1000, rng)

    def expand_with_keys() -> int:
        for belief, _, _ in steps:
            for action in RULES.actions:
                for _, _, after in belief.successors(action):
                    hash(after.key())
        return len(steps)

    def expand() -> int:
        for belief, _, _ in steps:
            for action in RULES.actions:
                belief.successors(action)
        return len(steps)

    def update_with_key() -> int:
        return len([hash(belief.updated(action, percept).key()) for belief, action, percept in steps])

    def filter_particles() -> int:
        for first, history in histories:
            belief = ParticleBelief(RULES, 1000)
            belief.observe(first)
            for action, percept in history:
                belief.update(action, percept)
        return len(steps) + len(histories)

    def step() -> int:
        return len([model.step(state, RULES.actions[i % 6], rng) for i, state in enumerate(states)])

    return {
        "expansions: the successors of all six actions": rate(expand),
        "expansions, with each successor's key": rate(expand_with_keys),
        "updated, with its key": rate(update_with_key),
        "updates of 1,000 particles": rate(filter_particles),
        "Model.step": rate(step),
    }


def batch_rates() -> dict[str, float]:
    model = Model(RULES)
    rng = np.random.default_rng(0)
    belief = WumpusBelief(RULES)
    states = belief.sample_batch(10_000, rng)
    actions = rng.integers(len(RULES.actions), size=len(states))
    return {
        "sample_batch, in states": rate(lambda: len(belief.sample_batch(10_000, rng))),
        "step_batch, in steps": rate(lambda: len(model.step_batch(states, actions, rng)[0])),
    }


def update_times(rules: Rules, n_games: int = 20) -> list[float]:
    """Return the seconds of each update along random walks."""
    rng = np.random.default_rng(0)
    times = []
    for trial in range(n_games + 1):
        game = trial_game(rules, 2026, trial)
        belief = WumpusBelief(rules)
        belief.observe(game.percept)
        for action in rng.choice([0, 0, 1, 2, 4, 5], 20).tolist():
            game.step(action)
            if game.outcome:
                break
            start = time.process_time()
            belief.update(action, game.percept)
            times.append(time.process_time() - start)
        assert belief.is_exact
    return times[1:]  # the first loads the kernels


if __name__ == "__main__":
    for name, per_second in (kit_rates() | batch_rates()).items():
        print(f"{name}: {per_second:,.0f} a second")
    for name, settings in NEW_RULES.items():
        milliseconds = 1000 * np.array(update_times(Rules(**settings)))
        print(
            f"an exact update, {name}: mean {milliseconds.mean():.3f} ms, slowest {milliseconds.max():.2f} ms"
        )

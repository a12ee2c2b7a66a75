import json
import random
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from experiments import AgentError, expected_score, run_trials
from experiments.cli import main
from planners import make_agent
from wumpus import Action, Game, Model, Rules, Slip, World


class Restless:
    """Deterministic, with a memory, and fond of every action."""

    def __init__(self, rules):
        self.actions = [Action.GO_FORWARD] * 4 + list(rules.actions)

    def reset(self):
        self.memory = 1

    def process(self, percept):
        self.memory = (self.memory * 31 + 7 * sum(percept) + percept.bump + 3) % 101
        return (
            Action.GRAB
            if percept.glitter and self.memory % 3
            else self.actions[self.memory % len(self.actions)]
        )


def by_playing_every_game(agent, rules):
    """The mean score, gold rate and death rate, over every world and every run of slips."""
    totals = np.zeros(3)
    slips = [(slip, p) for slip, p in zip(Slip, (rules.fp, *[(1 - rules.fp) / 2] * 2), strict=True) if p]
    for state, prior in Model(rules).initial().items():
        world = World(state.pits, state.wumpus, state.gold, rules.size, state.start, state.heading)
        waiting = [((), prior)]
        while waiting:
            forced, chance = waiting.pop()
            game, upcoming = Game(world, rules), list(forced)
            agent.reset()
            while game.outcome is None:
                action = agent.process(game.percept)
                if action == Action.GO_FORWARD and not upcoming:
                    waiting += [((*forced, slip), chance * p) for slip, p in slips]
                    break
                game.step(action, upcoming.pop(0) if action == Action.GO_FORWARD else None)
            else:
                totals += chance * np.array([game.score, game.outcome == "gold", game.outcome == "death"])
    return totals


SMALL = [
    Rules(0.7, (3, 2), 1, max_steps=6),
    Rules.classic(2, 0.8, max_steps=7),
    Rules.classic(2, max_steps=14, random_start=True),
]


@pytest.mark.parametrize(("rules", "agent"), list(product(SMALL, [Restless, "mra"])), ids=str)
def test_on_a_small_tree_it_is_exact(rules, agent):
    found = expected_score(agent, rules)
    expected = by_playing_every_game(make_agent(agent, rules) if agent == "mra" else agent(rules), rules)
    assert found.se == 0
    assert [found.mean, found.gold_rate, found.death_rate] == pytest.approx(expected, abs=1e-9)


def test_uba_scores_the_optimum_without_slip(empty_folder, capsys):
    assert main(["run", "--exact", "--fp", "1", "--json"]) == 0
    (row,) = json.loads(capsys.readouterr().out)
    assert (row["agent"], row["mean"], row["se"]) == ("uba", pytest.approx(595.093, abs=0.001), 0)
    assert not list(Path().iterdir())


@pytest.mark.parametrize("agent", [Restless, "uba"])
def test_sampling_has_no_bias_and_its_error_is_honest(agent, monkeypatch):
    rules = Rules(0.7, 3, 1, max_steps=9)
    truth = expected_score(agent, rules)
    monkeypatch.setattr("experiments.exact.score._MAX_WHOLE_TREE", 0)
    monkeypatch.setattr("experiments.exact.score._PILOT_PATHS", 1)
    sampled = [expected_score(agent, rules, 128, seed, workers=1) for seed in range(40)]
    errors = np.array([(each.mean - truth.mean) / each.se for each in sampled])
    assert truth.se == 0 and abs(errors.mean()) < 3.5 / np.sqrt(40) and 0.7 < errors.std() < 1.4


def test_a_small_tree_of_large_beliefs_is_sampled(monkeypatch):
    rules = Rules(0.7, 3, 1, max_steps=9)
    truth = expected_score("uba", rules)
    monkeypatch.setattr("experiments.exact.breadth_first._MAX_COMPONENTS_OF_A_LEVEL", 20)
    found = expected_score("uba", rules, 500, seed=1)
    assert truth.se == 0 < found.se and found.mean == pytest.approx(truth.mean, abs=4 * found.se)


def test_it_agrees_with_plain_trials_with_less_noise():
    rules = Rules(fp=0.8, size=3, max_steps=20)
    found = expected_score("uba", rules, 8000, seed=1)
    scores = run_trials("uba", rules, 16_000, seed=1)["score"]
    assert found.se < scores.sem()
    assert found.mean == pytest.approx(scores.mean(), abs=3 * np.hypot(found.se, scores.sem()))


def test_a_users_file_gives_the_same_as_the_built_in_agent_that_it_wraps(empty_folder):
    Path("mine.py").write_text(
        "from planners import make_agent\ndef Mine(rules): return make_agent('rla', rules)"
    )
    rules = Rules(0.8, 3, 1, max_steps=6)
    mine = expected_score("mine.py:Mine", rules, hide_fp=True, workers=1)
    assert mine.mean == pytest.approx(expected_score("rla", rules).mean)


def test_the_result_does_not_depend_on_the_workers():
    assert (
        len({expected_score("uba", Rules(0.5, 3, max_steps=20), 200, seed=1, workers=n) for n in (1, 2)}) == 1
    )


class Erratic(Restless):
    def process(self, percept):
        return random.choice(self.actions)


class Fragile(Restless):
    def process(self, percept):
        return 1 / 0 if percept.bump else "go_forward"


@pytest.mark.parametrize("workers", [1, 2])
def test_an_agent_that_is_random_or_fails_is_named(workers, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[3]))
    with pytest.raises(ValueError, match="Erratic is not deterministic"):
        expected_score(Erratic, workers=workers)
    with pytest.raises(AgentError, match=r"(?s)ZeroDivisionError.*GO_FORWARD \[.*bump\]"):
        expected_score(Fragile, workers=workers)


@pytest.mark.parametrize(
    ("flags", "cause"), [("--agent uba,sra", "sra is not deterministic"), ("--show 0", "--show")]
)
def test_flags_that_do_not_fit_are_refused(flags, cause, empty_folder, capsys):
    assert main(["run", "--exact", *flags.split()]) == 2
    assert cause in capsys.readouterr().err

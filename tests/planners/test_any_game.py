"""The agents away from the standard 4x4 game."""

from dataclasses import replace

import pytest

from belief import WumpusBelief
from experiments import run_trials, trial_game
from planners import make_agent
from planners.registry import AGENTS
from tests.histories import follow, random_history
from tests.optional import need_pomdp_py
from wumpus import Action, Rules

BELIEVERS = ["mra", "uba", "pomcp", "rla"]
QUICK = {
    "pomcp": {"simulations": 150},
    "despot": {"simulations": 20, "scenarios": 4},
    "qmdp": {"simulations": 1},
    "pomdp-py": {"simulations": 20},
}


def here(name, **options):
    """The agent as a user's would play: one game at a time, in this process."""
    return lambda rules: make_agent(name, rules, 0, **QUICK.get(name, {}), **options)


ACTION_OF = dict(zip("FLRGSNDC", Action, strict=True))
GRAB_AT_GLITTER = [*BELIEVERS, "kba", "sra"]
ALL_PITS = Rules.classic((2, 7), pit_probability=1)


@pytest.mark.parametrize("name", [name for name in AGENTS if name != "lba"])
@pytest.mark.parametrize(
    "rules",
    [
        Rules.classic(2, 0.0, 0.0, max_steps=60),
        ALL_PITS,
        Rules.classic(5, 0.8, pits=1, max_steps=80),
        Rules.classic((4, 3), 0.9, 0.1, max_steps=120, random_start=True),
        Rules.classic(max_steps=1),
        Rules(0.5, 6, pit_probability=0.05, max_steps=30),
        Rules(1, 3, 7, random_start=True),
        Rules.classic(11, 0.9, 0.02, max_steps=40),
        pytest.param(Rules.classic(16, 0.9, 0.02, max_steps=40), marks=pytest.mark.slowest),
    ],
    ids=str,
)
def test_every_agent_plays_every_game(name, rules):
    if name == "pomdp-py":
        need_pomdp_py()
    if name == "kba" and (rules.fp < 1 or rules.random_start):
        with pytest.raises(ValueError, match="needs to know the agent's square"):
            make_agent(name, rules)
        return
    table = run_trials(here(name), rules, 4, seed=2)
    if name not in QUICK:
        assert run_trials(name, rules, 4, seed=2)["actions"].tolist() == table["actions"].tolist()

    for row in table.itertuples():
        game = trial_game(rules, 2, row.trial)
        for letter in row.actions.ljust(row.steps, "N"):
            action = ACTION_OF[letter]
            if name in GRAB_AT_GLITTER:
                assert (action == Action.GRAB) == game.percept.glitter
            game.step(action)
        assert (row.score, row.steps, row.outcome) == (game.score, game.steps, game.outcome)

    if rules == ALL_PITS and name in [*BELIEVERS, "kba"]:
        assert set(table["outcome"]) == {"climbed"} and not table["actions"].str.contains("F").any()
    if rules.pits == 7 and name in BELIEVERS:  # every move is fatal or a bump, so it grabs or waits
        assert set(table["score"]) <= {0, 1000}
    if rules.size == 2 and name in BELIEVERS:  # with no pit, and the wumpus shot or avoided
        assert "gold" in set(table["outcome"]) and "timeout" not in set(table["outcome"])


@pytest.mark.parametrize("name", BELIEVERS)
@pytest.mark.parametrize(
    "rules",
    [
        Rules.classic((5, 4), pit_probability=0.1),
        Rules.classic(5, pit_probability=0.05, max_steps=25),
        Rules.classic(3, pit_probability=0.05, random_start=True),
        Rules.classic(5, 0.8, pit_probability=0),
    ],
    ids=str,
)
def test_the_gold_is_brought_home(name, rules):
    table = run_trials(here(name), rules, 40, seed=4)
    grabbed = table[table["actions"].str.contains("G")]
    assert len(grabbed) > 0
    must_end = table if rules.max_steps == 1000 else grabbed  # in a short game, waiting can pay
    assert "timeout" not in set(must_end["outcome"])
    assert (grabbed["outcome"] == "gold").mean() >= (1 if rules.fp == 1 and name != "rla" else 0.85)


@pytest.mark.parametrize("name", ["mra", "uba"])
def test_an_agent_that_cannot_place_itself_does_not_dither_to_the_step_limit(name):
    assert run_trials(name, Rules.classic(random_start=True), 600, seed=1)["steps"].max() < 200


@pytest.mark.parametrize("name", BELIEVERS)
def test_agents_play_on_with_a_belief_that_has_merged_its_components(name, monkeypatch):
    monkeypatch.setattr("planners.base.MAX_COMPONENTS", 2)
    rules, outcomes = Rules.classic(4, 0.6, pit_probability=0, max_steps=100), []
    agent = here(name)(rules)
    for trial in range(15):
        game = trial_game(rules, 1, trial)
        agent.reset()
        while game.outcome is None:
            game.step(agent.process(game.percept))
        if not agent.belief_exact:
            outcomes.append(game.outcome)
    assert {"gold", "climbed"} & set(outcomes)


@pytest.mark.parametrize("name", ["uba", "pomcp"])
@pytest.mark.parametrize(
    "rules",
    [
        Rules.classic(5, 0.8, max_steps=16),
        Rules(size=6, max_steps=16),
        Rules.classic(3, max_steps=16, random_start=True),
    ],
    ids=str,
)
def test_action_values_cover_any_belief(name, rules):
    agent = here(name)(Rules())
    for seed in range(4):
        belief = WumpusBelief(rules)
        follow(*random_history(rules, seed, 4 * seed), belief)
        values = agent.action_values(belief)
        assert list(values) == list(rules.actions)
        noise = 4 * max(values.errors.values()) if name == "uba" else 0
        assert values[Action.GO_FORWARD] <= 1000 - 1999 * belief.p_death(Action.GO_FORWARD) + noise
        assert all(-2100 < value <= 1000 + noise for value in values.values())


@pytest.mark.slow
def test_the_learner_learns_in_the_classic_game():
    rules = Rules.classic(4, pit_probability=0.05)
    for fp in 1, 1 / 3:
        estimates = run_trials("rla", replace(rules, fp=fp), 60, seed=3)["fp_estimate"].dropna()
        assert (estimates == fp).mean() > 0.6

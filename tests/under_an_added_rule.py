"""The checks that test_added_rule.py runs in a copy of the source which has the rule `misfire`."""

import gc

import numpy as np
import pytest

from belief import ParticleBelief, WumpusBelief
from belief.logic import KnowledgeBase
from experiments import run_trials
from experiments.cli import main
from experiments.quiz import make_quiz
from planners import make_agent, upper_bound
from planners.agents.language.rules_in_words import rules_in_words
from wumpus import Action, Game, Model, Percept, Rules, World
from wumpus.coverage import Coverage

RULES = Rules(size=2, pits=0, misfire=0.3)
AHEAD = World([], (2, 1), (2, 2), size=2)


def test_the_simulator_and_the_model_obey():
    model = Model(RULES)
    assert np.mean([Game(AHEAD, RULES, seed).step("shoot").scream for seed in range(2000)]) == pytest.approx(
        0.7, abs=0.04
    )
    chances = {after.scream: p for after, p in model.transition(model.start(AHEAD), "shoot").items()}
    assert chances == pytest.approx({True: 0.7, False: 0.3})
    _, percepts, _ = model.step_batch(
        WumpusBelief.from_worlds([AHEAD], RULES).sample_batch(5000, 0), "shoot", 0
    )
    assert percepts[:, 4].mean() == pytest.approx(0.7, abs=0.03)


def test_the_beliefs_obey():
    for belief, error in (WumpusBelief(RULES), 1e-9), (ParticleBelief(RULES, 20_000), 0.02):
        belief.observe(Percept(stench=True))
        belief.update("shoot", Percept(stench=True))
        assert belief.p_wumpus((2, 1)) == pytest.approx(0.3 / 1.3, abs=error)


@pytest.mark.parametrize("name", ["uba", "pomcp", "despot", "qmdp", "expectimax"])
def test_each_planner_shoots_only_if_the_bow_is_good_enough(name):
    def first_action(misfire):
        rules = RULES.replace(golds=0, max_steps=2, misfire=misfire, rewards={"kill": 1000, "arrow": -400})
        world = World([], (2, 1), golds=[], size=2)
        return make_agent(name, rules, 0, known_worlds=[world]).process(Percept(stench=True))

    assert first_action(0.1) is Action.SHOOT and first_action(0.9) is not Action.SHOOT


def test_a_run_obeys_and_the_prompt_has_it():
    table = run_trials("uba", RULES.replace(misfire=1), 40, seed=0, workers=1)
    assert '"misfire": 1' in table["rule_changes"][0] and (table["outcome"] == "gold").any()
    assert "0.3 an arrow drops" in rules_in_words(RULES)


@pytest.mark.parametrize(
    "use",
    [
        lambda: make_agent("mra", RULES),
        lambda: make_agent("rla", RULES),
        lambda: make_agent("kba", RULES),
        lambda: KnowledgeBase(RULES),
        lambda: upper_bound(RULES),
        lambda: make_quiz(6, 0, RULES),
        lambda: WumpusBelief(RULES).components,
    ],
)
def test_the_specialised_parts_refuse(use):
    with pytest.raises(ValueError, match=r"does not cover the rule misfire=0\.3"):
        use()


def test_the_export_refuses(capsys):
    assert main(["export", "--size", "2", "--pits", "0", "--rule", "misfire=0.3", "--out", "game.pomdp"]) == 2
    assert "misfire=0.3" in capsys.readouterr().err


def test_no_list_of_settings_has_it_but_the_one_that_was_taught():
    gc.unfreeze()  # a command hides the modules' objects from the collector
    lists = [thing for thing in gc.get_objects() if type(thing) is Coverage]
    assert len(lists) > 12
    assert [one.part for one in lists if "misfire" not in one.uncovered(RULES)] == [
        "the wording of the rules for a language model"
    ]

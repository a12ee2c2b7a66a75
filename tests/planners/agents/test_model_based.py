"""mra."""

from collections import Counter

import numpy as np
import pytest

from experiments import expected_score, run_trials, trial_game
from planners import make_agent
from wumpus import Action, Game, Percept, Rules, World


@pytest.mark.parametrize(("fp", "gain"), [(0.8, 130), (1 / 3, 10)])
@pytest.mark.slow
def test_mra_beats_sra_under_slip(fp, gain):
    mra, sra = (
        expected_score("mra", Rules(fp=fp), 3000, seed=12),
        run_trials("sra", Rules(fp=fp), 100_000, seed=12)["score"],
    )
    assert mra.mean - sra.mean() > gain + 2 * np.hypot(mra.se, sra.sem())


def test_mra_says_which_rule_fired():
    agent, fired = make_agent("mra"), Counter()
    for seed in range(200):
        game = Game(World.random(Rules(), seed))
        agent.reset()
        while game.outcome is None:
            action = agent.process(game.percept)
            fired[agent.last_rule] += 1
            assert (agent.last_rule == "grab") == (action == Action.GRAB)
            assert (agent.last_rule == "stop") == (action == Action.NO_OP)
            assert agent.belief.p_death(action) == 0 or agent.last_rule == "take a worthwhile risk"
            game.step(action)
    assert set(fired) == {"grab", "explore a safe square", "shoot", "take a worthwhile risk", "stop"}


def test_mra_carries_the_gold_home_and_forgets_its_rule_between_games():
    rules = Rules.classic(3)
    agent = make_agent("mra", rules)
    game = Game(World(pits=[], wumpus=(3, 3), gold=(2, 1), size=3), rules)
    fired = []
    while game.outcome is None:
        game.step(agent.process(game.percept))
        fired.append(agent.last_rule)
    assert fired == ["explore a safe square", "grab", *["carry the gold home"] * 4]
    assert game.score == 994
    agent.reset()
    assert agent.last_rule is None


@pytest.mark.parametrize(("may_leave", "rule"), [(True, "stop"), (False, "take the least risk")])
def test_mra_takes_a_bad_risk_only_if_it_can_neither_leave_nor_wait(may_leave, rule):
    agent = make_agent("mra", Rules.classic(3, may_leave_without_gold=may_leave))
    agent.process(Percept(breeze=True))
    assert agent.last_rule == rule


def test_mra_risks_no_gold_that_it_has_yet_to_carry_out():
    rules = Rules.classic(3, pit_probability=0.05, golds=2)
    agent = make_agent("mra", rules)
    fired = Counter()
    for trial in range(150):
        game = trial_game(rules, 0, trial)
        agent.reset()
        while game.outcome is None:
            action = agent.process(game.percept)
            fired[agent.last_rule, game.has_gold] += 1
            game.step(action)
    assert fired["take a worthwhile risk", False] and fired["stop", True]
    assert not fired["take a worthwhile risk", True]

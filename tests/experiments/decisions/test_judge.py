import pytest

from experiments import grade, run_trials
from experiments.decisions.judge import Judge
from experiments.decisions.mistakes import MistakeFinder
from experiments.decisions.replay import Recording
from experiments.runner.results import actions_in
from tests.oracle import BruteForce, NaiveFilter
from wumpus import Action, Game, Percept, Rules, World
from wumpus.support.progress import no_progress

RULES = Rules(size=(3, 2), pits=1, max_steps=8)


def test_one_judge_keeps_histories_and_rules_apart_and_both_verdicts_are_brute_forces():
    judge = Judge(no_progress, max_searches=1)
    for rules in RULES, RULES.replace(max_steps=4), RULES:
        for percept in Percept(), Percept(stench=True):
            belief, naive = judge.prior(rules), NaiveFilter(rules)
            belief.observe(percept)
            naive.observe(percept)
            values = BruteForce(rules).action_values(naive, rules.max_steps)
            assert judge.action_values(belief) == pytest.approx(values, abs=0.06)
            assert judge.action_values(belief.copy()) is judge.action_values(belief)
            for action, value in values.items():
                for verdict in judge.verdict(belief, action), judge.quick_verdict(belief, action):
                    assert verdict.exact
                    assert verdict.regret == pytest.approx(max(values.values()) - value, abs=0.11)


def test_a_hidden_fp_is_hidden_from_the_judge():
    judge, rules = Judge(no_progress), RULES.replace(fp=0.8)
    assert (judge.prior(rules).rules.fp, judge.prior(rules, hide_fp=True).rules.fp) == (0.8, None)


def test_a_hidden_size_that_the_belief_would_rule_out_is_refused_by_name():
    trials = run_trials("random", Rules.named("uci", size=3), 2, seed=1)
    with pytest.raises(ValueError, match="3x3 is not among the sizes that the agent is told"):
        grade(trials)


def test_mistakes_come_costliest_first_and_once_each_with_their_reasons():
    world = World([(3, 1)], (3, 2), (1, 2), (3, 2))
    games = {trial: Recording(Game(world, RULES), actions_in("SFF", 3)) for trial in (4, 9)}
    fatal, *others = MistakeFinder(no_progress).costliest(games, 5)
    assert (fatal.trial, fatal.step, fatal.action) == (4, 2, Action.GO_FORWARD)
    assert "50% chance of being fatal" in fatal.reasons()[0]
    assert "Its percepts proved these unvisited squares safe: (1,2)." in fatal.reasons()
    assert {mistake.trial for mistake in others} == {4}
    assert all(0 < mistake.regret < fatal.regret for mistake in others)

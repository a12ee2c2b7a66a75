import pytest

from experiments import grade, run_trials
from experiments.decisions.judge import Judge, points_text
from planners.values import Position
from tests.histories import follow, random_history
from tests.oracle import BruteForce, NaiveFilter
from wumpus import Action, Percept, Rules
from wumpus.support.progress import no_progress

RULES = Rules(size=(3, 2), pits=1, max_steps=8)


def test_one_judge_keeps_histories_and_rules_apart_and_its_verdicts_are_brute_forces():
    judge = Judge(no_progress, max_searches=1)
    for rules in RULES, RULES.replace(max_steps=4), RULES:
        for percept in Percept(), Percept(stench=True):
            belief, naive = judge.prior(rules), NaiveFilter(rules)
            belief.observe(percept)
            naive.observe(percept)
            values = BruteForce(rules).action_values(naive, rules.max_steps)
            assert judge.action_values(belief) == pytest.approx(values, abs=0.06)
            for action, value in values.items():
                verdict = judge.verdict(Position(belief), action)
                assert verdict.exact and verdict.is_clear == (max(values.values()) - value > 0.1)
                assert verdict.regret.mean == pytest.approx(max(values.values()) - value, abs=0.11)


@pytest.mark.parametrize("rules", [Rules(0.8), Rules.classic(3, 0.8, max_steps=12)], ids=str)
def test_advice_leads_with_ubas_action_unless_another_is_beyond_the_noise(rules):
    judge = Judge(no_progress)
    for seed in range(3):
        belief = judge.prior(rules)
        follow(*random_history(rules, seed, 3), belief)
        advice = judge.advice(Position(belief))
        values = judge.action_values(belief)
        assert {action: value.mean for action, value in advice.items()} == values
        first = next(iter(advice))
        lead = advice[first].minus(advice[values.choice])
        assert first == values.choice or lead.mean > 2 * lead.se


def test_where_waiting_and_turning_are_free_the_advice_still_grabs():
    judge = Judge(no_progress)
    belief = judge.prior(Rules(size=3, rewards={"turn": 0}))
    belief.observe(Percept(glitter=True))
    advice = judge.advice(Position(belief))
    assert next(iter(advice)) == Action.GRAB
    assert [advice[action].mean for action in (Action.GRAB, Action.NO_OP, Action.TURN_LEFT)] == [1000] * 3


def test_points_show_their_error_and_no_digits_beyond_it():
    assert [points_text(412.34, 0), points_text(412.34, 17.6), points_text(-0.01, 0)] == [
        "412.3",
        "412 ±18",
        "0.0",
    ]


def test_a_hidden_fp_is_hidden_from_the_judge():
    judge, rules = Judge(no_progress), RULES.replace(fp=0.8)
    assert (judge.prior(rules).rules.fp, judge.prior(rules, hide_fp=True).rules.fp) == (0.8, None)


def test_a_hidden_size_that_the_belief_would_rule_out_is_refused_by_name():
    trials = run_trials("random", Rules.named("uci", size=3), 2, seed=1)
    with pytest.raises(ValueError, match="3x3 is not among the sizes that the agent is told"):
        grade(trials)

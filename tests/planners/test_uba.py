"""uba's options, and its choice of a search."""

import pytest

from belief import WumpusBelief
from experiments import expected_score
from planners import make_agent
from planners.expectimax.deterministic.planner import DeterministicPlanner
from planners.expectimax.general.planner import GeneralPlanner
from planners.expectimax.table.planner import TablePlanner
from tests.histories import follow, random_history
from wumpus import Rules


@pytest.mark.parametrize(
    ("rules", "search", "is_exact"),
    [
        (Rules(size=3), TablePlanner, True),
        (Rules(0.8, 3), TablePlanner, False),
        (Rules(size=3, rewards={"gold": 1023}), TablePlanner, True),
        (Rules(size=3, rewards={"gold": 1024}), DeterministicPlanner, False),
        (Rules(size=3, random_start=True), DeterministicPlanner, False),
        (Rules.classic(3), DeterministicPlanner, True),
        (Rules.classic(3, max_steps=199), DeterministicPlanner, False),
        (Rules.named("toronto"), DeterministicPlanner, False),
        (Rules.classic(3, 0.8), GeneralPlanner, False),
        (Rules.classic(3, wumpuses=2), GeneralPlanner, False),
    ],
    ids=str,
)
def test_it_takes_the_first_search_that_supports_the_rules(rules, search, is_exact):
    chosen = make_agent("uba", rules).planner.search
    assert type(chosen) is search
    assert chosen.is_exact(WumpusBelief(rules)) == is_exact


def test_action_values_follow_the_rules_of_the_belief():
    rules = Rules(fp=0.5, size=3, max_steps=20)
    belief = WumpusBelief(rules)
    follow(*random_history(rules, 0, steps=10), belief)
    assert make_agent("uba", Rules()).action_values(belief) == make_agent("uba", rules).action_values(belief)


def test_high_effort_scores_more():
    rules = Rules(0.6, 3, 1, 13)  # the seed decides the estimate of whether its whole tree can be walked
    normal, high = (expected_score("uba", rules, seed=0, effort=effort) for effort in ("normal", "high"))
    assert high.mean > normal.mean and normal.se == high.se == 0


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: make_agent("oracle"), "unknown agent 'oracle'; choose from .*uba"),
        (lambda: make_agent("uba", dept=2), "no option 'dept'.*depth"),
        (lambda: make_agent("uba", effort="hard"), "effort must be normal or high"),
        (lambda: make_agent("uba", depth=0), "depth must be"),
        (lambda: make_agent("uba", Rules(size=33)), "at most 1,024 squares"),
    ],
)
def test_bad_input_names_its_cause(attempt, cause):
    with pytest.raises(ValueError, match=cause):
        attempt()

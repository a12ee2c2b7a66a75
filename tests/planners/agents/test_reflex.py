"""sra and random."""

from collections import Counter

import numpy as np
import pytest
from scipy import stats

from planners import make_agent
from wumpus import Percept, Rules
from wumpus.terms import PERCEPTS


def test_sra_has_no_memory():
    """After any history, the same roll and the same percept give the same action."""
    one, other = make_agent("sra", seed=1), make_agent("sra", seed=1)
    rng = np.random.default_rng(0)
    for percept in PERCEPTS * 10:
        one.process(PERCEPTS[rng.integers(32)]), other.process(PERCEPTS[rng.integers(32)])
        assert one.process(percept) == other.process(percept)


def test_random_is_uniform_and_its_draws_follow_its_seed():
    agent = make_agent("random", seed=1)
    actions = [agent.process(Percept()) for _ in range(3000)]
    assert stats.chisquare([actions.count(action) for action in Rules().actions]).pvalue > 0.001
    twin = make_agent("random", seed=1)
    assert [twin.process(Percept()) for _ in range(20)] == actions[:20]
    twin.reset()
    assert [twin.process(Percept()) for _ in range(20)] != actions[:20]


@pytest.mark.parametrize(
    ("rules", "percept", "odds"),
    [
        (Rules(fp=0.9), Percept(stench=True), {"SHOOT": 0.95, "GO_FORWARD": 0.05}),
        (Rules(fp=0.89), Percept(stench=True), {"SHOOT": 0.1, "NO_OP": 0.9}),
        (Rules(fp=None), Percept(bump=True), {"TURN_LEFT": 0.4, "GO_FORWARD": 0.6}),
        (Rules(), Percept(stench=True, breeze=True, bump=True), {"NO_OP": 1}),
        (Rules(), Percept(breeze=True, glitter=True), {"GRAB": 1}),
        (Rules.classic(), Percept(), {"CLIMB": 0.9, "GO_FORWARD": 0.1}),
    ],
)
def test_sra_follows_the_first_matching_reflex_of_the_table_for_its_rules(rules, percept, odds):
    agent = make_agent("sra", rules, seed=1)
    counts = Counter(agent.process(percept).name for _ in range(4000))
    assert {name: n / 4000 for name, n in counts.items()} == pytest.approx(odds, abs=0.025)

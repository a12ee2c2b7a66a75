import numpy as np
import pytest

from belief import WumpusBelief
from tests.histories import random_history
from tests.oracle import NaiveFilter
from wumpus import Action, Rules


def assert_agree(belief, naive):
    for name, grid in naive.grids().items():
        np.testing.assert_allclose(belief.grid(name), grid, rtol=0, atol=1e-9, err_msg=name)
    np.testing.assert_allclose(list(belief.fp_posterior.values()), naive.fp_posterior(), rtol=0, atol=1e-9)
    assert belief.entropy() == pytest.approx(naive.entropy(), abs=1e-9)
    for action in Action.GO_FORWARD, Action.SHOOT, Action.GRAB:
        expected = naive.percept_probabilities(action)
        assert belief.percept_probabilities(action) == pytest.approx(expected, abs=1e-9)
        if action == Action.GO_FORWARD:
            assert belief.p_death(action) == pytest.approx(1 - sum(expected.values()), abs=1e-9)
    headings = set(naive.states.heading)
    assert belief.heading == (headings.pop() if len(headings) == 1 else None)
    assert belief.has_arrow == naive.has_arrow


def walk_together(belief, naive, rules, seed):
    first, history = random_history(rules, seed)
    belief.observe(first)
    naive.observe(first)
    for action, percept in history:
        belief.update(action, percept)
        naive.update(action, percept)
        if action in (Action.GO_FORWARD, Action.SHOOT) or belief.steps_left == 0:
            assert_agree(belief, naive)


def test_the_histories_cover_every_sense():
    percepts = [percept for seed in range(6) for _, percept in random_history(Rules(fp=0.8), seed)[1]]
    assert np.any(percepts, axis=0).all()


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("fp", [0, 1 / 3, 0.8, 1])
def test_standard_game(fp, seed):
    rules = Rules(fp=fp)
    walk_together(WumpusBelief(rules), NaiveFilter(rules), rules, seed)


@pytest.mark.parametrize(("fp", "seed"), [(1, 10), (0.8, 11), (1 / 3, 12)])
def test_unknown_fp(fp, seed):
    rules = Rules(fp=fp, max_steps=25)
    belief = WumpusBelief(Rules(fp=None, max_steps=25))
    walk_together(belief, NaiveFilter(rules, [1, 0.8, 1 / 3]), rules, seed)


@pytest.mark.parametrize(
    "rules",
    [
        Rules(fp=0.7, size=2, pits=0, max_steps=20),
        Rules(fp=0.5, size=(4, 3), pits=3, max_steps=30),
        Rules(fp=0.8, size=(2, 5), pits=1, max_steps=30),
        Rules(fp=1, size=3, random_start=True, max_steps=20),
        Rules(fp=0.6, size=(3, 2), pits=1, random_start=True, max_steps=20),
        Rules(fp=0.8, size=8, pits=0, max_steps=12),
    ],
    ids=str,
)
def test_other_boards(rules):
    assert_agree(WumpusBelief(rules), NaiveFilter(rules))
    for seed in range(2):
        walk_together(WumpusBelief(rules), NaiveFilter(rules), rules, seed)

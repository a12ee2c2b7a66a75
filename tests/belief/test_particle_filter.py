import logging

import numpy as np
import pytest

from belief import Belief, ImpossiblePercept, ParticleBelief, WumpusBelief, estimate_fp
from belief.base import MARGINALS
from tests.histories import follow, random_history
from tests.oracle import NaiveFilter
from wumpus import Action, Percept, Rules

BELIEFS = [WumpusBelief, ParticleBelief]


@pytest.mark.parametrize(
    "rules", [Rules(fp=0.7, size=3), Rules.classic((3, 2), 0.8, random_start=True)], ids=str
)
@pytest.mark.parametrize("seed", range(3))
def test_many_particles_come_close_to_the_exact_belief(rules, seed):
    rough, exact = ParticleBelief(rules, 20_000, seed), WumpusBelief(rules)
    follow(*random_history(rules, seed, steps=5), rough, exact)
    for what in MARGINALS:
        assert rough.grid(what) == pytest.approx(exact.grid(what), abs=0.08)
    assert all(exact.p_state(state) > 0 for state in rough.sample_states(100, seed))
    assert rough.p_death("go_forward") == pytest.approx(exact.p_death("go_forward"), abs=0.08)
    assert rough.expected_reward("go_forward") == pytest.approx(exact.expected_reward("go_forward"), abs=80)
    assert rough.percept_probabilities("turn_left") == pytest.approx(exact.percept_probabilities("turn_left"))


def test_it_refills_when_its_particles_run_out_and_says_so(caplog):
    rules, refills = Rules(fp=0.8, max_steps=15), 0
    with caplog.at_level(logging.WARNING, "belief"):
        for seed in range(8):
            rough, exact = ParticleBelief(rules, particles=2), WumpusBelief(rules)
            follow(*random_history(rules, seed), rough, exact)
            assert all(exact.p_state(state) > 0 for state in rough.sample_states(5, 0))
            refills += rough.refills
    assert refills == caplog.text.count("refilled") > 0


def test_an_impossible_percept_is_refused_and_leaves_it_as_it_was():
    belief = ParticleBelief()
    belief.observe(Percept())
    before = belief.key()
    with pytest.raises(ImpossiblePercept):
        belief.update(Action.TURN_LEFT, Percept(breeze=True))
    assert (belief.key(), belief.refills) == (before, 0)


@pytest.mark.parametrize("kind", BELIEFS)
def test_both_beliefs_learn_fp(kind):
    belief = kind(Rules(fp=None))
    belief.observe(Percept())
    after = belief.updated("go_forward", Percept(bump=True))
    assert list(after.fp_posterior.values()) == pytest.approx([0, 0.23, 0.77], abs=0.06)
    assert estimate_fp(after) == 1 / 3


@pytest.mark.parametrize("kind", BELIEFS)
def test_equal_knowledge_has_equal_keys_and_updated_leaves_the_belief_alone(kind):
    belief = kind(Rules())
    belief.observe(Percept())
    assert isinstance(belief, Belief)

    def key_after(letters):
        after = belief
        for letter in letters:
            after = after.updated("FLRGSN".index(letter), Percept())
        return after.key()

    before = belief.key()
    assert len({key_after("LL"), key_after("RR")}) == len({key_after("LR"), key_after("NN")}) == 1
    assert len({key_after(letters) for letters in ("LL", "LR", "LN", "FN", "SN", "NNN")}) == 6
    assert belief.key() == before and belief.steps_left == 50


def test_two_routes_over_the_same_squares_have_equal_keys():
    keys = set()
    for route in "FLFLFLFLN", "LFRFRFRFRR":
        belief = WumpusBelief()
        belief.observe(Percept())
        for letter in route.ljust(10, "N"):
            belief.update("FLRGSN".index(letter), Percept())
        keys.add(belief.key())
    assert len(keys) == 1


def test_sample_states_follow_the_oracle():
    rules = Rules(fp=0.6, size=3)
    belief, naive = WumpusBelief(rules), NaiveFilter(rules)
    follow(*random_history(rules, 2, steps=6), belief, naive)
    states, expected = belief.sample_states(20_000, 0), np.zeros((3, 3))
    for (_, (x, y)), chance in naive.possibilities().items():
        expected[y - 1, x - 1] += chance
    shares = [[np.mean([state.square == (x, y) for state in states]) for x in (1, 2, 3)] for y in (1, 2, 3)]
    assert np.array(shares) == pytest.approx(expected, abs=0.015)
    assert {state.steps for state in states} == {6}

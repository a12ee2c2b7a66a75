import logging

import pytest

from belief import ImpossiblePercept, ParticleBelief, WumpusBelief
from belief.base import MARGINALS
from tests.histories import follow, random_history
from wumpus import Action, Percept, Rules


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

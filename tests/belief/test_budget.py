"""The limit on a mixture's size, and the approximation beyond it."""

import numpy as np
import pytest

from belief import BeliefTooLarge, ImpossiblePercept, WumpusBelief
from belief.batch import BeliefBatch
from tests.histories import follow, random_history
from wumpus import Action, Percept, Rules
from wumpus.terms import percept_code

SLIPPERY = Rules.classic(7, fp=0.5, pit_probability=0.05)


def test_past_its_budget_a_belief_refuses_and_stays_as_it_was():
    belief = WumpusBelief(SLIPPERY, max_parts=20)
    with pytest.raises(BeliefTooLarge, match=r"budget is 20.*approximate=True"):
        follow(*random_history(SLIPPERY, 0, 40), belief)
    assert belief.n_parts <= 20
    assert belief.dropped_mass == 0
    assert "approximate" not in f"{belief} {belief!r} {belief.explain((2, 2))}"


def test_an_approximation_reports_what_it_dropped():
    first, history = random_history(SLIPPERY, 0, 40)
    exact, rough = WumpusBelief(SLIPPERY), WumpusBelief(SLIPPERY, max_parts=20, approximate=True)
    follow(first, [], exact, rough)
    for step in history:
        exact.update(*step), rough.update(*step)
        if exact.n_parts > 20:
            break
        assert rough.dropped_mass == 0
    assert rough.n_parts == 20
    assert rough.dropped_mass == pytest.approx(np.sort(exact.components["weight"])[:-20].sum())
    assert 0 < abs(rough.grid("agent") - exact.grid("agent")).max() <= rough.dropped_mass
    assert all("approximate" in text for text in (str(rough), repr(rough), rough.explain((2, 2))))


@pytest.mark.parametrize("game", ["standard", "classic"])
@pytest.mark.parametrize("random_start", [False, True])
def test_recovery_always_takes_in_the_true_percept_and_a_crowd_recovers_alike(game, random_start):
    rules, n_recoveries = Rules(0.5, 4, 1, 40, random_start, game=game), 0
    for seed in range(10):
        first, history = random_history(rules, seed)
        belief = WumpusBelief(rules, max_parts=2, approximate=True)
        batch = BeliefBatch(belief.copy(), 1)
        belief.observe(first)
        for action, percept in [(Action.NO_OP, first), *history]:
            batch.update(*np.array([[0], [action], [percept_code(percept)]]))
        for action, percept in history:
            try:
                belief.update(action, percept)
            except ImpossiblePercept:
                belief.recover(action, percept)
                n_recoveries += 1
                assert belief.dropped_mass == 1
        assert belief.steps_left == 0
        assert belief.has_arrow == all(action != Action.SHOOT for action, _ in history)
        assert batch.components.tolist() == belief.components.tolist()
    assert n_recoveries > 5


def test_dropped_mass_compounds_over_the_updates():
    belief = WumpusBelief(Rules(fp=0.8, pits=0, wumpuses=0, golds=0), max_parts=1, approximate=True)
    follow(Percept(), [("go_forward", Percept())] * 2, belief)
    assert belief.dropped_mass == pytest.approx(1 - (8 / 9) ** 2)


def test_recovery_keeps_the_kills_and_the_gold_in_hand():
    belief = WumpusBelief(Rules.classic(wumpuses=2, golds=2), approximate=True)
    history = [("go_forward", Percept(glitter=True)), ("grab", Percept()), ("shoot", Percept(scream=True))]
    follow(Percept(), history, belief)
    belief.recover("turn_left", Percept())
    assert (belief.golds_held, belief.has_arrow, belief.heading.name) == (1, False, "NORTH")
    assert (belief.grid("wumpus").sum(), belief.grid("gold").sum()) == pytest.approx((1, 1))
    assert belief.p_agent((1, 3)) > 0


def test_a_prior_that_is_too_large_blames_only_what_the_rules_leave_open():
    rules = Rules(size=None, sizes="2..16", hide_size=True, random_start=True)
    with pytest.raises(
        BeliefTooLarge, match="for 225 boards x 1,024 starts; give fewer sizes or a known start,"
    ):
        WumpusBelief(rules)

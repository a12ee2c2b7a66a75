"""Under random combinations of settings, the belief equals Bayes' rule over every world."""

import re

import numpy as np
import pytest

from belief import WumpusBelief
from tests.histories import follow, random_history
from tests.naive_belief import NaiveBelief, mass, totals
from tests.random_rules import several_rules
from wumpus import Action, Model, Percept, Rules


def beliefs_after_a_walk(rules, seed, steps):
    belief, naive = WumpusBelief(rules), NaiveBelief(rules)
    follow(*random_history(rules, seed, steps), belief, naive)
    return belief, naive


def assert_alike(belief, naive):
    for name, grid in naive.grids().items():
        np.testing.assert_allclose(belief.grid(name), grid, rtol=0, atol=1e-9, err_msg=name)
    sizes = {size: p for size, p in belief.size_posterior.items() if p}
    assert sizes == pytest.approx(naive.size_posterior(), abs=1e-9)
    score = naive.entries[0][1].score
    if not belief.steps_left:
        return
    for action in belief.rules.actions:
        branches = naive.after(action)
        chances = {percept: mass(entries) for percept, entries in branches.items() if percept}
        assert belief.percept_probabilities(action) == pytest.approx(chances, abs=1e-9)
        after = [entry for entries in branches.values() for entry in entries]
        assert belief.expected_reward(action) == pytest.approx(
            sum(p * (g.score - score) for _, g, p in after)
        )
        assert belief.p_death(action) == pytest.approx(
            sum(p for _, game, p in after if game.outcome == "death"), abs=1e-9
        )


@pytest.mark.parametrize("seed", range(140))
def test_the_belief_is_exact(seed):
    assert_alike(*beliefs_after_a_walk(several_rules(seed, max_steps=20), seed, steps=seed % 17))


@pytest.mark.parametrize("seed", range(200, 280))
def test_entropy_and_information_gain_are_exact(seed):
    rules = several_rules(seed, max_steps=20)
    belief, naive = beliefs_after_a_walk(rules.replace(fp=1) if rules.apart else rules, seed, steps=seed % 9)
    assert belief.entropy() == pytest.approx(naive.entropy(), abs=1e-9)
    for action in Action.GO_FORWARD, Action.SHOOT, Action.GRAB:
        assert belief.information_gain(action) == pytest.approx(naive.information_gain(action), abs=1e-9)


def test_entropy_refuses_things_apart_once_the_path_is_in_doubt():
    belief = WumpusBelief(Rules(fp=0.8, apart=["pit-wumpus"]))
    belief.observe(Percept())
    belief.update(Action.GO_FORWARD, Percept())
    with pytest.raises(ValueError, match="apart"):
        belief.entropy()


@pytest.mark.parametrize("seed", range(280, 320))
def test_worlds_are_drawn_as_often_as_they_are_likely(seed):
    belief, naive = beliefs_after_a_walk(several_rules(seed, max_steps=20), seed, steps=seed % 12)
    chances, n = totals((world, weight) for world, _, weight in naive.entries), 3000
    worlds = [each.world for each in belief.sample(n, seed)]
    counts = totals(
        ((w.size, *map(tuple, map(sorted, (w.pits, w.wumpuses, w.golds))), w.start, w.heading), 1)
        for w in worlds
    )
    assert counts.keys() <= chances.keys()
    assert all(abs(counts[world] - n * p) < 5 * (n * p) ** 0.5 + 3 for world, p in chances.items())


@pytest.mark.parametrize("seed", range(320, 360))
def test_explain_calls_only_safe_squares_safe_and_states_the_true_probabilities(seed):
    belief, naive = beliefs_after_a_walk(several_rules(seed, max_steps=20), seed, steps=seed % 12)
    grids = naive.grids()
    for (y, x), safe in np.ndenumerate(grids["safe"]):
        words = belief.explain((x + 1, y + 1))
        assert ("is safe" in words or "beyond the wall" in words) == (safe > 1 - 1e-9), words
        for thing, stated in re.findall(r"(pit|wumpus) is on \S+ with probability ([\d.e-]+)", words):
            assert float(stated) == pytest.approx(grids[thing][y, x], rel=0.006), words


WIDE = [
    {"wumpuses": 2, "golds": 0, "pits": 0, "arrows": 2},
    {"wumpuses": 0, "golds": 2, "pits": 0, "ends_on_collecting": "gold"},
    {"golds": 0, "pits": 1, "apart": ["pit-wumpus"]},
    {"golds": 0, "pits": 1, "hide_size": True, "sizes": [(2, 33), (2, 2), (3, 2)], "size": (2, 2)},
]


@pytest.mark.slowest
@pytest.mark.parametrize("settings", WIDE, ids=str)
def test_it_is_exact_on_a_board_of_more_squares_than_a_word_has_bits(settings):
    rules = Rules(fp=0.8, size=(33, 2)).replace(**settings)
    assert_alike(*beliefs_after_a_walk(rules, seed=1, steps=8))


def test_a_bump_tells_the_size():
    belief = WumpusBelief(Rules.named("holder"))
    belief.observe(Percept())
    for bump in False, False, True:
        belief.update(Action.GO_FORWARD, Percept(bump=bump))
    assert belief.size_posterior[3] == 1 and belief.explain((4, 1)) == "(4,1) is beyond the wall."
    assert Model(Rules.named("holder", size=3)).observation(belief.sample_states(1, 0)[0]).bump


def test_a_scream_leaves_the_other_wumpus():
    belief = WumpusBelief(Rules(wumpuses=2, arrows=2))
    belief.observe(Percept(stench=True))
    belief.update(Action.SHOOT, Percept(stench=True, scream=True))
    assert belief.wumpus_alive and belief.p_wumpus((1, 2)) == 1 and belief.p_safe((2, 1)) == 1

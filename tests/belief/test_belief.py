import math
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from belief import ImpossiblePercept, WumpusBelief
from tests.histories import follow, random_history
from tests.oracle import NaiveFilter
from wumpus import Action, Heading, Percept, Rules


def started(rules=None, percept=Percept()):  # noqa: B008
    belief = WumpusBelief(rules)
    belief.observe(percept)
    return belief


def test_the_prior():
    prior = WumpusBelief()
    assert prior.entropy() == pytest.approx(math.log2(25_200))
    assert (prior.heading, prior.has_arrow, prior.steps_left) == (Heading.EAST, True, 50)
    first = prior.percept_probabilities(Action.NO_OP)
    for sense, chance in ("breeze", 27 / 105), ("stench", 2 / 15), ("glitter", 1 / 16):
        assert sum(p for percept, p in first.items() if getattr(percept, sense)) == pytest.approx(chance)


def test_two_breezes_with_exactly_two_pits():
    belief, breeze = started(), Percept(breeze=True)
    history = [
        ("go_forward", breeze),
        ("turn_left", breeze),
        ("turn_left", breeze),
        ("go_forward", Percept()),
    ]
    for action, percept in [*history, ("turn_right", Percept()), ("go_forward", breeze)]:
        belief.update(action, percept)
    assert [belief.p_pit(square) for square in [(1, 3), (3, 1), (2, 2)]] == pytest.approx(
        [2 / 13, 2 / 13, 12 / 13]
    )


def test_grids_are_indexed_by_row_and_certainties_are_exact():
    belief = started(Rules(fp=0.8))
    assert belief.p_death(Action.GO_FORWARD) == 0
    belief.update(Action.GO_FORWARD, Percept())
    assert belief.grid("agent")[0, 1] == belief.p_agent((2, 1)) == pytest.approx(8 / 9)
    assert belief.p_safe((2, 2)) == 1
    belief.grid("safe")[:] = 0
    assert belief.p_safe((2, 2)) == 1


def test_one_slip_rules_out_fp_1():
    belief = started(Rules(fp=None))
    assert belief.fp_posterior == pytest.approx({1: 1 / 3, 0.8: 1 / 3, 1 / 3: 1 / 3})
    belief.update(Action.GO_FORWARD, Percept(bump=True))
    assert belief.fp_posterior == pytest.approx({1: 0, 0.8: 3 / 13, 1 / 3: 10 / 13})


def test_a_copy_goes_its_own_way():
    belief = started()
    twin = belief.copy()
    twin.update(Action.SHOOT, Percept(scream=True))
    assert (belief.has_arrow, belief.steps_left, belief.grid("wumpus").sum()) == (True, 50, pytest.approx(1))
    assert (twin.has_arrow, twin.steps_left, twin.grid("wumpus").sum()) == (False, 49, 0)


@pytest.mark.parametrize(
    ("action", "percept"),
    [
        (Action.GO_FORWARD, Percept(bump=True)),
        (Action.GO_FORWARD, Percept(scream=True)),
        (Action.TURN_LEFT, Percept(breeze=True)),
        (Action.SHOOT, Percept(stench=True)),
    ],
)
def test_an_impossible_percept_is_named_and_changes_nothing(action, percept):
    belief = started()
    before = belief.entropy()
    with pytest.raises(ImpossiblePercept) as caught:
        belief.update(action, percept)
    assert "step 1" in str(caught.value)
    assert str(percept) in str(caught.value)
    assert (belief.entropy(), belief.steps_left, belief.has_arrow, belief.heading) == (
        before,
        50,
        True,
        Heading.EAST,
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("rules", [Rules(0.5, (4, 3)), Rules(0.5, (4, 2), pit_probability=0.4)], ids=str)
def test_samples_follow_the_joint_distribution(rules, seed):
    belief, naive = WumpusBelief(rules), NaiveFilter(rules)
    follow(*random_history(rules, seed, steps=5), belief, naive)
    draws = belief.sample(20_000, np.random.default_rng(seed))
    counts = Counter(((frozenset(d.world.pits), d.world.wumpus, d.world.gold), d.square) for d in draws)
    expected = naive.possibilities()
    assert len(expected) > 1
    assert counts.keys() <= expected.keys()
    assert (
        stats.chisquare([counts[each] for each in expected], [20_000 * p for p in expected.values()]).pvalue
        > 0.001
    )
    assert {(d.heading, d.wumpus_alive) for d in draws} == {(naive.states.heading[0], naive.states.alive[0])}
    assert belief.sample(5, 1) == belief.sample(5, 1)


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: WumpusBelief().p_pit((0, 0)), "counted from"),
        (lambda: WumpusBelief().grid("pits"), "choose from"),
        (lambda: WumpusBelief().observe("breeze"), "expected a Percept"),
        (lambda: WumpusBelief().sample(-1), "n must be"),
        (lambda: WumpusBelief(Rules(size=33)), "at most 1,024 squares"),
        (lambda: WumpusBelief(max_parts=0), "max_parts must be"),
        (lambda: WumpusBelief(Rules(None, 32, random_start=True), np.arange(99) / 99), "prior needs"),
        (lambda: WumpusBelief.from_squares({(5, 1): Percept()}), "counted from"),
        (lambda: WumpusBelief.from_squares({(1, 1): Percept(scream=True)}), "needs its shot"),
        (
            lambda: WumpusBelief.from_squares({(1, 1): Percept(stench=True), (2, 2): Percept()}),
            r"on \(2, 2\)",
        ),
        (lambda: WumpusBelief(Rules(), [0.5]), "fp=None"),
        (lambda: WumpusBelief(Rules(fp=None), []), "number of fp_candidates"),
        (lambda: WumpusBelief(Rules(fp=None), [2]), "from 0 to 1"),
        (
            lambda: follow(Percept(), [("no_op", Percept())] * 2, WumpusBelief(Rules(max_steps=1))),
            "game is over",
        ),
    ],
)
def test_bad_input_names_its_cause(attempt, cause):
    with pytest.raises(ValueError, match=cause):
        attempt()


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


@pytest.mark.parametrize(
    ("rules", "corner", "middle"), [(Rules.classic(), 9 / 29, 25 / 29), (Rules(), 2 / 13, 12 / 13)]
)
def test_the_known_answers_for_two_breezes(rules, corner, middle):
    belief = WumpusBelief.from_squares(
        {(1, 1): Percept(), (2, 1): Percept(breeze=True), (1, 2): Percept(breeze=True)}, rules
    )
    assert [belief.p_pit(square) for square in [(1, 3), (3, 1), (2, 2)]] == pytest.approx(
        [corner, corner, middle]
    )

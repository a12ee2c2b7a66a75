"""The belief under noise, walls and a moving wumpus, and from a list of worlds, against the naive filter."""

import numpy as np
import pytest

from belief import BeliefTooLarge, ImpossiblePercept, WumpusBelief
from belief.base import MARGINALS, Belief
from belief.general.listed import first_distribution
from belief.general.prior import Prior
from tests.naive_belief import Layout, NaiveBelief, mass
from tests.naive_game import WANDERING, NaiveGame
from tests.random_rules import several_rules, unusual_rules
from wumpus import Action, Game, Model, Percept, Rules, World
from wumpus.trial_rules import as_told


def listed(rules):
    """A belief that lists its states, even under rules that a mixture allows."""
    belief = WumpusBelief(rules)
    belief._distribution = first_distribution(Prior(belief.rules, belief.fp_candidates), None, False)
    return belief


def assert_follows_the_naive_filter(belief, naive, rng, with_entropy=True):
    """Draw a history from the naive filter, and compare the two along it."""
    _, game, _ = naive.entries[rng.integers(len(naive.entries))]
    reports = list(game.reports())
    first = reports[rng.integers(len(reports))]
    belief.observe(first)
    naive.observe(first)
    choices = [*naive.rules.actions, *WANDERING]
    while belief.steps_left:
        action = choices[rng.integers(len(choices))]
        branches = naive.after(action)
        deaths = [entry for entry in branches.pop(None, []) if entry[1].outcome == "death"]
        expected = {percept: mass(entries) for percept, entries in branches.items()}
        assert belief.is_exact
        for what, grid in naive.grids().items():
            assert belief.grid(what) == pytest.approx(grid, abs=1e-9), what
        assert belief.percept_probabilities(action) == pytest.approx(expected, abs=1e-9)
        assert belief.p_death(action) == pytest.approx(mass(deaths), abs=1e-9)
        assert belief.expected_reward(action) == pytest.approx(naive.expected_reward(action), abs=1e-7)
        if with_entropy:
            assert belief.entropy() == pytest.approx(naive.entropy(), abs=1e-9)
            assert belief.information_gain(action) == pytest.approx(naive.information_gain(action), abs=1e-9)
        successors = belief.successors(action)
        assert {percept: p for percept, p, _ in successors} == pytest.approx(expected, abs=1e-9)
        if not successors:
            return
        percept, _, after = successors[rng.integers(len(successors))]
        belief.update(action, percept)
        naive.update(action, percept)
        assert after.marginals() == pytest.approx(belief.marginals(), abs=1e-12)
        assert (after.history, after.steps_left) == (belief.history, belief.steps_left)


@pytest.mark.parametrize("seed", range(64))
def test_the_belief_is_exact_under_each_new_rule_and_all_three(seed):
    rules = unusual_rules(seed)
    belief = WumpusBelief(rules)
    has_entropy = not (rules.apart and belief.is_factored)
    assert_follows_the_naive_filter(belief, NaiveBelief(rules), np.random.default_rng(seed), has_entropy)


@pytest.mark.parametrize("seed", range(16))
def test_the_general_filter_is_exact_under_the_basic_rules_too(seed):
    rules = several_rules(seed, max_worlds=300)
    assert_follows_the_naive_filter(listed(rules), NaiveBelief(rules), np.random.default_rng(seed))


@pytest.mark.parametrize("seed", range(8))
def test_a_list_of_worlds_is_the_prior(seed):
    rules = unusual_rules(seed).replace(hide_size=False)
    rng = np.random.default_rng(seed)
    worlds = [World.random(rules, rng) for _ in range(6)]
    worlds.append(worlds[0])
    weights = rng.random(7)
    naive = NaiveBelief(rules)
    layouts = [Layout(w.size, w.pits, w.wumpuses, w.golds, w.start, w.heading) for w in worlds]
    naive.entries = [
        (w, NaiveGame(w, rules), p) for w, p in zip(layouts, weights / weights.sum(), strict=True)
    ]
    assert_follows_the_naive_filter(WumpusBelief.from_worlds(worlds, rules, weights), naive, rng)


def test_known_worlds_need_not_be_dealt_by_the_rules_and_no_other_is_possible():
    textbook = World([(3, 1), (3, 3), (4, 4)], (1, 3), (2, 3))
    belief = WumpusBelief.from_worlds([textbook, World([], (2, 1), (1, 1))], weights=[3, 1])
    assert belief.p_pit((4, 4)) == 0.75
    with pytest.raises(ImpossiblePercept):
        belief.observe(Percept(breeze=True))
    belief.observe(Percept())
    assert [draw.world for draw in belief.sample(2, 0)] == [textbook] * 2
    assert belief.explain((3, 1)).startswith("A pit is on (3,1), given the whole history.")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([],), "at least one world"),
        (([World.random(rng=0)], None, [0]), "at least one world"),
        (([World.random(rng=0)], None, [1, 2]), "as many weights"),
        (([World.random(rng=0)], None, [-1]), "each weight"),
        (([World.random(rng=0)], Rules(size=5)), "the world is 4x4"),
        ((["maps/a.txt"],), "a list of World"),
    ],
)
def test_a_bad_list_of_worlds_is_refused(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        WumpusBelief.from_worlds(*arguments)


def test_noise_on_the_textbooks_board_stays_exact():
    belief = WumpusBelief(Rules.classic(sensor_noise=0.1))
    belief.observe(Percept(breeze=True))
    p_breeze = 1 - 0.8**2
    assert belief.p_pit((2, 1)) == pytest.approx(0.2 * 0.9 / (p_breeze * 0.9 + (1 - p_breeze) * 0.1))
    assert belief.is_exact and "B" not in str(belief) and "OK" in str(belief)


def test_states_are_drawn_as_often_as_they_are_likely_with_the_world_that_they_began_in():
    rules = Rules(size=(3, 2), pits=1, fp=0.6, wumpus_moves=0.5)
    belief, naive = WumpusBelief(rules), NaiveBelief(rules)
    for one in belief, naive:
        one.observe(Percept())
        one.update(Action.GO_FORWARD, Percept(stench=True))
    states = belief.sample_batch(20_000, 0)
    assert states.wumpus.mean(axis=0) == pytest.approx(naive.grids()["wumpus"], abs=0.015)
    assert sum(map(belief.p_state, set(states))) == pytest.approx(1, abs=0.005)
    assert belief.p_state(belief.most_probable_state()) == pytest.approx(
        max(map(belief.p_state, set(states)))
    )
    began_there = sum(p for world, _, p in naive.entries if world.wumpuses == ((3, 1),))
    draws = belief.sample(5000, 0)
    assert np.mean([draw.world.wumpus == (3, 1) for draw in draws]) == pytest.approx(began_there, abs=0.03)


def test_an_unknown_fp_is_inferred_by_the_general_filter():
    belief = WumpusBelief(Rules(size=3, fp=None, wumpus_moves=0.2))
    belief.observe(Percept())
    belief.update("go_forward", Percept(bump=True))
    assert list(belief.fp_posterior.values()) == pytest.approx(
        [0, 0.1 / (0.1 + 1 / 3), 1 / 3 / (0.1 + 1 / 3)]
    )
    assert belief.given_fp(0.8).fp_posterior[0.8] == 1


def test_states_that_are_too_many_to_list_give_way_to_particles_and_it_says_so():
    rules = Rules(size=3, fp=0.5, wumpus_moves=0.3, sensor_noise=0.2)
    budget = Model(rules).n_worlds
    exact, rough = WumpusBelief(rules), WumpusBelief(rules, max_parts=budget)
    strict = WumpusBelief(rules, max_parts=budget, approximate=False)
    for belief in exact, rough, strict:
        belief.observe(Percept())
    assert rough.is_exact and "approximate" not in repr(rough) + str(rough)
    for belief in exact, rough:
        for action in "go_forward", "turn_left", "go_forward":
            belief.update(action, Percept())
    assert not rough.is_exact and "1,000 particles" in repr(rough) and "1,000 particles" in str(rough)
    for what in MARGINALS:
        assert rough.grid(what) == pytest.approx(exact.grid(what), abs=0.08)
    with pytest.raises(BeliefTooLarge, match="particle"):
        rough.entropy()
    with pytest.raises(BeliefTooLarge, match="max_parts"):
        for action in "go_forward", "turn_left", "go_forward":
            strict.update(action, Percept())


def test_a_game_with_far_too_many_states_is_followed_to_its_end():
    rules = Rules.classic(6, pit_probability=0.05, wumpus_moves=0.2, wumpuses=2, max_steps=20)
    game = Game(World([(3, 3)], wumpuses=[(6, 6), (1, 6)], gold=(5, 5), size=6), rules, 0)
    belief = WumpusBelief(rules, max_parts=5000)
    belief.observe(game.percept)
    for action in "0000101000":
        belief.update(int(action), game.step(int(action)))
    assert (belief.p_agent(game.square), belief.is_exact) == (1, False)
    with pytest.raises(ImpossiblePercept):
        belief.update("turn_left", Percept(scream=True))


def test_a_belief_of_ones_own_inherits_the_kit():
    belief = WumpusBelief(as_told(Rules(fp=0.8)))
    belief.observe(Percept(stench=True))
    inherited = Belief.successors(belief, "go_forward")
    assert [(o, pytest.approx(p), b.key()) for o, p, b in inherited] == [
        (o, p, b.key()) for o, p, b in belief.successors("go_forward")
    ]
    assert list(Belief.sample_batch(belief, 50, 1)) == list(belief.sample_batch(50, 1))

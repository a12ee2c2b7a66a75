"""The dynamics under sensor_noise, walls and wumpus_moves, against the naive game."""

import pickle
from collections import Counter, defaultdict
from copy import copy

import numpy as np
import pytest

from tests.naive_game import WANDERING, NaiveGame
from tests.random_rules import unusual_rules
from wumpus import Action, Game, Model, Percept, Rules, StateBatch, World
from wumpus.coverage import BASIC_SETTINGS, Coverage
from wumpus.settings import parse_setting, setting_text

ALL_THREE = Rules(
    size=3,
    fp=0.7,
    pits=1,
    wumpuses=2,
    sensor_noise={"stench": 0.1, "bump": 0.3},
    wumpus_moves=0.6,
    walls=[((1, 2), (2, 2))],
)
CROWDED = World([(3, 3)], wumpuses=[(2, 2), (3, 2)], gold=(1, 3), size=3)


def summary(game):
    """What a naive game and a `Game` have in common."""
    live = game.live if isinstance(game, NaiveGame) else game.wumpuses
    return game.square, None if game.outcome else frozenset(live), game.outcome, game.score


def state_summary(state, score):
    return state.square, None if state.outcome else state.things.wumpuses, state.outcome, score


@pytest.mark.parametrize("seed", range(64))
def test_the_model_lists_the_outcomes_of_the_naive_game(seed):
    rules = unusual_rules(seed, max_worlds=10**6, max_steps=8).replace(hide_size=False)
    rng = np.random.default_rng(seed)
    model, world = Model(rules), World.random(rules, rng)
    state, naive = model.start(world), NaiveGame(world, rules)
    while not state.outcome:
        assert model.observation_probabilities(state) == pytest.approx(naive.reports())
        choices = [*rules.actions, *WANDERING]
        action = choices[rng.integers(len(choices))]
        expected, found = defaultdict(float), defaultdict(float)
        for game, chance in naive.outcomes(action):
            expected[summary(game)] += chance
        for after, chance in model.transition(state, action).items():
            found[state_summary(after, naive.score + model.reward(state, action, after))] += chance
        assert found == pytest.approx(expected)

        state, percept, reward = model.step(state, action, rng)
        drawn = state_summary(state, naive.score + reward)
        naive = next(
            game
            for game, _ in naive.outcomes(action)
            if summary(game) == drawn and (game.bump == state.bump or game.outcome)
        )
        assert state.outcome or percept in naive.reports()


def by_game(action, n):
    for seed in range(n):
        game = Game(CROWDED, ALL_THREE, seed)
        percept = game.step(action)
        yield summary(game), None if game.outcome else percept


def by_model(action, n):
    model, rng = Model(ALL_THREE), np.random.default_rng(0)
    for _ in range(n):
        state, percept, reward = model.step(model.start(CROWDED), action, rng)
        yield state_summary(state, reward), percept


def by_batch(action, n):
    model = Model(ALL_THREE)
    states = StateBatch.of([model.start(CROWDED)], ALL_THREE)[np.zeros(n, int)]
    for state, percept, reward in zip(*model.step_batch(states, action, 0), strict=True):
        yield state_summary(state, reward), None if state.outcome else Percept(*percept)


@pytest.mark.parametrize("play", [by_game, by_model, by_batch])
def test_each_way_to_play_draws_outcomes_and_percepts_as_often_as_they_are_likely(play):
    n, expected = 8000, defaultdict(float)
    for game, chance in NaiveGame(CROWDED, ALL_THREE).outcomes(Action.GO_FORWARD):
        for percept, p in ({None: 1} if game.outcome else game.reports()).items():
            expected[summary(game), percept] += n * chance * p
    counts = Counter(play(Action.GO_FORWARD, n))
    assert counts.keys() <= expected.keys()
    chi_squared = sum((counts[key] - mean) ** 2 / mean for key, mean in expected.items())
    assert chi_squared < len(expected) + 5 * (2 * len(expected)) ** 0.5


def test_noise_is_fresh_in_every_percept_and_the_first_has_it_too():
    world, rules = World([], (4, 4), (3, 3)), Rules(pits=0, sensor_noise=0.25)
    games = [Game(world, rules, seed) for seed in range(2000)]
    breezes = np.array([(game.percept.breeze, game.step("no_op").breeze) for game in games])
    assert breezes.mean(axis=0) == pytest.approx(0.25, abs=0.04)
    assert breezes.all(axis=1).mean() == pytest.approx(0.25**2, abs=0.02)


def test_the_new_rules_leave_the_slips_as_they_were():
    world = World([], gold=(4, 4), wumpuses=[])
    plain = Rules(fp=0.5, pits=0, wumpuses=0)
    games = [Game(world, rules, 3) for rules in (plain, plain.replace(sensor_noise=0.3, wumpus_moves=0.5))]
    for action in ["go_forward", "go_forward", "turn_left"] * 10:
        assert len({(game.step(action).bump, game.square) for game in games}) == 1


def test_a_wall_stops_moves_arrows_breezes_and_stenches():
    rules = Rules(pits=1, walls=[((1, 1), (2, 1)), ((1, 2), (1, 1))])
    game = Game(World([(1, 2)], (2, 1), (4, 4)), rules)
    assert [game.percept, game.step("shoot"), game.step("go_forward")] == [Percept()] * 2 + [
        Percept(bump=True)
    ]


def test_a_step_with_too_many_outcomes_to_list_is_refused(monkeypatch):
    monkeypatch.setattr("wumpus.model.MAX_OUTCOMES", 20)
    with pytest.raises(ValueError, match="over 20 outcomes"):
        Model(ALL_THREE).transition(Model(ALL_THREE).start(CROWDED), "no_op")


@pytest.mark.parametrize(
    "settings",
    [
        {"sensor_noise": 0.05},
        {"sensor_noise": {"glitter": 0.02, "breeze": 0.1}},
        {"walls": [((2, 1), (1, 1)), [[2, 2], [2, 3]]]},
        {"wumpus_moves": 0.2},
    ],
    ids=str,
)
def test_the_rules_come_back_from_files_and_from_text(settings, tmp_path):
    rules = Rules(**settings)
    rules.write(tmp_path / "game.toml")
    (name,) = settings
    typed = Rules(**dict([parse_setting(f"{name}={setting_text(name, getattr(rules, name))}")]))
    copies = Rules.read(tmp_path / "game.toml"), typed, eval(repr(rules)), pickle.loads(pickle.dumps(rules))
    assert {rules, *copies, copy(rules)} == {rules} != {Rules()}


def test_values_that_play_alike_are_equal():
    assert Rules(sensor_noise={"breeze": "5%", "Stench": 0.05, "bump": 0}) == Rules(sensor_noise=0.05)
    assert Rules(walls="(2,1)-(1,1)") == Rules(walls=[((1, 1), (2, 1))] * 2)
    assert Rules(sensor_noise={}, walls=[], wumpus_moves=0) == Rules()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sensor_noise": 1.5}, "sensor_noise.* from 0 to 1"),
        ({"sensor_noise": True}, "sensor_noise.* from 0 to 1"),
        ({"sensor_noise": {"smell": 0.1}}, "each sense in sensor_noise .* not 'smell'"),
        ({"sensor_noise": {"breeze": -1}}, "sensor_noise for breeze"),
        ({"wumpus_moves": "often"}, "wumpus_moves .* not 'often'"),
        ({"walls": [((1, 1), (2, 2))]}, r"walls .* \(1,1\) and \(2,2\) are not"),
        ({"walls": [((4, 4), (5, 4))]}, r"walls .* \(5,4\), which is not inside the board"),
        ({"walls": ((1, 1), (2, 1))}, "walls must list pairs"),
        ({"walls": "1,1-2"}, "walls must list pairs"),
    ],
    ids=str,
)
def test_a_bad_value_is_refused_by_name(settings, message):
    with pytest.raises(ValueError, match=message):
        Rules(**settings)


def test_a_part_allows_only_the_settings_that_it_lists():
    part = Coverage(
        "this", BASIC_SETTINGS - {"arrows"}, "Use that.", {"wumpus_moves": lambda rules: rules.fp == 1}
    )
    part.check(Rules.classic(wumpus_moves=0.5))
    assert part.uncovered(Rules(fp=0.5, wumpus_moves=0.5, sensor_noise=0.1)) == [
        "wumpus_moves",
        "sensor_noise",
    ]
    with pytest.raises(
        ValueError, match=r"^this does not cover the rule arrows=2; it needs arrows=1. Use that.$"
    ):
        part.check(Rules(arrows=2))


def test_a_batch_steps_as_the_model_does_with_an_action_for_each_state():
    rules = Rules.classic(size=(3, 2), golds=2, least_score=-14, pits=1)
    model, rng = Model(rules), np.random.default_rng(0)
    states = list(model.initial())
    batch = StateBatch.of(states, rules)
    for _ in range(12):
        assert list(batch) == states
        actions = rng.choice([0, 0, 0, 3, *range(8)], len(states))
        before = batch
        batch, percepts, rewards = model.step_batch(batch, actions, rng)
        assert list(before) == states
        states, expected_percepts, expected_rewards = map(
            list, zip(*map(model.step, states, actions), strict=True)
        )
        assert [Percept(*row) for row in percepts] == [percept or Percept() for percept in expected_percepts]
        assert rewards.tolist() == expected_rewards
    assert list(zip(batch.x, batch.y, batch.outcome, strict=True)) == [(*s.square, s.outcome) for s in states]
    assert {(x + 1, y + 1) for y, x in np.argwhere(batch.pit[5])} == batch[5].pits


@pytest.mark.parametrize(
    ("rules", "actions", "message"),
    [
        (Rules(), [0, 1], "give one action or 1"),
        (Rules(), np.array([7]), "CLIMB is not part"),
        (Rules(), np.array([-1]), "is no action"),
        (Rules(size=5), 0, "whose board is not"),
    ],
)
def test_a_batch_refuses_what_it_cannot_step(rules, actions, message):
    states = StateBatch.of([Model().start(World.random(rng=0))])
    with pytest.raises(ValueError, match=message):
        Model(rules).step_batch(states, actions)

"""The game as a POMDP, against the simulator and the naive oracles."""

import numpy as np
import pytest

from tests.naive_game import WANDERING, NaiveGame
from tests.oracle import NaiveFilter
from tests.random_rules import CHANGES, SEVERAL, random_rules
from wumpus import Action, Game, Model, Rules, Slip, World

GAMES = [
    Rules(fp=0.6, size=3, pits=1, max_steps=12),
    Rules(fp=1, size=(4, 2), pit_probability=0.1, random_start=True),
    Rules.classic(size=2, fp=0.5, max_steps=30),
    Rules.classic(size=3, fp=0, pits=1, max_steps=30, random_start=True),
]


@pytest.mark.parametrize("rules", GAMES, ids=str)
def test_it_agrees_with_the_game_step_by_step(rules):
    model, rng, outcomes = Model(rules), np.random.default_rng(0), set()
    for _ in range(300):
        world = World.random(rules, rng)
        game, state = Game(world, rules, rng), model.start(world)
        while game.outcome is None:
            assert model.observation(state) == game.percept
            action, before = rules.actions[max(rng.integers(-3, len(rules.actions)), 0)], game.score
            game.step(action)
            (after,) = [new for new in model.transition(state, action) if new.square == game.square]
            seen = after.heading, after.gold, after.wumpus_alive, after.has_arrow, after.steps, after.outcome
            assert seen == (
                game.heading,
                game.gold,
                game.wumpus_alive,
                game.has_arrow,
                game.steps,
                game.outcome,
            )
            assert model.reward(state, action, after) == game.score - before
            state = after
        outcomes.add(state.outcome)
        assert (model.transition(state, action), model.reward(state, action, state)) == ({state: 1}, 0)
        assert model.observation(state) is None
    assert "death" in outcomes and ("gold" in outcomes or rules.fp == 0)


def test_slips_have_their_chances_and_two_bumps_are_one_state():
    rules, world = Rules(fp=0.6), World([(3, 3), (4, 4)], (4, 1), (2, 3), heading="west")
    chances = Model(rules).transition(Model(rules).start(world), "go_forward")
    assert {state.square: chance for state, chance in chances.items()} == pytest.approx(
        {(1, 1): 0.8, (1, 2): 0.2}
    )
    game = Game(world, rules)
    game.step("go_forward", Slip.RIGHT)
    assert game.square == (1, 2)


@pytest.mark.parametrize("rules", [Rules(), *GAMES[2:], Rules.classic(size=2, pit_probability=0)], ids=str)
def test_the_initial_states_are_the_oracles_worlds(rules):
    model, naive = Model(rules), NaiveFilter(rules)
    assert len(model.initial()) == model.n_worlds == len(naive.states.weight)
    assert sorted(model.initial().values()) == pytest.approx(sorted(naive.states.weight))


@pytest.mark.parametrize("seed", range(40))
def test_its_steps_agree_with_a_naive_game_under_any_rules(seed):
    rules = random_rules(seed, CHANGES + 2 * SEVERAL, fp=1, max_steps=30)
    model, rng = Model(rules), np.random.default_rng(seed)
    for _ in range(15):
        world = World.random(rules, rng)
        naive, state = NaiveGame(world, rules), model.start(world)
        while not naive.outcome:
            action, score = Action(rng.choice([*rules.actions, *WANDERING])), naive.score
            naive.step(action, Slip.AHEAD)
            after, percept, reward = model.step(state, action, rng)
            assert reward == model.reward(state, action, after) == naive.score - score
            assert (after.square, after.heading, after.outcome) == (
                naive.square,
                naive.heading,
                naive.outcome,
            )
            assert after.things == (naive.live, naive.dead, naive.golds, naive.held)
            assert percept == (None if naive.outcome else naive.percept())
            state = after
        assert model.step(state, action, rng) == (state, None, 0)


def test_hidden_sizes_begin_with_their_weights():
    model = Model(Rules(size=None, sizes={"2": 3, "3x2": 1}, pits=1, random_start=True))
    prior = model.initial()
    assert sum(chance for state, chance in prior.items() if state.size == 2) == pytest.approx(0.75)
    assert sum(prior.values()) == pytest.approx(1)
    assert len(prior) == model.n_worlds


def test_starts_inside_and_outside_the_pits_region_are_counted_apart():
    model = Model(Rules(size=(3, 2), pits=1, pit_region="square", random_start=True))
    assert len(model.initial()) == model.n_worlds == 4 * (4 * 3 + 2 * 4) * 5 * 6

import numpy as np
import pytest

from tests.naive_game import WANDERING, NaiveGame
from tests.random_rules import CHANGES, SEVERAL, random_rules
from wumpus import Action, Game, Heading, Percept, Rules, World
from wumpus.dead_reckoning import first_situation, is_square_certain, situation_after
from wumpus.dynamics import UNLIMITED
from wumpus.trial_rules import as_told


@pytest.mark.parametrize("seed", range(40))
def test_without_slip_it_follows_the_game(seed):
    rules = random_rules(seed, CHANGES + SEVERAL, fp=1, random_start=False, max_steps=40)
    told, rng = as_told(rules), np.random.default_rng(seed)
    for _ in range(10):
        game = NaiveGame(World.random(rules, rng), rules)
        now = first_situation(told)._replace(glitter=game.percept().glitter)
        while not game.outcome:
            action = Action(rng.choice([*rules.actions, *WANDERING]))
            game.step(action, 0)
            now = situation_after(told, now, action, game.percept())
            arrows = min(game.arrows, UNLIMITED)
            assert now == (game.square, game.heading, arrows, game.held, game.steps, game.percept().glitter)


@pytest.mark.parametrize("hide_size", [False, True])
@pytest.mark.parametrize("noise", [0.3, {"bump": 0.3}])
def test_it_is_certain_just_where_walls_and_noise_never_mislead_it(noise, hide_size):
    walls = [((1, 1), (2, 1)), ((2, 2), (2, 3))]
    rules = Rules(
        size=3, pits=0, wumpuses=0, walls=walls, sensor_noise=noise, sizes="3..4", hide_size=hide_size
    )
    told, rng = as_told(rules), np.random.default_rng(0)
    n_wrong = 0
    for _ in range(10):
        game, now = Game(World.random(rules, rng), rules, rng), first_situation(told)
        while not game.outcome:
            action = Action(rng.choice([0, 0, 1, 2]))
            now = situation_after(told, now, action, game.step(action))
            n_wrong += now.square != game.square
    assert is_square_certain(told) == (n_wrong == 0)


def test_a_gold_is_put_down_only_on_an_empty_square():
    rules = Rules.classic(golds=2)
    holding = first_situation(rules)._replace(golds_held=1)
    for glitter, n_left in (False, 0), (True, 1):
        before = holding._replace(glitter=glitter)
        assert situation_after(rules, before, Action.RELEASE, Percept(glitter=True)).golds_held == n_left


@pytest.mark.parametrize(
    ("rules", "square"),
    [
        (Rules(fp=0.8), (1, 1)),
        (Rules(fp=0.8, start=(2, 2), walls=[((2, 1), (2, 2))]), (2, 2)),
        (as_told(Rules.named("uci", fp=0.8)), (1, 0)),
        (Rules(random_start=True), (0, -1)),
    ],
)
def test_a_move_with_no_bump_stops_only_at_a_wall_that_the_rules_tell(rules, square):
    facing_south = first_situation(rules)._replace(heading=Heading.SOUTH)
    assert situation_after(rules, facing_south, Action.GO_FORWARD, Percept()).square == square

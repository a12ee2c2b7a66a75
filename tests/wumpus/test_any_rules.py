"""The game under every setting, against a naive one and the courses' recordings."""

import json
from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

from tests.naive_game import WANDERING, NaiveGame, world_chances
from tests.random_rules import CHANGES, SEVERAL, random_rules
from wumpus import Action, Game, Model, Percept, Rules, World


@pytest.mark.parametrize("seed", range(60))
def test_the_game_agrees_with_a_naive_one(seed):
    rules, rng = random_rules(seed, CHANGES + 2 * SEVERAL, max_steps=40), np.random.default_rng(seed)
    for _ in range(25):
        world = World.random(rules, rng)
        game, naive = Game(world, rules), NaiveGame(world, rules)
        while not game.outcome:
            assert game.percept == naive.percept()
            action, slip = Action(rng.choice([*rules.actions, *WANDERING])), int(rng.integers(3))
            game.step(action, slip)
            naive.step(action, slip)
            assert (game.square, game.score, game.outcome) == (naive.square, naive.score, naive.outcome)
            assert (game.arrows, game.golds_held) == (naive.arrows, naive.held)
            assert ({*game.wumpuses}, {*game.golds}) == (naive.live, naive.golds)


@pytest.mark.parametrize(
    "settings",
    [
        {"wumpuses": 2, "golds": 2, "pits": 1},
        {"wumpus_probability": 0.4, "gold_probability": 0.5, "pits": 0, "gold_may_be_on_start": False},
        {"pit_probability": 0.5, "apart": ["pit-wumpus", "pit-gold", "wumpus-gold"]},
        {"size": (3, 2), "pits": 1, "pit_region": "square", "start": (2, 1), "apart": ["wumpus-gold"]},
        {"size": (2, 3), "pit_probability": 0.5, "pit_region": (1, 2, 2, 3), "golds": 0},
    ],
    ids=str,
)
def test_worlds_are_dealt_with_their_stated_chances(settings):
    rules, n = Rules(**{"size": 2} | settings), 3000
    chances = world_chances(rules)
    dealt = Counter(
        (world.pits, world.wumpuses, world.golds) for world in map(World.random, [rules] * n, range(n))
    )
    assert dealt.keys() <= chances.keys()
    assert chisquare([dealt[world] for world in chances], [n * p for p in chances.values()]).pvalue > 0.001


@pytest.mark.parametrize("seed", range(20))
def test_the_models_worlds_have_those_chances(seed):
    rules = random_rules(seed, random_start=False)
    found = {(tuple(sorted(s.pits)), (s.wumpus,), (s.gold,)): p for s, p in Model(rules).initial().items()}
    assert found == pytest.approx(world_chances(rules), abs=1e-12)
    assert Model(rules).n_worlds == len(found)


@pytest.mark.parametrize("course", ["uci", "holder"])
def test_a_courses_recordings_replay_step_for_step(course, reference):
    def percept(letters):
        return Percept(*(letter != "-" for letter in letters))

    episodes = list(
        map(json.loads, (reference.parent / "courses" / f"{course}.jsonl").read_text().splitlines())
    )
    assert len(episodes) == 100
    for episode in episodes:
        world = World(*(episode[name] for name in ("pits", "wumpus", "gold", "size")))
        game = Game(world, Rules.named(course, size=world.size))
        assert game.percept == percept(episode["first_percept"])
        for action, letters, score in episode["steps"]:
            sensed = game.step(action)
            assert (None if game.outcome else sensed, game.score) == (letters and percept(letters), score)
        assert game.outcome and game.score == episode["score"]


def test_uci_deals_the_tournaments_boards_and_its_swapped_pits():
    worlds = [World.random(Rules.named("uci"), seed) for seed in range(4000)]
    boards = Counter(world.size for world in worlds)
    assert len(boards) == 16
    assert chisquare(list(boards.values()), [1000 if size == 4 else 200 for size in boards]).pvalue > 0.001
    narrow = [world for world in worlds if world.size == (7, 4)]
    assert max(x for world in narrow for x, _ in world.pits) == 4
    assert max(world.gold[0] for world in narrow) == max(world.wumpus[0] for world in narrow) == 7


@pytest.mark.parametrize(
    ("course", "actions", "scores", "outcome"),
    [
        (
            "aima",
            "shoot go_forward shoot shoot grab climb release turn_left",
            [0, -1, 0, 0, -1, 0, 0, -1],
            None,
        ),
        ("hcmus", "shoot go_forward turn_left turn_right grab shoot", [-100, -10, 0, 0, 100, -100], "gold"),
        ("hcmus", "climb", [10], "climbed"),
        ("toronto", "climb shoot shoot go_forward grab release", [-1, -11, -1, -1, -1, -1], None),
    ],
)
def test_the_other_courses_score_as_they_state(course, actions, scores, outcome):
    game, totals = Game(World([], wumpus=(3, 1), gold=(2, 1)), Rules.named(course, size=4)), [0]
    for action in actions.split():
        game.step(action)
        totals.append(game.score)
    assert (np.diff(totals).tolist(), game.outcome) == (scores, outcome)
    assert game.wumpus_alive == (course == "aima" or actions == "climb")


def test_a_world_with_several_is_drawn_with_them_all():
    world = World([(3, 1)], wumpuses=[(2, 1), (4, 1)], golds=[(1, 2), (2, 2)], size=(4, 2))
    game = Game(world, Rules(size=(4, 2), arrows=3))
    game.step("shoot")
    assert [str(game).count(mark) for mark in (" W ", " x ", " G ")] == [1, 1, 2]
    assert "2 arrows" in str(game) and game._repr_svg_().count(">G<") == 2
    with pytest.raises(ValueError, match="2 wumpuses"):
        _ = world.wumpus

"""`Rules` as a value: its spellings, its fields, and what is derived from them."""

import dataclasses
import hashlib
import pickle
from itertools import product

import numpy as np
import pytest

from tests.random_rules import CHANGES, SEVERAL, random_rules
from wumpus import Rules, World
from wumpus.board import Board
from wumpus.dynamics import may_lie, rule_tables
from wumpus.presets import GAMES
from wumpus.rules import MECHANIC_DEFAULTS, MECHANICS, SETTINGS, all_settings, settings_except
from wumpus.setting_checks import THINGS

ALL_RULES = [
    *map(Rules.named, GAMES),
    Rules(fp=None, game="classic"),
    Rules.named("uci", size=5, least_score=None, pits=3),
    Rules.named("hcmus", golds=2, rewards={"move": None}, size=None, sizes={"4..5": 2, "8x3": 1}),
    *(random_rules(seed, CHANGES + SEVERAL) for seed in range(25)),
]


@pytest.mark.parametrize("rules", ALL_RULES, ids=str)
def test_rules_come_back_the_same(rules, tmp_path):
    rules.write(tmp_path / "game.toml")
    copies = Rules.read(tmp_path / "game.toml"), Rules(**rules.to_dict()), pickle.loads(pickle.dumps(rules))
    assert {rules, *copies, eval(repr(rules)), rules.replace(), dataclasses.replace(rules)} == {rules}


def test_the_built_in_games_stay_as_stored_results_know_them():
    stated = [
        sorted(
            (name, str(value))
            for name, value in all_settings(Rules.named(game)).items()
            if value is not None and name not in MECHANIC_DEFAULTS
        )
        for game in GAMES
    ]
    worlds = [World.random(Rules.named(game), seed) for game in GAMES for seed in range(20)]
    assert [hashlib.sha256(repr(part).encode()).hexdigest()[:12] for part in (stated, worlds)] == [
        "7d46bf6c9daa",
        "242d6f26b265",
    ]


def test_replace_keeps_what_it_does_not_name():
    rules = (
        Rules.classic().replace(rewards={"arrow": -100}, wumpus_probability=0.1).replace(rewards={"step": -2})
    )
    assert (rules.rewards.kill, rules.rewards.turn, rules.rewards.no_op, rules.wumpuses) == (
        -100,
        -2,
        -1,
        None,
    )
    assert rules.replace(wumpuses=1, rewards={"arrow": -11, "step": -1}) == Rules.classic()
    assert rules.replace(pits=1).pit_probability is None
    assert dataclasses.replace(Rules(), game="classic").may_climb
    assert dataclasses.replace(World([], (2, 2), (3, 3)), gold=(1, 2)) == World([], (2, 2), (1, 2))


def test_every_setting_is_a_typed_field():
    types = {field.name: field.type for field in dataclasses.fields(Rules)}
    assert {name.partition(".")[0] for name in (*SETTINGS, *MECHANICS)} == types.keys() - {"changes"}
    assert "Any" not in types.values()
    assert not hasattr(Rules, "__getattr__")  # with it, mypy would accept any name


def test_the_repr_and_the_cache_key_stay_as_they_are_stored():
    rules = Rules.classic(3, rewards={"turn": -2}, arrow_range=2, exit=(1, 1), golds=2)
    assert repr(rules) == (
        "Rules(fp=1.0, size=3, pits=None, max_steps=1000, random_start=False, pit_probability=0.2, "
        "game='classic', golds=2, arrow_range=2, exit=(1, 1), rewards={'turn': -2})"
    )
    assert hashlib.sha256(str(settings_except(rules, ["fp"])).encode()).hexdigest()[:12] == "9fcdd73c0def"


def test_a_random_start_replaces_the_drawn_start_of_a_built_in_game():
    rules = Rules.named("hcmus", random_start=True)
    assert rules == Rules.named("hcmus", random_start=True, start=(1, 1)) == Rules(**rules.to_dict())
    with pytest.raises(ValueError, match="cannot go with start = anywhere"):
        Rules.named("hcmus", random_start=True, start="anywhere")


@pytest.mark.parametrize(
    ("rules", "blamed"), [(Rules.named("hcmus"), "the hcmus rules"), (Rules(start="anywhere"), "these rules")]
)
def test_a_start_that_is_yet_to_be_drawn_is_traced_to_its_source(rules, blamed):
    with pytest.raises(ValueError, match=f"{blamed} draw it"):
        _ = rules.start_square


def test_where_things_may_lie():
    rules, board = Rules(pits=1, pit_region=(9, 2, 2, 1)), Board(3, 2)
    assert rules.squares_for("pit", board, (2, 1)) == [(3, 1), (2, 2), (3, 2)]
    assert rules.squares_for("wumpus", board, (2, 1)) == [(1, 1), (3, 1), (1, 2), (2, 2), (3, 2)]
    assert rules.squares_for("gold", board, (2, 1)) == board.squares
    assert Rules.named("uci").squares_for("pit", board, (1, 1)) == [(2, 1), (1, 2), (2, 2)]
    assert (2, 1) not in Rules.classic().squares_for("gold", board, (2, 1))


@pytest.mark.parametrize("rules", [Rules.named("uci"), *ALL_RULES[-25:]], ids=str)
def test_the_tables_put_things_where_the_rules_do(rules):
    bounding, tables = rules.bounding_board, rule_tables(rules)
    for index, board in enumerate(rules.boards):
        for (kind, thing), start in product(enumerate(THINGS), board.squares):
            flags = may_lie(tables, kind, index, bounding.index_of(start), np.arange(bounding.n_squares))
            assert list(bounding.squares_with(flags)) == sorted(rules.squares_for(thing, board, start))


def test_the_start_takes_room_from_the_pits_only_if_it_may_be_in_their_region():
    settings = {"pits": 2, "pit_region": (2, 1, 3, 1)}
    assert World.random(Rules(**settings), 0).pits == ((2, 1), (3, 1))
    for start in {"start": (2, 1)}, {"start": "anywhere"}, {"random_start": True}:
        with pytest.raises(ValueError, match="no room for pits = 2"):
            Rules(**settings, **start)


@pytest.mark.parametrize(
    "amounts",
    [
        {"size": 5, "pits": 12, "wumpuses": 12},
        {"pit_probability": 0.99, "wumpuses": 3},
        {"pits": 3, "wumpus_probability": 0.99},
        {"pit_probability": 0.8, "wumpus_probability": 0.8},
    ],
    ids=str,
)
def test_rules_whose_things_would_hardly_ever_lie_apart_are_refused(amounts):
    with pytest.raises(ValueError, match="too crowded"):
        Rules(**amounts, apart=["pit-wumpus"])


@pytest.mark.parametrize(
    ("first", "second", "play_alike"),
    [
        ({"pits": 0}, {"pit_probability": 0}, True),
        ({}, {"arrow_range": 3}, True),
        ({}, {"arrow_range": 2}, False),
        ({}, {"sizes": "2..5", "pit_region": "square"}, True),
        ({"size": (5, 4)}, {"size": (5, 4), "pit_region": "square"}, False),
        ({}, {"exit": (1, 1)}, True),
        ({"random_start": True}, {"random_start": True, "exit": (1, 1)}, False),
    ],
    ids=str,
)
def test_rules_share_a_cache_key_only_if_they_play_alike(first, second, play_alike):
    keys = [settings_except(Rules.classic(**settings), ()) for settings in (first, second)]
    assert (keys[0] == keys[1]) == play_alike

import dataclasses
import hashlib
import pickle

import pytest

from tests.random_rules import CHANGES, SEVERAL, random_rules
from wumpus import Rules, World
from wumpus.presets import GAMES
from wumpus.rules import all_settings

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
    twins = Rules.read(tmp_path / "game.toml"), Rules(**rules.to_dict()), pickle.loads(pickle.dumps(rules))
    assert {rules, *twins, eval(repr(rules)), rules.replace(), dataclasses.replace(rules)} == {rules}


def test_the_built_in_games_stay_as_stored_results_know_them():
    stated = [
        sorted(
            (name, str(value)) for name, value in all_settings(Rules.named(game)).items() if value is not None
        )
        for game in GAMES
    ]
    worlds = [World.random(Rules.named(game), seed) for game in GAMES for seed in range(20)]
    assert [hashlib.sha256(repr(each).encode()).hexdigest()[:12] for each in (stated, worlds)] == [
        "7d46bf6c9daa",
        "242d6f26b265",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_lists_only_what_differs_from_its_base(encoding, tmp_path):
    text = """# Café rules
base = “Classic”
fp = "2/3"
Size = "5x3"
pits = 2
arrow-range = 2
rewards.death = -1
"""
    (tmp_path / "game.toml").write_text(text, encoding, newline="\r\n")
    rules = Rules.read(tmp_path / "game.toml")
    assert rules == Rules.classic((5, 3), 2 / 3, pits=2, arrow_range=2, rewards={"death": -1})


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


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("arows = 2", "no setting 'arows'; did you mean arrows?"),
        ("death = -5", "did you mean rewards.death?"),
        ("[rewards]\nwin = 5", "'rewards.win'"),
        ("rewards = 5", "rewards must be given by name"),
        ("rewards.gold = 0.5", "rewards.gold must be a whole number"),
        ('rewards.step = "none"', "rewards.step must be a whole number"),
        ('base = "berkeley"', "base must be one of"),
        ("arrows = many", "line 1"),
        ('arrows = "many"', "arrows, unless 'unlimited', must be a whole number"),
        ("format_version = 2", "needs a newer"),
        ("golds = 2\ngold_probability = 0.1", "golds or gold_probability, not both"),
        ("pits = 2\npit_probability = 0.1", "not both"),
        ("wumpuses = 16", "no room for wumpuses = 16"),
        ('wumpuses = 14\napart = ["pit-wumpus"]', "wumpuses = 14 with apart"),
        ('apart = ["pit-agent"]', "apart must list"),
        ("pit_region = [1, 1, 1, 2]", "pit_region has no room for pits = 2"),
        ("start = [5, 1]", "start = [5, 1] is off the board"),
        ("start = [2, 1]\nrandom_start = true", "random_start = true draws the start"),
        ("exit = [2, 1]", "an exit needs may_climb = true"),
        ('gold_paid_on = "leaving"\nmay_climb = true', 'needs ends_on_collecting = "nothing"'),
        ("may_climb = true\nmay_release = true", "could be paid twice"),
        ("hide_size = true", "hide_size = true needs sizes"),
        ('size = "drawn"', "needs sizes"),
        ('sizes = "2..128"', "number of boards in sizes"),
        ("apart = " + "[" * 5000, "nested too deeply"),
    ],
    ids=lambda text: text[:30],
)
def test_a_fault_is_named(text, cause, tmp_path):
    (tmp_path / "game.toml").write_text(text)
    with pytest.raises(ValueError, match=r"game\.toml") as caught:
        Rules.read(tmp_path / "game.toml")
    assert cause in str(caught.value)

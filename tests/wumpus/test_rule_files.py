"""Rules in TOML files."""

import pytest

from wumpus import Rules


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


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"\r\n  \n",
        b"# arrows = 2\n",
        b"\xef\xbb\xbf",
        "\r\n".encode("utf-16"),
        b"[rewards]\n",
        b"format_version = 1",
    ],
)
def test_a_file_with_no_setting_is_refused_by_name(data, tmp_path):
    (tmp_path / "game.toml").write_bytes(data)
    with pytest.raises(ValueError, match=r"game\.toml: it is empty"):
        Rules.read(tmp_path / "game.toml")


def test_a_file_may_name_only_its_base(tmp_path):
    (tmp_path / "game.toml").write_text('base = "standard"')
    assert Rules.read(tmp_path / "game.toml") == Rules()


def test_a_folder_is_no_rule_file(tmp_path):
    with pytest.raises(ValueError, match="no ordinary file"):
        Rules.read(tmp_path)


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
        ("start = [2, 1]\nrandom_start = true", "draws the start, so it cannot go with start = 2,1"),
        ('heading = "south"\nrandom_start = true', "draws the heading, so it cannot go with heading = south"),
        ('gold_paid_on = "leaving"', 'gold_paid_on = "leaving" needs may_climb'),
        ("may_leave_without_gold = false", "may_leave_without_gold = false needs may_climb"),
        ("may_release = true", "may_release = true needs may_climb"),
        ('pit_probability = 0.95\ngolds = 4\napart = ["pit-gold"]', "too crowded for apart"),
        ('format_version = "one"', "format_version must be a whole number"),
        ("arrows = 2" + " " * 100_000, "over 100,000 bytes"),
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

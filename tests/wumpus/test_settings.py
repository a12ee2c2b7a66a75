"""Settings as users write them."""

import pytest

from wumpus import Heading, Rules
from wumpus.board import Board
from wumpus.settings import parse_setting, setting_text


@pytest.mark.parametrize(
    ("text", "name", "value"),
    [
        (" Arrow-Range = 2", "arrow_range", 2),
        ("arrows=Unlimited", "arrows", "unlimited"),
        ("may_climb=True", "may_climb", True),
        ("fp=1/4", "fp", 0.25),
        ("gold_probability=12.3%", "gold_probability", 0.123),
        ("size=5x3", "size", (5, 3)),
        ("size=drawn", "size", None),
        ("least_score=none", "least_score", None),
        ("rewards.arrow=-5", "rewards.arrow", -5),
    ],
)
def test_a_setting_is_read_from_the_command_line(text, name, value):
    assert parse_setting(text) == (name, value)


@pytest.mark.parametrize("text", ["arrows", "=2"])
def test_a_setting_needs_a_name_and_a_value(text):
    with pytest.raises(ValueError, match="expected KEY=VALUE"):
        parse_setting(text)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("start", (2, 3)),
        ("pit_region", (2, 2, 4, 4)),
        ("apart", ()),
        ("apart", ("pit-gold", "wumpus-gold")),
        ("sizes", (("4..5", 2), ("8x3", 1))),
        ("heading", "south"),
        ("fp", None),
        ("stench_outlives_wumpus", True),
    ],
)
def test_a_settings_text_is_read_back(name, value):
    key, read = parse_setting(f"{name}={setting_text(name, value)}")
    assert getattr(Rules(**{key: read}), name) == value


@pytest.mark.parametrize(
    ("sizes", "boards"),
    [
        ("4, 5x3", {(4, 4): 1, (5, 3): 1}),
        ([4, (5, 3)], {(4, 4): 1, (5, 3): 1}),
        ("2x3..3x4", {(2, 3): 1, (2, 4): 1, (3, 3): 1, (3, 4): 1}),
        ({"3x2..3": 2, 3: 5}, {(3, 2): 2, (3, 3): 7}),
    ],
    ids=str,
)
def test_the_spellings_of_sizes(sizes, boards):
    rules = Rules(size=None, sizes=sizes)
    assert rules.boards == boards
    assert rules.bounding_board == Board(max(x for x, _ in boards), max(y for _, y in boards))


def test_the_spellings_of_a_heading_and_of_pairs():
    rules = Rules(heading=Heading.WEST, apart=["Gold-Pit", ("wumpus", "pit")])
    assert (rules.heading, rules.apart) == ("west", ("pit-wumpus", "pit-gold"))

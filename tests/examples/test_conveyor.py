import subprocess
import sys
from itertools import islice, product
from pathlib import Path

import pytest

from examples.conveyor import Adapter, Belt, Inspector, Move, read_belt
from wumpus import Agent, interact

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(
    ("front", "behind", "move"),
    [
        (3, 2, "PICKUP"),
        (2, 2, "ADVANCE"),
        (1, 2, "ADVANCE"),
        (1, 0, "PICKUP"),
        (4, -1, "PICKUP"),
        (0, -1, "ADVANCE"),
        (-1, -1, "STOP"),
    ],
)
def test_the_rule(front, behind, move):
    assert Inspector().decide(front, behind) is Move[move]


def test_every_belt_ends_with_the_right_items_picked():
    for places in (each for length in range(6) for each in product(range(4), repeat=length)):
        belt, agent = Belt(places), Adapter(Inspector().decide)
        turns = list(islice(interact(belt, {"inspector": agent}), 2 * len(places) + 1))
        assert turns[-1].action is Move.STOP
        assert belt.picked == [
            item for item, behind in zip(places, (*places[1:], 0), strict=False) if item > behind
        ]
    assert isinstance(agent, Agent)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_files_as_people_save_them(encoding, tmp_path):
    (tmp_path / "belt").write_bytes("# Zoë\r\n1, 0\r\n\r\n2\t-1 -1".encode(encoding))
    assert read_belt(tmp_path / "belt") == [1, 0, 2]


@pytest.mark.parametrize("text", ["1\n-2", "1\ntwo", "-1\n3", "1\n2.5"])
def test_a_wrong_file_names_its_line(text, tmp_path):
    (tmp_path / "belt").write_text(text)
    with pytest.raises(ValueError, match="belt, line 2"):
        read_belt(tmp_path / "belt")


def test_the_harness_prints_each_step(empty_folder):
    Path("belt").write_text("2 1 -1")
    printed = subprocess.check_output([sys.executable, EXAMPLES / "conveyor.py", "belt"], text=True)
    steps = [line.split() for line in printed.splitlines()]
    assert [(int(front), int(behind), move) for _, front, _, behind, move in steps] == [
        (2, 1, "PICKUP"),
        (0, 1, "ADVANCE"),
        (1, -1, "PICKUP"),
        (0, -1, "ADVANCE"),
        (-1, -1, "STOP"),
    ]

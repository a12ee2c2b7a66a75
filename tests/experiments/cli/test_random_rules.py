"""Random rules through every command: each plays them, or refuses them up front by a setting's name."""

import re
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

from experiments.cli import main
from tests.random_rules import BEYOND_BASIC, CHANGES, SEVERAL
from wumpus import Rules
from wumpus.presets import GAMES

pytestmark = pytest.mark.usefixtures("empty_folder")

SMALL = [{"size": 2}, {"size": 3}, {"size": (3, 2)}, {"size": None, "sizes": {"2x2": 1, "3x2": 2, "3x3": 1}}]
MORE_CHANGES = [
    {"fp": 0.8},
    {"fp": 0},
    {"random_start": True},
    {"start": "anywhere"},
    {"heading": "north"},
    {"hide_size": False},
    {"pits": 1},
]

# Those that write a .csv come before those that read it.
COMMANDS = [
    "run --agent sra,uba -t 4 --seed 1 --workers 1 --out r.csv --scores s.txt --transcript {rules}",
    "replay r.csv --agent uba --trial 1",
    "grade r.csv --agent sra",
    "compare r.csv:uba r.csv:sra",
    "table r.csv",
    "run --agent kba --show 0 --seed 1 {rules}",
    "run --agent rla --show 0 --seed 1 {rules}",
    "run --agent mra --exact -t 40 --seed 1 --workers 1 {rules}",
    "dataset --agent mra -t 2 --seed 1 --workers 1 {rules}",
    "worlds --count 2 --seed 1 {rules}",
    "run --agent mra --world worlds --seed 1 --workers 1 --rules rules.toml",
    "run --agent uba --world worlds --known-worlds --seed 1 --workers 1 --out k.csv --rules rules.toml",
    "replay k.csv --gif",
    "play --belief --hints --seed 1 {rules}",
]
SETTING_NAMES = "|".join(field.name.removesuffix("s") for field in fields(Rules))


def changed_preset(seed, beyond_basic=()):
    """A course's game on a small board, with a few settings changed, and then these of BEYOND_BASIC."""
    rng = np.random.default_rng(seed)
    changes = CHANGES + SEVERAL + MORE_CHANGES * 2
    while True:
        try:
            rules = Rules.named(str(rng.choice(list(GAMES))), max_steps=6, **SMALL[rng.integers(len(SMALL))])
            for i in rng.choice(len(changes), rng.integers(1, 5), replace=False):
                rules = rules.replace(**changes[i])
            for i in beyond_basic:
                rules = rules.replace(**BEYOND_BASIC[i])
            return rules
        except ValueError:  # they contradict each other
            continue


@pytest.mark.parametrize(
    ("seed", "beyond_basic"),
    [
        *((seed, ()) for seed in range(6)),
        (6, (0,)),
        (7, (2,)),
        pytest.param(8, (6,), marks=pytest.mark.slowest),  # a moving wumpus makes long lists of states
        pytest.param(9, (1, 5, 7), marks=pytest.mark.slowest),
    ],
)
def test_each_command_plays_the_rules_or_names_the_setting_that_it_cannot(
    seed, beyond_basic, capsys, monkeypatch
):
    monkeypatch.setattr("experiments.cli.terminal_game.typed", lambda known: iter("wsadwgeq"))
    rules = changed_preset(seed, beyond_basic)
    rules.write("rules.toml")
    for command in COMMANDS:
        source = command.split()[1].partition(":")[0]
        if source.endswith(".csv") and not Path(source).exists():
            continue  # its run was refused
        status = main(command.format(rules="--rules rules.toml").split())
        out, err = capsys.readouterr()
        if status == 0:
            assert out and not re.search(r"\bnan\b", out), (rules, command, out)
            continue
        assert (status, out) == (2, ""), (rules, command, err)
        assert not list(Path().rglob("*.partial")), (rules, command, err)
        assert re.search(SETTING_NAMES, err.splitlines()[-1]), (rules, command, err)

"""Sets of worlds, by seed and by kind."""

import re
from pathlib import Path

import pytest

from experiments import run_trials, trial_game
from experiments.cli import main
from experiments.marking.world_sets import kind_of
from wumpus import Rules, World

pytestmark = pytest.mark.usefixtures("empty_folder")

RULES = Rules.classic()


@pytest.mark.parametrize(("game", "first_line"), [("uci", r"\d\t\d"), ("holder", "size 4"), ("hcmus", "10")])
def test_worlds_are_written_by_seed_in_the_courses_format(game, first_line):
    command = f"worlds --rules {game} --count 12 --seed 1 --out w".split()
    assert main(command) == 0 and main(command) == 0 and main([*command, "--seed", "2"]) == 2
    dealt = [trial_game(Rules.named(game), 1, trial).world for trial in range(30)]
    for trial, world in enumerate([one for one in dealt if one.wumpuses and one.golds][:12]):
        assert re.fullmatch(first_line, Path(f"w/world_{trial}.txt").read_text().splitlines()[0])
        assert World.read(f"w/world_{trial}.txt") == world


@pytest.mark.parametrize(
    ("pits", "wumpus", "gold", "kind"),
    [
        ([(3, 1), (3, 3), (4, 4)], (1, 3), (2, 3), "solvable"),
        ([(3, 1)], (1, 3), (1, 3), "needs_arrow"),
        ([(2, 1)], (4, 4), (1, 2), "forces_guess"),
        ([(2, 1), (1, 2)], (4, 4), (3, 3), None),
        ([(3, 3)], (4, 4), (3, 3), None),
    ],
)
def test_kinds_of_world(pits, wumpus, gold, kind):
    assert kind_of(World(pits, wumpus, gold), RULES) == kind


def test_only_worlds_of_the_wanted_kind_are_kept():
    assert main(["worlds", "--rules", "classic", "--count", "5", "--needs-arrow", "--seed", "1"]) == 0
    table = run_trials("kba", RULES, worlds="worlds", workers=1)
    assert len(table) == 5 and (table["outcome"] == "gold").all() and table["actions"].str.contains("S").all()

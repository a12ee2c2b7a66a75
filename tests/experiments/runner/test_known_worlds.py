"""--known-worlds: what agents are told, what they cannot learn from it, and how results keep it."""

import json
import shlex
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

from experiments import compare, grade, load, run_trials
from experiments.analysis.groups import by_configuration
from experiments.cli import main
from experiments.decisions.frames import frames_of
from experiments.decisions.replay import known_worlds_in
from wumpus import Rules, World

pytestmark = pytest.mark.usefixtures("empty_folder")

RULES = Rules(size=3, max_steps=8)
WORLDS = [World.random(RULES, seed) for seed in (*range(9), 0)]  # the first is there twice


class Teller:
    """An agent whose notes say what it was told."""

    def __init__(self, rules, known_worlds=None):
        self.trial_notes = known_worlds and [repr(world) for world in known_worlds]

    def reset(self):
        pass

    def process(self, percept):
        return "no_op"


class GoldSeer:
    """A planner whose notes give its first belief's probability of a gold on (3,3)."""

    def plan(self, belief):
        self.trial_notes = belief.p_gold((3, 3))
        return "no_op"


def told(worlds, rules, **settings):
    table = run_trials(Teller, rules, worlds=worlds, known_worlds=True, **settings)
    return [json.loads(notes) for notes in table["notes"]]


def wumpus(line):
    return main(shlex.split(line))


@pytest.fixture
def folder():
    Path("caves").mkdir()
    for number, world in enumerate(WORLDS):
        world.write(f"caves/{number}.txt")
    return "--world caves -s 8 --seed 1"


def test_the_list_is_the_same_in_every_trial_whatever_the_order_of_play():
    lists = told(WORLDS, RULES) + told(WORLDS[::-1], RULES, trials=2)
    assert all(one == lists[0] for one in lists)
    assert Counter(lists[0]) == Counter(map(repr, WORLDS)) and lists[0] != list(map(repr, WORLDS))
    assert set(run_trials(Teller, RULES, worlds=WORLDS)["notes"]) == {""}


@pytest.mark.parametrize(
    ("settings", "lengths"),
    [
        ({"start": "anywhere"}, [1, 1, 1]),
        ({"random_start": True}, [2, 2, 1]),
        ({"start": "anywhere", "sizes": "3..4", "hide_size": True}, [2, 1, 2]),
        ({"random_start": True, "sizes": "3..4", "hide_size": True}, [3, 3, 3]),
    ],
)
def test_only_a_size_or_a_start_that_the_agent_is_told_narrows_the_list(settings, lengths):
    worlds = [
        World([], (3, 3), (3, 1), size, start) for size, start in [(3, (1, 1)), (3, (2, 2)), (4, (1, 1))]
    ]
    assert [len(one) for one in told(worlds, Rules(pits=0, max_steps=1, **settings))] == lengths


def test_a_planner_has_the_list_for_its_prior_even_if_the_rules_would_not_deal_it():
    worlds = [World([], (2, 3), gold, 3) for gold in [(3, 3), (3, 3), (3, 3), (3, 1)]]
    table = run_trials(GoldSeer, RULES, worlds=worlds, known_worlds=True)
    assert table["notes"].astype(float).tolist() == pytest.approx([0.75] * 4)


@pytest.mark.parametrize("flags", ["--out r.csv", "-t 3 --out r.csv", "-t 23 --tries 2 --out r.parquet"])
def test_results_hold_the_whole_list_however_many_worlds_were_played(flags, folder):
    line = f"run --agent sra {folder} --known-worlds {flags}"
    assert wumpus(line) == 0
    (group,) = by_configuration(load(flags.split()[-1]))
    row = group.rows.to_dict("records")[-1]
    assert Counter(known_worlds_in(row, RULES)) == Counter(WORLDS)
    belief = next(frames_of(row)).belief
    assert {draw.world for draw in belief.sample(50, 0)} <= set(WORLDS)
    assert wumpus(f"{line} --resume") == 0 and wumpus(f"{line.replace('--known-worlds', '')} --resume") == 2


def test_rows_that_have_lost_part_of_the_list_say_so():
    table = run_trials("sra", RULES, worlds=WORLDS, known_worlds=True)
    (group,) = by_configuration(table.head(5))
    with pytest.raises(ValueError, match=r"no longer hold all the known worlds \(10 #"):
        known_worlds_in(group.rows.to_dict("records")[0], RULES)


def test_known_worlds_are_not_pooled_with_others_but_pair_with_them():
    known, plain = (
        run_trials("sra", RULES, seed=1, worlds=WORLDS, known_worlds=flag) for flag in (True, False)
    )
    labels = [group.label for group in by_configuration(pd.concat([known, plain]))]
    assert labels[0].startswith("sra (known_worlds=10 #") and labels[1] == "sra"
    assert compare(known, plain)["paired"].all()


def test_uba_that_knows_the_one_world_walks_past_its_breezes_to_the_gold():
    world = World([(2, 1), (2, 2)], (3, 3), (1, 3), 3)
    assert run_trials("uba", RULES, worlds=world, known_worlds=True, workers=1)["score"].tolist() == [997]


def test_a_grade_uses_the_list():
    """In the one known world a step ahead is certain death, though the percepts alone would not tell that."""
    world = World([(2, 1), (3, 3)], (3, 2), (1, 3), 3)
    verdicts = []
    for flag in True, False:
        table = run_trials(lambda percept: "go_forward", RULES, worlds=world, known_worlds=flag)
        verdicts += grade(table)["certain_death"].tolist()
    assert verdicts == [True, False]


@pytest.mark.parametrize("shows_belief", [False, True])
def test_a_language_model_is_told_the_list(shows_belief, server):
    worlds = [World([(3, 1)], (1, 3), (2, 2), size=3), World([(3, 3), (3, 2)], (2, 3), (2, 2), size=3)]
    options = {"base_url": server.url, "model": "tiny", "belief": shows_belief}
    run_trials("lba", RULES.replace(max_steps=1), worlds=worlds, known_worlds=True, **options)
    first, last = server.seen[0], server.seen[-1]
    assert "- pit: (3,1); wumpus: (1,3); gold: (2,2)\n" in first.system
    assert "- pit: (3,2) (3,3); wumpus: (2,3); gold: (2,2)\n" in first.system
    assert (first.system, first.turns[0]) == (last.system, last.turns[0])  # in the other world
    with pytest.raises(ValueError, match="200 known worlds, not 202"):
        run_trials("lba", RULES, worlds=101 * worlds, known_worlds=True, **options)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run --known-worlds", "needs --world"),
        ("run --agent sra,kba --known-worlds {folder}", "kba"),
        ("run --known-worlds {folder} --rules uci", "not among the sizes"),
        ("run --agent sra --known-worlds {folder} -f out.txt", "cannot record --known-worlds"),
    ],
)
def test_what_cannot_use_the_list_is_refused_before_any_trial(line, cause, folder, capsys):
    assert wumpus(line.format(folder=folder)) == 2
    out, err = capsys.readouterr()
    assert not out and cause in err and not list(Path().rglob("*.csv*"))

"""Other games and boards, and users' world files, through the runner and its files."""

import json
import shlex
from pathlib import Path

import pandas as pd
import pytest

from experiments import AgentError, compare, load, run_trials
from experiments.cli import main, run_main
from experiments.decisions.replay import recording_in
from planners import make_agent
from wumpus import Rules, World

pytestmark = pytest.mark.usefixtures("empty_folder")

TEXTBOOK = World(pits=[(3, 1), (3, 3), (4, 4)], wumpus=(1, 3), gold=(2, 3))


def run(line):
    return run_main(shlex.split(line))


def replays(file):
    """Reading a row's recording checks it against the score, as the replay command does for its one row."""
    recordings = [recording_in(row) for row in load(file).to_dict("records")]
    return main(["replay", file, "--trial", str(len(recordings) - 1)]) == 0


@pytest.fixture
def caves():
    """A folder with several sizes and formats, as a course might hand out."""
    Path("caves").mkdir()
    worlds = [World.random(Rules.classic((3 + n % 3, 3)), n) for n in range(12)]
    for n, world in enumerate(worlds):
        world.write(f"caves/world_{n}.txt", ("keywords", "numbers", "grid")[n // 4])
    Path("caves/.DS_Store").write_bytes(b"\0\0\0\1")
    Path("caves/README.md").write_text("Twelve caves")
    return worlds


@pytest.mark.parametrize(
    ("flags", "rules"),
    [
        ("--rules Classic --size 3", Rules.classic(3)),
        (
            "--rules classic --pits 1 --size 5x2 --fp 0.8 -s 90",
            Rules.classic((5, 2), 0.8, max_steps=90, pits=1),
        ),
        ("--pit-probability 10% -a true", Rules(pit_probability=0.1, random_start=True)),
        ("--pits 0 --size 5", Rules(size=5, pits=0)),
    ],
)
@pytest.mark.parametrize("out", ["r.csv", "r.parquet"])
def test_the_flags_give_the_rules_and_every_trial_replays(flags, rules, out):
    assert run(f"--agent mra -t 12 --seed 3 --out {out} -f theirs.txt --transcript {flags}") == 0
    table = load(out)
    pd.testing.assert_frame_equal(table, run_trials("mra", rules, 12, 3))
    assert load("theirs.txt")["outcome"].tolist() == table["outcome"].tolist()
    assert compare(table, load("theirs.txt"))["paired"].all()
    assert replays(out) and replays("theirs.txt")


def test_a_folder_is_played_in_order_each_world_on_its_own_board(caves, capsys):
    assert run("--agent mra,sra --rules classic --world caves --fp 0.9 --seed 1 --out r.csv --json") == 0
    assert [(row["agent"], row["trials"]) for row in json.loads(capsys.readouterr().out)] == [
        ("mra", 12),
        ("sra", 12),
    ]
    table = load("r.csv").head(12)
    assert table["world_file"].tolist() == [f"world_{n}.txt" for n in range(12)]
    assert table["size"].tolist() == ["3x3", "4x3", "5x3"] * 4
    rules = Rules.classic(fp=0.9)
    pd.testing.assert_frame_equal(table, run_trials("mra", rules, seed=1, worlds="caves"))
    one_by_one = run_trials(lambda told: make_agent("mra", told), rules, seed=1, worlds=caves)
    assert one_by_one["actions"].tolist() == table["actions"].tolist()
    assert compare(table, one_by_one)["paired"].all()
    assert not compare(table, run_trials("mra", Rules.classic(3, 0.9), 12, seed=1))["paired"].any()


def test_results_replay_and_resume_by_the_worlds_not_the_files(caves, capsys):
    line = "--agent mra --rules classic --world caves -s 40 -t 30 --seed 1 --out r.csv"
    assert run(line) == run(f"{line} --resume") == 0
    assert load("r.csv")["world"][12:24].tolist() == load("r.csv")["world"][:12].tolist()
    TEXTBOOK.write("caves/world_3.txt")
    assert run(f"{line} --resume") == 2
    assert "other settings (the worlds' digest" in capsys.readouterr().err
    assert replays("r.csv")


@pytest.mark.parametrize(
    ("world", "flags", "advice"),
    [
        (TEXTBOOK, "", "--pits 3"),
        (TEXTBOOK, "--rules classic --pit-probability 0", "--pit-probability 0.2"),
        (World([], (2, 2), (1, 1), 2), "--rules classic", "--rule gold_may_be_on_start=true"),
        (World([], (2, 2), (1, 1), 2, start=(2, 1)), "--pits 0", "--rule start=anywhere"),
    ],
)
def test_a_world_that_the_rules_never_deal_is_refused_with_a_flag_that_fits(world, flags, advice, capsys):
    world.write("cave.txt")
    assert run(f"--agent mra --world cave.txt {flags}") == 2
    error = capsys.readouterr().err
    assert "cave.txt" in error and f"add {advice}" in error
    assert not Path("results").exists()
    assert run(f"--agent mra --world cave.txt {flags} {advice}") == 0


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--world nowhere", "no world file or folder nowhere"),
        ("--world caves --rules classic --size 3", "world_1.txt is 4x3, not 3x3"),
        ("--pits 2 --pit-probability 0.1", "not both"),
        ("--pits 16", "from 0 to 15"),
        ("--rules classic -r 1", "only with the standard game"),
        ("--size 100000", "from 2 to 128"),
    ],
)
def test_bad_input_names_its_cause(flags, cause, caves, capsys):
    assert run(flags) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    "flags", ["--rules classic --world caves", "--rules classic --pits 2 -t 9", "--pits 4 -t 9"]
)
def test_a_failure_names_a_command_that_shows_the_same_game(flags, caves, capfd):
    Path("frail.py").write_text(
        "class Frail:\n    def reset(self): pass\n"
        "    def process(self, felt): return 1 / 0 if felt.breeze else 'no_op'\n"
    )
    assert run(f"--agent frail.py:Frail --seed 1 -s 3 --workers 1 {flags}") == 1
    command = capfd.readouterr().err.partition("python -m experiments.run")[2]
    assert run(command) == 1
    assert "breeze" in capfd.readouterr().out


def test_run_trials_names_a_failed_world_that_came_from_no_file():
    frail = type("Frail", (), {"reset": lambda self: None, "process": lambda self, percept: 1 / 0})
    with pytest.raises(AgentError, match=r"world=World\(pits=\(\(3, 1\)"):
        run_trials(frail, Rules.classic(), worlds=TEXTBOOK)

"""Noise, walls and moving wumpuses through sweeps, result files, replays and the agents' protocols."""

import shlex
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest

from experiments import load, plot_sweep, run_trials
from experiments.cli import main, values
from experiments.decisions.frames import frames_of
from experiments.decisions.replay import recording_in
from experiments.marking.world_sets import SOLVABLE, kind_of
from experiments.quiz import make_quiz
from experiments.submissions.program import _rules_text
from planners.agents.language.rules_in_words import rules_in_words
from wumpus import Rules, World

pytestmark = pytest.mark.usefixtures("empty_folder")

WALLS = (((1, 1), (2, 1)), ((2, 2), (2, 3)))
ALL_THREE = Rules(size=3, walls=WALLS, sensor_noise={"breeze": 0.2, "bump": 0.3}, wumpus_moves=0.5)


def wumpus(line):
    return main(shlex.split(line))


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("rule.walls=[],1,1-2,1,1,1-2,1/2,2-2,3", [(), WALLS[:1], WALLS]),
        ('rule.walls="1,1-2,1",[[[1,1],[2,1]],[[2,2],[2,3]]]', [WALLS[:1], WALLS]),
        ("rule.walls=((1,1),(2,1)),[]", [WALLS[:1], ()]),
        ("rule.sensor_noise=0,5%,{breeze=0.1,bump=0.2}", [0, 0.05, (("breeze", 0.1), ("bump", 0.2))]),
    ],
)
def test_a_swept_value_may_have_commas(text, wanted):
    key, swept = values.sweep(text)
    name = key.removeprefix("rule.")
    assert [getattr(Rules(**{name: value}), name) for value in swept] == wanted


@pytest.mark.parametrize(
    ("flags", "told"),
    [
        ("--rule sensor_noise=nan", "must be a number from 0 to 1, not nan"),
        ("--rule sensor_noise.breeze=0.1", '"sensor_noise={breeze=0.1}"'),
        ("--sweep sensor_noise=0,0.1", "sweep rule.sensor_noise"),
        ("--set wumpus_moves=0.1", "set it with --rule"),
    ],
)
def test_a_rule_that_is_given_wrongly_is_told_how(flags, told, capsys):
    with suppress(SystemExit):  # the parser's own refusal
        assert wumpus(f"run {flags}") == 2
    assert told in capsys.readouterr().err


@pytest.mark.parametrize("out", ["r.csv", "r.parquet"])
def test_a_sweep_is_stored_labelled_resumed_and_plotted(out, capsys):
    line = f"run --agent sra -t 20 --seed 1 --size 3 --rule wumpus_moves=0.5 --out {out} "
    line += "--sweep rule.sensor_noise=0,0.05,0.2 --sweep rule.walls=[],1,1-2,1/2,2-2,3"
    assert wumpus(line) == 0
    printed = capsys.readouterr().out
    assert all(f"sra (walls={walls}, sensor_noise=0.2)" in printed for walls in ("[]", "1,1-2,1/2,2-2,3"))
    table = load(out)
    recorded = {recording_in(row).game.rules for row in table.to_dict("records")}
    assert recorded == {
        Rules(size=3, wumpus_moves=0.5, sensor_noise=noise, walls=walls)
        for noise in (0, 0.05, 0.2)
        for walls in ((), WALLS)
    }
    assert wumpus(f"{line} --resume") == 0 and wumpus(f"{line.replace('0.5', '0.4')} --resume") == 2
    pd.testing.assert_frame_equal(load(out), table)
    lines = [bars.lines[0] for bars in plot_sweep(table, "rule.sensor_noise").containers]
    assert [list(line.get_xdata()) for line in lines] == [[0, 0.05, 0.2]] * 2


def test_theseuss_layout_holds_the_rules_and_their_games():
    ALL_THREE.write("rules.toml")
    assert wumpus("run --agent random -t 30 --seed 2 --rules rules.toml --out r.csv --transcript") == 0
    text = Path("wumpus_out.txt").read_text()
    assert "+#####+" in text and "Without noise: <" in text and "A wumpus moved onto" in text
    theirs, ours = load("wumpus_out.txt"), load("r.csv")
    for name in "score", "outcome", "actions":
        assert theirs[name].tolist() == ours[name].tolist()
    assert {recording_in(row).game.rules for row in theirs.to_dict("records")} == {ALL_THREE}


def test_a_game_with_chance_in_it_does_not_replay_without_its_seed():
    row = run_trials("sra", ALL_THREE, worlds=World.random(ALL_THREE, 0), seed=1).to_dict("records")[0]
    with pytest.raises(ValueError, match=r"seed .*wumpus_moves, sensor_noise"):
        recording_in(row | {"seed": None})


def test_a_replay_follows_the_wumpus_to_an_agent_that_waits():
    rules = Rules(size=2, pits=0, wumpus_moves=1)
    table = run_trials(lambda percept: "no_op", rules, worlds=World([], (2, 2), (2, 1), 2), seed=1)
    frames = list(frames_of(table.to_dict("records")[0]))
    assert [frame.step for frame in frames] == list(range(table["steps"][0] + 1))
    assert frames[-1].scene.wumpuses == ((1, 1),) and frames[-1].event == "NO_OP. A wumpus moved to (1,1)."
    assert frames[-1].ending == "It died: a wumpus came onto its square, (1,1)."
    for frame in frames[:-1]:
        assert frame.belief.p_wumpus(frame.scene.wumpuses[0]) > 0


def test_a_replay_tells_what_happened_and_not_what_noise_reported():
    rules = Rules(size=2, pits=0, max_steps=2, sensor_noise={"bump": 1, "scream": 1})
    table = run_trials(lambda percept: "go_forward", rules, worlds=World([], (1, 2), (2, 2), 2), seed=1)
    assert [frame.event for frame in frames_of(table.to_dict("records")[0])][1:] == [
        "GO_FORWARD. Noise added the bump and added the scream.",
        "GO_FORWARD, into the wall. Noise hid the bump and added the scream.",
    ]


def test_walls_decide_whether_a_world_can_be_won():
    world = World([], (3, 3), (2, 1), 3)
    assert kind_of(world, Rules(size=3, pits=0, walls="1,1-2,1")) == SOLVABLE
    assert kind_of(world, Rules(size=3, pits=0, walls="1,1-2,1/2,1-3,1/2,1-2,2")) is None


def test_the_prompt_tells_each_rule():
    words = rules_in_words(ALL_THREE)
    assert "(1,1) and (2,1); (2,2) and (2,3)" in words and "never move" not in words
    assert "breeze with probability 0.2, bump with probability 0.3." in words
    assert "with probability 0.5, tries to move" in words


def test_a_program_reads_a_plain_number_for_each_sense():
    settings = dict(word.split("=") for word in _rules_text(ALL_THREE).split())
    assert (settings["walls"], settings["wumpus_moves"]) == ("1,1-2,1/2,2-2,3", "0.5")
    assert (settings["sensor_noise.breeze"], settings["sensor_noise.stench"]) == ("0.2", "0.0")


def test_the_quiz_tells_the_walls_and_asks_about_no_square_that_they_shut_off():
    rules = Rules(walls="1,1-1,2/1,2-2,2/1,2-1,3")
    for question in make_quiz(20, 1, rules, ["safe"]):
        assert Rules(**question["rules"]) == rules
        assert "(1,1) and (1,2)" in question["prompt"] and question["square"] != [1, 2]


@pytest.mark.parametrize(
    ("line", "setting"),
    [
        ("run --agent sra,rla --rule sensor_noise=0.1", "sensor_noise"),
        ("run --agent toronto.py --workers 1 --rule sensor_noise={bump=0.1}", "sensor_noise"),
        ("run --agent toronto.py --exact --size 8 --rule wumpus_moves=0.1", "wumpus_moves"),
        ("bound --rule wumpus_moves=0.1", "wumpus_moves"),
        ("quiz make --rule sensor_noise=0.1", "sensor_noise"),
        ("worlds --solvable --rule wumpus_moves=0.1", "wumpus_moves"),
    ],
)
def test_a_part_that_does_not_cover_a_rule_refuses_it_by_name(line, setting, capsys):
    Path("toronto.py").write_text(
        "class Agent:\n    def next_action(self, percept):\n        return 'grab'\n"
    )
    assert wumpus(line) == 2
    out, err = capsys.readouterr()
    assert not out and setting in err.splitlines()[-1]
    assert not [path for path in Path().rglob("*.*") if path.suffix in (".csv", ".partial", ".txt", ".jsonl")]

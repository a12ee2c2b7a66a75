from pathlib import Path

import pandas as pd
import pytest

from experiments import compare, load, trial_game
from experiments.cli import main, run_main
from wumpus import Rules, World

pytestmark = pytest.mark.usefixtures("empty_folder")

PLAY = ["trial", "score", "steps", "outcome", "actions"]


def test_the_recorded_output_is_reproduced_byte_for_byte(reference):
    Path("walker.py").write_text(
        "class Walker:\n def reset(self): pass\n "
        "def process(self, p): return 'no_op' if p.stench else 'go_forward'"
    )
    flags = "--agent walker.py -r 7 -t 2 -s 3 -n 1.00 -a false -d 4 --transcript --workers 1"
    assert run_main(flags.split()) == 0
    assert Path("wumpus_out.txt").read_bytes() == (reference / "wumpus_out.txt").read_bytes()


def test_the_recorded_output_loads(reference):
    table = load(reference / "wumpus_out.txt")
    assert table[PLAY].to_numpy().tolist() == [[0, -1, 3, "timeout", "F"], [1, -3, 3, "timeout", "FFF"]]
    assert table.loc[0, ["fp", "reference_seed", "size", "max_steps"]].tolist() == [1, 7, "4x4", 3]


@pytest.mark.parametrize(
    ("name", "n", "mean"),
    [("MRA", 10_000, 566.65), ("UBA", 10_000, 513.12), ("RLA", 10_000, 284.34), ("SRA", 10_000, -397.26)],
)
def test_the_published_scores_load(reference, name, n, mean):
    table = load(reference / "scores" / f"{name}.txt")
    assert (len(table), table["agent"][0], table["score"].mean()) == (n, name, pytest.approx(mean, abs=0.006))


def test_our_own_files_load_again_also_joined(capsys):
    flags = ["--agent", "random", "-t", "40", "-d", "3", "-a", "true", "-r", "-5"]
    assert (
        run_main(
            [*flags, "-n", "0.3334", "-f", "a.txt", "--transcript", "--out", "a.csv", "--scores", "s.txt"]
        )
        == 0
    )
    assert "biased" in capsys.readouterr().err
    assert run_main([*flags, "-n", "0.8", "-f", "b.txt", "--out", "b.csv"]) == 0
    a, b = load("a.csv"), load("b.csv")
    assert set(a["outcome"]) >= {"gold", "death"}
    pd.testing.assert_frame_equal(load("a.txt")[PLAY], a[PLAY])
    assert "|" not in Path("b.txt").read_text()
    assert (
        Path("s.txt").read_text().split()
        == load("s.txt")["score"].astype(str).tolist()
        == a["score"].astype(str).tolist()
    )

    Path("joined.txt").write_text(Path("a.txt").read_text() + Path("b.txt").read_text(), newline="\r\n")
    shared = ["fp", "trial", "score", "random_start"]
    pd.testing.assert_frame_equal(load("joined.txt")[shared], pd.concat([a, b], ignore_index=True)[shared])
    assert load("joined.txt")["reference_seed"].fillna(0).tolist() == [-5] * 40 + [0] * 40  # b has no boards

    Path("cut.txt").write_text(Path("b.txt").read_text().partition("Trial 31")[0])
    with pytest.raises(ValueError, match="cut short: 30 of 40"):
        load("cut.txt")


def test_trial_i_plays_the_world_of_seed_s_plus_i():
    rules = Rules(size=5, random_start=True)
    assert trial_game(rules, 0, 3, reference_seed=7).world == World.from_reference_seed(10, 5, True)


def test_a_bad_line_in_a_score_list_is_named():
    Path("scores.txt").write_text("My scores\n\n12\n-1,000\nabc\n")
    with pytest.raises(ValueError, match="line 5 has 'abc'"):
        load("scores.txt")


@pytest.mark.parametrize("random_start", ["false", "true"])
def test_without_r_the_worlds_come_from_the_boards_and_nothing_is_paired(random_start, capsys):
    flags = ["--agent", "random", "-t", "10", "-r", "7", "-a", random_start]
    assert run_main([*flags, "-f", "seeded.txt", "--transcript"]) == run_main([*flags, "-f", "bare.txt"]) == 0
    text = Path("seeded.txt").read_text()
    Path("unseeded.txt").write_text(text.replace("seed: 7", "seed: 1234"))
    for trial, game in enumerate(text.split("_" * 43)[:-1]):
        capsys.readouterr()
        assert main(["replay", "unseeded.txt", "--trial", str(trial)]) == 0
        shown = capsys.readouterr().out.replace("unseeded", "random")
        assert shown[shown.index("+") :].strip() == game[game.index("+") :].strip()
    for name, paired in ("seeded.txt", True), ("unseeded.txt", False), ("bare.txt", False):
        assert compare(load(name), load(name))["paired"].item() == paired


def test_our_boards_load_with_given_worlds_failures_and_a_colon_in_the_name():
    World([(3, 1), (3, 3)], (1, 3), (2, 3)).write("a.txt")
    World([(1, 3), (3, 3)], (2, 3), (2, 2)).write("b.txt")
    Path("caves").mkdir()
    for name in "a.txt", "b.txt":
        Path(name).rename(Path("caves", name))
    Path("my.py").write_text(
        "class A:\n def reset(self): pass\n def process(self, p): return None if p.bump else 0"
    )
    flags = "--agent my.py:A --world caves --keep-going --transcript --out r.csv --workers 1"
    assert run_main(flags.split()) == 0
    assert load("wumpus_out.txt")["seed"].tolist() == load("r.csv")["seed"].tolist()  # it decides the slips
    assert load("wumpus_out.txt")["outcome"].tolist() == ["death", "error"]
    pd.testing.assert_frame_equal(load("wumpus_out.txt")[[*PLAY, "world"]], load("r.csv")[[*PLAY, "world"]])


@pytest.mark.parametrize(
    ("text", "scores"),
    [
        ("-3.000\n1000.000", [-3, 1000]),
        ("-3,000\n0,000", [-3, 0]),
        ("1.000\n-3", [1000, -3]),
        ("1,000\n-3", [1000, -3]),
    ],
)
def test_a_score_list_has_one_decimal_mark(text, scores):
    Path("scores.txt").write_text(text)
    assert load("scores.txt")["score"].tolist() == scores


@pytest.mark.parametrize(("given", "wrapped"), [(2**32 + 7, 7), (2**32 - 5, -5)])
def test_the_reference_seed_wraps_round_as_in_java(given, wrapped):
    assert run_main(["--agent", "sra", "-t", "1", "-r", str(given), "--out", "r.csv"]) == 0
    assert load("r.csv").loc[0, ["reference_seed", "seed"]].tolist() == [wrapped, wrapped % 2**32]

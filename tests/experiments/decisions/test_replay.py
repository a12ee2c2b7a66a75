import pytest

from experiments import load
from experiments.cli import main

pytestmark = pytest.mark.usefixtures("empty_folder")


@pytest.fixture
def sweep(empty_folder, capsys):
    command = "run --agent sra,mra --fp 1,1/3 --trials 80 --seed 1 --out r.csv --scores s.txt"
    assert main(command.split()) == 0
    capsys.readouterr()
    return load("r.csv")


def test_a_replay_shows_what_playing_the_trial_shows(sweep, capsys):
    row = sweep.loc[sweep[(sweep["agent"] == "sra") & (sweep["fp"] < 1)]["actions"].str.len().idxmax()]
    assert main(["replay", "r.csv", "--agent", "sra", "--fp", "1/3", "--trial", str(row["trial"])]) == 0
    replayed = capsys.readouterr().out
    assert replayed.count("Time step:") == row["steps"] + 1
    assert f"Final score: {row['score']}\n" in replayed
    assert main(["run", "--agent", "sra", "--fp", "1/3", "--seed", "1", "--show", str(row["trial"])]) == 0
    assert capsys.readouterr().out.splitlines()[1:] == replayed.splitlines()[1:]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("replay r.csv", "choose with --agent from what r.csv has: sra, mra"),
        ("replay r.csv --agent sra", "choose with --fp"),
        ("replay r.csv --agent sra --fp 1 --trial 80", "from 0 to 79"),
        ("replay s.txt", "do not record the actions"),
        ("replay edited.csv --agent sra --fp 1", "does not replay"),
        ("replay missing.csv", "missing.csv"),
    ],
)
def test_bad_input_names_its_cause(sweep, command, cause, capsys):
    sweep.assign(score=sweep["score"] + 1).to_csv("edited.csv", index=False)
    assert main(command.split()) == 2
    assert cause in capsys.readouterr().err

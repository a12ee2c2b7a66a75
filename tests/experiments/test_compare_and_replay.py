import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from experiments import compare, load, run_trials
from experiments.cli import main
from wumpus import Rules

pytestmark = pytest.mark.usefixtures("empty_folder")


@pytest.fixture
def sweep(empty_folder, capsys):
    command = "run --agent sra,mra --fp 1,1/3 --trials 80 --seed 1 --out r.csv --scores s.txt"
    assert main(command.split()) == 0
    capsys.readouterr()
    return load("r.csv")


def test_the_same_worlds_are_compared_in_pairs_whatever_the_order_of_rows():
    a, b = run_trials("mra", trials=300, seed=1), run_trials("sra", trials=200, seed=1)
    (row,) = compare(a.sample(frac=1, random_state=0), b).itertuples()
    gains = a["score"][:200] - b["score"]
    margin = stats.t.ppf(0.975, 199) * gains.sem()
    assert (row.paired, row.n_a) == (True, 200)
    assert [row.low, row.difference, row.high] == pytest.approx(gains.mean() + np.array([-margin, 0, margin]))


@pytest.mark.parametrize(("rules", "seed"), [(Rules(), 2), (Rules(size=3), 1)])
def test_other_worlds_are_not(rules, seed):
    a, b = run_trials("mra", trials=300, seed=1), run_trials("sra", rules, trials=200, seed=seed)
    (row,) = compare(a, b).itertuples()
    assert (row.paired, row.n_a, row.n_b) == (False, 300, 200)
    assert row.se == pytest.approx(np.hypot(a["score"].sem(), b["score"].sem()))


def test_the_compare_command(sweep, capsys):
    assert main(["compare", "r.csv:mra", "r.csv:sra", "--json"]) == 0
    means = sweep.groupby(["agent", "fp"])["score"].mean()
    for row, fp in zip(json.loads(capsys.readouterr().out), [1, 1 / 3], strict=True):
        assert (row["paired"], row["difference"]) == (
            True,
            pytest.approx(means["mra", fp] - means["sra", fp]),
        )
    assert main(["compare", "r.csv:sra", "r.csv:sra"]) == 0
    assert "0.00 to 0.00" in capsys.readouterr().out
    assert main(["compare", "r.csv:mra", "s.txt"]) == 0
    assert "160 and 320 unpaired" in capsys.readouterr().out


def test_a_replay_shows_what_playing_the_trial_shows(sweep, capsys):
    row = sweep.loc[sweep[(sweep["agent"] == "sra") & (sweep["fp"] < 1)]["actions"].str.len().idxmax()]
    assert main(["replay", "r.csv", "--agent", "sra", "--fp", "1/3", "--trial", str(row["trial"])]) == 0
    replayed = capsys.readouterr().out
    assert replayed.count("Time step:") == row["steps"] + 1
    assert f"Final score: {row['score']}\n" in replayed
    assert main(["run", "--agent", "sra", "--fp", "1/3", "--seed", "1", "--show", str(row["trial"])]) == 0
    assert capsys.readouterr().out.splitlines()[1:] == replayed.splitlines()[1:]


def test_format_version_1_still_replays(capsys):
    stored = Path(__file__).with_name("results_v1.csv")
    for row in load(stored).itertuples():
        assert (
            main(
                ["replay", str(stored), "--agent", row.agent, "--fp", str(row.fp), "--trial", str(row.trial)]
            )
            == 0
        )
        assert f"Final score: {row.score}\n" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("replay r.csv", "choose with --agent from what r.csv has: sra, mra"),
        ("replay r.csv --agent sra", "choose with --fp"),
        ("replay r.csv --agent sra --fp 1 --trial 80", "from 0 to 79"),
        ("replay s.txt", "do not record the actions"),
        ("replay edited.csv --agent sra --fp 1", "does not replay"),
        ("replay missing.csv", "missing.csv"),
        ("compare r.csv missing.csv", "no result file missing.csv"),
        ("compare r.csv:uba r.csv", "it has sra, mra"),
    ],
)
def test_bad_input_names_its_cause(sweep, command, cause, capsys):
    sweep.assign(score=sweep["score"] + 1).to_csv("edited.csv", index=False)
    assert main(command.split()) == 2
    assert cause in capsys.readouterr().err

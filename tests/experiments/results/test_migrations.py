"""Files from earlier formats. Each was written by the code of its day, and must never be edited."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from experiments import compare, load, run_trials
from experiments.analysis.groups import by_configuration
from experiments.cli import main, run_main
from wumpus import Rules

HERE = Path(__file__).parent


def test_format_1_gains_the_later_columns_and_still_pairs():
    old = load(HERE / "results_v1.csv").query("agent == 'uba' and fp < 0.5")
    new = run_trials("uba", Rules(fp=1 / 3, size=3), 1)
    assert old.dtypes.equals(new.dtypes)
    assert old["pit_probability"].isna().all() and (old[["world", "world_file"]] == "").all(axis=None)
    assert compare(old, run_trials("sra", Rules(fp=1 / 3), 2, seed=5))["paired"].all()


@pytest.mark.parametrize("name", ["results_v1.csv", "results_v2.csv", "results_v3.csv", "results_v4.csv"])
def test_every_stored_trial_replays_to_its_score(name, capsys):
    for group in by_configuration(load(HERE / name)):
        for row in group.rows.itertuples():
            trial = ["--agent", group.label, "--fp", str(row.fp), "--trial", str(row.trial)]
            assert main(["replay", str(HERE / name), *trial]) == 0
            assert f"Final score: {row.score}\n" in capsys.readouterr().out


def test_a_run_begun_under_format_1_resumes(tmp_path):
    shutil.copy(HERE / "results_v1.csv.partial", tmp_path / "r.csv.partial")
    flags = ["--agent", "sra", "--fp", "0.8", "--trials", "6", "--resume", "--out", str(tmp_path / "r.csv")]
    assert run_main([*flags, "--pit-probability", "0.2"]) == 2
    assert run_main(flags) == 0
    pd.testing.assert_frame_equal(load(tmp_path / "r.csv"), run_trials("sra", Rules(fp=0.8), 6, seed=5))


def test_a_run_begun_before_uba_had_an_effort_resumes(tmp_path):
    shutil.copy(HERE / "results_v2.csv.partial", tmp_path / "r.csv.partial")
    flags = ["--size", "3", "--trials", "6", "--resume", "--out", str(tmp_path / "r.csv")]
    assert run_main([*flags, "--set", "effort=high"]) == 2
    assert run_main(flags) == 0
    pd.testing.assert_frame_equal(load(tmp_path / "r.csv"), run_trials("uba", Rules(size=3), 6, seed=5))


def test_format_version_1_still_opens():
    table = load(HERE / "results_v1.csv")
    assert table.shape == (8, 32)
    assert table.loc[3, ["agent", "fp", "trial", "seed", "options"]].tolist() == [
        "uba",
        1 / 3,
        1,
        5,
        '{"depth": 2}',
    ]


def test_format_4_gains_the_columns_of_format_5():
    old, new = load(HERE / "results_v4.csv"), run_trials("sra", trials=1)
    assert set(old["format_version"]) == {4} and old.dtypes.equals(new.dtypes)
    assert old["belief_exact"].isna().all()
    assert (old[["known_worlds", "more_known_worlds"]] == "").all(axis=None)


def test_an_odd_estimate_step_in_an_older_file_is_kept(tmp_path):
    load(HERE / "results_v1.csv").assign(estimate_step=2.5).to_csv(tmp_path / "r.csv", index=False)
    assert set(load(tmp_path / "r.csv")["estimate_step"]) == {2.5}


def test_an_older_run_of_uba_is_the_configuration_that_it_is_today():
    old = load(HERE / "results_v1.csv").query("agent == 'uba' and fp < 0.5")
    assert (old["tries"] == 1).all() and "effort" not in old["options"].iloc[0]
    new = old.assign(seed=6, options='{"depth": 2, "effort": "normal"}')
    assert [group.label for group in by_configuration(pd.concat([old, new]))] == ["uba"]

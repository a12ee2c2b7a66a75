import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from scipy import stats

from experiments import load
from experiments._cli import main, run_main

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))


def start(*flags, **environment):
    command = [sys.executable, "-m", "experiments.run", *flags]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, env=os.environ | environment, **pipes)


def test_json_holds_the_statistics_of_the_saved_rows(capsys):
    assert main(["run", "--fp", "1,0.8", "--trials", "1,002", "--seed", "4", "--out", "r.csv", "--json"]) == 0
    summaries = json.loads(capsys.readouterr().out)
    assert [summary["fp"] for summary in summaries] == [1, 0.8]
    for summary, (fp, rows) in zip(summaries, load("r.csv").groupby("fp", sort=False), strict=True):
        scores = rows["score"]
        assert summary.pop("seconds") > 0
        assert summary == pytest.approx(
            {
                **{"agent": "uba", "fp": fp, "trials": 1002, "seed": 4},
                **{"mean": scores.mean(), "se": scores.sem(), "sd": scores.std(), "mode": scores.mode()[0]},
                **dict(
                    zip(
                        ["min", "q1", "median", "q3", "max"],
                        scores.quantile([0, 0.25, 0.5, 0.75, 1]),
                        strict=True,
                    )
                ),
                **{f"{outcome}_rate": (rows["outcome"] == outcome).mean() for outcome in ("gold", "death")},
            }
        )


def test_the_table_shows_the_interval_and_the_seed_and_the_file_is_named(capsys):
    assert run_main(["--fp", "0.8", "--trials", "30", "--set", "depth=1", "--max-steps", "49"]) == 0
    out, err = capsys.readouterr()
    (path,) = Path("results").iterdir()
    rows = load(path)
    low, high = stats.ttest_1samp(rows["score"], 0).confidence_interval()
    assert f"{low:.2f} to {high:.2f}" in out
    assert out.splitlines()[-1].split() == ["seed", str(rows["seed"][0])]
    assert str(path) in err
    assert (rows["options"][0], rows["steps"].max()) == ('{"depth": 1}', 49)


def test_one_trial_has_no_spread(capsys):
    assert run_main(["--trials", "1", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)[0]["se"] is None
    assert run_main(["--trials", "1"]) == 0


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--fp 1.2", "from 0 to 1"),
        ("--fp nan", "from 0 to 1"),
        ("--fp 1/0", "from 0 to 1"),
        ("--fp 0,8", "write '0,8' as 0.8"),
        ("--fp 0,01", "as 0.01"),
        ("--trials 0", "trials must be"),
        ("--trials many", "not a whole number"),
        ("--seed -1", "seed must be"),
        ("--workers 0", "workers must be"),
        ("--max-steps 0", "max_steps must be"),
        ("--agent ubba", "unknown agent 'ubba'"),
        ("--set dept=3", "no option 'dept'"),
        ("--set seed=3", "no option 'seed'"),
        ("--set depth=deep", "depth must be"),
        ("--set depth", "KEY=VALUE"),
        ("--colour", "--colour"),
        ("--out missing/r.csv", "no folder missing"),
        ("--out .", "it is a folder"),
        ("--out r.xlsx", ".csv or .parquet"),
    ],
)
def test_bad_input_gets_one_message_before_any_work(flags, cause, capsys, monkeypatch):
    monkeypatch.setattr("experiments._cli.run.play", lambda *_: pytest.fail("work began"))
    try:
        status = run_main(flags.split())
    except SystemExit as stop:
        status = stop.code
    out, err = capsys.readouterr()
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert not list(Path().iterdir())


def test_help_imports_nothing_slow():
    out, err = start("--help", PYTHONPROFILEIMPORTTIME="1").communicate()
    assert "--trials" in out
    assert "argparse" in err
    assert not any(module in err for module in ("numpy", "numba", "pandas"))


@pytest.mark.skipif(os.name == "nt", reason="Windows has no way to send SIGINT to one process")
@pytest.mark.parametrize("stage", ["Solving", "Playing"])
def test_ctrl_c_leaves_the_old_file_and_nothing_else(stage, tmp_path):
    Path("r.csv").write_text("precious")
    with start("--fp", "0.8", "--trials", "9000000", "--out", "r.csv", WUMPUS_CACHE_DIR="cache") as run:
        next(line for line in run.stderr if line.startswith(stage))
        run.send_signal(signal.SIGINT)
        assert run.stderr.read().strip().endswith("Stopped.")
    assert run.returncode == 130
    assert Path("r.csv").read_text() == "precious"
    assert not list(tmp_path.rglob("*.draft"))
    for table in tmp_path.glob("cache/*"):
        table.unlink()


def test_two_runs_at_once_share_a_cache():
    flags = "--fp", "0.7", "--max-steps", "10", "--seed", "1", "--out"
    runs = [start(*flags, name, WUMPUS_CACHE_DIR="cache") for name in ("a.csv", "b.csv")]
    for run in runs:
        assert "damaged" not in run.communicate()[1]
    assert run_main([*flags, "alone.csv"]) == 0
    assert Path("a.csv").read_text() == Path("b.csv").read_text() == Path("alone.csv").read_text()

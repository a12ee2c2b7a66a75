import json
import os
import shlex
import signal
from itertools import product
from pathlib import Path

import pytest
from scipy import stats

from experiments import load
from experiments.cli import main, run_main
from planners.registry import AGENTS
from tests.commands import start

pytestmark = pytest.mark.usefixtures("empty_folder")


def test_json_holds_the_statistics_of_the_saved_rows(capsys):
    flags = "--fp 1,0.8 --size 3 --trials 1,002 --seed 4 --out r.csv --json"
    assert main(["run", *flags.split()]) == 0
    summaries = json.loads(capsys.readouterr().out)
    assert [summary["fp"] for summary in summaries] == [1, 0.8]
    for summary, (fp, rows) in zip(summaries, load("r.csv").groupby("fp", sort=False), strict=True):
        scores = rows["score"]
        assert summary.pop("seconds") > 0
        assert summary == pytest.approx(
            {
                **{"agent": "uba", "label": "uba", "fp": fp, "trials": 1002, "seed": 4},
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
    assert run_main(shlex.split("--fp 0.8 --size 3 --trials 30 --set depth=1 --max-steps 9")) == 0
    out, err = capsys.readouterr()
    (path,) = Path("results").iterdir()
    rows = load(path)
    low, high = stats.ttest_1samp(rows["score"], 0).confidence_interval()
    assert f"{low:.2f} to {high:.2f}" in out
    assert out.splitlines()[-1].split() == ["seed", str(rows["seed"][0])]
    assert str(path) in err
    assert (rows["options"][0], rows["steps"].max()) == ('{"depth": 1, "effort": "normal"}', 9)


def test_a_sweep_plays_every_pair_on_the_same_worlds(capsys):
    flags = "--agent sra,uba,rla --fp 1,0.3334 --size 3 --trials 200 --out r.csv"
    flags += " --set depth=1 --set rla.confidence=0.6"
    assert run_main([*flags.split(), "--json"]) == 0
    summaries, rows = json.loads(capsys.readouterr().out), load("r.csv")
    assert [(each["agent"], each["fp"]) for each in summaries] == list(
        product(["sra", "uba", "rla"], [1, 0.3334])
    )
    gold_at_the_start = (rows["actions"] == "G").to_numpy().reshape(6, 200)
    assert gold_at_the_start.any()
    assert (gold_at_the_start == gold_at_the_start[0]).all()
    assert rows.groupby("agent")["hide_fp"].all().to_dict() == {"sra": False, "uba": False, "rla": True}
    last = rows[-200:]
    assert json.loads(last["options"].iloc[0]) == {
        "candidates": [1, 0.8, 1 / 3],
        "confidence": 0.6,
        "depth": 1,
        "effort": "normal",
    }
    assert summaries[-1]["estimate_accuracy"] == (last["fp_estimate"] == 1 / 3).mean() > 0
    assert run_main(flags.split()) == 0
    assert "fp right" in capsys.readouterr().out


def test_one_trial_has_no_spread(capsys):
    assert run_main(["--agent", "sra", "--trials", "1", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)[0]["se"] is None
    assert run_main(["--agent", "sra", "--trials", "1"]) == 0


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
        ("--set depth=1 --set depth=3", "gives depth twice"),
        ("--memory-limit lots", "expected megabytes"),
        ("--colour", "--colour"),
        ("--out missing/r.csv", "no folder missing"),
        ("--out .", "it is a folder"),
        ("--agent missing.py:Mine", "no agent file missing.py"),
        ("--agent sra,mra --set depth=2", "no option 'depth'"),
        ("--set rla.depth=2", "no such agent"),
        ("--agent rla --set candidates=0,8", "candidates must be"),
        ("--time-limit 0", "time_limit must be"),
        ("--resume", "no unfinished run"),
        ("-r false", "use -a false"),
        ("-d 33", "at most 1,024 squares"),
        ("-f missing/out.txt", "no folder missing"),
        ("--out r.csv --scores r.csv", "different files"),
        ("--out r.xlsx", ".csv or .parquet"),
    ],
)
def test_bad_input_gets_one_message_before_any_work(flags, cause, capsys, monkeypatch):
    monkeypatch.setattr("experiments.study.Study.play", lambda *_: pytest.fail("work began"))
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
    assert all(name in out for name in AGENTS if name != "pomdp-py")
    assert "argparse" in err
    assert not any(module in err for module in ("numpy", "numba", "pandas"))


@pytest.mark.skipif(os.name == "nt", reason="Windows has no way to send SIGINT to one process")
@pytest.mark.parametrize("stage", ["Solving", "Playing"])
@pytest.mark.slow  # it builds a table to interrupt
def test_ctrl_c_leaves_the_old_file_and_nothing_else(stage, tmp_path):
    assert run_main(["--agent", "sra", "--trials", "1", "--out", "r.csv"]) == 0
    precious = Path("r.csv").read_text()
    with start("--fp", "0.8", "--trials", "9000000", "--out", "r.csv", WUMPUS_CACHE_DIR="cache") as run:
        next(line for line in run.stderr if line.startswith(stage))
        run.send_signal(signal.SIGINT)
        assert "Stopped." in run.stderr.read()
    assert run.returncode == 130
    assert Path("r.csv").read_text() == precious
    assert not list(tmp_path.rglob("*.draft"))
    for table in tmp_path.glob("cache/*"):
        table.unlink()


@pytest.mark.slow  # two processes build a table at once
def test_two_runs_at_once_share_a_cache():
    flags = "--fp", "0.7", "--max-steps", "10", "--seed", "1", "--out"
    runs = [start(*flags, name, WUMPUS_CACHE_DIR="cache") for name in ("a.csv", "b.csv")]
    for run in runs:
        assert "damaged" not in run.communicate()[1]
    assert run_main([*flags, "alone.csv"]) == 0
    assert Path("a.csv").read_text() == Path("b.csv").read_text() == Path("alone.csv").read_text()


def test_an_option_for_one_agent_wins_and_a_repeated_flag_is_pointed_out(capsys):
    flags = "--agent mra --agent uba -d 3 -t 2 --set uba.depth=1 --set depth=3 --set depth=3 --out r.csv"
    assert run_main(flags.split()) == 0
    assert "--agent is given twice" in capsys.readouterr().err
    assert json.loads(load("r.csv")["options"][0])["depth"] == 1

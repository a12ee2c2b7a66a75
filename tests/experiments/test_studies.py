import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from experiments import (
    load,
    plot_means,
    plot_sweep,
    plot_timing,
    run_sweep,
    run_trials,
    summarize,
)
from experiments.cli import main
from wumpus import Rules

pytestmark = pytest.mark.usefixtures("empty_folder")

SMALL = Rules(size=3, fp=0.8)
SWEEP = (
    "run --agent uba,sra --size 3 --fp 0.8 -t 60 --sweep uba.depth=1,2 --sweep rule.arrows=0,1 --out r.csv"
)


def test_a_sweep_is_its_separate_runs_and_its_labels_carry_through(capsys):
    assert main([*SWEEP.split(), "--seed", "1", "--json", "--plot", "r.pdf"]) == 0
    labels = [each["label"] for each in json.loads(capsys.readouterr().out)]
    assert labels == [
        f"{agent}arrows={n})" for agent in ("uba (depth=1, ", "uba (depth=2, ", "sra (") for n in (0, 1)
    ]
    written, table = Path("r.csv").read_bytes(), load("r.csv")
    alone = run_trials("uba", SMALL.replace(arrows=0), 60, 1, depth=2)
    pd.testing.assert_frame_equal(table[120:180].reset_index(drop=True), alone)
    assert Path("r.pdf").read_bytes().startswith(b"%PDF") and summarize(table)["label"].tolist() == labels
    assert main(["replay", "r.csv", "--agent", labels[1]]) == 0
    assert main(["compare", f"r.csv:{labels[0]}", f"r.csv:{labels[2]}"]) == 0
    assert main([*SWEEP.split(), "--resume"]) == 0 and Path("r.csv").read_bytes() == written

    grid = {"uba.depth": np.array([1, 2]), "rule.arrows": [0, 1, 1.0]}
    swept = run_sweep(["uba", "sra"], grid, SMALL, 60, 1, out="p.csv")
    assert Path("p.csv").read_bytes() == written and swept["label"].unique().tolist() == labels

    ax = plot_sweep(swept, "uba.depth")
    means = swept.groupby("label")["score"].mean()
    assert ax.containers[1][0].get_xydata().tolist() == [[1, means[labels[1]]], [2, means[labels[3]]]]
    assert [text.get_text() for text in ax.get_legend().get_texts()][1:3] == [
        "uba (arrows=1)",
        "sra (arrows=0)",
    ]
    assert len({each[0].get_xdata()[0] for each in plot_means(swept).containers}) == 6


def test_a_sweep_from_python_resumes_after_a_stop():
    def stop(task, done, total):
        if task.startswith("Playing random"):
            raise KeyboardInterrupt

    arguments = ["sra", "random"], {"rule.fp": [1, 0.5]}, Rules(size=3), 50
    with pytest.raises(KeyboardInterrupt):
        run_sweep(*arguments, 7, out="r.csv", progress=stop)
    pd.testing.assert_frame_equal(run_sweep(*arguments, out="r.csv", resume=True), run_sweep(*arguments, 7))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (
            f"--sweep depth=1,2,3,4,5 --sweep rule.max_steps={','.join(map(str, range(1, 90)))}",
            "445 configurations",
        ),
        ("--sweep depth=1,99", "depth must be"),
        ("--sweep pomcp.simulations=1,2", "no such agent"),
        ("--sweep depth=1,2 --set depth=3", "gives depth twice"),
        ("--sweep rule.arows=1,2", "did you mean arrows"),
        ("--sweep rule.fp=1,0.5 --fp 0.8", "swept twice"),
    ],
    ids=range(6),
)
def test_a_bad_sweep_is_refused_before_it_starts(flags, cause, capsys):
    assert main(["run", "--out", "r.csv", *flags.split()]) == 2
    assert cause in capsys.readouterr().err and not list(Path().iterdir())


def test_timing_changes_no_play_and_is_plotted():
    timed = run_sweep("uba", {}, SMALL, 20, 1, timing=True, workers=1)
    plain = run_trials("uba", SMALL, 20, 1)
    assert (timed["ms_per_decision"] > 0).all() and plain["ms_per_decision"].isna().all()
    pd.testing.assert_frame_equal(
        timed.drop(columns=["ms_per_decision", "label"]), plain.drop(columns="ms_per_decision")
    )
    weights = np.minimum(timed["actions"].str.len() + 1, timed["steps"])
    point = [np.average(timed["ms_per_decision"], weights=weights), timed["score"].mean()]
    assert plot_timing(timed).containers[0][0].get_xydata()[0] == pytest.approx(point)

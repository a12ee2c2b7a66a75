import json
from pathlib import Path

import numpy as np
import pyarrow.parquet
import pytest

from experiments import run_trials
from experiments.cli import main
from tests.naive_belief import NaiveBelief
from tests.oracle import BruteForce, NaiveFilter
from wumpus import Action, Percept, Rules

pytestmark = pytest.mark.usefixtures("empty_folder")


def rows_of(flags):
    assert main(["dataset", *flags.split(), "--seed", "1", "--out", "d.jsonl"]) == 0
    return list(map(json.loads, Path("d.jsonl").read_text().splitlines()))


def followed(history, naive):
    for step in history:
        percept = Percept(**dict.fromkeys(step["percept"], True))
        naive.update(Action[step["action"]], percept) if step["action"] else naive.observe(percept)
    return naive


def test_each_decision_has_the_naive_filters_belief_and_a_state_that_fits_it():
    flags, rules = "--agent random --size 3x2 --pits 1 --fp 0.8 -s 8 -t 12", Rules(0.8, (3, 2), 1, 8)
    rows, trials = rows_of(flags), run_trials("random", rules, 12, 1)
    assert len(rows) == trials["steps"].sum() and not any(row["values_exact"] for row in rows)
    assert {row["score"] for row in rows if row["step"] == 0} == {0}
    assert {row["dataset_version"] for row in rows} == {2} and any(
        row["values_se"]["GO_FORWARD"] for row in rows
    )
    for row in rows:
        assert row["progress_action"] in row["best_actions"]
        assert len(row["history"]) == row["step"] + 1 and row["final_score"] == trials["score"][row["trial"]]
        grids, state = (
            followed(row["history"], NaiveBelief(Rules(**json.loads(row["rules"])))).grids(),
            row["state"],
        )
        for name, grid in grids.items():
            np.testing.assert_allclose(row[f"p_{name}"], grid, atol=1e-9)
        things = {
            "pit": state["pits"],
            "wumpus": state["wumpuses"],
            "gold": state["golds"],
            "agent": [state["square"]],
        }
        assert all(grids[name][y - 1, x - 1] > 0 for name, squares in things.items() for x, y in squares)
    assert main(["dataset", *flags.split(), "--seed", "1", "--out", "d.parquet", "--workers", "1"]) == 0
    assert pyarrow.parquet.read_table("d.parquet").to_pylist() == rows


def test_exact_values_are_brute_forces_and_the_progress_action_does_not_wait_in_vain():
    rules = Rules(size=(3, 2), pits=1, max_steps=8)
    rows, oracle = rows_of("--agent random --size 3x2 --pits 1 -s 8 -t 10"), BruteForce(rules)
    for row in rows:
        values = oracle.action_values(followed(row["history"], NaiveFilter(rules)), 8 - row["step"])
        assert row["values_exact"] and row["values"] == pytest.approx(
            {a.name: v for a, v in values.items()}, abs=0.06
        )
        assert row["progress_action"] in row["best_actions"] and not any(row["values_se"].values())
        assert all(values[Action[name]] > max(values.values()) - 0.11 for name in row["best_actions"])
        assert (row["progress_action"] == "NO_OP") == (max(values.values()) < 0.01)
    assert any("NO_OP" in row["best_actions"] and row["progress_action"] != "NO_OP" for row in rows)

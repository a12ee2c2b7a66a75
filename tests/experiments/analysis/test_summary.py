import re

import pytest
from scipy import stats

from experiments.analysis.summary import Tally, leaderboard, summary_table
from experiments.runner.job import Job
from experiments.runner.results import Results, Trial
from wumpus import Rules

TRIALS = [
    Trial(990, 3, "gold", "FFG", fp_estimate=0.8, estimate_step=2, ms_per_decision=1.0),
    Trial(-1000, 1, "error", "F", error="raised KeyError"),
    Trial(0, 50, "timeout", "", fp_estimate=0.8, ms_per_decision=5.0),
    Trial(-1002, 3, "death", "FFF", fp_estimate=1.0, estimate_step=1),
    Trial(990, 3, "gold", "FFG", fp_estimate=0.8, estimate_step=2),
    Trial(-1000, 1, "error", "F", error="raised OSError"),
]


def summary_of(trials, label="sra", **settings):
    tally = Tally(Job("sra", Rules(fp=0.8), len(trials), seed=7, **settings))
    for first in range(0, len(trials), 3):
        tally.add(Results.of(first, trials[first : first + 3]))
    return tally.summary(label, 1.23456)


def test_a_tally_of_chunks_has_every_figure_of_the_whole():
    summary = summary_of(TRIALS, tries=2, keep_going=True, timing=True).as_json()
    assert summary == pytest.approx(
        {"agent": "sra", "label": "sra", "fp": 0.8, "trials": 6, "seed": 7, "seconds": 1.235, "tries": 2}
        | {"mean": -1022 / 6, "se": stats.sem([-5, -501, -5]), "sd": stats.tstd([t.score for t in TRIALS])}
        | {"min": -1002, "q1": -1000, "median": -500, "q3": 742.5, "max": 990, "mode": -1000}
        | {"gold_rate": 2 / 6, "death_rate": 1 / 6, "errors": 2, "first_error": "trial 1: raised KeyError"}
        | {"estimate_accuracy": 3 / 6, "estimated_rate": 4 / 6, "confident_rate": 3 / 6}
        | {"confident_accuracy": 2 / 3, "ms_per_decision": (3 * 1.0 + 5.0) / 4}
    )


def test_a_single_plain_trial_has_no_spread_and_nothing_that_does_not_apply():
    summary = summary_of([Trial(0, 50, "timeout", "")])
    assert list(summary.as_json())[-3:] == ["gold_rate", "death_rate", "seconds"]
    assert (summary.se, summary.sd) == (None, None)
    assert re.search(r"95% interval +-\n", summary_table([summary]))
    assert "errors" not in summary_table([summary])


def test_the_interval_under_several_tries_is_that_of_the_worlds():
    low, high = stats.t.interval(0.95, 2, -1022 / 6, stats.sem([-5, -501, -5]))
    text = summary_table([summary_of(TRIALS, tries=2)])
    assert f"{low:.2f} to {high:.2f}" in text and text.endswith(
        "sra first failed in trial 1: raised KeyError"
    )


def test_equal_means_share_a_rank():
    scores = {"low": 0, "a": 5, "b": 5}
    board = leaderboard(
        [summary_of([Trial(score, 50, "timeout", "")], name) for name, score in scores.items()]
    )
    assert [line.split()[:2] for line in board.splitlines()[1:4]] == [["1", "a"], ["1", "b"], ["3", "low"]]

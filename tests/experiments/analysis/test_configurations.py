"""Trials of different games or options are never pooled, and no trial counts twice."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

from experiments import compare, grade, load, plot_outcomes, run_trials
from experiments.analysis.groups import by_configuration, chosen_groups
from experiments.cli import main
from wumpus import Rules, World

pytestmark = pytest.mark.usefixtures("empty_folder")

SMALL, LARGE = "mra (size=2x2)", "mra (size=3x3)"


def labels(*tables):
    ax = plot_outcomes(pd.concat(tables), Figure().subplots())
    return [label.get_text().removesuffix(", fp 1") for label in ax.get_yticklabels()]


@pytest.fixture
def joined(empty_folder):
    tables = [run_trials(agent, Rules(size=size), 8, seed=1) for agent in ("mra", "sra") for size in (2, 3)]
    Path("r.csv").write_text("".join(table.to_csv(index=False) for table in tables))
    return tables


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"size": "6x6"}, ["sra (size=4x4)", "sra (size=6x6)"]),
        ({"max_steps": 20}, ["sra (max_steps=50)", "sra (max_steps=20)"]),
        ({"pits": None, "pit_probability": 0.1}, ["sra (pits=2)", "sra (pits=10%)"]),
        ({"random_start": True}, ["sra (random_start=false)", "sra (random_start=true)"]),
        ({"hide_fp": True}, ["sra", "sra (hide_fp=True)"]),
        ({"options": '{"depth": 3}'}, ["sra", "sra (depth=3)"]),
        ({"agent_digest": "c123456789"}, ["sra", "sra (code=c12345)"]),
        ({"score": 5}, ["sra (run 1)", "sra (run 2)"]),
        ({"seed": 2}, ["sra"]),
    ],
)
def test_a_label_shows_what_differs(change, expected):
    table = run_trials("sra", trials=5, seed=1)
    assert labels(table, table.assign(**change)) == expected


def test_another_game_goes_by_its_name_and_given_worlds_stay_together():
    table = run_trials("sra", trials=5, seed=1)
    assert labels(table, run_trials("sra", Rules.classic(), 5, seed=1)) == [
        "sra (rules=standard)",
        "sra (rules=classic)",
    ]
    worlds = [World([(3, 1), (3, 3)], (1, 3), (2, 3), size) for size in (4, 5)]
    dealt, given = labels(table, run_trials("sra", seed=1, worlds=worlds))
    assert "worlds=random" in dealt and "worlds=2 given" in given


def test_compare_matches_games_and_says_when_it_cannot(joined, capsys):
    assert main(["compare", "r.csv:mra", "r.csv:sra", "--json"]) == 0
    rows = [
        (row["a"], row["b"], row["n_a"], row["games_differ"]) for row in json.loads(capsys.readouterr().out)
    ]
    assert rows == [(SMALL, "sra (size=2x2)", 8, ""), (LARGE, "sra (size=3x3)", 8, "")]
    with pytest.warns(UserWarning, match="different games: size 2x2 and 3x3"):
        assert main(["compare", f"r.csv:{SMALL}", f"r.csv:{LARGE}"]) == 0
    assert "size 2x2 and 3x3" in capsys.readouterr().out


def test_replay_and_grade_take_and_give_labels(joined, capsys):
    assert main(["replay", "r.csv", "--agent", "mra"]) == 2
    assert f"{SMALL}, {LARGE}" in capsys.readouterr().err
    assert main(["replay", "r.csv", "--agent", LARGE, "--trial", "3"]) == 0
    assert f"Final score: {joined[1]['score'][3]}\n" in capsys.readouterr().out
    assert main(["grade", "r.csv", "--agent", "mra", "--trials", "2", "--json"]) == 0
    assert [(each["label"], each["trials"]) for each in json.loads(capsys.readouterr().out)] == [
        (SMALL, 2),
        (LARGE, 2),
    ]
    decisions = grade(pd.concat([joined[0][:2], joined[1][:1]]))
    assert (
        decisions["label"].tolist()
        == [SMALL] * joined[0]["steps"][:2].sum() + [LARGE] * joined[1]["steps"][0]
    )


def test_the_report_ranks_only_within_a_game(joined):
    assert main(["report", "r.csv"]) == 0
    page = Path("report.html").read_text(encoding="utf-8")
    comparisons = page.partition('id="comparisons"')[2].partition("</table>")[0]
    assert sorted(re.findall(r"size=(\d)x.*size=(\d)x", comparisons)) == [("2", "2"), ("3", "3")]


@pytest.mark.parametrize("other_seed", [1, 2])
def test_trials_that_are_joined_twice_count_once(other_seed):
    a, b = run_trials("sra", trials=40, seed=1), run_trials("random", trials=40, seed=other_seed)
    Path("twice.csv").write_text(a.to_csv(index=False) + a[:25].to_csv(index=False))
    with pytest.warns(UserWarning, match="25 rows of sra repeat"):
        pd.testing.assert_frame_equal(compare(load("twice.csv"), b), compare(a, b))


def test_several_tries_at_each_world_count_as_one_score_in_every_command(capsys):
    table = pd.concat([run_trials(agent, Rules(size=2), 6, seed=1) for agent in ("sra", "random")])
    table.assign(tries=2).to_csv("r.csv", index=False)
    by_world = table["score"][6:].to_numpy().reshape(3, 2).mean(axis=1)
    low, high = stats.t.interval(0.95, 2, by_world.mean(), stats.sem(by_world))
    assert main(["table", "r.csv"]) == main(["compare", "r.csv:sra", "r.csv:random"]) == 0
    printed = capsys.readouterr().out
    assert f"{low:.1f} to {high:.1f}" in printed and "3 paired" in printed
    assert main(["report", "r.csv"]) == 0
    assert f"{low:.2f} to {high:.2f}" in Path("report.html").read_text(encoding="utf-8")


def test_one_agents_malformed_forecasts_do_not_stop_the_grading():
    table = run_trials("sra", Rules(size=3), 1, seed=1).assign(notes='{"forecasts": [[0, "pit", 9, 9, 0.5]]}')
    with pytest.warns(UserWarning, match="forecasts of sra are left out"):
        assert grade(table)["forecasts"].sum() == 0


def test_a_third_is_one_fp_however_it_was_rounded():
    ours = pd.DataFrame({"agent": "a", "fp": [1 / 3] * 3 + [0.8] * 3, "score": [1, 2, 4] * 2})
    (row,) = compare(ours, ours[:3].assign(agent="b", fp=0.33)).itertuples()
    assert (row.fp_a, row.fp_b, row.games_differ) == (1 / 3, 0.33, "")
    assert [group.fp for group in chosen_groups(by_configuration(ours), "a", [0.3333])] == [1 / 3]

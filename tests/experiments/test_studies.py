import csv
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from experiments import (
    expected_score,
    load,
    plot_means,
    plot_sweep,
    plot_timing,
    run_sweep,
    run_trials,
    summarize,
)
from experiments.analysis.statistics import holm
from experiments.cli import main
from experiments.runner.timing import Stopwatch
from planners import PolicyAgent, make_agent, search_tree
from planners.agents.policy_graph import PolicyGraphAgent, read_policy
from wumpus import Percept, Rules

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


def test_the_stopwatch_stands_still_while_numba_compiles():
    from numba.core.compiler_lock import global_compiler_lock

    now = [0.0]
    with (watch := Stopwatch(lambda: now[0])).lap():
        now[0] += 1
        with global_compiler_lock, global_compiler_lock:
            now[0] += 100
        now[0] += 2
    assert watch.laps == [3]


def test_holms_correction_has_its_known_answer():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005])) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_a_table_marks_the_best_and_its_ties_and_escapes_names(capsys):
    base, rng = run_trials("sra", Rules(), 300, 1), np.random.default_rng(3)
    names = {"=a|b_c&[d]\\": 0, "near": -2, "far": -40}
    tables = [
        base.assign(agent=name, score=base["score"] + gap + rng.integers(-50, 50, 300))
        for name, gap in names.items()
    ]
    pd.concat(tables).to_csv("r.csv", index=False)

    def table(form):
        assert main(["table", "r.csv", "--format", form]) == 0
        return capsys.readouterr().out

    rows = list(csv.DictReader(io.StringIO(table("csv"))))
    assert [(row["best"], row["tied_with_best"]) for row in rows] == [
        ("True", "False"),
        ("False", "True"),
        ("False", "False"),
    ]
    assert rows[0]["label"].startswith("'=")
    assert float(rows[2]["p_holm"]) == pytest.approx(
        2 * stats.ttest_rel(tables[0]["score"], tables[2]["score"]).pvalue
    )
    lines = table("markdown").splitlines()[2:5]
    assert r"=a\|b\_c&amp;\[d\]\\" in lines[0] and [
        ("**" in each) + 2 * ("\u2020" in each) for each in lines
    ] == [1, 2, 0]
    assert r"=a\textbar{}b\_c\&{[}d]\textbackslash{} & 1 & 300 & \textbf{" in table("latex")


def test_expectimaxs_tree_is_the_bellman_equation():
    agent = make_agent("expectimax", SMALL, depth=3)
    action, waiting = agent.process(Percept()), [search_tree(agent, depth=3)]
    assert [each.label for each in waiting[0].children if each.chosen] == [action.name]
    json.dumps(waiting[0].to_dict())
    for node in waiting:
        waiting += node.children
        if node.kind == "action":
            assert node.value == pytest.approx(
                node.reward + sum(each.probability * each.value for each in node.children)
            )
        else:
            assert node.value == pytest.approx(max((each.value for each in node.children), default=0))
    assert len(waiting) > 500


def test_the_trees_of_uba_and_pomcp_show_their_decisions():
    uba, pomcp = make_agent("uba", SMALL), make_agent("pomcp", SMALL, seed=1, simulations=2000)
    actions = [agent.process(Percept(stench=True)).name for agent in (uba, pomcp)]
    values, visits = search_tree(uba), search_tree(pomcp)
    assert [tree.children[0].label.replace(",", " ").split()[0] for tree in (values, visits)] == actions
    assert {each.label: each.value for each in values.children} == {
        a.name: v for a, v in uba.action_values().items()
    }
    assert visits.visits == 2000 == sum(each.visits for each in visits.children)
    assert visits.children[0].children and visits.children[0].label in visits._repr_svg_()


def graph_agent(path):
    graph = read_policy(Path(path).read_bytes())
    return graph, lambda rules: PolicyGraphAgent(rules, graph)


def test_an_exported_policy_plays_as_its_planner_and_has_no_two_equal_subtrees():
    assert (
        main(["policy", "--size", "3", "--out", "p.json"]) == 0
        and main(["policy", "--size", "3", "--out", "p.dot"]) == 0
    )
    graph, agent = graph_agent("p.json")
    assert graph.coverage == 1 and len({repr(node) for node in graph.nodes}) == len(graph.nodes)
    assert Path("p.dot").read_text().count("->") == len(graph.start) + sum(
        len(node.next) for node in graph.nodes
    )
    assert expected_score(agent, Rules(size=3)).mean == pytest.approx(
        expected_score("uba", Rules(size=3)).mean
    )
    played = [run_trials(each, Rules(size=3), 100, 1, workers=1)["actions"] for each in ("p.json", "uba")]
    assert played[0].equals(played[1])


@pytest.mark.parametrize("agent", ["uba", "expectimax"])
def test_under_slip_a_policy_covers_the_share_that_it_states(agent, capsys):
    flags = f"policy --agent {agent} --set depth=2 --size 3 --pits 1 --fp 0.8 --max-steps 12 --coverage 0.7"
    assert main(flags.split()) == 0
    assert "Off the graph" in capsys.readouterr().out
    graph, build = graph_agent("policy.json")
    stayed = run_trials(build, graph.rules, 4000, 1)["notes"] == ""
    assert 0.7 <= graph.coverage < 0.99 and abs(stayed.mean() - graph.coverage) < 4 * stayed.sem()


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"policy_version": 2}, "needs a newer"),
        ({"start": {"nothing": 9}}, "its edge"),
        ({"nodes": 3}, "laid out"),
    ],
)
def test_a_damaged_policy_is_refused(edit, cause):
    saved = {"policy_version": 1, "agent": "a", "rules": {}, "coverage": 1, "start": {}, "nodes": []}
    Path("p.json").write_text(json.dumps(saved | edit))
    with pytest.raises(ValueError, match=cause):
        run_trials("p.json")


def test_a_recurrent_policy_begins_each_game_afresh():
    def three_steps(observation, state):
        assert observation["marginals"].shape == (5, 3, 3)
        return np.array([0 if (state or 0) < 3 else 5]), (state or 0) + 1

    table = run_trials(lambda rules: PolicyAgent(rules, three_steps, "belief"), SMALL, 30, 1)
    assert set(table["actions"]) == {"F", "FF", "FFF"}

import json
from pathlib import Path

import numpy as np
import pytest

from experiments import expected_score, run_trials
from experiments.cli import main
from planners import PolicyAgent, make_agent, search_tree
from planners.agents.policy_graph import PolicyGraphAgent, read_policy
from wumpus import Percept, Rules

pytestmark = pytest.mark.usefixtures("empty_folder")


SMALL = Rules(size=3, fp=0.8)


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

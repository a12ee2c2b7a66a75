"""The registry's records must be true of the agents that they build."""

import pytest

from experiments import trial_game
from planners import make_agent
from planners.registry import AGENTS
from wumpus import Rules

QUICK_OPTIONS = {"pomcp": {"simulations": 20}, "expectimax": {"depth": 1}}
RULES = Rules(size=3, pits=1, max_steps=12)
WITHOUT_EXTRAS = [
    name for name, agent in AGENTS.items() if name != "pomdp-py" and not agent.uses_language_model
]


def actions_of(name, seed):
    agent = make_agent(name, RULES, seed, **QUICK_OPTIONS.get(name, {}))
    actions = []
    for trial in range(10):
        game = trial_game(RULES, 0, trial)
        agent.reset()
        while game.outcome is None:
            actions.append(agent.process(game.percept))
            game.step(actions[-1])
    return actions


@pytest.mark.parametrize("name", WITHOUT_EXTRAS)
def test_an_agent_is_deterministic_if_its_seed_changes_nothing(name):
    assert (actions_of(name, 1) == actions_of(name, 2)) == AGENTS[name].is_deterministic


@pytest.mark.parametrize("name", WITHOUT_EXTRAS)
def test_the_record_says_whether_it_keeps_a_belief_and_learns_fp(name):
    record = AGENTS[name]
    agent = make_agent(name, RULES)
    assert record.keeps_belief(record.defaults) == (hasattr(agent, "belief") or hasattr(agent, "kb"))
    assert record.learns_fp == (agent.rules.fp is None)


def test_results_record_lbas_template_itself_and_none_of_its_logistics(tmp_path):
    (tmp_path / "prompt.txt").write_text("Play well. {prompt}")
    lba = AGENTS["lba"]
    options = lba.complete_options({"template": tmp_path / "prompt.txt", "concurrency": 4, "belief": "on"})
    recorded = lba.recorded_options(options)
    assert recorded["template"] == "Play well. {prompt}"
    assert options["concurrency"] == 4 and "concurrency" not in recorded
    assert lba.keeps_belief(options) and not lba.keeps_belief(lba.defaults)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("wumpa", {}, "unknown agent 'wumpa'; choose from sra, mra"),
        (" UBA ", {"deep": 3}, "uba has no option 'deep'; its options are: depth, effort"),
        ("sra", {"depth": 3}, "its options are: none"),
    ],
)
def test_an_unknown_name_or_option_is_refused_with_the_choices(name, options, cause):
    with pytest.raises(ValueError, match=cause):
        make_agent(name, **options)


@pytest.mark.parametrize("name", WITHOUT_EXTRAS)
def test_a_hidden_size_that_a_belief_would_rule_out_is_refused_before_the_game(name):
    rules = Rules.named("uci", size=3)
    if name in ("sra", "random"):
        assert make_agent(name, rules).rules.size is None
    else:
        with pytest.raises(ValueError, match="3x3 is not among the sizes"):
            make_agent(name, rules)

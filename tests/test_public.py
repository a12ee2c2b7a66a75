"""What users were promised: the public names, and the examples in the docs."""

import doctest
import inspect
import re
from importlib import import_module
from pathlib import Path

import pytest

from belief import ParticleBelief, WumpusBelief
from planners import BeliefAgent, Planner, make_agent
from tests.optional import need_pomdp_py
from wumpus import Rules

ROOT = Path(__file__).parents[1]

PUBLIC = {
    "wumpus": {
        "Action",
        "Agent",
        "Environment",
        "Game",
        "Heading",
        "Model",
        "State",
        "StateBatch",
        "Percept",
        "Rules",
        "Slip",
        "World",
        "interact",
    },
    "belief": {
        "Belief",
        "BeliefTooLarge",
        "Draw",
        "ImpossiblePercept",
        "ParticleBelief",
        "WumpusBelief",
        "estimate_fp",
    },
    "planners": {
        "BeliefAgent",
        "LanguageModel",
        "LearningPlanner",
        "ModelError",
        "ModelUnavailable",
        "Observation",
        "Planner",
        "PolicyAgent",
        "Scaffold",
        "SearchNode",
        "search_tree",
        "make_agent",
        "upper_bound",
    },
    "experiments": {
        "AgentError",
        "compare",
        "grade",
        "load",
        "run_trials",
        "trial_game",
        "expected_score",
        "play",
        "plot_cdf",
        "plot_estimates",
        "plot_means",
        "plot_outcomes",
        "plot_scores",
        "plot_sweep",
        "plot_timing",
        "run_sweep",
        "summarize",
    },
    "belief.logic": {"KnowledgeBase", "Proof"},
    "experiments.quiz": {
        "compare_models",
        "make_quiz",
        "mark_answers",
        "plot_accuracy",
        "plot_calibration",
        "read_quiz",
        "score_quiz",
    },
    "wumpus.gym": {"WumpusEnv", "WumpusVectorEnv"},
    "belief.gym": {"BeliefObservation", "VectorBeliefObservation"},
    "planners.pomdp": {
        "Action",
        "Belief",
        "Observation",
        "ObservationModel",
        "Planner",
        "PolicyModel",
        "Problem",
        "RewardModel",
        "State",
        "TransitionModel",
    },
}


ANY_BELIEF = """observe update updated copy key p_pit p_wumpus p_gold p_agent p_safe grid marginals
    percept_probabilities p_death expected_reward sample_states steps_left last_percept rules
    successors sample_batch"""
BUILT_IN_BELIEF = f"{ANY_BELIEF} fp_posterior heading has_arrow has_gold wumpus_alive is_exact refills"

MEMBERS = {
    "wumpus.Rules": "named classic to_dict width height actions game",
    "wumpus.Model": "initial n_worlds start transition observation reward step step_batch",
    "belief.Belief": ANY_BELIEF,
    "belief.ParticleBelief": BUILT_IN_BELIEF,
    "belief.WumpusBelief": f"""{BUILT_IN_BELIEF} given_fp p_state most_probable_state sample entropy n_parts
        dropped_mass from_squares explain information_gain heat_maps from_worlds probability log_likelihood
        max_parts n_particles""",
    "planners.Planner": "plan",
    "planners.BeliefAgent": "reset process action_values belief",
    "planners.LearningPlanner": "plan fp_estimate estimate_step",
}

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


@pytest.mark.parametrize("package", PUBLIC)
def test_public_names(package):
    if package == "planners.pomdp":
        need_pomdp_py()
    module = import_module(package)
    assert set(module.__all__) == PUBLIC[package]
    assert all(callable(getattr(module, name)) for name in PUBLIC[package])


def listed_under(package):
    text = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    return text.split(f"## {package}\n")[1].split("\n## ")[0]


@pytest.mark.parametrize("package", PUBLIC)
def test_every_public_name_is_listed_and_has_a_generated_entry(package):
    generated = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/api/*.md"))
    assert not [name for name in PUBLIC[package] if not re.search(rf"`{name}\b", listed_under(package))]
    assert not [name for name in PUBLIC[package] if f"::: {package}.{name}\n" not in generated]


@pytest.mark.parametrize("owner", MEMBERS)
def test_public_members_exist_and_are_listed(owner):
    package, name = owner.split(".")
    cls, members = getattr(import_module(package), name), MEMBERS[owner].split()
    assert not [each for each in members if not hasattr(cls, each)]
    assert not [each for each in members if not re.search(rf"[`.]{each}\b", listed_under(package))]


def test_the_listed_signatures_have_the_real_defaults():
    for package in "wumpus", "belief", "planners", "experiments":
        for name, arguments in re.findall(r"^\| `(\w+)\((.*?)\)`", listed_under(package), re.MULTILINE):
            parameters = inspect.signature(getattr(import_module(package), name)).parameters
            for argument, listed in re.findall(r"(\w+)=(\(.*?\)|[^,]+)", arguments):
                default = parameters[argument].default
                assert listed == getattr(default, "name", repr(default)), (name, argument)


def test_public_attributes_and_keywords():
    rules = Rules(size=3)
    assert ParticleBelief(rules, particles=10).refills == 0
    weighted = WumpusBelief(Rules(size=3, fp=None), [1, 0.5], fp_prior=[3, 1])
    assert weighted.fp_posterior == pytest.approx({1: 0.75, 0.5: 0.25})
    for name in "mra", "uba", "expectimax", "pomcp", "rla":
        agent = make_agent(name, rules)
        assert isinstance(agent, BeliefAgent) and isinstance(agent.planner, Planner)


def test_the_source_files_that_the_pages_name_exist():
    folders = "wumpus|belief|planners|experiments|examples|benchmarks|notebooks|tests"
    named = {
        path
        for page in PAGES
        for path in re.findall(rf"`((?:{folders})/[\w./-]*)", page.read_text(encoding="utf-8"))
    }
    assert not [path for path in sorted(named) if not (ROOT / path).exists()]


def test_links_between_pages_lead_somewhere():
    for page in PAGES:
        for target, heading in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
        ):
            path = page.parent / target if target else page
            assert path.exists(), (page, target)
            titles = (
                re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE) if heading else []
            )
            assert not heading or heading in [
                re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in titles
            ]


def with_examples(*patterns):
    paths = (path for pattern in patterns for path in sorted(ROOT.glob(pattern)))
    return [path.relative_to(ROOT) for path in paths if ">>> " in path.read_text(encoding="utf-8")]


@pytest.mark.parametrize("page", with_examples("README.md", "docs/**/*.md"), ids=str)
def test_examples_in_the_docs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / page).read_text(encoding="utf-8").replace("```", "")
    if "import pomdp_py" in text:
        need_pomdp_py()
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    assert doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples).failed == 0


@pytest.mark.parametrize(
    "source", with_examples(*(f"{package}/**/*.py" for package in PUBLIC if "." not in package)), ids=str
)
def test_examples_in_docstrings(source):
    assert doctest.testmod(import_module(".".join(source.with_suffix("").parts))).failed == 0

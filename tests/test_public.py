"""What users were promised: the public names, and the examples in the docs."""

import doctest
import re
from importlib import import_module
from pathlib import Path

import pytest

from tests.optional import need_pomdp_py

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
        "Percept",
        "Rules",
        "Slip",
        "World",
        "interact",
    },
    "belief": {"BeliefTooLarge", "Draw", "ImpossiblePercept", "WumpusBelief"},
    "planners": {
        "LanguageModel",
        "ModelError",
        "ModelUnavailable",
        "Observation",
        "Scaffold",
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
    },
    "wumpus.gym": {"WumpusEnv", "WumpusVectorEnv"},
    "belief.gym": {"BeliefObservation"},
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


@pytest.mark.parametrize("package", PUBLIC)
def test_public_names(package):
    if package == "planners.pomdp":
        need_pomdp_py()
    module = import_module(package)
    assert set(module.__all__) == PUBLIC[package]
    assert all(callable(getattr(module, name)) for name in PUBLIC[package])


def test_the_api_reference_has_every_public_name():
    reference = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    for package, names in PUBLIC.items():
        section = reference.split(f"## {package}\n")[1].split("\n## ")[0]
        assert not [name for name in names if not re.search(rf"`{name}\b", section)]


def test_links_between_pages_lead_somewhere():
    for page in ROOT / "README.md", *ROOT.glob("docs/*.md"):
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


@pytest.mark.parametrize("page", with_examples("README.md", "docs/*.md"), ids=str)
def test_examples_in_the_docs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / page).read_text(encoding="utf-8").replace("```", "")
    if "import pomdp_py" in text:
        need_pomdp_py()
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    assert doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples).failed == 0


@pytest.mark.parametrize("source", with_examples(*(f"{package}/**/*.py" for package in PUBLIC)), ids=str)
def test_examples_in_docstrings(source):
    assert doctest.testmod(import_module(".".join(source.with_suffix("").parts))).failed == 0

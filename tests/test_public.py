"""What users were promised: the public names, and the examples in the docs."""

import doctest
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

PUBLIC = {
    "wumpus": {
        "Action",
        "Agent",
        "Environment",
        "Game",
        "Heading",
        "Percept",
        "Rules",
        "Slip",
        "World",
        "interact",
    },
    "belief": {"BeliefTooLarge", "Draw", "ImpossiblePercept", "WumpusBelief"},
    "planners": {"LanguageModel", "ModelError", "ModelUnavailable", "Observation", "Scaffold", "make_agent"},
    "experiments": {"AgentError", "compare", "grade", "load", "run_trials", "trial_game"},
}


@pytest.mark.parametrize("package", PUBLIC)
def test_public_names(package):
    module = import_module(package)
    assert set(module.__all__) == PUBLIC[package]
    assert all(callable(getattr(module, name)) for name in PUBLIC[package])


def with_examples(*patterns):
    paths = (path for pattern in patterns for path in sorted(ROOT.glob(pattern)))
    return [path.relative_to(ROOT) for path in paths if ">>> " in path.read_text(encoding="utf-8")]


@pytest.mark.parametrize("page", with_examples("README.md", "docs/*.md"), ids=str)
def test_examples_in_the_docs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / page).read_text(encoding="utf-8").replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    assert doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples).failed == 0


@pytest.mark.parametrize("source", with_examples(*(f"{package}/**/*.py" for package in PUBLIC)), ids=str)
def test_examples_in_docstrings(source):
    assert doctest.testmod(import_module(".".join(source.with_suffix("").parts))).failed == 0

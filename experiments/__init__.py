"""Running trials, and reading, comparing and plotting their results."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from experiments._compare import compare
    from experiments._exact.score import expected_score
    from experiments._files.load import load
    from experiments._grade import grade
    from experiments._play.widget import play
    from experiments._plots.distributions import plot_cdf, plot_scores
    from experiments._plots.summaries import plot_estimates, plot_means, plot_outcomes
    from experiments._run.failures import AgentError
    from experiments._run.seeds import trial_game
    from experiments._tables import run_trials

__version__ = "0.1.0"

__all__ = [
    "AgentError",
    "compare",
    "expected_score",
    "grade",
    "load",
    "play",
    "plot_cdf",
    "plot_estimates",
    "plot_means",
    "plot_outcomes",
    "plot_scores",
    "run_trials",
    "trial_game",
]

_HOMES = {
    "AgentError": "_run.failures",
    "compare": "_compare",
    "grade": "_grade",
    "load": "_files.load",
    "expected_score": "_exact.score",
    "play": "_play.widget",
    "plot_cdf": "_plots.distributions",
    "plot_scores": "_plots.distributions",
    "plot_estimates": "_plots.summaries",
    "plot_means": "_plots.summaries",
    "plot_outcomes": "_plots.summaries",
    "run_trials": "_tables",
    "trial_game": "_run.seeds",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `python -m experiments.run --help` need not wait for numba and pandas."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)

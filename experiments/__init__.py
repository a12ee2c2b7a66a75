"""Running trials, and reading, comparing and plotting their results."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from experiments.comparison import compare
    from experiments.exact.score import expected_score
    from experiments.grading import grade
    from experiments.interactive.widget import play
    from experiments.io.load import load
    from experiments.plots.distributions import plot_cdf, plot_scores
    from experiments.plots.summaries import plot_estimates, plot_means, plot_outcomes
    from experiments.runner.failures import AgentError
    from experiments.runner.seeds import trial_game
    from experiments.trials import run_trials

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
    "AgentError": "runner.failures",
    "compare": "comparison",
    "grade": "grading",
    "load": "io.load",
    "expected_score": "exact.score",
    "play": "interactive.widget",
    "plot_cdf": "plots.distributions",
    "plot_scores": "plots.distributions",
    "plot_estimates": "plots.summaries",
    "plot_means": "plots.summaries",
    "plot_outcomes": "plots.summaries",
    "run_trials": "trials",
    "trial_game": "runner.seeds",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `python -m experiments.run --help` need not wait for numba and pandas."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)

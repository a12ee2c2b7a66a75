"""Running trials, and reading and comparing their results."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from experiments._compare import compare
    from experiments._files.load import load
    from experiments._grade import grade
    from experiments._run.failures import AgentError
    from experiments._run.seeds import trial_game
    from experiments._tables import run_trials

__version__ = "0.1.0"

__all__ = ["AgentError", "compare", "grade", "load", "run_trials", "trial_game"]

_HOMES = {
    "AgentError": "_run.failures",
    "compare": "_compare",
    "grade": "_grade",
    "load": "_files.load",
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

"""Running trials and reading their results."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from experiments._load import load
    from experiments._seeds import trial_game
    from experiments._tables import run_trials

__all__ = ["load", "run_trials", "trial_game"]

_HOMES = {"load": "_load", "run_trials": "_tables", "trial_game": "_seeds"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `python -m experiments.run --help` need not wait for numba and pandas."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)

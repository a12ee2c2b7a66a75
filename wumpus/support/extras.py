"""Optional dependencies."""

from __future__ import annotations

from importlib import import_module
from typing import Any


def import_extra(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        fix = f'in the wumpus-pomdp checkout, run pip install ".[{extra}]"'
        raise ImportError(f"this needs {module.partition('.')[0]}: {fix}") from error

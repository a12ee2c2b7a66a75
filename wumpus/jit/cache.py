"""Keeping the kernels' machine code between runs."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

LAYERS = ("wumpus", "belief", "planners", "experiments")

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rf"from ((?:{'|'.join(LAYERS)})[\w.]*) import (\([^)]*|.*)")


class KernelCache(FunctionCache):
    """numba's cache, made to notice edits in other files and to survive a damaged file or a full disk."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = _digest_with_imports(function.__module__)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba's own would first import its whole compiler, and scipy with it, which takes half a second.
        rtsys.initialize(target_context)
        try:
            return self._load_overload(sig, target_context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def holds(self, sig: Any, target_context: Any) -> bool:
        with suppress(Exception):
            return self._index_key(sig, target_context.codegen()) in self._cache_file._load_index()
        return False

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


@cache
def _digest_with_imports(module: str) -> str:
    """A digest of all source that a kernel in this module can call."""
    reached = [module]
    for each in reached:
        reached += [name for name in _read_module(each)[1] if name not in reached]
    return hashlib.sha256(b"".join(_read_module(each)[0] for each in reached)).hexdigest()


@cache
def _read_module(module: str) -> tuple[bytes, list[str]]:
    """A digest of one of our modules, and the modules that it imports from."""
    path = _ROOT.joinpath(*module.split("."))
    source = (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_text(encoding="utf-8")
    if (stub := path / "__init__.pyi").is_file():  # it lists the package's exports
        source += stub.read_text(encoding="utf-8").replace("from .", f"from {module}.")
    imported = []
    for name, members in _IMPORT.findall(source):
        submodules = (
            [f"{name}.{each}" for each in re.findall(r"\b[a-z_]+\b", members)] if "." not in name else []
        )
        imported += [each for each in submodules if (_ROOT / f"{each.replace('.', '/')}.py").is_file()] + [
            name
        ]
    return hashlib.sha256(source.encode()).digest(), imported

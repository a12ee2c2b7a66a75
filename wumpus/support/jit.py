"""The decorators that compile kernels with numba and keep the machine code between runs."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.extending import register_jitable
from numpy.typing import NDArray

Array = NDArray[Any]
Record = Any  # one element of a structured array; kernels read its fields as attributes

# numba compiles a kernel afresh for each literal or narrow integer that it is called with. This stops that.
widen: Callable[[Any], int] = np.int64  # type: ignore[assignment]

Function = TypeVar("Function", bound=Callable[..., Any])

LAYERS = ("wumpus", "belief", "planners", "experiments")

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rf"^ *from ((?:{'|'.join(LAYERS)})[\w.]*) import (\([^)]*|.*)", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compile a function that creates no arrays, and so can do without numba's reference counting."""
    return _compile(function, _nrt=False)


def inlined_kernel(function: Function) -> Function:
    """A kernel for the innermost loops, where passing a tuple of arrays would cost more than the work."""
    return _compile(function, _nrt=False, forceinline=True)


def allocating_kernel(function: Function) -> Function:
    """Compile a function that creates arrays."""
    return _compile(function, _nrt=True)


def portable_kernel(function: Function) -> Function:
    """A function that runs as plain Python, and is compiled into any kernel that calls it."""
    return register_jitable(_nrt=False, error_model="numpy", forceinline=True)(function)


def _compile(function: Function, **options: bool) -> Function:
    compiled = numba.njit(function, nogil=True, error_model="numpy", **options)
    # With no writable folder for its cache, numba raises a RuntimeError: compile on every run then.
    with suppress(RuntimeError, OSError):
        compiled._cache = _KernelCache(function)
    return compiled


def specialised(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel for frequent calls from Python. It takes a key first, which must decide all the types.

    numba works out the type of every field of every argument on each call, which can cost more
    than the kernel.
    """
    entry_points: dict[Hashable, Callable[..., Any]] = {}

    def call(key: Hashable, *arguments: Any) -> Any:
        if key not in entry_points:
            entry_points[key] = function.compile(tuple(map(numba.typeof, arguments)))  # type: ignore[attr-defined]
        return entry_points[key](*arguments)

    return call


class _KernelCache(FunctionCache):
    """numba's cache, made to notice edits in other files and to survive a damaged file or a full disk."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = _digest_with_imports(function.__module__)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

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
    imported = []
    for name, members in _IMPORT.findall(source):
        submodules = (
            [f"{name}.{each}" for each in re.findall(r"\b[a-z_]+\b", members)] if "." not in name else []
        )
        imported += [each for each in submodules if (_ROOT / f"{each.replace('.', '/')}.py").is_file()] + [
            name
        ]
    return hashlib.sha256(source.encode()).digest(), imported

"""The decorators that compile kernels with numba and keep the machine code between runs."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numpy.typing import NDArray

Array = NDArray[Any]
Record = Any  # one element of a structured array; kernels read its fields as attributes

# numba compiles a kernel afresh for each literal or narrow integer that it is called with. This stops that.
widen: Callable[[Any], int] = np.int64  # type: ignore[assignment]

Function = TypeVar("Function", bound=Callable[..., Any])

LAYERS = ("wumpus", "belief", "planners", "experiments")


def kernel(function: Function) -> Function:
    """Compile a function that creates no arrays, and so can do without numba's reference counting."""
    return _compile(function, _nrt=False)


def inlined_kernel(function: Function) -> Function:
    """A kernel for the innermost loops, where passing a tuple of arrays would cost more than the work."""
    return _compile(function, _nrt=False, forceinline=True)


def allocating_kernel(function: Function) -> Function:
    """Compile a function that creates arrays."""
    return _compile(function, _nrt=True)


def _compile(function: Function, **options: bool) -> Function:
    compiled = numba.njit(function, nogil=True, error_model="numpy", **options)
    # With no writable folder for its cache, numba raises a RuntimeError: compile on every run then.
    with suppress(RuntimeError, OSError):
        compiled._cache = _KernelCache(function)
    return compiled


class _KernelCache(FunctionCache):
    """numba's cache, made to notice edits in other files and to shrug off a damaged file or a full disk."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = _digest_up_to(function.__module__.partition(".")[0])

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
def _digest_up_to(layer: str) -> str:
    """A digest of all source that a kernel in this layer can call."""
    digest = hashlib.sha256()
    for package in LAYERS[: LAYERS.index(layer) + 1]:
        for source in sorted((Path(__file__).parents[1] / package).rglob("*.py")):
            digest.update(source.read_bytes())
    return digest.hexdigest()

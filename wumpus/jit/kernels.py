"""The decorators that make kernels: functions that numba compiles to machine code.

A kernel is compiled on its first use and then cached. It releases the GIL, so plain threads use all cores.
Call it with positional arguments only. docs/how-it-works/architecture.md has the other rules for kernels.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from wumpus.jit.compiler import CALLEE_OPTIONS, Kernel

Array = NDArray[Any]
Record = Any  # one element of a structured array; kernels read its fields as attributes

# numba compiles a kernel afresh for each literal or narrow integer that it is called with. This stops that.
widen: Callable[[Any], int] = np.int64  # type: ignore[assignment]

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function that creates no arrays, and so can do without numba's reference counting."""
    return cast(Function, Kernel(function, _nrt=False))


def inlined_kernel(function: Function) -> Function:
    """Compile a function that creates no arrays into each of its callers, for the innermost loops."""
    return cast(Function, Kernel(function, _nrt=False, forceinline=True))


def allocating_kernel(function: Function) -> Function:
    """Compile a function that creates arrays."""
    return cast(Function, Kernel(function, _nrt=True))


def portable_kernel(function: Function) -> Function:
    """Leave a function as plain Python, and compile it into any kernel that calls it."""
    return register_jitable(_nrt=False, forceinline=True, **CALLEE_OPTIONS)(function)

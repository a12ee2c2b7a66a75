"""The decorators that make kernels: functions that numba compiles to machine code."""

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
    """A kernel for the innermost loops, where a call would cost more than the work."""
    return cast(Function, Kernel(function, _nrt=False, forceinline=True))


def allocating_kernel(function: Function) -> Function:
    """Compile a function that creates arrays."""
    return cast(Function, Kernel(function, _nrt=True))


def portable_kernel(function: Function) -> Function:
    """A function that runs as plain Python, and is compiled into any kernel that calls it."""
    return register_jitable(_nrt=False, forceinline=True, **CALLEE_OPTIONS)(function)

"""How numba compiles a kernel.

Left to itself it optimises each kernel, wraps it for Python and makes machine code of it, and then does so
again inside every caller. Here a kernel that another calls stops at LLVM's intermediate code, and only the
kernels that Python calls go further.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, update_wrapper
from types import FunctionType
from typing import Any

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from wumpus.support.kernel_cache import KernelCache


class Kernel:
    """A function that is compiled on first use, for calls from Python or from other kernels."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        update_wrapper(self, function)
        self._function, self._options = function, options

    def __call__(self, *arguments: Any) -> Any:
        return self._entry_point(*arguments)

    @cached_property
    def _entry_point(self) -> Any:
        # A copy, or numba would mistake a recursive kernel's first call of itself for compiling it twice.
        copy = FunctionType(self._function.__code__, self._function.__globals__)
        compiled = numba.njit(copy, nogil=True, **_OPTIONS, **self._options)
        # With no writable folder for its cache, numba raises a RuntimeError: compile on every run then.
        with suppress(RuntimeError, OSError):
            compiled._cache = KernelCache(copy)
        return compiled

    @cached_property
    def _numba_type_(self) -> Any:
        """What numba sees where a kernel names this one."""
        self._callee = numba.njit(self._function, **CALLEE_OPTIONS, **self._options)
        return numba.types.Dispatcher(self._callee)  # which keeps only a weak reference


class _CalleeCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        context = self.state.targetctx
        key = [].clear  # numba finds a callee by its entry point, which need only be a distinct built-in
        self.state.flags.no_compile = True
        self.state.library = _CalleeLibrary(context.codegen(), function.__qualname__)
        result = super().compile_extra(function)
        context.insert_user_function(key, result.fndesc, [result.library])
        return result._replace(entry_point=key)


class _CalleeLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
CALLEE_OPTIONS = _OPTIONS | {"no_cpython_wrapper": True, "pipeline_class": _CalleeCompiler}

"""How numba compiles a kernel.

Left to itself numba optimises each kernel, wraps it for Python and makes machine code of it, and then does so
again inside every caller. Here a kernel has two forms. As a callee of another kernel it stops at LLVM's
intermediate code. Only as an entry point, which Python calls, does it go on to machine code, with all its
callees linked in. That halves the first run.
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

from wumpus.jit.cache import KernelCache
from wumpus.jit.events import report_compiling


class _CalleeLibrary(JITCodeLibrary):
    """A library of intermediate code, which is neither optimised as a whole nor made into machine code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _CalleeCompiler(Compiler):
    """numba's pipeline, with a _CalleeLibrary to put its result in."""

    def compile_extra(self, function: Any) -> Any:
        context = self.state.targetctx
        self.state.flags.no_compile = True
        self.state.library = _CalleeLibrary(context.codegen(), function.__qualname__)
        result = super().compile_extra(function)
        key = [].clear  # numba finds a callee by its entry point, which need only be a distinct built-in
        context.insert_user_function(key, result.fndesc, [result.library])
        return result._replace(entry_point=key)


_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
CALLEE_OPTIONS = _OPTIONS | {"no_cpython_wrapper": True, "pipeline_class": _CalleeCompiler}


class Kernel:
    """A function that is compiled on first use, for calls from Python or from other kernels."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        update_wrapper(self, function)
        self._function = function
        self._options = options
        self.wait_for_compiler: Callable[[], None] | None = None  # set while another process compiles it

    def __call__(self, *arguments: Any) -> Any:
        if self.wait_for_compiler:
            self.wait_for_compiler()
        return self.entry_point(*arguments)

    @cached_property
    def entry_point(self) -> Any:
        """numba's dispatcher for calls from Python."""
        # A copy, or numba would mistake a recursive kernel's first call of itself for compiling it twice.
        function = FunctionType(self._function.__code__, self._function.__globals__)
        dispatcher = numba.njit(function, nogil=True, **_OPTIONS, **self._options)
        with suppress(RuntimeError, OSError):  # with no source file or no writable folder, compile every run
            dispatcher._cache = KernelCache(function)
        report_compiling(function)
        return dispatcher

    @cached_property
    def _numba_type_(self) -> Any:
        """What numba sees where another kernel names this one: its dispatcher as a callee."""
        self._callee = numba.njit(self._function, **CALLEE_OPTIONS, **self._options)
        return numba.types.Dispatcher(self._callee)  # which keeps only a weak reference

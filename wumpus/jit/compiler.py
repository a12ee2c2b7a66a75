"""How numba compiles a kernel.

Left to itself it optimises each kernel, wraps it for Python and makes machine code of it, and then does so
again inside every caller. Here a kernel that another calls stops at LLVM's intermediate code, and only the
kernels that Python calls go further.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, update_wrapper
from types import FunctionType
from typing import Any

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from wumpus.jit.cache import KernelCache
from wumpus.support.collector import collector_paused
from wumpus.support.progress import LoggedProgress

_IDLE_SECONDS = 10  # after which more compiling is a new wait


class Kernel:
    """A function that is compiled on first use, for calls from Python or from other kernels."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        update_wrapper(self, function)
        self._function, self._options = function, options
        self.ahead: Callable[[], None] | None = None  # waits for a process that is compiling it

    def __call__(self, *arguments: Any) -> Any:
        if self.ahead:
            self.ahead()
        return self.entry_point(*arguments)

    @cached_property
    def entry_point(self) -> Any:
        # A copy, or numba would mistake a recursive kernel's first call of itself for compiling it twice.
        copy = FunctionType(self._function.__code__, self._function.__globals__)
        compiled = numba.njit(copy, nogil=True, pipeline_class=_EntryCompiler, **_OPTIONS, **self._options)
        # With no writable folder for its cache, numba raises a RuntimeError: compile on every run then.
        with suppress(RuntimeError, OSError):
            compiled._cache = KernelCache(copy)
        return compiled

    @cached_property
    def _numba_type_(self) -> Any:
        """What numba sees where a kernel names this one."""
        self._callee = numba.njit(self._function, **CALLEE_OPTIONS, **self._options)
        return numba.types.Dispatcher(self._callee)  # which keeps only a weak reference


class _Report:
    """How many of the kernels behind one call from Python are compiled. numba compiles one at a time."""

    def __init__(self) -> None:
        self._progress, self._last_report = LoggedProgress(), -float("inf")
        self._task, self._total = "", 0
        self._waiting: set[Any] = set()

    def begin(self, entry: Any) -> None:
        if time.monotonic() - self._last_report > _IDLE_SECONDS:
            self._progress = LoggedProgress(silence=0.5)
        reached = [entry]
        for function in reached:
            named = map(function.__globals__.get, function.__code__.co_names)
            reached += {each._function for each in named if isinstance(each, Kernel)}.difference(reached)
        self._task = f"Compiling {entry.__module__}.{entry.__name__}, on its first use only"
        self._waiting, self._total = set(reached), len(reached)

    def finish(self, function: Any) -> None:
        if function not in self._waiting:  # a portable kernel, or one that a user's own numba code calls
            return
        self._waiting.remove(function)
        self._progress(self._task, self._total - len(self._waiting), self._total)
        self._last_report = time.monotonic()


_report = _Report()


class _EntryCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        _report.begin(function)
        with collector_paused():
            return super().compile_extra(function)


class _CalleeCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        context = self.state.targetctx
        self.state.flags.no_compile = True
        self.state.library = _CalleeLibrary(context.codegen(), function.__qualname__)
        result = super().compile_extra(function)
        key = [].clear  # numba finds a callee by its entry point, which need only be a distinct built-in
        context.insert_user_function(key, result.fndesc, [result.library])
        _report.finish(function)
        return result._replace(entry_point=key)


class _CalleeLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
CALLEE_OPTIONS = _OPTIONS | {"no_cpython_wrapper": True, "pipeline_class": _CalleeCompiler}

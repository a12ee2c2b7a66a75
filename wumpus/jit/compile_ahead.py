"""Compiling a kernel on another core before it is needed.

numba compiles one function at a time in each process. So a second process compiles a large kernel into the
cache, while this one goes on with the kernels that it needs first.
"""

from __future__ import annotations

import atexit
import pickle
import subprocess
import sys
from typing import Any

import numba

from wumpus.jit.cache import KernelCache
from wumpus.jit.events import COMPILING

# It reads the argument types only once it has the parent's path, since they may name our classes.
_PROGRAM = """
import importlib, pickle, sys
sys.path[:], module, name = pickle.load(sys.stdin.buffer)
getattr(importlib.import_module(module), name).entry_point.compile(pickle.load(sys.stdin.buffer))
"""


def compile_ahead(kernel: Any, *arguments: Any) -> None:
    """Have another process put the kernel in the cache, for arguments of these types.

    The kernel's first call waits for that. If the process fails, that call compiles the kernel as usual.
    """
    entry_point = kernel.entry_point
    cache = entry_point._cache
    signature = tuple(map(numba.typeof, arguments))
    if kernel.wait_for_compiler or not isinstance(cache, KernelCache):
        return
    if cache.holds(signature, entry_point.targetctx):
        return
    try:
        process = _start_compiler(kernel, signature)
    except OSError:
        return

    def wait() -> None:
        with COMPILING.stretch():
            process.wait()
        kernel.wait_for_compiler = None

    kernel.wait_for_compiler = wait


def _start_compiler(kernel: Any, signature: tuple[Any, ...]) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-c", _PROGRAM]
    process = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    atexit.register(process.terminate)
    assert process.stdin is not None
    with process.stdin as pipe:
        pickle.dump((sys.path, kernel.__module__, kernel.__name__), pipe)
        pickle.dump(signature, pipe)
    return process

"""Compiling a kernel on another core before it is needed. numba compiles one at a time in each process."""

from __future__ import annotations

import atexit
import pickle
import subprocess
import sys
from contextlib import suppress
from typing import Any

import numba

from wumpus.jit.cache import KernelCache
from wumpus.support.progress import waiting

_PROGRAM = """
import importlib, pickle, sys
sys.path[:], module, name = pickle.load(sys.stdin.buffer)
getattr(importlib.import_module(module), name).entry_point.compile(pickle.load(sys.stdin.buffer))
"""


def compile_ahead(kernel: Any, *arguments: Any) -> None:
    """Have another process put the kernel in the cache, for arguments of these types.

    Its first call waits for that. If the process fails, that call compiles it as usual.
    """
    entry, signature = kernel.entry_point, tuple(map(numba.typeof, arguments))
    if (
        kernel.ahead
        or not isinstance(entry._cache, KernelCache)
        or entry._cache.holds(signature, entry.targetctx)
    ):
        return
    with suppress(OSError):
        streams: dict[str, Any] = {"stdin": subprocess.PIPE} | dict.fromkeys(
            ("stdout", "stderr"), subprocess.DEVNULL
        )
        process: Any = subprocess.Popen([sys.executable, "-c", _PROGRAM], **streams)
        atexit.register(process.terminate)
        with process.stdin as pipe:
            pipe.write(pickle.dumps((sys.path, kernel.__module__, kernel.__name__)) + pickle.dumps(signature))

        def wait() -> None:
            with waiting(f"Compiling {kernel.__module__}.{kernel.__name__}, on its first use only"):
                process.wait()
            kernel.ahead = None

        kernel.ahead = wait

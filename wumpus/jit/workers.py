"""What a worker process needs of numba: to hear of compiling, and to go on compiling once it is confined."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import event

from wumpus.jit.cache import LAYERS, _writable_cache_dir


def on_compiling(report: Callable[[bool], None]) -> None:
    """From now on call `report(True)` when numba begins on a kernel of ours, and `report(False)` after it."""
    event.register("numba:compile", _OurCompiling(report))


class _OurCompiling(event.Listener):
    """Reports the outermost kernel only, and none that a user has written."""

    def __init__(self, report: Callable[[bool], None]) -> None:
        self._report = report
        self._outermost: Any = None

    def on_start(self, compiling: Any) -> None:
        package = str(compiling.data["dispatcher"].py_func.__module__).partition(".")[0]
        if self._outermost is None and package in LAYERS:
            self._outermost = compiling.data
            self._report(True)

    def on_end(self, compiled: Any) -> None:
        if compiled.data is self._outermost:
            self._outermost = None
            self._report(False)


def kernel_folders() -> list[Path]:
    """Return the folders that hold our kernels' source, or may hold their machine code."""
    folders = [Path(__file__).parents[2] / layer for layer in LAYERS]
    return [*folders, Path(numba.config.CACHE_DIR), platformdirs.user_cache_path("numba", False)]


def cache_kernels_in(folder: Path) -> None:
    """Keep the machine code of the kernels that are first used from now on in this folder."""
    os.environ["NUMBA_CACHE_DIR"] = str(folder)
    numba.config.reload_config()
    _writable_cache_dir.cache_clear()

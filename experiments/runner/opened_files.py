"""Noting the files that a worker process opens, so that `data_files` can tell which ones its agent reads.

`open` and its kin are wrapped. An audit hook would see a little more, but Python calls that at every `id()`
too, which halves the speed of an agent that searches with `copy.deepcopy`. Libraries such as numpy keep their
own reference to `open`, so this module imports none of them, and a worker wraps it before it imports any.
"""

from __future__ import annotations

import builtins
import io
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any


class OpenedFiles:
    """The files that this process opens or imports. Creating one wraps `open` for the life of the process."""

    def __init__(self) -> None:
        self._seen: set[tuple[str, bool]] = set()  # an absolute path, and whether it was opened for writing
        self._new: list[tuple[str, bool]] = []
        self._modules: set[str] = set()
        self._n_modules = 0

        open_path = _Watched(Path.open, self._note_open)  # in Python 3.10, it has its own reference too
        Path.open = lambda *arguments, **keywords: open_path(*arguments, **keywords)  # type: ignore[method-assign]
        builtins.open = io.open = _Watched(open, self._note_open)
        os.rename = _Watched(os.rename, self._note_rename)
        os.replace = _Watched(os.replace, self._note_rename)

    def take(self) -> dict[str, bool]:
        """The files that were first opened since the last call, and for each whether it was written."""
        if len(sys.modules) != self._n_modules:
            self._note_imports()
        opened: dict[str, bool] = {}
        while self._new:
            path, is_written = self._new.pop()
            opened[path] = is_written or opened.get(path, False)
        return opened

    def _note_imports(self) -> None:
        modules = sys.modules.copy()
        for name in modules.keys() - self._modules:
            self._note(getattr(modules[name], "__dict__", {}).get("__file__"), is_written=False)
        self._modules.update(modules)
        self._n_modules = len(modules)

    def _note_open(self, file: Any = None, mode: Any = "r", *_: Any, **__: Any) -> None:
        self._note(file, is_written=not {"w", "a", "x"}.isdisjoint(str(mode)))

    def _note_rename(self, src: Any = None, dst: Any = None, **_: Any) -> None:
        self._note(dst, is_written=True)

    def _note(self, file: Any, is_written: bool) -> None:
        with suppress(TypeError, ValueError, OSError):  # a file descriptor, or a name that cannot be opened
            entry = os.path.abspath(os.fsdecode(file)), is_written  # noqa: PTH100  (links are not followed)
            if entry not in self._seen:
                self._seen.add(entry)
                self._new.append(entry)


class _Watched:
    """A function that first passes its arguments to `note`. Like a built-in, it never becomes a method."""

    def __init__(self, function: Callable[..., Any], note: Callable[..., None]) -> None:
        self.__wrapped__ = function
        self.__name__ = function.__name__
        self._note = note

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        self._note(*arguments, **keywords)
        return self.__wrapped__(*arguments, **keywords)

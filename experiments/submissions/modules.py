"""Importing a user's file, and forgetting its modules again, so that the next import shares nothing.

A course's simulator starts a new process for each world, so a student may keep state in module variables and
never reset it. Importing the student's modules afresh gives the same scores at a small part of the cost.
`run_file` notes where the user's imports start from, and `forget_users_modules` drops what came from there.
"""

from __future__ import annotations

import ast
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import lru_cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from experiments.submissions.source import compilable
from wumpus.jit.cache import LAYERS

STAND_INS = Path(__file__).with_name("stand_ins")

_OUR_ROOT = Path(__file__).parents[2]
_MAX_LEVELS_UP = 4  # from a file to the folder that its imports start from

# Like sys.path and sys.modules, these belong to the process.
_added_to_path: list[str] = []  # by the latest `run_file`
_import_roots: set[Path] = set()  # the folders that users' imports start from
_submission_folders: set[Path] = set()
_library_modules: set[str] = set()  # known to be no user's; empty until a user's file has been run


def run_file(path: Path, location: str, source: bytes, is_coursework: bool, top: Path | None) -> ModuleType:
    """Execute a user's file, which may import its neighbours, and return it as a module.

    Args:
        path: Where the file is.
        location: What tracebacks call it.
        source: Its contents.
        is_coursework: Whether its own modules come before all others, as they do in its simulator. If not,
            its folder comes last, so that among a class's files a random.py cannot hide the real one.
        top: The folder of the submission that it is part of, if any, all of which is the user's. The file
            then runs in the folder that its imports start from, where it looks for its data files.
    """
    import_root = _import_root(path, source, top) if is_coursework else path.parent
    if top:
        os.chdir(import_root)
        _submission_folders.add(top)
    if not _library_modules:
        _library_modules.update(sys.modules)
    _import_roots.add(import_root)
    _put_last_on_path([import_root, STAND_INS])

    module = ModuleType(f"_user_agent_{path.stem}")
    module.__file__ = str(path)
    module.__package__ = ".".join(path.parent.relative_to(import_root).parts)
    sys.modules[module.__name__] = module  # dataclasses look their module up
    code = _compiled(source, str(path) if top else location)
    with _first_on_path(import_root, path) if is_coursework else nullcontext():
        exec(code, module.__dict__)
    return module


def run_script(script: CodeType, names: dict[str, Any]) -> None:
    """Execute a script as `python FILE` would, with no arguments, and with these names defined."""
    path = Path(script.co_filename)
    our_arguments = sys.argv
    sys.argv = [path.name]
    try:
        with _first_on_path(path.parent, path):
            exec(script, {"__name__": "__main__", "__file__": str(path), **names})
    finally:
        sys.argv = our_arguments


def forget_users_modules() -> None:
    """Drop the users' modules, so that the next import runs them afresh. Installed packages stay."""
    if not _library_modules:
        return
    for name in sys.modules.keys() - _library_modules:
        if _is_users(name):
            del sys.modules[name]
        else:
            _library_modules.add(name)


def _is_users(name: str) -> bool:
    """Whether a loaded module is the user's own.

    A virtual environment may lie in the user's folder, so the module must be where its name says.
    """
    place = _place_of(sys.modules[name])
    if place is None:
        return False
    package = name.partition(".")[0]
    own_places = list(_submission_folders)
    for root in _import_roots:
        if root != _OUR_ROOT or package not in LAYERS:
            own_places += [root / package, root / f"{package}.py"]
    return any(map(place.is_relative_to, own_places))


def _place_of(module: Any) -> Path | None:
    """A module's source file or folder. None for a compiled one too, which cannot be loaded twice."""
    attributes = getattr(module, "__dict__", {})
    file = attributes.get("__file__")
    try:
        if file:
            return Path(file) if str(file).endswith(".py") else None
        return Path(next(iter(attributes["__path__"])))
    except (KeyError, TypeError, StopIteration):
        return None


def _put_last_on_path(folders: list[Path]) -> None:
    """Put these folders at the end of sys.path, in place of those of the previous call."""
    sys.path[:] = [entry for entry in dict.fromkeys(sys.path) if entry not in _added_to_path]
    _added_to_path[:] = [str(folder) for folder in folders if str(folder) not in sys.path]
    sys.path += _added_to_path


@contextmanager
def _first_on_path(folder: Path, running_file: Path) -> Iterator[None]:
    """Within the block, a folder's modules come before all others of the same name, even loaded ones.

    A student may well call a module `wumpus`. Ours is put aside while theirs is imported.
    """
    offered = _modules_in(folder) - {running_file.stem}
    clashing = {name for name in offered if name in _library_modules and name in sys.modules}
    put_aside = _unload(clashing)
    for name in clashing.intersection(LAYERS):
        package = folder / name
        if package.is_dir() and not (package / "__init__.py").exists():  # such a folder would lose to ours
            sys.modules[name] = ModuleType(name)
            sys.modules[name].__path__ = [str(package)]
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        with suppress(ValueError):
            sys.path.remove(str(folder))
        _unload(clashing)
        sys.modules.update(put_aside)


def _unload(packages: set[str]) -> dict[str, ModuleType]:
    """Take these packages and their submodules out of sys.modules, and return them."""
    if not packages:
        return {}
    names = [name for name in sys.modules if name.partition(".")[0] in packages]
    return {name: sys.modules.pop(name) for name in names}


# An agent is imported once for each world, so the rest is worked out only once.


@lru_cache(maxsize=16)
def _compiled(source: bytes, location: str) -> CodeType:
    return compile(compilable(source), location, "exec", dont_inherit=True)


@lru_cache(maxsize=16)
def _modules_in(folder: Path) -> frozenset[str]:
    """The top-level modules and packages that a folder offers."""
    names = {path.stem for path in folder.glob("*.py")}
    for pattern in ("*/*.py", "*/*/*.py"):
        names |= {path.relative_to(folder).parts[0] for path in folder.glob(pattern)}
    if folder == _OUR_ROOT:
        names -= set(LAYERS)
    return frozenset(names)


@lru_cache(maxsize=16)
def _import_root(path: Path, source: bytes, top: Path | None) -> Path:
    """Of the file's folder and those above it, the nearest in which most of its imports are found."""
    imported = []
    levels_up = 0  # that its relative imports need
    for node in ast.walk(ast.parse(compilable(source), path.name)):
        match node:
            case ast.Import(aliases):
                imported += [alias.name for alias in aliases]
            case ast.ImportFrom(str(module), _, 0):
                imported.append(module)
            case ast.ImportFrom(_, _, level):
                levels_up = max(levels_up, level)
    imported = [name for name in imported if name not in sys.stdlib_module_names]

    def n_found(folder: Path) -> int:
        places = [folder.joinpath(*name.split(".")) for name in imported]
        return sum(
            place.with_suffix(".py").is_file() or (place / "__init__.py").is_file() for place in places
        )

    folders = list(path.parents[levels_up : _MAX_LEVELS_UP + 1])
    candidates = [
        folder for folder in folders if folder != _OUR_ROOT and folder.is_relative_to(top or folder)
    ]
    return max(candidates, key=n_found, default=path.parent)

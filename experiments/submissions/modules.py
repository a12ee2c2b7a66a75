"""Importing a user's file, and forgetting its modules again, so that the next import shares nothing."""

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

from wumpus.jit.cache import LAYERS
from wumpus.support.files import decode_text

STAND_INS = Path(__file__).with_name("stand_ins")

_OURS = Path(__file__).parents[2]
_MAX_LEVELS_UP = 4  # from a file to the folder that its imports start from

# For this process: the folders that were added to its path, those that users' imports start from, those of
# submissions, and the modules that are known to be no user's.
_added_folders: list[str] = []
_import_roots: set[Path] = set()
_submissions: set[Path] = set()
_other_modules: set[str] = set()


def run_file(
    path: Path, location: str, source: bytes, is_coursework: bool = False, top: Path | None = None
) -> ModuleType:
    """Execute a file, which may import its neighbours. Tracebacks call it `location`.

    Coursework imports its own modules first, as it does in its simulator. Otherwise the folder comes last, so
    that among a class's files a random.py cannot hide the real one. A submission has a `top` folder, all of
    which is the user's. It runs in the folder that its imports start from, where it looks for its data files.
    """
    folder = _import_root(path, source, top) if is_coursework else path.parent
    if top:
        os.chdir(folder)
        _submissions.add(top)
    _other_modules.update(() if _other_modules else sys.modules)
    _import_roots.add(folder)
    sys.path[:] = [each for each in dict.fromkeys(sys.path) if each not in _added_folders]
    _added_folders[:] = [each for each in (str(folder), str(STAND_INS)) if each not in sys.path]
    sys.path += _added_folders

    module = ModuleType(f"_user_agent_{path.stem}")
    module.__file__, module.__package__ = str(path), ".".join(path.parent.parts[len(folder.parts) :])
    sys.modules[module.__name__] = module  # dataclasses look their module up
    with _first_on_path(folder, _names_in(folder) - {path.stem}) if is_coursework else nullcontext():
        exec(_compiled(source, str(path) if top else location), module.__dict__)
    return module


def run_script(script: CodeType, names: dict[str, Any]) -> None:
    """As `python FILE` would, with no arguments, and with these names defined."""
    path, arguments = Path(script.co_filename), sys.argv
    sys.argv = [path.name]
    try:
        with _first_on_path(path.parent, _names_in(path.parent) - {path.stem}):
            exec(script, {"__name__": "__main__", "__file__": str(path), **names})
    finally:
        sys.argv = arguments


def imported_names(tree: ast.Module) -> Iterator[str]:
    """The dotted names in its import statements."""
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from (each.name for each in names)
            case ast.ImportFrom(module, names, level):
                yield from (f"{'.' * level}{module or ''}.{each.name}" for each in names)


def forget_users_modules() -> None:
    """So that the next import runs them afresh. Installed packages stay."""
    new = sys.modules.keys() - _other_modules if _other_modules else set()
    users = set(filter(_is_users, new))
    _other_modules.update(new - users)
    for name in users:
        del sys.modules[name]


def _is_users(name: str) -> bool:
    """A virtual environment may lie in a user's folder, so a module's place must follow from its name."""
    attributes, package = getattr(sys.modules[name], "__dict__", {}), name.partition(".")[0]
    file = attributes.get("__file__")
    if file and not str(file).endswith(".py"):
        return False  # a compiled one cannot be loaded twice
    try:
        place = Path(file or next(iter(attributes["__path__"])))
    except (KeyError, TypeError, StopIteration):
        return False
    roots = [root for root in _import_roots if root != _OURS or package not in LAYERS]
    own = [*_submissions, *(root / each for root in roots for each in (package, f"{package}.py"))]
    return any(map(place.is_relative_to, own))


@contextmanager
def _first_on_path(folder: Path, names: frozenset[str]) -> Iterator[None]:
    """A student may well call a module `wumpus`. Ours are put aside while theirs are imported."""
    taken = {name for name in names if name in _other_modules and name in sys.modules}
    hidden = _remove_packages(taken)
    for name in taken.intersection(LAYERS):
        if not (folder / name / "__init__.py").exists() and (folder / name).is_dir():
            sys.modules[name] = ModuleType(name)  # a folder with no __init__.py would lose to ours
            sys.modules[name].__path__ = [str(folder / name)]
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        with suppress(ValueError):
            sys.path.remove(str(folder))
        _remove_packages(taken)
        sys.modules.update(hidden)


def _remove_packages(packages: set[str]) -> dict[str, ModuleType]:
    names = [name for name in sys.modules if name.partition(".")[0] in packages] if packages else []
    return {name: sys.modules.pop(name) for name in names}


# An agent is imported once for each world, so what can be is worked out only once.


@lru_cache(maxsize=16)
def _compiled(source: bytes, location: str) -> CodeType:
    return compile(decode_text(source), location, "exec", dont_inherit=True)


@lru_cache(maxsize=16)
def _names_in(folder: Path) -> frozenset[str]:
    """The top-level modules that it offers."""
    names = {path.stem for path in folder.glob("*.py")}
    names |= {
        path.relative_to(folder).parts[0] for each in ("*/*.py", "*/*/*.py") for path in folder.glob(each)
    }
    return frozenset(names - set(LAYERS if folder == _OURS else ()))


@lru_cache(maxsize=16)
def _import_root(path: Path, source: bytes, top: Path | None) -> Path:
    """Of the file's folder and those above it, the nearest in which most of its imports are found."""
    imported, levels_up = [], 0
    for node in ast.walk(ast.parse(decode_text(source), path.name)):
        if isinstance(node, ast.ImportFrom):
            imported += [node.module] if node.module and not node.level else []
            levels_up = max(levels_up, node.level)
        imported += [each.name for each in node.names] if isinstance(node, ast.Import) else []

    def n_found(folder: Path) -> int:
        places = [
            folder.joinpath(*name.split(".")) for name in imported if name not in sys.stdlib_module_names
        ]
        return sum(each.with_suffix(".py").is_file() or (each / "__init__.py").is_file() for each in places)

    folders = [each for each in path.parents[: _MAX_LEVELS_UP + 1] if each.is_relative_to(top or each)]
    return max([each for each in folders[levels_up:] if each != _OURS] or folders[:1], key=n_found)

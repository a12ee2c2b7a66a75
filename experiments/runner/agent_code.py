"""A digest of a user's code, by which a resumed run notices an edit."""

from __future__ import annotations

import ast
import hashlib
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path

from wumpus.support.files import decode_text
from wumpus.support.kernel_cache import LAYERS


def file_digest(path: Path, source: bytes) -> str:
    """Of a file, and of the modules that it imports from its folder, directly or through each other."""
    return _digest(path.parent, {path: source})


def module_digest(name: str) -> str:
    """Likewise for an importable module. Of an installed package, only its own files count."""
    package = name.partition(".")[0]
    spec = PathFinder.find_spec(package, [*sys.path, str(Path.cwd())])
    if spec is None or package in LAYERS:
        return ""
    folder = Path(next(iter(spec.submodule_search_locations or ()), spec.origin or "")).parent
    sources = {path: path.read_bytes() for path in _files_of(package, folder)}
    return _digest(None if folder == Path(sysconfig.get_path("purelib")) else folder, sources)


def _digest(folder: Path | None, sources: dict[Path, bytes]) -> str:
    unread = list(sources) if folder else []
    while folder and unread:
        for name in set(_imports_in(sources[unread.pop()])) - {*LAYERS, *sys.stdlib_module_names}:
            found = {path: path.read_bytes() for path in _files_of(name, folder) if path not in sources}
            sources |= found
            unread += found
    digests = [hashlib.sha256(sources[path]).digest() for path in sorted(sources)]
    # It begins with a letter, so that no spreadsheet takes it for a number.
    return "c" + hashlib.sha256(b"".join(digests)).hexdigest()[:15]


def _files_of(package: str, folder: Path) -> list[Path]:
    if not package.isidentifier():
        return []
    return [path for path in (folder / f"{package}.py", *(folder / package).rglob("*.py")) if path.is_file()]


def _imports_in(source: bytes) -> Iterator[str]:
    """The top-level names. A file that does not parse has none, and fails when it is loaded."""
    with suppress(SyntaxError, ValueError, RecursionError):
        for node in ast.walk(ast.parse(decode_text(source))):
            match node:
                case ast.Import(names):
                    yield from (each.name.partition(".")[0] for each in names)
                case ast.ImportFrom(module=str(name), level=0):
                    yield name.partition(".")[0]
                case ast.Call(func, [ast.Constant(str(name)), *_]) if "import" in ast.unparse(func):
                    yield name.partition(".")[0]

"""What a user's code shows without being run: its protocol, and a digest by which an edit is noticed."""

from __future__ import annotations

import ast
import hashlib
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path

from experiments.submissions.modules import imported_names
from wumpus.jit.cache import LAYERS
from wumpus.support.files import decode_text

COURSE_METHODS = ("getAction", "Process", "PyAgent_Process", "next_action")

# The files that UC Irvine's and Holder's simulators come with.
_HELPERS = {"Agent", "Action", "Orientation", "Percept", "Main", "World", "Wumpsim"}
_OUR_PROTOCOLS = re.compile(
    r"def +reset\b.*def +process\b|def +process\b.*def +reset\b|\(self, *belief", re.DOTALL
)


def defines(source: bytes, *names: str) -> bool:
    """Whether it has a function or method of one of these names that is more than a placeholder."""
    try:
        nodes = ast.walk(ast.parse(decode_text(source)))
    except (SyntaxError, ValueError, RecursionError):
        return bool(re.search(rf"def\s+({'|'.join(names)})\b".encode(), source))
    functions = [each for each in nodes if isinstance(each, ast.FunctionDef) and each.name in names]
    return any(not _is_placeholder(statement) for each in functions for statement in each.body)


def _is_placeholder(statement: ast.stmt) -> bool:
    is_constant = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return (
        is_constant
        or isinstance(statement, ast.Pass)
        or ast.unparse(statement).startswith("raise NotImplemented")
    )


def is_coursework(source: bytes) -> bool:
    ours = {"belief", "planners"} & set(imports_in(source)) or _OUR_PROTOCOLS.search(
        source.decode(errors="ignore")
    )
    return defines(source, *COURSE_METHODS) and not ours


def is_course_helper(file_name: str, source: bytes) -> bool:
    """Agent.py is UC Irvine's base class, but it is what Holder's students hand in."""
    name = file_name.removesuffix(".py")
    if name in ("RandomAI", "ManualAI"):
        return True
    return name in _HELPERS and not defines(source, *COURSE_METHODS, "process", "plan")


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
        for name in set(imports_in(sources[unread.pop()])) - {*LAYERS, *sys.stdlib_module_names}:
            found = {path: path.read_bytes() for path in _files_of(name, folder) if path not in sources}
            sources |= found
            unread += found
    return bytes_digest(sources[path] for path in sorted(sources))


def bytes_digest(contents: Iterable[bytes]) -> str:
    digests = [hashlib.sha256(each).digest() for each in contents]
    # It begins with a letter, so that no spreadsheet takes it for a number.
    return "c" + hashlib.sha256(b"".join(digests)).hexdigest()[:15]


def _files_of(package: str, folder: Path) -> list[Path]:
    if not package.isidentifier():
        return []
    return [path for path in (folder / f"{package}.py", *(folder / package).rglob("*.py")) if path.is_file()]


def imports_in(source: bytes) -> Iterator[str]:
    """The top-level names."""
    return (name.partition(".")[0] for name in imported_modules(source))


def imported_modules(source: bytes) -> Iterator[str]:
    """Dotted names. A file that does not parse has none, and fails when it is loaded."""
    with suppress(SyntaxError, ValueError, RecursionError):
        tree = ast.parse(decode_text(source))
        yield from imported_names(tree)
        for node in ast.walk(tree):
            match node:
                case ast.Call(func, [ast.Constant(str(name)), *_]) if "import" in ast.unparse(func):
                    yield name

"""What a user's code shows without being run: what it defines and imports, and which files it names.

Source stays bytes throughout. Python decodes it, by its coding line or else as UTF-8, just as it would if the
user ran the file. The digests of code are stored in results, so they must never change.
"""

from __future__ import annotations

import ast
import codecs
import hashlib
import os
import re
import sys
import sysconfig
from collections.abc import Collection, Iterable, Iterator, Mapping
from importlib.machinery import PathFinder
from pathlib import Path

from wumpus.jit.cache import LAYERS

MAX_SOURCE_BYTES = 20_000_000

Sources = dict[Path, bytes]


def compilable(source: bytes) -> bytes | str:
    """A file's contents as `compile` takes them. Python lacks only UTF-16, which Windows's shell writes."""
    if source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return source.decode("utf-16")
    return source


def parse(source: bytes) -> ast.Module | None:
    """A file's syntax tree, or None if it has none. The error is reported if the file is ever imported."""
    try:
        return ast.parse(compilable(source))
    except (SyntaxError, ValueError, RecursionError):
        return None


# Definitions and imports


def defines(source: bytes, names: Collection[str]) -> bool:
    """Whether a file has a function or method of one of these names that is more than a placeholder."""
    tree = parse(source)
    if tree is None:  # Python 2, say, whose author must still be told why it cannot play
        return re.search(rf"def\s+({'|'.join(names)})\b".encode(), source) is not None
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef) and node.name in names]
    return any(not _is_placeholder(statement) for function in functions for statement in function.body)


def _is_placeholder(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
    return ast.unparse(statement).startswith("raise NotImplemented")


def imported_names(tree: ast.Module) -> Iterator[str]:
    """The dotted names in a file's import statements."""
    for node in ast.walk(tree):
        match node:
            case ast.Import(aliases):
                yield from (alias.name for alias in aliases)
            case ast.ImportFrom(module, aliases, level):
                yield from (f"{'.' * level}{module or ''}.{alias.name}" for alias in aliases)


def imported_modules(source: bytes) -> list[str]:
    """The dotted names that a file imports, by a statement or by a call such as `import_module("name")`."""
    tree = parse(source)
    if tree is None:
        return []
    names = list(imported_names(tree))
    for node in ast.walk(tree):
        match node:
            case ast.Call(function, [ast.Constant(str(name)), *_]) if "import" in ast.unparse(function):
                names.append(name)
    return names


def imported_packages(source: bytes) -> set[str]:
    """The top-level names that a file imports."""
    return {name.partition(".")[0] for name in imported_modules(source)}


# The code of an agent, and its digest


def find_package(module_name: str) -> tuple[Sources, Path | None]:
    """The files of an importable module's top-level package, and the user's folder in which that lies.

    An installed package has no such folder. One of ours, or one that cannot be found, has no files either.
    """
    package = module_name.partition(".")[0]
    spec = PathFinder.find_spec(package, [*sys.path, str(Path.cwd())])
    if spec is None or package in LAYERS:
        return {}, None
    places = [*(spec.submodule_search_locations or ()), spec.origin or ""]
    folder = Path(places[0]).parent
    sources = {path: path.read_bytes() for path in _files_of(package, folder)}
    return sources, None if folder == Path(sysconfig.get_path("purelib")) else folder


def with_local_imports(sources: Sources, folder: Path, only_through_ascii: bool = False) -> Sources:
    """These files, and the modules that they import from this folder, directly or through each other.

    `only_through_ascii` leaves out what an imported module imports, unless that module is plain ASCII.
    """
    found = dict(sources)
    unread = list(sources)
    while unread:
        for package in imported_packages(found[unread.pop()]) - {*LAYERS, *sys.stdlib_module_names}:
            for path in _files_of(package, folder):
                if path in found:
                    continue
                found[path] = path.read_bytes()
                if found[path].isascii() or not only_through_ascii:
                    unread.append(path)
    return found


def _files_of(package: str, folder: Path) -> list[Path]:
    if not package.isidentifier():
        return []
    return [path for path in (folder / f"{package}.py", *(folder / package).rglob("*.py")) if path.is_file()]


def code_digest(sources: Sources) -> str:
    """The digest of some files' contents, in the order of their paths."""
    return bytes_digest(sources[path] for path in sorted(sources))


def bytes_digest(contents: Iterable[bytes]) -> str:
    """A short digest of some byte strings. Its first letter keeps a spreadsheet from seeing a number."""
    digests = b"".join(hashlib.sha256(content).digest() for content in contents)
    return "c" + hashlib.sha256(digests).hexdigest()[:15]


# The files that options and code name

_SCRIPT_SUFFIXES = {
    ".bat",
    ".class",
    ".cmd",
    ".jl",
    ".js",
    ".lua",
    ".mjs",
    ".pl",
    ".ps1",
    ".py",
    ".rb",
    ".sh",
}
_MAX_FOLDER_DEPTH = 4
_MAX_NAME_BYTES = 255
_WORD = re.compile(rb"[\w$\x80-\xff-]+")


def paths_in(value: object) -> Iterator[Path]:
    """Each text in an option's value that is the path of a file or a folder, also within lists and dicts."""
    if isinstance(value, str | os.PathLike):
        path = os.path.expanduser(value)  # noqa: PTH111  (unlike Path's methods, these take any text)
        if os.path.exists(path):  # noqa: PTH110
            yield Path(path)
    elif isinstance(value, Mapping):
        yield from paths_in(list(value.values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from paths_in(item)


def files_named_by_code(code_files: Iterable[Path], folders: Iterable[Path], is_imported: bool) -> set[Path]:
    """The files whose names stand in this code, or in a script that it names, and so on.

    They are sought beside the code, in `folders`, and in any subfolder of those that the code names too.
    `is_imported` says that the code does not run as a script, so `if __name__ == "__main__"` is skipped.
    """
    folders = set(folders)
    listings: dict[Path, list[str]] = {}
    found = set(code_files)
    unread = [(path, is_imported) for path in found]
    while unread:
        path, skips_main = unread.pop()
        if not os.access(path, os.R_OK) or path.stat().st_size > MAX_SOURCE_BYTES:
            continue
        code = path.read_bytes()
        if path.suffix == ".py":
            named = Mentions(_string_constants(code, skips_main)).files_in({path.parent, *folders}, listings)
            if not skips_main:
                named |= with_local_imports({path: code}, path.parent).keys()
        else:
            own_kind = {path.suffix} & _SCRIPT_SUFFIXES
            named = Mentions(code, own_kind).files_in({path.parent, *folders}, listings)
        unread += [(file, False) for file in named - found if file.suffix in _SCRIPT_SUFFIXES]
        found |= named
    return found


def _string_constants(source: bytes, skips_main: bool) -> bytes:
    """The strings in a Python file, one a line. Comments and docstrings name no file that it reads."""
    tree = parse(source)
    strings = []
    unvisited: list[ast.AST] = [tree] if tree else []
    while unvisited:
        match node := unvisited.pop():
            case ast.Constant(str(text)):
                strings.append(text)
            case ast.Expr(ast.Constant()):
                pass
            case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()]), _, otherwise) if skips_main:
                unvisited += otherwise
            case _:
                unvisited += ast.iter_child_nodes(node)
    return "\n".join(strings).encode(errors="replace")


class Mentions:
    """The names of files and folders that stand in a text or in a compiled program.

    Args:
        code: The text, or the program's bytes.
        module_suffixes: A file with one of these is also named without it, as `java Agent` names Agent.class.
    """

    def __init__(self, code: bytes, module_suffixes: Collection[str] = ()) -> None:
        self._code = code
        self._is_compiled = b"\0" in code
        self._module_suffixes = {os.fsencode(suffix) for suffix in module_suffixes}
        self._words = set(_WORD.findall(code))
        self._passages: dict[bytes, bytes] = {}

    def files_in(self, folders: Iterable[Path], listings: dict[Path, list[str]], depth: int = 0) -> set[Path]:
        """The named files in these folders and their named subfolders. `listings` caches their names."""
        files = set()
        for folder in folders:
            if folder not in listings:
                listings[folder] = os.listdir(folder) if os.access(folder, os.R_OK) else []  # noqa: PTH208
            for name in filter(self._is_named, listings[folder]):
                path = folder / name
                if path.is_file():
                    files.add(path)
                elif path.is_dir() and depth < _MAX_FOLDER_DEPTH:
                    files |= self.files_in([path], listings, depth + 1)
        return files

    def _is_named(self, file_name: str) -> bool:
        name = os.fsencode(file_name)
        stem, suffix = os.path.splitext(name)  # noqa: PTH122  (a Path for each of many names is slow)
        if stem in self._words and (not suffix or suffix in self._module_suffixes):
            return True
        if not suffix or name not in self._passages_ending_in(suffix):
            return False
        if self._is_compiled:  # Go and Rust put nothing between one string and the next
            return True
        return re.search(rb"(?<![\w.-])%b(?![\w-]|\.\w)" % re.escape(name), self._code) is not None

    def _passages_ending_in(self, suffix: bytes) -> bytes:
        """The parts of the code in which a name with this suffix could stand, which are quick to search."""
        if suffix not in self._passages:
            ends = [match.end() for match in re.finditer(re.escape(suffix), self._code)]
            self._passages[suffix] = b"\0".join(
                self._code[max(end - _MAX_NAME_BYTES, 0) : end] for end in ends
            )
        return self._passages[suffix]
